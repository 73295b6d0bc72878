"""Which route a row takes from a fork, in SQL. A predicate that is NULL does not hold."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from attrs import frozen

from treealgo.errors import FormatError
from treealgo.formats.sql.dialects import Dialect
from treealgo.model.arrays import route_code
from treealgo.model.conditions import Among, Condition, Known
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import EXACT_IN_FLOAT, MICROSECOND, Column, Name, Schema, Value
from treealgo.wording.routes import arms, fallbacks, levels_meeting, splits, tested_levels

_SCALES = {"numeric": float, "date": date, "datetime": datetime, "duration": timedelta}


class Router:
    """Writes the predicates of one schema's forks for one engine.

    `free_name` is a name for intermediate values, which no column has.
    """

    def __init__(self, schema: Schema, dialect: Dialect) -> None:
        self.dialect = dialect
        self._schema = schema
        self._features: dict[Name, _Feature] = {}
        self._spellings = Counter(dialect.spelling(column.name) for column in schema.features)
        self.free_name = "way"
        while dialect.spelling(self.free_name) in self._spellings:
            self.free_name += "_"

    def routes(self, fork: Fork) -> list[Route]:
        """A fork's branches, then "stay" or "spread" if a row can take them."""
        others = fallbacks(fork, self._schema).values()
        return list(dict.fromkeys([*range(len(fork.children)), *others]))

    def predicates(self, fork: Fork) -> dict[Route, str]:
        """For each route, when a row takes it. Exactly one of them holds."""
        if fork.surrogates:
            taken = self.route_taken(fork)
            return {route: f"{taken} = {route_code(route)}" for route in self.routes(fork)}
        cases: dict[Route, list[str]] = {route: [] for route in self.routes(fork)}
        feature = self._feature(fork.test.feature)
        for condition, branch in arms(fork):
            cases[branch].append(feature.meets(condition))
        cases[fork.missing].append(feature.is_missing())
        if "unseen" in fallbacks(fork, self._schema):
            levels = tested_levels(fork.test, feature.column)
            cases[fork.unseen].append(feature.among(levels, "NOT IN"))
        return {route: " OR ".join(each) for route, each in cases.items()}

    def route_taken(self, fork: Fork) -> str:
        """The `route_code` of the route that a row takes."""
        whens = [
            f"WHEN {self._feature(condition.feature).meets(condition)} THEN {branch}"
            for split in splits(fork)
            for condition, branch in arms(split)
        ]
        otherwise = fallbacks(fork, self._schema).get("unseen", fork.missing)
        if otherwise != fork.missing:
            is_missing = self._feature(fork.test.feature).is_missing()
            whens.append(f"WHEN {is_missing} THEN {route_code(fork.missing)}")
        return f"CASE {' '.join(whens)} ELSE {route_code(otherwise)} END"

    def columns(self) -> dict[Name, type]:
        """The columns that the predicates so far have read, and the type that each holds."""
        return {name: feature.holds for name, feature in self._features.items()}

    def _feature(self, name: Name) -> "_Feature":
        if name not in self._features:
            if self._spellings[self.dialect.spelling(name)] > 1:
                raise FormatError(
                    f"{self.dialect.title} cannot tell column {name!r} from another whose name is "
                    "nearly the same. Rename one of them, and grow the tree again."
                )
            self._features[name] = _Feature.of(self._schema.feature(name), self.dialect)
        return self._features[name]


@frozen
class _Feature:
    """`name` is the quoted column, and `operand` its value among levels, NULL if missing."""

    column: Column
    dialect: Dialect
    name: str
    holds: type
    operand: str

    @staticmethod
    def of(column: Column, dialect: Dialect) -> "_Feature":
        name = dialect.identifier(column.name)
        holds = _SCALES.get(column.kind) or type(next(iter(column.levels), ""))
        holds = float if holds is int else holds
        operand = dialect.operand(name, holds, column.levels)
        if any(isinstance(x, int) and abs(x) >= EXACT_IN_FLOAT for x in column.levels):
            operand = f"CASE WHEN {operand} IS NOT NULL THEN {name} END"
        return _Feature(column, dialect, name, holds, operand)

    def is_missing(self) -> str:
        return f"{self.operand} IS NULL"

    def meets(self, condition: Condition) -> str:
        if isinstance(condition, Known):
            return f"{self.operand} IS NOT NULL"
        if isinstance(condition, Among) or self.column.has_levels:
            return self.among(levels_meeting(condition, self.column), "IN")
        ends = []
        if condition.low is not None:
            ends.append(self._compare(">=" if condition.includes_low else ">", condition.low))
        if condition.high is not None:
            ends.append(self._compare("<=" if condition.includes_high else "<", condition.high))
        return " AND ".join(ends)

    def among(self, levels: Sequence[Value], operator: str) -> str:
        if not levels:
            return "0 = 1"
        return f"{self.operand} {operator} ({', '.join(map(self.dialect.comparand, levels))})"

    def _compare(self, operator: str, cut: Any) -> str:
        goes_low = operator in ("<=", ">")
        if self.column.kind == "numeric" and EXACT_IN_FLOAT <= abs(cut) <= 2**64:
            at_most = self.dialect.compare_large(self.name, int(cut) - (not goes_low))
            return at_most if "<" in operator else f"NOT {at_most}"
        if isinstance(cut, datetime) and goes_low and cut.replace(tzinfo=None) < datetime.max:
            # Prediction drops nanoseconds, so the whole of the cut's microsecond goes low.
            operator = "<" if operator == "<=" else ">="
            cut += MICROSECOND
        operand = self.dialect.operand(self.name, self.holds, [cut])
        return f"{operand} {operator} {self.dialect.comparand(cut)}"
