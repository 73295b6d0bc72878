"""Telling whether two trees are the same, up to rounding."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import asdict

from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.schema import Schema
from treealgo.model.targets import class_shares
from treealgo.model.tree import Tree, walk
from treealgo.rounding import TIE
from treealgo.testing.laws.law import ROUNDING, Inapplicable, close, scale
from treealgo.testing.plain.nodes import as_node
from treealgo.testing.plain.rows import Subset

Facts: TypeAlias = Callable[[AnyNode], dict[str, Any]]


def require_same(one: Tree, other: Tree, root: Subset, names: tuple[str, str]) -> None:
    """Raise `AssertionError` at the first field that differs by more than rounding.

    Both trees were grown on the rows of `root`, whose sums give the scale of each field.
    """
    for field, own in asdict(one.schema.costs).items():
        theirs = getattr(other.schema.costs, field)
        if not _same(own, theirs, 0):
            raise unlike(f"The tree has {field} {own} against {theirs}", one, other, names)

    if one.schema.output != other.schema.output:
        how = f"The tree has {one.schema.output} against {other.schema.output}"
        raise unlike(how, one, other, names)

    node = as_node(root)
    scales = value_scales(one, root) | {
        "score": scale(node)[0],
        "impurity": scale(node)[0],
        "stats": np.asarray(node._magnitudes) * _blur(root),
    }
    for *_, how in differences(one, other, partial(_every_field, one.schema), scales):
        if _are_noisy(one, other, node.tolerance[0] - root.algorithm.tolerance):
            raise Inapplicable("The criterion loses so many digits that rounding picks the splits.")
        raise unlike(how, one, other, names)


def require_alike(
    one: Tree, other: Tree, facts: Facts, names: tuple[str, str], scales: Mapping[str, Any] = {}
) -> None:
    """Raise `AssertionError` at the first difference, and show the trees under their names."""
    for *_, how in differences(one, other, facts, scales):
        raise unlike(how, one, other, names)


def differences(
    one: Tree, other: Tree, facts: Facts, scales: Mapping[str, Any] = {}
) -> Iterator[tuple[AnyNode, AnyNode, str]]:
    """The highest nodes whose `facts` differ, and a sentence that says how.

    A fact that may be near zero needs an entry in `scales`, by which its rounding is judged.
    """
    stack = [("root", one.root, other.root)]
    while stack:
        name, mine, theirs = stack.pop()
        left, right = ({"branches": len(node.children), **facts(node)} for node in (mine, theirs))
        wrong = [f for f in left if not _same(left[f], right.get(f), scales.get(f, 0))]
        if wrong:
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


def probabilities(node: AnyNode, schema: Schema) -> tuple[float, ...]:
    """Those that a node gives the classes, if it has rows and its tree predicts classes."""
    if schema.output.kind != "class" or not node.rows:
        return ()
    shares = class_shares(schema.targets, schema.costs.adjusted(np.array(node.counts)))
    return node.probabilities or tuple(shares.tolist())


def value_scales(tree: Tree, root: Subset) -> dict[str, Any]:
    """The sizes by which rounding is judged in what a leaf model gave the nodes of a tree.

    Its values need not be like the targets, and its risks may be negative, or cancel to nothing.
    """
    spread = _spread(root)
    size = 1.0
    if tree.schema.output.kind != "class":
        values = np.array([node.prediction for node in walk(tree)])
        size = max(spread * _blur(root), np.ptp(values) + ROUNDING * np.abs(values).max())
    least_risk = ROUNDING * root.weight.sum() * min(spread, spread**2)
    risk = max(least_risk, *(abs(node.risk or 0) for node in walk(tree)))
    return {"prediction": size, "probabilities": 1, "risk": risk * _blur(root)}


def _blur(root: Subset) -> float:
    """How much coarser the rounding of a mean is, because the targets lie far from zero."""
    return float(1 + 10 * ROUNDING * np.abs(root.y).max() / _spread(root))


def _spread(root: Subset) -> float:
    return float(np.ptp(root.y, 0).max() or 1)


def _every_field(schema: Schema, node: AnyNode) -> dict[str, Any]:
    """The most telling come first."""
    facts = shape(node) | {"counts": node.counts}
    if isinstance(node, Fork):
        facts["test"] = node.test
        facts["surrogate tests"] = [each.test for each in node.surrogates]
        facts["agreements"] = tuple(each.agreement for each in node.surrogates)
        facts["adjusted agreements"] = tuple(each.adjusted for each in node.surrogates)
        facts["score"] = node.score
    facts["prediction"] = node.prediction
    facts["probabilities"] = probabilities(node, schema)
    return facts | {name: getattr(node, name) for name in ("risk", "impurity", "stats")}


def unlike(how: str, one: Tree, other: Tree, names: tuple[str, str]) -> AssertionError:
    return AssertionError(f"{how}.\n\n{names[0]}:\n{one}\n\n{names[1]}:\n{other}")


def _are_noisy(one: Tree, other: Tree, tolerance: float) -> bool:
    """Whether some scores differ by rounding alone, and yet by enough to upset a tie."""
    return any(
        tolerance / 100 < abs((mine.score or 0) - (theirs.score or 0)) < tolerance * ROUNDING / TIE
        for mine, theirs in zip(walk(one), walk(other), strict=False)
        if isinstance(mine, Fork) and isinstance(theirs, Fork)
    )


def _same(one: Any, other: Any, size: Any) -> bool:
    if one == other:
        return True
    return _is_float(one) and _is_float(other) and close(one, other, size)


def _is_float(value: Any) -> bool:
    """Whether it is a float, or a tuple of them."""
    return isinstance(value[0] if isinstance(value, tuple) and value else value, float)
