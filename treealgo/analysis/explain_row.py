"""Why a tree predicts what it does for one row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.analysis.trace import Row, read_row, trace
from treealgo.analysis.worksheet import Worksheet, count_cells, count_columns
from treealgo.model.conditions import Test
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.schema import Schema
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.prediction.answers import answers, decide
from treealgo.wording.conditions import branch_texts
from treealgo.wording.outputs import by_class_text, output_of, predicts_means
from treealgo.wording.routes import can_be_unseen, tested_levels
from treealgo.wording.values import name_text, percent_text, value_text
from treealgo.wording.weighting import is_weighted


@frozen
class Step:
    """A node that a row reaches, whole or in part.

    - `number`, `node`: the node's position in `walk`, and the node itself.
    - `branch`: the branch that leads to it, in words.
    - `because`: what the row holds that sent it there, in words.
    - `share`: how much of the row arrives, up to 1.
    - `answers`: whether the row ends here, so that the node has a part in the prediction.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"])
    >>> step = ta.explain(tree, row={"x": 3}).steps[-1]
    >>> step.branch, step.because, step.answers
    ('x > 2.5', 'x is 3', True)
    """

    number: int
    node: AnyNode
    branch: str
    because: str
    share: float
    answers: bool


@frozen(repr=False)
class RowExplanation:
    """Why a row gets its prediction. It prints as a table of the steps.

    - `prediction`: what `predict` gives the row. For a vector, or several targets, it is a tuple.
    - `probabilities`: one for each of `tree.classes`, if the tree predicts labels.
    - `steps`: every node that the row reaches, in the order of `walk`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"])
    >>> why = ta.explain(tree, row={"x": 3})
    >>> why.prediction, why.probabilities
    ('yes', (0.0, 1.0))
    """

    prediction: Any
    probabilities: tuple[float, ...]
    steps: tuple[Step, ...]
    _tree: Tree = field(eq=False)

    def __repr__(self) -> str:
        return str(_worksheet(self))


def explain_row(tree: Tree, given: Any) -> RowExplanation:
    steps = tuple(_steps(tree, read_row(tree, given)))
    ends = [step for step in steps if step.answers]
    shares = np.array([step.share for step in ends])
    blend = shares @ derived(tree, answers)[[step.number for step in ends]]
    prediction = (
        ends[0].node.prediction if len(ends) == 1 else decide(tree, blend[None]).tolist()[0]
    )
    if isinstance(prediction, list):
        prediction = tuple(prediction)
    return RowExplanation(prediction, output_of(tree).probabilities(blend), steps, tree)


def _steps(tree: Tree, row: Row) -> Iterator[Step]:
    children = derived(tree, child_numbers)
    # For each child of the forks so far, its branch, and why the row went as it did at that fork.
    arrivals = {0: ("all rows", "")}
    for visit in trace(tree, row):
        branch, because = arrivals[visit.number]
        if isinstance(visit.node, Fork):
            reason = _because(visit.node, tree.schema, row, visit.ends)
            for child, label in zip(children[visit.number], branch_texts(visit.node), strict=True):
                arrivals[child] = (label, reason)
            if visit.ends:
                because = f"{because}; {reason}" if because else reason
        yield Step(visit.number, visit.node, branch, because, visit.share, visit.ends)


def _because(fork: Fork, schema: Schema, row: Row, stops: bool) -> str:
    """The values that decided a row's route at a fork."""
    value = row.values[fork.test.feature]
    fact = f"{name_text(fork.test.feature)} is {'missing' if value is None else value_text(value)}"
    if _has_branch_for(fork.test, schema, row):
        return fact
    if value is not None:
        fact += ", unseen here"
    for surrogate in fork.surrogates:
        if _has_branch_for(surrogate.test, schema, row):
            other = surrogate.test.feature
            return f"{fact}, and surrogate {name_text(other)} is {value_text(row.values[other])}"
    return f"{fact}, so it stops" if stops else fact


def _has_branch_for(test: Test, schema: Schema, row: Row) -> bool:
    value = row.values[test.feature]
    column = schema.feature(test.feature)
    if can_be_unseen(test, column):
        return value in tested_levels(test, column)
    return value is not None


def _worksheet(explanation: RowExplanation) -> Worksheet:
    tree = explanation._tree
    output = output_of(tree)
    steps = explanation.steps
    ends = tuple(position for position, step in enumerate(steps) if step.answers)
    classes = count_columns(tree.root, tree.schema)

    title = output.statement(explanation.prediction)
    if explanation.probabilities:
        title += f" ({by_class_text(output.targets, explanation.probabilities, percent_text)})"

    columns = {
        "node": [str(step.number) for step in steps],
        "branch": [step.branch for step in steps],
        "because": [step.because for step in steps],
    }
    if len(ends) > 1:
        columns["share"] = [percent_text(step.share) for step in steps]
    if is_weighted(tree) or not classes:
        columns["rows"] = [str(step.node.rows) for step in steps]
    header = (*columns, *classes.values(), *output.headings())
    rows = tuple(
        (*cells, *count_cells(step.node.counts, classes), *output.cells(step.node.prediction))
        for step, *cells in zip(steps, *columns.values(), strict=True)
    )
    notes = tuple(_notes(explanation))
    return Worksheet((title,), header, rows, words=(1, 2), marked=ends, after=notes)


def _notes(explanation: RowExplanation) -> Iterator[str]:
    tree = explanation._tree
    steps = explanation.steps
    if sum(step.answers for step in steps) > 1:
        yield "The row is spread by weight, and the nodes marked * answer for their shares."
    if not steps[-1].node.weight:
        yield "No training row came this way, so the node above answers."
    if is_weighted(tree):
        yield f"The {_weighted_figures(explanation)} are weighted."
    if tree.schema.costs.alter_priors:
        yield "The counts are weighed by the tree's priors and losses."
    if steps[-1].node.probabilities is not None:
        yield f"The probabilities are those of the leaf model, {output_of(tree).model}."


def _weighted_figures(explanation: RowExplanation) -> str:
    if explanation.probabilities:
        return "counts and probabilities"
    return "means" if predicts_means(explanation._tree) else "training rows"
