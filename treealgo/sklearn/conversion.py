"""`from_sklearn`: a fitted scikit-learn tree as one of ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.tree import BaseDecisionTree

from treealgo.arrays import Bools, Floats
from treealgo.data.cells import plain_levels, read_cells
from treealgo.data.kinds import with_levels
from treealgo.data.sorts import is_gap
from treealgo.errors import ArgumentError
from treealgo.model.conditions import Groups, Presence, Test, Threshold
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.targets import schema_of
from treealgo.model.tree import Tree

_REASON = "scikit-learn"


def from_sklearn(estimator: Any, *, feature_names: Sequence[str] | None = None) -> Tree:
    """A fitted scikit-learn tree as a `Tree` that gives every row the same prediction.

    - `estimator`: a fitted decision tree or extra tree, for classes or numbers. Several targets
      are named `y0`, `y1` and so on.
    - `feature_names`: a name for each column. By default, they are the names that `fit` saw, or
      else the positions.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treealgo.sklearn import from_sklearn
    >>> fitted = DecisionTreeClassifier().fit([[1], [2]], ["a", "b"])
    >>> ta.predict(from_sklearn(fitted, feature_names=["x"]), {"x": [0, 3]}).tolist()
    ['a', 'b']
    """
    _check(estimator)
    categories = _categories(estimator)
    schema = schema_of(_features(estimator, feature_names, categories), _targets(estimator))
    if estimator.criterion == "absolute_error":
        schema = evolve(schema, output=evolve(schema.output, model="median"))
    theirs = estimator.tree_
    state = theirs.__getstate__()
    below: dict[int, AnyNode] = {}
    for number in reversed(range(theirs.node_count)):  # Children come after their parent.
        record = state["nodes"][number]
        summary = _summary(record, state["values"][number], schema)
        if record["left_child"] < 0:
            below[number] = Leaf(*summary, _REASON)
            continue
        children = below.pop(record["left_child"]), below.pop(record["right_child"])
        fall = sum(child.weight * (record["impurity"] - child.impurity) for child in children)
        score = float(fall / record["weighted_n_node_samples"])
        column = schema.features[record["feature"]]
        cells = categories.get(record["feature"])
        test, missing, unseen, swap = _split(theirs, number, column, cells)
        children = children[::-1] if swap else children
        below[number] = Fork(*summary, test, children, score, missing, unseen)
    return Tree(below[0], schema, " ".join(repr(estimator).split()))


def _check(estimator: Any) -> None:
    name = type(estimator).__name__
    if not isinstance(estimator, BaseDecisionTree):
        raise ArgumentError(
            f"from_sklearn takes one of scikit-learn's trees, not a {name}. Pass the last step "
            "of a pipeline, or one of an ensemble's `estimators_`."
        )
    if not hasattr(estimator, "tree_"):
        raise ArgumentError(f"This {name} is not fitted. Call its `fit` first.")


def _categories(estimator: Any) -> dict[int, list[Any]]:
    """What the codes of each categorical feature stand for. `None` has a code, and it is last."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    # scikit-learn keeps the levels nowhere but in this private encoder.
    found = estimator._categorical_encoder.categories_
    if any(sum(map(is_gap, cells)) > 1 for cells in found):
        raise ArgumentError(
            "A categorical feature had both None and NaN, which scikit-learn tells apart and a "
            "Tree does not. Mark gaps with NaN alone, and fit again."
        )
    coded = ([cell for cell in cells if cell is None or not is_gap(cell)] for cells in found)
    return dict(zip(np.flatnonzero(estimator.is_categorical_).tolist(), coded, strict=True))


def _features(
    estimator: Any, given: Sequence[str] | None, categories: dict[int, list[Any]]
) -> tuple[Column, ...]:
    count = estimator.n_features_in_
    names: list[Name] = list(range(count))
    if given is not None or hasattr(estimator, "feature_names_in_"):
        names = list(map(str, estimator.feature_names_in_ if given is None else given))
    if not len(set(names)) == len(names) == count:
        raise ArgumentError(f"feature_names is {names!r:.200}. Give {count} different names.")
    columns = [Column(name, "numeric") for name in names]
    for number, cells in categories.items():
        levels = plain_levels(names[number], [cell for cell in cells if cell is not None])
        columns[number] = Column(names[number], "categorical", levels)
    return tuple(columns)


def _targets(estimator: Any) -> list[Column]:
    is_single = estimator.n_outputs_ == 1
    names = ["y"] if is_single else [f"y{number}" for number in range(estimator.n_outputs_)]
    if not hasattr(estimator, "classes_"):
        return [Column(name, "numeric") for name in names]
    classes = [estimator.classes_] if is_single else estimator.classes_
    return [with_levels(cells).column for cells in map(read_cells, names, classes)]


def _summary(
    record: Any, values: Floats, schema: Schema
) -> tuple[Any, int, float, tuple[float, ...], float, float, tuple[float, ...]]:
    """The fields of a `Node`. `values` has a row for each target: its shares, or its number."""
    rows = int(record["n_node_samples"])
    weight = float(record["weighted_n_node_samples"])
    impurity = max(float(record["impurity"]), 0.0)
    if not schema.classes:
        return _one_or_all(values[:, 0].tolist()), rows, weight, (), weight * impurity, impurity, ()

    # A target with fewer classes than another has zeros in their place.
    pairs = list(zip(schema.targets, values, strict=True))
    labels = [target.levels[shares.argmax()] for target, shares in pairs]
    by_target = [_counts(shares[: len(target.levels)], weight) for target, shares in pairs]
    risk = sum(max(weight - max(own), 0.0) for own in by_target) / len(by_target)
    counts = tuple(count for own in by_target for count in own)
    return _one_or_all(labels), rows, weight, counts, risk, impurity, counts


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _counts(shares: Floats, weight: float) -> list[float]:
    """Whole numbers, if only rounding says otherwise."""
    counts = shares * weight
    whole = counts.round()
    return list((whole if np.allclose(counts, whole, rtol=1e-15, atol=0) else counts).tolist())


def _split(
    theirs: Any, number: int, column: Column, cells: list[Any] | None
) -> tuple[Test, int, int, bool]:
    """A fork's test, its routes for gaps and for unseen levels, and whether its sides swap."""
    unplaced = 0 if theirs.missing_go_to_left[number] else 1
    if cells is None:
        return _threshold(column.name, float(theirs.threshold[number])), unplaced, unplaced, False
    sides = np.where(_goes_left(theirs, number, len(cells)), 0, 1).tolist()
    gaps = sides.pop() if cells and cells[-1] is None else unplaced
    placed = list(zip(column.levels, sides, strict=True))
    groups = [tuple(level for level, side in placed if side == each) for each in (0, 1)]
    swap = not groups[0]  # A branch that only gaps take comes last.
    return Groups(column.name, tuple(filter(None, groups))), gaps ^ swap, unplaced ^ swap, swap


def _threshold(name: Name, cut: float) -> Test:
    """The test of x that agrees with `float32(x) <= cut` for every x.

    Rounding changes sides halfway between the two float32 values around the cut. That point
    itself rounds to whichever of them is even.
    """
    if cut == np.inf:
        return Presence(name)
    low = np.float32(cut)
    if float(low) > cut:
        low = np.nextafter(low, np.float32(-np.inf))
    halfway = (float(low) + float(np.nextafter(low, np.float32(np.inf)))) / 2
    return Threshold(name, halfway, "<=" if np.float32(halfway) == low else "<")


def _goes_left(theirs: Any, number: int, levels: int) -> Bools:
    """Which levels a fork sends left. Its encoding is private, so ask a copy of that fork alone."""
    make, arguments, state = theirs.__reduce__()
    picked = [number, -1, -1]  # The last node is a leaf.
    nodes = state["nodes"][picked]
    values = state["values"][picked]
    nodes["left_child"][0], nodes["right_child"][0] = 1, 2
    stump = make(*arguments)
    stump.__setstate__(state | {"max_depth": 1, "node_count": 3, "nodes": nodes, "values": values})
    rows = np.arange(levels, dtype=np.float32)[:, None]
    left: Bools = stump.apply(np.broadcast_to(rows, (levels, theirs.n_features))) == 1
    return left
