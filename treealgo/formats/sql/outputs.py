"""The three things that an expression can give for a row: a prediction, a probability or a node.

Nested CASEs find the node where a row ends. They give NULL for a row that a missing value spreads
over several branches, which then gets a weighted sum over the tree.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.errors import ArgumentError, suggest
from treealgo.formats.sql.cases import nested_cases
from treealgo.formats.sql.routes import Router
from treealgo.formats.sql.weighted_sum import weighted_sum, weighted_vote
from treealgo.model.arrays import SPREAD
from treealgo.model.nodes import Fork
from treealgo.model.targets import by_target, output_names
from treealgo.model.tree import Tree, derived, node_arrays, walk, with_arrays
from treealgo.prediction.answers import (
    answers,
    heaviest_branches,
    predictions,
    require_probabilities,
)


def _prediction(tree: Tree, label: Any, router: Router) -> str:
    position = 0
    if names := output_names(tree.schema):
        position = _position_of(label, names, "The tree predicts several values for a row")
    elif label is not None:
        cure = ', or ask for output="probability"' * (tree.schema.output.kind == "class")
        raise ArgumentError(
            f"label is {label!r:.80}, and the tree predicts one value. Drop label{cure}."
        )
    if tree.schema.output.kind != "class":
        return _average(tree, derived(tree, answers)[:, position], router)
    labels = by_target(derived(tree, predictions))[position].tolist()
    cases = nested_cases(tree, list(map(router.dialect.literal, labels)), router)
    if not _spreads(tree, router):
        return cases
    return f"COALESCE({cases},\n{weighted_vote(tree, position, router)})"


def _probability(tree: Tree, label: Any, router: Router) -> str:
    require_probabilities(tree, cure="Ask for its prediction.")
    position = _position_of(label, tree.classes, "The tree has a probability for each class")
    return _average(tree, derived(tree, answers)[:, position], router)


def _node(tree: Tree, label: Any, router: Router) -> str:
    if label is not None:
        raise ArgumentError(f"label is {label!r:.80}, and a row ends at one node. Drop label.")
    arrays = node_arrays(tree)
    heaviest = heaviest_branches(tree)
    unspread = evolve(
        arrays,
        missing=np.where(arrays.missing == SPREAD, heaviest, arrays.missing),
        unseen=np.where(arrays.unseen == SPREAD, heaviest, arrays.unseen),
    )
    numbers = list(map(str, range(len(arrays))))
    return nested_cases(with_arrays(tree, unspread), numbers, router)


OUTPUTS = {"prediction": _prediction, "probability": _probability, "node": _node}


def _average(tree: Tree, numbers: Floats, router: Router) -> str:
    """The number of the node where a row ends, or the weighted mean if it ends at several."""
    cases = nested_cases(tree, list(map(router.dialect.number, numbers.tolist())), router)
    if not _spreads(tree, router):
        return cases
    return f"COALESCE({cases},\n{weighted_sum(tree, numbers, router)})"


def _spreads(tree: Tree, router: Router) -> bool:
    return any(isinstance(node, Fork) and "spread" in router.routes(node) for node in walk(tree))


def _position_of(label: Any, names: Sequence[Any], several: str) -> int:
    if label is None:
        raise ArgumentError(
            f"{several}, and an SQL expression gives one. Name it with label=. {suggest('', names)}"
        )
    if label not in names:
        raise ArgumentError(f"The tree predicts no {label!r:.80}. {suggest(label, names)}")
    return names.index(label)
