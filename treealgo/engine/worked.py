"""Every feature's best candidate with all its figures, where growth needs only the winner's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints, groups, offsets
from treealgo.contracts import Offers
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import ask_workings
from treealgo.data.sample import Sample
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.decoding import NO_ROWS, TWO_WAYS, decode_tests
from treealgo.engine.entries import Entries
from treealgo.engine.exact.partition import ExactPartition
from treealgo.engine.partition import batches_within
from treealgo.engine.search import Search
from treealgo.engine.statistics import TargetSums
from treealgo.model.conditions import Test

# Candidates are summed together until they have this many entries, to bound the memory.
_MOST_ENTRIES = 2**18


class Share(NamedTuple):
    """The rows of one branch: how many, their weight, and their class counts or their mean."""

    rows: int
    weight: float
    counts: tuple[float, ...]
    mean: float | tuple[float, ...] | None


class WorkedSplit(NamedTuple):
    """A candidate. Its `score` and `gain` are -inf if the criterion refused it in the end.

    `branches` and `impurities` have an entry for each of the test's conditions, and then one for
    missing values if they have a branch of their own. `missing` is the branch that holds those,
    and `aside` has the rows that are in none.
    """

    test: Test
    score: float
    gain: float
    workings: dict[str, float]
    branches: list[Share]
    impurities: list[float | None]
    missing: int | None
    aside: Share


def work_out(
    rows: ExactPartition, sample: Sample, search: Search, offers: Offers
) -> dict[tuple[int, int], WorkedSplit]:
    """The best candidate of each node and feature that has one. The rows are the `sample`'s."""
    feature, node = np.ascontiguousarray(np.nonzero(-np.inf < search.score.T))
    if not len(node):
        return {}
    coded = search.tests(node, feature)
    root = search.nodes.position[node]
    packed, unusual = decode_tests(coded, root, search.encoding, search.algorithm, primary=True)
    shares = _shares(rows, sample, search, node, coded)
    figures = dict(_criterion_figures(search))
    nothing = Share(0, 0.0, (0.0,) * len(sample.schema.classes), None)

    worked = {}
    cells = zip(node.tolist(), feature.tolist(), strict=True)
    for i, (cell, test) in enumerate(zip(cells, packed.tests(sample.schema), strict=True)):
        *own, aside = (next(shares) or nothing for _ in range(coded.branches[i] + 1))
        workings, impurities = figures[cell]
        leads = unusual.get(i, TWO_WAYS)
        leads += tuple(range(max(leads) + 1, len(own)))
        missing = coded.missing.item(i)
        worked[cell] = WorkedSplit(
            test,
            score=offers.score.item(cell),
            gain=offers.gain.item(cell),
            workings=workings,
            branches=[nothing if lead == NO_ROWS else own[lead] for lead in leads],
            impurities=[None if lead == NO_ROWS else impurities[lead] for lead in leads],
            missing=None if missing == UNPLACED else leads.index(missing),
            aside=aside,
        )
    return worked


def _criterion_figures(
    search: Search,
) -> Iterator[tuple[tuple[int, int], tuple[dict[str, float], list[float | None]]]]:
    """Each node and feature, with its candidate's workings and the impurity of each branch."""
    criterion = search.algorithm.criterion
    for (node, feature), splits in search.best_splits(search.score > -np.inf):
        workings = ask_workings(criterion, splits)
        count, branches, width = splits.tables.shape
        with naming_errors(criterion):
            impurity = criterion.impurity(splits.tables.reshape(-1, width))
        impurities = np.full(count * branches, None) if impurity is None else np.asarray(impurity)
        for i, own in enumerate(impurities.reshape(count, branches).tolist()):
            figures = {name: each.item(i) for name, each in workings.items()}
            yield (node.item(i), feature.item(i)), (figures, own)


def _shares(
    rows: ExactPartition, sample: Sample, search: Search, node: Ints, tests: CodedTests
) -> Iterator[Share | None]:
    """For each test, the share of each branch, and last that of the rows that it does not place.

    The criterion's own sums would not do, since they need not be class counts or give a mean.
    """
    sizes = search.nodes.rows[node].astype(int)
    for some in batches_within(offsets(sizes), len(node), _MOST_ENTRIES):
        own = tests.take(np.arange(some.start, some.stop))
        yield from _add_up(sample, _by_branch(rows, search, node[some], own))


def _by_branch(rows: ExactPartition, search: Search, node: Ints, tests: CodedTests) -> Entries:
    """The entries in the groups of `_shares`, as if each group were a node."""
    first = offsets(tests.branches + 1)
    parts: list[tuple[Ints, Floats, Ints]] = []
    for same in groups(tests.feature):  # A node can be assigned only one test at a time.
        rows.assign(search.nodes.take(node[same]), tests.take(same))
        entries, branch = rows.assigned()
        test = same[entries.nodes()]
        group = first[test] + np.where(branch == UNPLACED, tests.branches[test], branch)
        parts.append((entries.row, entries.weight, group))
    row, weight, group = map(np.concatenate, zip(*parts, strict=True))
    order = group.argsort(kind="stable")
    return Entries(row[order], weight[order], offsets(np.bincount(group, minlength=first[-1])))


def _add_up(sample: Sample, entries: Entries) -> Iterator[Share | None]:
    """The share of each group of entries, or `None` if it is empty."""
    sums = TargetSums.of(sample, entries)
    means = sums.means()
    figures = sums.sums.total() if means is None else means
    sizes = zip(sums.rows.tolist(), sums.weight().tolist(), strict=True)
    for (rows, weight), own in zip(sizes, figures.tolist(), strict=True):
        if not rows:
            yield None
        elif means is None:
            yield Share(rows, weight, tuple(own), None)
        else:
            yield Share(rows, weight, (), tuple(own) if means.ndim > 1 else own)
