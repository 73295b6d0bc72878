"""Criteria made of other criteria. A candidate that any part forbids stays forbidden."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, Impurity, Nodes, Splits, Stop, frozen_value
from treealgo.contracts.asking import ask
from treealgo.contracts.stop import acts, alternatives, is_on_sizes
from treealgo.criteria.composite import (
    Composite,
    OfMany,
    OfOne,
    as_criterion,
    is_finite,
    scale_of,
    score_of,
)
from treealgo.errors import ArgumentError


def _as_rule(value: Any) -> Stop:
    return Stop.of(value)


@frozen
class ratio(Composite):
    """The score of `numerator` over that of `denominator`, or 0 where that is 0.

    Each is a criterion or its name. The ratio's gain is the numerator.

    >>> gini_ratio = ta.criteria.ratio("gini", "split_information")
    >>> gini_ratio.score(ta.contracts.Splits.of([[[4, 0], [0, 4]], [[2, 0], [2, 4]]])).round(3)
    array([0.5  , 0.205])
    """

    numerator: Criterion = field(converter=as_criterion)
    denominator: Criterion = field(converter=as_criterion)

    @property
    def parts(self) -> tuple[Criterion, ...]:
        return self.numerator, self.denominator

    @property
    def gain(self) -> Criterion:
        return self.numerator

    def score(self, splits: Splits) -> Floats:
        top, bottom = score_of(self.numerator, splits), score_of(self.denominator, splits)
        quotient = np.divide(top, bottom, out=np.zeros(len(splits)), where=bottom != 0)
        return np.where((top == -np.inf) | (bottom == -np.inf), -np.inf, quotient)

    def scale(self, nodes: Nodes) -> Floats:
        # One tolerance serves both the quotient and the gain, so it follows the smaller.
        return scale_of(self.numerator, nodes) / np.fmax(scale_of(self.denominator, nodes), 1)


@frozen
class charged(OfOne):
    """The gain in bits that `criterion` gives, less a charge for choosing a cut (Quinlan, 1996).

    The charge is log₂(admissible cuts) over the node's cases, and a feature's best cut pays it.
    If that cut does not earn its charge, the feature makes no offer. Groups of levels pay nothing.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, list("aabb"), ta.cart(criterion="charged(entropy)"))
    >>> round(tree.root.score, 3)  # One bit, less log₂(3) / 4.
    0.604
    """

    pays_for_cuts = True

    @property
    def score_name(self) -> str:
        return self.criterion.score_name

    @property
    def reason(self) -> str:
        return "no cut gains more than the penalty for choosing it"

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        workings = dict(self.criterion.workings(splits))
        if splits.charge is not None:
            workings["gain before penalty"] = score_of(self.criterion, splits)
            workings["cut penalty"] = splits.charge
        return workings

    def score(self, splits: Splits) -> Floats:
        gain = score_of(self.criterion, splits)
        if splits.charge is None:
            return gain
        return np.where(gain - splits.charge <= splits.tolerance, -np.inf, gain - splits.charge)


@frozen
class weighted_sum(OfMany):
    """The sum of the scores of some `criteria`, each times its entry in `weights`.

    A negative weight makes a penalty.

    >>> penalised = ta.criteria.weighted_sum(["entropy", "split_information"], [1, -0.25])
    >>> penalised.score(ta.contracts.Splits.of([[[4, 0], [0, 4]]]))
    array([0.75])
    """

    weights: tuple[float, ...] = field(converter=frozen_value)

    @weights.validator
    def _check(self, attribute: object, value: object) -> None:
        given = value if isinstance(value, tuple) else ()
        if len(given) != len(self.criteria) or not all(map(is_finite, given)):
            raise ArgumentError(
                f"weighted_sum got weights={value!r:.80}. "
                f"Give a list of {len(self.criteria)} finite numbers, one for each criterion."
            )

    @property
    def concave(self) -> bool:
        impurities = all(isinstance(part, Impurity) and part.concave for part in self.criteria)
        return impurities and min(self.weights) >= 0

    @property
    def nonnegative(self) -> bool:
        return super().nonnegative and min(self.weights) >= 0

    def score(self, splits: Splits) -> Floats:
        scores = [score_of(part, splits) for part in self.criteria]
        forbidden = np.equal(scores, -np.inf)
        return np.where(forbidden.any(0), -np.inf, self._sum(np.where(forbidden, 0, scores)))

    def impurity(self, tables: Floats) -> Floats | None:
        each = [part.impurity(tables) for part in self.criteria]
        return None if any(one is None for one in each) else self._sum(np.array(each))

    def scale(self, nodes: Nodes) -> Floats:
        scales = np.array([scale_of(part, nodes) for part in self.criteria])
        return self._sum(scales * np.sign(self.weights)[:, None])

    def _sum(self, values: Floats) -> Floats:
        total: Floats = (values.T * self.weights).sum(-1).T
        return total


@frozen
class by_depth(OfMany):
    """Score with `criteria[d]` at depth d, and with the last of them from there on down.

    >>> mixed = ta.criteria.by_depth(["entropy", "gini"])
    >>> mixed.score(ta.contracts.Splits.of([[[4, 0], [0, 4]]] * 3, depth=[0, 1, 2])).tolist()
    [1.0, 0.5, 0.5]
    """

    score_name = "score"

    @property
    def concave(self) -> bool:
        return all(part.concave for part in self.criteria)

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        return {}  # Only one part has a say at each node, and the score is its own.

    def score(self, splits: Splits) -> Floats:
        turn, scores = np.minimum(splits.depth, len(self.criteria) - 1), np.empty(len(splits))
        for each in np.unique(turn):
            some = np.flatnonzero(turn == each)
            its_own = splits if len(some) == len(splits) else splits.take(some)
            scores[some] = score_of(self.criteria[each], its_own)
        return scores

    def scale(self, nodes: Nodes) -> Floats:
        scales = np.array([scale_of(part, nodes) for part in self.criteria])
        return scales[np.minimum(nodes.depth, len(scales) - 1), np.arange(len(nodes))]


@frozen
class constrained(OfOne):
    """The score of `criterion`, or -inf where a stopping `rule` would pass over the candidate.

    >>> even = ta.criteria.constrained("gini", "min_leaf_size(2)")
    >>> even.score(ta.contracts.Splits.of([[[4, 0], [0, 4]], [[1, 0], [3, 4]]])).tolist()
    [0.5, -inf]
    """

    rule: Stop = field(converter=_as_rule)

    @rule.validator
    def _check(self, attribute: object, value: Stop) -> None:
        if not all(acts(each, "forbids") for each in alternatives(value)):
            raise ArgumentError(
                f"constrained needs rules that forbid candidates, and got {value!r}. Make one "
                "with `stopping.forbids`, or give this as the algorithm's `stop`."
            )
        value.check(self.criterion)

    @property
    def gain(self) -> Criterion:
        gain = self.criterion.gain
        return self if gain is self.criterion else evolve(self, criterion=gain)

    @property
    def symmetric(self) -> bool:
        on_sizes = all(map(is_on_sizes, alternatives(self.rule)))
        return on_sizes and self.criterion.symmetric

    @property
    def score_name(self) -> str:
        return self.criterion.score_name

    @property
    def reason(self) -> str:
        return self.rule.reason

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        return self.criterion.workings(splits)

    def score(self, splits: Splits) -> Floats:
        forbidden = ask(self.rule.forbids, splits, bool)
        return np.where(forbidden, -np.inf, score_of(self.criterion, splits))
