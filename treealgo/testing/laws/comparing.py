"""Telling whether two trees are the same, up to rounding."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree
from treealgo.testing.laws.law import close

Facts: TypeAlias = Callable[[AnyNode], dict[str, Any]]


def require_alike(one: Tree, other: Tree, facts: Facts, names: tuple[str, str]) -> None:
    """Raise `AssertionError` at the first difference, and show the trees under their names."""
    for *_, how in differences(one, other, facts):
        raise unlike(how, one, other, names)


def differences(one: Tree, other: Tree, facts: Facts) -> Iterator[tuple[AnyNode, AnyNode, str]]:
    """The highest nodes whose `facts` differ, and a sentence that says how."""
    stack = [("root", one.root, other.root)]
    while stack:
        name, mine, theirs = stack.pop()
        left, right = ({"branches": len(node.children), **facts(node)} for node in (mine, theirs))
        if wrong := [fact for fact in left if not _same(left[fact], right.get(fact))]:
            fact = wrong[0]
            yield mine, theirs, f"{name} has {fact} {left[fact]!r} against {right.get(fact)!r}"
        else:
            below = enumerate(zip(mine.children, theirs.children, strict=True))
            stack += [(f"{name}.children[{to}]", *pair) for to, pair in below][::-1]


def shape(node: AnyNode) -> dict[str, Any]:
    """What does not depend on how values or classes are spelt."""
    facts: dict[str, Any] = {"rows": node.rows, "weight": node.weight}
    if not isinstance(node, Fork):
        return facts | {"reason": node.reason}
    surrogates = [(each.test.feature, each.branches) for each in node.surrogates]
    routes = {"missing": node.missing, "unseen": node.unseen, "surrogates": surrogates}
    return {**facts, "feature": node.test.feature, **routes}


def everything(node: AnyNode) -> dict[str, Any]:
    """All that can be compared without a scale. A mean near zero cannot."""
    facts = shape(node) | {"counts": node.counts, "label": node.counts and node.prediction}
    if isinstance(node, Fork):
        facts["test"] = node.test
        facts["surrogate tests"] = [each.test for each in node.surrogates]
        facts["agreements"] = tuple(each.agreement for each in node.surrogates)
        facts["adjusted agreements"] = tuple(each.adjusted for each in node.surrogates)
    return facts


def unlike(how: str, one: Tree, other: Tree, names: tuple[str, str]) -> AssertionError:
    return AssertionError(f"{how}.\n\n{names[0]}:\n{one}\n\n{names[1]}:\n{other}")


def _same(one: Any, other: Any) -> bool:
    sample = one[0] if isinstance(one, tuple) and one else one
    return bool(one == other) or (isinstance(sample, float) and close(one, other))
