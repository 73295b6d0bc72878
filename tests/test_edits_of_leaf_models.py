"""Edits of trees that predict other things than a majority or a mean."""

import numpy as np
import pytest
from attrs import evolve, frozen
from pytest import approx

import treealgo as ta
from tests.pruning import kinds
from tests.pruning.kinds import KINDS, LABELS, NUMBERS, X, classifier, regressor, rows_of
from tests.pruning.samples import forks, taken
from treealgo.edits import cut, refit, replace, subtree


def grown(kind):
    algorithm, y = KINDS[kind]
    return ta.grow(X, y, algorithm)


def values(tree):
    """Each node's prediction and probabilities, in one flat list."""
    each = [(node.prediction, node.probabilities or ()) for node in ta.walk(tree)]
    return [x for pair in each for part in pair for x in np.array(part, object).ravel()]


@pytest.mark.parametrize("kind", KINDS)
def test_replacing_undoes_a_cut_and_a_refit_changes_no_value(kind):
    algorithm, y = KINDS[kind]
    tree = ta.from_json(ta.to_json(grown(kind)))
    assert replace(cut(tree, [0]), [0], subtree(tree, [0])) == tree
    assert replace(cut(tree, [0]), [0], tree.root.children[0]) == tree
    assert values(refit(tree, X, y, algorithm=algorithm)) == approx(values(tree))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [[7], range(9)])
def test_a_node_that_no_row_reaches_takes_its_parents_value(kind, rows):
    tree = refit(grown(kind), taken(X, rows), rows_of(KINDS[kind][1], list(rows)))
    empty = [(fork, child) for fork in ta.walk(tree) for child in fork.children if not child.rows]
    assert empty
    for fork, child in empty:
        assert (child.prediction, child.probabilities) == (fork.prediction, fork.probabilities)
    assert ta.from_json(ta.to_json(tree)) == tree


@pytest.mark.parametrize(
    ("make", "y", "leaves"),
    [
        (classifier, LABELS, [None, "laplace", kinds.last_or_not, kinds.size, "shrinkage", None]),
        (regressor, NUMBERS, [None, kinds.curve, "quantile([0.2])", kinds.size, "median", None]),
    ],
)
def test_a_refit_by_another_leaf_model_gives_that_models_tree(make, y, leaves):
    tree = ta.grow(X, y, make())
    for leaf in leaves:
        tree = refit(tree, X, y, algorithm=make(leaf=leaf))
        expected = ta.grow(X, y, make(leaf=leaf))
        assert values(tree) == approx(values(expected))
        assert [n.risk for n in ta.walk(tree)] == approx([n.risk for n in ta.walk(expected)])
        assert repr(tree.schema.output) == repr(expected.schema.output)
        assert tree.algorithm == expected.algorithm
        assert tree.recipe.startswith(expected.recipe)


@pytest.mark.parametrize("rows", [200, 12])
def test_a_refit_restores_the_monotonic_order_that_a_graft_broke(rows):
    X = {"a": NUMBERS}
    grid = {"a": np.linspace(-4, 5, 99)}
    tree = ta.grow(X, NUMBERS, regressor(leaf=ta.leaf_models.monotonic({"a": 1})))
    broken = replace(tree, [1], ta.grow(X, -NUMBERS, regressor()))
    assert np.diff(ta.predict(broken, grid)).min() < 0
    mended = refit(broken, {"a": NUMBERS[:rows]}, np.sin(3 * NUMBERS[:rows]))
    assert np.diff(ta.predict(mended, grid)).min() >= 0


@frozen
class honest(ta.contracts.Pruner):
    needs_rows = True

    def reserve(self, sample):
        return np.arange(len(sample)) % 2 == 1

    def prune(self, tree, training):
        return refit(tree, training.sample)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "laplace"])
def test_a_pruner_can_refit_on_the_rows_that_it_reserved(kind):
    algorithm, y = KINDS[kind]
    even, odd = np.arange(0, 200, 2), np.arange(1, 200, 2)
    shape = ta.grow(taken(X, even), rows_of(y, even), algorithm)
    expected = refit(shape, taken(X, odd), rows_of(y, odd))
    tree = ta.grow(X, y, evolve(algorithm, prune=honest()))
    assert forks(tree) == forks(shape)
    assert values(tree) == approx(values(expected))


@pytest.mark.parametrize(
    ("kind", "other", "message"),
    [
        ("laplace", "named", r"a vector of \('last', 'rest'\), and the tree predicts a class"),
        ("named", "number of classes", "a number, and the tree predicts a vector"),
        ("curve", "numbers", "a vector of"),
        ("laplace", "labels", "a class for each of"),
        ("median", "curve", "a vector"),
    ],
)
def test_a_graft_with_another_output_is_refused(kind, other, message):
    tree, graft = grown(kind), grown(other)
    with pytest.raises(ta.ArgumentError, match=message):
        replace(tree, [0], graft)
    with pytest.raises(ta.ArgumentError, match="The new subtree predicts"):
        replace(tree, [0], graft.root)


@pytest.mark.parametrize("kind", ["costly", "labels"])
def test_the_probabilities_of_a_graft_are_laid_out_for_more_classes(kind):
    rows = np.flatnonzero(LABELS > 0)
    graft = ta.grow(taken(X, rows), rows_of(KINDS[kind][1], rows), classifier(leaf="laplace"))
    edited = replace(grown(kind), [], graft)
    expected = np.insert(ta.predict_proba(graft, X), 0, 0, axis=1)
    assert ta.predict_proba(edited, X) == approx(expected)
    assert ta.from_json(ta.to_json(edited)) == edited
