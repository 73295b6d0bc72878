"""Trees of any shape, which no preset need grow, with rows that sit on their edges.

`naive_ends` says where a row goes by reading `Fork`'s docstring literally.
"""

import math
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from random import Random

import numpy as np
import pyarrow as pa
from attrs import evolve, frozen
from hypothesis import strategies as st

from treealgo.model.conditions import (
    Among,
    Groups,
    Intervals,
    Known,
    Presence,
    Surrogate,
    Threshold,
)
from treealgo.model.forest import Forest
from treealgo.model.nodes import Fork, Leaf
from treealgo.model.schema import Column, Costs, Schema
from treealgo.model.tree import Tree, walk

AWKWARD = ["R&D", "a,b", "it's", '"q"', "<b>x</b>", "select", "年龄", "", "a\nb", "\\", "`", "%s"]
NAMES = [*filter(None, AWKWARD), "a-b", "a b", "way", "vote", "column1", "x", 0, 7, "'); --"]
NOON, TICK = datetime(2020, 2, 29, 12), timedelta(microseconds=1)
LARGE = 2**53


def _around(*numbers):
    return sorted(
        {y for x in numbers for y in (math.nextafter(x, -x), x, math.nextafter(x, 2 * x))}
    )


@frozen
class Pool:
    """The values that one sort of column holds, and the cuts or levels that a tree has for it."""

    kind: str
    storage: pa.DataType
    values: list
    marks: list


def _pool(kind, storage, values, marks=None):
    return Pool(kind, storage, values, values if marks is None else marks)


FLOATS = _around(-2.5, 1.5e-6, 0.1, 0.0015, 43.35, 1e-310, 1e308, 2.0**60, 2.0**64)
SINGLES = [0.1, 0.7, 16777216.0, 16777220.0, 1e17]
WHOLE = [-(2**63), -LARGE - 1, -LARGE, 0, 1, 20180131, 20180132, *range(LARGE - 1, LARGE + 5)]
MOMENTS = [datetime(1, 1, 2), NOON - TICK, NOON, NOON + TICK, datetime(2020, 3, 1), datetime.max]
POOLS = [
    _pool("numeric", pa.float64(), [math.nan, 0.0, 1.0, 2.0, 3.0], [0.5, 1.0, 2, 2.5]),
    _pool("numeric", pa.float64(), [-math.inf, *FLOATS, 0.0, math.inf]),
    _pool("numeric", pa.float64(), [float(x) for x in WHOLE], WHOLE),
    _pool("numeric", pa.float32(), np.float32(SINGLES).tolist(), [*SINGLES, 16777219, 10**17]),
    _pool("numeric", pa.int64(), [*WHOLE, 2**63 - 1], [*WHOLE, 0.5, 2.0**60, 2**63]),
    _pool("date", pa.date32(), [date.min, date(1969, 12, 31), NOON.date(), date(2020, 3, 1)]),
    _pool("datetime", pa.timestamp("us"), MOMENTS),
    _pool("datetime", pa.timestamp("us", "UTC"), [x.replace(tzinfo=UTC) for x in MOMENTS[1:5]]),
    _pool("duration", pa.duration("us"), [TICK * n for n in (-(10**11), -1, 0, 1, LARGE + 1)]),
    _pool("categorical", pa.string(), [*AWKWARD, "new", "A"], [*AWKWARD, "a"]),
    _pool("ordered", pa.string(), ["low", "mid", "high", "new"], ["low", "mid", "high"]),
    _pool("boolean", pa.bool_(), [False, True]),
    _pool("categorical", pa.int64(), [1, 2, 3, 4], [1, 2, 3]),
    _pool("categorical", pa.int64(), [1, LARGE, LARGE + 1, LARGE + 2], [1, LARGE + 1, LARGE + 2]),
    _pool("categorical", pa.float64(), [0.1, 2.0, 2.5, math.nan], [0.1, 2.0]),
    _pool("ordered", pa.date32(), [date(2020, m, 1) for m in (3, 1, 2)]),
]
CLASSES = [
    (),
    (),
    ("only",),
    (False, True),
    ("no", "yes"),
    tuple(AWKWARD[:5]),
    (-1, 7, LARGE + 1),
    (1.0, 2.0, 3.0),
    (date(2020, 1, 1), date(2021, 1, 1), date(2022, 1, 1)),
    (NOON, NOON + TICK),
    (TICK, -TICK),
]


@frozen
class Case:
    """A tree, and columns of rows for it, with the Arrow type of each."""

    tree: Tree
    columns: dict
    storage: dict


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def cases():
    return st.integers(0, 2**32).map(random_case)


def forest_cases():
    return st.builds(random_case, st.integers(0, 2**32), trees=st.integers(1, 3))


def random_case(seed, rows=40, trees=None):
    """With a number of `trees`, the case's `tree` is a forest. Each of them has its own priors."""
    random = Random(seed)
    names = random.sample(NAMES, random.randint(1, 4))
    pools = {name: random.choice(POOLS) for name in names}
    features = tuple(_column(name, pool) for name, pool in pools.items())
    classes = random.choice(CLASSES)
    target = Column("y", "categorical" if classes else "numeric", classes)
    schema = Schema(features, target, _costs(random, len(classes)))
    routes = random.choice([[], ["stay"], ["spread"] * 3, ["stay", "spread"]])
    builder = _Builder(random, schema, pools, routes)
    roots = [builder.node(random.choice([0, 1, 2, 3, 3, 4])) for _ in range(trees or 1)]
    columns = {
        name: [None if random.random() < 0.2 else random.choice(pool.values) for _ in range(rows)]
        for name, pool in pools.items()
    }
    storage = {name: pool.storage for name, pool in pools.items()}
    made = []
    for root in roots:
        made.append(Tree(root, schema, random.choice(AWKWARD)))
        costs = evolve(_costs(random, len(classes)), loss=schema.costs.loss)
        schema = evolve(schema, costs=costs)
    return Case(Forest(made) if trees else made[0], columns, storage)


def _column(name, pool):
    column = Column(name, pool.kind, utc=getattr(pool.storage, "tz", None) is not None)
    return evolve(column, levels=tuple(pool.marks)) if column.has_levels else column


def _costs(random, classes):
    def maybe(value):
        return value if classes > 1 and random.random() < 0.3 else None

    def row():
        return tuple(random.choice([0.5, 1.0, 3.0]) for _ in range(classes))

    loss = tuple(tuple(x * (i != j) for j, x in enumerate(row())) for i in range(classes))
    return Costs(maybe(row()), maybe(row()), maybe(loss))


@frozen
class _Builder:
    random: Random
    schema: Schema
    pools: dict
    routes: list

    def node(self, depth):
        """Counts are few and small, so that classes often tie."""
        random, classes = self.random, self.schema.classes
        counts = tuple(float(random.choice([0, 0, 1, 1, 2])) for _ in classes)
        weight = sum(counts) if classes else float(random.randint(0, 3))
        prediction = random.choice(classes or [0.0, -1.5, 0.1, 1e9 + 1, 1e-9, random.random()])
        notes = [None, 0.25, math.inf, -math.inf, math.nan]
        stats = tuple(random.choices(notes[1:], k=random.randint(0, 2)))
        summary = prediction, int(weight), weight, counts, 0.5, random.choice(notes), stats
        if depth <= 0:
            return Leaf(*summary, random.choice(AWKWARD))
        test = self.test()
        size = len(test.conditions())
        own_branch = isinstance(test, Presence) or random.random() < 0.2
        children = [
            self.node(depth - random.randint(1, 1 + size // 2)) for _ in range(size + own_branch)
        ]
        missing, unseen = random.choices([*random.choices(range(len(children))), *self.routes], k=2)
        surrogates = tuple(
            self.surrogate(len(children)) for _ in range(random.choice([0, 0, 1, 2]))
        )
        routes = size if own_branch else missing, unseen
        return Fork(*summary, test, tuple(children), random.choice(notes), *routes, surrogates)

    def surrogate(self, children):
        test = self.test()
        branches = tuple(self.random.randrange(children) for _ in test.conditions())
        return Surrogate(test, branches, self.random.random(), self.random.random())

    def test(self):
        random = self.random
        column = random.choice(self.schema.features)
        marks = self.pools[column.name].marks
        some = random.sample(marks, random.randint(1, len(marks)))
        if (draw := random.random()) < 0.1:
            return Presence(column.name)
        if column.has_levels and (column.kind != "ordered" or draw < 0.4):
            ends = [0, *(i for i in range(1, len(some)) if random.random() < 0.8), len(some)]
            return Groups(column.name, tuple(tuple(some[a:b]) for a, b in pairwise(ends)))
        if draw < 0.8:
            return Threshold(column.name, some[0], random.choice(["<=", "<", ">", ">="]))
        cuts = sorted(set(some[:10]), key=marks.index if column.has_levels else None)
        return Intervals(column.name, tuple(cuts))


def leaf(prediction, *counts, weight=None):
    weight = float(sum(counts) if weight is None else weight)
    return Leaf(prediction, int(weight), weight, tuple(map(float, counts)), 0.0, None, (), "pure")


def fork(test, *children, missing=0, unseen=0, surrogates=()):
    """A fork that sums its children's counts, and predicts as the first of them does."""
    counts = tuple(map(sum, zip(*(child.counts for child in children), strict=True)))
    weight = sum(child.weight for child in children)
    summary = children[0].prediction, int(weight), weight, counts, 0.0, None, ()
    return Fork(*summary, test, children, None, missing, unseen, surrogates)


def tree_of(root, *features, classes=("a", "b"), **costs):
    target = Column("y", "categorical" if classes else "numeric", classes)
    return Tree(root, Schema(features or (Column("x", "numeric"),), target, Costs(**costs)))


def numbered_leaf(number, classes):
    position = number % len(classes)
    return leaf(classes[position], *(k == position for k in range(len(classes))))


def chain(depth, missing=0, classes=("a", "b")):
    """A path of `depth` tests, which gives each whole x up to `depth` the class of x mod k."""
    node = numbered_leaf(depth, classes)
    for x in reversed(range(depth)):
        node = fork(Threshold("x", x + 0.5), numbered_leaf(x, classes), node, missing=missing)
    return tree_of(node, classes=classes)


def complete(depth, missing=0, classes=("a", "b")):
    """A balanced tree, which gives each whole x below 2**depth the class of x mod k."""
    nodes = [numbered_leaf(x, classes) for x in range(2**depth)]
    for level in range(depth):
        nodes = [
            fork(Threshold("x", (i + 1) * 2**level, "<"), *nodes[i : i + 2], missing=missing)
            for i in range(0, len(nodes), 2)
        ]
    return tree_of(nodes[0], classes=classes)


def naive_ends(tree, row, node=None, part=1.0, path=()):
    """Each node where a part of the row ends: the path to it, the part, and if it was spread."""
    node = tree.root if node is None else node
    path = (*path, node)
    route = _naive_route(tree.schema, node, row) if isinstance(node, Fork) else "stay"
    if route == "stay":
        return [(path, part, False)]
    if route != "spread":
        return naive_ends(tree, row, node.children[route], part, path)
    weights = [child.weight for child in node.children]
    weights = weights if any(weights) else [1] * len(weights)
    return [
        (below, share, True)
        for child, weight in zip(node.children, weights, strict=True)
        for below, share, _ in naive_ends(tree, row, child, part * weight / sum(weights), path)
    ]


def naive_apply(tree, row):
    node = tree.root
    while isinstance(node, Fork) and (route := _naive_route(tree.schema, node, row)) != "stay":
        heaviest = max(node.children, key=lambda child: child.weight)
        node = heaviest if route == "spread" else node.children[route]
    return next(number for number, each in enumerate(walk(tree)) if each is node)


def _naive_route(schema, node, row):
    own = node.test, range(len(node.children))
    for test, branches in [own, *((each.test, each.branches) for each in node.surrogates)]:
        for condition, branch in zip(test.conditions(), branches, strict=False):
            if _meets(schema.feature(test.feature), condition, row[test.feature]):
                return branch
    value = row[node.test.feature]
    return node.missing if value is None or value != value else node.unseen


def _meets(column, condition, value):
    if value is None or value != value:
        return False
    if isinstance(condition, Known | Among):
        return isinstance(condition, Known) or value in condition.levels
    if column.has_levels and value not in column.levels:
        return False
    rank = column.levels.index if column.has_levels else lambda x: x
    low, high = condition.low, condition.high
    above = low is None or rank(low) < rank(value) or (condition.includes_low and low == value)
    below = high is None or rank(value) < rank(high) or (condition.includes_high and high == value)
    return above and below
