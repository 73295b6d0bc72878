"""How each engine spells names and values, and the few constructs that they do not share."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import Any

import numpy as np

from treealgo.errors import FormatError
from treealgo.formats.sql import sqlite_times
from treealgo.model.schema import MICROSECOND, Name
from treealgo.rounding import VOTE_TOLERANCE


class Dialect:
    """Standard SQL, and the limits of an engine's parser.

    A weighted sum may hold `nesting` parser states open. CASEs may nest `case_depth` deep in
    each of `stages` stages. DuckDB must have just one: it copies a CASE's subject for each WHEN.
    """

    title: str
    nesting: int
    case_depth = 100
    stages = 1

    def too_deep(self) -> FormatError:
        return FormatError(
            f"This tree is too deep for {self.title}: it passes the limit on nesting that "
            "docs/deploying.md states. Prune it, limit its depth, or use `to_python`."
        )

    def identifier(self, name: Name) -> str:
        if name == "" or "\0" in str(name):
            raise FormatError(f"{self.title} has no column name {name!r}. Rename the column.")
        return _quoted(str(name), '"')

    def spelling(self, name: Name) -> bytes:
        """What is left of a name when the engine looks for its column."""
        return str(name).encode(errors="replace").lower()

    def literal(self, value: Any) -> str:
        match value:
            case bool():
                return str(value).upper()
            case int():
                return str(value)
            case str():
                return self.text(value)
            case datetime():
                return f"TIMESTAMP{'TZ' if value.tzinfo else ''} '{value.isoformat(' ')}'"
            case date():
                return f"DATE '{value.isoformat()}'"
            case timedelta():
                return f"INTERVAL '{value // MICROSECOND} microseconds'"
        return self.number(float(value))

    def text(self, text: str) -> str:
        raise NotImplementedError

    def number(self, number: float) -> str:
        """A 64-bit float, to its last bit."""
        raise NotImplementedError

    def read_columns(
        self, expression: str, columns: Mapping[Name, type], unit: sqlite_times.Unit
    ) -> str:
        """The expression, with whatever must first be done to the columns that it reads."""
        return expression

    def guards(self, columns: Mapping[Name, type]) -> dict[str, str]:
        """Predicates for the cells that would be misread, each with what then stops the query."""
        return {}

    def operand(self, column: str, holds: type, against: Sequence[Any]) -> str:
        """A column as it is compared `against` some values, with NULL if it is missing."""
        if holds is float:
            return f"NULLIF(CAST({column} AS DOUBLE PRECISION), 'NaN')"
        if holds is str:
            # The cast is for enums, and the collation for columns that would ignore case.
            return f'CAST({column} AS TEXT) COLLATE "C"'
        return f"CAST({column} AS DATE)" if holds is date else column

    def comparand(self, value: Any) -> str:
        """A value in the form that `operand` gives its column."""
        return self.literal(value)

    def compare_large(self, column: str, top: int) -> str:
        """Whether a column of floats or of integers is at most an integer that floats may round."""
        operand = self.operand(column, float, [float(top)])
        near = self.number(float(top))
        tie = self.compare_tied(column, top)
        return f"CASE WHEN {operand} = {near} THEN {tie} ELSE {operand} < {near} END"

    def compare_tied(self, column: str, top: int) -> str:
        """As `compare_large`, for a value that is the same float as `top`."""
        # Floats are compared with the rounded `top`. The same operator is exact for integers.
        return f"{column} <= {top}" if float(top) <= top else f"{column} < {top + 1}"

    def let(self, name: str, value: str, body: str) -> str:
        """`body`, in which `name` stands for `value`."""
        return f"(SELECT {body} FROM (SELECT {value} AS {name} LIMIT 1) AS {name})"

    def winner(self, labels: Sequence[str], votes: Sequence[str], name: str) -> str:
        """The earliest of the labels with the best vote."""
        pairs = enumerate(zip(labels, votes, strict=True))
        rows = ",\n".join(f"({position}, {label}, {vote})" for position, (label, vote) in pairs)
        is_best = f"column3 >= max(column3) OVER () - {VOTE_TOLERANCE}"
        return (
            f"(SELECT column2 FROM (VALUES\n{rows}) AS {name}\n"
            f"ORDER BY {is_best} DESC, column1 LIMIT 1)"
        )


class Postgres(Dialect):
    title = "PostgreSQL"
    nesting = 400

    def spelling(self, name: Name) -> bytes:
        return str(name).encode(errors="replace")[:63].decode(errors="ignore").encode()

    def text(self, text: str) -> str:
        if "\0" in text:
            raise FormatError(f"PostgreSQL's text cannot hold {text!r:.80}. Remove its NUL.")
        # E'' reads the same whatever standard_conforming_strings says.
        return (
            "E" + _quoted(text.replace("\\", "\\\\"), "'") if "\\" in text else _quoted(text, "'")
        )

    def number(self, number: float) -> str:
        return f"'{number}'::float8" if math.isinf(number) else f"{number}::float8"

    def operand(self, column: str, holds: type, against: Sequence[Any]) -> str:
        """As clients fetch it, where that is not what a cast gives."""
        if holds is float and any(map(_is_near_a_real, against)):
            # The REAL 0.2 is fetched as the text 0.2, but casts to 0.20000000298.
            printed = f"WHEN {_is_real(column)} THEN {column}::text::float8"
            return f"NULLIF(CASE {printed} ELSE {column}::float8 END, 'NaN')"
        if holds is str and any(level.endswith(" ") for level in against):
            # A CHAR(n) is fetched with its padding, which a cast would strip.
            return f'CASE WHEN {column} IS NOT NULL THEN concat({column}) END COLLATE "C"'
        return super().operand(column, holds, against)

    def compare_tied(self, column: str, top: int) -> str:
        exact = super().compare_tied(column, top)
        return (
            f"CASE WHEN {_is_real(column)} THEN {self.literal(float(top) <= top)} ELSE {exact} END"
        )


class DuckDB(Dialect):
    """It would reorder rows to join a subquery, so lists stand in for those."""

    title = "DuckDB"
    nesting = 120

    def text(self, text: str) -> str:
        return _around_nul(text, "chr")

    def number(self, number: float) -> str:
        # Without an exponent it would be a DECIMAL, which rounds again on its way to a float.
        digits = repr(number)
        return f"'{digits}'::DOUBLE" if math.isinf(number) else digits + "e0" * ("e" not in digits)

    def operand(self, column: str, holds: type, against: Sequence[Any]) -> str:
        if holds is timedelta:
            # Intervals whose days and seconds differ in sign do not sort by length.
            return f"epoch_us({column})"
        return super().operand(column, holds, against)

    def comparand(self, value: Any) -> str:
        return self.literal(value // MICROSECOND if isinstance(value, timedelta) else value)

    def let(self, name: str, value: str, body: str) -> str:
        return f"[{body} FOR {name} IN [{value}]][1]"

    def winner(self, labels: Sequence[str], votes: Sequence[str], name: str) -> str:
        are_best = f"[vote >= list_max({name}) - {VOTE_TOLERANCE} FOR vote IN {name}]"
        listed = "[\n" + ",\n".join(votes) + "]"
        return (
            f"[{', '.join(labels)}][{self.let(name, listed, f'list_position({are_best}, TRUE)')}]"
        )


class SQLite(Dialect):
    """It has no types for times: once read, dates are ISO text, and durations microseconds.

    Before version 3.46 its parser has 100 states in all, for tests and for the query as well.
    """

    title = "SQLite"
    nesting = 66
    case_depth = 7
    stages = 19

    def identifier(self, name: Name) -> str:
        # In double quotes, the name of a column that is absent would silently be text.
        return _quoted(str(name), "`") if "\0" not in str(name) else super().identifier(name)

    def literal(self, value: Any) -> str:
        match value:
            case int() if value >= 2**63:
                raise FormatError(f"SQLite's integers cannot hold {value}. Make the column text.")
            case bool():
                return str(int(value))
            case date():
                return f"'{value}'"
            case timedelta():
                return str(value // MICROSECOND)
        return super().literal(value)

    def text(self, text: str) -> str:
        return _around_nul(text, "char")

    def number(self, number: float) -> str:
        """Its parser rounds twice, which spoils tiny numbers and digits near a halfway point."""
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        if 0 < abs(number) < 1e-250:
            return f"({self.number(number * 2.0**400)} * {self.number(2.0**-400)})"
        spacing = Fraction(math.ulp(math.nextafter(number, 0)))
        is_safe = abs(Fraction(repr(number)) - Fraction(number)) / spacing < 0.47
        return repr(number) if is_safe else f"{number:.17e}"

    def read_columns(
        self, expression: str, columns: Mapping[Name, type], unit: sqlite_times.Unit
    ) -> str:
        """Each time is read once for a row, and then goes by its column's own name."""
        times = []
        for name, holds in columns.items():
            if holds in (date, datetime, timedelta):
                column = self.identifier(name)
                read = sqlite_times.reader(column, self.text(str(name)), holds, unit)
                times.append(f"{read} AS {column}")
        if not times:
            return expression
        note = ""
        if timedelta in columns.values():
            note = f"/* A duration that is a number counts {sqlite_times.UNIT_NAMES[unit]}. */\n"
        listed = ",\n".join(times)
        return f"({note}SELECT {expression}\nFROM (SELECT\n{listed}))"

    def guards(self, columns: Mapping[Name, type]) -> dict[str, str]:
        """Any column may hold text, as after importing a CSV file, and '20' sorts before '5'."""
        guards = {}
        for name, holds in columns.items():
            if holds in (float, bool):
                column = self.identifier(name)
                message = self.text(f"Column {name} should hold numbers, not ")
                stop = sqlite_times.failure(f"{message} || quote({column})")
                guards[f"typeof({column}) = 'text'"] = stop
        return guards

    def operand(self, column: str, holds: type, against: Sequence[Any]) -> str:
        return f"{column} COLLATE BINARY" if holds is str else column

    def comparand(self, value: Any) -> str:
        if isinstance(value, datetime):
            return f"'{value.replace(tzinfo=None).isoformat(' ', 'microseconds')}'"
        return self.literal(value)

    def compare_large(self, column: str, top: int) -> str:
        if -(2**63) <= top < 2**63:
            return f"{column} <= {top}"
        return f"{column} {'<=' if float(top) <= top else '<'} {self.number(float(top))}"


DIALECTS: dict[str, Dialect] = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgres": Postgres()}


def _is_real(column: str) -> str:
    # COALESCE sees through a domain to its base type.
    return f"pg_typeof(COALESCE({column}, NULL)) = 'real'::regtype"


def _is_near_a_real(number: float) -> bool:
    """Whether a number lies from the decimal of some float32 up to, but not at, its exact value.

    A number that is exactly a float32 came from exact values, such as a binary protocol fetches.
    """
    with np.errstate(over="ignore"):
        real = np.float32(number)
    exact = float(real)
    printed = float(str(real))
    return number != exact and min(exact, printed) <= number <= max(exact, printed)


def _quoted(text: str, mark: str) -> str:
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise FormatError(f"SQL cannot hold {text!r:.80}, which is not valid Unicode. Correct it.")
    return mark + text.replace(mark, mark * 2) + mark


def _around_nul(text: str, function: str) -> str:
    return f" || {function}(0) || ".join(_quoted(piece, "'") for piece in text.split("\0"))
