"""A tidy layout for a tree whose nodes differ in width (after Reingold and Tilford 1981)."""

from collections.abc import Sequence

import numpy as np

from treealgo.arrays import Floats


def centres(parents: Sequence[int], widths: Sequence[float], spacing: float) -> list[float]:
    """The middle of each node across the page, with the leftmost edge at 0.

    Nodes come in preorder, and the root's parent is -1. A parent is centred over its outer
    children, and subtrees are as close as they can be with `spacing` between neighbours.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents[1:], 1):
        children[parent].append(node)
    shift = [0.0] * len(parents)
    # A subtree's contour has a row for each depth: its left and right edge, from its root's middle.
    contours: dict[int, Floats] = {}
    for node in reversed(range(len(parents))):
        below, places = _side_by_side([contours.pop(child) for child in children[node]], spacing)
        for child, place in zip(children[node], places, strict=True):
            shift[child] = place
        contours[node] = np.vstack([[-widths[node] / 2, widths[node] / 2], below])
    result = [-float(contours[0].min())]
    for node, parent in enumerate(parents[1:], 1):
        result.append(result[parent] + shift[node])
    return result


def _side_by_side(contours: list[Floats], spacing: float) -> tuple[Floats, list[float]]:
    """The joint contour of sibling subtrees, and where each stands, from their parent's middle."""
    if not contours:
        return np.empty((0, 2)), []
    # Packing from each side and averaging spreads small subtrees evenly between large ones.
    from_left = _pack(contours, spacing)
    from_right = -_pack([-contour[:, ::-1] for contour in contours[::-1]], spacing)[::-1]
    places = (from_left + from_right) / 2
    places -= (places[0] + places[-1]) / 2
    joint = np.full((max(map(len, contours)), 2), [np.inf, -np.inf])
    for contour, place in zip(contours, places, strict=True):
        shared = joint[: len(contour)]
        shared[:, 0] = np.minimum(shared[:, 0], contour[:, 0] + place)
        shared[:, 1] = contour[:, 1] + place
    return joint, places.tolist()


def _pack(contours: list[Floats], spacing: float) -> Floats:
    """Places for subtrees, each as far left as those before it allow."""
    right = np.full(max(map(len, contours)), -np.inf)
    places: list[float] = []
    for contour in contours:
        places.append((right[: len(contour)] - contour[:, 0]).max() + spacing if places else 0.0)
        right[: len(contour)] = contour[:, 1] + places[-1]
    return np.array(places)
