"""A tree as CASE expressions that nest only a few deep, however deep the tree is.

A fork's deepest branch continues the fork's own CASE, so nesting grows with the logarithm of
the number of leaves. If that is still too much, the work is staged: one CASE finds the number of
a subtree, and another, around it, goes on from there.
"""

from collections.abc import Sequence

from attrs import frozen

from treealgo.formats.sql.routes import Router
from treealgo.model.arrays import route_code
from treealgo.model.nodes import Fork, Route
from treealgo.model.tree import Tree, child_numbers, derived, walk


@frozen(eq=False)
class _Case:
    """A CASE. Each of `whens` is a predicate or, if there is a `subject`, a value for it.

    `continued` is the position of the result whose WHENs follow these in the same CASE, if any.
    `depth` is how deeply CASEs then nest.
    """

    subject: str
    whens: list[str]
    results: "list[_Case | str]"
    depth: int
    continued: int | None


def nested_cases(tree: Tree, values: Sequence[str], router: Router) -> str:
    """Of the `values` of all nodes, that of the one where a row ends, or NULL if it is spread."""
    children = derived(tree, child_numbers)
    translated: list[_Case | str] = list(values)
    for number, node in reversed(list(enumerate(walk(tree)))):  # Children come before parents.
        if isinstance(node, Fork):
            below = [translated[child] for child in children[number]]
            translated[number] = _fork_case(node, values[number], below, router)
    top = translated[0]
    stages: list[list[_Case | str]] = []
    while isinstance(top, _Case) and top.depth > router.dialect.case_depth:
        if len(stages) + 1 == router.dialect.stages:
            raise router.dialect.too_deep()
        top, subtrees = _cut_off(top, router.dialect.case_depth)
        stages.append(subtrees)
    if guards := router.dialect.guards(router.columns()):
        top = _make_case("", [*guards, "TRUE"], [*guards.values(), top])
    lines = ["CASE"] * len(stages) + _lines(top)
    for subtrees in reversed(stages):
        for number, subtree in enumerate(subtrees):
            lines += _arm(f"WHEN {number} THEN", subtree)
        lines.append("END")
    return "\n".join(lines)


def _fork_case(fork: Fork, own: str, below: list[_Case | str], router: Router) -> _Case | str:
    results: dict[Route, _Case | str] = {**dict(enumerate(below)), "stay": own, "spread": "NULL"}
    if len(routes := router.routes(fork)) == 1:
        return below[0]
    if fork.surrogates and len(below) > 2:  # Or the surrogates would repeat for each branch.
        subject = router.route_taken(fork)
        whens = [str(route_code(route)) for route in routes]
    else:
        subject = ""
        whens = list(router.predicates(fork).values())
    return _make_case(subject, whens, [results[route] for route in routes])


def _make_case(subject: str, whens: list[str], results: list[_Case | str]) -> _Case:
    depths = [_depth(result) + 1 for result in results]
    followers = [
        i for i, each in enumerate(results) if isinstance(each, _Case) and not each.subject
    ]
    continued = None if subject else max(reversed(followers), key=depths.__getitem__, default=None)
    if continued is not None:
        depths[continued] -= 1
    return _Case(subject, whens, results, max(depths), continued)


def _depth(result: _Case | str) -> int:
    return result.depth if isinstance(result, _Case) else 0


def _cut_off(top: _Case, depth: int) -> tuple[_Case | str, list[_Case | str]]:
    """The same CASEs, with a number in place of each subtree that fits in a stage."""
    # The CASEs that are too deep for one stage, each before those inside it.
    upper = [top]
    for case in upper:
        upper += [x for x in case.results if isinstance(x, _Case) and x.depth > depth]
    numbers: dict[_Case | str, int] = {}
    rebuilt: dict[_Case | str, _Case] = {}
    for case in reversed(upper):
        results = [rebuilt.get(x) or str(numbers.setdefault(x, len(numbers))) for x in case.results]
        rebuilt[case] = _make_case(case.subject, case.whens, list(results))
    return rebuilt[top], list(numbers)


def _lines(case: _Case | str) -> list[str]:
    if isinstance(case, str):
        return [case]
    lines = [f"CASE {case.subject}".rstrip()]
    while True:
        last = len(case.results) - 1 if case.continued is None else case.continued
        for position, (when, result) in enumerate(zip(case.whens, case.results, strict=True)):
            if position != last:
                lines += _arm(f"WHEN {when} THEN", result)
        rest = case.results[last]
        if case.continued is None or isinstance(rest, str):
            return [*lines, *_arm("ELSE", rest), "END"]
        case = rest


def _arm(opening: str, result: _Case | str) -> list[str]:
    first, *rest = _lines(result)
    return [f"  {opening} {first}", *(f"  {line}" for line in rest)]
