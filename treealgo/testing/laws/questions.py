"""The questions that growth puts to policies, about batches of made-up nodes and candidates."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen
from toolz import groupby

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Nodes, Policy, Splits
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.asking import ask, ask_each
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.selector import ask_selector, ask_shortlist
from treealgo.contracts.stop import acts, alternatives, rules_at
from treealgo.leaf_models.choosing import is_plain
from treealgo.model.targets import by_target
from treealgo.selection import best
from treealgo.testing.laws.law import Inapplicable, scale
from treealgo.testing.plain.candidates import list_candidates
from treealgo.testing.plain.choice import gather_offers, shortlist
from treealgo.testing.plain.nodes import (
    as_bare_node,
    as_node,
    as_nodes,
    judge_for,
    losses,
    value_of,
)
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_features, as_offers, as_splits
from treealgo.testing.table import Table


@frozen(eq=False)
class Question:
    """Something to ask a `policy` about a batch of some `size`.

    `answer` shows it just the members at some positions. `scale` has the size of a good answer for
    each member, where that is known.
    """

    policy: Policy
    size: int
    answer: Callable[[Ints], Array]
    scale: Floats | None = None

    def answer_all(self) -> Array:
        return self.answer(np.arange(self.size))


def read_root(algorithm: Algorithm, table: Table) -> Subset:
    return Subset.read(algorithm, table.X, table.y, table.weights, table.kinds)


def made_up_children(rows: Subset, shares: Sequence[Array]) -> list[Subset]:
    """Children with these shares of a node's rows. They pass for a split of the first feature."""
    if not rows.features:
        raise Inapplicable("The table has no feature.")
    return [child for child in rows.children(next(iter(rows.features)), shares) if len(child.row)]


def batches(algorithm: Algorithm, table: Table) -> list[list[Candidate]]:
    """The candidates of the root and of some parts of it, by depth and by number of branches."""
    return _batches(read_root(algorithm, table))


def questions(algorithm: Algorithm, table: Table) -> Iterator[Question]:
    """What there is to ask the leaf model, the criterion, the stopping rules and the selector."""
    root = read_root(algorithm, table)
    children = _parts(root)
    generations = [[root], children, [each for child in children for each in _parts(child)]]
    if not is_plain(root.leaf):
        yield from _for_leaf_model(root, generations)
    for candidates in _batches(root):
        yield from _for_criterion_and_rules(root.algorithm, candidates)
    if algorithm.selector != best():
        for generation in generations:
            yield from _for_selector(algorithm, generation)


def _parts(rows: Subset) -> list[Subset]:
    """The rows whose target is unlike the first one's, every other row, and the last row alone."""
    y = by_target(rows.y)[0]
    place = np.arange(len(y))
    return made_up_children(rows, [y != y[0], place % 2 == 0, place == place[-1]])


def _batches(root: Subset) -> list[list[Candidate]]:
    candidates = [
        candidate
        for rows in (root, *_parts(root))
        if (rows.y != rows.y[0]).any()
        for name in rows.features
        for candidate in list_candidates(rows, name)
    ]
    if not candidates:
        raise Inapplicable("No feature of the table can be split.")
    return list(groupby(lambda each: (len(each.rows.path), each.branches), candidates).values())


def _about(policy: Policy, question: Callable[[Any], Array], batch: Nodes | Splits) -> Question:
    return Question(policy, len(batch), lambda some: question(batch.take(some)), scale(batch))


def _for_leaf_model(root: Subset, generations: list[list[Subset]]) -> Iterator[Question]:
    leaf = root.leaf

    def values(nodes: Nodes, some: Ints) -> Array:
        answer = ask_each(leaf.value, nodes.take(some))
        return np.where(np.isinf(answer), np.nan, answer)  # Infinity is no value either.

    for generation in generations:
        yield Question(leaf, len(generation), partial(values, as_nodes(generation, as_bare_node)))
    if judge_for(root):
        given = np.repeat([value_of(root)], len(root.row), 0)
        for child in generations[1]:
            given[child.row] = value_of(child)

        def costs(some: Ints) -> Floats:
            return losses(root.with_rows(some, root.weight[some]), given[some])

        yield Question(leaf, len(root.row), costs)


def _for_criterion_and_rules(
    algorithm: Algorithm, candidates: list[Candidate]
) -> Iterator[Question]:
    criterion = algorithm.criterion
    splits = as_splits(candidates)
    yield _about(criterion, partial(ask_scores, criterion), splits)
    for rule in alternatives(stop_of(algorithm)):
        if acts(rule, "before"):
            nodes = as_nodes(list(dict.fromkeys(each.rows for each in candidates)))
            yield _about(rule, partial(ask, rule.before, dtype=bool), nodes)
        if acts(rule, "forbids"):
            yield _about(rule, partial(ask, rule.forbids, dtype=bool), splits)
        if acts(rule, "after") or acts(rule, "budget"):
            score = ask_scores(criterion, splits)
            winners = as_splits(candidates, score=score, gain=ask_scores(criterion.gain, splits))
            if len(allowed := np.flatnonzero(score > -np.inf)):
                yield _about(rule, partial(ask, rule.budget, dtype=float), winners.take(allowed))


def _for_selector(algorithm: Algorithm, generation: list[Subset]) -> Iterator[Question]:
    """A selector never sees a node that a rule has stopped."""
    selector = algorithm.selector
    rules = rules_at(algorithm.stop, "before")
    nodes = [
        rows
        for rows in generation
        if not any(ask(rule.before, as_node(rows), bool)[0] for rule in rules)
    ]
    if not nodes:
        return

    def priorities(some: Ints) -> Floats:
        return ask_shortlist(selector, as_features([nodes[each] for each in some]))

    yield Question(selector, len(nodes), priorities)
    offers = [gather_offers(rows, shortlist(rows)) for rows in nodes]
    score = np.array([[offer.score for offer in own] for own in offers])
    gain = np.array([[offer.gain for offer in own] for own in offers])

    def choices(some: Ints) -> Ints:
        shown = as_offers([nodes[each] for each in some], score[some], gain[some])
        return ask_selector(selector, shown)

    yield Question(selector, len(nodes), choices)
