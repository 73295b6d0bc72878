"""One search of one node, in full: what `explain` shows."""

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Algorithm, Offers
from treealgo.contracts.selector import ask_reasons
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.data.sample import Sample
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.decoding import TWO_WAYS, decode_tests
from treealgo.engine.entries import Entries
from treealgo.engine.generation import set_tolerance
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.planting import for_targets_of, partition_of_roots
from treealgo.engine.replaying import generations
from treealgo.engine.search import Search
from treealgo.engine.shortlist import as_features
from treealgo.engine.slivers import Fractions, may_make_slivers, with_row_weight
from treealgo.engine.table import TrainingSets
from treealgo.engine.values import Valuer
from treealgo.engine.winners import why_no_offer
from treealgo.growth import best_split_per_feature
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.conditions import Test
from treealgo.model.schema import Name
from treealgo.model.tree import Tree, node_arrays
from treealgo.prediction.sending import Ends
from treealgo.threads import Threads


@frozen
class Offer:
    """A feature's best candidate at a node, or in `reason` why it has none.

    `stats`, `weights` and `rows` have an entry for each of the test's conditions, and then one for
    the missing values if they have a branch of their own. `gaps` is the branch that holds them.
    `remark` is what the selector has to say of the feature.
    """

    feature: Name
    test: Test | None = None
    score: float | None = None
    gain: float | None = None
    stats: tuple[tuple[float, ...], ...] = ()
    weights: tuple[float, ...] = ()
    rows: tuple[int, ...] = ()
    gaps: int | None = None
    reason: str = ""
    remark: str = ""


class Surveyor:
    """Searches the nodes of a tree again. Its `training` rows have these `ends` in it.

    `training` is as `rows_grown_on` leaves it.
    """

    def __init__(self, tree: Tree, training: Sample, ends: Ends, algorithm: Algorithm) -> None:
        self._training = training
        self._ends = ends
        self._whole = TrainingSets.of(training)
        self._algorithm = for_targets_of(self._whole, algorithm)
        criterion = self._algorithm.criterion
        valuer = Valuer(leaf_of(algorithm), criterion, training.schema)
        every_node = np.arange(len(node_arrays(tree)))
        self._generations = generations(
            tree, training, ends, criterion, valuer, every_node, algorithm.seed
        )
        self._known: dict[int, tuple[NumberedNodes, int]] = {}

    @np.errstate(all="ignore")
    def offers(self, number: int) -> list[Offer]:
        """Each feature's offer at the node with this number, which some rows must reach."""
        algorithm = self._algorithm
        rows, weights = self._ends.at(number)
        sample = evolve(self._training.take(rows), weights=np.asarray(weights, float))
        with Threads(None) as pool:
            partition = partition_of_roots(TrainingSets.of(sample), algorithm, pool, self._whole)
            node = next(partition.batches(self._node(number)))
            if may_make_slivers(algorithm):  # To this partition, a fraction looks like a whole row.
                entries = Entries.of_roots(sample.weights[None])
                node = with_row_weight(node, Fractions.of(entries, self._training.weights[rows]))
            search = best_split_per_feature(partition, node, algorithm)
            offers = search.final_offers()
            remarks = ask_reasons(algorithm.selector, as_features(partition, search), offers)
            return [
                evolve(_offer(search, offers, feature), remark=remark)
                for feature, remark in enumerate(remarks)
            ]

    def _node(self, number: int) -> NumberedNodes:
        """The node with its path, as growth showed it to policies, but first in its partition."""
        while number not in self._known:
            numbers, generation = next(self._generations)
            nodes = generation.nodes()
            set_tolerance(generation, nodes, self._algorithm)
            self._known |= {each: (nodes, place) for place, each in enumerate(numbers.tolist())}
        nodes, place = self._known[number]
        return evolve(nodes.take(np.array([place])), position=np.array([0]))


def _offer(search: Search, offers: Offers, feature: int) -> Offer:
    name = search.encoding.columns[feature].name
    cell = np.array([0]), np.array([feature])
    if not search.is_listed[0, feature]:
        return Offer(name, reason=repr(search.algorithm.selector))
    if offers.score[0, feature] == -np.inf:
        return Offer(name, reason=why_no_offer(search, cell[0], search.tried[cell])[0])
    ((_, source),) = search.by_source(*cell)
    coded = source.tests(*cell)
    packed, unusual = decode_tests(coded, cell[0], search.encoding, search.algorithm, primary=True)
    (test,) = packed.tests(search.encoding.schemas[0])
    leads = unusual.get(0, TWO_WAYS)
    tables = source.splits(*cell).tables[0]
    leads += tuple(range(max(leads) + 1, len(tables)))
    tables = np.vstack([tables, np.zeros(tables.shape[1])])[list(leads)]  # NO_ROWS is the last.
    return Offer(
        name,
        test,
        score=float(offers.score[0, feature]),
        gain=float(offers.gain[0, feature]),
        stats=tuple(map(tuple, tables[:, STATS].tolist())),
        weights=tuple(tables[:, WEIGHT].tolist()),
        rows=tuple(tables[:, ROWS].astype(int).tolist()),
        gaps=None if coded.missing[0] == UNPLACED else leads.index(coded.missing[0]),
    )
