"""What every format's reader gives."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc
from attrs import evolve, field, frozen

from treealgo.arrays import Bools, Ints
from treealgo.errors import DataError, suggest
from treealgo.model.schema import Column, Name

Texts: TypeAlias = Any  # An Arrow array of strings. Arrow has no annotations.

# White space, a NUL, a space of no width and a byte-order mark.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
# The text of a workbook's cell that was never computed. It is a fault only in a column in use.
UNSAVED_FORMULA = "=…"


@frozen(eq=False)
class Sheet:
    """Named Arrow columns: of text, with null for an empty cell, or of a type that the file stores.

    `lines` numbers the rows as an editor or a spreadsheet does, in `unit`s. `declared` holds what
    the file says of its columns. `header` is the line of the names, where that was a choice.
    The columns of `index` label the rows, and are no features. `blank` has the lines that hold
    only gaps. `doubts_points` says that the file may come from where 3.750 is a whole number.
    """

    source: str
    columns: Mapping[str, Any]
    lines: Ints
    unit: str = "line"
    header: int | None = None
    declared: Mapping[str, Column] = field(factory=dict)
    notes: tuple[str, ...] = ()
    index: tuple[str, ...] = ()
    blank: tuple[int, ...] = ()
    doubts_points: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int | np.integer[Any]) -> str:
        return f"{self.unit} {self.lines[row]}"

    def only(self, rows: Bools) -> "Sheet":
        if rows.all():
            return self
        columns = {name: cells.filter(rows) for name, cells in self.columns.items()}
        return evolve(self, columns=columns, lines=self.lines[rows])

    def find(self, name: Name) -> str:
        """The column of that name, or else the only one that differs in case and punctuation."""
        if (exact := tidy(str(name))) in self.columns:
            return exact
        near = [each for each in self.columns if name_key(each) == name_key(str(name))]
        if len(near) == 1:
            return near[0]
        hint = suggest(name, self.columns)
        if self.header:
            hint += (
                f" The names were read from {self.unit} {self.header}. If they look wrong, pass "
                "--header NUMBER, or --header 0 if there are none"
            )
            hint += "; or else --separator or --encoding." if self.unit == "line" else "."
        raise DataError(f"{self.source} has no column {name!r}. {hint}")


def matches(texts: Texts, pattern: str) -> Bools:
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False), bool)


def tidy(text: str) -> str:
    """Text without the spaces round it, and with one spelling for each accent and space."""
    return unicodedata.normalize("NFC", text.strip(BLANKS)).replace("\xa0", " ")


def name_key(name: str) -> str:
    """What stays of a name when it is retyped: `Body mass (g)` and `bodyMass_g` agree."""
    # Under an ASCII locale, Python hands over the other bytes of an argument as surrogates.
    typed = name.encode(errors="surrogateescape").decode(errors="replace")
    folded = unicodedata.normalize("NFKC", tidy(typed)).casefold()
    spaced = re.sub(r"([\s_.,?:()\[\]。]|\b-\b)+", " ", folded).strip()
    return re.sub(r"(?<=[a-z]) (?=[a-z])", "", spaced)


def refuse_duplicates(names: Iterable[str], place: str) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        if name and first.setdefault(name, position) != position:
            both = f"columns {first[name]} and {position} are both named {name!r}"
            raise DataError(f"{place}: {both}. Rename one of them.")
