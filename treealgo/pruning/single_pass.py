"""rpart's approximation to cost-complexity pruning: one depth-first pass."""

from collections.abc import Callable, Generator
from typing import Any, TypeAlias

from attrs import frozen

from treealgo.contracts import Pruner, Training, number
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.pruning.complexity import leaf_costs
from treealgo.pruning.sequence import Complexities, baseline
from treealgo.rounding import TIE

# What a node tells its parent: the risk of its leaves, and its number of splits.
Report: TypeAlias = tuple[float, int]
# The visit to a node yields each child with its ceiling, and is sent that child's report.
Visit: TypeAlias = Generator[tuple[int, float], Report, Report]


@frozen
class complexity_pass(Pruner):
    """rpart's pruning: each split must save `cp` times the risk of the root (Therneau, Atkinson).

    It is close to `cost_complexity`, but looks only one level down for a weaker link, and gives up
    on a branch as soon as what is known so far says that the branch cannot pay.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.pruning.complexity_pass(0.6)(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    cp: float = number(most=1e100)

    _needs_loss = True

    @property
    def reason(self) -> str:
        return f"splits here would each save at most {100 * self.cp:g}% of the root's error"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        found = self.complexities(tree)
        return found.pruned(found.floor, repr(self))

    def complexities(self, tree: Tree) -> Complexities:
        children = derived(tree, child_numbers)
        cost = leaf_costs(tree, repr(self))
        risk: list[float] = (cost - baseline(tree, cost)).tolist()
        alpha = self.cp * abs(risk[0])
        complexity = [0.0] * len(risk)

        def visit(node: int, ceiling: float) -> Visit:
            """`ceiling` is the most that the forks above leave for this node's complexity."""
            own = risk[node]
            below = children[node]
            bar = alpha + TIE * own
            hope = min(own, ceiling)
            if not below or hope <= bar:
                return own, 0
            # `saved` and `splits` count the children's pruned subtrees as they report, and
            # `shallow` counts the children as leaves. `hope` bounds this node's complexity.
            reports = {}
            saved = shallow = own
            splits = 1
            for child in below:
                reports[child] = yield child, hope - alpha
                saved -= reports[child][0]
                splits += reports[child][1]
                shallow -= risk[child]
                hope = min(ceiling, max(saved / splits, shallow))
            # A child that is a weaker link than this node would be cut before it.
            for child in sorted(below, key=complexity.__getitem__):
                if saved / splits > complexity[child] + TIE * own:
                    saved -= risk[child] - reports[child][0]
                    splits -= reports[child][1]
            if saved / splits <= bar:
                return own, 0
            complexity[node] = saved / splits
            return own - saved, splits

        _from_the_root(visit, risk[0])
        return Complexities.of(tree, cost, complexity, alpha)


def _from_the_root(visit: Callable[[int, float], Visit], ceiling: float) -> None:
    """Run the visits as recursion would, on a stack of our own."""
    stack = [visit(0, ceiling)]
    report: Any = None
    while stack:
        try:
            stack.append(visit(*stack[-1].send(report)))
            report = None
        except StopIteration as finished:
            stack.pop()
            report = finished.value
