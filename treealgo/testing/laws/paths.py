"""A law about the state that passes down each path."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve, field, frozen
from toolz import unique

from treealgo import edits
from treealgo.analysis.explain import explain
from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts import Algorithm, LeafModel, Nodes, PathState, Rows, Splits
from treealgo.errors import DataError, TreeAlgoWarning
from treealgo.growth import grow_many
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.schema import Name, Value
from treealgo.model.tree import Tree
from treealgo.testing.laws.comparing import value_scales
from treealgo.testing.laws.law import ROUNDING, Inapplicable, close, law
from treealgo.testing.laws.questions import made_up_children, read_root
from treealgo.testing.laws.trees import training_rows
from treealgo.testing.plain.choice import choose
from treealgo.testing.plain.nodes import as_node, state_of
from treealgo.testing.plain.routing import visit
from treealgo.testing.plain.rows import Subset
from treealgo.testing.table import Table

_FEW = 4


@law
def path_states(algorithm: Algorithm, table: Table) -> None:
    """A node's state depends on its own path alone, in growth, `grow_many`, `refit` and `explain`.

    It applies to each `PathState` that the algorithm's policies read near the root.
    """
    states = _states_read(read_root(algorithm, table))
    if not states:
        raise Inapplicable("No policy reads a path state.")
    watcher = _Watcher(leaf_of(algorithm))
    algorithm = evolve(algorithm, leaf=watcher, prune=None)
    tree = table.grow(algorithm)
    root = training_rows(tree, algorithm, table.X, table.y, table.weights)
    nodes = [(name, rows) for name, _, rows in visit(tree, root)]
    by_key = {as_node(rows).key[0]: (name, rows) for name, rows in nodes if len(rows.row)}
    deepest = np.argmax([len(rows.path) if len(rows.row) else 0 for _, rows in nodes])
    scale = value_scales(tree, root)["prediction"]
    for job, run in _jobs(tree, algorithm, table, int(deepest)).items():
        watcher.seen.clear()
        with warnings.catch_warnings(action="ignore", category=TreeAlgoWarning):
            run()
        for name, rows, node in _matched(watcher.seen, by_key):
            for policy in states:
                found, own = node.state(policy), state_of(rows, policy)
                if not _same(found, own, scale):
                    raise AssertionError(
                        f"In {job}, {policy!r} gives {name} the state {found[0]}, and its path "
                        f"alone gives {own[0]}. Does it mix up the forks of a batch, or change "
                        "something that other nodes share?"
                    )


def _states_read(root: Subset) -> list[PathState]:
    """Those that are asked for at the root, or at a child that has a few of its rows."""
    for rows in root, *made_up_children(root, [root.row < _FEW]):
        choose(rows)
    return list(unique((each for each in root.known if isinstance(each, PathState)), key=repr))


def _jobs(
    tree: Tree, algorithm: Algorithm, table: Table, deepest: int
) -> dict[str, Callable[[], object]]:
    """The ways to have the library work out the states of a tree."""
    rows: dict[str, Any] = {"X": table.X, "y": table.y, "weights": table.weights}
    weights = np.array([table.weights or [1] * len(table)] * 2, float)
    weights[0, np.flatnonzero(weights[0])[-1]] = 0

    def beside_another() -> None:
        with suppress(DataError):  # The other tree may lack a row that a policy needs.
            grow_many(table.X, table.y, algorithm, weights=weights, kinds=table.kinds)

    return {
        "growth": lambda: table.grow(algorithm),
        "growth beside another tree": beside_another,
        "refit": lambda: edits.refit(tree, **rows),
        "explain": lambda: explain(tree, node=deepest, **rows),
    }


def _matched(
    seen: list[Nodes], by_key: dict[Any, tuple[str, Subset]]
) -> Iterator[tuple[str, Subset, Nodes]]:
    """The nodes that were seen and are in the tree, until missing values take some other route."""
    for batch in seen:
        found = [
            (*by_key[key], nodes.take(np.array([place])))
            for _, nodes in batch._by_tree()
            for place, key in enumerate(nodes.key)
            if key in by_key and nodes.root.rows == len(by_key[key][1].sample)
        ]
        if not all(close(node.weight[0], rows.weight.sum()) for _, rows, node in found):
            return
        yield from found


def _same(one: Array, other: Array, scale: float) -> bool:
    if one.dtype.kind != "f" or one.shape != other.shape:
        return np.array_equal(one, other)
    return np.allclose(one, other, ROUNDING, ROUNDING * scale, equal_nan=True)


@frozen(eq=False)
class _Watcher(LeafModel):
    """Acts as another leaf model, and keeps the nodes that it has `seen`."""

    leaf: LeafModel
    seen: list[Nodes] = field(factory=list)

    def __repr__(self) -> str:
        return repr(self.leaf)

    def value(self, nodes: Nodes) -> Floats:
        self.seen.append(nodes)
        return self.leaf.value(nodes)

    def loss(self, rows: Rows, value: Floats) -> Floats:
        return self.leaf.loss(rows, value)

    def outputs(self, rows: Rows) -> Sequence[Value]:
        return self.leaf.outputs(rows)

    @property
    def no_surrogates(self) -> tuple[Name, ...]:
        return self.leaf.no_surrogates

    def forbids(self, splits: Splits, algorithm: Algorithm) -> Bools:
        return self.leaf.forbids(splits, algorithm)

    @property
    def raw(self) -> bool:
        return self.leaf.raw

    @property
    def side(self) -> tuple[Name, ...]:
        return self.leaf.side

    @property
    def _has_loss(self) -> bool:
        return self.leaf._has_loss
