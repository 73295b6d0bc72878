"""What must be true of a tree and the rows that it was grown on."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from toolz import frequencies

from treealgo.contracts import Algorithm, Splits
from treealgo.contracts.stop import verdicts
from treealgo.data.matching import read_sample_like
from treealgo.data.sample import Sample
from treealgo.engine.choice import INSEPARABLE, forbidder
from treealgo.engine.freeze import EMPTY
from treealgo.model.conditions import Groups, Intervals, Test, Threshold
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.tree import Tree, walk
from treealgo.prediction.predict import apply
from treealgo.stopping import pure
from treealgo.testing.laws.gaps import misplaces_gaps
from treealgo.testing.laws.law import ROUNDING, close
from treealgo.testing.plain.candidates import candidates
from treealgo.testing.plain.choice import as_winner, offer
from treealgo.testing.plain.routing import as_plan, is_recounted, meets, values, visits
from treealgo.testing.plain.rows import Subset

TreeLaw: TypeAlias = Callable[[Tree, Subset], None]


def training_rows(tree: Tree, algorithm: Algorithm, X: Any, y: Any, weights: Any) -> Subset:
    """The rows that growth saw: not those that the algorithm ignores, or keeps for pruning."""
    side = algorithm.criterion.statistic.side
    sample: Sample = read_sample_like(tree.schema, X, y, weights=weights, side=side)
    if (ignored := algorithm.missing.ignores(sample)) is not None and not ignored.all():
        sample = sample.take(~ignored)
    for pruner in reversed(algorithm.prune):
        if (reserved := pruner.reserve(sample)) is not None:
            sample = sample.take(~reserved)
    return Subset.whole(sample, algorithm)


def partition_completeness(tree: Tree, root: Subset) -> None:
    """At every fork, each value has exactly one way on, and prediction takes it."""
    columns, nodes = values(root.setting.sample), list(walk(tree))
    for fork in (node for node in nodes if isinstance(node, Fork)):
        conditions, count = len(fork.test.conditions()), len(fork.children)
        if count < 2 or count != conditions + (fork.missing == conditions):
            raise AssertionError(
                f"{fork} has {conditions} conditions and gaps go to {fork.missing}."
            )
        routes = [fork.missing, fork.unseen, *(to for s in fork.surrogates for to in s.branches)]
        if strays := set(routes) - {"spread", "stay", *range(count)}:
            raise AssertionError(f"{fork} sends rows to a branch {strays.pop()!r}, which it lacks.")
        for test in (fork.test, *(surrogate.test for surrogate in fork.surrogates)):
            _check_conditions(test, columns[test.feature])
    for row, end in enumerate(apply(tree, root.setting.sample)):
        node = _follow(tree.root, {name: cells[row] for name, cells in columns.items()})
        if not any(nodes[end] is each for each in (walk(node) if _spreads(node) else [node])):
            raise AssertionError(f"Row {row} belongs at {node}, and apply gives {nodes[end]}.")


def weight_conservation(tree: Tree, root: Subset) -> None:
    """Each node records the rows and the weight that reach it, gaps going as the policy says."""
    columns = values(root.setting.sample)
    recounted = is_recounted(tree, root.setting.algorithm)
    for name, node, rows in visits(tree, root):
        counts = [rows.weight[rows.y == k].sum() for k in range(len(tree.classes))]
        for what, recorded, found in (
            ("weight", node.weight, rows.weight.sum()),
            ("counts", node.counts, counts),
            ("rows", node.rows, len(rows.row)),
        ):
            if not close(recorded, found):
                raise AssertionError(
                    f"{name} records {what}={recorded}, and the rows that reach it, "
                    f"{_listed(rows)}, give {np.array(found).tolist()}."
                )
        if not isinstance(node, Fork):
            continue
        if fault := misplaces_gaps(node, rows, columns[node.test.feature], recounted):
            raise AssertionError(f"{name} {fault}.")


def predictions(tree: Tree, root: Subset) -> None:
    """Each node predicts what its own rows suggest."""
    for name, node, rows in visits(tree, root):
        if len(rows.row) and not _suggest(rows, node.prediction):
            own = rows.leaf.prediction
            raise AssertionError(f"{name} predicts {node.prediction!r}, and not {own!r}.")


def purity(tree: Tree, root: Subset) -> None:
    """Each leaf is pure, inseparable or stopped by a named rule, and its reason is true."""
    for name, node, rows in visits(tree, root):
        if isinstance(node, Leaf) and not _is_true(node.reason, rows):
            raise AssertionError(
                f"{name} is a leaf for the reason {node.reason!r}, which does not hold for its "
                f"rows, {_listed(rows)}."
            )


def stopping_honoured(tree: Tree, root: Subset) -> None:
    """No fork is one that a stopping rule would have prevented."""
    algorithm, columns = root.setting.algorithm, values(root.setting.sample)
    added: list[tuple[float, int, str]] = []
    for name, fork, rows in visits(tree, root):
        if not isinstance(fork, Fork):
            continue
        splits = _as_scored(fork, rows, columns[fork.test.feature])
        for rule in algorithm.stop.alternatives:
            if verdicts(rule, "before", rows.node)[0] or verdicts(rule, "forbids", splits)[0]:
                raise AssertionError(f"{name} is {fork}, which {rule!r} does not allow.")
        budget, blamed = min(
            (float(r.budget(splits)[0]), repr(r)) for r in algorithm.stop.alternatives
        )
        added.append((budget, len(fork.children) - 1, blamed))
    # The forks with the tightest budgets have the best chance if they were made first.
    added.sort()
    for (budget, _, blamed), more in zip(added, accumulate(n for _, n, _ in added), strict=True):
        if 1 + more > budget:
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


def _follow(node: AnyNode, row: dict[Any, Any]) -> AnyNode:
    """The node where a row ends, or is spread."""
    while isinstance(node, Fork):
        route = next(_ways(node, row))
        if isinstance(route, str):
            break
        node = node.children[route]
    return node


def _ways(fork: Fork, row: dict[Any, Any]) -> Iterator[int | str]:
    own = fork.test, range(len(fork.children))
    for test, branches in (own, *((each.test, each.branches) for each in fork.surrogates)):
        pairs = zip(test.conditions(), branches, strict=False)
        yield from (to for condition, to in pairs if meets(row[test.feature], condition))
    yield fork.missing if row[fork.test.feature] is None else fork.unseen


def _spreads(node: AnyNode) -> bool:
    return isinstance(node, Fork) and "spread" in (node.missing, node.unseen)


def _suggest(rows: Subset, prediction: Any) -> bool:
    if rows.setting.sample.schema.classes:
        return bool(prediction == rows.leaf.prediction)
    margin = ROUNDING * np.ptp(rows.y) + 1e-13 * np.abs(rows.y).max()
    return bool(abs(prediction - rows.leaf.prediction) <= margin)


def _is_true(reason: str, rows: Subset) -> bool:
    algorithm, features = rows.setting.algorithm, range(len(rows.codes))
    if reason == EMPTY or not len(rows.row):
        return bool(reason) and not len(rows.row)
    if reason == INSEPARABLE:
        return not any(candidates(rows, feature) for feature in features)
    if rows.row_weight and reason == forbidder(algorithm, slivers=True):
        return all(offer(rows, feature).tried <= 0 for feature in features)
    rules = {repr(rule): rule for rule in (pure(), *algorithm.stop.alternatives)}
    if (rule := rules.get(reason)) and not (rule.acts("forbids") or rule.acts("after")):
        return bool(verdicts(rule, "before", rows.node)[0])
    others = forbidder(algorithm), repr(algorithm.criterion), repr(algorithm.selector)
    return reason in (*rules, *others) or bool(reason and algorithm.prune)


def _as_scored(fork: Fork, rows: Subset, cells: list[Any]) -> Splits:
    """A fork's split as the stopping rules saw it."""
    plan = as_plan(fork, rows, cells)
    best = offer(rows, int(plan.feature[0])) if rows.setting.algorithm.stop.acts("after") else None
    return as_winner(rows, plan, fork.score or 0.0, best.gain if best else 0.0)
