"""The trees of every preset can be saved and deployed."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.formats.documents import includes
from tests.formats.engines import RUNNERS, assert_equals_predict, skip_if_absent
from treealgo.model.tree import features_read
from treealgo.testing.strategies import tables

PRESETS = ["id3", "c45", "cart", "j48", "rpart"]
DATA = Path(__file__).parents[1] / "reference" / "data"
# Saved by earlier releases. Add to these files, but never change or regenerate one.
SAVED = sorted((Path(__file__).parent / "saved").glob("version-*/*.tree.json"))
# Settings under which small tables still give forks.
EAGER = {
    "c45": {"min_cases": 1, "prune": None},
    "j48": {"min_cases": 1},
    "rpart": {"minsplit": 2, "cp": 0},
}


def recombined(columns, seed):
    """The rows, and as many again whose cells are shuffled, missing or unseen."""
    random = np.random.default_rng(seed)
    result = {}
    for name, cells in columns.items():
        odd = [None, "unseen"] if any(isinstance(cell, str) for cell in cells) else [None]
        pool = [*cells, *odd * (1 + len(cells) // 10)]
        result[name] = [*cells, *(pool[i] for i in random.integers(len(pool), size=len(cells)))]
    return result


def assert_deploys(tree, columns):
    assert ta.from_json(ta.to_json(tree)) == tree
    for engine in ("python", "sqlite", "duckdb"):
        assert_equals_predict(engine, tree, columns)


@pytest.mark.parametrize("preset", PRESETS)
@given(table=tables(), seed=st.integers(0, 99))
def test_classification_trees_are_saved_and_deployed_faithfully(preset, table, seed):
    tree = table.grow(getattr(ta, preset)(**EAGER.get(preset, {})))
    assert_deploys(tree, recombined(table.X, seed))


@pytest.mark.parametrize("gaps", ["better_side", "own_branch", "fractional", "surrogates"])
@given(table=tables(task="regression"), seed=st.integers(0, 99))
def test_regression_trees_are_saved_and_deployed_faithfully(gaps, table, seed):
    tree = table.grow(ta.cart(criterion="squared_error", missing=getattr(ta.missing, gaps)()))
    assert_deploys(tree, recombined(table.X, seed))


@pytest.mark.parametrize("engine", RUNNERS)
@pytest.mark.parametrize(
    ("name", "target", "algorithm"),
    [
        *(("labor", "class", preset) for preset in PRESETS),
        ("soybean", "class", "j48"),
        ("stagec", "pgstat", ta.rpart(priors=[0.3, 0.7], loss=[[0, 3], [1, 0]])),
        ("cu.summary", "Price", ta.rpart(criterion="squared_error")),
    ],
    ids=lambda value: value if isinstance(value, str) else "rpart",
)
def test_trees_of_real_tables_with_gaps_are_deployed_faithfully(engine, name, target, algorithm):
    skip_if_absent(engine)
    frame = pd.read_csv(DATA / f"{name}.csv", na_values="?")
    tree = ta.grow(frame, target, algorithm)
    columns = frame.astype(object).where(frame.notna(), None).to_dict("list")
    assert ta.depth(tree) > 0
    assert_equals_predict(engine, tree, recombined(columns, 0))


def test_every_preset_has_a_saved_tree():
    assert {path.name.split(".")[0] for path in SAVED} >= set(PRESETS)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_tree_saved_by_an_earlier_release_opens_whole_and_predicts_as_recorded(path):
    tree = ta.from_json(path.read_bytes())
    record = json.loads(path.with_name(path.name.replace(".tree.", ".record.")).read_bytes())
    X = {name: [_cell(x) for x in cells] for name, cells in record["X"]}
    assert [str(label) for label in ta.predict(tree, X)] == record["predict"]
    assert ta.apply(tree, X).tolist() == record["apply"]
    if tree.classes:
        np.testing.assert_allclose(ta.predict_proba(tree, X), record["predict_proba"], atol=1e-12)
    saved, again = json.loads(path.read_bytes()), json.loads(ta.to_json(tree))
    # It opens with every level, and saving it again leaves out those of untested text.
    for column, before, after in zip(
        tree.schema.features, saved["features"], again["features"], strict=True
    ):
        if column.holds_text and column.name not in features_read(tree):
            assert (list(column.levels), after["levels"]) == (before.pop("levels"), [])
    assert includes(again, saved | {"version": again["version"]})


def _cell(cell):
    """Times are recorded as [the name of a pandas type, text]."""
    return getattr(pd, cell[0])(cell[1]) if isinstance(cell, list) else cell
