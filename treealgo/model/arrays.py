"""A tree's nodes as read-only arrays, and the conversions between the two forms."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np
from attrs import asdict, fields, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, objects
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route, preorder
from treealgo.model.packing import PackedTests, pack_tests
from treealgo.model.schema import Schema
from treealgo.model.targets import by_target, side_by_side

# Where a row may go instead of to a child: nowhere, so that the fork answers, or to all of them.
STAY, SPREAD = -1, -2

_ROUTES: dict[int, Route] = {STAY: "stay", SPREAD: "spread"}
# With more classes than this, most nodes have rows of only a few.
_MANY_CLASSES = 128


@frozen(eq=False, kw_only=True)
class NodeArrays(PackedTests):
    """The fields of `Leaf` and `Fork`, with one entry for each node, in the order of `walk`.

    - `after`: where the node's subtree ends. Node i is a leaf if that is i + 1. Otherwise its
      first child is i + 1, and each further child comes `after` the one before.
    - `prediction`: a position in the classes, or a float. For a vector, or several targets, it has
      a row of those.
    - `probabilities` is (nodes, classes), or (nodes, 0) if no node has its own.
    - `counts` is (nodes, classes) and `stats` is (nodes, sums). They may be one array.
    - `risk`, `impurity`, `score`: NaN stands for `None`, as it does in `probabilities`.
    - `reason`, `surrogates`: objects. A fork's reason is `None`.
    - The tests are packed, and a leaf has `NO_TEST`.
    - `missing`, `unseen`: a position among the fork's children, or `STAY` or `SPREAD`.

    Nodes made by hand may predict a label that is no class, or have sums of unequal lengths. Such
    a field is an array of objects, which holds the nodes' own values.

    The arrays given are not copied, and become read-only.
    """

    after: Ints
    prediction: Array
    probabilities: Floats
    rows: Ints
    weight: Floats
    counts: Floats
    risk: Floats
    impurity: Floats
    stats: Floats
    reason: Array
    score: Floats
    missing: Ints
    unseen: Ints
    surrogates: Array

    def __attrs_post_init__(self) -> None:
        for array in _all_arrays(self):
            array.setflags(False)  # type: ignore[call-arg]  # As `write=False`, in half the time.

    def __len__(self) -> int:
        return len(self.after)

    @property
    def is_leaf(self) -> Bools:
        leaves: Bools = self.after == np.arange(1, len(self) + 1)
        return leaves

    @property
    def depths(self) -> Ints:
        """The number of tests above each node: the nodes before it, less those that have ended."""
        depths: Ints = np.arange(len(self)) - np.bincount(self.after).cumsum()[:-1]
        return depths


_all_arrays: Callable[[NodeArrays], tuple[Array, ...]] = attrgetter(
    *(each.name for each in fields(NodeArrays))
)


def to_arrays(root: AnyNode, schema: Schema) -> NodeArrays:
    """The arrays of the tree below a node."""
    nodes = list(preorder(root))

    def values(name: str, otherwise: Any = None) -> list[Any]:
        return [getattr(node, name, otherwise) for node in nodes]

    def routes(name: str) -> Ints:
        return np.array([route_code(route) for route in values(name, STAY)], np.int64)

    counts = values("counts")
    stats = values("stats")
    count_matrix = _matrix(counts)
    return NodeArrays(
        after=_subtree_ends(nodes),
        prediction=_encode_predictions(values("prediction"), schema),
        probabilities=_encode_probabilities(values("probabilities")),
        rows=np.array(values("rows"), np.int64),
        weight=np.array(values("weight"), float),
        counts=count_matrix,
        risk=np.array(values("risk"), float),
        impurity=np.array(values("impurity"), float),
        stats=count_matrix if stats == counts else _matrix(stats),
        reason=objects(values("reason")),
        **asdict(pack_tests(values("test"), schema), recurse=False),
        score=np.array(values("score"), float),
        missing=routes("missing"),
        unseen=routes("unseen"),
        surrogates=objects(values("surrogates", ())),
    )


def to_nodes(arrays: NodeArrays, schema: Schema) -> AnyNode:
    """The root of the tree that some arrays describe."""
    predictions = _decode_predictions(arrays.prediction, schema)
    probabilities = _decode_probabilities(arrays.probabilities)
    counts = _tuples(arrays.counts)
    summaries = zip(
        predictions,
        arrays.rows.tolist(),
        arrays.weight.tolist(),
        counts,
        _optional(arrays.risk),
        _optional(arrays.impurity),
        counts if np.array_equal(arrays.stats, arrays.counts) else _tuples(arrays.stats),
        strict=True,
    )
    after = arrays.after.tolist()
    tests = arrays.tests(schema)
    scores = _optional(arrays.score)
    missing = [_ROUTES.get(code, code) for code in arrays.missing.tolist()]
    unseen = [_ROUTES.get(code, code) for code in arrays.unseen.tolist()]

    # Children come after their parent, so going backwards they are ready when it needs them.
    nodes: list[Any] = list(summaries)
    for i in reversed(range(len(nodes))):
        summary: Any = nodes[i]
        if after[i] == i + 1:
            nodes[i] = Leaf(  # type: ignore[misc]
                *summary, probabilities=probabilities[i], reason=arrays.reason[i]
            )
            continue
        nodes[i] = Fork(  # type: ignore[misc]
            *summary,
            probabilities=probabilities[i],
            test=tests[i],
            children=tuple(map(nodes.__getitem__, children_of(after, i))),
            score=scores[i],
            missing=missing[i],
            unseen=unseen[i],
            surrogates=arrays.surrogates[i],
        )
    root: AnyNode = nodes[0]
    return root


def route_code(route: Route) -> int:
    return STAY if route == "stay" else SPREAD if route == "spread" else route


def children_of(after: Sequence[int], node: int) -> list[int]:
    """The numbers of a node's children, given where each subtree ends."""
    children = []
    child = node + 1
    while child < after[node]:
        children.append(child)
        child = after[child]
    return children


def _subtree_ends(nodes: list[AnyNode]) -> Ints:
    after = list(range(1, len(nodes) + 1))
    for number in reversed(range(len(nodes))):
        for _ in nodes[number].children:
            after[number] = after[after[number]]
    return np.array(after, np.int64)


def _encode_predictions(predictions: list[Any], schema: Schema) -> Array:
    if schema.output.kind != "class":
        is_vector = schema.output.kind == "vector"
        are_numbers = all(issubclass(kind, Real) for kind in set(map(type, predictions)))
        return np.array(predictions, float) if is_vector or are_numbers else objects(predictions)
    columns = zip(*predictions, strict=True) if len(schema.targets) > 1 else [predictions]
    positions = []
    for target, labels in zip(schema.targets, columns, strict=True):
        position = {label: number for number, label in enumerate(target.levels)}
        if not all(label in position for label in labels):
            return objects(predictions)
        positions.append(np.array([position[label] for label in labels], np.int64))
    return side_by_side(positions)


def _decode_predictions(predictions: Array, schema: Schema) -> list[Any]:
    if schema.output.kind != "class" or predictions.dtype == object:
        return _tuples(predictions) if predictions.ndim == 2 else list(predictions.tolist())
    labels = [
        [target.levels[position] for position in positions.tolist()]
        for target, positions in zip(schema.targets, by_target(predictions), strict=True)
    ]
    return labels[0] if len(labels) == 1 else list(zip(*labels, strict=True))


def _encode_probabilities(rows: list[tuple[float, ...] | None]) -> Floats:
    none = (math.nan,) * max(len(row or ()) for row in rows)
    return np.array([row or none for row in rows], float)


def _decode_probabilities(matrix: Floats) -> list[tuple[float, ...] | None]:
    if not matrix.size:
        return [None] * len(matrix)
    return [None if math.isnan(row[0]) else row for row in _tuples(matrix)]


def _matrix(rows: list[tuple[float, ...]]) -> Array:
    return np.array(rows, float) if len(set(map(len, rows))) == 1 else objects(rows)


def _optional(values: Floats) -> list[float | None]:
    optional = values.astype(object)
    optional[np.isnan(values)] = None
    return list(optional.tolist())


def _tuples(matrix: Array) -> list[tuple[float, ...]]:
    """The rows. Equal ones share a tuple, as most small nodes can."""
    if matrix.dtype == object:
        return list(matrix)
    if not (width := matrix.shape[1]):
        return [()] * len(matrix)
    packed = np.ascontiguousarray(matrix, float).view(f"V{8 * width}").ravel().tolist()
    tuples = {row: _unpack(row) for row in set(packed)}
    return [tuples[row] for row in packed]


def _unpack(packed: bytes) -> tuple[float, ...]:
    """The zeros of a long tuple are all one object, which takes a quarter of the memory."""
    if len(packed) <= 8 * _MANY_CLASSES:
        return tuple(memoryview(packed).cast("d"))
    values = np.frombuffer(packed)
    row = [0.0] * len(values)
    for place in np.flatnonzero(values).tolist():
        row[place] = values.item(place)
    return tuple(row)
