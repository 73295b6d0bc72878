"""A column's `Spelling` in a saved tree."""

from typing import Any

from treealgo.export.saved.parts import Part
from treealgo.model.spelling import Spelling


def write_spelling(spelling: Spelling) -> dict[str, Any]:
    return {
        "missing": list(spelling.missing),
        "decimal": spelling.decimal,
        "units": list(spelling.units),
        "date_format": spelling.date_format,
    }


def read_spelling(part: Part) -> Spelling:
    return Spelling(
        missing=part["missing"].each(Part.text),
        decimal=part["decimal"].optional(lambda mark: mark.choice((".", ","))),
        units=part["units"].each(Part.text),
        date_format=part["date_format"].optional(Part.text),
    )
