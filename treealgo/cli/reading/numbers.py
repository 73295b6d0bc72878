"""The notations of numbers: a decimal mark, marks between thousands, and a unit."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treealgo.cli.notation import Notation
from treealgo.cli.reading.sheet import Texts, matches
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
_WORD = r"(?<=\d\s)([a-z]|[A-Z]{3})$|(?<=[\d\s])(?!(st|nd|rd|th)$)([a-zµ][a-z/²³]+|°[CF]?)$"
_UNIT = re.compile(f"{_CURRENCY}|%|{_WORD}")


def units_of(texts: Texts, notation: Notation, saved: Spelling) -> tuple[str, ...]:
    """The units that were stated or saved, or else the commonest among the first texts."""
    found = Counter(unit[0] for unit in map(_UNIT.search, texts[:50].to_pylist()) if unit)
    return notation.units or saved.units or tuple(unit for unit, _ in found.most_common(1))


def number_like(units: tuple[str, ...]) -> str:
    """The pattern of a number in any notation, right or wrong."""
    dress = "|".join([f"[-+−(){_SPACES}%]", _CURRENCY, *map(re.escape, units)])
    digits = rf"(?:\pN+(?:(?:,\d\d)*[.,'’{_SPACES}]\d{{3}})*(?:[.,．]\pN*)?|[.,]\d+)"
    return rf"{PLAIN}|(?:{dress})*{digits}(?:[eE][-+]?\d+)?(?:{dress})*"


def number_spellings(
    texts: Texts, notation: Notation, saved: Spelling, doubts_points: bool
) -> list[list[Spelling]]:
    """The notations to try, in groups of equal rank. Only the likes of `1,234` fit both marks."""
    units = tuple(unit for unit in units_of(texts, notation, saved) if _occurs(texts, unit))
    is_guess = units and not (notation.units or saved.units)
    if is_guess and not matches(texts, f"0|.*{re.escape(units[0])}.*").all():
        units = ()  # Nothing says that the 7 beside a 5% is a percentage too.
    if not (marks := {mark for mark in ".," if _occurs(texts, mark)}):
        return [[Spelling(decimal=notation.decimal, units=units)]]
    both = {m: Spelling(decimal=m, grouped=_OTHER_MARK[m] in marks, units=units) for m in ".,"}
    if notation.decimal:
        return [[both[notation.decimal]]]
    is_plain = marks == {"."} and "€" not in units and not doubts_points and not saved.decimal
    first = []
    if saved.decimal and (saved.grouped or not both[saved.decimal].grouped):
        first = [both[saved.decimal]]
    elif is_plain or ("," in marks and not _POINT_CURRENCIES.isdisjoint(units)):
        first = [both["."]]
    return [first, list(both.values())]


def read_numbers(name: str, texts: Texts, spelling: Spelling) -> Cells:
    """A cell in another notation gives a gap."""
    foreign = texts.filter(pc.invert(pc.string_is_ascii(texts)))
    if matches(foreign, r".*[^\P{Nd}0-9].*").any():  # As in １２．５ or ١٢.
        cells = (cell.replace("．", ".") for cell in texts.to_pylist())
        texts = pa.array(["".join(str(unicodedata.decimal(c, c)) for c in x) for x in cells])
    decimal = spelling.decimal or "."
    texts = pc.if_else(matches(texts, _pattern(decimal, spelling.units)), texts, None)
    if "%" in spelling.units:
        texts = pc.replace_substring_regex(texts, "^(.*)%(.*)$", r"\1\2e-2")
    dress = [*sorted(spelling.units, key=len, reverse=True), _OTHER_MARK[decimal], *_SPACES, *"'’)"]
    for old, new in [*((each, "") for each in dress), ("(", "-"), ("−", "-"), (decimal, ".")]:
        texts = pc.replace_substring(texts, old, new) if _occurs(texts, old) else texts
    return cast_numbers(name, pc.if_else(pc.equal(texts, "-"), "0", texts))


def cast_numbers(name: str, texts: Texts) -> Cells:
    """Plain numbers. Whole ones are exact, and others are correctly rounded."""
    with suppress(pa.ArrowInvalid):
        texts[:100].cast(pa.int64())  # It fails at once, where the whole would not.
        return read_cells(name, texts.cast(pa.int64()))
    floats = np.asarray(texts.cast(pa.float64()), float)
    if max(np.fmax.reduce(floats, initial=0), -np.fmin.reduce(floats, initial=0)) < EXACT_IN_FLOAT:
        if any((part > np.floor(part)).any() for part in (floats[:100], floats)):
            return read_cells(name, floats)
        return read_cells(name, pa.array(floats, from_pandas=True).cast(pa.int64()))  # Such as 7.0.
    found = (_WHOLE.fullmatch(text or "") for text in texts.to_pylist())
    return read_cells(name, [int(w[1]) if w else x for w, x in zip(found, floats, strict=True)])


def _occurs(texts: Texts, part: str) -> bool:
    """A search of all their bytes at once, which is many times as quick as one of each text."""
    return len(texts) > 0 and part.encode() in texts.buffers()[2].to_pybytes()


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
