"""How a column was written in the file that a tree was grown from."""

from attrs import frozen


@frozen(kw_only=True)
class Spelling:
    """What the command line needs in order to read more cells of a column in the same way.

    - `missing`: the marks that stood for a missing value.
    - `decimal`: the decimal mark of its numbers, if it held any.
    - `units`: what stood before or after them.
    - `date_format`: the `strptime` format of its dates, unless that was ISO 8601.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    units: tuple[str, ...] = ()
    date_format: str | None = None
