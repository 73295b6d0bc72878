"""A saved tree reads later files as it read the first."""

import pandas as pd
import pytest

import treealgo as ta


@pytest.fixture
def train(run):
    """Save a tree that gives `a` to the first of these cells, and `b` to the others."""

    def train(cells, options=""):
        rows = "".join(f"{cell};{'ab'[i > 0]}\n" for i, cell in enumerate(cells))
        result = run(f"grow - --target y --save tree.json {options}", stdin=f"x;y\n{rows}".encode())
        assert result.status == 0, result.err

    return train


@pytest.fixture
def predict(run):
    def predict(*cells, options=""):
        rows = "".join(f'"{cell}",0\n' for cell in cells)
        return run(f"predict tree.json - {options}", stdin=f"x,z\n{rows}".encode())

    return predict


@pytest.mark.parametrize(
    ("cells", "options", "later", "labels"),
    [
        (["1", "5", "6", "-999"], "--missing -999", ["-999", "-999.0", "1"], "bba"),
        (["1,234", "2,345"], "--decimal ,", ["1,234", "2,000"], "ab"),
        (["1,5", "2,5"], "", ["1,234"], "a"),
        (["1,5", "2,5"], "", ["1.5", "2.5"], "ab"),
        (["5.5", "1,234.5"], "", ["1,234"], "b"),
        (["5,5", "1.234,5"], "", ["1.234"], "b"),
        (["5%", "50%"], "", ["0.05", "45%"], "ab"),
        (["USD 7", "USD 9"], "--unit USD", ["USD 9"], "b"),
        (["15/1/2018", "15/2/2018"], "", ["1/2/2018"], "b"),
        (["1/15/18", "2/15/18"], "", ["1/2/2018"], "a"),
        (["1/15/18", "2/15/18"], "", ["2018-02-11"], "b"),
        (["6/17/47", "6/17/90"], "--first-year 1930", ["1/1/50"], "a"),
        (["NA", "ZA", "ZA", ""], "", ["NA"], "a"),
        (["p", "q", "q", "-"], "--missing -", ["-", "p"], "ba"),
    ],
)
def test_the_saved_spelling_decides_what_a_later_file_cannot(
    train, predict, cells, options, later, labels
):
    train(cells, options)
    result = predict(*later)
    assert (result.out.split()[1:], "Warning" in result.err) == (list(labels), False), result.err


@pytest.mark.parametrize(
    ("cells", "later", "word"),
    [
        (["1,5", "2,5"], "2.125", "--decimal"),
        (["1", "2"], "1,234", "--decimal"),
        (["1/1/2018", "2/2/2018"], "1/2/2018", "--date-format"),
        (["$1", "$2"], "€2", "--unit"),
    ],
)
def test_what_the_first_file_did_not_show_is_not_guessed(train, predict, cells, later, word):
    train(cells)
    predict(later).refused("line 2", word)


def test_a_later_file_that_shows_another_decimal_mark_outranks_the_saved_one(run):
    first = b"x;z;y\n5,5;0,5;a\n5,5;9,5;b\n1.234,5;0,5;c\n1.234,5;9,5;c\n"
    run("grow - --target y --save tree.json", stdin=first)
    assert run("predict tree.json -", stdin=b"x,z\n2.125,0.5\n").out.split()[1:] == ["a"]
    assert run("predict tree.json -", stdin=b"x;z\n2.125;0,5\n").out.split()[1:] == ["c"]


def test_percentages_are_not_rescaled_for_a_tree_that_saw_none(train, predict):
    train(["0.05", "0.4"])
    predict("40%").refused("'x'", "--unit %")
    assert predict("5%", "40%", options="--unit %").out.split()[1:] == ["a", "b"]


def test_options_override_the_saved_spelling(train, predict):
    train(["1,5", "2,5", "3,5", "-999"], "--missing -999")
    assert predict("1,234", options="--decimal .").out.split()[1:] == ["b"]
    assert predict("-999", options="--not-missing -999").out.split()[1:] == ["a"]


def test_saved_marks_hold_in_parquet_and_after_pruning(run, train):
    train(["1", "5", "6", "-999"], "--missing -999")
    run("prune tree.json --prune cost_complexity(0) --save pruned.json")
    pd.DataFrame({"x": [-999, 1], "y": ["b", "a"]}).to_parquet("t.parquet")
    assert run("evaluate pruned.json t.parquet").out.split()[:2] == ["accuracy", "1.0000"]


def test_only_tested_columns_are_needed_or_parsed(run, write, folder):
    write("x,n,town,y\n1,1,Oslo,a\n1,2,NA,a\n4,1,Oslo,b\n4,2,NA,b\n1,1,,a\n4,1,,b\n")
    run("grow t.csv --target y --algorithm c45 --save tree.json")
    saved = (folder / "tree.json").read_text()
    assert "Oslo" not in saved and ta.from_json(saved).root.test.feature == "x"
    assert "Oslo" in run("explain tree.json t.csv").out
    write("x,n,y\n4,lots,b\n", "u.csv")
    assert run("predict tree.json u.csv").out.split() == ["prediction", "b"]
    assert run("evaluate tree.json u.csv").out.split()[1] == "1.0000"
    assert run("explain tree.json u.csv --row 1").out.startswith("y = b")


def test_a_root_alone_answers_for_every_row(run, train, write):
    train(["1", "2", "3"], "--stop max_depth(0)")
    write("other\n1\n2\n")
    assert run("predict tree.json t.csv").out.split()[1:] == ["b", "b"]
    assert run("explain tree.json t.csv --row 2").out.startswith("y = b")


def test_an_unseen_level_draws_one_warning(train, predict):
    train(["male", "female"])
    assert predict("Male", options="--probabilities").err.count("Warning:") == 1
