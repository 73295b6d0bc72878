"""The notations of numbers: a decimal mark, marks between thousands, and a unit."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treealgo.cli.notation import Notation
from treealgo.cli.reading.texts import (
    Texts,
    are_among,
    matches,
    octets,
    select,
    spread,
    texts_of,
    to_numpy,
)
from treealgo.data.cells import Cells, read_cells
from treealgo.model.schema import EXACT_IN_FLOAT
from treealgo.model.spelling import Spelling

PLAIN = r"[-+−]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?))"
_WHOLE = re.compile(r"([-+]?\d{1,300})(?:\.0*)?")
_SPACES = " \xa0\u202f"
_OTHER_MARK = {".": ",", ",": "."}
# Those who count in these write a decimal point. The euro goes with either mark.
_POINT_CURRENCIES = {"$", "£", "¥", "￥", "₹"}
_CURRENCY = "[$€£¥￥₹]"
# `$5`, `5 %`, `12 kg` and `5 EUR`, but not `2nd`, `1a` or `1Fam`.
_WORD = r"(?<=\d\s)([a-z]|[A-Z]{3})$|(?<=[\d\s])([a-zµ][a-z/²³]+|°[CF]?)$"
_UNIT = re.compile(f"{_CURRENCY}|%|{_WORD}")
_ORDINALS = ("st", "nd", "rd", "th")


def units_of(sample: Texts, notation: Notation, saved: Spelling) -> tuple[str, ...]:
    """The units that were stated or saved, or else the commonest in a sample."""
    if notation.units or saved.units:
        return notation.units or saved.units
    found = filter(None, map(_UNIT.search, sample[:50].to_pylist()))
    units = Counter(unit[0] for unit in found if unit[0] not in _ORDINALS)
    return tuple(unit for unit, _ in units.most_common(1))


def number_like(units: tuple[str, ...]) -> str:
    """The pattern of a number in any notation, right or wrong."""
    dress = "|".join([f"[-+−(){_SPACES}%]", _CURRENCY, *map(re.escape, units)])
    digits = rf"(?:\pN+(?:(?:,\d\d)*[.,'’{_SPACES}]\d{{3}})*(?:[.,．]\pN*)?|[.,]\d+)"
    return rf"{PLAIN}|(?:{dress})*{digits}(?:[eE][-+]?\d+)?(?:{dress})*"


def number_spellings(
    texts: Texts, units: tuple[str, ...], notation: Notation, saved: Spelling, doubts_points: bool
) -> list[list[Spelling]]:
    """The notations to try, in groups of equal rank. Only the likes of `1,234` fit both marks."""
    if units and not (notation.units or saved.units):
        # Nothing says that the 7 beside a 5% is a percentage too.
        bare = select(texts, ~to_numpy(pc.match_substring(texts, units[0])))
        units = units if matches(bare, "0").all() else ()
    content = octets(texts)[0].tobytes()
    units = tuple(unit for unit in units if unit.encode() in content)
    marks = {mark for mark in ".," if mark.encode() in content}
    point, comma = (
        Spelling(decimal=mark, grouped=_OTHER_MARK[mark] in marks, units=units) for mark in ".,"
    )
    if not marks:
        return [[Spelling(decimal=notation.decimal, units=units)]]
    if notation.decimal:
        return [[point if notation.decimal == "." else comma]]
    as_saved = comma if saved.decimal == "," else point
    if saved.decimal and (saved.grouped or not as_saved.grouped):
        return [[as_saved], [point, comma]]
    is_plain = marks == {"."} and "€" not in units and not doubts_points and not saved.decimal
    if is_plain or ("," in marks and not _POINT_CURRENCIES.isdisjoint(units)):
        return [[point], [point, comma]]
    return [[point, comma]]


def read_numbers(texts: Texts, spelling: Spelling) -> Cells:
    """A cell in another notation gives a gap."""
    if not spelling.units and spelling.decimal != "," and not spelling.grouped:
        with suppress(pa.ArrowInvalid):
            return _cast(texts)
    content = octets(texts)[0].tobytes()
    if not content.isascii() and matches(texts, r".*[^\P{Nd}0-9].*").any():  # As in １２ or ١٢.
        cells = texts.to_pylist()
        texts = texts_of(["".join(str(unicodedata.decimal(c, c)) for c in x) for x in cells])
        texts = pc.replace_substring(texts, "．", ".")
    decimal = spelling.decimal or "."
    fits = matches(texts, _pattern(decimal, spelling.units))
    texts = select(texts, fits)
    if "%" in spelling.units:
        texts = pc.replace_substring_regex(texts, "^(.*)%(.*)$", r"\1\2e-2")
    dress = [*sorted(spelling.units, key=len, reverse=True), _OTHER_MARK[decimal], *_SPACES, *"'’)"]
    for old, new in [*((each, "") for each in dress), ("(", "-"), ("−", "-"), (decimal, ".")]:
        if old != new and old.encode() in content:
            texts = pc.replace_substring(texts, old, new)
    if are_among(texts, ["-"]).any():
        texts = pc.replace_substring_regex(texts, "^-$", "0")
    return spread(_cast(texts), fits)


def _pattern(decimal: str, units: tuple[str, ...]) -> str:
    group = f"[{_OTHER_MARK[decimal]}'’{_SPACES}]"
    # Indian numbers have groups of two before the last.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    forms = [PLAIN.replace(r"\.", f"[{decimal}]"), f"[-+−]?{digits}"]
    for each in units:
        unit = f"[{_SPACES}]*{re.escape(each)}[{_SPACES}]*"
        forms += [f"[-+−]?{unit}{digits}", f"{unit}[-+−]{digits}", f"[-+−]?{digits}{unit}"]
        # An accountant puts a negative amount in brackets, and writes a dash for zero.
        forms += [rf"(?:\({unit}|{unit}\(){digits}\)", rf"\({digits}(?:{unit}\)|\){unit})"]
        forms += [f"{unit}-|-{unit}"] if re.search(_CURRENCY, each) else []
    return "|".join(forms)


def _cast(texts: Texts) -> Cells:
    """Whole numbers are exact, and others are correctly rounded."""
    floats = to_numpy(texts.cast(pa.float64()))
    if not max(floats.max(initial=0), -floats.min(initial=0)) >= EXACT_IN_FLOAT:
        is_whole = (floats == np.floor(floats)).all()
        return read_cells("", floats.astype(np.int64) if is_whole else floats)
    with suppress(pa.ArrowInvalid):
        return read_cells("", to_numpy(texts.cast(pa.int64())))
    wholes = map(_WHOLE.fullmatch, texts.to_pylist())
    return read_cells("", [int(w[1]) if w else x for w, x in zip(wholes, floats, strict=True)])
