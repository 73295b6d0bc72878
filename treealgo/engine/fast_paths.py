"""The fast paths of the built-in policies. Each gives the same tree as the general route.

They are keyed by exact type, or by the very method that they stand for. So a subclass is always
obeyed, and its author need not know that they exist.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import Criterion, Splitter, Stop
from treealgo.contracts.stop import rules_at
from treealgo.criteria import absolute_error, charged, entropy, gini, squared_error
from treealgo.criteria.concavity import class_impurity
from treealgo.criteria.targets import EachTarget
from treealgo.engine import candidates
from treealgo.engine.codes import Codebook
from treealgo.engine.exact.scans import ABSOLUTE, ANY_IMPURITY, ENTROPY, GINI, SQUARES
from treealgo.engine.histograms import Candidates, Histograms
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import Search
from treealgo.engine.slivers import NoSlivers
from treealgo.rounding import TIE
from treealgo.splitters import multiway, one_vs_rest, random_cuts, subsets, threshold
from treealgo.splitters.cuts import are_apart
from treealgo.stopping import min_cases, min_leaf_size, min_leaf_weight
from treealgo.stopping.size import least_for_cases

# Splitters: the candidates of many histograms at once, in place of `groupings`.

_BATCHED: dict[object, Callable[[Any, candidates.Request], Iterator[Candidates]]] = {
    Splitter.groupings: candidates.of_cut_points,
    random_cuts.groupings: candidates.of_cut_points,
    threshold.groupings: candidates.of_threshold,
    multiway.groupings: candidates.of_multiway,
    one_vs_rest.groupings: candidates.of_one_vs_rest,
    subsets.groupings: candidates.of_subsets,
}


def propose(
    splitter: Splitter, search: Search, histograms: Histograms, criterion: Criterion
) -> Iterator[Candidates]:
    """The splitter's candidates for some histograms, in blocks."""
    request = candidates.Request(histograms, search.nodes, search.encoding, criterion)
    return _BATCHED.get(type(splitter).groupings, candidates.from_groupings)(splitter, request)


def tries_every_cut(splitter: Splitter, codebook: Codebook) -> bool:
    """Whether the candidates of a column are just its cuts, which is all that a scan tries."""
    if not isinstance(splitter, threshold) or type(splitter).groupings is not threshold.groupings:
        return False
    if not splitter.min_gap:
        return True
    low = codebook.highest(slice(None, -1))
    high = codebook.lowest(slice(1, None))
    return bool(are_apart(low, high, splitter.min_gap).all())


# Criteria: a compiled scan over sorted rows, in place of histograms and `score`.

_FORMULAS: dict[type, int] = {
    type(gini): GINI,
    type(entropy): ENTROPY,
    type(squared_error): SQUARES,
    type(absolute_error): ABSOLUTE,
}


def scan_formula(criterion: Criterion) -> int | None:
    """The formula of `exact.scans` that ranks the cuts of a feature as the criterion does."""
    if type(criterion) is charged:  # The charge comes later, and only for the best cut.
        return scan_formula(criterion.criterion)
    if type(criterion) is EachTarget:  # Only one scan takes several targets.
        return ABSOLUTE if scan_formula(criterion.criterion) == ABSOLUTE else None
    if type(criterion) in _FORMULAS:
        return _FORMULAS[type(criterion)]
    return None if class_impurity(criterion) is None else ANY_IMPURITY


# Stopping rules: the least size of each side of a cut, in place of `forbids`.


@frozen(eq=False)
class ToCut:
    """The `rows` and the `weight` that the two sides of a cut share, for each of some pairs.

    `node` has the place of each pair's node among the `nodes`.
    """

    nodes: NumberedNodes
    node: Ints
    rows: Floats
    weight: Floats
    is_numeric: Bools


LeastSizes: TypeAlias = tuple[Array | float, Array | float]


def _of_min_cases(rule: min_cases, cut: ToCut) -> LeastSizes:
    case_weight = cut.nodes.case_weight[cut.node]
    classes = cut.nodes.counts.shape[1]
    return least_for_cases(rule, cut.rows, cut.weight, cut.is_numeric, classes, case_weight)


_LEAST_SIZES: dict[type, Callable[[Any, ToCut], LeastSizes]] = {
    min_leaf_size: lambda rule, cut: (rule.rows, 0),
    min_leaf_weight: lambda rule, cut: (0, rule.weight * (1 - TIE)),
    min_cases: _of_min_cases,
    NoSlivers: lambda rule, cut: (0, rule.least_weight(cut.nodes)[cut.node]),
}


def comes_down_to_sizes(stop: Stop) -> bool:
    return all(type(rule) in _LEAST_SIZES for rule in rules_at(stop, "forbids"))


def least_sizes(stop: Stop, cut: ToCut) -> tuple[Floats, Floats]:
    """The fewest rows and the least weight that each side of a cut may have."""
    rows, weight = np.zeros((2, *cut.rows.shape))
    for rule in rules_at(stop, "forbids"):
        own_rows, own_weight = _LEAST_SIZES[type(rule)](rule, cut)
        np.maximum(rows, own_rows, out=rows)
        np.maximum(weight, own_weight, out=weight)
    return rows, weight
