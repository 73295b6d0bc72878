"""All that a path asks of one column, merged into one clause."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen

from treealgo.analysis.journey import route_shares
from treealgo.model.conditions import Among, Between, Condition, Known
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.schema import Column, Name, Schema, Value
from treealgo.model.tree import Tree, derived, parents
from treealgo.wording.conditions import condition_text
from treealgo.wording.values import levels_text, name_text, percent_text

# How much of a row passes, from 0 to 1, or `None` where surrogates decide.
Share: TypeAlias = float | None


@frozen
class Clause:
    """What a rule asks of one feature.

    A known value passes if it meets `condition`; `None` means that no known value does.
    `missing` is the share of a row with a gap that passes, and `unseen` the same for a level that
    training never saw. `absent` has the shares of levels that training saw, but not at some fork
    on the way. A share of `None` means that surrogates decide, from the row's other columns.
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
        return self == Clause(self.feature, None, 0.0)


Clauses: TypeAlias = Mapping[Name, Clause]


def merged_paths(tree: Tree) -> Iterator[tuple[AnyNode, Clauses]]:
    """Each node in the order of `walk`, with the clauses that lead to it, earliest tested first."""
    stack: list[tuple[AnyNode, Clauses]] = [(tree.root, {})]
    while stack:
        node, clauses = stack.pop()
        yield node, clauses
        if isinstance(node, Fork):
            ways = ways_out(node, tree.schema.feature(node.test.feature), clauses)
            stack += list(zip(node.children, ways, strict=False))[::-1]


def ways_out(fork: Fork, column: Column, clauses: Clauses) -> list[Clauses]:
    """The clauses of the rows that take each branch, and then of those that stay at the fork."""
    name = column.name
    before = clauses.get(name) or Clause(name, Known(name), 1.0, float(column.has_levels))
    conditions: list[Condition | None] = [*fork.test.conditions()]
    conditions += [None] * (len(fork.children) + 1 - len(conditions))
    missing, unseen = _shares(fork, fork.missing), _shares(fork, fork.unseen)
    if isinstance(conditions[0], Known):
        nothing = Clause(name, None, 0.0)
        known = [before, *[nothing] * len(fork.children)]
    elif column.has_levels:
        known = _split_levels(before, conditions, unseen, column)
    else:
        known = [Clause(name, _overlap(before.condition, each), 0.0) for each in conditions]
    return [
        {**clauses, name: evolve(clause, missing=_both(before.missing, share))}
        for clause, share in zip(known, missing, strict=True)
    ]


def clauses_text(clauses: Iterable[Clause], joint: str = " AND ") -> str:
    return joint.join(map(str, clauses))


def gaps_text(clauses: Iterable[Clause]) -> str:
    """What each clause does with a gap."""
    return ", ".join(f"{name_text(each.feature)} {_share_text(each.missing)}" for each in clauses)


def unseen_text(clauses: Iterable[Clause], schema: Schema) -> str:
    """What each clause does with the levels that some fork on the way has no branch for."""
    fates = []
    for clause in clauses:
        name = name_text(clause.feature)
        if schema.feature(clause.feature).has_levels:
            fates.append(f"{name} {_share_text(clause.unseen)}")
        for share in dict.fromkeys(share for _, share in clause.absent):
            levels = levels_text(level for level, its in clause.absent if its == share)
            fates.append(f"{name} in {{{levels}}} {_share_text(share)}")
    return ", ".join(fates)


def fate_lines(clauses: Collection[Clause], schema: Schema) -> list[str]:
    gaps, unseen = gaps_text(clauses), unseen_text(clauses, schema)
    cases = {"missing or unseen": gaps} if gaps == unseen else {"missing": gaps, "unseen": unseen}
    return [f"if {case}: {fates}" for case, fates in cases.items() if fates]


def _share_text(share: Share) -> str:
    if share is None:
        return "goes by surrogates"
    return "passes" if share == 1 else f"passes {percent_text(share)}" if share else "fails"


def _shares(fork: Fork, route: Route) -> list[Share]:
    """For each way out, how much it gets of a row that the fork's own test cannot place."""
    shares = [*route_shares(fork, route), float(route == "stay")]
    decided = {branch for surrogate in fork.surrogates for branch in surrogate.branches}
    return [
        None if way in decided or (decided and share) else share for way, share in enumerate(shares)
    ]


def _both(first: Share, second: Share) -> Share:
    if first == 0 or second == 0:
        return 0.0
    return None if first is None or second is None else first * second


def _split_levels(
    before: Clause, conditions: list[Condition | None], unseen: list[Share], column: Column
) -> list[Clause]:
    name = column.name
    rank = {level: code for code, level in enumerate(column.levels)}
    whole = column.levels if isinstance(before.condition, Known) else _levels(before.condition)
    live: dict[Value, Share] = dict.fromkeys(whole, 1.0) | dict(before.absent)
    unplaced = live.keys() - {level for each in conditions for level in _levels(each)}
    clauses = []
    for condition, share in zip(conditions, unseen, strict=True):
        shares = {level: live[level] for level in _levels(condition) if level in live}
        if share != 0:
            shares |= {level: _both(live[level], share) for level in unplaced}
        levels = sorted(shares, key=rank.__getitem__)
        passing = tuple(level for level in levels if shares[level] == 1)
        absent = tuple((level, shares[level]) for level in levels if shares[level] != 1)
        among = Among(name, passing) if passing else None
        clauses.append(Clause(name, among, 0.0, _both(before.unseen, share), absent))
    return clauses


def _levels(condition: Condition | None) -> tuple[Value, ...]:
    return condition.levels if isinstance(condition, Among) else ()


def _overlap(first: Condition | None, second: Condition | None) -> Condition | None:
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


def depths(tree: Tree) -> list[int]:
    result = [0]
    for parent in derived(tree, parents)[1:].tolist():
        result.append(result[parent] + 1)
    return result
