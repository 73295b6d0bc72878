"""A tree or forest from a parsed document, with all checked that the rest of the library relies on.

Prediction's kernels do not check their indices, so no tree may leave here with a wrong one.
"""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from operator import mul
from typing import Any, get_args

import numpy as np
from attrs import evolve, frozen

from treealgo.formats.saved.parts import Part, with_seed
from treealgo.model.conditions import (
    Comparison,
    Groups,
    Intervals,
    Presence,
    Surrogate,
    Test,
    Threshold,
)
from treealgo.model.forest import Bagging, Forest, set_bagging, with_costs
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route
from treealgo.model.schema import Column, Costs, Kind, Name, Output, Schema, plain_output
from treealgo.model.spelling import Spelling
from treealgo.model.targets import are_probabilities, have_one_total, schema_of
from treealgo.model.tree import Tree

# Sums of numbers up to this size stay finite.
_LARGEST = 1e300
# Units and date formats become regular expressions, whose size Arrow limits.
_LONGEST_NOTATION = 1_000


def read_model(top: Part) -> Tree | Forest:
    schema = _schema(top)
    columns = {column.name: _ValueReader.of(column) for column in schema.features}
    reader = _NodeReader(schema, columns, [_ValueReader.of(each) for each in schema.targets])
    return _forest(top, reader) if "trees" in top else _tree(top, reader, top["recipe"].text())


def _forest(top: Part, reader: "_NodeReader") -> Forest:
    if not (parts := top["trees"].items()):
        raise top["trees"].expected("at least one tree")
    bagging = top["bagging"].optional(lambda part: _bagging(part, parts))
    shared = top["recipe"].text()
    trees: list[Tree] = []
    for part, seed in zip(parts, bagging.seeds if bagging else [None] * len(parts), strict=True):
        recipe = part["recipe"].text() if "recipe" in part else with_seed(shared, seed)
        trees.append(_tree(part, reader, recipe))
        if trees[-1].schema.costs.loss != trees[0].schema.costs.loss:
            raise part["costs"]["loss"].expected("the same in every tree")
    return set_bagging(Forest(trees), bagging)


def _bagging(part: Part, trees: Sequence[Part]) -> Bagging:
    rows = part["rows"].count(least=1)
    unused = _positions(part["unused"], rows)
    return Bagging(
        rows,
        size=part["size"].count(1, rows - len(unused)),
        replace=part["replace"].flag(),
        seeds=tuple(tree["seed"].count() for tree in trees),
        unused=unused,
        checksum=part["checksum"].count(0, 2**32 - 1),
    )


def _tree(top: Part, reader: "_NodeReader", recipe: str) -> Tree:
    schema = with_costs(reader.schema, _costs(top["costs"], reader.schema.targets))
    reader = evolve(reader, schema=schema)
    parts = top["nodes"].items()
    if not parts:
        raise top["nodes"].expected("at least one node")
    children = _children(parts)
    # Going backwards, `done` holds the subtrees that await a parent, with the first child on top.
    done: list[AnyNode] = []
    for part, numbers in zip(reversed(parts), reversed(children), strict=True):
        done.append(reader.node(part, tuple(done.pop() for _ in numbers)))
    return Tree(done[0], schema, recipe)


def _children(nodes: Sequence[Part]) -> list[tuple[int, ...]]:
    """The numbers of each node's children, once it is sure that they make a tree in preorder."""
    result: list[tuple[int, ...]] = []
    parents: list[int] = []
    # Nodes still to visit, each with its parent. In preorder, the top one has the next number.
    pending = [(0, -1)]
    while pending:
        number, parent = pending.pop()
        if number != len(result):
            ancestor = parent
            while ancestor > number:
                ancestor = parents[ancestor]
            fault = "which makes a cycle" if ancestor == number else "which is out of preorder"
            raise nodes[parent]["children"].error(f"includes node {number}, {fault}")
        node = nodes[number]
        numbers: tuple[int, ...] = ()
        if "test" in node:
            numbers = node["children"].each(lambda part: part.count(0, len(nodes) - 1))
        result.append(numbers)
        parents.append(parent)
        pending += [(child, number) for child in reversed(numbers)]
    if len(result) < len(nodes):
        raise nodes[len(result)].error("is the child of no node")
    return result


def _schema(top: Part) -> Schema:
    features = top["features"].each(_column)
    if len({column.name for column in features}) < len(features):
        raise top["features"].error("has two columns of one name")
    targets = _several_targets(top["targets"]) if "targets" in top else (_target(top["target"]),)
    left_out = _positions(top["left_out"], len(features) + len(top["left_out"].items()))
    output = _output(top["output"], targets) if "output" in top else plain_output(targets)
    return schema_of(features, targets, left_out=left_out, output=output)


def _target(part: Part) -> Column:
    target = _column(part)
    if target.kind != "numeric" and not target.levels:
        raise part.error("is not numeric, and has no classes")
    return target


def _several_targets(part: Part) -> tuple[Column, ...]:
    targets = part.each(_target)
    are_alike = len({bool(target.levels) for target in targets}) == 1
    if not (are_alike and len({target.name for target in targets}) == len(targets) > 1):
        raise part.expected(
            "two or more columns of distinct names, all numeric or all with classes"
        )
    return targets


def _output(part: Part, targets: Sequence[Column]) -> Output:
    kinds = ("class", "number", "vector") if targets[0].levels else ("number", "vector")
    output = Output(part["kind"].choice(kinds), part["names"].each(_known), part["model"].text())
    if bool(output.names) != (output.kind == "vector"):
        raise part["names"].expected("one or more for a vector, and otherwise none")
    return output


def _column(part: Part) -> Column:
    kind = part["kind"].choice(get_args(Kind))
    levels = part["levels"].each(_known)
    column = Column(_name(part["name"]), kind, levels, part["utc"].flag())
    if "spelling" in part:
        column = evolve(column, spelling=_spelling(part["spelling"]))
    if "withheld_order" in part:
        column = evolve(column, withheld_order=_withheld_order(part["withheld_order"], column))
    types = set(map(_type_name, levels))
    if levels and not column.has_levels:
        raise part["levels"].expected(f"empty in a {kind} column")
    if len(set(levels)) < len(levels) or len(types) > 1:
        raise part["levels"].expected("distinct values of one type")
    if kind == "boolean" and not types <= {"boolean"}:
        raise part["levels"].expected("booleans")
    if column.utc and kind != "datetime":
        raise part["utc"].expected(f"false in a {kind} column")
    return column


def _spelling(part: Part) -> Spelling:
    spelling = Spelling(
        missing=part["missing"].each(_utf8_text),
        decimal=part["decimal"].optional(lambda mark: mark.choice((".", ","))),
        grouped=part["grouped"].flag(),
        units=part["units"].each(_utf8_text),
        date_format=part["date_format"].optional(_utf8_text),
        first_year=part["first_year"].optional(lambda year: year.count(1, 9900)),
    )
    if len(" ".join(spelling.units)) > _LONGEST_NOTATION:
        raise part["units"].expected(f"at most {_LONGEST_NOTATION:,} characters in all")
    if len(spelling.date_format or "") > _LONGEST_NOTATION:
        raise part["date_format"].expected(f"at most {_LONGEST_NOTATION:,} characters")
    return spelling


def _utf8_text(part: Part) -> str:
    """Text that Arrow can compare with the cells of a file."""
    if any("\ud800" <= character <= "\udfff" for character in part.text()):
        raise part.expected("text without half of a surrogate pair")
    return part.text()


def _withheld_order(part: Part, column: Column) -> tuple[int, ...]:
    if column.kind != "ordered" or column.levels:
        raise part.error("belongs only to an ordered column with no levels")
    ranks = part.each(Part.count)
    if sorted(ranks) != list(range(len(ranks))):
        raise part.expected("the numbers from 0 up, in some order")
    return ranks


def _positions(part: Part, among: int) -> tuple[int, ...]:
    positions = part.each(lambda position: position.count(0, among - 1))
    if any(a >= b for a, b in pairwise(positions)):
        raise part.expected("positions in ascending order")
    return positions


def _costs(part: Part, targets: Sequence[Column]) -> Costs:
    classes = len(targets[0].levels) if len(targets) == 1 else 0

    def by_class(row: Part) -> tuple[float, ...]:
        if not classes:
            raise row.expected("null in a tree for numbers or for several targets")
        return row.each(_amount, classes)

    loss = part["loss"].optional(lambda matrix: matrix.each(by_class, classes))
    if loss is not None and not any(map(any, loss)):
        raise part["loss"].expected("null, or a matrix with a positive entry")
    weights = part["class_weights"].optional(by_class)
    factors = part["prior_factors"].optional(by_class)
    if not 0 < (case_weight := part["case_weight"].number()) <= 1:
        raise part["case_weight"].expected("above 0 and at most 1")
    return Costs(weights, factors, loss, case_weight=case_weight)


@frozen
class _ValueReader:
    """Reads the values that belong to one column. `rank` is the position of each level."""

    column: Column
    rank: dict[Any, int]

    @staticmethod
    def of(column: Column) -> "_ValueReader":
        return _ValueReader(column, {level: code for code, level in enumerate(column.levels)})

    def level(self, part: Part) -> Any:
        if (code := self.rank.get(part.value())) is None:
            raise part.expected(f"a level of column {self.column.name!r:.80}")
        return self.column.levels[code]

    def cut(self, part: Part) -> Any:
        if self.column.has_levels:
            return self.level(part)
        wanted = "datetime with a zone" if self.column.utc else self.column.kind
        if _type_name(value := _known(part)) != wanted:
            raise part.expected(f"of the kind {wanted!r}")
        return value

    def cuts(self, part: Part) -> tuple[Any, ...]:
        cuts = part.each(self.cut)
        if not cuts or any(a >= b for a, b in pairwise(self.rank.get(cut, cut) for cut in cuts)):
            raise part.expected("one or more cuts in ascending order")
        return cuts

    def groups(self, part: Part) -> tuple[tuple[Any, ...], ...]:
        groups = part.each(lambda group: group.each(self.level))
        if not groups or not all(groups) or len(set().union(*groups)) < sum(map(len, groups)):
            raise part.expected("one or more groups, none empty and no two with the same level")
        return groups


@frozen
class _NodeReader:
    schema: Schema
    features: dict[Name, _ValueReader]
    targets: list[_ValueReader]

    def node(self, part: Part, children: tuple[AnyNode, ...]) -> AnyNode:
        summary = (
            self._prediction(part["prediction"]),
            part["rows"].count(),
            _amount(part["weight"]),
            self._counts(part["counts"]),
            part["risk"].optional(_not_nan),
            part["impurity"].optional(Part.number),
            part["stats"].each(Part.number),
        )
        own = self._probabilities(part["probabilities"]) if "probabilities" in part else None
        if "test" not in part:
            return Leaf(*summary, part["reason"].text(), probabilities=own)
        test = self._test(part["test"])
        missing = _route(part["missing"], len(children))
        unseen = _route(part["unseen"], len(children))
        conditions = len(test.conditions())
        if len(children) != conditions + (missing == conditions):
            raise part["children"].expected(
                f"{conditions} for the test's conditions, and one more if `missing` leads to it"
            )
        surrogates = part["surrogates"].each(lambda each: self._surrogate(each, len(children)))
        score = part["score"].optional(Part.number)
        return Fork(*summary, test, children, score, missing, unseen, surrogates, probabilities=own)

    def _prediction(self, part: Part) -> Any:
        output = self.schema.output
        if output.kind == "number":
            return _bounded(part)
        if output.kind == "vector":
            return part.each(_bounded, len(output.names))
        if len(self.targets) == 1:
            return self.targets[0].level(part)
        labels = part.each(lambda label: label, len(self.targets))
        return tuple(map(_ValueReader.level, self.targets, labels))

    def _probabilities(self, part: Part) -> tuple[float, ...]:
        if self.schema.output.kind != "class":
            raise part.error("belongs only to a tree that predicts classes")
        probabilities = part.each(_amount, len(self.schema.classes))
        if not are_probabilities(self.schema.targets, np.array([probabilities])):
            raise part.expected("numbers that add up to 1")
        return probabilities

    def _counts(self, part: Part) -> tuple[float, ...]:
        counts = part.each(_amount, len(self.schema.classes))
        factors = self.schema.costs.prior_factors
        if factors is not None and max(map(mul, counts, factors)) > _LARGEST:
            raise part.error("is too large for the prior factors")
        if counts and len(self.targets) > 1 and not have_one_total(self.schema.targets, counts):
            raise part.expected("amounts with the same total for each target")
        return counts

    def _test(self, part: Part) -> Test:
        if (values := self.features.get(name := _name(part["feature"]))) is None:
            raise part["feature"].expected("the name of a feature")
        match part["type"].choice(("threshold", "intervals", "groups", "presence")):
            case "threshold":
                comparison = part["comparison"].choice(get_args(Comparison))
                return Threshold(name, values.cut(part["value"]), comparison)
            case "intervals":
                return Intervals(name, values.cuts(part["cuts"]))
            case "groups":
                return Groups(name, values.groups(part["groups"]))
        return Presence(name)

    def _surrogate(self, part: Part, children: int) -> Surrogate:
        test = self._test(part["test"])
        branches = part["branches"].each(lambda b: b.count(0, children - 1), len(test.conditions()))
        return Surrogate(test, branches, _bounded(part["agreement"]), _bounded(part["adjusted"]))


def _route(part: Part, children: int) -> Route:
    if isinstance(part.content, str):
        route: Route = part.choice(("spread", "stay"))
        return route
    return part.count(0, children - 1)


def _name(part: Part) -> Name:
    if type(name := part.value()) not in (str, int):
        raise part.expected("text or an integer")
    result: Name = name
    return result


def _known(part: Part) -> Any:
    if (value := part.value()) != value:
        raise part.expected("a known value")
    return value


def _not_nan(part: Part) -> float:
    if math.isnan(number := part.number()):
        raise part.expected("a number other than NaN")
    return number


def _bounded(part: Part, least: float = -_LARGEST) -> float:
    if not least <= (number := part.number()) <= _LARGEST:
        raise part.expected(f"a number from {least:g} to {_LARGEST:g}")
    return number


def _amount(part: Part) -> float:
    return _bounded(part, 0)


_TYPE_NAMES = {
    bool: "boolean",
    date: "date",
    datetime: "datetime",
    timedelta: "duration",
    str: "text",
}


def _type_name(value: Any) -> str:
    if getattr(value, "tzinfo", None) is not None:
        return "datetime with a zone"
    return _TYPE_NAMES.get(type(value), "numeric")
