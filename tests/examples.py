"""The data sets that the tests of reading and seeing grow trees on."""

import json
from functools import cache
from pathlib import Path

import pandas as pd

import treealgo as ta

DOCS = Path(__file__).parents[1] / "docs"
_REFERENCE = Path(__file__).parent / "reference" / "data"


@cache
def example(name):
    return pd.read_csv(DOCS / "examples" / f"{name}.csv")


@cache
def reference(name):
    """A reference data set with its declared levels, and the name of its target."""
    about = json.loads((_REFERENCE / "schema.json").read_text("utf-8"))[name]
    types = {
        column["name"]: pd.CategoricalDtype(column["levels"], column["kind"] == "ordered")
        for column in about["columns"]
        if "levels" in column
    }
    table = pd.read_csv(_REFERENCE / about["file"], dtype=str, keep_default_na=False)
    table = table.mask(table == "")
    return table.astype({name: types.get(name, float) for name in table}), about["target"]


@cache
def loan_tree():
    return ta.grow(example("loan"), "类别", ta.id3())


@cache
def penguin_tree():
    return ta.grow(example("penguins"), "species", ta.c45())


@cache
def mileage_tree():
    return ta.grow(*reference("car.test.frame"), ta.rpart(criterion="squared_error"))


@cache
def credit_tree():
    return ta.grow(*reference("credit-g"), ta.j48())
