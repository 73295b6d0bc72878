"""How a fork routes rows, spelled out once for every language that it is put into.

A row tries the `arms` of each of the fork's `splits` in turn. If it meets none of their
conditions, it takes one of the `fallbacks`. Prose, rules, SQL and Python all translate these.
"""

from treealgo.model.conditions import Among, Between, Condition, Known, Presence, Surrogate, Test
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import Column, Schema, Value


def splits(fork: Fork) -> tuple[Fork | Surrogate, ...]:
    """The fork and then its surrogates, in the order in which a row tries their tests."""
    return (fork, *fork.surrogates)


def arms(split: Fork | Surrogate) -> list[tuple[Condition, int]]:
    """Each condition of a fork's or a surrogate's test, with the branch that it leads to."""
    conditions = split.test.conditions()
    branches = split.branches if isinstance(split, Surrogate) else range(len(conditions))
    return list(zip(conditions, branches, strict=True))


def fallbacks(fork: Fork, schema: Schema) -> dict[str, Route]:
    """The route of a "missing" value and, if the test can meet one, that of an "unseen" level."""
    if can_be_unseen(fork.test, schema.feature(fork.test.feature)):
        return {"missing": fork.missing, "unseen": fork.unseen}
    return {"missing": fork.missing}


def can_be_unseen(test: Test, column: Column) -> bool:
    """Whether some known value may have no branch in a test."""
    return column.has_levels and not isinstance(test, Presence)


def levels_meeting(condition: Condition | None, column: Column) -> tuple[Value, ...]:
    """The levels that meet a condition. Against a cut, levels compare by their position."""
    levels = column.levels
    match condition:
        case Among():
            return condition.levels
        case Between(_, low, high, includes_low, includes_high):
            start = 0 if low is None else levels.index(low) + (not includes_low)
            stop = None if high is None else levels.index(high) + includes_high
            return levels[start:stop]
        case Known():
            return levels
        case None:
            return ()


def tested_levels(test: Test, column: Column) -> list[Value]:
    """The levels that a test has a branch for. To that test, any other level is unseen."""
    return [level for each in test.conditions() for level in levels_meeting(each, column)]
