"""The table of a tree's nested subtrees, as rpart's `printcp` shows it."""

import math
from functools import partial
from typing import Any

from attrs import evolve

from treealgo.contracts import Algorithm
from treealgo.model.tree import Tree
from treealgo.post_pruning import pruning_algorithm, pruning_sample, pruning_training
from treealgo.pruning import Subtree, complexity_pass, cross_validated
from treealgo.pruning.complexity import weakest_links
from treealgo.pruning.validated import smallest_within
from treealgo.wording.aligning import aligned
from treealgo.wording.values import and_text

__all__ = ["cp_table"]

# The subtrees that are pointed out, by how many standard errors they may be from the least risk.
_MARKS = {0: "least xerror", 1: "smallest within one xstd of the least"}


class CpTable(tuple[Subtree, ...]):
    """Subtrees from the root alone to the largest. Each line starts with the subtree's index."""

    __slots__ = ()

    def __repr__(self) -> str:
        is_validated = self[0].xerror is not None
        errors = ["rel_error", "xerror", "xstd"] if is_validated else ["rel_error"]
        marked = {mark: smallest_within(n, self) for n, mark in _MARKS.items() if is_validated}
        # The smallest cp keeps three significant digits, so that it can be told from the next.
        smallest = min((each.cp for each in self if each.cp > 0), default=1)
        decimals = max(4, 2 - math.floor(math.log10(smallest)))
        rows = [["", "cp", "splits", "leaves", *errors, ""]]
        for index, subtree in enumerate(self):
            size = [str(subtree.splits), str(subtree.leaves)]
            figures = [f"{getattr(subtree, error):z.4f}" for error in errors]
            marks = and_text(mark for mark, chosen in marked.items() if chosen is subtree)
            pointer = f"<- {marks}" if marks else ""
            rows.append([str(index), f"{subtree.cp:.{decimals}f}", *size, *figures, pointer])
        return aligned(rows, right=range(len(rows[0]) - 1))


def cp_table(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    folds: int = 10,
    seed: int = 0,
    loss: str | None = None,
    algorithm: Algorithm | str | None = None,
) -> CpTable:
    """The nested subtrees of a `tree`, from the root alone to the largest, as rpart lists them.

    The result is a tuple of `Subtree` values, which prints as a table. They are those of
    `complexity_pass` if that pruned the tree, and otherwise those of `cost_complexity`.

    - `X`, `y`, `weights`: the training rows, as for `grow`. Given those, each subtree also has the
      risk that `cross_validated` finds for it. `y` may be left out if it is a column of `X`.
    - `folds`, `seed`: the number of folds of that cross-validation, and what draws them.
    - `loss`: "brier", "log_loss" or "misclassification", in place of the leaf model's loss. The
      subtrees are then those of `cost_complexity` by that loss.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"])
    >>> ta.cp_table(tree)
           cp  splits  leaves  rel_error
    0  1.0000       0       1     1.0000
    1  0.0000       1       2     0.0000
    """
    grown_by = pruning_algorithm(tree, algorithm)
    validation = cross_validated(folds=folds, seed=seed, loss=loss)
    steps = grown_by.prune if grown_by else ()
    passes = [each.complexities for each in steps if isinstance(each, complexity_pass)]
    exact = partial(weakest_links, asker="cp_table", loss=validation.loss)
    complexities = passes[-1] if passes and loss is None else exact
    if (sample := pruning_sample(tree, X, y, weights, grown_by)) is None:
        return CpTable(reversed(complexities(tree).subtrees()))
    earlier = [each for each in steps if not isinstance(each, cross_validated)]
    training = pruning_training(sample, grown_by and evolve(grown_by, prune=earlier), validation)
    return CpTable(reversed(validation.appraised(tree, training, complexities)))
