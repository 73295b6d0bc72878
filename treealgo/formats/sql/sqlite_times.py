"""Reading times in SQLite, which has no types for them, and whose own functions are lossy.

They drop microseconds, and give NULL for whatever they cannot read, which would pass for a missing
value. Each reader here gives a form that sorts as times do, and stops the query at any other cell.
"""

from datetime import date, timedelta
from typing import Literal, TypeAlias

Unit: TypeAlias = Literal["s", "ms", "us", "ns"]

UNIT_NAMES: dict[Unit, str] = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}

_MICROSECONDS = {"s": 1_000_000, "ms": 1000, "us": 1}
_DIGITS = "0123456789"
_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_UNIX_EPOCH_JULIAN_DAY = 2440587.5
# What pandas writes for a missing duration.
_NOT_A_TIME = -(2**63)


def reader(column: str, title: str, holds: type, unit: Unit) -> str:
    """An expression for the quoted `column`. `title` is the literal that errors call it by."""
    if holds is timedelta:
        wanted = "a number, or text such as 1 day 02:30:00"
        return _read(column, title, wanted, _duration(unit), or_missing=f"cell = {_NOT_A_TIME} OR ")
    wanted = "ISO 8601 text, such as 2020-01-31 03:00:00"
    return _read(column, title, wanted, _moment(whole_days=holds is date))


def failure(message: str) -> str:
    """An expression that stops the query, with the text that the expression `message` gives."""
    # Outside a trigger, SQLite has no way to raise an error. But it quotes a bad JSON path.
    return f"json_extract('[]', {message})"


def _read(
    column: str, title: str, wanted: str, steps: list[dict[str, str]], or_missing: str = ""
) -> str:
    """Each step names expressions for the later ones. `value` is NULL if the cell is unreadable."""
    source = f"SELECT {column} AS cell"
    for step in steps:
        named = ",\n  ".join(f"{expression} AS {name}" for name, expression in step.items())
        # Without an OFFSET, SQLite would work an expression out afresh wherever it is named.
        source = f"SELECT *,\n  {named}\nFROM ({source}) LIMIT 1 OFFSET 0"
    error = failure(f"'Column ' || {title} || ' should hold {wanted}, and holds ' || quote(cell)")
    value = f"CASE WHEN {or_missing}cell IS NULL THEN NULL ELSE COALESCE(value, {error}) END"
    return f"(SELECT {value}\nFROM ({source}))"


def _moment(whole_days: bool) -> list[dict[str, str]]:
    """`2020-01-31` or `2020-01-31 03:00:00.000000`, in UTC if the cell has a zone."""
    zone = "replace(replace(replace(upper(trim(rest)), 'UTC', ''), 'Z', ''), ':', '')"
    seconds = "substr(zone, 2, 2) * 3600 + substr(zone, 4, 2) * 60 + substr(zone, 6, 2)"
    to_utc = f"(CASE WHEN zone GLOB '-*' THEN 1 ELSE -1 END * ({seconds})) || ' seconds'"
    # A clock may end after its hours or its minutes.
    clock = "substr(clock || substr('00:00:00', length(clock) + 1), 1, 8)"
    local = f"substr(cell, 1, 10) || ' ' || {clock}"
    is_zone = "length(zone) IN (3, 5, 7) AND zone GLOB '[+-]*' AND NOT zone GLOB '?*[^0-9]*'"
    is_iso = (
        f"cell || ' ' GLOB '{_DATE}[ Tt]*' AND {_is_fraction('substr(clock, 9)')}\n"
        f"    AND (zone = '' OR {is_zone})"
    )
    value = f"date({local}, {to_utc})"
    if not whole_days:
        value = f"datetime({local}, {to_utc})\n    || '.' || {_microseconds('substr(clock, 9)')}"
    return [
        {"rest": f"ltrim(substr(cell, 12), '{_DIGITS}:.,')"},
        {"clock": "substr(cell, 12, max(length(cell) - 11 - length(rest), 0))", "zone": zone},
        {"value": f"CASE WHEN {is_iso}\n    THEN {value} END"},
    ]


def _duration(unit: Unit) -> list[dict[str, str]]:
    """Microseconds, from a number of `unit`s or from days and a clock.

    Python, pandas and PostgreSQL write `1 day 02:30:00`, give or take a comma and signs.
    SQLAlchemy writes the time that lies so long after the start of 1970.
    """
    is_dated = f"cell GLOB '{_DATE} *'"
    word = "instr(cell, ' day')"
    parts = {
        "amount": "CASE WHEN CAST(cell AS NUMERIC) = cell THEN CAST(cell AS NUMERIC) END",
        "days": f"CASE WHEN {is_dated} "
        f"THEN julianday(substr(cell, 1, 10)) - {_UNIX_EPOCH_JULIAN_DAY}\n"
        f"    WHEN {word} THEN substr(cell, 1, {word} - 1) ELSE 0 END",
        "clock": f"CASE WHEN {is_dated} THEN substr(cell, 12)\n"
        f"    WHEN cell GLOB '* day' OR cell GLOB '* days' THEN '0:00:00'\n"
        f"    WHEN {word} THEN ltrim(substr(cell, {word} + 4), 's, ') ELSE cell END",
    }
    is_spelled = (
        "CAST(days AS INTEGER) = days AND ltrim(clock, '+-') GLOB '[0-9]*'\n"
        f"    AND rest GLOB ':[0-5][0-9]:[0-5][0-9]*' AND {_is_fraction('substr(rest, 7)')}"
    )
    seconds = "abs(CAST(clock AS INTEGER)) * 3600 + substr(rest, 2, 2) * 60 + substr(rest, 5, 2)"
    spelled = (
        "CAST(days AS INTEGER) * 86400000000 + CASE WHEN clock GLOB '-*' THEN -1 ELSE 1 END\n"
        f"    * (({seconds}) * 1000000 + ({_microseconds('substr(rest, 7)')}))"
    )
    value = (
        f"CASE WHEN amount IS NOT NULL THEN {_in_microseconds(unit)}\n"
        f"    WHEN {is_spelled}\n    THEN {spelled} END"
    )
    return [parts, {"rest": f"ltrim(ltrim(clock, '+-'), '{_DIGITS}')"}, {"value": value}]


def _in_microseconds(unit: Unit) -> str:
    if unit == "ns":  # Prediction rounds down, and SQLite's division rounds towards zero.
        return "CAST(amount AS INTEGER) / 1000 - (amount % 1000 < 0)"
    scaled = f"amount * {_MICROSECONDS[unit]}"
    return f"CASE typeof(amount) WHEN 'real' THEN round({scaled}) ELSE {scaled} END"


def _is_fraction(text: str) -> str:
    """Whether the text is empty, or a decimal mark and digits."""
    return f"NOT {text} GLOB '[^.,]*' AND NOT {text} GLOB '?*[^0-9]*'"


def _microseconds(fraction: str) -> str:
    """Its first six digits. Prediction drops the others."""
    return f"substr(substr({fraction}, 2) || '000000', 1, 6)"
