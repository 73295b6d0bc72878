"""How a column was written in the file that a tree was grown from."""

from attrs import frozen


@frozen(kw_only=True)
class Spelling:
    """What the command line needs in order to read more cells of a column in the same way.

    - `missing`: the marks that stood for a missing value.
    - `decimal`: the decimal mark of its numbers, if they showed it or an option gave it.
    - `grouped`: whether the other of `.` and `,` stood between thousands.
    - `units`: what stood before or after its numbers.
    - `date_format`: the `strptime` format of its dates, unless that was ISO 8601.
    - `first_year`: the earliest year that two digits stand for, if an option settled that.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    grouped: bool = False
    units: tuple[str, ...] = ()
    date_format: str | None = None
    first_year: int | None = None
