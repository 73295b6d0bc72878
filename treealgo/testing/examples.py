"""Drawing the examples that a check tries, and cutting down the table on which it fails."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from typing import TypeVar

import numpy as np
from attrs import evolve
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from treealgo.errors import ArgumentError, DataError
from treealgo.testing.table import Table

T = TypeVar("T")

_BYTES = 8192
_ATTEMPTS = 20
# A longer table loses its rows in this many blocks, and what is left is shrunk again.
_MOST_BLOCKS = 32
_SHRINKING = settings(
    database=None, deadline=None, max_examples=300, phases=[Phase.generate, Phase.shrink]
)


@lru_cache(maxsize=32)
def drawn(strategy: st.SearchStrategy[T], count: int, seed: int = 0) -> list[T]:
    """Up to `count` independent examples, the same in every process.

    Hypothesis's own engine would spend a small budget on near copies of a few examples, mix in
    constants from whatever modules are loaded, and cache those on disk.
    """
    found: list[T] = []

    @settings(database=None, deadline=None)
    @given(strategy)
    def collect(example: T) -> None:
        found.append(example)

    source = random.Random(seed)
    for _ in range(_ATTEMPTS * count):
        if len(found) < count:
            collect.hypothesis.fuzz_one_input(source.randbytes(_BYTES))  # type: ignore[attr-defined]
    return found


def is_telling(table: Table) -> bool:
    """Whether there is anything to learn: two rows that count have different targets."""
    weights = table.weights or [1] * len(table)
    return len({y for y, weight in zip(table.y, weights, strict=True) if weight}) > 1


def shrink(
    table: Table, failure: AssertionError, attempt: Callable[[Table], str | AssertionError]
) -> AssertionError:
    """The failure on the simplest part of a table that Hypothesis finds to fail in the same way."""
    # Each part is tried once, so even a policy that draws lots gives Hypothesis steady answers.
    failures: dict[str, AssertionError | None] = {repr(table): failure}

    def fails(part: Table) -> bool:
        if repr(part) not in failures and part.X and is_telling(part):
            with suppress(DataError, ArgumentError):
                outcome = attempt(part)
                # A part may lack what the policy needs, such as a third class, and make it raise.
                if isinstance(outcome, AssertionError) and _cause(outcome) is _cause(failure):
                    failures[repr(part)] = outcome
        return failures.setdefault(repr(part), None) is not None

    with suppress(NoSuchExample):
        while True:
            size = len(table)
            table = find(_parts(table), fails, settings=_SHRINKING, random=random.Random(0))
            if size <= _MOST_BLOCKS or len(table) == size:
                break
    return failures[repr(table)] or failure


def _cause(failure: AssertionError) -> type:
    return type(failure.__cause__)


@st.composite
def _parts(draw: st.DrawFn, table: Table) -> Table:
    """The table with fewer rows or columns, no weights, no missing values, or ranks for values."""
    # A thing is kept if its list is not empty. Most draws are small parts, which are quick to
    # shrink if they fail. One in 32 has no empty list, and so is the whole table, which does fail.
    least = int(all(draw(st.lists(st.booleans(), min_size=5, max_size=5))))
    keep = st.lists(st.none(), min_size=least, max_size=2)
    X = {}
    kinds = dict(table.kinds)
    for name, cells in table.X.items():
        keeps_column, keeps_missing, keeps_values = draw(st.tuples(keep, keep, keep))
        known = sorted({cell for cell in cells if cell is not None})
        if known and not keeps_missing:
            cells = [known[0] if cell is None else cell for cell in cells]
        if not keeps_values:
            ranks = {cell: rank for rank, cell in enumerate(known)}
            cells = [ranks.get(cell) for cell in cells]
        if not (keeps_column and keeps_values):
            kinds.pop(name, None)
        if keeps_column:
            X[name] = cells
    part = evolve(table, X=X, kinds=kinds, weights=table.weights if draw(keep) else None)
    count = min(len(table), _MOST_BLOCKS)
    kept = draw(st.lists(keep, min_size=least * count, max_size=count + 1))
    blocks = compress(np.array_split(np.arange(len(table)), count), kept)
    return part.take(row for block in blocks for row in block)
