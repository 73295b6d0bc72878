"""What the page's script reads: every word and figure that it shows, as plain data."""

from typing import Any

import numpy as np
from attrs import asdict, evolve

from treealgo.analysis.clauses import clauses_text
from treealgo.analysis.explain_node import NodeExplanation, explain_nodes, worksheet
from treealgo.analysis.offers import Offer, Replay
from treealgo.analysis.premises import caveats, premise_text
from treealgo.analysis.verdicts import Verdicts
from treealgo.model.conditions import Groups
from treealgo.model.nodes import AnyNode
from treealgo.model.tree import Tree, derived, features_read
from treealgo.render.cards import legend, make_chart
from treealgo.render.outline import Shown, auto_depth, outline
from treealgo.wording.conditions import OR_MISSING
from treealgo.wording.nodes import answer_text, count_texts, label_shares, summary_text
from treealgo.wording.outputs import Curve, Numbers, class_texts, output_of
from treealgo.wording.values import count_text
from treealgo.wording.weighting import is_weighted

# A page opens with about this many nodes unfolded.
_OPEN_NODES = 40


def page_data(tree: Tree, replay: Replay | None) -> dict[str, Any]:
    """The `nodes` are in the order of `walk`. Leaves can be sorted by the `measures`."""
    open_depth = auto_depth(tree, _OPEN_NODES)
    nodes = [_summary(tree, shown, open_depth) for shown in outline(tree)]
    verdicts = Verdicts(tree, replay, names_policies=False)
    for explanation in explain_nodes(tree, replay):
        nodes[explanation.number] |= _details(explanation, verdicts)
    output = output_of(tree)
    return {
        "legend": legend(tree),
        "headings": _headings(tree),
        "classes": [] if isinstance(output, Numbers) else class_texts(output.targets),
        "measures": [name for name, _ in _measures(tree, tree.root)],
        "nodes": nodes,
    }


def _summary(tree: Tree, shown: Shown, open_depth: int) -> dict[str, Any]:
    """A node's line in the tree or in the list of leaves."""
    node = shown.node
    chart = make_chart(tree, node)
    return {
        "parent": shown.parent,
        "depth": shown.depth,
        "open": bool(node.children) and shown.depth < open_depth,
        "label": shown.label or "all rows",
        "answer": answer_text(tree, node),
        "count": f"({'; '.join(count_texts(tree, node))})",
        "classes": output_of(tree).places(node.prediction),
        "measures": [figure for _, figure in _measures(tree, node)],
        "colour": chart.colour,
        "bars": [[(colour, round(share, 4)) for colour, share in bar] for bar in chart.bars],
        "line": [(round(x, 3), round(y, 3)) for x, y in chart.line],
    }


def _details(explanation: NodeExplanation, verdicts: Verdicts) -> dict[str, Any]:
    """What the page shows of a node once it is chosen."""
    tree = verdicts.tree
    node = explanation.node
    where = explanation.where
    offers = tuple(_without_unread_text(tree, offer) for offer in explanation.offers)
    return {
        "where": clauses_text(where) or "all rows",
        "rule": _rule(tree, explanation),
        "caveats": caveats(tree, explanation.number, node, where, verdicts.replay),
        "counts": summary_text(tree, node),
        "why": asdict(worksheet(evolve(explanation, offers=offers), verdicts), recurse=False),
    }


def _rule(tree: Tree, explanation: NodeExplanation) -> str:
    """A fork concludes nothing, so its rule is just the condition. The root has no condition."""
    premise = "\nAND ".join(map(premise_text, explanation.where))
    if explanation.node.children:
        return premise
    conclusion = output_of(tree).statement(explanation.node.prediction)
    return f"IF {premise}\nTHEN {conclusion}" if premise else conclusion


def _headings(tree: Tree) -> dict[str, str]:
    """What the figures are: the `answer` and the `chart` of a line, and the worked table's."""
    output = output_of(tree)
    size = "weight" if is_weighted(tree) else "rows"
    if isinstance(output, Numbers):
        answer = f"Predicted {output.subject} (training {size})"
        chart = "Curve" if isinstance(output, Curve) else "Low to high"
    elif tree.root.probabilities is None:
        answer = f"Prediction, its share ({size} of that class, of all)"
        chart = "Class shares"
    else:
        answer = f"Prediction, its probability ({size} of that class, of all)"
        chart = "Probabilities"
    counted = f"the {size} of each class" if tree.classes else "the outcome"
    return {"answer": answer, "chart": chart, "table": f"Splits, with {counted} in each branch"}


def _measures(tree: Tree, node: AnyNode) -> list[tuple[str, float]]:
    """The name and the value of each figure by which leaves can be sorted."""
    output = output_of(tree)
    size = "size", node.weight
    if isinstance(output, Numbers):
        values = np.atleast_1d(node.prediction).tolist()
        entries = output.entries
        return [size, *((f"prediction ({each.heading})", values[each.place]) for each in entries)]
    name = "share" if tree.root.probabilities is None else "probability"
    return [size, (f"{name} of the class", min(label_shares(tree, node), default=0))]


def _without_unread_text(tree: Tree, offer: Offer) -> Offer:
    """The offer with a count in place of each group of levels, if no fork reads its column.

    Such a column may hold names or addresses, which the tree itself never shows.
    """
    if offer.ruled_out:
        return evolve(offer, ruled_out=_without_unread_text(tree, offer.ruled_out))
    if not isinstance(offer.test, Groups) or offer.feature in derived(tree, features_read):
        return offer
    groups = offer.test.groups
    if not isinstance(groups[0][0], str):
        return offer
    branches = list(offer.branches)
    for position, group in enumerate(groups):
        label = f"({count_text(len(group), 'level')} withheld)"
        if branches[position].label.endswith(OR_MISSING):
            label += OR_MISSING
        branches[position] = evolve(branches[position], label=label)
    return evolve(offer, branches=tuple(branches))
