"""A tree as indented text."""

from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree, derived
from treealgo.render.outline import outline
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.tallies import predictions_text, root_text, tally_text
from treealgo.wording.values import name_text

__all__ = ["to_text"]

_INDENT = "|   "


def to_text(tree: Tree, *, max_depth: int | None = None, gaps: bool = False) -> str:
    """The tree as `print` shows it: a line for each branch, with exact thresholds.

    A leaf reads `yes (5 of 6)`: its prediction, the rows of that class, and all of its rows.
    In a weighted tree it reads `yes (weight 10 of 11; 5 of 6 rows)`.
    Forks at `max_depth` are folded. `gaps=True` spells out, at every fork, where a gap or an
    unseen level goes.

    >>> print(ta.to_text(ta.grow({"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"])))
    y (4 rows)
    x <= 2.5: no (2 of 2)
    x > 2.5: yes (2 of 2)
    """
    lines = []
    for item in outline(tree, max_depth):
        node = item.node
        line = _INDENT * (item.depth - 1) + (item.label or name_text(tree.schema.target.name))
        if item.is_end:
            prediction = derived(tree, predictions_text)[item.number]
            line += f": {prediction} ({tally_text(tree, node)})"
        elif not item.depth:
            line += f" ({root_text(tree)})"
        lines.append(f"{line} [{item.folded_text()}]" if item.folded else line)
        if gaps and isinstance(node, Fork) and not item.folded:
            lines += [f"{_INDENT * item.depth}# {t}" for t in fallback_texts(node, tree.schema)]
    return "\n".join(lines)
