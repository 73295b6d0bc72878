"""A tree's forks in scikit-learn's terms, and the reasons why some have none."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from treealgo.arrays import Floats
from treealgo.errors import FormatError
from treealgo.model.conditions import Groups, Intervals, Presence, Threshold
from treealgo.model.nodes import Fork
from treealgo.model.schema import Column, Name
from treealgo.model.tree import Tree, child_numbers, walk
from treealgo.prediction.answers import heaviest
from treealgo.sklearn.thresholds import (
    has_midpoints,
    last_float32,
    limit_of,
    parts_long_integers,
    their_threshold,
)

ONE_BRANCH_CURE = "Grow the tree with missing='better_side', which sends them down one branch."
PRECISION_CURE = "Round the column or subtract an offset from it, and grow the tree again."
_OR_GIVE_ROWS = "Or pass your rows as X, and the tree converts if none of them is affected."

# The limit and scikit-learn's last float32 at each end of a feature's range, where nothing cuts it.
_NO_BOUNDS = (-math.inf, -math.inf), (math.inf, math.inf)


class Split(NamedTuple):
    """A fork as scikit-learn has it: values up to the `threshold` go to the node `left`.

    `test` is the same question in our terms, and `fork` the node that it came from.
    """

    fork: Fork
    test: Threshold
    threshold: float
    left: int
    right: int
    missing_go_to_left: bool

    @property
    def keeps_missing_values(self) -> bool:
        """Whether a row with a missing value goes where our fork sends it."""
        return isinstance(self.fork.missing, int) and not self.fork.surrogates


class NodeRefusal(Exception):
    """Why a node cannot be converted. Whoever knows which tree it is in makes the error."""

    def __init__(self, node: int, reason: str) -> None:
        self.node = node
        self.reason = reason

    def error(self, tree: int | None) -> FormatError:
        return FormatError(f"{node_name(self.node, tree)} {self.reason}")


def node_name(node: int, tree: int | None) -> str:
    return f"Node {node}" if tree is None else f"Node {node} of tree {tree}"


def splits_of(tree: Tree, values: Mapping[Name, Floats]) -> dict[int, Split]:
    """The split of each fork, by its number. Some columns may have known `values`, ascending."""
    is_midpoint = has_midpoints(tree)
    splits = {}
    for number, (fork, children) in enumerate(zip(walk(tree), child_numbers(tree), strict=True)):
        if not isinstance(fork, Fork):
            continue
        test, low = _as_threshold(number, fork, tree.schema.feature(fork.test.feature))
        missing = fork.missing
        if not isinstance(missing, int):
            missing = heaviest([child.weight for child in fork.children])
        threshold = their_threshold(test, is_midpoint, values.get(test.feature))
        left, right = children[low], children[1 - low]
        splits[number] = Split(fork, test, threshold, left, right, missing == low)
    return splits


def missing_values_text(fork: Fork) -> str:
    """What a fork does that scikit-learn cannot."""
    rows = f"rows that miss {fork.test.feature!r}"
    if fork.surrogates:
        return f"sends {rows} by surrogate splits"
    return f"spreads {rows} over its branches" if fork.missing == "spread" else f"answers {rows}"


def check_training_rows(splits: Mapping[int, Split]) -> None:
    """Refuse a tree that shows that some of its own training rows would be answered otherwise."""
    bounds: dict[int, dict[Name, tuple[tuple[float, float], ...]]] = {0: {}}
    for number, split in splits.items():
        fork, name = split.fork, split.test.feature
        if not split.keeps_missing_values and sum(each.rows for each in fork.children) != fork.rows:
            raise NodeRefusal(
                number,
                f"{missing_values_text(fork)}, which scikit-learn cannot do, and it met such rows "
                f"in training. {ONE_BRANCH_CURE} {_OR_GIVE_ROWS}",
            )
        above = bounds.pop(number)
        low, high = above.get(name, _NO_BOUNDS)
        own = limit_of(split.test), last_float32(split.threshold)
        loses_a_branch = low[0] < own[0] < high[0] < math.inf and own[1] == high[1]
        loses_a_branch |= -math.inf < low[0] < own[0] < high[0] and own[1] == low[1]
        if loses_a_branch or parts_long_integers(split.test):
            raise NodeRefusal(
                number,
                f"cuts {name!r} at {split.test.value!r}, more finely than the float32 to which "
                f"scikit-learn rounds every value. {PRECISION_CURE} {_OR_GIVE_ROWS}",
            )
        bounds[split.left] = above | {name: (low, min(own, high))}
        bounds[split.right] = above | {name: (max(own, low), high)}


def _as_threshold(number: int, fork: Fork, column: Column) -> tuple[Threshold, int]:
    """A fork's test as a threshold on numbers, and the branch of its low side."""
    _check_shape(number, fork, column)
    name = column.name
    match fork.test:
        case Threshold(_, value, comparison):
            test = Threshold(name, int(value) if isinstance(value, bool) else value, comparison)
            return test, int(comparison in (">", ">="))
        case Intervals(_, (cut,)):
            return Threshold(name, cut), 0
        case Groups(_, groups):
            branches = {level: branch for branch, group in enumerate(groups) for level in group}
            if_false, if_true = (branches.get(level, fork.unseen) for level in (False, True))
            if isinstance(if_false, int) and isinstance(if_true, int):
                return Threshold(name, math.inf if if_false == if_true else 0.5), if_false
        case Presence() | Intervals(_, ()):
            return Threshold(name, math.inf), 0
    raise NodeRefusal(
        number,
        f"has no branch for some values of {name!r}. Convert the column to numbers, and grow the "
        "tree again.",
    )


def _check_shape(number: int, fork: Fork, column: Column) -> None:
    if column.kind not in ("numeric", "boolean"):
        cure = {
            "categorical": "Encode it, as with OneHotEncoder",
            "ordered": "Encode it, as with OrdinalEncoder",
        }.get(column.kind, "Convert it to numbers, such as a count of days")
        raise NodeRefusal(
            number,
            f"tests the {column.kind} column {column.name!r}, and scikit-learn's trees compare "
            f"only numbers. {cure}, and grow the tree again.",
        )
    if len(fork.children) == 2:
        return
    if len(fork.test.conditions()) == 2:
        cure = f"The last is for missing values. {ONE_BRANCH_CURE}"
    else:
        cure = "Grow the tree with numeric='threshold'."
    raise NodeRefusal(
        number,
        f"splits {column.name!r} into {len(fork.children)} branches, and scikit-learn's trees "
        f"have two at every fork. {cure}",
    )
