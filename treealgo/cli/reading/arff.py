"""Weka's ARFF.

The libraries for it each refuse some of Weka's own sample files, and round large integers.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from treealgo.cli.reading.grid import Record, stack
from treealgo.cli.reading.sheet import Sheet, refuse_duplicates, tidy
from treealgo.errors import DataError
from treealgo.model.schema import Column

# Quoted text, a comment, a bare word, or one other character. Commas and spaces only separate.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[^\s,{}%'"]+|[^\s,]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "a": "%p"}
_JAVA_FIELDS |= {"MM": "%m", "M": "%m", "dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I"}
_JAVA_FIELDS |= {"h": "%I", "mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "SSS": "%f", "S": "%f"}
_JAVA_FIELDS |= {"EEE": "%a", "E": "%a", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z", "%": "%%"}


def read_arff(text: Iterable[str], source: str) -> Sheet:
    records = _tokens(text, source)
    columns, formats = _attributes(records, source)
    names = [str(column.name) for column in columns]
    refuse_duplicates(names, source)
    # A sparse row leaves out its zeros, and a nominal attribute's zero is its first level.
    zeros = [str(column.levels[0]) if column.levels else "0" for column in columns]
    rows = ((n, _row(tokens, zeros, formats, f"{source}, line {n}")) for n, tokens in records)
    lines, cells = stack(rows, len(names))
    declared = dict(zip(names, columns, strict=True))
    return Sheet(source, dict(zip(names, cells, strict=True)), lines, declared=declared)


def _tokens(text: Iterable[str], source: str) -> Iterator[Record]:
    for line, content in enumerate(text, 1):
        tokens = [token for token in _TOKEN.findall(content) if token[0] != "%"]
        if "'" in tokens or '"' in tokens:
            raise DataError(
                f"{source}, line {line}: a quote is never closed. Close it, or put the value in "
                "quotes of the other kind."
            )
        if tokens:
            yield line, tokens


def _value(token: str) -> str:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return "" if token == "?" else token


def _attributes(records: Iterator[Record], source: str) -> tuple[list[Column], dict[int, str]]:
    """The columns, and the format of each date by its position."""
    columns: list[Column] = []
    formats: dict[int, str] = {}
    for line, (keyword, *rest) in records:
        if keyword.lower() == "@data" and columns:
            return columns, formats
        if keyword.lower() == "@relation":
            continue
        is_attribute = keyword.lower() == "@attribute" and len(rest) > 0
        # The type may stand on the next line, and levels on several.
        while is_attribute and (len(rest) == 1 or ("{" in rest and "}" not in rest)):
            rest += next(records, (0, ["}", "}"]))[1]
        name = tidy(_value(rest[0])) if is_attribute else ""
        match [rest[1].lower(), *rest[2:]] if is_attribute else []:
            case ["{", *tokens, "}"]:
                levels = dict.fromkeys(filter(None, (tidy(_value(each)) for each in tokens)))
                columns.append(Column(name, "categorical", tuple(levels)))
            case ["numeric" | "real" | "integer", *_]:
                columns.append(Column(name, "numeric"))
            case ["string"]:
                columns.append(Column(name, "categorical"))
            case ["date", *pattern]:
                formats[len(columns)] = " ".join(map(_value, pattern)) or _ISO_DATE
                columns.append(Column(name, "datetime"))
            case _:
                raise DataError(
                    f"{source}, line {line}: cannot read {' '.join([keyword, *rest])!r:.80}. "
                    "Expected @attribute, a name, and numeric, string, date or {levels}."
                )
    raise DataError(f"{source} has no @data line. Is it empty, or cut short?")


def _row(tokens: list[str], zeros: list[str], formats: dict[int, str], place: str) -> list[str]:
    match tokens:
        case [_, *_, "{", weight, "}"]:
            raise DataError(
                f"{place} ends in the weight {{{weight}}}. "
                "Make the weights an attribute, and name it with --weights."
            )
        case ["{", *pairs, "}"]:
            cells = _sparse(pairs, zeros, place)
        case _:
            cells = list(map(_value, tokens))
    if len(cells) != len(zeros):
        raise DataError(
            f"{place} has {len(cells)} values for {len(zeros)} attributes. "
            "Write ? for a missing value, and put quotes around a value that holds spaces."
        )
    for position, pattern in formats.items():
        cells[position] = cells[position] and _iso(cells[position], pattern, place)
    return cells


def _sparse(pairs: list[str], zeros: list[str], place: str) -> list[str]:
    cells = zeros.copy()
    positions = pairs[::2]
    fits = all(len(each) < 10 and each.isdecimal() and int(each) < len(zeros) for each in positions)
    if len(pairs) % 2 or not fits:
        raise DataError(
            f"{place}: a sparse row holds pairs of a position, 0 to {len(zeros) - 1}, and a value."
        )
    for position, token in zip(positions, pairs[1::2], strict=True):
        cells[int(position)] = _value(token)
    return cells


def _iso(cell: str, pattern: str, place: str) -> str:
    """A date in the notation of Java's SimpleDateFormat, rewritten as ISO 8601."""

    def translate(part: re.Match[str]) -> str:
        if part[1] is not None:
            return part[1].replace("%", "%%") or "'"
        if part[0] not in _JAVA_FIELDS:
            raise DataError(f"{place}: {part[0]!r} in {pattern!r} is not supported. Use ISO dates.")
        return _JAVA_FIELDS[part[0]]

    fields = re.sub(r"'([^']*)'|([A-Za-z])\2*|%", translate, pattern)
    try:
        year = ("", "") if "%y" in fields.lower() else ("1970 ", "%Y ")
        moment = datetime.strptime(year[0] + cell, year[1] + fields)
        if "%f" in fields and f"{moment.microsecond / 1000:03g}" not in cell:
            raise ValueError("S counts milliseconds, and is read only with three digits")
    except (ValueError, re.error) as error:
        raise DataError(
            f"{place}: cannot read the date {cell!r:.60} as {pattern!r} ({error}). Correct one."
        ) from error
    if "%y" in fields:  # Java takes the century that began 80 years ago.
        now = datetime.now()
        first = now.year - 80 + (moment.timetuple()[1:6] < now.timetuple()[1:6])
        moment = moment.replace(year=first + (moment.year - first) % 100)
    return moment.isoformat()
