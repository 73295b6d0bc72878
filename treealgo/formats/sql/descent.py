"""A tree as CASE expressions that nest only a few deep, however deep the tree is.

A fork's deepest way out continues the fork's own CASE, so nesting grows with the logarithm of
the number of leaves. If that is still too much, the work is staged: one CASE finds the number of
a subtree, and another, around it, goes on from there.
"""

from attrs import frozen

from treealgo.formats.sql.routes import Router, code
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.tree import Tree, fold


@frozen(eq=False)
class _Choice:
    """Each of `whens` is a predicate or, if there is a `subject`, a value for it."""

    subject: str
    whens: list[str]
    results: "list[_Choice | str]"
    depth: int
    continued: int | None


def descent(tree: Tree, router: Router) -> str:
    """The prediction, or NULL for a row that must be spread."""

    def choose(node: AnyNode, below: list[_Choice | str]) -> _Choice | str:
        own = router.dialect.literal(node.prediction if tree.classes else float(node.prediction))
        if not isinstance(node, Fork):
            return own
        results: dict[Route, _Choice | str] = {
            **dict(enumerate(below)),
            "stay": own,
            "spread": "NULL",
        }
        if len(routes := router.routes(node)) == 1:
            return below[0]
        if node.surrogates and len(below) > 2:  # Or the surrogates would repeat for each branch.
            subject, whens = router.way(node), [str(code(route)) for route in routes]
        else:
            subject, whens = "", list(router.predicates(node).values())
        return _choice(subject, whens, [results[route] for route in routes])

    top = fold(tree, choose)
    stages: list[list[_Choice | str]] = []
    while isinstance(top, _Choice) and top.depth > router.dialect.case_depth:
        if len(stages) + 1 == router.dialect.stages:
            raise router.dialect.too_deep()
        top, subtrees = _cut_off(top, router.dialect.case_depth)
        stages.append(subtrees)
    lines = ["CASE"] * len(stages) + _lines(top)
    for subtrees in reversed(stages):
        for number, subtree in enumerate(subtrees):
            lines += _arm(f"WHEN {number} THEN", subtree)
        lines.append("END")
    return "\n".join(lines)


def _choice(subject: str, whens: list[str], results: list[_Choice | str]) -> _Choice:
    depths = [_depth(result) + 1 for result in results]
    followers = [
        i for i, each in enumerate(results) if isinstance(each, _Choice) and not each.subject
    ]
    continued = None if subject else max(reversed(followers), key=depths.__getitem__, default=None)
    if continued is not None:
        depths[continued] -= 1
    return _Choice(subject, whens, results, max(depths), continued)


def _depth(result: _Choice | str) -> int:
    return result.depth if isinstance(result, _Choice) else 0


def _cut_off(top: _Choice, depth: int) -> tuple[_Choice | str, list[_Choice | str]]:
    """The same choices, with a number in place of each subtree that fits in a stage."""
    upper = [top]
    for choice in upper:
        upper += [x for x in choice.results if isinstance(x, _Choice) and x.depth > depth]
    numbers: dict[_Choice | str, int] = {}
    rebuilt: dict[_Choice | str, _Choice] = {}
    for choice in reversed(upper):
        results = [
            rebuilt.get(x) or str(numbers.setdefault(x, len(numbers))) for x in choice.results
        ]
        rebuilt[choice] = _choice(choice.subject, choice.whens, list(results))
    return rebuilt[top], list(numbers)


def _lines(choice: _Choice | str) -> list[str]:
    if isinstance(choice, str):
        return [choice]
    lines = [f"CASE {choice.subject}".rstrip()]
    while True:
        last = len(choice.results) - 1 if choice.continued is None else choice.continued
        for position, (when, result) in enumerate(zip(choice.whens, choice.results, strict=True)):
            if position != last:
                lines += _arm(f"WHEN {when} THEN", result)
        rest = choice.results[last]
        if choice.continued is None or isinstance(rest, str):
            return [*lines, *_arm("ELSE", rest), "END"]
        choice = rest


def _arm(opening: str, result: _Choice | str) -> list[str]:
    first, *rest = _lines(result)
    return [f"  {opening} {first}", *(f"  {line}" for line in rest)]
