"""Conditions, branches and the routes of missing values in words."""

from treealgo.model.conditions import Among, Between, Condition, Known, Surrogate, Test
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import Schema
from treealgo.prediction.answers import heaviest
from treealgo.wording.routes import arms, fallbacks
from treealgo.wording.values import levels_text, name_text, percent_text, value_text

# What ends the label of a branch that missing values join.
OR_MISSING = " or missing"


def condition_text(condition: Condition) -> str:
    """For example, `1 < x <= 3`, `colour = red` or `colour in {red, blue}`."""
    name = name_text(condition.feature)
    match condition:
        case Among(_, [level]):
            return f"{name} = {value_text(level)}"
        case Among(_, levels):
            return f"{name} in {{{levels_text(levels)}}}"
        case Between(_, low, high) if low is not None and high is not None:
            sign = "<=" if condition.includes_low else "<"
            return f"{value_text(low)} {sign} {name} {_bound_texts(condition)[1]}"
        case Between():
            return f"{name} {_bound_texts(condition)[0]}"
        case Known():
            return f"{name} is known"


def branch_texts(fork: Fork) -> list[str]:
    """What each branch of a fork stands for."""
    texts = [condition_text(condition) for condition in fork.test.conditions()]
    return _mark_missing(fork, texts, f"{name_text(fork.test.feature)} is missing")


def edge_texts(fork: Fork) -> list[str]:
    """As `branch_texts`, for pictures, in which the fork itself names the feature."""
    texts = [_edge_text(condition) for condition in fork.test.conditions()]
    return _mark_missing(fork, texts, "missing")


def offer_texts(test: Test, branches: int, missing: int | None) -> list[str]:
    """As `edge_texts`, for a test that no fork has made. It always marks the `missing` branch."""
    texts = [_edge_text(condition) for condition in test.conditions()]
    if len(texts) < branches:
        return [*texts, "missing"]
    if missing is not None:
        texts[missing] += OR_MISSING
    return texts


def fallback_texts(fork: Fork, schema: Schema) -> list[str]:
    """Where a fork sends the rows that meet none of its conditions: a line for each step."""
    name = name_text(fork.test.feature)
    routes = fallbacks(fork, schema)
    if routes.get("unseen") == fork.missing:
        routes = {"missing or unseen": fork.missing}
    if not fork.surrogates:
        return [f"if {name} is {case}: {_route_text(fork, to)}" for case, to in routes.items()]
    return [
        f"if {name} is {' or '.join(routes)}: the first surrogate that applies",
        *(f"  {_surrogate_text(fork, surrogate)}" for surrogate in fork.surrogates),
        *(f"  else, if {case}: {_route_text(fork, to)}" for case, to in routes.items()),
    ]


def _bound_texts(between: Between) -> list[str]:
    """Such as `> 1` and `<= 3`, for the ends that an interval has."""
    texts = []
    if between.low is not None:
        texts.append(f"{'>=' if between.includes_low else '>'} {value_text(between.low)}")
    if between.high is not None:
        texts.append(f"{'<=' if between.includes_high else '<'} {value_text(between.high)}")
    return texts


def _edge_text(condition: Condition) -> str:
    match condition:
        case Among(_, levels):
            return levels_text(levels)
        case Between():
            return " and ".join(_bound_texts(condition)).replace("<=", "≤").replace(">=", "≥")
        case Known():
            return "known"


def _mark_missing(fork: Fork, texts: list[str], own_branch: str) -> list[str]:
    """Name missing values where they have a branch, or join one other than the heaviest."""
    if len(texts) < len(fork.children):
        return [*texts, own_branch]
    if isinstance(fork.missing, int) and not fork.surrogates:
        expected = heaviest([child.weight for child in fork.children])
        if fork.missing != expected:
            texts[fork.missing] += OR_MISSING
    return texts


def _route_text(fork: Fork, route: Route) -> str:
    if route == "spread":
        return "every branch, by weight"
    if route == "stay":
        return "stop here"
    conditions = fork.test.conditions()
    if route == len(conditions):
        return "the branch for missing values"
    return f"as {condition_text(conditions[route])}"


def _surrogate_text(fork: Fork, surrogate: Surrogate) -> str:
    texts = (f"{condition_text(each)} {_route_text(fork, to)}" for each, to in arms(surrogate))
    return f"{'; '.join(texts)} (agrees {percent_text(surrogate.agreement)})"
