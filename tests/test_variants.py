"""The variants in the manual do what their sources say. Their code is taken from the page."""

import contextlib
import json
import re
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings

import treealgo as ta
from tests.examples import DOCS
from tests.leaf_models.record_peers import RECORD, derivatives
from tests.properties.effort import effort
from treealgo.testing import check_algorithm
from treealgo.testing.strategies import tables

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)


@cache
def page():
    names = {"__name__": __name__}
    text = (DOCS / "variants.md").read_text("utf-8")
    with contextlib.chdir(DOCS / "examples"):
        exec("".join(re.findall(r"^```python\n(.*?)^```$", text, re.M | re.S)), names)
    return SimpleNamespace(**names)


def features_on_paths(tree):
    """For each fork, the features from the root down to its own."""
    nodes = dict(ta.paths(tree))
    forks = (path for path, node in nodes.items() if node.children)
    return [[nodes[path[:end]].test.feature for end in range(len(path) + 1)] for path in forks]


@pytest.mark.parametrize("name", ["gradient_tree", "each_once", "within_groups", "thrifty"])
def test_a_variant_obeys_every_law(name):
    variant = getattr(page(), name)
    own = tables(max_rows=15)
    if name == "gradient_tree":
        own = tables(task="regression", side={"hessian": [0.25, 1.0, 2.0]}, max_rows=15)
    elif name == "within_groups":
        variant = ta.cart(selector=variant((("x0", "x1"), ("x1", "x2"))))
    elif name == "thrifty":
        own = own.map(
            lambda t: evolve(t, X=dict(zip(page().COSTS, t.X.values(), strict=False)), kinds={})
        )
    outcomes = check_algorithm(variant, tables=own, **effort(2, name))
    assert outcomes["loss_fits_value" if name == "gradient_tree" else "path_states"] == "passed"


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_tree_is_xgboosts(seed):
    X, g, h = derivatives(seed)
    tree = ta.grow({**dict(enumerate(X.T)), "hessian": h}, g, page().gradient_tree)
    expected = json.loads(RECORD.read_text("utf-8"))["newton steps"][seed]
    loaded = ta.from_json(ta.to_json(tree))
    assert loaded.algorithm is None
    assert ta.predict(loaded, X) == pytest.approx(expected, abs=1e-5)


@seeded
@given(tables())
def test_no_feature_is_tested_twice_on_a_path(table):
    for path in features_on_paths(table.grow(page().each_once)):
        assert len(set(path)) == len(path)


@seeded
@given(tables())
def test_every_path_keeps_within_a_group(table):
    groups = tuple(pairwise(table.X))[::2] or ((),)
    for path in features_on_paths(table.grow(ta.cart(selector=page().within_groups(groups)))):
        assert len(set(path)) == 1 or any(set(path) <= set(group) for group in groups)


def test_a_cost_is_paid_only_where_a_path_first_tests_its_feature():
    names = page()
    tree = ta.grow(names.penguins, "species", names.thrifty)
    forks = [node for node in ta.walk(tree) if node.children]
    gains = [
        ta.criteria.entropy.score(ta.contracts.Splits.of([[c.counts for c in fork.children]]))[0]
        for fork in forks
    ]
    paths = features_on_paths(tree)
    due = [0 if last in above else names.COSTS.get(last, 0) for *above, last in paths]
    assert [fork.score for fork in forks] == pytest.approx(gains / (1 + np.array(due)))
    assert any(last in above and last in names.COSTS for *above, last in paths)
    assert any(due)
