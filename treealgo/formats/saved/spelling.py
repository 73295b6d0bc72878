"""A column's `Spelling` in a saved tree."""

from typing import Any

from treealgo.formats.saved.parts import Part
from treealgo.model.spelling import Spelling


def write_spelling(spelling: Spelling) -> dict[str, Any]:
    return {
        "missing": list(spelling.missing),
        "decimal": spelling.decimal,
        "grouped": spelling.grouped,
        "units": list(spelling.units),
        "date_format": spelling.date_format,
        "first_year": spelling.first_year,
    }


def read_spelling(part: Part) -> Spelling:
    return Spelling(
        missing=part["missing"].each(Part.text),
        decimal=part["decimal"].optional(lambda mark: mark.choice((".", ","))),
        grouped=part["grouped"].flag(),
        units=part["units"].each(Part.text),
        date_format=part["date_format"].optional(Part.text),
        first_year=part["first_year"].optional(lambda year: year.count(1, 9900)),
    )
