"""Nothing that is saved holds the values of a text column that no test reads."""

import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from treealgo.sklearn import TreeClassifier

SIZES = ["secret-S", "secret-M", "secret-L"]
ROWS = np.arange(60)
TABLE = pd.DataFrame(
    {
        "age": ROWS,
        "town": [f"secret-{row % 4}" for row in ROWS],
        "size": [SIZES[row % 3] for row in ROWS],
        "y": (ROWS > 29) ^ (ROWS % 12 == 2),
    }
)
KINDS = {"size": SIZES}
FULL = ta.grow(TABLE, "y", kinds=KINDS)
STUMP = ta.grow(TABLE, "y", ta.cart(stop="max_depth(1)"), kinds=KINDS)
LOADERS = [
    lambda tree: ta.from_json(ta.to_json(tree)),
    lambda tree: pickle.loads(pickle.dumps(tree)),
]


@pytest.mark.parametrize(
    "tree",
    [
        STUMP,
        ta.prune(FULL, "cost_complexity(0.1)"),
        ta.edits.cut(ta.edits.cut(FULL, [0]), [1]),
        ta.edits.refit(ta.from_json(ta.to_json(STUMP)), TABLE),
    ],
)
def test_untested_text_is_not_saved(tree):
    assert "secret" in ta.to_json(FULL)
    assert "secret" not in ta.to_json(tree)
    assert b"secret" not in pickle.dumps(tree) + pickle.dumps(ta.rules(tree))
    for load in LOADERS:
        assert load(tree) == tree and hash(load(tree)) == hash(tree)


def test_a_fitted_estimator_does_not_pickle_untested_text():
    model = TreeClassifier(max_depth=1).fit(TABLE.drop(columns="y"), TABLE["y"])
    assert b"secret" not in pickle.dumps(model)


def test_the_levels_that_a_surrogate_reads_are_saved():
    X = {"x": [1, 2, 3, 4, 5, None], "town": list("uuuvvv")}
    tree = ta.grow(X, list("aaabba"), ta.cart(missing="surrogates", stop="max_depth(1)"))
    assert [each.test.feature for each in tree.root.surrogates] == ["town"]
    assert ta.from_json(ta.to_json(tree)).schema == tree.schema


@pytest.mark.parametrize("load", LOADERS)
def test_a_loaded_tree_takes_the_levels_and_their_order_from_its_training_rows(load):
    loaded = load(STUMP)
    assert str(ta.explain(loaded, TABLE)) == str(ta.explain(STUMP, TABLE))
    assert ta.cp_table(loaded, TABLE, folds=3) == ta.cp_table(STUMP, TABLE, folds=3)
    assert ta.edits.refit(loaded, TABLE).schema == STUMP.schema
    assert ta.edits.refit(loaded, TABLE[:2]) == ta.edits.refit(STUMP, TABLE[:2])


@pytest.mark.parametrize("order", list(permutations(SIZES)))
def test_every_order_of_withheld_levels_comes_back(order):
    stump = ta.grow(TABLE, "y", ta.cart(stop="max_depth(1)"), kinds={"size": list(order)})
    refitted = ta.edits.refit(ta.from_json(ta.to_json(stump)), TABLE)
    assert refitted.schema.feature("size").levels == order


def test_an_order_that_the_rows_cannot_supply_is_asked_for():
    sizes = [*SIZES, "secret-XL"]
    tree = ta.grow(TABLE, "y", ta.cart(stop="max_depth(1)"), kinds={"size": sizes})
    loaded = ta.from_json(ta.to_json(tree))
    with pytest.raises(ta.DataError, match="ordered categories that declare every level"):
        ta.explain(loaded, TABLE)
    declared = TABLE.astype({"size": pd.CategoricalDtype(sizes, ordered=True)})
    assert str(ta.explain(loaded, declared)) == str(ta.explain(tree, TABLE))


@pytest.mark.parametrize("branch", [ta.edits.subtree(FULL, [0]), FULL.root.children[0]])
def test_a_subtree_brings_its_levels_to_a_loaded_tree(branch):
    grafted = ta.edits.replace(ta.from_json(ta.to_json(STUMP)), [0], branch)
    assert grafted.root == ta.edits.replace(STUMP, [0], branch).root
    assert ta.predict(grafted, TABLE[:30]).tolist() == TABLE["y"][:30].tolist()
