"""Some rows as the node that policies see: its sums, its value, its risk and its path."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from attrs import astuple, evolve, frozen

from treealgo.arrays import Array, Floats, Ints, read_only
from treealgo.contracts import LeafModel, Nodes, PathState, RawRows, Rows
from treealgo.contracts.asking import ask, ask_each, naming_errors, overrides
from treealgo.contracts.leaf_model import ask_losses
from treealgo.contracts.nodes import Roots
from treealgo.contracts.statistic import STATS, dense, is_opaque
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError
from treealgo.leaf_models.choosing import judge_of, own_leaf
from treealgo.model.schema import Output, plain_output
from treealgo.model.targets import by_target, class_slices
from treealgo.rounding import TIE, VOTE_TOLERANCE
from treealgo.testing.plain.rows import Subset
from treealgo.testing.plain.weighing import alter_priors

T = TypeVar("T")

_KEY_STEP = 0x9E3779B97F4A7C15


def _once(function: Callable[[Subset], T]) -> Callable[[Subset], T]:
    """Work a thing out only once for each subset."""

    @wraps(function)
    def remembered(rows: Subset) -> T:
        if function not in rows.known:
            rows.known[function] = function(rows)
        result: T = rows.known[function]
        return result

    return remembered


@_once
def as_node(rows: Subset) -> Nodes:
    """A batch of one node."""
    node = _with_risk(rows)
    scale = np.fmax(rows.algorithm.criterion.scale(node), 0) if rows.features else 0
    return evolve(node, tolerance=node.tolerance + TIE * scale)


def as_nodes(subsets: Sequence[Subset], view: Callable[[Subset], Nodes] = as_node) -> Nodes:
    """A batch of some nodes of one depth."""
    nodes = list(map(view, subsets))
    if len(nodes) == 1:
        return nodes[0]
    roots, *arrays, _, _ = zip(*(astuple(node, recurse=False) for node in nodes), strict=True)
    joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in arrays]
    joined += [_Lineage(subsets, has_values=view is not as_bare_node), np.arange(len(nodes))]
    return Nodes(roots[0], *joined)


@_once
def as_bare_node(rows: Subset) -> Nodes:
    """The node as its leaf model sees it, before it has a value, a risk or a tolerance."""
    sample = rows.sample
    table = measure(rows).sum(0)[None]
    impurity = rows.algorithm.criterion.impurity(table)
    key = 1 + rows.algorithm.seed
    for branch in rows.path:
        key = (key * _KEY_STEP + branch + 1) % 2**64
    root_risk = np.nan if rows is rows.root else risk_of(rows.root)
    is_regression = not sample.schema.classes
    return Nodes(
        Roots.of([sample.schema], [len(sample)], [float(sample.weights.sum())], [root_risk]),
        tree=np.array([0]),
        tables=table,
        counts=np.array([rows.counts]),
        risk=np.array([np.nan]),
        impurity=np.array([np.nan] if impurity is None else impurity, float),
        pure=np.array([_is_pure(rows)]),
        tolerance=np.array([rows.algorithm.tolerance], float),
        depth=np.array([len(rows.path)]),
        key=np.array([key], np.uint64),
        magnitudes=np.abs(measure(rows)[:, STATS]).sum(0)[None],
        mean=np.array([rows.mean]) if is_regression else None,
        squared_error=np.array([rows.weight @ (rows.y - rows.mean) ** 2])
        if is_regression
        else None,
        adjusted_counts=sample.schema.costs.adjusted(np.array([rows.counts])),
        lineage=_Lineage([rows], has_values=False),
        place=np.array([0]),
    )


@_once
def _with_risk(rows: Subset) -> Nodes:
    node = as_bare_node(rows)
    criterion = rows.algorithm.criterion
    risk = np.array([risk_of(rows)])
    impurity = node.impurity
    if (
        np.isnan(impurity[0])
        and criterion.raw
        and rows.leaf.raw
        and rows.leaf == own_leaf(criterion)
    ):
        impurity = risk / node.weight
    roots = evolve(node._roots, risk=[risk_of(rows.root)])
    return evolve(node, roots=roots, risk=risk, impurity=impurity, lineage=_Lineage([rows]))


def value_of(rows: Subset) -> Floats:
    """What the leaf model gives the node: a number, or a vector."""
    for each in rows.descent_to(value_of):
        values = ask_each(each.leaf.value, as_bare_node(each))
        is_shaped = values.ndim in (1, 2) and len(values) == 1 and values.size
        if not (is_shaped and values.dtype.kind in "biuf" and np.isfinite(values).all()):
            raise PolicyError(
                f"{each.leaf!r} gave {values!r} to a node whose sums are "
                f"{as_bare_node(each).stats[0]}. It must give each node a finite number or vector."
            )
        each.known[value_of] = values[0].astype(float)
    value: Floats = rows.known[value_of]
    return value


@_once
def output_of(rows: Subset) -> Output:
    """What kind of thing the node's value is."""
    schema = rows.sample.schema
    value = value_of(rows)
    name = rows.leaf._name
    if name and schema.output.model == name:  # The model named its outputs, or a tree has them.
        return schema.output
    if value.ndim == 0:
        return Output("number", model=name)
    plain = plain_output(schema.targets)
    if len(value) == len(schema.classes or plain.names):
        return evolve(plain, model=name)
    return Output("vector", tuple(range(len(value))), name)


def predict(rows: Subset) -> Any:
    """The node's `prediction`. Of classes, that is the earliest with the least expected loss."""
    schema = rows.sample.schema
    value = value_of(rows)
    if output_of(rows.root).kind != "class":
        return tuple(value.tolist()) if value.ndim else float(value)
    labels = []
    for target, own in zip(schema.targets, class_slices(schema.targets), strict=True):
        loss = np.array(schema.costs.loss or 1 - np.eye(len(target.levels)))
        risks = value[own] @ loss
        labels.append(target.levels[(risks <= risks.min() + VOTE_TOLERANCE * loss.max()).argmax()])
    return labels[0] if len(labels) == 1 else tuple(labels)


def judge_for(rows: Subset) -> LeafModel | None:
    """The model whose loss applies to the node's value, if any does."""
    return judge_of(rows.leaf, output_of(rows.root))


@_once
def risk_of(rows: Subset) -> float:
    """The total loss of the node's own value, row by row. It is NaN if there is no telling."""
    if judge_for(rows):
        return total_loss(rows, value_of(rows))
    if overrides(rows.leaf, LeafModel, "risk"):
        node = evolve(as_bare_node(rows), lineage=_Lineage([rows]))
        return float(ask(rows.leaf.risk, node, float)[0])
    return np.nan


def total_loss(rows: Subset, value: Floats) -> float:
    """What it costs to give these rows a value."""
    factors = rows.sample.schema.costs.prior_factors
    weight = rows.weight if factors is None else rows.weight * np.take(factors, rows.y)
    return float(weight @ losses(rows, np.repeat([value], len(rows.row), 0)))


def losses(rows: Subset, values: Floats) -> Floats:
    """The loss of each row, if it gets its own entry of `values`."""
    judge = judge_for(rows)
    assert judge is not None
    root_stats = as_bare_node(rows.root).stats.repeat(len(rows.row), 0)
    shown = Rows(rows.y, _with_output(rows.root), rows.row.view(), None, root_stats=root_stats)
    return ask_losses(judge, shown, read_only(values))


@_once
def _with_output(root: Subset) -> Sample:
    return evolve(root.sample, schema=evolve(root.sample.schema, output=output_of(root)))


def state_of(rows: Subset, policy: PathState, *, has_value: bool = True) -> Array:
    """The state of the path to a node. No other path has a part in it, not even a sibling's."""
    for each in rows.descent_to(policy):
        view = _with_risk if has_value or each is not rows else as_bare_node
        with naming_errors(policy):
            each.known[policy] = _handed_down(each, policy, view)
    state: Array = rows.known[policy]
    return state


def _handed_down(rows: Subset, policy: PathState, view: Callable[[Subset], Nodes]) -> Array:
    """The state of a root, or of a node whose parent's is known, as a batch of one."""
    if (family := rows.family) is None:
        return np.array(policy.init(view(rows)))
    children = [child for child in family.children if len(child.row)]
    place = children.index(rows)
    if family.is_cut:  # The first child that has rows stands in for a side that has none.
        shown = max(2, family.children.index(children[-1]) + 1)
        children = [child if len(child.row) else children[0] for child in family.children[:shown]]
        place = family.children.index(rows)
    if len(children) == 1:
        children *= 2
    state = read_only(copy.deepcopy(family.parent.known[policy]))
    below = np.array(policy.update(state, np.array([family.feature]), list(map(view, children))))
    return below if below.ndim == state.ndim else below[place]


@frozen(eq=False)
class _Lineage:
    """Answers what else a policy asks about a batch of nodes, each from its own rows and path."""

    subsets: Sequence[Subset]
    has_values: bool = True

    def value(self, nodes: Nodes) -> Floats:
        if not self.has_values:
            raise PolicyError("These nodes have no value yet. Read `nodes.parent.value`.")
        return read_only(np.array([value_of(rows) for rows in self._of(nodes)]))

    def parent(self, nodes: Nodes) -> Nodes | None:
        parents = [rows.family.parent for rows in self._of(nodes) if rows.family]
        return as_nodes(parents, _with_risk) if parents else None

    def raw(self, nodes: Nodes) -> Iterator[RawRows]:
        if not self.subsets[0].leaf.raw:
            raise PolicyError("There are no raw rows here. A leaf model must declare `raw=True`.")
        return map(_raw_rows, self._of(nodes))

    def raw_together(self, nodes: Nodes) -> tuple[Array, Floats, Ints]:
        y, weights = zip(*((rows.y, rows.weights) for rows in self.raw(nodes)), strict=True)
        return np.concatenate(y), np.concatenate(weights), np.cumsum([0, *map(len, y)])

    def state(self, nodes: Nodes, policy: PathState) -> Array:
        states = [state_of(rows, policy, has_value=self.has_values) for rows in self.subsets]
        return np.concatenate(states)

    def _of(self, nodes: Nodes) -> list[Subset]:
        return [self.subsets[place] for place in nodes._place]


def _raw_rows(rows: Subset) -> RawRows:
    """In the order of their targets, then of their weights, and then of their side columns."""
    side = rows.sample.side
    keys = [cells.values[rows.row] for cells in side.values()]
    order = np.lexsort([*keys, rows.weight, *by_target(rows.y)[::-1]])
    return RawRows(rows.y[order], rows.weight[order], side=side, row=rows.row[order])


@_once
def measure(rows: Subset) -> Floats:
    """What each row adds to a table: its statistic times its weight, its weight, and 1."""
    weight = rows.weight * alter_priors(rows.sample)[rows.row]
    return np.column_stack([_vectors(rows) * weight[:, None], rows.weight, np.ones(len(weight))])


def _vectors(rows: Subset) -> Floats:
    """The statistic of each row."""
    centre = None if rows.sample.schema.classes else np.full(rows.y.shape, rows.mean)
    shown = Rows(rows.y, rows.sample, rows.row.view(), centre)
    return dense(rows.algorithm.criterion.statistic.measure(shown), len(rows.row))


def _is_pure(rows: Subset) -> bool:
    """Whether the rows are alike in all that the criterion sees of them."""
    criterion = rows.algorithm.criterion
    statistic = criterion.statistic
    seen = [_vectors(rows)] if is_opaque(statistic) or statistic.side else [rows.y]
    if criterion.raw:
        seen += [rows.y, *(rows.sample.side[name].values[rows.row] for name in statistic.side)]
    return all((each == each[0]).all() for each in seen)
