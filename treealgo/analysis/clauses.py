"""All that a path asks of one column, merged into one clause."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen

from treealgo.model.conditions import Among, Between, Condition, Known, Presence
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.schema import Column, Name, Schema, Value
from treealgo.model.tree import Tree
from treealgo.prediction.answers import branch_shares
from treealgo.wording.conditions import condition_text
from treealgo.wording.routes import levels_meeting
from treealgo.wording.values import levels_text, name_text, percent_text

# How much of a row passes, from 0 to 1, or `None` where surrogates decide.
Share: TypeAlias = float | None


@frozen
class Clause:
    """All that a rule asks of one feature.

    - `feature`: the name of the column.
    - `condition`: what a known value must meet to pass. `None` means that no known value does.
    - `missing`: the share of a row that passes if its value is missing.
    - `unseen`: the same for a level that training never saw.
    - `absent`: the levels that training saw, but not at some fork on the way, with their shares.

    A share lies from 0 to 1, or is `None` if surrogates decide from the row's other columns.

    >>> [clause] = ta.rules(ta.grow({"x": [1, 2, 3]}, ["no", "yes", "yes"]))[0].clauses
    >>> str(clause), clause.missing
    ('x <= 1.5', 0.0)
    """

    feature: Name
    condition: Condition | None
    missing: Share
    unseen: Share = 0.0
    absent: tuple[tuple[Value, Share], ...] = ()

    def __str__(self) -> str:
        if self.condition is not None:
            return condition_text(self.condition)
        cases = {"missing": self.missing, "unseen": self.unseen}
        possible = [case for case, share in cases.items() if share != 0]
        possible += [f"in {{{levels_text(dict(self.absent))}}}"] if self.absent else []
        return f"{name_text(self.feature)} is {' or '.join(possible) or 'impossible'}"

    @property
    def is_impossible(self) -> bool:
        """Whether no row can pass."""
        return self == Clause(self.feature, None, 0.0)


Clauses: TypeAlias = Mapping[Name, Clause]


def merged_paths(tree: Tree) -> Iterator[tuple[AnyNode, Clauses]]:
    """Each node in the order of `walk`, with the clauses that lead to it, earliest tested first."""
    stack: list[tuple[AnyNode, Clauses]] = [(tree.root, {})]
    while stack:
        node, clauses = stack.pop()
        yield node, clauses
        if isinstance(node, Fork):
            branches = split_clauses(node, tree.schema, clauses)[:-1]
            stack += reversed(list(zip(node.children, branches, strict=True)))


def split_clauses(fork: Fork, schema: Schema, clauses: Clauses) -> list[Clauses]:
    """The clauses for each exit of a fork: its branches, and last the rows that stay there."""
    name = fork.test.feature
    column = schema.feature(name)
    anything = Clause(name, Known(name), missing=1.0, unseen=float(column.has_levels))
    before = clauses.get(name, anything)
    # No known value meets the condition of a branch for missing values, or that of staying.
    conditions: list[Condition | None] = [*fork.test.conditions()]
    conditions += [None] * (len(fork.children) + 1 - len(conditions))
    if isinstance(fork.test, Presence):
        known = [before, *[Clause(name, None, 0.0)] * len(fork.children)]
    elif column.has_levels:
        known = _split_levels(before, conditions, _fallback_shares(fork, fork.unseen), column)
    else:
        known = [Clause(name, _intersect(before.condition, each), 0.0) for each in conditions]
    return [
        {**clauses, name: evolve(clause, missing=_product(before.missing, share))}
        for clause, share in zip(known, _fallback_shares(fork, fork.missing), strict=True)
    ]


def clauses_text(clauses: Iterable[Clause], joint: str = " AND ") -> str:
    return joint.join(map(str, clauses))


def missing_text(clauses: Iterable[Clause]) -> str:
    """What each clause does with a missing value."""
    return ", ".join(f"{name_text(each.feature)} {_share_text(each.missing)}" for each in clauses)


def unseen_text(clauses: Iterable[Clause], schema: Schema) -> str:
    """What each clause does with the levels that some fork on the way has no branch for."""
    texts = []
    for clause in clauses:
        name = name_text(clause.feature)
        if schema.feature(clause.feature).has_levels:
            texts.append(f"{name} {_share_text(clause.unseen)}")
        for share in dict.fromkeys(share for _, share in clause.absent):
            levels = levels_text(level for level, other in clause.absent if other == share)
            texts.append(f"{name} in {{{levels}}} {_share_text(share)}")
    return ", ".join(texts)


def fallback_lines(clauses: Collection[Clause], schema: Schema) -> list[str]:
    """A line on missing values and one on unseen levels, or one on both if they fare alike."""
    cases = {"missing": missing_text(clauses), "unseen": unseen_text(clauses, schema)}
    if cases["missing"] == cases["unseen"]:
        cases = {"missing or unseen": cases["missing"]}
    return [f"if {case}: {text}" for case, text in cases.items() if text]


def _share_text(share: Share) -> str:
    if share is None:
        return "goes by surrogates"
    if share == 1:
        return "passes"
    return f"passes {percent_text(share)}" if share else "fails"


def _fallback_shares(fork: Fork, route: Route) -> list[Share]:
    """For each exit, how much it gets of a row that the fork's own test cannot place."""
    if route == "spread":
        shares = [*branch_shares(fork.children), 0.0]
    else:
        shares = [float(route == way) for way in (*range(len(fork.children)), "stay")]
    if not fork.surrogates:
        return [*shares]
    by_surrogate = {branch for surrogate in fork.surrogates for branch in surrogate.branches}
    return [None if share or way in by_surrogate else 0.0 for way, share in enumerate(shares)]


def _product(first: Share, second: Share) -> Share:
    if first == 0 or second == 0:
        return 0.0
    return None if first is None or second is None else first * second


def _split_levels(
    before: Clause, conditions: list[Condition | None], unseen: list[Share], column: Column
) -> list[Clause]:
    """Narrow a clause by each condition. A level that meets none takes the `unseen` shares."""
    name = column.name
    rank = {level: code for code, level in enumerate(column.levels)}
    arriving: dict[Value, Share] = dict.fromkeys(levels_meeting(before.condition, column), 1.0)
    arriving.update(before.absent)
    groups = [levels_meeting(condition, column) for condition in conditions]
    unplaced = set(arriving).difference(*groups)
    clauses = []
    for group, share in zip(groups, unseen, strict=True):
        shares = {level: arriving[level] for level in group if level in arriving}
        if share != 0:
            shares |= {level: _product(arriving[level], share) for level in unplaced}
        levels = sorted(shares, key=rank.__getitem__)
        passing = tuple(level for level in levels if shares[level] == 1)
        absent = tuple((level, shares[level]) for level in levels if shares[level] != 1)
        among = Among(name, passing) if passing else None
        clauses.append(Clause(name, among, 0.0, _product(before.unseen, share), absent))
    return clauses


def _intersect(first: Condition | None, second: Condition | None) -> Condition | None:
    """The numbers or times that meet two conditions, or `None` if there are none."""
    if isinstance(first, Known):
        return second
    if not isinstance(first, Between) or not isinstance(second, Between):
        return None
    # An end is a value and whether it lies just above that value, so ends compare as tuples.
    lows: list[Any] = [(c.low, not c.includes_low) for c in (first, second) if c.low is not None]
    highs: list[Any] = [(c.high, c.includes_high) for c in (first, second) if c.high is not None]
    low, excludes_low = max(lows) if lows else (None, True)
    high, includes_high = min(highs) if highs else (None, False)
    if lows and highs and max(lows) >= min(highs):
        return None
    return Between(first.feature, low, high, not excludes_low, includes_high)
