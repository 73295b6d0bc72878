"""Nodes that are searched together get the offers that each gets alone."""

import numpy as np
import pytest

import treealgo as ta
from tests.examples import reference
from treealgo import survey
from treealgo.analysis.explain_node import explain_nodes
from treealgo.analysis.offers import replay
from treealgo.engine import worked

X, Y = reference("stagec")
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(X))
SHALLOW = "max_depth(3)"


def figures(explanation):
    """The words and the numbers of every offer."""
    words, numbers = [], list(explanation.workings.values())
    for offer in explanation.offers:
        shown = offer.ruled_out or offer
        words += [offer.reason, offer.remark, shown.test, *(b.label for b in shown.branches)]
        numbers += [shown.score, shown.gain, *shown.workings.values()]
        numbers += [x for b in shown.branches for x in (b.weight, *b.counts, b.mean, b.impurity)]
    return words, numbers


@pytest.mark.parametrize(
    ("algorithm", "weights"),
    [
        (ta.id3(stop=SHALLOW), None),
        (ta.c45(stop=SHALLOW, prune=None), WEIGHTS),
        (ta.j48(stop=SHALLOW), None),
        (ta.cart(stop=SHALLOW, missing="fractional"), WEIGHTS),
        (ta.cart(stop=SHALLOW, max_bins=8), None),
        (ta.rpart(stop=SHALLOW, priors=(0.3, 0.7), cp=0), None),
        (ta.cart(stop=SHALLOW, selector="subsample(2, seed=1)"), None),
        (ta.cart(stop=SHALLOW, leaf="monotonic({'age': 1, 'g2': -1})"), None),  # It has path state.
    ],
)
def test_a_batch_gives_each_node_its_own_offers(algorithm, weights):
    grown = ta.grow(X, Y, algorithm, weights=weights)
    rows = replay(grown, X, Y, weights, None)
    together = list(explain_nodes(grown, rows))
    assert sorted(each.number for each in together) == list(range(len(list(ta.walk(grown)))))
    for each in together:
        [alone] = explain_nodes(grown, rows, each.number)
        words, numbers = figures(alone)
        assert figures(each) == (words, pytest.approx(numbers))


def test_batches_are_bounded_and_their_size_changes_nothing(monkeypatch):
    grown = ta.grow(X, Y, "cart(stop=max_depth(5))")
    whole = ta.to_html(grown, X, Y)
    sizes = []
    search = survey._Surveyor.search

    def spy(self, nodes, entries):
        sizes.append((len(nodes), len(entries)))
        return search(self, nodes, entries)

    monkeypatch.setattr(survey._Surveyor, "search", spy)
    monkeypatch.setattr(survey, "_MOST_WEIGHTS", 150)
    monkeypatch.setattr(worked, "_MOST_ENTRIES", 100)
    assert ta.to_html(grown, X, Y) == whole
    assert max(nodes for nodes, _ in sizes) > 1
    assert max(nodes * rows for nodes, rows in sizes) <= 150
