"""Leaf models and several targets, from `grow` to `evaluate`."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treealgo as ta

SHALLOW = "grow penguins.csv --stop max_depth(2) --save tree.json"
MASS = f"{SHALLOW} --target body_mass_g --criterion squared_error"
BOTH = f"{SHALLOW} --target species --target sex"

PLUGIN = """
import treealgo as ta

@ta.leaf_model(side=["stake"], loss=lambda rows, value: rows.side("stake") * abs(rows.y - value))
def staked(nodes):
    return nodes.shares[:, -1]

@ta.leaf_model(loss=lambda rows, value: (rows.y / 2 - value) ** 2)
def half(nodes):
    return nodes.mean / 2

@ta.leaf_model
def size(nodes):
    return nodes.weight
"""


@pytest.fixture
def bets(folder, write, monkeypatch):
    """A table, and an installed plugin whose leaf models do not estimate the target."""
    (folder / "bets-1.dist-info").mkdir()
    write("Metadata-Version: 2.1\nName: bets\nVersion: 1\n", "bets-1.dist-info/METADATA")
    names = "".join(f"{name} = bets:{name}\n" for name in ("staked", "half", "size"))
    write(f"[treealgo.leaf_models]\n{names}", "bets-1.dist-info/entry_points.txt")
    write(PLUGIN, "bets.py")
    monkeypatch.syspath_prepend(folder)
    yield write("stake,w,y\n1,1,0\n2,1,1\n3,2,1\n")
    sys.modules.pop("bets", None)


@pytest.fixture
def table():
    return pd.read_csv("penguins.csv")


@pytest.fixture
def saved(run, folder):
    def saved(command, *more):
        result = run(command, *more)
        assert result.status == 0, result.err
        return ta.from_json((folder / "tree.json").read_bytes())

    return saved


def figures(text, name):
    return [float(line.split()[1]) for line in text.splitlines() if line.startswith(f"{name} ")]


def test_leaf_replaces_the_leaf_model_of_a_preset(saved, table):
    tree = saved(f"{SHALLOW} --target species --algorithm c45 --leaf laplace")
    assert tree == ta.grow(table, "species", ta.c45(leaf="laplace", stop="max_depth(2)"))


def test_several_targets_are_learnt_from_the_rows_that_have_them_all(saved, table):
    tree = saved(f"{BOTH} --target body_mass_g --categorical body_mass_g")
    assert [target.name for target in tree.schema.targets] == ["species", "sex", "body_mass_g"]
    expected = ta.grow(table.dropna(), ["species", "sex"], ta.cart(stop="max_depth(2)"))
    assert saved(BOTH) == expected


def test_a_table_may_have_as_many_rows_as_targets(grown, write):
    write("x,p,q\n1,a,c\n2,b,d\n")
    assert grown("t.csv --target p --target q").root.children[1].prediction == ("b", "d")


def test_predict_writes_a_column_for_each_target_and_class(run, saved, table):
    tree = saved(BOTH)
    written = pd.read_csv(io.StringIO(run("predict tree.json penguins.csv --probabilities").out))
    assert list(written)[:3] == ["prediction(species)", "prediction(sex)", "p(species=Adelie)"]
    assert written.iloc[:, :2].to_numpy().tolist() == ta.predict(tree, table).tolist()
    assert written.iloc[:, 2:].to_numpy() == pytest.approx(ta.predict_proba(tree, table))


def test_predict_writes_a_column_for_each_entry(run, saved, table):
    tree = saved(f"{MASS} --leaf quantile([0.1,1.0])")
    written = pd.read_csv(io.StringIO(run("predict tree.json penguins.csv").out))
    assert list(written) == ["prediction(0.1)", "prediction(1)"]
    assert written.to_numpy().tolist() == ta.predict(tree, table).tolist()


def test_sql_takes_the_name_of_an_entry(run, saved):
    tree = saved(f"{MASS} --leaf quantile([0.1,1.0])")
    for text in ("1", "1.0"):
        assert run(f"show tree.json --format sql --label {text}").out.strip() == ta.to_sql(
            tree, label=1
        )
    run("show tree.json --format sql").refused("--label", "0.1, 1.0")
    run("show tree.json --format sql --label 0.5").refused("0.1")
    run("show tree.json --label 1").refused("--label does not apply to text")


def test_evaluate_scores_each_target_under_any_names(run, saved, table):
    tree = saved(BOTH)
    known = table.dropna()
    expected = (ta.predict(tree, known) == known[["species", "sex"]]).mean().tolist()
    text = run("evaluate tree.json penguins.csv").out
    assert figures(text, "accuracy") == pytest.approx(expected, abs=1e-4)
    assert run("evaluate tree.json penguins.csv --target sex --target species").out == text
    table.rename(columns={"species": "a", "sex": "b"}).to_csv("other.csv", index=False)
    assert run("evaluate tree.json other.csv --target a --target b").out == text
    run("evaluate tree.json other.csv --target a").refused("once for each")


def test_evaluate_scores_several_numbers(run, saved, table):
    tree = saved(f"{MASS} --target bill_depth_mm")
    known = table.dropna(subset="body_mass_g")
    actual = known[["body_mass_g", "bill_depth_mm"]]
    expected = metrics.r2_score(actual, ta.predict(tree, known), multioutput="raw_values")
    text = run("evaluate tree.json penguins.csv").out
    assert figures(text, "r2") == pytest.approx(expected, abs=1e-4)


def test_evaluate_gives_a_quantile_its_pinball_loss(run, saved, table):
    tree = saved(f"{MASS} --leaf quantile(0.9)")
    known = table.dropna(subset="body_mass_g")
    expected = metrics.mean_pinball_loss(known["body_mass_g"], ta.predict(tree, known), alpha=0.9)
    text = run("evaluate tree.json penguins.csv").out
    assert figures(text, "loss") == [pytest.approx(expected, rel=1e-3)]
    assert len(figures(text, "rmse")) == 1


@pytest.mark.parametrize(
    ("options", "losses"),
    [
        ("--leaf staked", [0.75, 0.5, 0.75]),
        ("--leaf half --criterion squared_error", np.array([0.375, 0.125, 0.125]) ** 2),
    ],
)
def test_what_estimates_no_target_is_scored_by_its_loss_alone(run, saved, bets, options, losses):
    saved(f"grow {bets} --target y --weights w --stop max_depth(0) --save tree.json {options}")
    name, loss = run(f"evaluate tree.json {bets} --weights w").out.split()
    assert (name, float(loss)) == ("loss", pytest.approx(np.average(losses, 0, [1, 1, 2]), 1e-3))


def test_a_tree_that_nothing_can_score_is_refused_and_still_predicts(run, saved, bets, write):
    saved(f"grow {bets} --target y --leaf size --save tree.json")
    run(f"evaluate tree.json {bets}").refused("size has none")
    run(f"predict tree.json {bets} --probabilities").refused("size", "no class probabilities")

    @ta.leaf_model(loss=lambda rows, value: value)
    def private(nodes):
        return nodes.weight

    write(ta.to_json(ta.grow({"w": [1, 2]}, [0, 1], ta.cart(leaf=private))), "tree.json")
    run(f"evaluate tree.json {bets}").refused("private", "not installed")
    assert run(f"predict tree.json {bets}").out.split() == ["prediction", "1.0", "1.0", "1.0"]


def test_medians_are_scored_although_their_criterion_is_unknown(run, write):
    unknown = ta.criterion(lambda splits: splits.tables[:, 0, -1], statistic=ta.criteria.moments)
    tree = ta.grow({"x": [1, 2]}, [1, 3], ta.cart(criterion=unknown, leaf="median"))
    write(ta.to_json(tree), "tree.json")
    assert figures(run("evaluate tree.json", write("x,y\n1,2\n2,4\n")).out, "mae") == [1]


def test_commands_that_read_the_training_rows_take_several_targets(run, saved, table):
    tree = saved(BOTH)
    known = table.dropna()
    assert run("explain tree.json penguins.csv").out.strip() == str(ta.explain(tree, X=known))
    pruned = run("prune tree.json penguins.csv --prune reduced_error --format json").out
    assert ta.from_json(pruned) == ta.prune(tree, "reduced_error", known)


def test_folds_report_each_targets_confusion_or_else_the_loss(run):
    text = run(f"{BOTH} --folds 2").out
    assert [text.count(f"{name}:\nactual") for name in ("species", "sex")] == [1, 1]
    text = run(f"{MASS} --leaf quantile([0.1,0.9]) --folds 2").out
    assert (len(figures(text, "loss")), figures(text, "rmse")) == (1, [])
