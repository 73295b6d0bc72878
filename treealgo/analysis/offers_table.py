"""The worked table of a node: each feature's best split, with its figures."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from treealgo.analysis.offers import Branch, Offer, Replay
from treealgo.analysis.verdicts import ScoreFormat, Verdicts
from treealgo.analysis.worksheet import Worksheet, count_cells, count_columns
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.schema import plain_output
from treealgo.model.tree import Tree
from treealgo.wording.outputs import Numbers, Predicted, output_of, predicts_means
from treealgo.wording.values import line_text, name_text, number_text, weight_text
from treealgo.wording.weighting import is_weighted

_BranchFigures: TypeAlias = Callable[[Branch], list[str]]


def offers_table(
    node: AnyNode, offers: Sequence[Offer], verdicts: Verdicts, score_text: ScoreFormat
) -> Worksheet:
    """A row for each branch of each offer. Only an offer's first row has its feature and score.

    An offer that was ruled out has its figures too, and then a row that says why.
    """
    shown = [offer.ruled_out or offer for offer in offers]
    workings = {
        name: score_format(each.workings.get(name) for each in shown)
        for name in working_names(shown)
    }
    headings, figures_of = _figure_columns(verdicts.tree, verdicts.replay, node, shown)
    has_impurity = node.impurity is not None

    offer_header = ["feature", *map(line_text, workings), verdicts.score_name]
    branch_header = ["branch", *headings]
    if has_impurity:
        branch_header.append(verdicts.impurity_name)

    rows: list[tuple[str, ...]] = []
    marked = []
    for offer, figures in zip(offers, shown, strict=True):
        if isinstance(node, Fork) and offer.feature == node.test.feature:
            marked.append(len(rows))
        steps = [text(figures.workings.get(name)) for name, text in workings.items()]
        offer_cells = [name_text(offer.feature), *steps, score_text(figures.score)]
        for branch in figures.branches:
            impurity = [score_text(branch.impurity)] if has_impurity else []
            rows.append((*offer_cells, branch.label, *figures_of(branch), *impurity))
            offer_cells = [""] * len(offer_cells)
        if offer.test is None:
            rows.append((offer_cells[0], verdicts.on_no_offer(offer)))
    return Worksheet(
        header=(*offer_header, *branch_header),
        rows=tuple(rows),
        words=(0, len(offer_header)),
        marked=tuple(marked),
    )


def working_names(offers: Sequence[Offer]) -> list[str]:
    """The names of all the offers' workings. The offer that has the most sets their order."""
    fullest_first = sorted((offer.workings for offer in offers), key=len, reverse=True)
    return list(dict.fromkeys(name for workings in fullest_first for name in workings))


def score_format(values: Iterable[float | None]) -> ScoreFormat:
    """A way to write scores with the same decimals: three, as in textbooks, or more if small."""
    top = max((abs(value) for value in values if value and math.isfinite(value)), default=1)
    if not 1e-4 <= top < 1e3:
        return lambda value: "" if value is None else number_text(value)
    decimals = max(3, 2 - math.floor(math.log10(top)))
    return lambda value: "" if value is None else f"{value:z.{decimals}f}"


def _figure_columns(
    tree: Tree, replay: Replay | None, node: AnyNode, offers: Sequence[Offer]
) -> tuple[list[str], _BranchFigures]:
    """The headings of what the table says of each branch, and a way to get the cells."""
    classes = count_columns(node, tree.schema)
    # Each group of columns has its wording, and the field of a branch that it shows.
    groups = [(means, "mean")] if (means := _wording_of_means(tree, replay, offers)) else []
    if isinstance(node, Fork) and not predicts_means(tree):
        groups.append((output_of(tree), "prediction"))

    def figures(branch: Branch) -> list[str]:
        sizes = count_cells(branch.counts, classes) or [weight_text(branch.weight)]
        return sizes + [cell for each, name in groups for cell in each.cells(getattr(branch, name))]

    headings = [heading for each, _ in groups for heading in each.headings()]
    size = "weight" if is_weighted(tree) else "rows"
    return [*(classes.values() or [size]), *headings], figures


def _wording_of_means(
    tree: Tree, replay: Replay | None, offers: Sequence[Offer]
) -> Predicted | None:
    """How to write the branches' means, or `None` where they are unknown or beside the point."""
    if predicts_means(tree):
        return output_of(tree)
    branches = (branch for offer in offers for branch in offer.branches)
    means = [np.ravel(branch.mean) for branch in branches if branch.mean is not None]
    # Where policies read side columns, a plain mean may mislead, as that of censored times does.
    if not means or (replay and replay.sample.side):
        return None
    targets = tree.schema.targets
    return Numbers.of(targets, plain_output(targets), np.array(means))
