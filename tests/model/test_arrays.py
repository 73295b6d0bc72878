import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from hypothesis import given

import treealgo as ta
from tests.handmade import cases, chain, complete, fork, leaf, tree_of
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.tree import all_tests, leaf_count, node_arrays, relabelled, tree_of_arrays

TEST = ta.Threshold("x", 1)
INNER = fork(TEST, leaf("b", 0, 2), leaf("a", 0, 0), missing="stay")
TREE = tree_of(fork(TEST, INNER, leaf("a", 3, 0), missing="spread", unseen=1))


def as_arrays(tree):
    return tree_of_arrays(node_arrays(tree), tree.schema, tree.recipe, None)


def test_the_arrays_list_the_nodes_in_the_order_of_walk():
    arrays = node_arrays(TREE)
    assert arrays.after.tolist() == [5, 4, 3, 4, 5]
    assert arrays.prediction.tolist() == [1, 1, 1, 0, 0]
    assert arrays.counts.tolist() == [[3, 2], [0, 2], [0, 2], [0, 0], [3, 0]]
    assert arrays.tests(TREE.schema) == [TEST, TEST, None, None, None]
    assert arrays.reason.tolist() == [None, None, "pure", "pure", "pure"]
    assert arrays.missing[:2].tolist() == [SPREAD, STAY]
    assert arrays.unseen[:2].tolist() == [1, 0]
    assert np.isnan(arrays.impurity).all()


def test_every_array_is_read_only():
    for array in attrs.astuple(node_arrays(TREE), recurse=False):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = array[1]


@given(cases())
def test_any_tree_is_the_same_in_either_form(case):
    tree, root = as_arrays(case.tree), case.tree.root
    assert (ta.depth(tree), leaf_count(tree)) == (ta.depth(root), leaf_count(root))
    assert all_tests(tree) == all_tests(root)
    assert (tree, hash(tree)) == (case.tree, hash(case.tree))
    assert [str(node.stats) for node in ta.walk(tree)] == [str(n.stats) for n in ta.walk(root)]


def test_a_tree_of_arrays_is_a_frozen_attrs_value():
    assert attrs.asdict(as_arrays(TREE)) == attrs.asdict(attrs.evolve(TREE))
    assert attrs.evolve(as_arrays(TREE), recipe="other").root == TREE.root
    assert pickle.loads(pickle.dumps(as_arrays(TREE))) == copy.deepcopy(as_arrays(TREE)) == TREE
    with pytest.raises(attrs.exceptions.FrozenError):
        as_arrays(TREE).root = INNER
    with pytest.raises(AttributeError, match="'Tree' object has no attribute 'roots'"):
        _ = as_arrays(TREE).roots
    match as_arrays(TREE):
        case ta.Tree(ta.Fork(children=(first, _)), schema):
            assert (first, schema) == (INNER, TREE.schema)
        case _:
            pytest.fail("The tree did not match.")


def test_threads_that_race_for_the_root_get_the_same_one():
    tree = as_arrays(complete(12))
    with ThreadPoolExecutor(4) as pool:
        roots = list(pool.map(lambda _: tree.root, range(4)))
    assert all(root is tree.root for root in roots)


def test_relabelling_keeps_the_forms_and_the_other_labels():
    tree = relabelled(as_arrays(TREE), algorithm=ta.id3())
    again = relabelled(tree, recipe="other")
    assert (again.recipe, again.algorithm, again.schema) == ("other", ta.id3(), TREE.schema)
    assert node_arrays(again) is node_arrays(TREE)
    assert relabelled(TREE, recipe="other").root is TREE.root


def test_other_classes_do_not_change_what_the_nodes_predict():
    schema = tree_of(INNER, classes=("b", "a")).schema
    assert relabelled(as_arrays(TREE), schema=schema).root == TREE.root


def test_features_in_another_order_do_not_change_what_the_forks_test():
    tree = ta.grow({"u": [1, 1, 1, 1], "x": [1, 2, 3, 4]}, list("aabb"))
    schema = attrs.evolve(tree.schema, features=tree.schema.features[::-1])
    assert relabelled(tree, schema=schema).root.test == ta.Threshold("x", 2.5)


@pytest.mark.parametrize("comparison", ["<=", "<", ">", ">="])
@pytest.mark.parametrize("value", [3, 3.0, -0.0, 2.0**53, 2**53 + 1, np.inf, np.float32(0.5)])
def test_a_threshold_keeps_its_type_in_the_arrays(value, comparison):
    test = ta.Threshold("x", value, comparison)
    tree = as_arrays(tree_of(fork(test, leaf("a", 1, 0), leaf("b", 0, 1))))
    assert repr(tree.root.test) == repr(test)


def test_a_small_threshold_and_a_huge_one_may_share_a_feature():
    huge = fork(ta.Threshold("x", 2**60), leaf("a", 1, 0), leaf("b", 0, 1))
    tree = as_arrays(tree_of(fork(ta.Threshold("x", 7.5), leaf("b", 0, 1), huge)))
    assert ta.predict(tree, {"x": [7, 8, 2**60, 2**60 + 1]}).tolist() == list("baab")


def test_a_threshold_refuses_an_unknown_comparison():
    with pytest.raises(ta.ArgumentError, match="unknown comparison"):
        ta.Threshold("x", 1.5, "=<")


def test_a_leaf_made_by_hand_may_predict_what_is_no_class():
    tree = as_arrays(tree_of(fork(TEST, leaf("a", 1, 0), leaf("ask", 1, 1))))
    assert ta.predict(tree, {"x": [0, 2]}).tolist() == ["a", "ask"]
    assert [each.prediction for each in ta.leaves(tree)] == ["a", "ask"]


def test_neither_conversion_recurses_on_depth():
    assert as_arrays(chain(3000)) == chain(3000)


def test_nodes_of_many_classes_take_little_more_memory_than_their_arrays():
    tree = as_arrays(complete(8, classes=tuple(range(1000))))
    tracemalloc.start()
    assert len(tree.root.counts) == 1000
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 1.5 * node_arrays(tree).counts.nbytes
