"""Older documents, brought up to date one version at a time. Only the newest is read as a tree."""

from collections.abc import Callable

from treealgo.formats.saved.parts import Part
from treealgo.model.versions import case_weight_of_version_1


def migrate(top: Part, version: int) -> None:
    """Change a parsed document of this version, in place, into one of the newest."""
    for step in _STEPS[version - 1 :]:
        step(top)


def _to_version_2(top: Part) -> None:
    top.put("left_out", [])
    if not (nodes := top["nodes"].items()):
        raise top["nodes"].expected("at least one node")
    rows = nodes[0]["rows"].count()
    weight = nodes[0]["weight"].number()
    top["costs"].put("case_weight", case_weight_of_version_1(rows, weight))


_STEPS: tuple[Callable[[Part], None], ...] = (_to_version_2,)
