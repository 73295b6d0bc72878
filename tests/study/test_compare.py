from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import treealgo as ta
from treealgo.study import Dataset, compare

PENGUINS = pd.read_csv(Path(__file__).parents[2] / "docs/examples/penguins.csv")
SMALL = {"small": (PENGUINS[::6], "species")}


def quietly(algorithms, datasets=SMALL, **options):
    return compare(algorithms, datasets, **{"folds": 3, "progress": False} | options)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_the_table_holds_what_a_loop_over_scikit_learns_folds_finds(algorithm):
    table = PENGUINS[::4]
    study = quietly([algorithm], {"p": (table, "species")}, repeats=2, seed=7)
    plan = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=7)
    folds = plan.split(table, table["species"])
    for row, (train, test) in zip(study.table.itertuples(), folds, strict=True):
        tree, rows = ta.grow(table.iloc[train], "species", algorithm), table.iloc[test]
        y, predicted = rows["species"].to_numpy(), ta.predict(tree, rows)
        auc = roc_auc_score(y, ta.predict_proba(tree, rows).round(12), multi_class="ovr")
        assert row.accuracy == pytest.approx((y == predicted).mean())
        assert row.balanced_accuracy == pytest.approx(balanced_accuracy_score(y, predicted))
        assert row.auc == pytest.approx(auc)
        assert (row.leaves, row.depth) == (len(list(ta.leaves(tree))), ta.depth(tree))
        assert row.seconds > 0


def test_algorithms_share_their_folds_and_the_seed_decides_them():
    study = quietly(["id3", "cart"])
    folds = study.predictions("id3", "small")["fold"]
    assert folds.equals(study.predictions("cart", "small")["fold"])
    assert folds.equals(quietly(["id3"]).predictions("id3", "small")["fold"])
    assert not folds.equals(quietly(["id3"], seed=1).predictions("id3", "small")["fold"])


def test_predictions_and_the_confusion_matrix_cover_each_row_once_a_repeat():
    study = quietly(["cart"], repeats=2)
    found = study.predictions("cart", "small")
    assert found["actual"].tolist() == PENGUINS["species"][::6].tolist() * 2
    expected = pd.crosstab(found["actual"], found["predicted"])
    assert study.confusion("cart", "small").to_dict() == expected.to_dict()


def test_regression_is_scored_by_rmse_and_lower_ranks_first():
    x = np.arange(40.0)
    full = ta.cart(criterion="squared_error")
    stump = ta.cart(criterion="squared_error", stop="max_depth(1)")
    study = quietly({"stump": stump, "full": full}, {"line": ({"x": x}, x / 3)})
    first = study.predictions("stump", "line").query("fold == 0")
    rmse = np.sqrt(((first["actual"] - first["predicted"]) ** 2).mean())
    assert study.table["rmse"][0] == pytest.approx(rmse)
    assert list(study.ranks().index) == ["full", "stump"]
    with pytest.raises(ta.ArgumentError, match="predictions"):
        study.confusion("full", "line")


def test_a_level_that_only_the_test_fold_has_gets_no_branch():
    X, y = {"c": ["a"] * 6 + ["b"] * 5 + ["once"]}, [0] * 6 + [1] * 6
    study = quietly(["id3"], {"d": (X, y)})
    fold = study.predictions("id3", "d")["fold"].iloc[-1]
    assert study.table["leaves"].tolist() == [2 if each == fold else 3 for each in range(3)]


@pytest.mark.parametrize("algorithm", ["cart", "c45", "rpart(minsplit=2)", "cart(max_bins=16)"])
def test_no_held_out_row_supplies_a_threshold(algorithm):
    """Each is predicted as by a tree that never saw it. At the border, that is wrongly."""
    x = np.arange(12.0) ** 2
    y = np.repeat(["low", "high"], 6)
    study = quietly([algorithm], {"d": ({"x": x}, y)}, folds=12)
    trees = [ta.grow({"x": np.delete(x, row)}, np.delete(y, row), algorithm) for row in range(12)]
    expected = [ta.predict(tree, {"x": [value]})[0] for tree, value in zip(trees, x, strict=True)]
    assert study.predictions(algorithm, "d")["predicted"].tolist() == expected != y.tolist()


def test_weighted_scores_are_scikit_learns():
    table = PENGUINS[::4].assign(w=lambda rows: 0.1 + rows.index % 7)
    study = quietly(["c45"], {"p": Dataset(table, "species", weights="w")})
    held = study.predictions("c45", "p")["fold"].to_numpy() == 0
    tree = ta.grow(table[~held], "species", "c45", weights="w")
    rows = table[held]
    y, weighted = rows["species"].to_numpy(), {"sample_weight": rows["w"]}
    probabilities = ta.predict_proba(tree, rows).round(12)
    balanced = balanced_accuracy_score(y, ta.predict(tree, rows), **weighted)
    auc = roc_auc_score(y, probabilities, multi_class="ovr", **weighted)
    assert study.table.loc[0, ["balanced_accuracy", "auc"]].tolist() == pytest.approx(
        [balanced, auc]
    )


@pytest.mark.filterwarnings("error")
def test_a_class_of_one_row_is_missed_and_breaks_nothing():
    X, y = {"x": range(13)}, ["a"] * 6 + ["b"] * 6 + ["rare"]
    algorithms = {"c45": "c45", "weighted": ta.cart(class_weight={"rare": 5})}
    study = quietly(algorithms, {"d": (X, y)})
    assert study.table.drop(columns="error").notna().all(axis=None)
    assert study.confusion("weighted", "d").loc["rare"].tolist() == [0, 1, 0]


def test_leaving_one_out_works_and_has_no_auc():
    study = quietly(["cart"], {"d": ({"x": [1, 2, 8, 9]}, [0, 0, 1, 1])}, folds=4)
    assert study.table["accuracy"].tolist() == [1] * 4
    assert study.table["auc"].isna().all()


def test_weights_count_in_scores_and_rows_of_none_are_left_out():
    X = {"x": [0] * 9, "w": [0, 1, 1, 1, 1, 5, 5, 5, 5]}
    study = quietly(["cart"], {"d": Dataset(X, list("aaaaabbbb"), weights="w")}, folds=2)
    assert study.predictions("cart", "d")["row"].tolist() == list(range(1, 9))
    assert study.table["accuracy"].tolist() == pytest.approx([5 / 6] * 2)


def test_a_failing_variant_is_reported_and_the_rest_are_ranked():
    broken = ta.cart(criterion=ta.impurity(lambda p: 1 / 0))
    with pytest.warns(ta.TreeAlgoWarning, match="'broken' failed on 'small'.*ZeroDivision"):
        study = quietly({"broken": broken, "cart": "cart", "id3": "id3"})
    assert study.failures[["algorithm", "trials"]].to_numpy().tolist() == [["broken", 3]]
    assert set(study.ranks().index) == {"cart", "id3"}
    with pytest.raises(ta.DataError, match="ZeroDivision"):
        study.confusion("broken", "small")


def test_only_the_folds_at_fault_fail():
    @ta.stopping.before
    def refuses_the_rare_class(nodes):
        if nodes.stats[:, 2].any():
            raise ValueError("rare")
        return nodes.depth > 0

    data = {"d": ({"x": range(13)}, ["a"] * 6 + ["b"] * 6 + ["rare"])}
    with pytest.warns(ta.TreeAlgoWarning, match="rare"):
        study = quietly({"fussy": ta.cart(stop=refuses_the_rare_class)}, data)
    fold = quietly(["cart"], data).predictions("cart", "d")["fold"].iloc[-1]
    assert study.table["error"].isna().tolist() == [each == fold for each in range(3)]


def test_progress_goes_to_standard_error_or_to_a_function(capsys):
    compare(["cart"], SMALL, folds=2)
    assert capsys.readouterr() == ("", "1/2 trials\n2/2 trials\n")
    calls = []
    quietly(["cart"], progress=lambda *counts: calls.append(counts))
    assert calls == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("algorithms", "datasets", "options", "message"),
    [
        ({}, SMALL, {}, "algorithms must be a dict"),
        ([ta.cart()], SMALL, {}, "algorithms must be a dict"),
        (["c54"], SMALL, {}, "c45"),
        ({"a": "cart", "b": ta.cart(criterion="squared_error")}, SMALL, {}, "each task"),
        (["cart"], {"p": PENGUINS}, {}, "pair"),
        (["cart"], {"p": (PENGUINS, "specie")}, {}, "Data set 'p'.*species"),
        (["cart"], SMALL, {"folds": 1}, "folds is 1"),
        (["cart"], SMALL, {"folds": 100}, "fewer folds"),
        (["cart"], SMALL, {"seed": None}, "seed"),
        (["cart"], SMALL, {"n_jobs": 0}, "n_jobs"),
        (["cart"], SMALL, {"cache": __file__}, "cannot be a folder"),
    ],
)
def test_mistakes_are_refused_before_any_work(algorithms, datasets, options, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        quietly(algorithms, datasets, **options)
