import importlib
import pickle
import sys
import threading
from pathlib import Path

import pytest

import treealgo as ta
from treealgo.study import Dataset, compare

X = {"x": list(range(12)), "c": list("abc" * 4)}
Y = [0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1]


def run(cache, algorithm="cart", data=(X, Y), **options):
    options = {"folds": 3, "progress": False} | options
    return compare({"mine": algorithm}, {"d": data}, cache=cache, **options)


def reused(first, second):
    """A trial that runs again takes another time."""
    return second.table["seconds"].isin(first.table["seconds"]).sum()


def test_an_interrupted_study_runs_only_what_is_left(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    options = {"folds": 3, "cache": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        compare(["cart", "id3"], {"d": (X, Y)}, progress=interrupt, **options)
    before = {file: file.read_bytes() for file in entries(tmp_path)}
    resumed = compare(["cart", "id3"], {"d": (X, Y)}, **options)
    fresh = compare(["cart", "id3"], {"d": (X, Y)}, folds=3)
    assert len(before) == 3
    assert all(file.read_bytes() == content for file, content in before.items())
    assert resumed.table.drop(columns="seconds").equals(fresh.table.drop(columns="seconds"))
    assert resumed.predictions("cart", "d").equals(fresh.predictions("cart", "d"))


def entries(cache):
    return sorted(cache.rglob("output.pkl"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-20],
        lambda content: b"\0\xff\0",
        lambda content: pickle.dumps([]),
        lambda content: content[:-30] + bytes([content[-30] ^ 1]) + content[-29:],
    ],
)
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    first = run(tmp_path)
    file = entries(tmp_path)[0]
    file.write_bytes(damage(file.read_bytes()))
    second = run(tmp_path)
    assert reused(first, second) == 2
    assert second.table["accuracy"].equals(first.table["accuracy"])
    assert reused(second, run(tmp_path)) == 3


def test_a_folder_in_which_every_file_is_damaged_is_filled_again(tmp_path):
    first = run(tmp_path)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        file.write_bytes(b"\0\xff\0")
    second = run(tmp_path)
    assert second.table["accuracy"].equals(first.table["accuracy"])
    assert reused(second, run(tmp_path)) == 3


def test_other_files_in_the_folder_are_left_alone(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    run(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "mine"


@pytest.mark.parametrize(
    "change",
    [
        {"data": (X | {"x": [0.5, *range(1, 12)]}, Y)},
        {"data": (X | {"c": list("abd" * 4)}, Y)},
        {"data": (X, [1, *Y[1:]])},
        {"data": Dataset(X, Y, weights=[2] + [1] * 11)},
        {"data": Dataset(X, Y, kinds={"c": "ordered"})},
        {"seed": 1},
        {"folds": 4},
        {"algorithm": ta.cart(stop="max_depth(1)")},
    ],
)
def test_nothing_is_reused_after_a_change(tmp_path, change):
    assert reused(run(tmp_path), run(tmp_path, **change)) == 0


def test_more_repeats_build_on_the_earlier_ones(tmp_path):
    assert reused(run(tmp_path), run(tmp_path, repeats=2)) == 3


def test_a_failure_is_not_kept(tmp_path):
    with pytest.warns(ta.TreeAlgoWarning):
        run(tmp_path, ta.cart(criterion=ta.impurity(lambda p: 1 / 0)))
    assert not entries(tmp_path)


CELL = """
import attrs, functools, toolz, numpy as np, treealgo as ta
POWER, TABLE = 2, np.array([1.0, 3.0])

@functools.cache
def scale():
    return 5

@toolz.curry
def times(factor, x):
    return factor * x

triple = times(3)

def helper(p, depth=0):
    return helper(p, depth - 1) if depth else np.sum(p**POWER, -1) * triple(scale())

def make(shift):
    return lambda p, bias=7: shift + bias - helper(p) * TABLE[0]

@attrs.frozen
class Mine(ta.contracts.Impurity):
    q: float = 1.5
    def of_means(self, p):
        return 9 - (p**self.q).sum(-1)

algorithm = ta.cart(criterion=ta.criteria.weighted_sum([ta.impurity(make(11)), Mine()], [1, 1]))
"""


def defined(cell):
    scope = {"__name__": "__main__"}
    exec(cell, scope)
    return scope["algorithm"]


def test_running_a_cell_again_or_moving_it_keeps_its_results(tmp_path):
    assert reused(run(tmp_path, defined(CELL)), run(tmp_path, defined("\n\n" + CELL))) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("shift + bias", "shift - bias"),
        ("np.sum", "np.max"),
        ("= 2,", "= 3,"),
        ("1.0, 3.0", "2.0, 3.0"),
        ("return 5", "return 6"),
        ("factor * x", "factor + x"),
        ("times(3)", "times(4)"),
        ("bias=7", "bias=8"),
        ("make(11)", "make(12)"),
        ("9 - ", "8 - "),
        ("1.5", "2.5"),
    ],
)
def test_any_edit_to_what_a_criterion_uses_makes_it_run_again(tmp_path, old, new):
    first = run(tmp_path, defined(CELL))
    assert reused(first, run(tmp_path, defined(CELL.replace(old, new)))) == 0


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a module that can be imported. Later tests will not find it loaded."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield lambda name, source: (tmp_path / f"{name}.py").write_text(source)
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize(
    "source",
    [
        "from helpers import g\ndef f(p): return g(p)",
        "import helpers\ndef f(p): return helpers.g(p)",
        "def f(p):\n    from helpers import g\n    return g(p)",
    ],
)
def test_an_edit_to_a_helper_in_another_module_makes_it_run_again(tmp_path, write, source):
    def run_module():
        return run(tmp_path, ta.cart(criterion=importlib.import_module("formulas").mine))

    def run_afresh():
        del sys.modules["formulas"], sys.modules["helpers"]
        return run_module()

    write("formulas", f"import treealgo as ta\n{source}\n@ta.impurity\ndef mine(p): return f(p)")
    write("helpers", "def g(p): return 1 - p.max(-1)")
    first = run_module()
    assert reused(first, run_afresh()) == 3
    write("helpers", "def g(p): return 1 - (p**2).sum(-1)")
    before_reloading = run_module()
    edited = run_afresh()
    assert reused(first, edited) == reused(before_reloading, edited) == 0


def test_what_cannot_be_looked_into_is_never_reused(tmp_path):
    lock = threading.Lock()
    algorithm = ta.cart(criterion=ta.impurity(lambda p: lock and 1 - p.max(-1)))
    with pytest.warns(ta.TreeAlgoWarning, match="'mine' are not cached.*lock"):
        assert reused(run(tmp_path, algorithm), run(tmp_path, algorithm)) == 0
