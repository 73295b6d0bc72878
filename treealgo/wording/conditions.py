"""Conditions, branches and the routes of missing values in words."""

from treealgo.model.conditions import Among, Between, Condition, Known, Surrogate
from treealgo.model.nodes import Fork, Route
from treealgo.model.schema import Schema
from treealgo.prediction.answers import heaviest
from treealgo.wording.values import levels_text, name_text, percent_text, value_text

# What ends the label of a branch that gaps join.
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
            return f"{value_text(low)} {sign} {name} {_limits(condition)[1]}"
        case Between():
            return f"{name} {_limits(condition)[0]}"
        case Known():
            return f"{name} is known"


def branch_texts(fork: Fork) -> list[str]:
    """What each branch of a fork stands for."""
    texts = [condition_text(condition) for condition in fork.test.conditions()]
    return _with_gaps(fork, texts, f"{name_text(fork.test.feature)} is missing")


def edge_texts(fork: Fork, obvious_gaps: bool = False) -> list[str]:
    """As `branch_texts`, for pictures, in which the fork itself names the feature."""
    texts = [_edge_text(condition) for condition in fork.test.conditions()]
    return _with_gaps(fork, texts, "missing", obvious_gaps)


def fallback_texts(fork: Fork, schema: Schema) -> list[str]:
    """Where a fork sends the rows that meet none of its conditions: a line for each step."""
    name, conditions = name_text(fork.test.feature), fork.test.conditions()
    routes = {"missing": fork.missing}
    if schema.feature(fork.test.feature).has_levels and not isinstance(conditions[0], Known):
        same = fork.missing == fork.unseen
        routes = {"missing or unseen": fork.missing} if same else routes | {"unseen": fork.unseen}
    if not fork.surrogates:
        return [f"if {name} is {case}: {_route_text(fork, to)}" for case, to in routes.items()]
    return [
        f"if {name} is {' or '.join(routes)}: the first surrogate that applies",
        *(f"  {_surrogate_text(fork, surrogate)}" for surrogate in fork.surrogates),
        *(f"  else, if {case}: {_route_text(fork, to)}" for case, to in routes.items()),
    ]


def _limits(between: Between) -> list[str]:
    low, high = between.low, between.high
    above = [] if low is None else [f"{'>=' if between.includes_low else '>'} {value_text(low)}"]
    below = [] if high is None else [f"{'<=' if between.includes_high else '<'} {value_text(high)}"]
    return above + below


def _edge_text(condition: Condition) -> str:
    match condition:
        case Among(_, levels):
            return levels_text(levels)
        case Between():
            return " and ".join(_limits(condition)).replace("<=", "≤").replace(">=", "≥")
        case Known():
            return "known"


def _with_gaps(fork: Fork, texts: list[str], own_branch: str, always: bool = False) -> list[str]:
    """Gaps are named where they have a branch, or join one other than the heaviest."""
    if len(texts) < len(fork.children):
        return [*texts, own_branch]
    if isinstance(fork.missing, int) and not fork.surrogates:
        informs = always or fork.missing != heaviest([child.weight for child in fork.children])
        texts[fork.missing] += OR_MISSING if informs else ""
    return texts


def _route_text(fork: Fork, route: Route) -> str:
    if isinstance(route, int):
        conditions = fork.test.conditions()
        own_branch = route == len(conditions)
        return "the branch for gaps" if own_branch else f"as {condition_text(conditions[route])}"
    return "every branch, by weight" if route == "spread" else "stop here"


def _surrogate_text(fork: Fork, surrogate: Surrogate) -> str:
    pairs = zip(surrogate.test.conditions(), surrogate.branches, strict=True)
    ways = "; ".join(f"{condition_text(each)} {_route_text(fork, to)}" for each, to in pairs)
    return f"{ways} (agrees {percent_text(surrogate.agreement)})"
