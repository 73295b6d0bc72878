"""Where two trees differ in structure."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, TypeAlias, overload

from attrs import field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, merged_paths
from treealgo.errors import ArgumentError
from treealgo.model.conditions import Among, Condition
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.tree import Tree, child_numbers, derived, leaf_count
from treealgo.wording.conditions import branch_texts, fallback_texts
from treealgo.wording.tallies import predictions_text, tally_text
from treealgo.wording.values import leaves_text

__all__ = ["Change", "Diff", "diff"]

ChangeKind: TypeAlias = Literal["test", "pruned", "grown", "prediction", "gaps"]

# Means that are closer than this, in proportion, differ only by rounding.
_TOLERANCE = 1e-12


@frozen
class Change:
    """One place where two trees part. `where` is the path to it in the first tree.

    `kind` is "test" (forks that split differently), "pruned" (a fork became a leaf), "grown"
    (the reverse), "prediction" (leaves that disagree) or "gaps" (one test, with other surrogates
    or routes). `numbers` holds the positions of `before` and `after` in `walk`.
    """

    kind: ChangeKind
    where: tuple[Clause, ...]
    before: AnyNode
    after: AnyNode
    numbers: tuple[int, int]
    _trees: tuple[Tree, Tree] = field(eq=False, repr=False)

    def __str__(self) -> str:
        lines = [f"{self.kind} at {clauses_text(self.where) or 'the root'}"]
        sides = zip("-+", self._trees, (self.before, self.after), self.numbers, strict=True)
        for sign, tree, node, number in sides:
            lines += [f"  {sign} {line}" for line in _describe(self.kind, tree, node, number)]
        return "\n".join(lines)


@frozen(repr=False)
class Diff(Sequence[Change]):
    """A sequence of changes, in the order of the first tree. Empty, and so false, if none."""

    _changes: tuple[Change, ...]

    @overload
    def __getitem__(self, index: int) -> Change: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Change, ...]: ...
    def __getitem__(self, index: int | slice) -> Change | tuple[Change, ...]:
        return self._changes[index]

    def __len__(self) -> int:
        return len(self._changes)

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "The trees have the same structure."


def diff(before: Tree, after: Tree, *, gaps: bool = True) -> Diff:
    """Compare two trees from the root down. Counts, scores and the order of branches are ignored.

    Below forks that split differently, it goes on only into branches that stand for the same
    condition or have the same counts. `gaps=False` ignores where gaps and unseen levels go.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "no"]
    >>> stump = ta.grow(X, y, ta.cart(stop=ta.stopping.max_depth(1)))
    >>> ta.diff(ta.grow(X, y), stump)
    pruned at x > 1.5
      - x <= 3.5 | x > 3.5 (2 leaves)
      + yes (2 of 3)
    """
    below = derived(before, child_numbers), derived(after, child_numbers)
    if bool(before.classes) != bool(after.classes):
        raise ArgumentError("One tree predicts classes and the other numbers. Give two of a kind.")
    changes, partners = [], {0: (0, after.root)}
    for number, (old, clauses) in enumerate(merged_paths(before)):
        if number not in partners:
            continue
        twin, new = partners.pop(number)
        pairs = _pairs(old, new) if isinstance(old, Fork) and isinstance(new, Fork) else {}
        kind = _kind(old, new, is_mean=not before.classes)
        if kind is not None and (gaps or kind != "gaps"):
            where = tuple(clauses.values())
            changes.append(Change(kind, where, old, new, (number, twin), (before, after)))
        for mine, theirs in pairs.items():
            partners[below[0][number][mine]] = below[1][twin][theirs], new.children[theirs]
    return Diff(tuple(changes))


def _kind(old: AnyNode, new: AnyNode, is_mean: bool) -> ChangeKind | None:
    if isinstance(old, Fork) and isinstance(new, Fork):
        if set(_branch_keys(old)) != set(_branch_keys(new)):
            return "test"
        return "gaps" if _fallbacks(old) != _fallbacks(new) else None
    if old.children or new.children:
        return "pruned" if old.children else "grown"
    a, b = old.prediction, new.prediction
    return None if a == b or (is_mean and abs(a - b) <= _TOLERANCE * abs(a)) else "prediction"


def _pairs(old: Fork, new: Fork) -> dict[int, int]:
    """For each branch of `old` that has one, its counterpart in `new`."""
    pairs: dict[int, int] = {}
    for keys in (_branch_keys, _count_keys):
        taken = set(pairs.values())
        theirs = _unique(keys(new))
        for key, mine in _unique(keys(old)).items():
            if key in theirs and mine not in pairs and theirs[key] not in taken:
                pairs[mine] = theirs[key]
    return pairs


def _unique(keys: list[Hashable]) -> dict[Hashable, int]:
    last = {key: position for position, key in enumerate(keys)}
    first = {key: position for position, key in reversed(list(enumerate(keys)))}
    return {key: position for key, position in last.items() if first[key] == position}


def _key(condition: Condition) -> Hashable:
    if isinstance(condition, Among):
        return condition.feature, frozenset(condition.levels)
    return condition


def _branch_keys(fork: Fork) -> list[Hashable]:
    keys = [_key(condition) for condition in fork.test.conditions()]
    return keys + [fork.test.feature] * (len(fork.children) - len(keys))


def _count_keys(fork: Fork) -> list[Hashable]:
    return [(node.rows, node.counts or f"{node.prediction:.12g}") for node in fork.children]


def _fallbacks(fork: Fork) -> list[Hashable]:
    """Surrogates and routes, in terms that do not depend on the order of the branches."""
    keys = _branch_keys(fork)
    has_levels = isinstance(fork.test.conditions()[0], Among)
    routes: list[Route] = [fork.missing, fork.unseen] if has_levels else [fork.missing]
    return [
        *(keys[route] if isinstance(route, int) else (route,) for route in routes),
        *(
            frozenset(
                (_key(condition), keys[branch])
                for condition, branch in zip(each.test.conditions(), each.branches, strict=True)
            )
            for each in fork.surrogates
        ),
    ]


def _describe(kind: ChangeKind, tree: Tree, node: AnyNode, number: int) -> Iterator[str]:
    if not isinstance(node, Fork):
        yield f"{derived(tree, predictions_text)[number]} ({tally_text(tree, node)})"
    elif kind == "gaps":
        yield from fallback_texts(node, tree.schema)
    else:
        size = leaves_text(leaf_count(node))
        yield f"{' | '.join(branch_texts(node))} ({size})"
