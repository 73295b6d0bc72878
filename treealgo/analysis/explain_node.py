"""Why a node splits as it does, or why it is a leaf."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from attrs import field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, depths, merged_paths
from treealgo.analysis.offers import Offer, Replay, recorded_offer
from treealgo.analysis.working import Working, count_cells, count_columns
from treealgo.engine.choice import INSEPARABLE
from treealgo.engine.freeze import EMPTY
from treealgo.engine.slivers import SLIVERS
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.tree import Tree, derived
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.tallies import mean_digits, predictions_text, size_text
from treealgo.wording.values import name_text, number_text, weight_text
from treealgo.wording.weighting import is_weighted

# Scores closer than this, in proportion, are called a tie.
_TIE = 1e-9


@frozen(repr=False)
class NodeExplanation:
    """The `node` with this `number`, `where` it is, and each feature's offer there.

    Without the training rows, `offers` has only a fork's own split.
    """

    number: int
    node: AnyNode
    where: tuple[Clause, ...]
    offers: tuple[Offer, ...]
    _tree: Tree = field(eq=False)
    _replay: Replay | None = field(eq=False)

    def table(self) -> dict[str, list[Any]]:
        """A row for each offer, as columns for any data frame."""
        offers = self.offers
        chosen = self.node.test.feature if isinstance(self.node, Fork) else None
        return {
            "feature": [offer.feature for offer in offers],
            "branches": [" | ".join(each.label for each in offer.branches) for offer in offers],
            "score": [offer.score for offer in offers],
            "gain": [offer.gain for offer in offers],
            "chosen": [offer.feature == chosen for offer in offers],
            "reason": [offer.reason for offer in offers],
        }

    def __repr__(self) -> str:
        mean = derived(self._tree, predictions_text)[self.number]
        title = f"Node {self.number}: {clauses_text(self.where) or 'the root'}"
        return f"{title}\n{size_text(self._tree, self.node, mean)}\n{working(self)}"


def explain_nodes(
    tree: Tree, replay: Replay | None, only: int | None = None
) -> Iterator[NodeExplanation]:
    """Of every node in the order of `walk`, or of the one with this number."""
    for number, (node, path) in enumerate(merged_paths(tree)):
        if only in (None, number):
            if replay is not None:
                offers = replay.offers(number, node, derived(tree, depths)[number])
            else:
                offers = (recorded_offer(node),) if isinstance(node, Fork) else ()
            yield NodeExplanation(number, node, tuple(path.values()), offers, tree, replay)


def working(explanation: NodeExplanation) -> Working:
    """The worked table, with a row for each branch of each offer, and the verdict."""
    node, tree, offers = explanation.node, explanation._tree, explanation.offers
    algorithm = explanation._replay.algorithm if explanation._replay else tree.algorithm
    figure = _figures([node.impurity, *(offer.score for offer in offers)])
    facts = [f"Criterion: {algorithm.criterion!r}."] if algorithm else []
    facts += [] if node.impurity is None else [f"Impurity: {figure(node.impurity)}."]
    facts += ["The figures are weighted."] if derived(tree, is_weighted) else []
    before = (" ".join(facts),) if facts else ()
    if isinstance(node, Leaf):
        verdict = [_why_leaf(node)]
        if not offers:
            return Working((*before, *verdict))
    else:
        first, *steps = fallback_texts(node, tree.schema)
        verdict = [_why_fork(node, explanation, figure), first[0].upper() + first[1:], *steps]
    classes, digits = count_columns(node, tree.schema), derived(tree, mean_digits)
    has_gain = any(offer.gain not in (None, offer.score) for offer in offers)
    has_impurity = node.impurity is not None
    scores = ["gain"] * has_gain + ["score"]
    sizes = [*classes.values()] or ["weight", "mean"]
    header = ("feature", *scores, "branch", *sizes, *["impurity"] * has_impurity)
    rows: list[tuple[str, ...]] = []
    marked: list[int] = []
    for offer in offers:
        if isinstance(node, Fork) and offer.feature == node.test.feature:
            marked.append(len(rows))
        lead = [name_text(offer.feature), *[figure(offer.gain)] * has_gain, figure(offer.score)]
        if offer.test is None:
            rows.append((*lead, _why_no_offer(offer)))
        for branch in offer.branches:
            mean = "" if branch.mean is None else number_text(branch.mean, digits)
            cells = count_cells(branch.counts, classes) or [weight_text(branch.weight), mean]
            rows.append((*lead, branch.label, *cells, *[figure(branch.impurity)] * has_impurity))
            lead = [""] * len(lead)
    return Working(before, header, tuple(rows), (0, len(scores) + 1), tuple(marked), tuple(verdict))


def _figures(values: list[float | None]) -> Callable[[float | None], str]:
    """A way to write scores with the same decimals: three, as in textbooks, or more if small."""
    top = max((abs(value) for value in values if value and math.isfinite(value)), default=1)

    def figure(value: float | None) -> str:
        if value is None:
            return ""
        if not 1e-4 <= top < 1e3:
            return number_text(value)
        return f"{value:z.{max(3, 2 - math.floor(math.log10(top)))}f}"

    return figure


def _why_no_offer(offer: Offer) -> str:
    if offer.reason == INSEPARABLE:
        return "no offer: it does not tell these rows apart"
    return f"no offer: ruled out by {offer.reason}"


def _why_leaf(leaf: Leaf) -> str:
    if leaf.reason == EMPTY:
        return "It is a leaf because no training row came here, so it answers as its parent does."
    if leaf.reason == INSEPARABLE:
        return "It is a leaf because no feature tells its rows apart."
    if leaf.reason == SLIVERS:
        return "It is a leaf because any split would leave a branch with only slivers of rows."
    perfect = "" if leaf.risk else " It fits all of its rows."
    return f"It is a leaf because of {leaf.reason}.{perfect}"


def _why_fork(
    fork: Fork, explanation: NodeExplanation, figure: Callable[[float | None], str]
) -> str:
    name, replay = name_text(fork.test.feature), explanation._replay
    if replay is None:
        return f"It splits on {name}. Give the training rows to see the other features' offers."
    scores = {o.feature: o.score for o in explanation.offers if o.score is not None}
    own = scores.pop(fork.test.feature, None)
    if own is None or fork.score is None or not _ties(own, fork.score, fork):
        then = "" if fork.score is None else f", which scored {figure(fork.score)} when it was made"
        return (
            f"It splits on {name}{then}. These offers come from other rows or another search, "
            "as they do after subtree raising or an edit."
        )
    tied = [name_text(other) for other, score in scores.items() if _ties(score, own, fork)]
    better = [name_text(k) for k, score in scores.items() if score > own]
    if better := [other for other in better if other not in tied]:
        return (
            f"{name} wins, because {replay.algorithm.selector!r} passed over {', '.join(better)}."
        )
    if tied:
        return f"{name} wins a tie for the best score with {', '.join(tied)}."
    return f"{name} wins, with the best score."


def _ties(one: float, other: float, fork: Fork) -> bool:
    return math.isclose(one, other, rel_tol=_TIE, abs_tol=_TIE * abs(fork.impurity or 0))
