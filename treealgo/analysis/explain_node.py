"""Why a node splits as it does, or why it is a leaf."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, merged_paths
from treealgo.analysis.offers import Branch, Offer, Replay, recorded_offer
from treealgo.analysis.worksheet import Worksheet, count_cells, count_columns
from treealgo.contracts import Selector
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.reasons import EMPTY, INSEPARABLE, SLIVERS
from treealgo.model.schema import plain_output
from treealgo.model.tree import Tree
from treealgo.rounding import TIE
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.nodes import summary_text
from treealgo.wording.outputs import Numbers, Predicted, output_of, predicts_means
from treealgo.wording.values import and_text, line_text, name_text, number_text, weight_text
from treealgo.wording.weighting import is_weighted

_ScoreFormat: TypeAlias = Callable[[float | None], str]
_BranchFigures: TypeAlias = Callable[[Branch], list[str]]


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
                offers = (recorded_offer(tree, node),) if isinstance(node, Fork) else ()
            yield NodeExplanation(number, node, tuple(path.values()), offers, tree, replay)


def worksheet(explanation: NodeExplanation) -> Worksheet:
    """The criterion, a table of the offers, and the verdict."""
    node = explanation.node
    tree = explanation._tree
    algorithm = explanation._replay.algorithm if explanation._replay else tree.algorithm
    selector = algorithm.selector if algorithm else None
    score_text = _score_format([node.impurity, *(offer.score for offer in explanation.offers)])

    facts = []
    if algorithm:
        facts.append(f"Criterion: {algorithm.criterion!r}.")
    if node.impurity is not None:
        facts.append(f"Impurity: {score_text(node.impurity)}.")
    if explanation._replay and explanation._replay.is_honest:
        facts.append("The offers come from the rows that were not held out.")
    if is_weighted(tree):
        facts.append("The figures are weighted.")
    before = (" ".join(facts),) if facts else ()

    if isinstance(node, Leaf):
        verdict = [_why_leaf(node, explanation.offers, selector)]
    else:
        first, *rest = fallback_texts(node, tree.schema)
        verdict = [_why_fork(node, explanation, score_text), first[0].upper() + first[1:], *rest]
    verdict[1:1] = _remark_lines(explanation.offers, selector)

    if not explanation.offers and isinstance(node, Leaf):
        return Worksheet((*before, *verdict))
    return evolve(_offers_table(explanation, score_text), before=before, after=tuple(verdict))


def _offers_table(explanation: NodeExplanation, score_text: _ScoreFormat) -> Worksheet:
    """A row for each branch of each offer. Only an offer's first row has its feature and score."""
    node = explanation.node
    headings, figures_of = _figure_columns(explanation)
    selector = explanation._replay.algorithm.selector if explanation._replay else None
    has_gain = any(offer.gain not in (None, offer.score) for offer in explanation.offers)

    def branch_cells(branch: Branch) -> list[str]:
        figures = figures_of(branch)
        if node.impurity is not None:
            figures.append(score_text(branch.impurity))
        return [branch.label, *figures]

    offer_header = ["feature", "gain", "score"] if has_gain else ["feature", "score"]
    branch_header = ["branch", *headings]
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


def _figure_columns(explanation: NodeExplanation) -> tuple[list[str], _BranchFigures]:
    """The headings of what the table says of each branch, and a way to get the cells."""
    tree = explanation._tree
    classes = count_columns(explanation.node, tree.schema)
    # Each group of columns has its wording, and the field of a branch that it shows.
    groups = [(means, "mean")] if (means := _wording_of_means(explanation)) else []
    if isinstance(explanation.node, Fork) and not predicts_means(tree):
        groups.append((output_of(tree), "prediction"))

    def figures(branch: Branch) -> list[str]:
        sizes = count_cells(branch.counts, classes) or [weight_text(branch.weight)]
        return sizes + [cell for each, name in groups for cell in each.cells(getattr(branch, name))]

    headings = [heading for each, _ in groups for heading in each.headings()]
    return [*(classes.values() or ["weight"]), *headings], figures


def _wording_of_means(explanation: NodeExplanation) -> Predicted | None:
    """How to write the branches' means, or `None` where they are unknown or beside the point."""
    tree = explanation._tree
    if predicts_means(tree):
        return output_of(tree)
    branches = (branch for offer in explanation.offers for branch in offer.branches)
    means = [np.ravel(branch.mean) for branch in branches if branch.mean is not None]
    # Where policies read side columns, a plain mean may mislead, as that of censored times does.
    if not means or (explanation._replay and explanation._replay.sample.side):
        return None
    targets = tree.schema.targets
    return Numbers.of(targets, plain_output(targets), np.array(means))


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
    if offer.reason == repr(selector):
        return f"not searched: {line_text(offer.remark) or f'left out by {offer.reason}'}"
    return f"no offer: ruled out by {offer.reason}"


def _remark_lines(offers: tuple[Offer, ...], selector: Selector | None) -> list[str]:
    """What the selector says of the features that were searched. The table has the others."""
    names: dict[str, list[str]] = {}
    for offer in offers:
        if offer.remark and offer.reason != repr(selector):
            remark = line_text(offer.remark).removesuffix(".")
            names.setdefault(remark, []).append(name_text(offer.feature))
    return [
        f"{'Each of ' * (len(features) > 1)}{and_text(features)}: {remark}."
        for remark, features in names.items()
    ]


def _why_leaf(leaf: Leaf, offers: tuple[Offer, ...], selector: Selector | None) -> str:
    if leaf.reason == EMPTY:
        return "It is a leaf because no training row came here, so it answers as its parent does."
    if leaf.reason == INSEPARABLE:
        return "It is a leaf because no feature tells its rows apart."
    if leaf.reason == SLIVERS:
        return "It is a leaf because any split would leave a branch with only slivers of rows."
    if leaf.reason == repr(selector) and offers:
        return f"It is a leaf because {leaf.reason} chose none of the features."
    perfect = " It fits all of its rows." if leaf.risk == 0 else ""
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
    left_out = sum(offer.reason == repr(replay.algorithm.selector) for offer in explanation.offers)
    if left_out and left_out == len(explanation.offers) - 1:
        return f"{name} wins, as the only feature that was searched."
    if left_out:
        return f"{name} wins, with the best score of the features that were searched."
    return f"{name} wins, with the best score."


def _is_tie(one: float, other: float, fork: Fork) -> bool:
    return math.isclose(one, other, rel_tol=TIE, abs_tol=TIE * abs(fork.impurity or 0))
