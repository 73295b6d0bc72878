"""Why a node splits as it does, or why it is a leaf."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from attrs import evolve, field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, merged_paths
from treealgo.analysis.offers import Branch, Offer, Replay, recorded_offer
from treealgo.analysis.worksheet import Worksheet, count_cells, count_columns
from treealgo.contracts import Selector
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.reasons import EMPTY, INSEPARABLE, SLIVERS
from treealgo.model.tree import Tree
from treealgo.rounding import TIE
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.nodes import prediction_text, summary_text
from treealgo.wording.values import name_text, number_text, weight_text
from treealgo.wording.weighting import is_weighted

_ScoreFormat: TypeAlias = Callable[[float | None], str]


@frozen(repr=False)
class NodeExplanation:
    """Why a node splits as it does, or is a leaf. It prints as a worked table.

    - `number`, `node`: the node's position in `walk`, and the node itself.
    - `where`: the clauses that lead to it.
    - `offers`: each feature's best split there or, without the training rows, a fork's own split.

    >>> X, y = {"a": [1, 2, 3, 4], "b": [0, 1, 1, 1]}, ["no", "no", "yes", "yes"]
    >>> table = ta.explain(ta.grow(X, y), X, y).table()
    >>> table["feature"], table["chosen"]
    (['a', 'b'], [True, False])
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
        title = f"Node {self.number}: {clauses_text(self.where) or 'the root'}"
        return f"{title}\n{summary_text(self._tree, self.node)}\n{worksheet(self)}"


def explain_nodes(
    tree: Tree, replay: Replay | None, only: int | None = None
) -> Iterator[NodeExplanation]:
    """Explain every node in the order of `walk`, or only the one with this number."""
    for number, (node, path) in enumerate(merged_paths(tree)):
        if only in (None, number):
            if replay is not None:
                offers = replay.offers(number, node)
            else:
                offers = (recorded_offer(node),) if isinstance(node, Fork) else ()
            yield NodeExplanation(number, node, tuple(path.values()), offers, tree, replay)


def worksheet(explanation: NodeExplanation) -> Worksheet:
    """The criterion, a table of the offers, and the verdict."""
    node = explanation.node
    tree = explanation._tree
    algorithm = explanation._replay.algorithm if explanation._replay else tree.algorithm
    score_text = _score_format([node.impurity, *(offer.score for offer in explanation.offers)])

    facts = []
    if algorithm:
        facts.append(f"Criterion: {algorithm.criterion!r}.")
    if node.impurity is not None:
        facts.append(f"Impurity: {score_text(node.impurity)}.")
    if is_weighted(tree):
        facts.append("The figures are weighted.")
    before = (" ".join(facts),) if facts else ()

    if isinstance(node, Leaf):
        verdict = [_why_leaf(node)]
    else:
        first, *rest = fallback_texts(node, tree.schema)
        verdict = [_why_fork(node, explanation, score_text), first[0].upper() + first[1:], *rest]

    verdict[1:1] = [
        f"{name_text(offer.feature)}: {offer.remark}."
        for offer in explanation.offers
        if offer.remark and offer.reason != repr(algorithm and algorithm.selector)
    ]

    if not explanation.offers and isinstance(node, Leaf):
        return Worksheet((*before, *verdict))
    return evolve(_offers_table(explanation, score_text), before=before, after=tuple(verdict))


def _offers_table(explanation: NodeExplanation, score_text: _ScoreFormat) -> Worksheet:
    """A row for each branch of each offer. Only an offer's first row has its feature and score."""
    node = explanation.node
    tree = explanation._tree
    classes = count_columns(node, tree.schema)
    selector = explanation._replay.algorithm.selector if explanation._replay else None
    has_gain = any(offer.gain not in (None, offer.score) for offer in explanation.offers)

    def branch_cells(branch: Branch) -> list[str]:
        if classes:
            figures = count_cells(branch.counts, classes)
        else:
            mean = "" if branch.mean is None else prediction_text(tree, branch.mean)
            figures = [weight_text(branch.weight), mean]
        if node.impurity is not None:
            figures.append(score_text(branch.impurity))
        return [branch.label, *figures]

    offer_header = ["feature", "gain", "score"] if has_gain else ["feature", "score"]
    branch_header = ["branch", *(classes.values() or ["weight", "mean"])]
    if node.impurity is not None:
        branch_header.append("impurity")

    rows: list[tuple[str, ...]] = []
    marked = []
    for offer in explanation.offers:
        if isinstance(node, Fork) and offer.feature == node.test.feature:
            marked.append(len(rows))
        scores = [offer.gain, offer.score] if has_gain else [offer.score]
        offer_cells = [name_text(offer.feature), *map(score_text, scores)]
        if offer.test is None:
            rows.append((*offer_cells, _why_no_offer(offer, selector)))
        for branch in offer.branches:
            rows.append((*offer_cells, *branch_cells(branch)))
            offer_cells = [""] * len(offer_cells)
    return Worksheet(
        header=(*offer_header, *branch_header),
        rows=tuple(rows),
        words=(0, len(offer_header)),
        marked=tuple(marked),
    )


def _score_format(values: list[float | None]) -> _ScoreFormat:
    """A way to write scores with the same decimals: three, as in textbooks, or more if small."""
    top = max((abs(value) for value in values if value and math.isfinite(value)), default=1)

    def score_text(value: float | None) -> str:
        if value is None:
            return ""
        if not 1e-4 <= top < 1e3:
            return number_text(value)
        return f"{value:z.{max(3, 2 - math.floor(math.log10(top)))}f}"

    return score_text


def _why_no_offer(offer: Offer, selector: Selector | None) -> str:
    if offer.reason == INSEPARABLE:
        return "no offer: it does not tell these rows apart"
    if offer.remark and offer.reason == repr(selector):
        return f"not searched: {offer.remark}"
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


def _why_fork(fork: Fork, explanation: NodeExplanation, score_text: _ScoreFormat) -> str:
    name = name_text(fork.test.feature)
    replay = explanation._replay
    if replay is None:
        return f"It splits on {name}. Give the training rows to see the other features' offers."
    scores = {each.feature: each.score for each in explanation.offers if each.score is not None}
    own = scores.pop(fork.test.feature, None)
    if own is None or fork.score is None or not _is_tie(own, fork.score, fork):
        if fork.score is not None:
            name += f", which scored {score_text(fork.score)} when it was made"
        return (
            f"It splits on {name}. These offers come from other rows or another search, "
            "as they do after subtree raising or an edit."
        )
    tied = [name_text(other) for other, score in scores.items() if _is_tie(score, own, fork)]
    better = [
        name_text(other)
        for other, score in scores.items()
        if score > own and not _is_tie(score, own, fork)
    ]
    if better:
        selector = replay.algorithm.selector
        return f"{name} wins, because {selector!r} passed over {', '.join(better)}."
    if tied:
        return f"{name} wins a tie for the best score with {', '.join(tied)}."
    if any(offer.reason == repr(replay.algorithm.selector) for offer in explanation.offers):
        return f"{name} wins, with the best score of the features that were searched."
    return f"{name} wins, with the best score."


def _is_tie(one: float, other: float, fork: Fork) -> bool:
    return math.isclose(one, other, rel_tol=TIE, abs_tol=TIE * abs(fork.impurity or 0))
