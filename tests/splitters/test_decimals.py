"""A tree grown on narrow floats treats each value and the decimal that prints it alike."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from treealgo.splitters import splitter, threshold

PLACES = ["midpoint", "raw_midpoint", "below", "above", "below_midpoint"]


@pytest.fixture(params=[np.float32, np.float16])
def narrow(request):
    return request.param


def through_csv(frame):
    text = StringIO(frame.to_csv(index=False))
    return pd.read_csv(text, dtype=float)


def assert_fits_both_ways(x, y, algorithm):
    frame = pd.DataFrame({"x": x})
    tree = ta.grow(frame, y, algorithm)
    for table in (frame, frame.astype(float), through_csv(frame)):
        assert ta.predict(tree, table).tolist() == y


def test_j48_predicts_the_csv_of_its_table(narrow):
    assert_fits_both_ways(narrow([0.7] * 5 + [0.9] * 5), list("aaaaabbbbb"), "j48")


@pytest.mark.parametrize(
    ("at", "x", "cut"),
    [
        ("below", [0.7, 0.9], 0.7),
        ("below", [0.1, 0.9], float(np.float32(0.1))),
        ("above", [0.0, 0.1], 0.1),
        ("above", [0.0, 0.7], float(np.float32(0.7))),
        ("midpoint", [0.1, 0.3], 0.2),
    ],
)
def test_a_cut_moves_no_further_than_it_must(at, x, cut):
    tree = ta.grow({"x": np.float32(x)}, [0, 1], ta.cart(numeric=threshold(at=at)))
    assert tree.root.test.value == cut


@pytest.mark.parametrize("max_bins", [None, 64])
@pytest.mark.parametrize("at", PLACES)
@pytest.mark.parametrize("start", [-0.7, 0.1, 9.99, 1e-7, 4100, 2**25, 3e38])
def test_neighbouring_floats_are_told_apart_both_ways(narrow, start, at, max_bins):
    first = np.array([min(start, float(np.finfo(narrow).max) / 2)], narrow)
    bits = first.view(f"u{first.itemsize}")
    x = (bits + np.arange(12, dtype=bits.dtype)).view(narrow)
    assert_fits_both_ways(x, list("ab" * 6), ta.cart(numeric=threshold(at=at, max_bins=max_bins)))


def test_intervals_admit_decimals(narrow):
    each_alone = splitter(lambda histogram: [np.arange(len(histogram))])
    first = np.array([0.7], narrow)
    bits = first.view(f"u{first.itemsize}")
    x = (bits + np.arange(26, dtype=bits.dtype)).view(narrow)
    assert_fits_both_ways(x, list("ab" * 13), ta.cart(numeric=each_alone))


@pytest.mark.parametrize("at", PLACES)
@pytest.mark.parametrize(
    ("preset", "max_bins"), [(ta.c45, None), (ta.rpart, None), (ta.cart, None), (ta.cart, 16)]
)
def test_any_mix_of_the_training_values_goes_one_way(narrow, preset, max_bins, at):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 1)) + random.normal(size=(300, 3))
    y = X.sum(1) + random.normal(size=300) > 0
    X[random.random(X.shape) < 0.15] = np.nan
    frame = pd.DataFrame(X.round(1).astype(narrow), columns=list("pqr"))
    tree = ta.grow(frame, y, preset(numeric=threshold(at=at, max_bins=max_bins)))
    mixed = pd.DataFrame({name: random.choice(frame[name], 3000) for name in frame})
    assert ta.apply(tree, through_csv(mixed)).tolist() == ta.apply(tree, mixed).tolist()
