"""The classic algorithms, each a short composition of public policies."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from attrs import evolve, fields_dict

from treealgo import stopping
from treealgo.contracts import Algorithm
from treealgo.criteria import entropy, gain_ratio, gini
from treealgo.errors import ArgumentError, suggest
from treealgo.missing import better_side, fractional, own_branch, surrogates
from treealgo.pruning import collapse, complexity_pass, error_based
from treealgo.selection import above_average_gain, best, lower_mean_first
from treealgo.splitters import multiway, subsets, threshold
from treealgo.stopping import max_depth, min_leaf_size, min_node_size, min_risk, no_gain, pure

__all__ = ["c45", "cart", "id3", "j48", "rpart"]


def id3(**changes: Any) -> Algorithm:
    """ID3 (Quinlan, 1986): information gain, one branch for each level, and no pruning.

    Quinlan's had no numbers or missing values. Here the first get thresholds, and the second a
    branch of their own. `changes` replace parts of the `Algorithm` by name, except that `stop`
    adds to its rules.

    >>> ta.grow({"x": list("pqr")}, list("abb"), ta.id3(stop="max_depth(3)"))
    <Tree for 'y': leaves=3, depth=1>
    """
    algorithm = Algorithm(
        criterion=entropy,
        numeric=threshold(),
        categorical=multiway(),
        ordered=multiway(),
        selector=best(),
        missing=own_branch(),
        stop=pure() | no_gain(),
    )
    return _with(algorithm, changes)


def c45(
    *, confidence: float = 0.25, min_cases: float = 2, subtree_raising: bool = True, **changes: Any
) -> Algorithm:
    """C4.5 (Quinlan, 1993 and 1996): gain ratio, fractional rows, and error-based pruning.

    - `confidence`: the level at which pruning bounds a leaf's errors. A lower one prunes more.
    - `min_cases`: a split needs two branches that each have this many cases.
    - `subtree_raising`: whether pruning may put a fork's largest child in its place.
    - `changes`: parts of the `Algorithm` to replace, by name. `stop` adds to its rules.

    >>> ta.grow({"x": range(8)}, list("aaaabbbb"), ta.c45(confidence=0.1)).root.test
    Threshold(feature='x', value=3, comparison='<=')
    """
    algorithm = Algorithm(
        criterion=gain_ratio,
        # Each feature offers its cut with the best gain, at a value that occurs in training.
        numeric=threshold(at="below_midpoint", by_gain=True),
        categorical=multiway(),
        ordered=multiway(),
        selector=above_average_gain(),  # The best gain ratio among offers with that much gain.
        missing=fractional(),
        stop=pure() | stopping.min_cases(min_cases) | no_gain(),
        prune=(collapse(), error_based(confidence=confidence, subtree_raising=subtree_raising)),
    )
    return _with(algorithm, changes)


def cart(*, max_bins: int | None = None, **changes: Any) -> Algorithm:
    """CART (Breiman et al., 1984): Gini, two branches at every fork, and no pruning.

    This is CART as scikit-learn has it. For the book's surrogates and pruning, see `rpart`.

    - `max_bins`: if given, a numeric column is cut only between this many bins of its quantiles.
    - `changes`: parts of the `Algorithm` to replace, by name. `stop` adds to its rules.

    >>> ta.grow({"x": [1, 2, 3]}, [1.5, 1.5, 4.0], ta.cart(criterion="squared_error")).root.test
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm(
        criterion=gini,
        numeric=threshold(max_bins=max_bins),
        categorical=subsets(),
        ordered=threshold(),
        selector=best(),
        missing=better_side(),
        stop=pure(),
    )
    return _with(algorithm, changes)


def j48(
    *, confidence: float = 0.25, min_cases: float = 2, subtree_raising: bool = True, **changes: Any
) -> Algorithm:
    """C4.5 as Weka's J48 does it. Like J48, it collapses even a tree that is not pruned.

    - `confidence` (-C): the level at which pruning bounds a leaf's errors. A lower one prunes more.
    - `min_cases` (-M): a split needs two branches that each have this many cases.
    - `subtree_raising` (off with -S): whether pruning may put a fork's largest child in its place.
    - `changes`: parts of the `Algorithm` to replace, by name. `stop` adds to its rules.

    >>> ta.grow({"x": range(8)}, list("aaaabbbb"), ta.j48(min_cases=5))
    <Tree for 'y': leaves=1, depth=0>
    """
    slack = 1e-6  # J48 compares with fixed margins, and in places counts rows and not weight.
    pruner = error_based(confidence=confidence, subtree_raising=subtree_raising, slack=slack)
    algorithm = evolve(
        c45(),
        numeric=threshold(at="below_midpoint", by_gain=True, min_gap=1e-5, slack=slack),
        selector=above_average_gain(slack=1e-3, count_rows=True),
        stop=pure(slack=slack)
        | stopping.min_cases(min_cases, slack=slack, count_rows=True)
        | no_gain(),
        prune=pruner,
        tolerance=slack,
    )
    algorithm = _with(algorithm, changes)
    return evolve(algorithm, prune=(collapse(slack=1e-3), *algorithm.prune))


def rpart(
    *,
    cp: float = 0.01,
    minsplit: int | None = None,
    minbucket: int | None = None,
    maxdepth: int = 30,
    maxsurrogate: int = 5,
    priors: Sequence[float] | dict[Any, float] | None = None,
    loss: Sequence[Sequence[float]] | None = None,
    **changes: Any,
) -> Algorithm:
    """CART as R's rpart does it.

    - `cp`: pruning keeps a split only if it saves more than this share of the root's risk.
    - `minsplit`: the fewest rows in a fork. By default 20, or three times a given `minbucket`.
    - `minbucket`: the fewest rows in a branch. By default a third of `minsplit`.
    - `maxdepth`: the depth at which growth ends. The root has depth 0.
    - `maxsurrogate`: how many surrogate splits each fork keeps for missing values.
    - `priors`: the shares of the classes in the population, by label or in class order.
    - `loss`: the cost of each mistake, as `loss[true][predicted]` in class order.
    - `changes`: parts of the `Algorithm` to replace, by name. `stop` adds to its rules.

    >>> ta.grow({"x": range(8)}, list("aaaabbbb"), ta.rpart(minsplit=4)).root.test
    Threshold(feature='x', value=3.5, comparison='<')
    """
    for name, value in {"minsplit": minsplit, "minbucket": minbucket}.items():
        if not (value is None or (isinstance(value, Integral) and int(value) >= 0)):
            raise ArgumentError(f"rpart got {name}={value!r:.80}. Give a whole number of rows.")
    if minsplit is None:
        minsplit = 20 if minbucket is None else 3 * minbucket
    if minbucket is None:
        minbucket = round(minsplit / 3)
    pruner, size = complexity_pass(cp), min_node_size(minsplit) | min_leaf_size(minbucket)
    follows = maxsurrogate != 0  # rpart finds the majority only while it seeks surrogates.
    too_cheap = min_risk(0 if "prune" in changes else cp)  # The pass would cut these splits anyway.
    algorithm = Algorithm(
        criterion=gini,
        numeric=threshold(at="raw_midpoint"),
        categorical=subsets(exact_up_to=20, sort=True),
        ordered=threshold(),
        selector=lower_mean_first(),
        missing=surrogates(limit=maxsurrogate, perfect=False, blank=False, majority=follows),
        stop=pure() | size | max_depth(maxdepth) | too_cheap | no_gain(),
        prune=pruner,
        priors=priors,
        loss=loss,
    )
    return _with(algorithm, changes)


def _with(algorithm: Algorithm, changes: dict[str, Any]) -> Algorithm:
    parts = fields_dict(Algorithm)
    for name in changes.keys() - parts.keys():
        if name in stopping.__all__:
            cure = f"It is a stopping rule, so give stop='{name}(...)'."
        elif name in fields_dict(threshold):
            cure = f"It belongs to a splitter, so give numeric='threshold({name}=...)'."
        else:
            cure = suggest(name, parts)
        raise ArgumentError(f"An algorithm has no part {name!r}. {cure}")
    if (stop := changes.pop("stop", None)) is not None:
        changes["stop"] = algorithm.stop | stop
    return evolve(algorithm, **changes) if changes else algorithm
