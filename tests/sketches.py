"""Trees put together by hand, so that tests of reading and seeing cover shapes of every kind."""

import math
from datetime import date
from functools import cache

from hypothesis import strategies as st

import treealgo as ta
from treealgo.model.schema import Column, Schema

LABELS = ("no", "yes")
AWKWARD = (
    *("R&D", "a,b", "it's", '"q"', "<b>x</b>", "select", "年龄", "", "two\nlines", "&amp;"),
    *("back\\N", "</script><!--", "`**bold**`", "#35;", "$$x$$", "a|b]", "fa:fa-car", "\x00"),
)


def leaf(no, yes, reason="pure"):
    return ta.Leaf(*_summary(no, yes), reason)


def fork(test, *children, missing="stay", unseen=None, surrogates=(), score=0.1):
    summary = _summary(*map(sum, zip(*(child.counts for child in children), strict=True)))
    unseen = missing if unseen is None else unseen
    return ta.Fork(*summary, test, children, score, missing, unseen, surrogates)


def _summary(no, yes):
    return LABELS[yes > no], math.ceil(no + yes), no + yes, (no, yes), min(no, yes), None, ()


def tree(root, *columns):
    return ta.Tree(root, Schema(columns or COLUMNS, Column("y", "categorical", LABELS)))


COLUMNS = (
    Column("x", "numeric"),
    Column("colour", "categorical", ("blue", "green", "red", "white")),
    Column("flag", "boolean", (False, True)),
    Column("day", "date"),
)
_CUTS = {"x": [0.0015, 1.0, 2.5, 7.0], "day": [date(2020, 1, d) for d in (1, 2, 9)]}


def awkward_tree():
    """Every awkward text as a column's name, as a level and as a class."""
    size = len(AWKWARD)
    columns = tuple(Column(name, "categorical", AWKWARD) for name in AWKWARD)

    def node(k):
        return ta.Leaf(AWKWARD[k], 2, 2.0, tuple(2.0 * (i == k) for i in range(size)), 0, 0, (), "")

    def split(name, groups, children):
        counts = tuple(map(sum, zip(*(child.counts for child in children), strict=True)))
        summary = children[0].prediction, int(sum(counts)), sum(counts), counts, 0, 0, ()
        return ta.Fork(*summary, ta.Groups(name, groups), children, 0.1, 0, 0)

    halves = ((AWKWARD[0],), (AWKWARD[1],))
    below = tuple(split(name, halves, (node(k), node(k))) for k, name in enumerate(AWKWARD))
    root = split(AWKWARD[4], tuple((level,) for level in AWKWARD), below)
    return ta.Tree(root, Schema(columns, Column("</title><i>", "categorical", AWKWARD)))


@cache
def deep_tree():
    """The shape that x = 0...2999, y = x mod 2 grows."""
    node = leaf(0, 1)
    for x in reversed(range(2999)):
        node = fork(ta.Threshold("x", x + 0.5), leaf(1 - x % 2, x % 2), node, missing=1)
    return tree(node, COLUMNS[0])


@st.composite
def _tests(draw):
    column = draw(st.sampled_from(COLUMNS))
    if draw(st.integers(0, 7)) == 0:
        return ta.Presence(column.name)
    if column.has_levels:
        levels = draw(st.lists(st.sampled_from(column.levels), min_size=2, unique=True))
        count = draw(st.integers(2, len(levels)))
        return ta.Groups(column.name, tuple(tuple(levels[i::count]) for i in range(count)))
    cuts = sorted(draw(st.sets(st.sampled_from(_CUTS[column.name]), min_size=1, max_size=2)))
    if len(cuts) > 1:
        return ta.Intervals(column.name, tuple(cuts))
    return ta.Threshold(column.name, cuts[0], draw(st.sampled_from(["<=", "<", ">", ">="])))


@st.composite
def _nodes(draw, depth, surrogates):
    if depth == 0 or (depth < 3 and draw(st.integers(0, 3)) == 0):
        return leaf(draw(st.integers(0, 9)), draw(st.integers(1, 9)))
    test = draw(_tests())
    count = len(test.conditions())
    own_branch = count == 1 or draw(st.integers(0, 4)) == 0
    children = [draw(_nodes(depth - 1, surrogates)) for _ in range(count + own_branch)]
    routes = st.sampled_from(["spread", "stay", *range(count)])
    stand_ins = []
    for other in draw(st.lists(_tests(), max_size=2 * (surrogates and not own_branch))):
        branches = tuple(draw(st.integers(0, count - 1)) for _ in other.conditions())
        stand_ins.append(ta.Surrogate(other, branches, 0.9, 0.5))
    missing = count if own_branch else draw(routes)
    return fork(test, *children, missing=missing, unseen=draw(routes), surrogates=tuple(stand_ins))


def any_tree(surrogates=True):
    return _nodes(3, surrogates).map(tree)


_NEAR_CUTS = [math.nextafter(cut, way) for cut in _CUTS["x"] for way in (-math.inf, cut, math.inf)]
any_row = st.fixed_dictionaries(
    {
        "x": st.none() | st.sampled_from([*_NEAR_CUTS, math.inf, -math.inf]),
        "colour": st.sampled_from([*COLUMNS[1].levels, None, "violet"]),
        "flag": st.sampled_from([False, True, None]),
        "day": st.none() | st.dates(date(2019, 12, 31), date(2020, 1, 10)),
    }
)
