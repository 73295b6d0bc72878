"""Ways to choose the features that a node searches, and its split among their offers."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import (
    Criterion,
    Features,
    Nodes,
    Offers,
    Selector,
    Splits,
    frozen_value,
    number,
)
from treealgo.contracts.asking import overrides
from treealgo.contracts.policy import FromFunction
from treealgo.contracts.selector import ask_shortlist
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Name
from treealgo.rounding import TIE

__all__ = [
    "above_average_gain",
    "best",
    "forced",
    "lower_mean_first",
    "selector",
    "shortlist",
    "subsample",
]


def _selector(value: object) -> Selector:
    return Selector.of(value)


def _names(value: Name | Iterable[Name]) -> tuple[Name, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (frozen_value(value),)
    return tuple(map(frozen_value, value))


@frozen
class best(Selector):
    """The offer with the best score. The earliest column wins a tie.

    >>> ta.grow({"u": [1, 2], "v": [1, 2]}, ["a", "b"], ta.cart(selector="best")).root.test.feature
    'u'
    """


@frozen
class lower_mean_first(best):
    """The best offer, with the branch that has the lower mean response first, as in rpart.

    For classes, the response is the position of the class.

    >>> ta.grow({"x": [1, 2]}, ["b", "a"], ta.cart(selector="lower_mean_first")).root.test
    Threshold(feature='x', value=1.5, comparison='>')
    """

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        mean = criterion.statistic.mean(splits.tables)
        if mean is None:
            return np.zeros(len(splits), bool)
        not_lower: Bools = mean[:, 0] >= mean[:, 1] - TIE * np.abs(mean).max(-1)
        return not_lower


_LEFT_OUT_OF_AVERAGE = "it is left out of the average, for having so many levels for so few cases"


@frozen(kw_only=True)
class above_average_gain(Selector):
    """The best of the offers whose gain is at least the average, less `slack` (Quinlan, 1993).

    The average leaves out features with 0.3 levels or more for each training case, unless all
    have that many. Cases are counted by weight or, as J48 does, with `count_rows`.

    >>> X, y = {"u": [0, 1, 1, 1, 1, 1, 1, 1], "v": [0, 0, 0, 0, 1, 1, 1, 1]}, list("aaababbb")
    >>> ratio = ta.cart(criterion="gain_ratio", selector="above_average_gain")
    >>> ta.grow(X, y, ratio).root.test.feature  # "u" has the better ratio, but less gain.
    'v'
    """

    slack: float = number(0, kw_only=True)
    count_rows: bool = False

    def select(self, offers: Offers) -> Ints:
        return offers.best(self._gain_enough(offers, self._average(offers)))

    def reasons(self, features: Features, offers: Offers) -> Sequence[str]:
        average = self._average(offers)
        reason = "its gain is below the average"
        if np.isnan(average[0]):
            reason = "it has too many levels to set the average gain, and no other offer sets it"
        falls_short = (offers.made & ~self._gain_enough(offers, average))[0]
        is_left_out = offers.made[0] & ~self._sets_average(offers) & ~np.isnan(average[0])
        remarks = {reason: falls_short, _LEFT_OUT_OF_AVERAGE: is_left_out}
        return [
            ", and ".join(remark for remark, applies in remarks.items() if applies[feature])
            for feature in range(len(falls_short))
        ]

    def workings(self, offers: Offers) -> Mapping[str, Floats]:
        return {"average gain": self._average(offers)}

    def _average(self, offers: Offers) -> Floats:
        counted = offers.made & self._sets_average(offers)
        average: Floats = np.where(counted, offers.gain, 0).sum(1) / counted.sum(1)
        return average

    def _sets_average(self, offers: Offers) -> Bools:
        """Which features count towards the average."""
        root = offers.nodes.root
        cases = root.rows if self.count_rows else root.weight / root.case_weight
        many = 0.3 * cases * (1 - TIE)
        usual = np.array(
            [not each.has_levels or len(each.levels) < many for each in offers.columns]
        )
        return usual if usual.any() else ~usual

    def _gain_enough(self, offers: Offers, average: Floats) -> Bools:
        least = average - (self.slack or offers.nodes.tolerance)
        return offers.gain >= least[:, None]


class _Wrapper(Selector):
    """Base of the selectors that leave the order of the branches to another, `then`."""

    __slots__ = ()
    then: Selector

    def workings(self, offers: Offers) -> Mapping[str, Floats]:
        return self.then.workings(offers)

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        return self.then.mirrors(splits, criterion)

    @property
    def _may_mirror(self) -> bool:
        return overrides(self, _Wrapper, "mirrors") or self.then._may_mirror


@frozen
class subsample(_Wrapper):
    """Let `then` choose among some features, drawn afresh at each node (Breiman, 2001).

    - `features`: a count, or a share as a float. Those with no offer do not use up the draw.
    - `seed`: with the path to a node, it decides that node's draw.
    - `then`: the selector that chooses among the features drawn. If it has a shortlist of its own,
      it is shown just the first to be drawn, whether or not they can make an offer.

    >>> X, y = {"u": [1, 2], "v": [1, 2]}, ["a", "b"]
    >>> draws = [ta.cart(selector=ta.selection.subsample(1, seed=seed)) for seed in range(4)]
    >>> [ta.grow(X, y, draw).root.test.feature for draw in draws]
    ['v', 'u', 'v', 'v']
    """

    features: int | float = number()
    seed: int = number(whole=True, most=2**63, kw_only=True)
    then: Selector = field(default=best(), converter=_selector, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not 0 < self.features <= (1 if isinstance(self.features, float) else np.inf):
            raise ArgumentError(
                f"subsample got features={self.features!r}. Give a count, or a share up to 1.0."
            )

    def shortlist(self, features: Features) -> Floats:
        if overrides(self.then, Selector, "shortlist"):
            return ask_shortlist(self.then, self._shown(features))
        return -features.nodes.random(self.seed, features.eligible.shape[1])

    def enough(self, features: int) -> int:
        return min(self._count(features), self.then.enough(features))

    def select(self, offers: Offers) -> Ints:
        made = offers.made
        if made.sum(1).max() > self._count(made.shape[1]):  # Another selector has searched more.
            drawn = self._drawn(offers.nodes, made)
            score, gain = (np.where(drawn, each, -np.inf) for each in (offers.score, offers.gain))
            offers = evolve(offers, score=score, gain=gain)
        return self.then.select(offers)

    def reasons(self, features: Features, offers: Offers) -> Sequence[str]:
        if overrides(self.then, Selector, "shortlist"):
            features = self._shown(features)
            drawn = features.eligible[0]
        else:
            lots = features.nodes.random(self.seed, offers.made.shape[1])[0]
            lacks_offers = offers.made.sum() < self._count(len(lots))
            drawn = lacks_offers | (lots <= lots[offers.made[0]].max(initial=0))
        pairs = zip(drawn, self.then.reasons(features, offers), strict=True)
        return [reason if is_drawn else "it was not drawn here" for is_drawn, reason in pairs]

    def _count(self, features: int) -> int:
        is_share = isinstance(self.features, float)
        return max(1, int(self.features * features)) if is_share else int(self.features)

    def _drawn(self, nodes: Nodes, among: Bools) -> Bools:
        lots = nodes.random(self.seed, among.shape[1])
        drawn: Bools = np.lexsort([lots, ~among]).argsort(1) < self._count(among.shape[1])
        return drawn

    def _shown(self, features: Features) -> Features:
        return features.among(self._drawn(features.nodes, features.eligible))


@frozen
class forced(_Wrapper):
    """Split on `features[d]` at depth d wherever it makes an offer, and elsewhere ask `then`.

    >>> X, y = {"u": [1, 2, 3], "v": [1, 2, 1]}, list("abb")
    >>> ta.grow(X, y, ta.cart(selector=ta.selection.forced(["v"]))).root.test.feature
    'v'
    """

    features: tuple[Name, ...] = field(converter=_names)
    then: Selector = field(default=best(), converter=_selector, kw_only=True)

    def shortlist(self, features: Features) -> Floats:
        return np.where(self._wanted(features.nodes), np.inf, ask_shortlist(self.then, features))

    def enough(self, features: int) -> int:
        return self.then.enough(features)

    def select(self, offers: Offers) -> Ints:
        possible = self._wanted(offers.nodes) & offers.made
        return np.where(possible.any(1), possible.argmax(1), self.then.select(offers))

    def reasons(self, features: Features, offers: Offers) -> Sequence[str]:
        possible = (self._wanted(offers.nodes) & offers.made)[0]
        if not possible.any():
            return self.then.reasons(features, offers)
        reason = f"{features.nodes.root.features[possible.argmax()]} is forced at this depth"
        return ["" if is_forced else reason for is_forced in possible]

    def workings(self, offers: Offers) -> Mapping[str, Floats]:
        is_forced = (self._wanted(offers.nodes) & offers.made).any(1)
        unforced = self.then.workings(offers)
        return {name: np.where(is_forced, np.nan, each) for name, each in unforced.items()}

    def _wanted(self, nodes: Nodes) -> Bools:
        """Whether each feature is the one for each node's depth."""
        names = nodes.root.features
        for name in self.features:
            if name not in names:
                raise ArgumentError(f"forced names {name!r}, not a feature. {suggest(name, names)}")
        by_depth = np.array([*map(names.index, self.features), -1])
        wanted: Bools = by_depth.take(nodes.depth, mode="clip")[:, None] == np.arange(len(names))
        return wanted


@frozen(getstate_setstate=False)
class selector(FromFunction, Selector):
    """Make a selector from a `function` that takes `Offers`, and picks a feature for each node.

    It returns the position of a feature that made an offer, or -1 for a leaf.

    >>> @ta.selection.selector
    ... def best_with_some_gain(offers):
    ...     return offers.best(offers.gain > 0.01)
    """

    decorator = "selector"

    def select(self, offers: Offers) -> Ints:
        return np.asarray(self.function(offers))


@frozen(getstate_setstate=False)
class shortlist(FromFunction, Selector):
    """Make a selector from a `function` that takes `Features`, and says which to search.

    It returns a bool for each node and feature. The best of their offers wins.

    >>> @ta.selection.shortlist
    ... def in_turn(features):
    ...     count = len(features.nodes.root.features)
    ...     return features.nodes.depth[:, None] % count == np.arange(count)
    >>> X = {"u": [1, 1, 2, 2], "v": [1, 2, 1, 2]}
    >>> ta.grow(X, list("abab"), ta.cart(selector=in_turn)).root.test.feature
    'u'
    """

    decorator = "shortlist"

    def shortlist(self, features: Features) -> Bools:
        return np.asarray(self.function(features))
