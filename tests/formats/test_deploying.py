"""Exported SQL and Python give what `predict` gives. PostgreSQL runs where a server is named."""

import math
import struct
from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest
from hypothesis import given

import treealgo as ta
from tests.formats.engines import RUNNERS, assert_equals_predict, skip_if_absent
from tests.handmade import AWKWARD, cases, chain, complete, fork, leaf, numbered_leaf, tree_of
from treealgo.model.schema import Column

# Unseen levels and gaps are what these tests are about.
pytestmark = pytest.mark.filterwarnings("ignore::treealgo.TreeAlgoWarning")

ABC = ("a", "b", "c")


@pytest.fixture(params=RUNNERS, scope="module")
def engine(request):
    skip_if_absent(request.param)
    return request.param


def export(engine, tree):
    return ta.to_python(tree) if engine == "python" else ta.to_sql(tree, dialect=engine)


@given(cases())
def test_any_tree_is_exported_faithfully(engine, case):
    assert_equals_predict(engine, case.tree, case.columns, case.storage)


def test_a_tree_3000_deep_is_exported(engine):
    assert_equals_predict(engine, chain(3000), {"x": [0, 1, 1500, 2999, 3000, None]}, is_huge=True)


def test_a_complete_tree_too_deep_for_one_stage_is_exported(engine):
    assert_equals_predict(engine, complete(9, "stay", ABC), {"x": [*range(512), None]})


def test_thresholds_and_predictions_keep_every_bit(engine):
    random = Random(0)
    anywhere = [struct.unpack("d", random.randbytes(8))[0] for _ in range(150)]
    tiny = [random.random() * 10.0 ** -random.randint(280, 320) for _ in range(50)]
    cuts = sorted(x for x in {*anywhere, *tiny} if abs(x) < 1e300)
    leaves = [leaf(x, weight=1) for x in [*cuts, 0.0]]
    tree = tree_of(fork(ta.Intervals("x", tuple(cuts)), *leaves), classes=())
    assert_equals_predict(
        engine, tree, {"x": [*cuts, *(math.nextafter(x, math.inf) for x in cuts)]}
    )


@pytest.mark.parametrize("classes", [("a", "b"), ABC])
def test_a_tie_goes_to_the_earliest_class_however_it_rounds(engine, classes):
    rest = [0] * (len(classes) - 2)
    leaves = [leaf("b", 0, 0.1, *rest), leaf("b", 0, 0.2, *rest), leaf("a", 0.3, 0, *rest)]
    tree = tree_of(fork(ta.Intervals("x", (0, 1)), *leaves, missing="spread"), classes=classes)
    assert RUNNERS[engine](tree, {"x": [None, 0.0]}) == ["a", "b"]


def test_a_spread_row_gets_the_class_of_least_loss_and_its_plain_probabilities(engine):
    root = fork(ta.Threshold("x", 0), leaf("a", 3, 0), leaf("b", 0, 1), missing="spread")
    tree = tree_of(root, loss=((0, 1), (5, 0)))
    assert RUNNERS[engine](tree, {"x": [None, 0.0]}) == ["b", "a"]
    assert_equals_predict(engine, tree, {"x": [None, 0.0]})


@pytest.mark.parametrize("text", [*filter(None, AWKWARD), "'; DROP TABLE t; --", '"""', "{x}\r"])
def test_names_levels_and_labels_stay_text(engine, text):
    classes = (text, "")
    groups = ta.Groups(text, ((text,), ("",)))
    root = fork(groups, leaf(text, 2, 0), leaf("", 0, 1), missing="spread", unseen=1)
    tree = tree_of(root, Column(text, "categorical", classes), classes=classes)
    assert RUNNERS[engine](tree, {text: [text, "", "other", None]}) == [text, "", "", text]


@pytest.mark.parametrize("label", ["a", 3, True, date(2020, 1, 2), timedelta(days=-2, seconds=1)])
def test_a_lone_leaf_is_exported(engine, label):
    assert_equals_predict(engine, tree_of(leaf(label, 1), classes=(label,)), {"x": [1, None]})


def test_labels_with_a_time_zone_keep_it(engine):
    classes = tuple(datetime(2020, 1, day, tzinfo=UTC) for day in (1, 2, 3))
    assert_equals_predict(engine, chain(2, "spread", classes), {"x": [0, 1, 2, None]})


def wide(levels, surrogates=False, **routes):
    """A fork with a branch for each level, and a fork on each branch."""
    column = Column("level", "categorical", tuple(f"{n:04}" for n in range(levels)))
    groups = ta.Groups("level", tuple((level,) for level in column.levels))
    below = [
        fork(ta.Threshold("x", 0.5), numbered_leaf(n, ABC), numbered_leaf(n // 3, ABC), **routes)
        for n in range(levels)
    ]
    stand_in = ta.Surrogate(ta.Intervals("x", tuple(range(1, levels))), tuple(range(levels)), 1, 1)
    root = fork(groups, *below, surrogates=(stand_in,) * surrogates, **routes)
    return tree_of(root, column, Column("x", "numeric"), classes=ABC)


SPREAD = {"missing": "spread", "unseen": "spread"}


@pytest.mark.parametrize("surrogates", [False, True])
def test_a_wide_fork_spreads_unseen_levels(engine, surrogates):
    columns = {"level": ["0001", "0019", "new", "new", None, "0005"], "x": [0, 1, 5, None, 0, None]}
    assert_equals_predict(engine, wide(20, surrogates, **SPREAD), columns)


@pytest.mark.parametrize(
    "build",
    [
        lambda size: chain(size * 20),
        lambda size: chain(size, "spread", ABC),
        lambda size: complete(size.bit_length() + 2, "spread", ABC),
        lambda size: wide(size * 10, **SPREAD),
        lambda size: wide(size * 10, surrogates=True, **SPREAD),
    ],
    ids=["deep", "deep spread", "bushy spread", "wide spread", "wide surrogates"],
)
@pytest.mark.parametrize("target", RUNNERS)
def test_four_times_the_tree_is_about_four_times_the_text(target, build):
    assert len(export(target, build(32))) < 5 * len(export(target, build(8)))
