"""`to_sklearn`: one of our trees or forests as a fitted estimator of scikit-learn's own."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treealgo.arrays import Array, Floats, objects
from treealgo.data.matching import read_features
from treealgo.data.tables import read_table
from treealgo.errors import ArgumentError, DataError, FormatError, warn
from treealgo.model.forest import Forest, trees_of
from treealgo.model.schema import Column, Schema
from treealgo.model.tree import Tree, derived, node_arrays
from treealgo.prediction.answers import answers
from treealgo.prediction.predict import apply
from treealgo.sklearn.base import Estimator
from treealgo.sklearn.forks import (
    ONE_BRANCH_CURE,
    PRECISION_CURE,
    NodeRefusal,
    Split,
    check_training_rows,
    missing_values_text,
    node_name,
    splits_of,
)
from treealgo.sklearn.nodes import (
    LOSS_CURE,
    criterion_of,
    impurities_of,
    sorted_order,
    their_tree,
    values_of,
)
from treealgo.sklearn.thresholds import has_midpoints, is_short

# More than the rounding of a forest's sums, and far less than any difference that matters.
_TILT = 1e-13


def to_sklearn(model: Tree | Forest | Estimator, X: Any = None) -> Any:
    """A tree or forest of two-way tests on numbers, as a fitted one of scikit-learn's own.

    The result is a `DecisionTreeClassifier`, a `DecisionTreeRegressor`, a `RandomForestClassifier`
    or a `RandomForestRegressor`, with the same predictions, probabilities and node numbers. It
    takes the features that hold numbers or booleans, and its `classes_` are sorted. A node that
    scikit-learn cannot express raises a `FormatError`, which names the node and the cure.

    - `model`: a `Tree`, a `Forest`, or a fitted estimator of this package.
    - `X`: rows that must come out the same. scikit-learn rounds values to float32, so it cannot
      follow a threshold that parts two values which agree in about seven digits. With `X`, the
      model is refused if that, or a missing value, would send any of these rows another way.
      Without it, a threshold between values that has more digits than that draws a warning.

    >>> from treealgo.sklearn import to_sklearn
    >>> theirs = to_sklearn(ta.grow([[1], [2], [3]], ["a", "b", "b"]))
    >>> theirs, theirs.predict([[0], [9]]).tolist()
    (DecisionTreeClassifier(), ['a', 'b'])
    """
    ours = _model_in(model)
    if X is not None and isinstance(model, Estimator):
        X = model._table(X)
    schema = ours.schema
    columns = [column for column in schema.features if _holds_numbers(column)]
    rows = None if X is None else _as_matrix(X, schema, columns)
    members = _convert_trees(ours, columns, X, rows)
    if not columns:
        raise FormatError(
            "No feature holds numbers, and scikit-learn needs one. Encode the columns, as with "
            "OneHotEncoder, and grow the tree again."
        )
    theirs = _forest_of(members, schema) if isinstance(ours, Forest) else members[0]
    if schema.output.kind == "class":
        _set_classes(theirs, _labels(model, schema))
    if all(isinstance(column.name, str) for column in columns):
        theirs.feature_names_in_ = objects([column.name for column in columns])
    return theirs


def _model_in(given: Any) -> Tree | Forest:
    if isinstance(given, Tree | Forest):
        return given
    name = type(given).__name__
    if not isinstance(given, Estimator):
        raise ArgumentError(
            f"to_sklearn takes a Tree, a Forest or a fitted estimator of treealgo, not a {name}. "
            "Pass the last step of a pipeline, or the `best_estimator_` of a search."
        )
    if not given.__sklearn_is_fitted__():
        raise ArgumentError(f"This {name} is not fitted. Call its `fit` first.")
    return given._model


def _holds_numbers(column: Column) -> bool:
    """scikit-learn casts every column to floats, even one that no node tests."""
    return column.kind == "numeric" or (bool(column.levels) and isinstance(column.levels[0], Real))


def _as_matrix(X: Any, schema: Schema, columns: Sequence[Column]) -> Floats:
    """The rows with NaN for a missing value. A level stands as its position, so `True` is 1."""
    table = read_table(X)
    if not table.rows:
        raise DataError("X has no rows to check. Give some, or leave X out.")
    features = read_features(table, schema, columns)
    floats = [np.where(cells.gaps(), np.nan, cells.values) for cells in features]
    return np.array(floats, float).reshape(len(columns), table.rows).T


def _convert_trees(
    model: Tree | Forest, columns: Sequence[Column], X: Any, rows: Floats | None
) -> list[Any]:
    """An estimator for each tree. `rows` has the `columns` of `X`, if that was given."""
    positions = {column.name: position for position, column in enumerate(columns)}
    known = {} if rows is None else dict(zip(positions, map(np.unique, rows.T), strict=True))
    trees = trees_of(model)
    ends = None if X is None else apply(model, X).reshape(-1, len(trees))
    criterion = criterion_of(trees[0])
    tilt = _TILT if _needs_tilt(model) else 0
    members = []
    stray = None  # The first fork whose missing values scikit-learn cannot follow, in words.
    doubt = None  # The same for a threshold that only the rows can settle.
    for number, tree in enumerate(trees):
        place = number if isinstance(model, Forest) else None
        try:
            splits = splits_of(tree, known)
            impurities = impurities_of(tree, criterion)
            nodes = their_tree(tree, splits, positions, values_of(tree, tilt), impurities)
            if rows is None or ends is None:
                check_training_rows(splits)
            elif splits:
                _check_rows(tree, splits, nodes, rows, ends[:, number])
        except NodeRefusal as refusal:
            raise refusal.error(place) from None
        members.append(_estimator(nodes, tree.schema, criterion))
        stray = stray or _first_stray(splits, place)
        if X is None and not doubt and has_midpoints(tree):
            doubt = _first_long_threshold(splits, place)
    if doubt:
        warn(
            f"{doubt}, which has more digits than scikit-learn's float32. A row that lies on such "
            "a threshold, as is common in scaled whole numbers, may change sides. Pass your rows, "
            "as in to_sklearn(model, X), and they will all come out the same."
        )
    if stray:
        _refuse_missing_values(members, stray)
    return members


def _first_stray(splits: Mapping[int, Split], tree: int | None) -> str | None:
    for node, split in splits.items():
        if not split.keeps_missing_values:
            return f"{node_name(node, tree)} {missing_values_text(split.fork)}"
    return None


def _first_long_threshold(splits: Mapping[int, Split], tree: int | None) -> str | None:
    for node, split in splits.items():
        if not is_short(split.test.value):
            return f"{node_name(node, tree)} cuts {split.test.feature!r} at {split.test.value!r}"
    return None


def _needs_tilt(model: Tree | Forest) -> bool:
    """Whether scikit-learn's forest might give a tie to another class than our earliest.

    It takes the first in sorted order of the very greatest sums. Sums of 0 and 1 are exact.
    """
    if isinstance(model, Tree) or model.schema.output.kind != "class":
        return False
    if any(sorted(target.levels) != list(target.levels) for target in model.schema.targets):
        return True
    at_leaves = (derived(tree, answers)[node_arrays(tree).is_leaf] for tree in model.trees)
    return not all(np.isin(probabilities, (0, 1)).all() for probabilities in at_leaves)


def _check_rows(
    tree: Tree, splits: Mapping[int, Split], nodes: Any, rows: Floats, ends: Array
) -> None:
    """Refuse the tree if scikit-learn's `nodes` do not bring each row to where it `ends`."""
    strays = [number for number, split in splits.items() if not split.keeps_missing_values]
    if strays and (is_incomplete := np.isnan(rows).any(1)).any():
        raise NodeRefusal(
            strays[0],
            f"{missing_values_text(splits[strays[0]].fork)}, which scikit-learn cannot do, and row "
            f"{is_incomplete.argmax()} of X has a missing value. {ONE_BRANCH_CURE}",
        )
    with np.errstate(over="ignore"):
        their_ends = nodes.apply(rows.astype(np.float32))
    if (is_astray := their_ends != ends).any():
        row = int(is_astray.argmax())
        first, last = sorted([ends[row], their_ends[row]])
        after = node_arrays(tree).after
        parting = max(fork for fork in splits if fork <= first and last < after[fork])
        test = splits[parting].test
        raise NodeRefusal(
            parting,
            f"cuts {test.feature!r} at {test.value!r}, and row {row} of X changes sides in the "
            f"float32 to which scikit-learn rounds every value. {PRECISION_CURE}",
        )


def _estimator(nodes: Any, schema: Schema, criterion: str) -> Any:
    """A fitted tree. Its classes are positions, as they are in the trees of a forest."""
    classifies = schema.output.kind == "class"
    theirs = (DecisionTreeClassifier if classifies else DecisionTreeRegressor)(criterion=criterion)
    theirs.tree_ = nodes
    theirs.n_features_in_ = theirs.max_features_ = nodes.n_features
    theirs.n_outputs_ = nodes.n_outputs
    theirs.is_categorical_ = None  # scikit-learn reads it from 1.10 on.
    if classifies:
        _set_classes(theirs, [np.arange(count, dtype=float) for count in nodes.n_classes])
    return theirs


def _refuse_missing_values(members: Sequence[Any], stray: str) -> None:
    """Make `predict` raise for a missing value, and not answer as our tree would not.

    A subclass would be plainer, but skl2onnx knows only scikit-learn's very classes. This function
    is false for every X, and its pickle opens without treealgo.
    """
    if not hasattr(members[0], "_support_missing_values"):
        raise FormatError(f"{stray}, which scikit-learn cannot do. {ONE_BRANCH_CURE}")
    for member in members:
        member._support_missing_values = partial(operator.is_, None)
    warn(
        f"{stray}, which scikit-learn cannot do, so the estimator refuses missing values. SHAP "
        "and ONNX do not ask it, and would answer otherwise than the tree: give them only complete "
        "rows, or grow with missing='better_side'."
    )


def _forest_of(members: list[Any], schema: Schema) -> Any:
    if (loss := schema.costs.loss) and not _is_even(np.array(loss)):
        raise FormatError(f"The forest chooses its classes by a loss matrix. {LOSS_CURE}")
    first = members[0]
    kind = RandomForestClassifier if schema.output.kind == "class" else RandomForestRegressor
    theirs = kind(len(members), criterion=first.criterion)
    theirs.estimator_ = theirs.estimator
    theirs.estimators_ = members
    theirs.n_features_in_ = first.n_features_in_
    theirs.n_outputs_ = first.n_outputs_
    return theirs


def _is_even(loss: Floats) -> bool:
    """Whether every mistake costs the same, so that the most probable class is the best."""
    return bool((loss == loss.max() * (1 - np.eye(len(loss)))).all())


def _labels(model: Any, schema: Schema) -> list[Array]:
    """The sorted classes of each target. An estimator's keep the type that its `y` had."""
    if isinstance(model, Estimator):
        labels = [model.classes_] if len(schema.targets) == 1 else model.classes_
    else:
        labels = [_as_array(target.levels)[sorted_order(target)] for target in schema.targets]
    # scikit-learn writes the labels of every target in the type of the first.
    are_alike = len({each.dtype for each in labels}) == 1
    return [each.astype(each.dtype if are_alike else object) for each in labels]


def _as_array(labels: Sequence[Any]) -> Array:
    array = np.array(labels)
    is_exact = array.dtype.kind != "U" and array.tolist() == list(labels)
    return array if is_exact else objects(labels)


def _set_classes(theirs: Any, labels: list[Array]) -> None:
    is_single = len(labels) == 1
    theirs.classes_ = labels[0] if is_single else labels
    theirs.n_classes_ = len(labels[0]) if is_single else np.array(list(map(len, labels)), np.intp)
