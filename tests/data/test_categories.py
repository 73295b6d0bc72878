import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treealgo as ta

Y = list("aabb")
CELLS = ["u", "u", "v", None]


def chunks(*orders):
    arrays = [
        pa.DictionaryArray.from_arrays([0, len(o) - 1], list(o), ordered=True) for o in orders
    ]
    return pa.table({"x": pa.chunked_array(arrays)})


@pytest.mark.parametrize("orders", [("SL", "SML"), ("SML", "SL"), ("ML", "SM")])
def test_ordered_chunks_give_the_one_order_that_fits_them_all(orders):
    tree = ta.grow(chunks(*orders), Y)
    assert tree.schema.features[0].levels == ("S", "M", "L")
    assert tree == ta.grow({"x": chunks(*orders)["x"].to_pylist()}, Y, kinds={"x": list("SML")})


@pytest.mark.parametrize(
    ("orders", "fault"), [(("SL", "LS"), "disagree"), (("SL", "ML"), "not tell")]
)
def test_ordered_chunks_with_no_one_order_need_kinds(orders, fault):
    with pytest.raises(ta.DataError, match=f"{fault}.*`kinds`"):
        ta.grow(chunks(*orders), Y)
    tree = ta.grow(chunks(*orders), Y, kinds={"x": list("SML")})
    assert len(ta.predict(tree, chunks(*orders))) == 4


POLARS = pl.DataFrame({"x": pl.Series(CELLS, dtype=pl.Categorical)})


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": CELLS}, dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
        pd.DataFrame({"x": CELLS}, dtype="string[pyarrow]").astype("category"),
        pd.DataFrame({"x": CELLS}, dtype=pd.ArrowDtype(pa.string())).astype("category"),
        pa.table(POLARS),
        POLARS.to_pandas(use_pyarrow_extension_array=True),
        pa.table({"x": pa.array(CELLS).dictionary_encode(null_encoding="encode")}),
    ],
)
def test_categories_that_arrow_backs_read_as_any_others(X):
    tree = ta.grow(X, Y)
    assert tree == ta.grow({"x": CELLS}, Y)
    assert ta.predict(tree, X).tolist() == Y


def test_columns_under_several_headings_have_them_joined():
    X = pd.DataFrame({("price", "mean"): [1, 2, 3, 4], ("price", "max"): [0] * 4, ("sold", ""): Y})
    expected = ta.grow({"price_mean": [1, 2, 3, 4], "price_max": [0] * 4, "sold": Y}, "sold")
    for y in ("sold", ("sold", ""), X["sold"], X[[("sold", "")]]):
        assert ta.grow(X, y) == expected
    assert ta.predict(expected, X).tolist() == Y
    assert ta.grow(X, "sold", kinds={("price", "mean"): "ordered"}).root.test.groups[0] == (1, 2)
