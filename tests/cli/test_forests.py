from pathlib import Path

import pandas as pd
import pytest

import treealgo as ta

GROW = "grow penguins.csv --target species --stop max_depth(2)"


def test_a_forest_is_summarised_saved_and_used(run):
    result = run(f"{GROW} --trees 5 --features 0.5 --seed 3 --save forest.json")
    table = pd.read_csv("penguins.csv")
    forest = ta.grow_forest(
        table, "species", "cart(stop=max_depth(2))", trees=5, features=3, seed=3
    )
    saved = ta.from_json(Path("forest.json").read_text())
    assert [tree.root for tree in saved.trees] == [tree.root for tree in forest.trees]

    with pytest.warns(ta.TreeAlgoWarning, match="drawn by every tree"):
        predicted = pd.Series(ta.predict(saved, table, out_of_bag=True)).dropna()
    accuracy = (predicted == table["species"][predicted.index]).mean()
    size, scores, _, importances = result.out.split("\n\n")
    assert size.startswith("Forest for species: 5 trees, with ")
    others = f"every tree drew the other {len(table) - len(predicted)}"
    assert scores.startswith(f"Out-of-bag scores, on {len(predicted)} rows ({others}):\n")
    assert scores.splitlines()[1].split() == ["accuracy", f"{accuracy:.4f}"]
    assert importances.splitlines()[1].split()[0] == next(iter(ta.importances(forest)))
    assert "Saved the forest" in result.err
    assert run("show forest.json").out == f"{size}\n\n{importances}"

    labels = ta.predict(forest, table)
    assert run("predict forest.json penguins.csv").out.split()[1:] == labels.tolist()
    assert f"{(labels == table.species).mean():.4f}" in run("evaluate forest.json penguins.csv").out


def test_a_saved_forest_keeps_how_its_columns_were_written(run, write):
    rows = "".join(f"{day}/1/2018,{day > 14:d}\n" for day in [*range(1, 6), *range(24, 29)] * 3)
    file = write(f"day,y\n{rows}")
    grown = run(f"grow {file} --target y --criterion squared_error --trees 20 --save f.json")
    assert "rmse  0\n" in grown.out
    later = run("predict f.json -", stdin=b"day\n1/2/2018\n2/1/2018\n")
    assert later.out.split()[1:] == ["1.0", "0.0"]


def test_a_forest_that_has_no_row_out_of_bag_is_still_summarised(run, write):
    result = run("grow --target y --trees 2", write("x,y\n1,a\n"))
    assert result.status == 0
    assert "no out-of-bag scores. Every tree drew every row" in result.out


def test_a_forest_has_the_same_folds_in_grow_and_beside_its_tree_in_compare(run):
    options = "loan.csv --target 类别 --algorithm c45 --trees 3 --features all --folds 2 --seed 1"
    _, tree, forest = (line.rsplit(None, 5) for line in run(f"compare {options}").out.splitlines())
    assert (tree[0], forest[0]) == ("c45", "forest of c45")
    means = run(f"grow {options}").out.partition("cross-validation:\n")[2].split()
    assert means[1:10:2] == forest[1:]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--trees 2 --format sql", "sql output needs a single tree"),
        ("--trees 2 --output tree.svg", "svg output needs a single tree"),
        ("--trees 2 --dialect duckdb", "--dialect does not apply to a forest"),
        ("--trees 2 --features 1.5", "a share such as 0.3"),
        ("--trees 2 --features 0", "a share such as 0.3"),
        ("--features 2", "Add --trees"),
    ],
)
def test_what_a_forest_cannot_do_is_refused_before_the_table_is_read(run, options, words):
    run(f"grow absent.csv --target y {options}").refused(words)


def test_commands_for_one_tree_refuse_a_forest(run):
    run("grow loan.csv --target 类别 --trees 2 --save f.json")
    for command in (
        "explain f.json",
        "prune f.json --prune error_based",
        "show f.json --format rules",
    ):
        run(command).refused("forest", "needs a single tree")
