"""Columns whose type lists their levels: pandas categories, polars enums and Arrow dictionaries."""

from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import get_pandas, get_polars, get_pyarrow

from treealgo.arrays import Array
from treealgo.errors import DataError
from treealgo.model.schema import Name


class Categories(NamedTuple):
    """`codes` has each row's position in `levels`, or -1 for a gap."""

    levels: Sequence[Any]
    codes: Array
    ordered: bool


def read_categories(name: Name, series: Any, declared: bool) -> Categories | None:
    """The categories of a native series, if it has any.

    Without `declared`, they are only those that some row has, in no particular order.
    """
    pandas = get_pandas()
    polars = get_polars()
    pyarrow = get_pyarrow()
    if pandas and isinstance(series, pandas.Series) and series.dtype == "category":
        return _of_pandas(series.array, declared)
    # A polars Categorical shares its categories with other columns, so they declare nothing.
    if polars and isinstance(series, polars.Series) and series.dtype == polars.Enum and declared:
        codes = series.to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
        return Categories(series.dtype.categories.to_list(), codes, ordered=True)
    is_arrow = pyarrow and isinstance(series, pyarrow.ChunkedArray)
    if is_arrow and pyarrow.types.is_dictionary(series.type):
        return _of_arrow(name, series, declared)
    return None


def merged_order(name: Name, orders: Collection[Sequence[Any]]) -> list[Any]:
    """The one order of all the levels that agrees with each part's own order."""
    graph: TopologicalSorter[Any] = TopologicalSorter()
    for levels in orders:
        for level in levels:
            graph.add(level)
        for lower, higher in pairwise(levels):
            graph.add(higher, lower)
    try:
        graph.prepare()
    except CycleError as error:
        raise _no_one_order(name, "disagree on", error.args[1][:2]) from None
    merged: list[Any] = []
    while lowest := graph.get_ready():
        if len(lowest) > 1:
            raise _no_one_order(name, "do not tell", lowest[:2])
        merged += lowest
        graph.done(*lowest)
    return merged


def _of_pandas(array: Any, declared: bool) -> Categories:
    if declared:
        return Categories(array.categories.tolist(), array.codes, bool(array.ordered))
    used, codes = _used(array.codes)
    return Categories(array.categories[used].tolist(), codes, ordered=False)


def _of_arrow(name: Name, column: Any, declared: bool) -> Categories:
    """Each chunk has a dictionary of its own, which may hold a null, or a level twice."""
    chunks = []
    for chunk in column.chunks:
        codes = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        if declared:
            own = chunk.dictionary.to_pylist()
        else:
            used, codes = _used(codes)
            own = [chunk.dictionary[code].as_py() for code in used.tolist()]
        chunks.append((own, codes))
    orders = dict.fromkeys(_distinct(own) for own, _ in chunks)
    ordered = declared and column.type.ordered
    if ordered:
        levels = merged_order(name, orders)
    else:
        levels = list(dict.fromkeys(level for own in orders for level in own))
    position = {level: code for code, level in enumerate(levels)}
    recoded = [
        np.array([*(position.get(level, -1) for level in own), -1])[codes] for own, codes in chunks
    ]
    return Categories(levels, np.concatenate([np.zeros(0, int), *recoded]), ordered)


def _distinct(levels: list[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(level for level in levels if level is not None and level == level))


def _used(codes: Array) -> tuple[Array, Array]:
    """The codes that occur, and each row's position among those."""
    used = np.unique(codes[codes >= 0])
    return used, np.where(codes < 0, -1, used.searchsorted(codes))


def _no_one_order(name: Name, fault: str, pair: Sequence[Any]) -> DataError:
    return DataError(
        f"Column {name!r} is ordered, and its parts {fault} the order of {pair[0]!r} and "
        f"{pair[1]!r}. List all its levels in `kinds`, from lowest to highest."
    )
