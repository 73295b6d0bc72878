"""Trees as Python modules that need only the standard library.

Each fork is a small function and a loop walks them, so no tree is too deep for the compiler.
"""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any

import numpy as np

from treealgo.arrays import Floats
from treealgo.formats.python import interface, readers
from treealgo.model.conditions import Among, Between, Intervals, Known, Surrogate, Test, Threshold
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import Column, Name
from treealgo.model.targets import output_names
from treealgo.model.tree import Tree, all_tests, child_numbers, derived, walk
from treealgo.prediction.answers import answers, branch_shares, heaviest_branches
from treealgo.prediction.flat import columns_read
from treealgo.wording.routes import arms, splits

__all__ = ["to_python"]


def to_python(tree: Tree) -> str:
    """Write a tree as a Python module that imports only the standard library.

    The module has `predict(row)`, `predict_proba(row)` and `apply(row)`, which give what
    treealgo's functions of those names give that row. A row is a dict, with `None` or NaN for a
    missing value, and a value of the wrong kind raises `ValueError`. Probabilities come as a dict
    by class. The prediction of a vector or of several targets is a tuple, whose entries the
    module's `OUTPUTS` names. Save the text as UTF-8.

    - `tree`: the tree to write. It may have any depth.

    >>> module = {}
    >>> exec(ta.to_python(ta.grow({"x": [1, 2]}, ["no", "yes"])), module)
    >>> module["predict"]({"x": 5})
    'yes'
    >>> module["predict_proba"]({"x": 5}), module["apply"]({"x": 5})
    ({'no': 0.0, 'yes': 1.0}, 2)
    """
    children = derived(tree, child_numbers)
    is_class = tree.schema.output.kind == "class"
    nodes = list(walk(tree))
    forks = {number: node for number, node in enumerate(nodes) if isinstance(node, Fork)}
    columns = {column.name: column for column in derived(tree, columns_read)}
    ranked = {test.feature for test in all_tests(tree) if _is_by_rank(test, columns[test.feature])}
    spreading = [n for n, fork in forks.items() if "spread" in (fork.missing, fork.unseen)]
    spreads = bool(spreading)

    functions = interface.sources(tree.schema, spreads)
    functions += readers.sources(columns.values())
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
    if spreads:
        lines += _table("HEAVIEST", _heaviest_children(tree, spreading))
    if is_class:
        lines += _class_tables(tree, spreads)
    return "\n\n".join([*functions, "\n".join(lines)]) + "\n"


def _class_tables(tree: Tree, spreads: bool) -> list[str]:
    """The classes, each node's probabilities, and its votes for the class of a spread row."""
    costs = tree.schema.costs
    probabilities = derived(tree, answers)
    lines = [f"CLASSES = {_literal(list(tree.classes))}"]
    lines += _table("PROBABILITIES", _without_zeros(probabilities))
    if spreads and costs.loss is None:
        lines.append("VOTES = PROBABILITIES")
    elif spreads:
        lines += _table("VOTES", _without_zeros(costs.votes(probabilities)))
    return lines


def _without_zeros(figures: Floats) -> dict[str, str]:
    """Each node's figures, by the position of the class. Most leaves have few of the classes."""
    return {
        str(number): repr({int(k): float(each[k]) for k in np.flatnonzero(each)})
        for number, each in enumerate(figures)
    }


def _heaviest_children(tree: Tree, forks: Iterable[int]) -> dict[str, str]:
    children = derived(tree, child_numbers)
    branches = heaviest_branches(tree)
    return {str(number): str(children[number][branches[number]]) for number in forks}


def _reading_tables(columns: list[Column]) -> dict[str, dict[str, str]]:
    """What the readers look up by a column's name."""
    named = {_literal(column.name): column for column in columns}
    intervals = {name: readers.intervals(column) for name, column in named.items()}
    marks = {name: readers.missing_marks(column) for name, column in named.items()}
    return {
        "FEATURES": {name: readers.reader(column) for name, column in named.items()},
        "WANTED": {name: repr(readers.wanted(column)) for name, column in named.items()},
        "ZONED": {name: "True" for name, column in named.items() if readers.is_zoned(column)},
        "INTERVALS": {name: repr(levels) for name, levels in intervals.items() if levels},
        "MISSING_MARKS": {name: repr(each) for name, each in marks.items() if each},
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
