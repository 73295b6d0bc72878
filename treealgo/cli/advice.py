"""What to tell a user who has just printed a tree that is too large to read or to trust."""

from typing import TypeGuard

from treealgo.leaf_models.choosing import judge_of, leaf_of
from treealgo.model.forest import Forest
from treealgo.model.tree import Tree, leaf_count

# A tree of more leaves does not fit on one screen.
_MANY_LEAVES = 30
_READ_BY_PEOPLE = ("text", "rules", "svg", "html", "dot", "mermaid")


def is_large_and_unpruned(model: Tree | Forest, format: str) -> TypeGuard[Tree]:
    if isinstance(model, Forest) or format not in _READ_BY_PEOPLE:
        return False
    is_unpruned = model.algorithm is not None and not model.algorithm.prune
    return is_unpruned and leaf_count(model) > _MANY_LEAVES


def advice_for_grow(tree: Tree, is_scored: bool) -> str:
    lines = [_diagnosis(tree)]
    if _has_loss(tree):
        lines.append("To prune it, add --prune cross_validated.")
    lines.append("To keep it small, add a rule such as --stop 'max_depth(4)'.")
    if not is_scored:
        lines.append("To score it on held-out rows, add --folds 10.")
    return "\n  ".join(lines)


def advice_for_show(tree: Tree) -> str:
    lines = [_diagnosis(tree)]
    if _has_loss(tree):
        lines.append("To prune it, run: treealgo prune TREE TRAINING_FILE --prune cross_validated")
    lines.append("To see its top alone, print it as text with --max-depth 3.")
    lines.append("To score it on held-out rows, run: treealgo evaluate TREE TEST_FILE")
    return "\n  ".join(lines)


def _diagnosis(tree: Tree) -> str:
    return f"\nThis tree has {leaf_count(tree):,} leaves and is not pruned, so it may fit noise."


def _has_loss(tree: Tree) -> bool:
    """Cross-validation needs a loss by which to judge the held-out rows."""
    assert tree.algorithm is not None
    return judge_of(leaf_of(tree.algorithm), tree.schema.output) is not None
