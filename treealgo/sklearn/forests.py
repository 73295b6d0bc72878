"""`ForestClassifier` and `ForestRegressor`."""

import sys
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar

import joblib
import numpy as np
from attrs import evolve
from sklearn.metrics import r2_score

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.recipes import grown_by, read_recipe
from treealgo.engine.progress import Progress, Report
from treealgo.errors import ArgumentError, needs_extra
from treealgo.forest import ForestPlan
from treealgo.model.forest import Forest, set_bagging
from treealgo.model.targets import by_target
from treealgo.model.tree import Tree, derived
from treealgo.prediction.bags import bagging_of
from treealgo.prediction.predict import predict, predict_proba
from treealgo.sklearn.base import Classifier, Estimator, Regressor
from treealgo.sklearn.estimators import TreeClassifier, TreeRegressor
from treealgo.sklearn.inputs import Data
from treealgo.sklearn.parameters import forest_plan

_OUT_OF_BAG = ("oob_score_", "oob_decision_function_", "oob_prediction_")
# What a fitted tree estimator knows of the table.
_OF_THE_TABLE = ("_columns", "n_features_in_", "feature_names_in_", "classes_", "n_classes_")


@dataclass(kw_only=True, eq=False, repr=False)
class ForestEstimator(Estimator):
    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Callable[[Array, Array], float] = False
    n_jobs: int | None = None
    warm_start: bool = False
    verbose: int = 0

    _family = "Forest"
    _member: ClassVar[type[Estimator]]

    @property
    def estimators_(self) -> list[Any]:
        """A fitted `TreeClassifier` or `TreeRegressor` for each tree of `forest_`."""
        forest = self._model
        assert isinstance(forest, Forest)
        known = {name: value for name, value in vars(self).items() if name in _OF_THE_TABLE}
        members = []
        for tree in forest.trees:
            member = self._member(algorithm=tree.algorithm or tree.recipe, kinds=self.kinds)
            member.__dict__.update(known, tree_=tree)
            members.append(member)
        return members

    @property
    def estimators_samples_(self) -> list[Ints]:
        """The rows that each tree drew, in ascending order and each as often as it was drawn."""
        bagging = bagging_of(self._model)
        rows = np.arange(bagging.rows)
        return [rows.repeat(bagging.counts(tree)) for tree in range(len(bagging.seeds))]

    def __getstate__(self) -> dict[str, Any]:
        """A pickled forest drops the user's own policies, but the parameters hold them anyway."""
        state = dict(super().__getstate__())
        trees = state["forest_"].trees if "forest_" in state else ()
        if any(derived(tree, read_recipe) != tree.algorithm for tree in trees):
            state["_own_algorithms"] = [tree.algorithm for tree in trees]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if algorithms := self.__dict__.pop("_own_algorithms", None):
            forest = Forest(map(grown_by, self.forest_.trees, algorithms))
            self.forest_: Forest = set_bagging(forest, self.forest_.bagging)

    def _grow(self, data: Data, algorithm: Algorithm) -> None:
        if not (isinstance(self.oob_score, bool | np.bool_) or callable(self.oob_score)):
            raise ArgumentError(
                f"oob_score is {self.oob_score!r:.80}. Give True, False, or a metric's function."
            )
        if self.oob_score and not self.bootstrap:
            raise ArgumentError("oob_score needs bootstrap=True, or no row is out of bag.")
        plan = forest_plan(self, data, algorithm)
        y_checksum = zlib.crc32(data.y.tobytes())
        kept: tuple[Tree, ...] = ()
        if self.warm_start and self.__sklearn_is_fitted__():
            kept = self.forest_.trees
            plan = _continuing(plan, self.forest_, has_same_y=y_checksum == self._y_checksum)
        forest = plan.forest([*kept, *self._new_trees(plan)])
        self._check_output(forest, algorithm)
        self.forest_ = forest
        self._y_checksum: int = y_checksum

        for name in _OUT_OF_BAG:
            self.__dict__.pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(data)

    def _new_trees(self, plan: ForestPlan) -> list[Tree]:
        """They grow on threads, unless the user has chosen a back end with other processes."""
        if not plan.groups:
            return []
        threads = self._threads()
        backend, _ = joblib.parallel.get_active_backend(prefer="threads")
        if getattr(backend, "supports_sharedmem", False):
            return plan.grow(plan.groups, threads, _by_tenths() if self.verbose else None)
        with needs_extra("sklearn"):
            from treealgo.workers import grow_on_workers
        return grow_on_workers(plan, self.n_jobs, self.threads or 1, self.verbose)

    def _threads(self) -> int:
        if not (self.n_jobs is None or (isinstance(self.n_jobs, Integral) and self.n_jobs)):
            raise ArgumentError(
                f"n_jobs is {self.n_jobs!r:.80}. Give a count, or -1 for all cores."
            )
        if self.threads is not None:
            return self.threads
        with joblib.parallel_config(backend="threading"):  # It counts this machine's cores.
            return int(joblib.effective_n_jobs(self.n_jobs))

    def _score_out_of_bag(self, data: Data) -> None:
        raise NotImplementedError

    def _metric(self, default: Callable[[Array, Array], float]) -> Callable[[Array, Array], float]:
        return self.oob_score if callable(self.oob_score) else default


def _continuing(plan: ForestPlan, forest: Forest, *, has_same_y: bool) -> ForestPlan:
    """The plan, with the trees of a forest that has grown already in place of its first."""
    done = len(forest.trees)
    if len(plan.bagging.seeds) < done:
        raise ArgumentError(
            f"n_estimators is {len(plan.bagging.seeds)}, and warm_start keeps the {done} trees "
            "that have grown. Ask for at least as many, or set warm_start=False."
        )
    earlier = bagging_of(forest)
    as_before = evolve(plan, bagging=evolve(plan.bagging, seeds=earlier.seeds))
    if not (has_same_y and _has_grown_on(forest, as_before)):
        raise ArgumentError(
            "warm_start adds trees on the same table and targets, under the same names and with "
            "the same bootstrap and max_samples. One of those has changed. "
            "Set warm_start=False to grow a new forest."
        )
    bagging = evolve(plan.bagging, seeds=earlier.seeds + plan.bagging.seeds[done:])
    groups = [range(max(each.start, done), each.stop) for each in plan.groups if each.stop > done]
    return evolve(plan, bagging=bagging, groups=groups)


def _has_grown_on(forest: Forest, plan: ForestPlan) -> bool:
    """The record of a forest's draws has a checksum of the columns that its trees read."""
    schemas = forest.schema, plan.sample.schema
    old, new = ([[column.name for column in each.features], each.targets] for each in schemas)
    return old == new and plan.forest(forest.trees).bagging == forest.bagging


def _by_tenths() -> Report:
    shown = 0

    def report(progress: Progress) -> None:
        nonlocal shown
        if (tenths := int(10 * progress.settled)) > shown:
            print(f"{tenths / 10:.0%} grown, {progress.nodes:,} nodes", file=sys.stderr)
            shown = tenths

    return report


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(Classifier, ForestEstimator):
    """A random forest of classification trees, grown by any algorithm (Breiman, 2001).

    The fitted `forest_` is a frozen `Forest`. The estimator has the parameters of `TreeClassifier`,
    with "sqrt" as its `max_features`, and these, which mean what they do in scikit-learn:

    - `n_estimators`: how many trees to grow.
    - `bootstrap`: whether each tree draws rows with replacement, or else takes them all.
    - `max_samples`: how many it then draws, as a count or a share. `None` is a share of 1.0.
    - `class_weight`: also takes "balanced_subsample", which balances each tree's own draw.
    - `random_state`: decides every draw. A whole number is the `seed` of `grow_forest`.
    - `oob_score`: whether to predict each row by the trees that did not draw it. That gives
      `oob_decision_function_`, and its accuracy as `oob_score_`. A function of the true and the
      predicted positions in `classes_` replaces accuracy.
    - `n_jobs`: how many threads to use. If `joblib.parallel_config` has set a back end such as
      Dask, groups of trees grow on its workers instead. The forest is the same either way.
    - `threads`: if given, how many threads each process uses, whatever `n_jobs` is.
    - `warm_start`: whether `fit` keeps the trees that it has, and adds more on the same table.
    - `verbose`: whether to report progress on standard error.

    >>> from treealgo.sklearn import ForestClassifier
    >>> X, y = np.arange(20)[:, None], ["a"] * 10 + ["b"] * 10
    >>> ForestClassifier(10, criterion="entropy", random_state=0).fit(X, y).predict([[17]]).tolist()
    ['b']
    """

    max_features: float | str | None = "sqrt"
    class_weight: Mapping[Any, float] | list[Mapping[Any, float]] | str | None = None

    _member = TreeClassifier

    def _score_out_of_bag(self, data: Data) -> None:
        shares = predict_proba(self.forest_, data.table, threads=self._threads(), out_of_bag=True)
        self.oob_decision_function_ = self._by_target(shares)
        known = _is_known(shares) & data.used
        self.oob_score_ = self._metric(_accuracy)(data.y[known], self._best(shares[known]))


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(Regressor, ForestEstimator):
    """A random forest of regression trees, which averages their numbers or vectors.

    It has the parameters of `ForestClassifier`, but for `class_weight`. As in scikit-learn,
    `max_features` is 1.0 by default, and `oob_score` gives `oob_prediction_` and its R².

    >>> from treealgo.sklearn import ForestRegressor
    >>> X, y = np.arange(20)[:, None], [1.0] * 10 + [5.0] * 10
    >>> ForestRegressor(10, random_state=0).fit(X, y).predict([[17]]).tolist()
    [5.0]
    """

    max_features: float | str | None = 1.0

    _member = TreeRegressor

    def _score_out_of_bag(self, data: Data) -> None:
        values = predict(self.forest_, data.table, threads=self._threads(), out_of_bag=True)
        if values.shape != data.y.shape and not callable(self.oob_score):
            raise ArgumentError(
                f"R² cannot score the vectors that {self.forest_.schema.output.model} predicts. "
                "Give oob_score a function of the true and the predicted values."
            )
        self.oob_prediction_ = values
        known = _is_known(values) & data.used
        self.oob_score_ = self._metric(r2_score)(data.y[known], values[known])


def _is_known(values: Floats) -> Bools:
    """Which rows have a prediction. One that every tree drew has NaN."""
    return ~np.isnan(by_target(values)[0])


def _accuracy(actual: Ints, predicted: Ints) -> float:
    """With several targets, a row counts only if it is right in all of them."""
    return float((actual == predicted).reshape(len(actual), -1).all(1).mean())
