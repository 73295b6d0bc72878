"""What the estimators of trees and of forests share. `_model` is the fitted tree or forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from treealgo.analysis.importance import importances
from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Criterion, LeafModel
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import KindChoice, with_levels
from treealgo.data.sample import Task
from treealgo.data.tables import Table, read_table
from treealgo.errors import ArgumentError
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.forest import Forest
from treealgo.model.schema import Name
from treealgo.model.targets import best_classes, by_target, class_slices
from treealgo.model.tree import Tree
from treealgo.prediction.predict import apply, predict, predict_proba
from treealgo.sklearn.inputs import Data, checked_table, checked_targets
from treealgo.sklearn.parameters import base_algorithm


# scikit-learn reads the parameters from `__init__`, which must do nothing but store them.
@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    algorithm: Algorithm | str = "cart"
    criterion: Criterion | str | None = None
    leaf: LeafModel | str | None = None
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    random_state: Any = None
    kinds: Mapping[Name, KindChoice] | None = None
    threads: int | None = None

    _family: ClassVar[str]  # "Tree" or "Forest". The fitted attribute is `tree_` or `forest_`.
    _task: ClassVar[Task]

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn, but a policy is frozen, so no name reaches inside one."""
        for name in params:
            if name.startswith(("algorithm__", "criterion__", "leaf__")):
                raise ArgumentError(
                    f"{name} cannot be set, because policies are frozen. Give whole ones, as in "
                    "{'criterion': [tsallis(2), tsallis(3)], 'algorithm': [c45(confidence=0.1)]}."
                )
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree or the forest on the rows of `X`, and return the estimator.

        - `X`: a frame of any columns, or an array or a sparse matrix of shape (rows, features).
        - `y`: the label or number of each row. For several targets it is a frame, an array or a
          sparse matrix of shape (rows, targets).
        - `sample_weight`: the weight of each row, or one weight for all.
        """
        before = dict(vars(self))
        try:
            table = read_table(checked_table(self, X, reset=True))
            if np.isscalar(sample_weight):
                sample_weight = np.full(table.rows or 0, sample_weight)
            algorithm = base_algorithm(self)
            self._columns = table.names
            self._grow(self._read(table, y, sample_weight, algorithm), algorithm)
        except BaseException:  # An earlier model must not be left with the new labels and columns.
            self.__dict__ = before
            raise
        return self

    def apply(self, X: Any) -> Ints:
        """The number of the node where each row of `X` ends: its position in `walk` of the tree.

        The shape is (rows,), or (rows, trees) for a forest.
        """
        return apply(self._model, self._table(X), threads=self._threads())

    @property
    def n_outputs_(self) -> int:
        """The number of targets that `fit` saw."""
        return len(self._model.schema.targets)

    @property
    def feature_importances_(self) -> Floats:
        """`importances` of the tree or the forest, in the order of the columns."""
        # In a pickle of format version 1, only the parameters have the user's own policies.
        found = importances(self._model, algorithm=self._model.algorithm or base_algorithm(self))
        return np.array([found.get(name, 0.0) for name in self._columns])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, f"{self._family.lower()}_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags

    @property
    def _model(self) -> Tree | Forest:
        check_is_fitted(self)
        model: Tree | Forest = getattr(self, f"{self._family.lower()}_")
        return model

    def _read(self, table: Table, y: Any, weights: Any, algorithm: Algorithm) -> Data:
        raise NotImplementedError

    def _grow(self, data: Data, algorithm: Algorithm) -> None:
        raise NotImplementedError

    def _threads(self) -> int | None:
        return self.threads

    def _check_output(self, model: Tree | Forest, algorithm: Algorithm) -> None:
        """Only a leaf model's values tell what it predicts, so this must wait for the tree."""
        kind = model.schema.output.kind
        if (kind == "class") != is_classifier(self):
            raise ArgumentError(
                f"The leaf model {leaf_of(algorithm)!r} predicts a {kind}, which a "
                f"{type(self).__name__} does not. Give another, or use "
                f"{self._family}{'Classifier' if kind == 'class' else 'Regressor'}."
            )

    def _table(self, X: Any) -> Any:
        """X under the names that `fit` saw. scikit-learn pairs columns by position."""
        features = self._model.schema.features
        X = checked_table(self, X, reset=False)
        if isinstance(X, np.ndarray) and len(self._columns) == len(features):
            return X
        table = read_table(X)
        theirs = dict(zip(self._columns, table.names, strict=True))
        return Table(self._columns, table.rows, lambda name: table.source(theirs[name]))


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _task = "classification"

    def predict(self, X: Any) -> Array:
        """The label of each row of `X`, which has the columns that `fit` saw.

        The shape is (rows,), or (rows, targets).
        """
        best = self._best(self._probabilities(X))
        if self.n_outputs_ == 1:
            return np.asarray(self.classes_[best])
        labels = [classes[own] for classes, own in zip(self.classes_, by_target(best), strict=True)]
        are_alike = len({each.dtype.kind for each in labels}) == 1  # Or 1 might become "1".
        return np.stack(labels, 1, dtype=None if are_alike else object)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_` for each row of `X`: (rows, classes).

        For several targets, it is a list with such an array for each.
        """
        return self._by_target(self._probabilities(X))

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba(X)`."""
        with np.errstate(divide="ignore"):
            return self._by_target(np.log(self._probabilities(X)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _probabilities(self, X: Any) -> Floats:
        return predict_proba(self._model, self._table(X), threads=self._threads())

    def _best(self, probabilities: Floats) -> Ints:
        schema = self._model.schema
        return best_classes(schema.targets, schema.costs, probabilities)

    def _by_target(self, figures: Floats) -> Floats | list[Floats]:
        if self.n_outputs_ == 1:
            return figures
        return [figures[:, own] for own in class_slices(self._model.schema.targets)]

    def _read(self, table: Table, y: Any, weights: Any, algorithm: Algorithm) -> Data:
        encoded = [_encode(name, labels) for name, labels in checked_targets(self, y, None).items()]
        classes = [labels for labels, _ in encoded]
        targets = [cells for _, cells in encoded]
        is_single = len(targets) == 1
        self.classes_: Any = classes[0] if is_single else classes
        self.n_classes_ = len(classes[0]) if is_single else np.array(list(map(len, classes)))
        labels = [own.tolist() for own in classes]
        return Data.read(table, targets, weights, algorithm, self.kinds, labels)


def _encode(name: str, labels: Array) -> tuple[Array, Cells]:
    """A target's classes, as scikit-learn lists them, and its cells."""
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    # Declared classes are never taken for amounts, and stay although their rows have no weight, as
    # happens in bagging.
    column = with_levels(read_cells(name, classes)).column
    return classes, Cells(column, codes.astype(np.int32), declared=True)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    _task = "regression"

    def predict(self, X: Any) -> Floats:
        """The number for each row of `X`, which has the columns that `fit` saw.

        The shape is (rows,), or (rows, entries) for several targets or a vector.
        """
        return predict(self._model, self._table(X), threads=self._threads())

    def _read(self, table: Table, y: Any, weights: Any, algorithm: Algorithm) -> Data:
        dtype = float if algorithm.criterion.statistic.task == "regression" else None
        targets = [read_cells(*target) for target in checked_targets(self, y, dtype).items()]
        return Data.read(table, targets, weights, algorithm, self.kinds)
