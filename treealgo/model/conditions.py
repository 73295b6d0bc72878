"""The tests that forks apply, and the condition that each of their branches stands for."""

from itertools import pairwise
from typing import Any, Literal, TypeAlias, get_args

from attrs import frozen

from treealgo.errors import ArgumentError
from treealgo.model.schema import Name, Value

Comparison: TypeAlias = Literal["<=", "<", ">", ">="]
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)


@frozen
class Between:
    """A known value lies between two ends. An end of `None` is no limit."""

    feature: Name
    low: Any = None
    high: Any = None
    includes_low: bool = False
    includes_high: bool = False


@frozen
class Among:
    """A known value is one of some levels."""

    feature: Name
    levels: tuple[Value, ...]


@frozen
class Known:
    """There is a value, whatever it is."""

    feature: Name


Condition: TypeAlias = Between | Among | Known


@frozen
class Threshold:
    """Two branches: the first takes the values `x` for which `x <comparison> value` holds.

    `feature` names the column, and `comparison` is one of "<=", "<", ">" and ">=".

    >>> [(side.low, side.high) for side in ta.Threshold("age", 30).conditions()]
    [(None, 30), (30, None)]
    """

    feature: Name
    value: Any
    comparison: Comparison = "<="

    def __attrs_post_init__(self) -> None:
        if self.comparison not in COMPARISONS:
            raise ArgumentError(f"{self!r} has an unknown comparison. Use one of {COMPARISONS}.")

    def conditions(self) -> tuple[Condition, ...]:
        goes_low = self.comparison in ("<=", ">")
        low = Between(self.feature, high=self.value, includes_high=goes_low)
        high = Between(self.feature, low=self.value, includes_low=not goes_low)
        return (low, high) if self.comparison in ("<=", "<") else (high, low)


@frozen
class Intervals:
    """One branch up to and including each of the ascending `cuts`, and one above them all.

    >>> [(side.low, side.high) for side in ta.Intervals("age", (18, 65)).conditions()]
    [(None, 18), (18, 65), (65, None)]
    """

    feature: Name
    cuts: tuple[Any, ...]

    def conditions(self) -> tuple[Condition, ...]:
        return tuple(
            Between(self.feature, low, high, includes_high=high is not None)
            for low, high in pairwise((None, *self.cuts, None))
        )


@frozen
class Groups:
    """One branch for each of the `groups` of a feature's levels. A level in none counts as unseen.

    >>> [side.levels for side in ta.Groups("size", (("S",), ("M", "L"))).conditions()]
    [('S',), ('M', 'L')]
    """

    feature: Name
    groups: tuple[tuple[Value, ...], ...]

    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Among(self.feature, group) for group in self.groups)


@frozen
class Presence:
    """One branch for every known value of a feature. Its fork has a second, for missing values.

    >>> ta.Presence("age").conditions()
    (Known(feature='age'),)
    """

    feature: Name

    def conditions(self) -> tuple[Condition, ...]:
        return (Known(self.feature),)


Test: TypeAlias = Threshold | Intervals | Groups | Presence


@frozen
class Surrogate:
    """A test that stands in for a fork's own: its i-th condition leads to child `branches[i]`.

    `agreement` is the share of training weight that it sends the same way as the fork's test.
    `adjusted` is how much of the way that is from following the majority to perfection.

    >>> X = {"x": [1, 2, 3, 4], "z": [8, 7, 2, 1]}
    >>> tree = ta.grow(X, ["a", "a", "b", "b"], ta.cart(missing="surrogates"))
    >>> [(each.test.feature, each.agreement) for each in tree.root.surrogates]
    [('z', 1.0)]
    """

    test: Test
    branches: tuple[int, ...]
    agreement: float
    adjusted: float
