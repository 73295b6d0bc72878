"""How a file is written down, as far as the user says."""

from attrs import frozen

# R, Weka and the UCI files, pandas, databases, and the errors that spreadsheets show in a cell.
GAP_MARKS = (
    *("NA", "?", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)


@frozen(kw_only=True)
class Notation:
    """`None` leaves a choice to the reader.

    `header` is a line number, or 0 for no header. `footer` counts the rows to leave off the end.
    `missing` adds to the usual marks of a gap, and `not_missing` takes from them.
    """

    encoding: str = "utf-8"
    separator: str | None = None
    header: int | None = None
    footer: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    decimal: str | None = None
    units: tuple[str, ...] = ()
    date_format: str | None = None
    first_year: int | None = None
