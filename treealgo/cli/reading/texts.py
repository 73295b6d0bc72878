"""Arrow's arrays of text, which it searches and converts a column at a time.

Arrow's own conversions from Python and to NumPy import pandas, which would double the time of a
command on a small file. So these go by buffers.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treealgo.arrays import Array, Bools, Ints
from treealgo.data.cells import Cells

Texts: TypeAlias = Any  # An array of strings with no nulls. Arrow has no annotations.

# White space, a NUL, a space of no width and a byte-order mark.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"


def texts_of(cells: Sequence[str]) -> Texts:
    encoded = [cell.encode(errors="surrogateescape") for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(cells), *buffers)


def to_numpy(array: Any) -> Array:
    """Numbers or booleans, of which none is null."""
    if array.type == pa.bool_():
        return np.from_dlpack(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


def take(array: Any, rows: Ints) -> Any:
    positions = pa.py_buffer(rows.astype(np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, positions]))


def select(texts: Texts, chosen: Bools) -> Texts:
    bits = pa.py_buffer(np.packbits(chosen, bitorder="little"))
    mask = pa.Array.from_buffers(pa.bool_(), len(chosen), [None, bits])
    return texts if chosen.all() else texts.filter(mask)


def matches(texts: Texts, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def octets(texts: Texts) -> tuple[Array, Ints]:
    """The bytes of all the texts, and the offsets at which they start and end."""
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(content, np.uint8, bounds[-1]), bounds


def trimmed(texts: Texts) -> Texts:
    # As signed bytes, the blanks and all that is not ASCII come before "!".
    has_blanks = octets(texts)[0].view(np.int8).min(initial=127) <= ord(" ")
    return pc.utf8_trim(texts, BLANKS) if has_blanks else texts


def are_among(texts: Texts, words: Sequence[str]) -> Bools:
    """Looking up is slow, and the last byte rules out most texts, such as all numbers."""
    content, bounds = octets(texts)
    found: Bools = bounds[1:] == bounds[:-1]
    if len(content):
        endings = np.isin(np.arange(256), [word.encode()[-1] for word in words if word])
        found |= endings.take(content.take(bounds[1:] - 1))
    found[found] = to_numpy(pc.is_in(select(texts, found), texts_of(words)))
    return found


def spread(cells: Cells, known: Bools) -> Cells:
    """The cells in the `known` places of a longer column, with gaps in the others."""
    if known.all():
        return cells
    gap = np.nan if cells.values.dtype.kind == "f" else -1 if cells.column.has_levels else 0
    values = np.full(len(known), gap, cells.values.dtype)
    values[known] = cells.values
    gaps = ~known
    if cells.mask is not None:
        gaps[known] = cells.mask
    return Cells(cells.column, values, gaps, cells.declared)
