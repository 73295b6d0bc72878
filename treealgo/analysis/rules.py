"""A tree as if-then rules."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

from attrs import field, frozen

from treealgo.analysis.clauses import (
    Clause,
    Clauses,
    clauses_text,
    fate_lines,
    gaps_text,
    merged_paths,
    unseen_text,
    ways_out,
)
from treealgo.analysis.journey import journey, read_row
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, derived, walk
from treealgo.prediction.answers import answers
from treealgo.rounding import TIE
from treealgo.wording.tallies import predictions_text, rows_text
from treealgo.wording.values import count_text, name_text, percent_text
from treealgo.wording.weighting import has_priors, is_weighted

__all__ = ["Clause", "Rule", "Rules", "rules"]


@frozen
class Rule:
    """If a row passes every one of `clauses`, then `prediction`.

    `node` is the number that `apply` gives such rows. `support` is their share of the training
    weight. `probabilities` follow `tree.classes`, and `confidence` is that of the prediction.
    Regression has neither.
    """

    clauses: tuple[Clause, ...]
    prediction: Any
    support: float
    confidence: float | None
    probabilities: tuple[float, ...]
    node: int
    _tree: Tree = field(eq=False, repr=False)

    def match(self, row: Any) -> float:
        """How much of a row the rule covers: 0 or 1, or a part where the tree spreads gaps."""
        return _ends(self._tree, row).get(self.node, 0.0)

    def __str__(self) -> str:
        target = name_text(self._tree.schema.target.name)
        prediction = derived(self._tree, predictions_text)[self.node]
        lines = [f"IF {_premise(self)} THEN {target} = {prediction}  ({_figures(self)})"]
        lines += [f"   {line}" for line in fate_lines(self.clauses, self._tree.schema)]
        return "\n".join(lines)


@frozen(repr=False)
class Rules(Sequence[Rule]):
    """A sequence of rules, one for each leaf, in the order of `leaves`.

    Some trees stop a row at a fork if it has a gap or an unseen level. `fallbacks` has a rule for
    each such fork. With them, the matches of any row add up to 1.
    """

    _rules: tuple[Rule, ...]
    fallbacks: tuple[Rule, ...]

    def matching(self, row: Any) -> list[tuple[Rule, float]]:
        """The rules that cover a row, fallbacks included, each with its share of the row."""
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
            "if_missing": [gaps_text(rule.clauses) for rule in rules],
            "if_unseen": [unseen_text(rule.clauses, rule._tree.schema) for rule in rules],
            "fallback": [position >= len(self) for position in range(len(rules))],
        }
        if not _counts_rows(self[0]._tree):
            columns["rows"] = [_rows(rule) for rule in rules]
            columns["weighted"] = [True] * len(rules)
        return columns

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule, ...]: ...
    def __getitem__(self, index: int | slice) -> Rule | tuple[Rule, ...]:
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        heading = ["Fallbacks:"] if self.fallbacks else []
        return "\n".join(map(str, (*self, *heading, *self.fallbacks)))

    def _all(self) -> tuple[Rule, ...]:
        return self._rules + self.fallbacks


def rules(tree: Tree) -> Rules:
    """The tree as if-then rules that are mutually exclusive and complete.

    Each rule has one clause for each column that its path tests, however often it does.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["no", "yes", "yes", "no"])
    >>> [str(rule.clauses[0]) for rule in ta.rules(tree)]
    ['x <= 1.5', '1.5 < x <= 3.5', 'x > 3.5']
    """
    found = list(_rules(tree))
    return Rules(
        tuple(rule for node, rule in found if not node.children),
        tuple(rule for node, rule in found if node.children),
    )


def _rules(tree: Tree) -> Iterator[tuple[AnyNode, Rule]]:
    table = derived(tree, answers)
    for number, (node, path) in enumerate(merged_paths(tree)):
        clauses = _staying(tree, node, path) if isinstance(node, Fork) else path
        if clauses is None:
            continue
        weight = node.weight - sum(child.weight for child in node.children)
        support = weight / (tree.root.weight or 1) if weight > node.weight * TIE else 0.0
        odds = tuple(table[number].tolist()) if tree.classes else ()
        sure = odds[tree.classes.index(node.prediction)] if odds else None
        rule = Rule(tuple(clauses.values()), node.prediction, support, sure, odds, number, tree)
        yield node, rule


def _staying(tree: Tree, fork: Fork, path: Clauses) -> Clauses | None:
    """The clauses of the rows that stop at a fork, if any can."""
    if "stay" not in (fork.missing, fork.unseen):
        return None
    clauses = ways_out(fork, tree.schema.feature(fork.test.feature), path)[-1]
    return None if any(clause.is_impossible for clause in clauses.values()) else clauses


def _ends(tree: Tree, row: Any) -> dict[int, float]:
    visits = journey(tree, read_row(tree, row))
    return {visit.number: visit.share for visit in visits if visit.route == "stay"}


def _figures(rule: Rule) -> str:
    """Support and confidence, and the rows too where those are not shares of the rows."""
    tree, node = rule._tree, derived(rule._tree, _nodes)[rule.node]
    weighted = "weighted " if derived(tree, is_weighted) else ""
    text = f"{weighted}support {percent_text(rule.support)}"
    if rule.confidence is not None:
        text += f", {weighted}confidence {percent_text(rule.confidence)}"
        text += " under the priors" if has_priors(tree) else ""
    if _counts_rows(tree):
        return text
    return f"{text}; {count_text(_rows(rule), 'row') if node.children else rows_text(tree, node)}"


def _counts_rows(tree: Tree) -> bool:
    return not derived(tree, is_weighted) and not has_priors(tree)


def _rows(rule: Rule) -> int:
    """The training rows that end at a rule's node."""
    node = derived(rule._tree, _nodes)[rule.node]
    return max(node.rows - sum(child.rows for child in node.children), 0)


def _nodes(tree: Tree) -> list[AnyNode]:
    return list(walk(tree))


def _premise(rule: Rule) -> str:
    return clauses_text(rule.clauses) or "true"
