"""Running a leaf model: the value, the prediction and the risk of each node of a generation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Floats, Ints, offsets, read_only
from treealgo.contracts import Criterion, LeafModel, Nodes, RawRows, Rows
from treealgo.contracts.asking import ask, ask_each, naming_errors, overrides
from treealgo.contracts.leaf_model import ask_losses
from treealgo.data.cells import Cells, decode, read_cells
from treealgo.data.sample import Sample
from treealgo.engine.entries import Entries, OverRows
from treealgo.engine.generation import Generation
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.sums import Sums
from treealgo.errors import DataError, PolicyError
from treealgo.leaf_models.choosing import is_plain, judge_of, own_leaf
from treealgo.model.schema import Output, Schema, Value, plain_output
from treealgo.model.targets import are_probabilities, best_classes, class_shares
from treealgo.model.tree import Tree, node_arrays, tree_of_arrays

# Rows are shown to a loss in blocks whose values have about this many entries.
_BLOCK = 2**20


def named_output(leaf: LeafModel, sample: Sample) -> Output:
    """The output of the trees on a table, as far as it is known before any node has a value."""
    if overrides(leaf, LeafModel, "outputs"):
        row = np.arange(len(sample) if leaf.raw else 0)
        with naming_errors(leaf):
            names = list(leaf.outputs(Rows(sample.y[row], sample, row, None)))
        if names:
            return Output("vector", _as_names(leaf, names), leaf._name)
    return plain_output(sample.schema.targets)


def _as_names(leaf: LeafModel, given: list[Any]) -> tuple[Value, ...]:
    """Plain values, which a saved tree and an exported one can hold."""
    cure = "Give distinct names that are all text, all numbers or all times."
    try:
        cells = read_cells("outputs", given)
    except DataError:
        raise PolicyError(f"{leaf!r} names its outputs {given!r:.80}. {cure}") from None
    if cells.gaps().any() or len(np.unique(cells.values)) < len(given):
        raise PolicyError(f"{leaf!r} names its outputs {given!r:.80}. {cure}")
    return tuple(decode(cells.column, cells.values))


class Valuer:
    """Applies a leaf model to one generation after another. The first settles the `output`."""

    def __init__(self, leaf: LeafModel, criterion: Criterion, schema: Schema) -> None:
        self.leaf = leaf
        self.output = schema.output
        self._schema = schema
        self._is_plain = is_plain(leaf)
        # With the majority or the mean there is nothing to settle.
        self._is_settled = self._is_plain and not (leaf._name or schema.output.model)
        # A criterion on raw rows has no sums that tell an impurity. Its own model's loss does.
        self._gives_impurity = criterion.raw and leaf.raw and leaf == own_leaf(criterion)

    def fill_in(self, generation: Generation, over_rows: OverRows) -> NumberedNodes:
        """Give the generation its values and risks, and return its nodes."""
        nodes = generation.nodes()
        if self.leaf.raw:
            generation.rows = _by_node(over_rows(_raw_rows), len(nodes))
        values = self._values(nodes)
        generation.own_values = None if self._is_plain else values
        schema = self._schema
        is_class = self.output.kind == "class"
        prediction = best_classes(schema.targets, schema.costs, values) if is_class else values
        generation.prediction = prediction
        generation.risk[:] = self._risks(generation, nodes, values, over_rows)
        if self._gives_impurity:
            lacks_one = np.isnan(generation.impurity)
            generation.impurity[lacks_one] = (generation.risk / nodes.weight)[lacks_one]
        generation.rows = None
        if generation.descent is None:
            generation.roots = evolve(generation.roots, risk=generation.risk.tolist())
            return generation.nodes()
        return nodes

    def own_probabilities(self, generation: Generation) -> Floats:
        """Those that a tree must store, since its counts do not tell them."""
        if generation.own_values is None or self.output.kind != "class":
            return np.empty((len(generation), 0))
        return generation.own_values

    def finished(self, tree: Tree) -> Tree:
        """The tree with this output, and without probabilities that are just its shares."""
        if self._is_plain and not (self.output.model or tree.schema.output.model):
            return tree
        schema = evolve(tree.schema, output=self.output)
        arrays = node_arrays(tree)
        if arrays.probabilities.size:
            shares = class_shares(schema.targets, schema.costs.adjusted(arrays.counts))
            if (arrays.probabilities == shares)[arrays.rows > 0].all():
                arrays = evolve(arrays, probabilities=np.empty((len(arrays), 0)))
        return tree_of_arrays(arrays, schema, tree.recipe, tree._algorithm)

    def _values(self, nodes: Nodes) -> Floats:
        """The leaf model's values, held to its contract."""
        leaf = self.leaf
        if self._is_plain and self._is_settled:
            return leaf.value(nodes)
        values = ask_each(leaf.value, nodes)
        if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
            raise _wrong_shape(leaf, values, f"({len(nodes)},) or ({len(nodes)}, entries)")
        if not self._is_settled:
            self.output = self._output_of(values)
            self._schema = evolve(self._schema, features=(), output=self.output)
            self._is_settled = True
        width = len(self._schema.classes if self.output.kind == "class" else self.output.names)
        if values.shape != (shape := (len(nodes), width) if width else (len(nodes),)):
            raise _wrong_shape(leaf, values, str(shape))

        values = np.array(values, float)
        if not (is_finite := np.isfinite(values).reshape(len(nodes), -1).all(1)).all():
            raise PolicyError(
                f"{leaf!r} gave NaN or infinity to a node whose sums are "
                f"{nodes.stats[is_finite.argmin()]}. Look for 0/0. A node with too little to go "
                "by can take `nodes.parent.value`."
            )
        if self.output.kind == "class" and not are_probabilities(self._schema.targets, values):
            raise PolicyError(
                f"{leaf!r} gave a number for each class, and those are not probabilities that add "
                "up to 1. Scale them or, to predict them as a vector, name them with `outputs`."
            )
        return values

    def _output_of(self, values: Array) -> Output:
        schema = self._schema
        name = self.leaf._name
        if schema.output.kind == "vector" and schema.output.model:  # The model has named them.
            return schema.output
        if values.ndim == 1:
            return Output("number", model=name)
        plain = plain_output(schema.targets)
        if values.shape[1] == len(schema.classes or plain.names):
            return evolve(plain, model=name)
        return Output("vector", tuple(range(values.shape[1])), name)

    def _risks(
        self, generation: Generation, nodes: Nodes, values: Floats, over_rows: OverRows
    ) -> Floats | float:
        if overrides(self.leaf, LeafModel, "risk"):
            return ask(self.leaf.risk, nodes, float)
        if (judge := judge_of(self.leaf, self.output)) is None:
            return np.nan
        factors = None
        if self._schema.costs.prior_factors is not None:
            factors = nodes.adjusted_counts / np.where(nodes.counts > 0, nodes.counts, 1)
        root_stats = generation.root_stats[generation.tree]
        sums = over_rows(partial(_total_losses, judge, self._schema, values, root_stats, factors))
        return sums.total()[:, 0]


def row_losses(
    judge: LeafModel, sample: Sample, row: Ints, values: Floats, node: Ints, root_stats: Floats
) -> Floats:
    """The loss of each `row` of a sample, if it gets the value of its `node`.

    `root_stats` has the sums of the root: for each node, or once for them all.
    """
    losses = np.empty(len(row))
    root_stats = np.broadcast_to(root_stats, (len(values), root_stats.shape[-1]))
    at_once = max(1, _BLOCK // (values[:1].size + root_stats.shape[1]))
    for first in range(0, len(row), at_once):
        some = slice(first, first + at_once)
        rows = Rows(sample.y[row[some]], sample, row[some], None, root_stats=root_stats[node[some]])
        losses[some] = ask_losses(judge, rows, read_only(values[node[some]]))
    return losses


def _total_losses(
    judge: LeafModel,
    schema: Schema,
    values: Floats,
    root_stats: Floats,
    class_factors: Floats | None,
    sample: Sample,
    entries: Entries,
) -> Sums:
    node = entries.nodes()
    sample = evolve(sample, schema=schema)
    losses = entries.weight * row_losses(judge, sample, entries.row, values, node, root_stats)
    if class_factors is not None:
        losses *= class_factors[node, sample.y[entries.row]]
    return Sums.of(entries.start, np.zeros(len(entries), np.int32), losses[:, None], 1)


def _raw_rows(sample: Sample, entries: Entries) -> list[tuple[Any, ...]]:
    """In a list, so that those of several shards add up."""
    side = {name: cells.take(entries.row) for name, cells in sample.side.items()}
    return [(sample.y[entries.row], entries.weight, entries.nodes(), side)]


def _by_node(parts: Sequence[tuple[Any, ...]], nodes: int) -> tuple[RawRows, Ints]:
    """The rows of all shards by node, in an order that depends only on their contents."""
    *arrays, sides = zip(*parts, strict=True)
    y, weights, node = map(np.concatenate, arrays)
    side = {
        name: Cells(cells.column, np.concatenate([each[name].values for each in sides]))
        for name, cells in sides[0].items()
    }
    keys = [cells.values for cells in side.values()]
    order = np.lexsort([*keys, weights, *y.reshape(len(y), -1).T[::-1], node])
    rows = RawRows(y[order], weights[order], side=side, row=order)
    return rows, offsets(np.bincount(node, minlength=nodes))


def _wrong_shape(leaf: LeafModel, values: Array, due: str) -> PolicyError:
    return PolicyError(
        f"{leaf!r} returned {values.dtype} values of shape {values.shape}. "
        f"It must return numbers of shape {due}: the same kind of value for every node."
    )
