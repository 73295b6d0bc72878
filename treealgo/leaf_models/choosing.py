"""Which leaf model an algorithm has, and which one's loss judges a tree."""

from treealgo.contracts import Algorithm, Criterion, LeafModel
from treealgo.leaf_models.averages import majority, mean
from treealgo.model.schema import Output

_BY_TASK = {"classification": majority(), "regression": mean()}


def leaf_of(algorithm: Algorithm) -> LeafModel:
    return algorithm.leaf or own_leaf(algorithm.criterion)


def own_leaf(criterion: Criterion) -> LeafModel:
    """The leaf model that goes with a criterion, where an algorithm names none."""
    return criterion.leaf or _BY_TASK[criterion.statistic.task]


def judge_of(leaf: LeafModel, output: Output) -> LeafModel | None:
    """The model whose `loss` applies to this one's values. Any classes can be misclassified."""
    if leaf._has_loss:
        return leaf
    return majority() if output.kind == "class" else None


def is_plain(leaf: LeafModel) -> bool:
    """Whether the values are just a node's own shares or mean, and so need no check or parent."""
    return type(leaf) in (majority, mean)
