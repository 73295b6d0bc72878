"""Why a node splits as it does, or why it is a leaf."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve, field, frozen

from treealgo.analysis.clauses import Clause, clauses_text, merged_paths
from treealgo.analysis.offers import Offer, Replay, recorded_offer
from treealgo.analysis.offers_table import offers_table, score_format, working_names
from treealgo.analysis.verdicts import Verdicts
from treealgo.analysis.worksheet import Worksheet
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.tree import Tree
from treealgo.wording.conditions import fallback_texts
from treealgo.wording.nodes import summary_text
from treealgo.wording.values import line_text
from treealgo.wording.weighting import is_weighted


@frozen(repr=False)
class NodeExplanation:
    """Why a node splits as it does, or is a leaf. It prints as a worked table.

    - `number`, `node`: the node's position in `walk`, and the node itself.
    - `where`: the clauses that lead to it.
    - `offers`: each feature's best split there or, without the training rows, a fork's own split.
    - `workings`: the figures that the selector went by, such as C4.5's "average gain".

    >>> X, y = {"a": [1, 2, 3, 4], "b": [0, 1, 1, 1]}, ["no", "no", "yes", "yes"]
    >>> table = ta.explain(ta.grow(X, y), X, y).table()
    >>> table["feature"], table["chosen"]
    (['a', 'b'], [True, False])
    """

    number: int
    node: AnyNode
    where: tuple[Clause, ...]
    offers: tuple[Offer, ...]
    workings: Mapping[str, float] = field(hash=False)
    _tree: Tree = field(eq=False)
    _replay: Replay | None = field(eq=False)

    def table(self) -> dict[str, list[Any]]:
        """A row for each offer, as columns for any data frame. Any workings come last."""
        offers = self.offers
        chosen = self.node.test.feature if isinstance(self.node, Fork) else None
        columns: dict[str, list[Any]] = {
            "feature": [offer.feature for offer in offers],
            "branches": [" | ".join(each.label for each in offer.branches) for offer in offers],
            "score": [offer.score for offer in offers],
            "gain": [offer.gain for offer in offers],
            "chosen": [offer.feature == chosen for offer in offers],
            "reason": [offer.reason for offer in offers],
        }
        for name in working_names(offers):
            columns.setdefault(name, [offer.workings.get(name) for offer in offers])
        return columns

    def __repr__(self) -> str:
        title = f"Node {self.number}: {clauses_text(self.where) or 'the root'}"
        sheet = worksheet(self, Verdicts(self._tree, self._replay, names_policies=True))
        return f"{title}\n{summary_text(self._tree, self.node)}\n{sheet}"


def explain_nodes(
    tree: Tree, replay: Replay | None, only: int | None = None
) -> Iterator[NodeExplanation]:
    """Explain every node, in no promised order, or only the one with this number."""
    nodes = {}
    where = {}
    for number, (node, path) in enumerate(merged_paths(tree)):
        if only in (None, number):
            nodes[number] = node
            where[number] = tuple(path.values())
        if only == number:
            break
    found = replay.offers(nodes) if replay else _recorded_offers(tree, nodes)
    for number, offers, workings in found:
        yield NodeExplanation(number, nodes[number], where[number], offers, workings, tree, replay)


def worksheet(explanation: NodeExplanation, verdicts: Verdicts) -> Worksheet:
    """The criterion, a table of the offers, and the verdict."""
    node = explanation.node
    offers = explanation.offers
    tree = explanation._tree
    replay = explanation._replay
    score_text = score_format([node.impurity, *(offer.score for offer in offers)])

    facts = verdicts.on_criterion(score_text(node.impurity))
    if replay and replay.is_honest:
        facts.append("The offers come from the rows that were not held out.")
    if is_weighted(tree):
        facts.append("The figures are weighted.")
    before = (" ".join(facts),) if facts else ()

    after = [
        f"The {line_text(name)} is {score_format([figure])(figure)}."
        for name, figure in explanation.workings.items()
    ]
    routes: tuple[str, ...] = ()
    if isinstance(node, Leaf):
        after += [*verdicts.on_leaf(node), *verdicts.remarks(offers)]
    else:
        after += [verdicts.on_fork(node, offers, score_text), *verdicts.remarks(offers)]
        first, *rest = fallback_texts(node, tree.schema)
        routes = first[0].upper() + first[1:], *rest

    if not offers and isinstance(node, Leaf):
        return Worksheet(before, after=tuple(after))
    table = offers_table(node, offers, verdicts, score_text)
    return evolve(table, before=before, after=tuple(after), routes=routes)


def _recorded_offers(
    tree: Tree, nodes: Mapping[int, AnyNode]
) -> Iterator[tuple[int, tuple[Offer, ...], Mapping[str, float]]]:
    for number, node in nodes.items():
        yield number, (recorded_offer(tree, node),) if isinstance(node, Fork) else (), {}
