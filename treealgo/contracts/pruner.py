"""A pruner is a pure function from a tree to a tree."""

from collections.abc import Callable, Iterable

from attrs import frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.policy import Policy
from treealgo.data.sample import Sample
from treealgo.model.tree import Tree


@frozen(eq=False)
class Training:
    """What a pruner may want besides the tree.

    `sample` holds the rows to prune by, encoded in the tree's schema. `criterion` is the one that
    grew the tree, and `regrow` repeats on other rows all that led to it, where those are known.
    """

    sample: Sample
    criterion: Criterion | None = None
    regrow: Callable[[Sample], Tree] | None = None

    def regrow_many(self, weights: Floats) -> Iterable[Tree]:
        """As `regrow`, for each row of `weights`. A tree knows only the levels of its own rows."""
        assert self.regrow is not None
        return map(self.regrow, map(self.sample.reweighted, weights))


class Pruner(Policy):
    """Simplifies a tree. A subclass defines `prune`."""

    __slots__ = ()
    role = "pruning"

    def __call__(self, tree: Tree) -> Tree:
        """The smaller tree. A pruner that needs rows gets them through `treealgo.prune`."""
        from treealgo.contracts.recipes import pruned_later  # That module builds on this one.

        return pruned_later(tree, self, None)

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        """The smaller tree. `training` is there if `needs_rows` is true."""
        raise NotImplementedError

    @property
    def needs_rows(self) -> bool:
        return False

    def reserve(self, sample: Sample) -> Bools | None:
        """The rows to keep out of growth. This pruner then gets those, and no others."""
        return None
