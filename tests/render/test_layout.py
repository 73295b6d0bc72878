from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treealgo.render.layout import centres
from treealgo.render.typeset import text_width, wrap


@st.composite
def shapes(draw):
    """Parents and depths in preorder, and widths."""
    parents, depths, path = [-1], [0], [0]
    for node in range(1, draw(st.integers(1, 60))):
        del path[draw(st.integers(1, len(path))) :]
        parents.append(path[-1])
        depths.append(len(path))
        path.append(node)
    return parents, depths, [draw(st.integers(1, 200)) for _ in parents]


@given(shapes())
def test_nodes_of_one_depth_keep_their_order_and_their_distance(shape):
    parents, depths, widths = shape
    xs = centres(parents, widths, 10)
    assert min(x - w / 2 for x, w in zip(xs, widths, strict=True)) == pytest.approx(0, abs=1e-6)
    for depth in set(depths):
        for a, b in pairwise(node for node, its in enumerate(depths) if its == depth):
            assert xs[b] - xs[a] >= (widths[a] + widths[b]) / 2 + 10 - 1e-6


@given(shapes())
def test_a_parent_is_centred_over_its_children(shape):
    parents, _, widths = shape
    xs = centres(parents, widths, 10)
    for parent in set(parents[1:]):
        below = [x for x, its in zip(xs, parents, strict=True) if its == parent]
        assert xs[parent] == pytest.approx((below[0] + below[-1]) / 2)


def test_a_leaf_tucks_in_above_its_siblings_subtree():
    assert centres([-1, 0, 0, 2, 2], [10] * 5, 0) == [10, 5, 15, 10, 20]


@given(st.text(st.sampled_from("iW_ 年,a"), min_size=1, max_size=80))
def test_wrapping_fits_the_width_and_loses_nothing(text):
    lines = wrap(text, 10, 60, 100)
    assert all(text_width(line, 10) <= 60 for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_text_that_needs_too_many_lines_ends_with_an_ellipsis():
    assert wrap("一二三四五六七八九", 10, 40, 2) == ["一二三四", "五六七…"]
