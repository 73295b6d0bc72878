"""Trees as Python modules that need only the standard library.

Each fork is a small function and a loop walks them, so no tree is too deep for the compiler.
"""

import math
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

import numpy as np

from treealgo.formats import python_readers as readers
from treealgo.model.conditions import Among, Between, Intervals, Known, Surrogate, Test, Threshold
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.targets import class_slices, output_names
from treealgo.model.tree import Tree, all_tests, child_numbers, derived, walk
from treealgo.prediction.answers import answers, branch_shares
from treealgo.prediction.flat import columns_read
from treealgo.rounding import VOTE_TOLERANCE
from treealgo.wording.routes import arms, splits

__all__ = ["to_python"]

_OPENING = '''\
"""A decision tree. Call `predict` with a dict that has a value, or None, for each of FEATURES."""

import collections.abc
import datetime
import decimal
import numbers
import re


def predict(row):
    row = {name: _read(name, row[name]) for name in FEATURES}
'''

_DESCEND = """\
    node = 0
    while node in FORKS and (child := FORKS[node](row)) != node:
        node = child
    return PREDICTIONS[node]
"""

_SPREAD = """\
    ends, pending, spread = [], [(0, 1.0)], False
    while pending:
        node, part = pending.pop()
        target = FORKS[node](row) if node in FORKS else node
        if isinstance(target, dict):
            pending += [(child, part * share) for child, share in target.items()]
            spread = True
        elif target == node:
            ends.append((node, part))
        else:
            pending.append((target, part))
    return _blend(ends) if spread else PREDICTIONS[node]
"""

_BLEND_NUMBERS = """\
def _blend(ends):
    total = 0.0
    for node, part in ends:
        total += part * PREDICTIONS[node]
    return total
"""

_BLEND_VECTORS = """\
def _blend(ends):
    totals = [0.0] * len(OUTPUTS)
    for node, part in ends:
        totals = [total + part * value for total, value in zip(totals, PREDICTIONS[node])]
    return tuple(totals)
"""

_BLEND_CLASSES = f"""\
def _blend(ends):
    votes = [sum(part * VOTES[node][k] for node, part in ends) for k in range(len(CLASSES))]
    enough = max(votes) - {VOTE_TOLERANCE}
    return next(label for label, vote in zip(CLASSES, votes) if vote >= enough)
"""

_BLEND_TARGETS = f"""\
def _blend(ends):
    labels = []
    for t, classes in enumerate(CLASSES):
        votes = [sum(part * VOTES[node][t][k] for node, part in ends) for k in range(len(classes))]
        enough = max(votes) - {VOTE_TOLERANCE}
        labels.append(next(label for label, vote in zip(classes, votes) if vote >= enough))
    return tuple(labels)
"""


def to_python(tree: Tree) -> str:
    """Write a tree as a Python module that imports only the standard library.

    The module's `predict(row)` takes a dict, with `None` or NaN for a missing value, and gives
    what treealgo's `predict` gives that row. For a vector or several targets that is a tuple, and
    the module's `OUTPUTS` names its entries. A value of the wrong kind raises `ValueError`. Save
    the text as UTF-8.

    - `tree`: the tree to write. It may have any depth.

    >>> module = {}
    >>> exec(ta.to_python(ta.grow({"x": [1, 2]}, ["no", "yes"])), module)
    >>> module["predict"]({"x": 5})
    'yes'
    """
    children = derived(tree, child_numbers)
    is_class = tree.schema.output.kind == "class"
    nodes = list(walk(tree))
    forks = {number: node for number, node in enumerate(nodes) if isinstance(node, Fork)}
    columns = {column.name: column for column in derived(tree, columns_read)}
    ranked = {test.feature for test in all_tests(tree) if _is_by_rank(test, columns[test.feature])}
    spreads = any("spread" in (fork.missing, fork.unseen) for fork in forks.values())

    functions = [_OPENING + (_SPREAD if spreads else _DESCEND)]
    functions += readers.sources(columns.values())
    if spreads:
        functions.append(_blend(tree.schema))
    functions += [_function(n, fork, children[n], columns) for n, fork in forks.items()]
    tables = {
        **_reading_tables(list(columns.values())),
        "RANKS": {_literal(name): _ranks(columns[name]) for name in columns if name in ranked},
        "FORKS": {str(number): f"_fork_{number}" for number in forks},
        "PREDICTIONS": {
            str(number): _literal(node.prediction if is_class else _in_floats(node.prediction))
            for number, node in enumerate(nodes)
        },
    }
    lines = [line for name, entries in tables.items() for line in _table(name, entries)]
    if names := output_names(tree.schema):
        lines.append(f"OUTPUTS = {_literal(names)}")
    if spreads and is_class:
        lines += _vote_tables(tree)
    return "\n\n".join([*functions, "\n".join(lines)]) + "\n"


def _blend(schema: Schema) -> str:
    """The function that makes one prediction of the nodes where a spread row ends."""
    if schema.output.kind == "class":
        return _BLEND_TARGETS if len(schema.targets) > 1 else _BLEND_CLASSES
    return _BLEND_VECTORS if schema.output.kind == "vector" else _BLEND_NUMBERS


def _vote_tables(tree: Tree) -> list[str]:
    """The classes, and each node's vote for each. Several targets each have a list of their own."""
    targets = tree.schema.targets
    probabilities = derived(tree, answers)
    classes = [list(target.levels) for target in targets]
    votes = [tree.schema.costs.votes(probabilities[:, t]).tolist() for t in class_slices(targets)]
    is_single = len(targets) == 1
    by_node = votes[0] if is_single else zip(*votes, strict=True)
    return [
        f"CLASSES = {_literal(classes[0] if is_single else classes)}",
        *_table("VOTES", {str(number): repr(each) for number, each in enumerate(by_node)}),
    ]


def _reading_tables(columns: list[Column]) -> dict[str, dict[str, str]]:
    """What the readers look up by a column's name."""
    named = {_literal(column.name): column for column in columns}
    intervals = {name: readers.intervals(column) for name, column in named.items()}
    return {
        "FEATURES": {name: readers.reader(column) for name, column in named.items()},
        "WANTED": {name: repr(readers.wanted(column)) for name, column in named.items()},
        "ZONED": {name: "True" for name, column in named.items() if readers.is_zoned(column)},
        "INTERVALS": {name: repr(levels) for name, levels in intervals.items() if levels},
    }


def _table(name: str, entries: dict[str, str]) -> list[str]:
    if not entries:
        return [f"{name} = {{}}"]
    return [f"{name} = {{", *(f"    {key}: {value}," for key, value in entries.items()), "}"]


def _function(number: int, fork: Fork, children: list[int], columns: dict[Name, Column]) -> str:
    """A function that gives a child's number, its own if the row stays, or each child's share."""

    def target(route: Route) -> str:
        if route == "spread":
            shares = zip(children, branch_shares(fork.children), strict=True)
            return repr({child: float(share) for child, share in shares if share > 0})
        return str(number if route == "stay" else children[route])

    lines: list[str] = []
    for split in splits(fork):
        lines += _test_lines(split, columns[split.test.feature], children)
    if columns[fork.test.feature].has_levels and fork.unseen != fork.missing:
        lines.append(f"if row[{_literal(fork.test.feature)}] is not None:")
        lines.append(f"    return {target(fork.unseen)}")
    lines.append(f"return {target(fork.missing)}")
    return f"def _fork_{number}(row):\n" + "".join(f"    {line}\n" for line in lines)


def _test_lines(split: Fork | Surrogate, column: Column, children: list[int]) -> Iterator[str]:
    """Statements that return a child if the test places the row, and otherwise fall through."""
    name = _literal(column.name)
    by_rank = _is_by_rank(split.test, column)

    def operand(value: Any) -> str:
        literal = _comparand(value, column)
        return f"RANKS[{name}][{literal}]" if by_rank else literal

    value = f"RANKS[{name}].get(row[{name}])" if by_rank else f"row[{name}]"
    yield f"if (x := {value}) is not None:"
    for condition, branch in arms(split):
        match condition:
            case Known():
                yield f"    return {children[branch]}"
                continue
            case Among(_, levels):
                yield f"    if x in {{{', '.join(map(operand, levels))}}}:"
            case Between(_, low, high, includes_low, includes_high):
                above = "" if low is None else f"{operand(low)} {'<=' if includes_low else '<'} "
                below = "" if high is None else f" {'<=' if includes_high else '<'} {operand(high)}"
                yield f"    if {above}x{below}:"
        yield f"        return {children[branch]}"


def _is_by_rank(test: Test, column: Column) -> bool:
    return column.has_levels and isinstance(test, Threshold | Intervals)


def _ranks(column: Column) -> str:
    pairs = (f"{_comparand(level, column)}: {rank}" for rank, level in enumerate(column.levels))
    return f"{{{', '.join(pairs)}}}"


def _comparand(value: Any, column: Column) -> str:
    """A cut or a level in the form that the readers give its column's values."""
    if isinstance(value, datetime):
        value = value.replace(tzinfo=None)
    elif isinstance(value, date) and column.has_levels:
        value = datetime(value.year, value.month, value.day)
    return _literal(value)


def _in_floats(value: Any) -> float | tuple[float, ...]:
    return tuple(map(float, value)) if isinstance(value, tuple) else float(value)


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = ", ".join(map(_literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    plain = value.item() if isinstance(value, np.generic) else value
    return f'float("{plain}")' if isinstance(plain, float) and math.isinf(plain) else repr(plain)
