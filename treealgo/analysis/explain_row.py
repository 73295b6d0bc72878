"""Why a tree predicts what it does for one row."""

from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.analysis.journey import Row, Visit, journey, read_row
from treealgo.analysis.working import Working, count_cells, count_columns
from treealgo.model.conditions import Surrogate
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.prediction.answers import answers
from treealgo.wording.conditions import branch_texts
from treealgo.wording.tallies import mean_digits, prediction_text, predictions_text
from treealgo.wording.values import name_text, percent_text, value_text
from treealgo.wording.weighting import is_weighted


@frozen
class Step:
    """A `share` of the row reaches `node`, along `branch`, `because` of what the row holds.

    `answers` marks the nodes where it ends, whose counts make the prediction.
    """

    number: int
    node: AnyNode
    branch: str
    because: str
    share: float
    answers: bool


@frozen(repr=False)
class RowExplanation:
    """A row's prediction, its class probabilities, and the steps that lead there from the root."""

    prediction: Any
    probabilities: tuple[float, ...]
    steps: tuple[Step, ...]
    _tree: Tree = field(eq=False)

    def __repr__(self) -> str:
        return str(_working(self))


def explain_row(tree: Tree, given: Any) -> RowExplanation:
    row, below = read_row(tree, given), derived(tree, child_numbers)
    steps, arrivals = [], {0: ("all rows", "")}
    for visit in journey(tree, row):
        node, ends = visit.node, visit.route == "stay"
        branch, because = arrivals[visit.number]
        if isinstance(node, Fork):
            reason = _because(visit, node, row)
            because = "; ".join(filter(None, (because, reason))) if ends else because
            labels = zip(below[visit.number], branch_texts(node), strict=True)
            arrivals |= {child: (label, reason) for child, label in labels}
        steps.append(Step(visit.number, node, branch, because, visit.share, ends))
    last = [step for step in steps if step.answers]
    mixed = np.array([s.share for s in last]) @ derived(tree, answers)[[s.number for s in last]]
    if len(last) == 1:
        prediction = last[0].node.prediction
    else:
        prediction = tree.classes[tree.schema.costs.labels(mixed)] if tree.classes else mixed.item()
    probabilities = tuple(mixed.tolist()) if tree.classes else ()
    return RowExplanation(prediction, probabilities, tuple(steps), tree)


def _because(visit: Visit, fork: Fork, row: Row) -> str:
    name, value = name_text(fork.test.feature), row[fork.test.feature]
    fact = f"{name} is {'missing' if value is None else value_text(value)}"
    if visit.by is fork.test:
        return fact
    fact += "" if value is None else ", unseen here"
    if isinstance(visit.by, Surrogate):
        other = visit.by.test.feature
        return f"{fact}, and surrogate {name_text(other)} is {value_text(row[other])}"
    return f"{fact}, so it stops" if visit.route == "stay" else fact


def _working(explanation: RowExplanation) -> Working:
    tree, steps = explanation._tree, explanation.steps
    schema, texts = tree.schema, derived(tree, predictions_text)
    ends = [i for i, step in enumerate(steps) if step.answers]
    spread = len(ends) > 1
    answer = prediction_text(explanation.prediction, schema, derived(tree, mean_digits))
    title = f"{name_text(schema.target.name)} = {answer}"
    if schema.classes:
        odds = zip(schema.classes, explanation.probabilities, strict=True)
        title += f" ({', '.join(f'{value_text(k)} {percent_text(p)}' for k, p in odds if p)})"
    weighted, classes = derived(tree, is_weighted), count_columns(tree.root, schema)
    has_rows = weighted or not classes
    figures = [*["rows"] * has_rows, *(classes.values() or ["mean"])]
    rows = [
        (
            str(step.number),
            step.branch,
            step.because,
            *[percent_text(step.share)] * spread,
            *[str(step.node.rows)] * has_rows,
            *(count_cells(step.node.counts, classes) or [texts[step.number]]),
        )
        for step in steps
    ]
    notes = []
    if spread:
        notes.append("The row is spread by weight, and the nodes marked * answer for their shares.")
    if not steps[-1].node.weight:
        notes.append("No training row came this way, so the node above answers.")
    if weighted:
        notes.append(f"The {'counts and probabilities' if classes else 'means'} are weighted.")
    if schema.costs.alter_priors:
        notes.append("The counts are weighed by the tree's priors and losses.")
    header = ("node", "branch", "because", *["share"] * spread, *figures)
    return Working((title,), header, tuple(rows), (1, 2), tuple(ends), tuple(notes))
