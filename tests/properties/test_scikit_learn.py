"""`cart` partitions the rows as scikit-learn does, wherever no tie decides."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealgo as ta
from tests.peers import exact_scikit_learn
from tests.properties.effort import effort
from treealgo.testing import strategies
from treealgo.testing.examples import drawn

CRITERIA = ["gini", "entropy", "squared_error"]


def loss(criterion, y, weights):
    """Impurity times weight, worked out by neither library."""
    if criterion == "squared_error":
        return weights @ (y - np.average(y, weights=weights)) ** 2
    p = np.array([weights[y == label].sum() for label in np.unique(y)]) / weights.sum()
    return weights.sum() * (1 - p @ p if criterion == "gini" else -p @ np.log2(p))


def compare(criterion, X, y, weights, least=1):
    """Walk both trees, and count the forks that agree and those where a tie parts them."""
    weighed = np.ones(len(y)) if weights is None else np.array(weights, float)
    X, y, weighed = X[weighed > 0], y[weighed > 0], weighed[weighed > 0]
    algorithm = ta.cart(criterion=criterion, stop=ta.stopping.min_leaf_size(least))
    ours = ta.grow(X, y, algorithm, weights=weighed)
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    theirs = kind(criterion=criterion, min_samples_leaf=least, random_state=0).fit(X, y, weighed)
    reaches, ends = theirs.decision_path(X).tocsc(), ta.apply(ours, X)
    numbers = {id(node): number for number, node in enumerate(ta.walk(ours))}
    agreed = tied = 0
    stack = [(ours.root, 0, np.arange(len(y)))]
    while stack:
        node, other, rows = stack.pop()
        children = theirs.tree_.children_left[other], theirs.tree_.children_right[other]
        if len(set(y[rows])) == 1:  # Rounding may keep scikit-learn splitting.
            assert not node.children
            continue
        if not node.children:
            assert children[0] < 0
            continue
        first = ends[rows] < numbers[id(node.children[1])]
        # A leaf of theirs is one side with every row. It ties only with a split that gains
        # nothing, which scikit-learn makes or declines as rounding falls.
        left = np.isin(rows, reaches[:, [children[0]]].indices if children[0] >= 0 else rows)
        if (first == left).all() or (first != left).all():
            agreed += 1
            order = children if first[0] == left[0] else children[::-1]
            stack += zip(node.children, order, (rows[first], rows[~first]), strict=True)
        else:
            tied += 1
            mine, its = (
                sum(loss(criterion, y[p], weighed[p]) for p in (rows[side], rows[~side]) if len(p))
                for side in (first, left)
            )
            assert mine == pytest.approx(its, abs=1e-9 * loss(criterion, y[rows], weighed[rows]))
    return agreed, tied


@exact_scikit_learn
@pytest.mark.parametrize("criterion", CRITERIA)
def test_on_small_tables_with_gaps_and_weights_only_ties_part_the_trees(criterion, path):
    task = "regression" if criterion == "squared_error" else "classification"
    tables, agreed = strategies.tables(task=task, kinds=["numeric"], extremes=False), 0
    examples, seed = effort(15, criterion, path).values()
    for table in drawn(tables, examples, seed):
        X = np.array(list(table.X.values()), np.float32).T
        agreed += compare(criterion, X, np.array(table.y), table.weights)[0]
    assert agreed > examples


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("weighted", [False, True])
def test_on_continuous_data_nearly_every_fork_agrees(criterion, weighted):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 6)).astype(np.float32)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=len(X))
    y = signal if criterion == "squared_error" else np.digitize(signal, [-1, 1])
    weights = random.uniform(0.5, 2, len(y)) if weighted else None
    agreed, tied = compare(criterion, X, y, weights, least=5)
    assert agreed > max(100, 3 * tied)
