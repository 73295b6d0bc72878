"""Conditional inference trees: the preset, and the parts that it adds to CART."""

from typing import Any, Literal

from attrs import frozen

import treealgo as ta
from treealgo.contracts import Missing
from treealgo.splitters import subsets, threshold
from treealgo.stopping import max_depth
from treealgo_ctree.selection import TOL, most_significant
from treealgo_ctree.stopping import min_bucket, min_split

__all__ = ["ctree", "heavier_branch", "min_bucket", "min_split", "most_significant"]

# Each ranks the two-way splits of a feature just as the quadratic test statistic does.
CRITERIA = {"classification": "chi_square", "regression": "squared_error"}


@frozen
class heavier_branch(Missing):
    """Missing values are left out of the search, and then join the branch with more weight.

    >>> tree = ta.grow({"x": [1, 2, 3, None]}, list("abba"), ta.cart(missing=heavier_branch()))
    >>> [child.rows for child in tree.root.children]
    [1, 3]
    """


def ctree(
    *,
    task: Literal["classification", "regression"] = "classification",
    alpha: float = 0.05,
    minsplit: float = 20,
    minbucket: float = 7,
    minprob: float = 0.01,
    maxdepth: int | None = None,
    splittry: int = 2,
    tol: float = TOL,
    max_bins: int | None = None,
    stop: Any = None,
    **changes: Any,
) -> ta.Algorithm:
    """Conditional inference trees (Hothorn, Hornik and Zeileis, 2006), as R's partykit grows them.

    A test of independence chooses the feature, and only then is its best split sought.

    - `task`: whether the target is a class or a number.
    - `alpha`: a node is split only on a feature whose adjusted p-value is below this.
    - `minsplit`: the fewest cases in a fork.
    - `minbucket`, `minprob`: the fewest cases in a branch, and its least share of the node.
    - `maxdepth`: if given, the depth at which growth ends. The root has depth 0.
    - `splittry`: how many features are tried, in order of p-value, until one can be split.
    - `tol`: a variance up to this counts as zero. Give 0 for data in very small units.
    - `max_bins`: if given, a numeric column is first divided into this many bins of its quantiles.
    - `stop`: more stopping rules.
    - `changes`: other parts of the `Algorithm` to replace, by name.

    >>> ta.grow({"x": range(40)}, [1.0] * 25 + [3.0] * 15, ctree(task="regression")).root.test
    Threshold(feature='x', value=24, comparison='<=')
    """
    if task not in CRITERIA:
        raise ta.ArgumentError(f"ctree got task={task!r}. Give 'classification' or 'regression'.")
    rules = min_split(minsplit) | min_bucket(minbucket, share=minprob)
    if maxdepth is not None:
        rules |= max_depth(maxdepth)
    parts: dict[str, Any] = {
        "criterion": CRITERIA[task],
        "numeric": threshold(at="below", max_bins=max_bins),
        "ordered": threshold(at="below"),
        "categorical": subsets(exact_up_to=24),
        "selector": most_significant(alpha, tries=splittry, tol=tol),
        "missing": heavier_branch(),
        "stop": rules if stop is None else rules | stop,
    }
    return ta.cart(**parts | changes)
