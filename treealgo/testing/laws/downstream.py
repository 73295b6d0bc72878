"""A law about what the rest of the toolkit makes of a tree."""

import warnings
from typing import Any

from attrs import evolve

from treealgo import edits, stopping
from treealgo.analysis.cp_table import cp_table
from treealgo.analysis.explain import explain
from treealgo.analysis.importance import importances
from treealgo.contracts import Algorithm, Nodes
from treealgo.errors import TreeAlgoWarning
from treealgo.model.tree import Tree
from treealgo.post_pruning import prune
from treealgo.testing.laws.comparing import require_same
from treealgo.testing.laws.law import law
from treealgo.testing.laws.questions import read_root
from treealgo.testing.table import Table


@stopping.before
def never(nodes: Nodes) -> Any:
    return nodes.depth < 0


@law
def idle_rule(algorithm: Algorithm, table: Table) -> None:
    """A rule of one's own that never fires changes neither the tree nor anything made from it."""
    plain = _results(table.grow(algorithm), table)
    with_rule = _results(table.grow(evolve(algorithm, stop=algorithm.stop | never)), table)
    for job, expected in plain.items():
        if isinstance(expected, Tree):
            names = f"From {job} with the rule", "Without it"
            require_same(with_rule[job], expected, read_root(algorithm, table), names)
        elif with_rule[job] != expected:
            raise AssertionError(
                f"With the rule, {job} gives\n{with_rule[job]}\nand without it\n{expected}"
            )


def _results(tree: Tree, table: Table) -> dict[str, Any]:
    rows: dict[str, Any] = {"X": table.X, "y": table.y, "weights": table.weights}
    with warnings.catch_warnings(action="ignore", category=TreeAlgoWarning):
        results = {
            "grow": tree,
            "importances": importances(tree),
            "explain": str(explain(tree, **rows)),
            "refit": edits.refit(tree, **rows),
        }
        if tree.root.risk is not None:  # These refuse a leaf model that has no loss.
            results |= {"cp_table": cp_table(tree), "prune": prune(tree, "collapse", **rows)}
    return results
