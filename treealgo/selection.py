"""Ways to pick a node's split from the offers of its features."""

from collections.abc import Iterable

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Bools, Ints
from treealgo.contracts import Criterion, Offers, Selector, Splits, frozen_value, number
from treealgo.contracts.policy import FromFunction
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Name
from treealgo.rounding import TIE

__all__ = ["above_average_gain", "best", "forced", "lower_mean_first", "selector", "subsample"]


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

    def select(self, offers: Offers) -> Ints:
        return offers.best()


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
        root = offers.nodes.root
        cases = root.rows if self.count_rows else root.weight / root.case_weight
        many = 0.3 * cases * (1 - TIE)
        usual = np.array(
            [not each.has_levels or len(each.levels) < many for each in offers.columns]
        )
        counted = offers.made & (usual | ~usual.any())
        average = np.where(counted, offers.gain, 0).sum(1) / counted.sum(1)
        least = average - (self.slack or offers.nodes.tolerance)
        return offers.best(offers.gain >= least[:, None])


@frozen
class subsample(Selector):
    """Let `then` choose among some features, drawn afresh at each node (Breiman, 2001).

    - `features`: a count, or a share as a float. Those with no offer do not use up the draw.
    - `seed`: with the path to a node, it decides that node's draw.
    - `then`: the selector that chooses among the features drawn.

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

    def select(self, offers: Offers) -> Ints:
        count = self.features
        if isinstance(count, float):
            count = max(1, int(count * len(offers.columns)))
        salts = np.random.default_rng(self.seed).bit_generator.random_raw(len(offers.columns))
        lots = offers.nodes.key[:, None] ^ salts
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # The mixing of SplitMix64.
            lots = (lots ^ lots >> 31) * np.uint64(multiplier)
        drawn = np.lexsort([lots, ~offers.made]).argsort(1) < count
        score, gain = (np.where(drawn, each, -np.inf) for each in (offers.score, offers.gain))
        return self.then.select(evolve(offers, score=score, gain=gain))

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        return self.then.mirrors(splits, criterion)


@frozen
class forced(Selector):
    """Split on `features[d]` at depth d wherever it makes an offer, and elsewhere ask `then`.

    >>> X, y = {"u": [1, 2, 3], "v": [1, 2, 1]}, list("abb")
    >>> ta.grow(X, y, ta.cart(selector=ta.selection.forced(["v"]))).root.test.feature
    'v'
    """

    features: tuple[Name, ...] = field(converter=_names)
    then: Selector = field(default=best(), converter=_selector, kw_only=True)

    def select(self, offers: Offers) -> Ints:
        names = [column.name for column in offers.columns]
        for name in self.features:
            if name not in names:
                raise ArgumentError(f"forced names {name!r}, not a feature. {suggest(name, names)}")
        wanted = np.array([*map(names.index, self.features), -1]).take(
            offers.nodes.depth, mode="clip"
        )
        possible = (wanted >= 0) & offers.made[np.arange(len(wanted)), wanted]
        return np.where(possible, wanted, self.then.select(offers))

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        return self.then.mirrors(splits, criterion)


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
