"""`TreeClassifier` and `TreeRegressor`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from treealgo.contracts import Algorithm
from treealgo.contracts.recipes import grown_by, read_recipe
from treealgo.growth import grow_trees
from treealgo.model.tree import Tree, depth, derived, leaf_count
from treealgo.pruning import cost_complexity_path
from treealgo.sklearn.base import Classifier, Estimator, Regressor
from treealgo.sklearn.inputs import Data
from treealgo.sklearn.parameters import tree_plan


class _TreeEstimator(Estimator):
    _family = "Tree"

    def get_depth(self) -> int:
        """The number of tests on the longest path of `tree_`."""
        check_is_fitted(self)
        return depth(self.tree_)

    def get_n_leaves(self) -> int:
        """The number of leaves of `tree_`."""
        check_is_fitted(self)
        return leaf_count(self.tree_)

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
            self.tree_: Tree = grown_by(self.tree_, algorithm)

    def _grow(self, data: Data, algorithm: Algorithm) -> None:
        sample, algorithm = tree_plan(self, data, algorithm)
        (tree,) = grow_trees(sample, algorithm, threads=self.threads)
        self._check_output(tree, algorithm)
        self.tree_ = tree


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(Classifier, _TreeEstimator):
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


class TreeRegressor(Regressor, _TreeEstimator):
    """A regression tree. It has the parameters of `TreeClassifier`, but for `class_weight`.

    It predicts what its leaf model gives: a number or a vector. Without a `criterion`, an algorithm
    that would predict classes uses `squared_error`.

    >>> from treealgo.sklearn import TreeRegressor
    >>> TreeRegressor(max_depth=1).fit([[1], [2], [3]], [1.0, 2.0, 9.0]).predict([[0]]).tolist()
    [1.5]
    """
