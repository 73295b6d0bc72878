"""Trees and forests as JSON. The format is described in docs/format.md."""

import json
from typing import Any, NoReturn

from treealgo.errors import ArgumentError, FormatError
from treealgo.formats.saved.parts import Part
from treealgo.formats.saved.reading import read_model
from treealgo.formats.saved.writing import write_forest, write_tree
from treealgo.model.forest import Forest
from treealgo.model.tree import Tree
from treealgo.model.versions import (
    FORMAT_VERSION,
    case_weight_of_version_1,
    has_medians_in_version_1,
    require_known_version,
)

__all__ = ["from_json", "to_json"]

FORMAT = "treealgo"

_CUT_SHORT = "The saved tree is cut short. Copy the whole file, or save the tree again."
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(tree: Tree | Forest) -> str:
    """Write a whole tree or forest as strict JSON, with a line for each node. Save it as UTF-8.

    It holds no code, and none of the values of a text column that no test reads.

    - `tree`: the tree or forest to save. One that `from_json` would refuse raises `FormatError`
      here, while it can still be mended.

    >>> print(ta.to_json(ta.grow({"x": [1, 2]}, ["no", "yes"])))
    {
    "format": "treealgo",
    ...
    """
    members = write_forest(tree) if isinstance(tree, Forest) else write_tree(tree)
    document = {"format": FORMAT, "version": FORMAT_VERSION, **members}
    read_model(Part(document, f"This {_noun(document)} cannot be saved"))
    # Half a surrogate pair has no UTF-8, and Python's escape for it is also JSON's.
    return (_object_in_lines(document) + "\n").encode(errors="backslashreplace").decode()


def from_json(text: str | bytes) -> Any:
    """Read the `Tree` or `Forest` that `to_json` saved, in this release or an earlier one.

    It runs no code, and raises `FormatError` for any damage.

    - `text`: the document itself, as text or bytes, and not the name of its file.

    >>> tree = ta.grow({"x": [1, 2]}, ["no", "yes"])
    >>> ta.from_json(ta.to_json(tree)) == tree
    True
    """
    if not isinstance(text, str | bytes | bytearray):
        raise ArgumentError(
            f"Expected the text of a saved tree, not a {type(text).__name__}. "
            "For a file, pass Path(name).read_bytes()."
        )
    document = _parse(text)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FormatError(
            f'This is not a saved tree: it lacks "format": "{FORMAT}". Pass what `to_json` wrote.'
        )
    top = Part(document, f"The saved {_noun(document)} is damaged")
    version = top["version"].count(least=1)
    require_known_version(version)
    if version == 1:
        _migrate_to_version_2(top)
    return read_model(top)


def _migrate_to_version_2(top: Part) -> None:
    """Change a parsed document in place, because only the newest version is read as a tree."""
    top.put("left_out", [])
    if not (nodes := top["nodes"].items()):
        raise top["nodes"].expected("at least one node")
    rows = nodes[0]["rows"].count()
    weight = nodes[0]["weight"].number()
    top["costs"].put("case_weight", case_weight_of_version_1(rows, weight))
    if has_medians_in_version_1(top["recipe"].text()):
        top.put("output", {"kind": "number", "names": [], "model": "median"})


def _noun(document: dict[str, Any]) -> str:
    return "forest" if "trees" in document else "tree"


def _object_in_lines(members: dict[str, Any]) -> str:
    lines = (f'"{key}": {_in_lines(key, value)}' for key, value in members.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def _in_lines(key: str, value: Any) -> str:
    """A list has a line for each item, but a forest's trees are laid out as a single tree is."""
    if isinstance(value, list) and value:
        write = _object_in_lines if key == "trees" else _encode
        return "[\n" + ",\n".join(map(write, value)) + "\n]"
    return _encode(value)


def _parse(saved: str | bytes) -> Any:
    try:
        text = saved.removeprefix("\ufeff") if isinstance(saved, str) else saved
        return json.loads(text, object_pairs_hook=_distinct, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        if _ends_early(error):
            raise FormatError(_CUT_SHORT) from None
        problem = str(error)
    except UnicodeDecodeError as error:
        if error.end == len(error.object) and error.object.startswith(b"{"):
            raise FormatError(_CUT_SHORT) from None
        problem = str(error)
    except (ValueError, RecursionError) as error:
        problem = str(error)
    raise FormatError(
        f"This is not the JSON of a saved tree ({problem}). Pass the text that `to_json` wrote, "
        "not the name of its file."
    )


def _ends_early(error: json.JSONDecodeError) -> bool:
    text = error.doc.rstrip()
    in_last_token = not set(text[error.pos :]) & set(",]}\n") or error.msg.startswith("Unterm")
    return text.lstrip()[:1] in ("", "{") and error.msg != "Extra data" and in_last_token


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")
