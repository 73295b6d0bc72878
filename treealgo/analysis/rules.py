"""A tree as if-then rules."""

from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.analysis.clauses import (
    Clause,
    Clauses,
    clauses_text,
    fallback_lines,
    merged_paths,
    missing_text,
    split_clauses,
    unseen_text,
)
from treealgo.analysis.listing import Listing
from treealgo.analysis.trace import read_row, trace
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, derived, require_tree, walk
from treealgo.prediction.answers import answers
from treealgo.rounding import at_most
from treealgo.wording.nodes import rows_text
from treealgo.wording.outputs import output_of
from treealgo.wording.values import and_text, count_text, percent_text
from treealgo.wording.weighting import has_priors, is_weighted

__all__ = ["Clause", "Rule", "Rules", "rules"]


@frozen
class Rule:
    """If a row passes every one of `clauses`, then `prediction`.

    - `clauses`: one for each column that the path tests.
    - `prediction`: a class label or a number. For a vector, or several targets, it is a tuple.
    - `support`: the share of the training weight that the rule covers.
    - `confidence`: the probability of the predicted label, a tuple of those for several targets,
      or `None` if the tree predicts numbers.
    - `probabilities`: one for each of `tree.classes`, if the tree predicts labels.
    - `node`: the number that `apply` gives the rows that the rule covers.

    >>> rule = ta.rules(ta.grow({"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "yes"]))[0]
    >>> print(rule)
    IF x <= 1.5 THEN y = no  (support 25%, confidence 100%)
       if missing: x fails
    >>> rule.match({"x": 1})
    1.0
    """

    clauses: tuple[Clause, ...]
    prediction: Any
    support: float
    confidence: float | tuple[float, ...] | None
    probabilities: tuple[float, ...]
    node: int
    _tree: Tree = field(eq=False, repr=False)

    def match(self, row: Any) -> float:
        """How much of a row the rule covers: 0 or 1, or a part where the tree spreads the row.

        `row` is a dict, a sequence, a pandas series or a table of one row.
        """
        return _ends(self._tree, row).get(self.node, 0.0)

    def __str__(self) -> str:
        outcome = output_of(self._tree).statement(self.prediction)
        lines = [f"IF {_premise(self)} THEN {outcome}  ({_figures(self)})"]
        lines += [f"   {line}" for line in fallback_lines(self.clauses, self._tree.schema)]
        return "\n".join(lines)


@frozen(repr=False)
class Rules(Listing[Rule]):
    """A sequence of rules, one for each leaf, in the order of `leaves`.

    Some trees stop a row at a fork if it has a missing value or an unseen level. `fallbacks` has a
    rule for each such fork. With them, the matches of any row add up to 1.

    >>> rules = ta.rules(ta.grow({"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "yes"]))
    >>> [(rule.prediction, share) for rule, share in rules.matching({"x": 3})]
    [('yes', 1.0)]
    >>> rules.table()["if"]
    ['x <= 1.5', 'x > 1.5']
    """

    fallbacks: tuple[Rule, ...]

    def matching(self, row: Any) -> list[tuple[Rule, float]]:
        """The rules that cover a row, fallbacks included, each with its share of the row.

        `row` is a dict, a sequence, a pandas series or a table of one row.
        """
        ends = _ends(self[0]._tree, row)
        return [(rule, ends[rule.node]) for rule in self._all() if rule.node in ends]

    def table(self) -> dict[str, list[Any]]:
        """A row for each rule and then each fallback, as columns for any data frame.

        If weights or priors enter the figures, there are two more columns: `rows` and `weighted`.
        """
        rules = self._all()
        columns: dict[str, list[Any]] = {
            "node": [rule.node for rule in rules],
            "if": [_premise(rule) for rule in rules],
            "then": [rule.prediction for rule in rules],
            "support": [rule.support for rule in rules],
            "confidence": [rule.confidence for rule in rules],
            "if_missing": [missing_text(rule.clauses) for rule in rules],
            "if_unseen": [unseen_text(rule.clauses, rule._tree.schema) for rule in rules],
            "fallback": [position >= len(self) for position in range(len(rules))],
        }
        if not _is_unweighted(self[0]._tree):
            columns["rows"] = [_rows_ending(rule) for rule in rules]
            columns["weighted"] = [True] * len(rules)
        return columns

    def __repr__(self) -> str:
        heading = ["Fallbacks:"] if self.fallbacks else []
        return "\n".join(map(str, (*self, *heading, *self.fallbacks)))

    def _all(self) -> tuple[Rule, ...]:
        return self._items + self.fallbacks


def rules(tree: Tree) -> Rules:
    """Turn a tree into if-then rules that are mutually exclusive and complete.

    Each rule has one clause for each column that its path tests, however often it does.

    - `tree`: the tree to read. The rules give what `predict` gives with it.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "no"])
    >>> [str(rule.clauses[0]) for rule in ta.rules(tree)]
    ['x <= 1.5', '1.5 < x <= 3.5', 'x > 3.5']
    """
    require_tree(tree)
    leaves = []
    fallbacks = []
    for number, (node, path) in enumerate(merged_paths(tree)):
        if not isinstance(node, Fork):
            leaves.append(_make_rule(tree, number, node, path))
        elif (staying := _staying_clauses(tree, node, path)) is not None:
            fallbacks.append(_make_rule(tree, number, node, staying))
    return Rules(tuple(leaves), tuple(fallbacks))


def _make_rule(tree: Tree, number: int, node: AnyNode, clauses: Clauses) -> Rule:
    """The rule for the rows that end at a node, and so reach none of its children."""
    below = sum(child.weight for child in node.children)
    weight = 0.0 if at_most(node.weight, below) else node.weight - below
    output = output_of(tree)
    probabilities = output.probabilities(derived(tree, answers)[number])
    confidences = tuple(probabilities[k] for k in output.places(node.prediction))
    return Rule(
        clauses=tuple(clauses.values()),
        prediction=node.prediction,
        support=weight / (tree.root.weight or 1),
        confidence=confidences[0] if len(confidences) == 1 else confidences or None,
        probabilities=probabilities,
        node=number,
        tree=tree,
    )


def _staying_clauses(tree: Tree, fork: Fork, path: Clauses) -> Clauses | None:
    """The clauses of the rows that stop at a fork, if any can."""
    if "stay" not in (fork.missing, fork.unseen):
        return None
    clauses = split_clauses(fork, tree.schema, path)[-1]
    return None if any(clause.is_impossible for clause in clauses.values()) else clauses


def _ends(tree: Tree, row: Any) -> dict[int, float]:
    visits = trace(tree, read_row(tree, row))
    return {visit.number: visit.share for visit in visits if visit.ends}


def _figures(rule: Rule) -> str:
    """Support and confidence, and the rows too where those are not shares of the rows."""
    tree = rule._tree
    node = derived(tree, _nodes)[rule.node]
    is_smoothed = node.probabilities is not None
    weighted = "weighted " if is_weighted(tree) else ""
    text = f"{weighted}support {percent_text(rule.support)}"
    if rule.confidence is not None:
        confidences = map(percent_text, np.ravel(rule.confidence).tolist())
        text += f", {weighted}confidence {and_text(confidences)}"
        text += f" by {output_of(tree).model}" if is_smoothed else ""
        text += " under the priors" if has_priors(tree) else ""
    if _is_unweighted(tree) and not is_smoothed:
        return text
    if isinstance(node, Fork):
        return f"{text}; {count_text(_rows_ending(rule), 'row')}"
    return f"{text}; {rows_text(tree, node)}"


def _is_unweighted(tree: Tree) -> bool:
    return not is_weighted(tree) and not has_priors(tree)


def _rows_ending(rule: Rule) -> int:
    """The training rows that end at a rule's node."""
    node = derived(rule._tree, _nodes)[rule.node]
    return max(node.rows - sum(child.rows for child in node.children), 0)


def _nodes(tree: Tree) -> list[AnyNode]:
    return list(walk(tree))


def _premise(rule: Rule) -> str:
    return clauses_text(rule.clauses) or "true"
