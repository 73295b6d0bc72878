"""Older documents, brought up to date one version at a time. Only the newest is read as a tree."""

from collections.abc import Callable

from treealgo.export.saved.parts import Part


def migrate(top: Part, version: int) -> None:
    """Change a parsed document of this version, in place, into one of the newest."""
    for step in _STEPS[version - 1 :]:
        step(top)


def _to_version_2(top: Part) -> None:
    top.put("left_out", [])
    case_weight = 1.0
    for root in top["nodes"].items()[:1]:
        rows, weight = root["rows"].count(), root["weight"].number()
        if 0 < weight < rows:
            case_weight = weight / rows
    top["costs"].put("case_weight", case_weight)


_STEPS: tuple[Callable[[Part], None], ...] = (_to_version_2,)
