"""Probabilities and node numbers, as CSV and as SQL."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import treealgo as ta

GROW = "grow penguins.csv --stop max_depth(2) --save tree.json"


def saved(run, options):
    assert run(f"{GROW} {options}").status == 0
    return ta.from_json(Path("tree.json").read_bytes())


def selected(expression):
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("penguins.csv").to_sql("t", database)
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]


@pytest.mark.parametrize(("more", "columns"), [("", "node"), ("--trees 2", ["node(0)", "node(1)"])])
def test_predict_gives_node_numbers(run, more, columns):
    model = saved(run, f"--target species {more}")
    result = pd.read_csv(io.StringIO(run("predict tree.json penguins.csv --nodes").out))
    assert result[columns].values.tolist() == ta.apply(model, pd.read_csv("penguins.csv")).tolist()


@pytest.mark.parametrize(
    ("targets", "text", "label"),
    [
        ("--target species", "Gentoo", "Gentoo"),
        ("--target year", "2008", 2008),
        ("--target species --target island", "island=Dream", ("island", "Dream")),
    ],
)
def test_sql_gives_the_probability_of_a_class_and_the_node(run, targets, text, label):
    tree = saved(run, targets)
    table = pd.read_csv("penguins.csv")
    shares = ta.predict_proba(tree, table)[:, tree.classes.index(label)]
    options = f"--format sql --sql-output probability --label {text}"
    assert selected(run(f"show tree.json {options}").out) == shares.tolist()
    assert run(f"{GROW} {targets} {options}").out == run(f"show tree.json {options}").out
    nodes = run("show tree.json --format sql --sql-output node").out
    assert selected(nodes) == ta.apply(tree, table).tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--format sql --sql-output probability", ["--label", "'Adelie'"]),
        ("--format sql --sql-output probability --label gentoo", ["Did you mean 'Gentoo'"]),
        ("--format sql --label Gentoo", ["--sql-output probability"]),
        ("--sql-output node", ["--sql-output does not apply to text", "--format sql"]),
    ],
)
def test_options_for_sql_that_do_not_fit_are_refused(run, options, words):
    saved(run, "--target species")
    run(f"show tree.json {options}").refused(*words)


def test_the_python_module_reads_the_missing_values_of_the_file_as_predict_does(run, write):
    text = "g,y\na,no\na,no\na,no\nb,yes\n,yes\n?,yes\n"
    exec(run(f"grow {write(text)} --target y --format python").out, module := {})
    rows = list(csv.DictReader(io.StringIO(text)))
    assert list(map(module["predict"], rows)) == [row["y"] for row in rows]
    assert module["predict"]({"g": "new"}) == "no"


def test_a_word_without_quotes_in_an_algorithm_is_refused_with_the_cure(run):
    run(f"{GROW} --target species --algorithm cart(class_weight=balanced)").refused('"balanced"')
