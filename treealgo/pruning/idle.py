"""Pruners that remove the splits which change nothing."""

from attrs import evolve, frozen

from treealgo.contracts import Pruner, Training, number
from treealgo.model.nodes import AnyNode, Fork, Leaf, with_children
from treealgo.model.tree import Tree, fold
from treealgo.pruning.cutting import cut_upwards
from treealgo.rounding import TIE


@frozen(kw_only=True)
class collapse(Pruner):
    """Cut each fork whose leaves save no training risk (Quinlan, 1993), or just `slack` cases."""

    slack: float = number(0, kw_only=True)

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        reason = repr(self)
        slack = self.slack * tree.schema.costs.case_weight

        def collapsed(node: AnyNode, below: list[tuple[AnyNode, float]]) -> tuple[AnyNode, float]:
            if isinstance(node, Leaf):
                return node, node.risk
            children, risks = zip(*below, strict=True)
            is_idle = (as_grown := sum(risks)) >= node.risk * (1 - TIE) - slack
            return node.as_leaf(reason) if is_idle else with_children(node, children), as_grown

        return evolve(tree, root=fold(tree, collapsed)[0])


@frozen
class merge_alike(Pruner):
    """Cut each fork whose leaves all predict what it does."""

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        def is_idle(fork: Fork) -> bool:
            return all(isinstance(child, Leaf) and _agrees(child, fork) for child in fork.children)

        return cut_upwards(tree, is_idle, repr(self))


def _agrees(leaf: Leaf, fork: Fork) -> bool:
    if fork.counts:
        return bool(leaf.prediction == fork.prediction)
    deviation = (fork.risk / fork.weight) ** 0.5 if fork.weight else 0
    return bool(abs(leaf.prediction - fork.prediction) <= TIE * deviation)
