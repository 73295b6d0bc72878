"""Frozen nodes. Trees can be thousands deep, so nothing here recurses."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from operator import attrgetter, is_
from typing import Any, Literal, Self, TypeAlias

from attrs import field, fields, frozen

from treealgo.model.conditions import Surrogate, Test

# Where a row goes when no test places it: to one child, to all of them in proportion to their
# weights, or to none, so that the fork itself answers.
Route: TypeAlias = int | Literal["spread", "stay"]


@frozen(eq=False, repr=False, getstate_setstate=False)
class Node:
    """What leaves and forks both know of the training rows that reached them.

    - `prediction`: a class label or a number. For a vector, or several targets, it is a tuple.
    - `rows`, `weight`: how many rows came, whole or in part, and their total weight.
    - `counts`: the weight of each class. Empty for regression.
    - `risk`: the total loss of the prediction, such as the misclassified weight or the sum of
      squared errors. It is `None` if the leaf model has no loss.
    - `probabilities`: those that a leaf model gave the classes, or `None` for their plain shares.
    - `impurity`, `stats`: the criterion's impurity, if it has one, and the sums of its statistic.

    The criterion's own notes (`impurity`, `stats` and a fork's `score`) take no part in `==`,
    because two formulas for one quantity round differently.
    """

    prediction: Any
    rows: int
    weight: float
    counts: tuple[float, ...]
    risk: float | None
    impurity: float | None
    stats: tuple[float, ...]
    probabilities: tuple[float, ...] | None = field(default=None, kw_only=True)

    def as_leaf(self, reason: str) -> "Leaf":
        """This node with nothing below it."""
        return Leaf(*_summary(self), reason, probabilities=self.probabilities)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        pairs = zip_longest(_identities(self), _identities(other))
        return self is other or all(mine == theirs for mine, theirs in pairs)

    def __hash__(self) -> int:
        return hash(tuple(_identities(self)))

    def __deepcopy__(self, memo: object) -> Self:
        return self


@frozen(eq=False)
class Leaf(Node):
    """The end of a path. `reason` names the rule or the pruner that ended it.

    The other fields are those of `Node`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> leaf = tree.root.children[1]
    >>> leaf.prediction, leaf.counts, leaf.reason
    ('c', (0.0, 0.0, 2.0), 'pure()')
    """

    reason: str

    @property
    def children(self) -> tuple[()]:
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Leaf, probabilities=self.probabilities), (*_summary(self), self.reason)


@frozen(eq=False, repr=False, getstate_setstate=False)
class Fork(Node):
    """An inner node. A row goes to the one of `children` whose condition in `test` it meets.

    If it meets none, it follows the first of the `surrogates` that has a place for it. Failing
    that, it takes the route `missing` if its value is missing, and `unseen` if it has some other
    level. A route is a child's position, "spread" or "stay". There is one child more than there
    are conditions where missing values have a branch of their own. `score` is what the criterion
    gave the split, and the other fields are those of `Node`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> tree.root.test.value, [child.rows for child in tree.root.children]
    (2.5, [2, 2])
    """

    test: Test
    children: "tuple[Leaf | Fork, ...]"
    score: float | None
    missing: Route
    unseen: Route
    surrogates: tuple[Surrogate, ...] = ()

    def __repr__(self) -> str:
        return (
            f"Fork({self.test!r}, prediction={self.prediction!r}, rows={self.rows}, "
            f"children=<{len(self.children)}>)"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        flat = [node if isinstance(node, Leaf) else _fork_fields(node) for node in preorder(self)]
        return _unpickle, (flat,)


AnyNode: TypeAlias = Leaf | Fork

_Summary: TypeAlias = tuple[Any, int, float, tuple[float, ...], Any, Any, tuple[float, ...]]
_summary: Callable[[Node], _Summary] = attrgetter(
    *(attribute.name for attribute in fields(Node) if not attribute.kw_only)
)


def preorder(root: AnyNode) -> Iterator[AnyNode]:
    """Each node before its children, and the children in order."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += node.children[::-1]


def with_children(fork: Fork, children: Iterable[AnyNode]) -> Fork:
    """The fork over other children, or the very same fork if they are the ones it has."""
    children = tuple(children)
    if len(children) == len(fork.children) and all(map(is_, children, fork.children)):
        return fork
    routes = fork.missing, fork.unseen, fork.surrogates
    return Fork(
        *_summary(fork), fork.test, children, fork.score, *routes, probabilities=fork.probabilities
    )


def _identities(root: Any) -> Iterator[tuple[Any, ...]]:
    for node in preorder(root):
        summary = (
            node.prediction,
            node.probabilities,
            node.rows,
            node.weight,
            node.counts,
            node.risk,
        )
        if isinstance(node, Leaf):
            yield *summary, node.reason
        else:
            stand_ins = tuple((each.test, each.branches) for each in node.surrogates)
            yield *summary, node.test, len(node.children), node.missing, node.unseen, stand_ins


def _fork_fields(fork: Fork) -> dict[str, Any]:
    values = {attribute.name: getattr(fork, attribute.name) for attribute in fields(Fork)}
    return values | {"children": len(fork.children)}


def _unpickle(flat: list[Leaf | dict[str, Any]]) -> AnyNode:
    done: list[AnyNode] = []
    for item in reversed(flat):
        if isinstance(item, Leaf):
            done.append(item)
        else:
            children = tuple(done.pop() for _ in range(item["children"]))
            done.append(Fork(**(item | {"children": children})))
    return done[0]
