"""A tree as indented text."""

from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree
from treealgo.render.outline import outline
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.nodes import leaf_text, root_text
from treealgo.wording.outputs import output_of

__all__ = ["to_text"]

_INDENT = "|   "


def to_text(tree: Tree, *, max_depth: int | None = None, gaps: bool = False) -> str:
    """Write a tree as `print` shows it: a line for each branch, with exact thresholds.

    A leaf reads `yes (5 of 6)`: its prediction, the rows of that class, and all of its rows.
    In a weighted tree it reads `yes (weight 10 of 11; 5 of 6 rows)`. Where a leaf model gives
    other numbers than means, the first line names it, as in `median of price`.

    - `tree`: the tree to write.
    - `max_depth`: the depth at which forks are folded into one line. `None` folds nothing.
    - `gaps`: whether to spell out, at every fork, where missing values and unseen levels go.

    >>> print(ta.to_text(ta.grow({"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"])))
    y (4 rows)
    x <= 2.5: no (2 of 2)
    x > 2.5: yes (2 of 2)
    """
    lines = []
    for shown in outline(tree, max_depth):
        node = shown.node
        line = _INDENT * (shown.depth - 1) + (shown.label or output_of(tree).subject)
        if not isinstance(node, Fork):
            lines.append(f"{line}: {leaf_text(tree, node)}")
        elif shown.folded:
            lines.append(f"{line}: {leaf_text(tree, node)} [{shown.folded_text()}]")
        else:
            lines.append(line if shown.depth else f"{line} ({root_text(tree)})")
            if gaps:
                indent = _INDENT * shown.depth
                lines += [f"{indent}# {text}" for text in fallback_texts(node, tree.schema)]
    return "\n".join(lines)
