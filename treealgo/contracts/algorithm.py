"""An algorithm is a choice of policies."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from treealgo.arrays import Bools
from treealgo.contracts.asking import overrides
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.leaf_model import LeafModel
from treealgo.contracts.missing import Missing
from treealgo.contracts.policy import Policy, frozen_value, number
from treealgo.contracts.pruner import Pruner, lacks_a_loss
from treealgo.contracts.selector import Selector
from treealgo.contracts.splits import Splits
from treealgo.contracts.splitter import Splitter
from treealgo.contracts.statistic import classes
from treealgo.contracts.stop import Stop
from treealgo.errors import ArgumentError
from treealgo.model.schema import Column, Name
from treealgo.model.versions import Extensible


def _named(name: str) -> Any:
    """A default that is looked up only when an algorithm is made."""
    return name


def _criterion(value: Any) -> Criterion:
    return Criterion.of(value)


def _splitter(value: Any) -> Splitter:
    return Splitter.of(value)


def _selector(value: Any) -> Selector:
    return Selector.of(value)


def _missing(value: Any) -> Missing:
    return Missing.of(value)


def _stop(value: Any) -> Stop:
    return Stop.of(value)


def _leaf(value: Any) -> LeafModel | None:
    return None if value is None else LeafModel.of(value)


def pruners(value: Any) -> tuple[Pruner, ...]:
    """No pruner, one, or several in the order that they run."""
    if value is None:
        return ()
    return tuple(map(Pruner.of, value if isinstance(value, list | tuple) else [value]))


@frozen(kw_only=True, getstate_setstate=False)
class Algorithm(Policy, Extensible):
    """How to grow a tree. Each part is a policy or its registered name.

    - `criterion` scores candidates.
    - `numeric`, `categorical` and `ordered` propose them. Dates and durations count as numeric,
      and booleans as categorical.
    - `selector` picks among the features' offers.
    - `missing` handles missing values.
    - `stop` ends growth.
    - `leaf` says what a node predicts. `None` leaves it to the criterion: usually the majority
      or the mean.
    - `prune` is a pruner, a sequence of them, or `None`.
    - `tolerance` is the least margin within which scores tie, whatever their scale.
    - `class_weight` multiplies the weights of rows: by label, in class order, or "balanced".
    - `priors` are the shares of the classes in the population, by label or in class order.
    - `loss[true][predicted]` is the cost of a mistake, in class order.
    - `seed` goes into every node's `key`, and so into each random draw that a policy makes there.
      The trees of a forest differ in it.

    >>> ta.Algorithm(criterion="entropy", stop="pure | max_depth(3)")
    Algorithm(criterion=entropy, numeric=threshold(), ..., stop=pure() | max_depth(3))
    """

    role = "algorithms"

    criterion: Criterion = field(default=_named("gini"), converter=_criterion)
    numeric: Splitter = field(default=_named("threshold"), converter=_splitter)
    categorical: Splitter = field(default=_named("subsets"), converter=_splitter)
    ordered: Splitter = field(default=_named("threshold"), converter=_splitter)
    selector: Selector = field(default=_named("best"), converter=_selector)
    missing: Missing = field(default=_named("better_side"), converter=_missing)
    stop: Stop = field(default=_named("pure"), converter=_stop)
    leaf: LeafModel | None = field(default=None, converter=_leaf)
    prune: tuple[Pruner, ...] = field(default=(), converter=pruners)
    tolerance: float = number(0)
    class_weight: Mapping[Any, float] | Sequence[float] | str | None = field(
        default=None, converter=frozen_value
    )
    priors: Mapping[Any, float] | Sequence[float] | None = field(
        default=None, converter=frozen_value
    )
    loss: Sequence[Sequence[float]] | None = field(default=None, converter=frozen_value)
    seed: int = number(0, whole=True, most=2**63)

    def __attrs_post_init__(self) -> None:
        self.stop.check(self.criterion)
        if leaf := self.leaf or self.criterion.leaf:
            leaf.check(self.criterion)
            # With classes, only growth tells: the values may be probabilities, which have a loss.
            has_no_loss = not leaf._has_loss and self.criterion.statistic.task == "regression"
            has_risk = overrides(leaf, LeafModel, "risk")  # That serves all but held-out rows.
            for pruner in self.prune:
                if has_no_loss and pruner._needs_loss and (pruner.needs_rows or not has_risk):
                    raise lacks_a_loss(repr(pruner), leaf._name)
        for part in ("numeric", "categorical", "ordered"):
            if part not in (splitter := getattr(self, part)).fits:
                raise ArgumentError(
                    f"{splitter!r} cannot split {part} columns. "
                    f"It can be an algorithm's {' or '.join(splitter.fits)} splitter."
                )
        if self.criterion.raw and self.numeric.max_bins:
            raise ArgumentError(
                f"{self.criterion!r} needs raw rows, and max_bins keeps only sums. Drop max_bins, "
                "or use a criterion on sums, such as squared_error."
            )
        statistic = self.criterion.statistic
        if self.class_weight is not None and statistic.task == "regression":
            raise ArgumentError(f"{self.criterion!r} is for regression. Drop class_weight.")
        if (self.priors is not None or self.loss is not None) and statistic != classes:
            raise ArgumentError(
                f"priors and loss need a criterion on class weights, which {self.criterion!r} is "
                "not. Drop them, or give `weights` to `grow`."
            )


def splitter_for(algorithm: Algorithm, column: Column) -> Splitter:
    if column.kind == "ordered":
        return algorithm.ordered
    return algorithm.categorical if column.has_levels else algorithm.numeric


def side_columns(algorithm: Algorithm) -> tuple[Name, ...]:
    """The columns of X that the statistic or the leaf model reads, and no split may use."""
    leaf = algorithm.leaf or algorithm.criterion.leaf
    return tuple(dict.fromkeys([*algorithm.criterion.statistic.side, *(leaf.side if leaf else ())]))


def stop_of(algorithm: Algorithm) -> Stop:
    """The stopping rules, and one more if the leaf model forbids candidates."""
    leaf = algorithm.leaf or algorithm.criterion.leaf
    if leaf is None or not overrides(leaf, LeafModel, "forbids"):
        return algorithm.stop
    return algorithm.stop | _LeafRule(leaf, algorithm)


@frozen
class _LeafRule(Stop):
    leaf: LeafModel
    algorithm: Algorithm

    def __repr__(self) -> str:
        return repr(self.leaf)

    @property
    def reason(self) -> str:
        return f"the leaf model “{self.leaf._title}” allows none of the splits"

    def forbids(self, splits: Splits) -> Bools:
        return self.leaf.forbids(splits, self.algorithm)
