"""`TreeClassifier` and `TreeRegressor`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from attrs import evolve
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Bunch
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from treealgo.analysis.importance import importances
from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Criterion, LeafModel
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.recipes import grown_by, read_recipe
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import KindChoice, with_levels
from treealgo.data.sample import Sample, Task, read_sample
from treealgo.data.tables import Table, read_table
from treealgo.errors import ArgumentError
from treealgo.growth import grow_trees
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.schema import Name
from treealgo.model.targets import best_classes, class_slices
from treealgo.model.tree import Tree, depth, derived, leaf_count
from treealgo.prediction.predict import apply, predict, predict_proba
from treealgo.pruning import cost_complexity_path
from treealgo.sklearn.inputs import checked_table, checked_targets
from treealgo.sklearn.parameters import base_algorithm, class_weights, limited, with_class_weights


# scikit-learn reads the parameters from `__init__`, which must do nothing but store them.
@dataclass(kw_only=True, eq=False, repr=False)
class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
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
        """Grow `tree_` on the rows of `X`, and return the estimator.

        - `X`: a frame of any columns, or an array or a sparse matrix of shape (rows, features).
        - `y`: the label or number of each row. For several targets it is a frame, an array or a
          sparse matrix of shape (rows, targets).
        - `sample_weight`: the weight of each row, or one weight for all.
        """
        table = read_table(checked_table(self, X, reset=True))
        if np.isscalar(sample_weight):
            sample_weight = np.full(table.rows or 0, sample_weight)
        sample, algorithm = self._read(table, y, sample_weight)
        algorithm = limited(algorithm, self, sample, table)
        (tree,) = grow_trees(sample, algorithm, threads=self.threads)
        self._check_output(tree, leaf_of(algorithm))
        self.tree_ = tree
        self._columns = table.names
        return self

    def apply(self, X: Any) -> Ints:
        """The number of the node where each row of `X` ends: its position in `walk(tree_)`."""
        table = self._table(X)
        return apply(self.tree_, table, threads=self.threads)

    def get_depth(self) -> int:
        """The number of tests on the longest path of `tree_`."""
        check_is_fitted(self)
        return depth(self.tree_)

    def get_n_leaves(self) -> int:
        """The number of leaves of `tree_`."""
        check_is_fitted(self)
        return leaf_count(self.tree_)

    @property
    def n_outputs_(self) -> int:
        """The number of targets that `fit` saw."""
        check_is_fitted(self)
        return len(self.tree_.schema.targets)

    @property
    def feature_importances_(self) -> Floats:
        """`importances` of `tree_`, in the order of the columns."""
        check_is_fitted(self)
        # In a pickle of format version 1, only the parameters have the user's own policies.
        task: Task = "classification" if self.tree_.classes else "regression"
        algorithm = self.tree_.algorithm or base_algorithm(self, task)
        found = importances(self.tree_, algorithm=algorithm)
        return np.array([found.get(name, 0.0) for name in self._columns])

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The `ccp_alphas` at which the tree changes, and its leaves' `impurities` at each.

        It takes the arguments of `fit`, and leaves this estimator as it is.
        """
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        path = cost_complexity_path(tree, on="impurity")
        return Bunch(
            ccp_alphas=np.array([each.alpha for each in path]),
            impurities=np.array([each.cost for each in path]),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickled tree drops the user's own policies, but the parameters hold them anyway."""
        state = dict(super().__getstate__())
        if (tree := state.get("tree_")) and derived(tree, read_recipe) != tree.algorithm:
            state["_own_algorithm"] = tree.algorithm
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if algorithm := self.__dict__.pop("_own_algorithm", None):
            self.tree_ = grown_by(self.tree_, algorithm)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags

    def _read(self, table: Table, y: Any, weights: Any) -> tuple[Sample, Algorithm]:
        raise NotImplementedError

    def _sample(self, table: Table, y: list[Cells], weights: Any, algorithm: Algorithm) -> Sample:
        return read_sample(
            table,
            y[0] if len(y) == 1 else {cells.column.name: cells for cells in y},
            algorithm.criterion.statistic.task,
            weights=weights,
            side=side_columns(algorithm),
            kinds=self.kinds,
        )

    def _check_output(self, tree: Tree, leaf: LeafModel) -> None:
        """Only a leaf model's values tell what it predicts, so this must wait for the tree."""
        gives_classes = tree.schema.output.kind == "class"
        if gives_classes != is_classifier(self):
            raise ArgumentError(
                f"The leaf model {leaf!r} predicts a {tree.schema.output.kind}, which a "
                f"{type(self).__name__} does not. Give another, or use "
                f"{'TreeClassifier' if gives_classes else 'TreeRegressor'}."
            )

    def _table(self, X: Any) -> Any:
        """X under the names that `fit` saw. scikit-learn pairs columns by position."""
        check_is_fitted(self)
        X = checked_table(self, X, reset=False)
        if isinstance(X, np.ndarray) and len(self._columns) == len(self.tree_.schema.features):
            return X
        table = read_table(X)
        theirs = dict(zip(self._columns, table.names, strict=True))
        return Table(self._columns, table.rows, lambda name: table.source(theirs[name]))


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A classification tree, grown by any algorithm. The fitted `tree_` is a frozen `Tree`.

    - `algorithm`: an `Algorithm`, or a registered name.
    - `criterion`, `leaf`, `class_weight`: replace the algorithm's own. The leaf model must give
      class probabilities. For several targets, `class_weight` may list a dict for each.
    - `kinds`, `threads`: as in `grow`.

    The other parameters mean what they do in scikit-learn, and add to the algorithm's own rules:

    - `max_depth`, `max_leaf_nodes`: limits on the size of the tree.
    - `min_samples_split`, `min_samples_leaf`: the fewest rows, or a share of all the rows, in a
      node that splits and in a leaf.
    - `min_weight_fraction_leaf`: the least share of the weight in a leaf, after class weights.
    - `min_impurity_decrease`: the least gain of a split, times its node's share of the weight.
    - `max_features`: how many features each node draws.
    - `splitter`: "best" keeps the algorithm's splitters, and "random" draws a cut for each feature.
    - `random_state`: the seed of both those draws.
    - `monotonic_cst`: for each column, 1 if the prediction must never fall as the column rises, -1
      if it must never rise, or 0. With two classes, that is the probability of the second.
    - `ccp_alpha`: the cost of a leaf in cost-complexity pruning, in units of impurity.

    With several targets, `classes_`, `n_classes_` and `predict_proba` have an entry for each.

    >>> from treealgo.sklearn import TreeClassifier
    >>> TreeClassifier(criterion="entropy").fit([[1], [2]], ["a", "b"]).predict([[3]]).tolist()
    ['b']
    """

    class_weight: Mapping[Any, float] | list[Mapping[Any, float]] | str | None = None

    def predict(self, X: Any) -> Array:
        """The label of each row of `X`, which has the columns that `fit` saw.

        The shape is (rows,), or (rows, targets).
        """
        probabilities = self._probabilities(X)
        schema = self.tree_.schema
        best = best_classes(schema.targets, schema.costs, probabilities)
        if self.n_outputs_ == 1:
            return np.asarray(self.classes_[best])
        labels = [classes[own] for classes, own in zip(self.classes_, best.T, strict=True)]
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
        table = self._table(X)
        return predict_proba(self.tree_, table, threads=self.threads)

    def _by_target(self, figures: Floats) -> Floats | list[Floats]:
        if self.n_outputs_ == 1:
            return figures
        return [figures[:, own] for own in class_slices(self.tree_.schema.targets)]

    def _read(self, table: Table, y: Any, weights: Any) -> tuple[Sample, Algorithm]:
        algorithm = base_algorithm(self, "classification")
        encoded = [_encode(name, labels) for name, labels in checked_targets(self, y, None).items()]
        classes = [labels for labels, _ in encoded]
        targets = [cells for _, cells in encoded]
        codes = [cells.values for cells in targets]
        is_single = len(targets) == 1
        self.classes_: Any = classes[0] if is_single else classes
        self.n_classes_ = len(classes[0]) if is_single else np.array(list(map(len, classes)))

        sample = self._sample(table, targets, weights, algorithm)
        if self.class_weight is None:
            return sample, algorithm
        if is_single:
            factors = class_weights(self.class_weight, classes[0], codes[0])
            return sample, evolve(algorithm, class_weight=factors)
        sample = with_class_weights(sample, self.class_weight, classes, codes)
        return sample, evolve(algorithm, class_weight=None)


def _encode(name: str, labels: Array) -> tuple[Array, Cells]:
    """A target's classes, as scikit-learn lists them, and its cells."""
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    # Declared classes are never taken for amounts, and stay although their rows have no weight, as
    # happens in bagging.
    column = with_levels(read_cells(name, classes)).column
    return classes, Cells(column, codes.astype(np.int32), declared=True)


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree. It has the parameters of `TreeClassifier`, but for `class_weight`.

    It predicts what its leaf model gives: a number or a vector. Without a `criterion`, an algorithm
    that would predict classes uses `squared_error`.

    >>> from treealgo.sklearn import TreeRegressor
    >>> TreeRegressor(max_depth=1).fit([[1], [2], [3]], [1.0, 2.0, 9.0]).predict([[0]]).tolist()
    [1.5]
    """

    def predict(self, X: Any) -> Floats:
        """The number for each row of `X`, which has the columns that `fit` saw.

        The shape is (rows,), or (rows, entries) for several targets or a vector.
        """
        table = self._table(X)
        return predict(self.tree_, table, threads=self.threads)

    def _read(self, table: Table, y: Any, weights: Any) -> tuple[Sample, Algorithm]:
        algorithm = base_algorithm(self, "regression")
        dtype = float if algorithm.criterion.statistic.task == "regression" else None
        targets = [read_cells(*target) for target in checked_targets(self, y, dtype).items()]
        return self._sample(table, targets, weights, algorithm), algorithm
