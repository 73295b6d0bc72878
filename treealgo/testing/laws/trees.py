"""What must be true of a tree and the rows that it was grown on."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve
from toolz import frequencies

from treealgo.contracts import Algorithm, Selector
from treealgo.contracts.algorithm import side_columns, stop_of
from treealgo.contracts.asking import ask, overrides
from treealgo.contracts.stop import acts, alternatives
from treealgo.data.matching import read_sample_like
from treealgo.errors import TreeAlgoError
from treealgo.model.conditions import Groups, Intervals, Test, Threshold
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.reasons import EMPTY, INSEPARABLE
from treealgo.model.tree import Tree, walk
from treealgo.prediction.predict import apply
from treealgo.stopping import pure
from treealgo.testing.laws.comparing import probabilities, value_scales
from treealgo.testing.laws.law import ROUNDING, Inapplicable, close
from treealgo.testing.laws.missing import fault_in_routes
from treealgo.testing.plain.choice import appraise, blame, is_inseparable, search, shortlist
from treealgo.testing.plain.nodes import as_node, judge_for, predict, risk_of, value_of
from treealgo.testing.plain.routing import as_candidate, is_recounted, meets, place, visit
from treealgo.testing.plain.rows import Subset
from treealgo.testing.plain.views import as_splits
from treealgo.testing.plain.weighing import drop_ignored

TreeLaw: TypeAlias = Callable[[Tree, Subset], None]


def training_rows(tree: Tree, algorithm: Algorithm, X: Any, y: Any, weights: Any) -> Subset:
    """The rows that a tree's figures come from: not those that the algorithm ignores or keeps back.

    But an honest pruner refits the tree on the rows that it kept back. The figures tell which.
    """
    sample = read_sample_like(tree.schema, X, y, weights=weights, side=side_columns(algorithm))
    sample = drop_ignored(sample, algorithm)
    held_out = []
    for pruner in reversed(algorithm.prune):
        if (reserved := pruner.reserve(sample)) is not None and reserved.any():
            held_out.append(
                evolve(Subset.whole(sample.take(reserved), algorithm), is_held_out=True)
            )
            sample = sample.take(~reserved)
    grown_on = Subset.whole(sample, algorithm)
    return max(grown_on, *held_out, key=partial(_fit, tree)) if held_out else grown_on


def _fit(tree: Tree, root: Subset) -> int:
    """How many of the laws about a tree's figures hold for these rows."""
    held = 0
    for law in weight_conservation, predictions, risk_is_loss:
        with suppress(AssertionError, Inapplicable, TreeAlgoError):
            law(tree, root)
            held += 1
    return held


def partition_completeness(tree: Tree, root: Subset) -> None:
    """At every fork, each value has exactly one way on, and prediction takes it."""
    nodes = list(walk(tree))
    for fork in (node for node in nodes if isinstance(node, Fork)):
        conditions = len(fork.test.conditions())
        count = len(fork.children)
        if count < 2 or count != conditions + (fork.missing == conditions):
            raise AssertionError(
                f"{fork} has {conditions} conditions and missing values go to {fork.missing}."
            )
        routes = [fork.missing, fork.unseen, *(to for s in fork.surrogates for to in s.branches)]
        if strays := set(routes) - {"spread", "stay", *range(count)}:
            raise AssertionError(f"{fork} sends rows to a branch {strays.pop()!r}, which it lacks.")
        for test in (fork.test, *(surrogate.test for surrogate in fork.surrogates)):
            _check_conditions(test, root.features[test.feature].values)
    for row, end in enumerate(apply(tree, root.sample)):
        node = _follow(tree.root, evolve(root, row=np.array([row])))
        is_spread = isinstance(node, Fork) and "spread" in (node.missing, node.unseen)
        if not any(nodes[end] is each for each in (walk(node) if is_spread else [node])):
            raise AssertionError(f"Row {row} belongs at {node}, and apply gives {nodes[end]}.")


def weight_conservation(tree: Tree, root: Subset) -> None:
    """Each node records the rows and weight that reach it, missing values going by the policy."""
    recounted = is_recounted(tree, root.given)
    for name, node, rows in visit(tree, root):
        for what, recorded, found in (
            ("weight", node.weight, rows.weight.sum()),
            ("counts", node.counts, rows.counts),
            ("rows", node.rows, len(rows.row)),
        ):
            if not close(recorded, found):
                raise AssertionError(
                    f"{name} records {what}={recorded}, and the rows that reach it, "
                    f"{_listed(rows)}, give {np.array(found).tolist()}."
                )
        if isinstance(node, Fork) and (fault := fault_in_routes(node, rows, recounted)):
            raise AssertionError(f"{name} {fault}.")


def predictions(tree: Tree, root: Subset) -> None:
    """Each node predicts what the leaf model makes of its own rows and its path."""
    margin = ROUNDING * value_scales(tree, root)["prediction"]
    for name, node, rows in visit(tree, root):
        if not len(rows.row):
            continue
        own = predict(rows)
        if tree.schema.output.kind != "class":
            is_right = np.abs(np.subtract(node.prediction, own)).max() <= margin
        elif is_right := node.prediction == own:
            recorded = probabilities(node, tree.schema)
            if not close(recorded, value_of(rows), 1):
                raise AssertionError(f"{name} has probabilities {recorded}, not {value_of(rows)}.")
        if not is_right:
            raise AssertionError(f"{name} predicts {node.prediction!r}, and not {own!r}.")


def risk_is_loss(tree: Tree, root: Subset) -> None:
    """Each node's risk is the weighted sum of the losses of its rows."""
    if not judge_for(root):
        raise Inapplicable("The leaf model has no loss.")
    scale = value_scales(tree, root)["risk"]
    for name, node, rows in visit(tree, root):
        if len(rows.row) and (node.risk is None or not close(node.risk, risk_of(rows), scale)):
            raise AssertionError(
                f"{name} has risk {node.risk}, and the losses of its rows, {_listed(rows)}, add up "
                f"to {risk_of(rows)}."
            )


def shortlist_honoured(tree: Tree, root: Subset) -> None:
    """Before pruning, no fork tests a feature that the selector left out at that node."""
    selector = root.algorithm.selector
    if not overrides(selector, Selector, "shortlist"):
        raise Inapplicable("The selector has no shortlist.")
    for name, fork, rows in visit(tree, root):
        if isinstance(fork, Fork) and fork.test.feature not in (listed := shortlist(rows)):
            raise AssertionError(f"{name} is {fork}, where {selector!r} lists only {listed}.")


def purity(tree: Tree, root: Subset) -> None:
    """Each leaf is pure, inseparable or stopped by a named rule, and its reason is true."""
    if root.is_held_out:
        raise Inapplicable(
            "The tree was refitted on other rows than those that stopped its growth."
        )
    for name, node, rows in visit(tree, root):
        if isinstance(node, Leaf) and not _is_true(node.reason, rows):
            raise AssertionError(
                f"{name} is a leaf for the reason {node.reason!r}, which does not hold for its "
                f"rows, {_listed(rows)}."
            )


def stopping_honoured(tree: Tree, root: Subset) -> None:
    """Before pruning, no fork is one that a stopping rule would have prevented."""
    algorithm = root.algorithm
    # A leaf model judged the branches in their own order, which a selector may since have changed.
    may_be_mirrored = overrides(algorithm.selector, Selector, "mirrors")
    rules = alternatives(algorithm.stop if may_be_mirrored else stop_of(algorithm))
    forks: list[tuple[float, str, int]] = []
    for name, fork, rows in visit(tree, root):
        if not isinstance(fork, Fork):
            continue
        split = as_candidate(fork, rows)
        gain = 0.0
        if acts(algorithm.stop, "after") or acts(algorithm.stop, "budget"):
            _, allowed = search(rows, split.feature)
            _, gain = appraise(split, max(allowed, 1))
        shown = as_splits([split], score=[fork.score or 0.0], gain=[gain])
        for rule in rules:
            if ask(rule.before, as_node(rows), bool)[0] or ask(rule.forbids, shown, bool)[0]:
                raise AssertionError(f"{name} is {fork}, which {rule!r} does not allow.")
        budget, blamed = min((float(rule.budget(shown)[0]), repr(rule)) for rule in rules)
        forks.append((budget, blamed, len(fork.children)))
    # The forks with the tightest budgets have the best chance if they were made first.
    leaves = 1
    for budget, blamed, children in sorted(forks):
        leaves += children - 1
        if leaves > budget:
            raise AssertionError(f"The tree has a fork that {blamed} would have refused:\n{tree}")


def _listed(rows: Subset) -> str:
    return np.array2string(rows.row, separator=", ", threshold=30)


def _check_conditions(test: Test, cells: list[Any]) -> None:
    if isinstance(test, Groups):
        shared = [k for k, n in frequencies(sum(test.groups, ())).items() if n > 1]
        if shared or not all(test.groups):
            raise AssertionError(f"{test} has an empty group, or a level in two groups.")
        return
    cuts = (test.value,) if isinstance(test, Threshold) else ()
    for value in {*cells, *(test.cuts if isinstance(test, Intervals) else cuts)} - {None}:
        if (met := sum(meets(value, condition) for condition in test.conditions())) != 1:
            raise AssertionError(f"{value!r} meets {met} of the conditions of {test}.")


def _follow(node: AnyNode, row: Subset) -> AnyNode:
    """The node where one row ends, or is spread."""
    while isinstance(node, Fork):
        [branch] = place(node, row)
        unplaced = node.missing if row.bin(node.test.feature)[0] < 0 else node.unseen
        route = branch if branch >= 0 else unplaced
        if isinstance(route, str):
            break
        node = node.children[route]
    return node


def _is_true(reason: str, rows: Subset) -> bool:
    algorithm = rows.algorithm
    if reason == EMPTY or not len(rows.row):
        return bool(reason) and not len(rows.row)
    # Where `grow` estimated the bins, its candidates are not known.
    exact = [name for name, each in rows.features.items() if not each.is_estimated]
    if reason == INSEPARABLE:
        return is_inseparable(rows, exact)
    if rows.row_weight and reason == blame(rows):
        return all(search(rows, name)[0] is None for name in shortlist(rows) if name in exact)
    rules = {repr(rule): rule for rule in (pure(), *alternatives(algorithm.stop))}
    if (rule := rules.get(reason)) and not any(
        acts(rule, at) for at in ("forbids", "after", "budget")
    ):
        return bool(ask(rule.before, as_node(rows), bool)[0])
    others = blame(rows), repr(algorithm.criterion), repr(algorithm.selector)
    return reason in (*rules, *others) or bool(reason and algorithm.prune)
