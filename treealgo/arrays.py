"""Names for the kinds of array that pass between modules, and a few helpers for them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def offsets(sizes: Array) -> Ints:
    """Where consecutive stretches of these sizes begin, and then where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=result[1:])
    return result


def spans(begin: Ints, end: Ints) -> Ints:
    """The ranges from each `begin` up to its `end`, joined."""
    sizes = end - begin
    start = offsets(sizes)
    joined: Ints = np.arange(start[-1]) + (begin - start[:-1]).repeat(sizes)
    return joined


def groups(labels: Ints) -> list[Ints]:
    """The positions that have each distinct label, in the order of the labels."""
    order = labels.argsort(kind="stable")
    ascending = labels[order]
    starts = ((ascending[1:] != ascending[:-1]).nonzero()[0] + 1).tolist()
    return [order[a:b] for a, b in pairwise([0, *starts, len(order)]) if a < b]


def objects(values: Iterable[Any]) -> Array:
    """An array with one entry for each value, even if the values are tuples."""
    return np.fromiter(values, object)


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view
