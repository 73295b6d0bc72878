"""Laws about the values that a leaf model gives, and about its loss."""

from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from treealgo import edits
from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.formats.saved import from_json, to_json
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Schema
from treealgo.prediction.predict import predict
from treealgo.testing.laws.comparing import (
    differences,
    probabilities,
    require_alike,
    value_scales,
)
from treealgo.testing.laws.law import ROUNDING, Inapplicable, close, law
from treealgo.testing.laws.population import Population
from treealgo.testing.laws.questions import made_up_children, read_root
from treealgo.testing.plain.nodes import judge_for, total_loss, value_of
from treealgo.testing.plain.rows import Subset
from treealgo.testing.table import Table

# With so many copies of each row, a rule such as "fewer than 30 rows" seldom comes into play.
_COPIES = 32
# Beside rows of this weight, no smoothing counts.
_HEAVY = 2.0**40
# A loss need not be least at the value. A miss of this part of the largest stake is forgiven.
_NEAR_MISS = 0.25


@law
def weights_as_rows(algorithm: Algorithm, table: Table) -> None:
    """A row with a whole weight gives a node the value that so many rows would."""
    # Class weights may change what counts as one case, and some policies ignore rows.
    algorithm = evolve(algorithm, class_weight=None, missing="better_side")
    times = 1 + np.arange(len(table)) % 3
    few = np.arange(len(table)).repeat(_COPIES)
    many = few.repeat(times[few])
    weighted = evolve(table.take(few), weights=times[few].tolist())
    repeated = evolve(table.take(many), weights=None)
    roots = read_root(algorithm, weighted), read_root(algorithm, repeated)
    one, other = (
        np.array([value_of(rows) for rows in _with_halves(root, source)])
        for root, source in zip(roots, (few, many), strict=True)
    )
    if not close(one, other, np.abs(one).max() + np.ptp(roots[0].y)):
        raise AssertionError(
            f"Take {_COPIES} copies of the table. With the weights {times}, {roots[0].leaf!r} "
            f"gives the root and two parts of it\n{one}\nand with so many rows in their place\n"
            f"{other}\nDoes it read `nodes.rows` for `nodes.weight`, or overlook `rows.weights`?"
        )


@law
def loss_fits_value(algorithm: Algorithm, table: Table) -> None:
    """On the rows of a large node, its own value does better by the loss than its sibling's.

    A value may still be smoothed, clipped, or scaled towards zero as by a learning rate.
    """
    node = Population.of(algorithm, table, weight=_HEAVY)
    if not judge_for(node.root):
        raise Inapplicable("The leaf model has no loss.")
    siblings = [node.children(node.parted(branch)) for branch in node.tilted]
    values = np.array([[value_of(rows) for rows in pair] for pair in siblings])
    # What a row of each first child costs, with the child's own value and with its sibling's.
    of_mine, of_theirs = np.transpose(
        [
            [total_loss(rows, value) / rows.weight.sum() for value in pair]
            for (rows, _), pair in zip(siblings, values, strict=True)
        ]
    )
    stake = np.abs(of_theirs - of_mine).max()
    if stake <= ROUNDING * np.abs(of_mine).max():
        raise Inapplicable("The values of different nodes do equally well by the loss.")

    # Of two siblings whose values are scaled down, one does better with the other's. But then the
    # other loses more by the exchange, and so the nodes lose by it on the whole.
    exchange_costs = (of_theirs - of_mine).sum() > ROUNDING * stake
    for (mine, theirs), my_loss, their_loss in zip(values, of_mine, of_theirs, strict=True):
        is_scaled_down = exchange_costs and (mine * (theirs - mine) >= 0).all()
        if my_loss - their_loss > _NEAR_MISS * stake and not is_scaled_down:
            raise AssertionError(
                f"{node.root.leaf!r} gives a node {mine}, which costs its rows {my_loss:.6g} each. "
                f"The value of quite other rows, {theirs}, would cost them only {their_loss:.6g}. "
                "Is a sign flipped, or is the loss that of another quantity?"
            )


@law
def saving_keeps_values(algorithm: Algorithm, table: Table) -> None:
    """A tree that is saved as JSON and loaded again has the same values, and predicts the same."""
    tree = table.grow(algorithm)
    loaded = from_json(to_json(tree))
    require_alike(tree, loaded, partial(_values, tree.schema), ("Grown", "Loaded"))
    if loaded.schema.output != tree.schema.output:
        raise AssertionError(f"{tree.schema.output} is loaded as {loaded.schema.output}.")
    before, after = (predict(each, table.X) for each in (tree, loaded))
    if not np.array_equal(before, after):
        raise AssertionError(f"The tree predicts {before}, and once it is loaded {after}.")


@law
def refit_keeps_values(algorithm: Algorithm, table: Table) -> None:
    """Before pruning, `refit` on the training rows gives each node its value and risk again."""
    tree = table.grow(evolve(algorithm, prune=None))
    again = edits.refit(tree, table.X, table.y, weights=table.weights)
    if any(differences(tree, again, lambda node: {"weight": node.weight})):
        raise Inapplicable("Missing values take other routes in prediction than in growth.")
    scales = value_scales(tree, read_root(algorithm, table))
    require_alike(tree, again, partial(_values, tree.schema), ("Grown", "Refitted"), scales)


def _with_halves(root: Subset, source: Ints) -> list[Subset]:
    """A root, and the children that have the copies of the even and of the odd `source` rows."""
    return [root, *made_up_children(root, [source % 2 == 0, source % 2 == 1])]


def _values(schema: Schema, node: AnyNode) -> dict[str, Any]:
    own = probabilities(node, schema)
    return {"prediction": node.prediction, "probabilities": own, "risk": node.risk}
