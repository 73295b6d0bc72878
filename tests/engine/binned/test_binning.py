import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treealgo.data.sample import read_sample
from treealgo.engine.binned.binning import find_bins
from treealgo.engine.binned.sketch import Sketch
from treealgo.engine.shards import Local
from treealgo.threads import Threads

ROWS = 40_000
rng = np.random.default_rng(0)
COLUMNS = {
    "normal": rng.normal(size=ROWS),
    "float32": rng.normal(size=ROWS).astype(np.float32),
    "far from zero": 1e9 + rng.random(ROWS),
    "wide integers": rng.integers(-(2**63), 2**63, ROWS),
    "unsigned": 2**63 + rng.integers(0, 10**6, ROWS).astype(np.uint64),
    "infinite outliers": np.append(rng.random(ROWS - 3), [-np.inf, 1e308, np.inf]),
    "a crowd among strays": np.append(
        40.7 + rng.normal(0, 1e-7, ROWS // 2), rng.lognormal(0, 30, ROWS // 2)
    ),
}


def ends(codebook):
    return np.array([codebook.lowest(slice(None)), codebook.highest(slice(None))])


def binned(values, max_bins, shards=1, weights=None):
    """The codebook of a column, and the code of each row."""
    sample = read_sample({"x": values}, np.zeros(len(values)), "classification", weights=weights)
    parts = [sample.take(rows) for rows in np.array_split(np.arange(len(values)), shards)]
    bins = find_bins(Local(parts, Threads(1), 0), sample.schema, max_bins)
    return bins.codebooks[0], bins.codes(sample)[:, 0]


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_bins_hold_about_equally_many_rows(values):
    sizes = np.bincount(binned(values, 100)[1])
    assert len(sizes) == 100
    assert 0.7 < sizes.min() / sizes.mean() <= sizes.max() / sizes.mean() < 1.3


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_a_bin_ends_at_the_lowest_and_highest_of_its_rows(values):
    codebook, codes = binned(values, 20)
    assert [values[codes == code].min() for code in range(20)] == list(codebook.lowest(slice(None)))
    assert [values[codes == code].max() for code in range(20)] == list(
        codebook.highest(slice(None))
    )


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_bins_depend_on_neither_the_order_nor_the_division_of_rows(values):
    expected, _ = binned(values, 255)
    assert np.array_equal(ends(binned(np.sort(values), 255, shards=7)[0]), ends(expected))


def test_quantiles_go_by_weight_whatever_its_scale():
    values, weights = np.arange(100.0), np.repeat([3.0, 1.0], [25, 75])
    for factor in (1, 0.01):
        codebook, _ = binned(values, 2, shards=3, weights=weights * factor)
        assert ends(codebook).tolist() == [[0, 25], [24, 99]]


def test_a_common_value_has_a_bin_to_itself_and_leaves_the_rest_to_others():
    values = np.append(np.full(9000, 0.25), rng.normal(size=1000))
    codebook, codes = binned(values, 50)
    assert (codes == codes[0]).sum() == 9000
    assert 48 <= len(codebook) <= 50


def test_small_counts_stay_apart_beside_a_long_tail():
    values = np.append(rng.integers(0, 5, 20_000), rng.integers(5, 10**12, 20_000))
    codebook, _ = binned(values, 64)
    assert codebook.highest(np.arange(5)).tolist() == [0, 1, 2, 3, 4]


def test_a_gap_in_just_one_shard_keeps_a_code_of_its_own():
    _, codes = binned(np.append(np.arange(256.0), np.nan), 256, shards=2)
    assert codes.tolist() == list(range(257))


def test_the_two_zeros_are_one_value():
    assert binned(np.array([-0.0, 0.0, 1.0]), 2)[1].tolist() == [0, 0, 1]


@given(st.lists(st.lists(st.floats(allow_nan=False)), min_size=1), st.integers(2, 9))
def test_the_sketches_of_parts_add_up_to_that_of_the_whole(parts, capacity):
    first, *rest = (Sketch.of(np.array(part, float), None, capacity) for part in parts)
    added, whole = sum(rest, first), Sketch.of(np.concatenate(parts), None, capacity)
    assert len(whole.low) <= capacity
    for name in ("low", "high", "weight"):
        assert np.array_equal(getattr(added, name), getattr(whole, name))


@given(st.lists(st.integers(1, 10**4), min_size=1), st.integers(2, 9))
def test_there_are_never_more_bins_than_asked_for(weights, max_bins):
    codebook, _ = binned(np.arange(len(weights)), max_bins, weights=weights)
    assert min(2, len(weights)) <= len(codebook) <= max_bins
