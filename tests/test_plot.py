import io
import subprocess
import sys

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import treealgo as ta
from tests.examples import mileage_tree, reference
from tests.sketches import AWKWARD, awkward_tree, leaf, tree
from treealgo import plot
from treealgo.wording.values import name_text

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def points(ax, label):
    [line] = [line for line in ax.lines if line.get_label().startswith(label)]
    return [tuple(point) for point in line.get_xydata()]


def test_bars_show_the_greatest_importances_from_the_top_down():
    ax = plot.importances(mileage_tree(), top=3)
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = list(zip(names, [bar.get_width() for bar in ax.patches], strict=True))
    assert drawn == list(ta.importances(mileage_tree()).items())[:3]
    assert ax.yaxis_inverted()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_awkward_names_are_drawn_as_text():
    ax = plot.importances(awkward_tree())
    ax.figure.savefig(io.BytesIO())
    assert {label.get_text() for label in ax.get_yticklabels()} == set(map(name_text, AWKWARD))


def test_the_path_of_a_tree_runs_from_the_root_to_the_whole():
    expected = [(row.leaves, row.rel_error) for row in ta.cp_table(mileage_tree())]
    assert points(plot.pruning_path(mileage_tree()), "training") == expected


def test_the_ring_marks_the_smallest_subtree_within_one_standard_error():
    table = ta.cp_table(mileage_tree(), *reference("car.test.frame"))
    ax = plot.pruning_path(table)
    best = min(table, key=lambda row: row.xerror)
    pick = next(row for row in table if row.xerror <= best.xerror + best.xstd)
    assert points(ax, "cross-validated") == [(row.leaves, row.xerror) for row in table]
    assert points(ax, "smallest") == [(pick.leaves, pick.xerror)]


@pytest.mark.parametrize("draw", [plot.importances, plot.pruning_path])
def test_a_lone_leaf_is_drawn_on_the_callers_axes(draw):
    ax = Figure().subplots()
    assert draw(tree(leaf(1, 2)), ax=ax) is ax
    assert not pyplot.get_fignums()


def test_senseless_arguments_are_refused():
    with pytest.raises(ta.ArgumentError, match="top"):
        plot.importances(mileage_tree(), top=0)
    with pytest.raises(ta.ArgumentError, match="cp_table"):
        plot.pruning_path([0.1, 0.2])


def test_without_matplotlib_the_error_names_the_extra():
    code = "import sys; sys.modules['matplotlib'] = None; import treealgo.plot"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[plot]"' in done.stderr
