"""Where two trees differ in structure."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Literal, TypeAlias

import numpy as np
from attrs import field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, merged_paths
from treealgo.analysis.listing import Listing
from treealgo.errors import ArgumentError
from treealgo.model.conditions import Among, Condition
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.schema import Schema
from treealgo.model.tree import Tree, child_numbers, derived, leaf_count
from treealgo.wording.conditions import branch_texts, fallback_texts
from treealgo.wording.nodes import leaf_text
from treealgo.wording.outputs import output_of
from treealgo.wording.routes import arms, fallbacks
from treealgo.wording.values import leaves_text

__all__ = ["Change", "Diff", "diff"]

ChangeKind: TypeAlias = Literal["test", "pruned", "grown", "prediction", "gaps"]

_PREDICTS = {"class": "classes", "number": "numbers", "vector": "vectors"}


@frozen
class Change:
    """One place where two trees part.

    - `kind`: "test" (forks that split differently), "pruned" (a fork became a leaf), "grown" (the
      reverse), "prediction" (leaves that disagree) or "gaps" (one test, with other surrogates or
      other routes for missing values).
    - `where`: the clauses that lead to it in the first tree.
    - `before`, `after`: the node in each tree.
    - `numbers`: their positions in `walk`.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "no"]
    >>> stump = ta.grow(X, y, ta.cart(stop=ta.stopping.max_depth(1)))
    >>> [change] = ta.diff(stump, ta.grow(X, y))
    >>> change.kind, change.numbers
    ('grown', (2, 2))
    """

    kind: ChangeKind
    where: tuple[Clause, ...]
    before: AnyNode
    after: AnyNode
    numbers: tuple[int, int]
    _trees: tuple[Tree, Tree] = field(eq=False, repr=False)

    def __str__(self) -> str:
        lines = [f"{self.kind} at {clauses_text(self.where) or 'the root'}"]
        for sign, tree, node in zip("-+", self._trees, (self.before, self.after), strict=True):
            lines += [f"  {sign} {line}" for line in _describe(self.kind, tree, node)]
        return "\n".join(lines)


@frozen(repr=False)
class Diff(Listing[Change]):
    """A sequence of changes, in the order of the first tree. It is false if there are none.

    >>> tree = ta.grow({"x": [1, 2]}, ["no", "yes"])
    >>> ta.diff(tree, tree)
    The trees have the same structure.
    """

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "The trees have the same structure."


def diff(before: Tree, after: Tree, *, gaps: bool = True) -> Diff:
    """Compare two trees from the root down. Counts, scores and the order of branches are ignored.

    Below forks that split differently, it goes on only into branches that stand for the same
    condition or have the same counts.

    - `before`, `after`: two trees that both predict classes, or numbers, or vectors.
    - `gaps`: whether to compare where missing values and unseen levels go.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "no"]
    >>> stump = ta.grow(X, y, ta.cart(stop=ta.stopping.max_depth(1)))
    >>> ta.diff(ta.grow(X, y), stump)
    pruned at x > 1.5
      - x <= 3.5 | x > 3.5 (2 leaves)
      + yes (2 of 3)
    """
    old_children = derived(before, child_numbers)
    new_children = derived(after, child_numbers)
    one, other = (_PREDICTS[tree.schema.output.kind] for tree in (before, after))
    if one != other:
        raise ArgumentError(f"One tree predicts {one} and the other {other}. Give two of a kind.")
    changes = []
    # The nodes of `before` that are yet to be compared, each with its counterpart in `after`.
    counterparts = {0: (0, after.root)}
    for old_number, (old, clauses) in enumerate(merged_paths(before)):
        if old_number not in counterparts:
            continue
        new_number, new = counterparts.pop(old_number)
        kind = _kind_of_change(old, new, before, after)
        if kind is not None and (gaps or kind != "gaps"):
            where = tuple(clauses.values())
            changes.append(Change(kind, where, old, new, (old_number, new_number), (before, after)))
        if isinstance(old, Fork) and isinstance(new, Fork):
            for i, j in _pair_branches(old, new).items():
                counterpart = (new_children[new_number][j], new.children[j])
                counterparts[old_children[old_number][i]] = counterpart
    return Diff(tuple(changes))


def _kind_of_change(old: AnyNode, new: AnyNode, before: Tree, after: Tree) -> ChangeKind | None:
    if isinstance(old, Fork) and isinstance(new, Fork):
        if set(_branch_keys(old)) != set(_branch_keys(new)):
            return "test"
        is_same = _fallback_keys(old, before.schema) == _fallback_keys(new, after.schema)
        return None if is_same else "gaps"
    if old.children or new.children:
        return "pruned" if old.children else "grown"
    if before.schema.output != after.schema.output:  # The vectors' entries stand for other things.
        return "prediction"
    return None if output_of(before).agree(old.prediction, new.prediction) else "prediction"


def _pair_branches(old: Fork, new: Fork) -> dict[int, int]:
    """For each branch of `old` that has one, its counterpart: by condition, or else by counts."""
    pairs: dict[int, int] = {}
    for keys in (_branch_keys, _count_keys):
        taken = set(pairs.values())
        theirs = _unique(keys(new))
        for key, mine in _unique(keys(old)).items():
            if key in theirs and mine not in pairs and theirs[key] not in taken:
                pairs[mine] = theirs[key]
    return pairs


def _unique(keys: list[Hashable]) -> dict[Hashable, int]:
    """The position of each key that occurs only once."""
    counts = Counter(keys)
    return {key: position for position, key in enumerate(keys) if counts[key] == 1}


def _condition_key(condition: Condition) -> Hashable:
    if isinstance(condition, Among):
        return condition.feature, frozenset(condition.levels)
    return condition


def _branch_keys(fork: Fork) -> list[Hashable]:
    keys = [_condition_key(condition) for condition in fork.test.conditions()]
    return keys + [fork.test.feature] * (len(fork.children) - len(keys))


def _count_keys(fork: Fork) -> list[Hashable]:
    return [(node.rows, node.counts or _rounded(node.prediction)) for node in fork.children]


def _rounded(prediction: float | tuple[float, ...]) -> tuple[str, ...]:
    return tuple(f"{number:.12g}" for number in np.ravel(prediction))


def _fallback_keys(fork: Fork, schema: Schema) -> list[Hashable]:
    """Surrogates and routes, in terms that do not depend on the order of the branches."""
    keys = _branch_keys(fork)
    routes = fallbacks(fork, schema).values()
    return [
        *(keys[route] if isinstance(route, int) else (route,) for route in routes),
        *(
            frozenset((_condition_key(each), keys[branch]) for each, branch in arms(surrogate))
            for surrogate in fork.surrogates
        ),
    ]


def _describe(kind: ChangeKind, tree: Tree, node: AnyNode) -> Iterator[str]:
    if not isinstance(node, Fork):
        yield leaf_text(tree, node)
    elif kind == "gaps":
        yield from fallback_texts(node, tree.schema)
    else:
        size = leaves_text(leaf_count(node))
        yield f"{' | '.join(branch_texts(node))} ({size})"
