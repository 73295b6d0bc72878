"""Exports give what `predict` gives for every kind of leaf, and for several targets."""

from random import Random

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.engine.binned.cases import mixed_table
from tests.formats.engines import RUNNERS, assert_equals_predict, skip_if_absent
from tests.handmade import AWKWARD, CLASSES, random_case
from treealgo.model.schema import Column, Output
from treealgo.model.targets import schema_of

pytestmark = pytest.mark.filterwarnings("ignore::treealgo.TreeAlgoWarning")

NUMBERS = [0.0, -1.5, 0.1, 1e9 + 1, 1e-9]


@pytest.fixture(params=RUNNERS, scope="module")
def engine(request):
    skip_if_absent(request.param)
    return request.param


def with_nodes(tree, schema, changes):
    def change(node, below):
        return evolve(node, **changes(), **({"children": tuple(below)} if below else {}))

    return ta.Tree(ta.fold(tree, change), schema)


def giving_numbers(tree, random):
    schema = evolve(tree.schema, output=Output("number", model="own"))
    return with_nodes(tree, schema, lambda: {"prediction": random.choice(NUMBERS)})


def giving_vectors(tree, random):
    names = tuple(random.sample([*AWKWARD, 0, 0.5], random.randint(1, 3)))
    schema = evolve(tree.schema, output=Output("vector", names, "own"))
    return with_nodes(
        tree, schema, lambda: {"prediction": tuple(random.choices(NUMBERS, k=len(names)))}
    )


def giving_probabilities(tree, random):
    """Of one to three targets, whose labels differ in type. The counts say something else."""
    names = random.sample(["p", "it's", "r"], random.randint(1, 3))
    targets = [Column(name, "categorical", random.choice(CLASSES[2:])) for name in names]
    schema = schema_of(tree.schema.features, targets)

    def changes():
        votes = [np.array([random.randint(1, 2) for _ in each.levels]) for each in targets]
        labels = tuple(random.choice(each.levels) for each in targets)
        return {
            "prediction": labels if len(labels) > 1 else labels[0],
            "probabilities": tuple(np.concatenate([each / each.sum() for each in votes]).tolist()),
            "counts": (1.0,) * len(schema.classes),
        }

    return with_nodes(tree, schema, changes)


@given(seed=st.integers(0, 2**32))
def test_any_tree_with_any_output_is_exported_faithfully(engine, seed):
    case = random_case(seed)
    giving = [giving_numbers, giving_vectors, giving_probabilities][seed % 3]
    assert_equals_predict(engine, giving(case.tree, Random(seed)), case.columns, case.storage)


@ta.leaf_model
def size(nodes):
    return nodes.weight


@ta.leaf_model(outputs=np.arange(300) / 4)
def curve(nodes):
    return np.exp(-np.outer(1 / nodes.weight, np.arange(300)))


COSTS = {"priors": [0.2, 0.5, 0.3], "loss": [[0, 1, 2], [1, 0, 1], [3, 1, 0]]}
REGRESSION = {"criterion": "squared_error"}


@pytest.mark.parametrize(
    ("y", "changes"),
    [
        ("label", {"leaf": "laplace(9)"}),
        ("label", {"leaf": "shrinkage(50)", **COSTS}),
        ("label", {"leaf": size}),
        ("label", {"leaf": curve}),
        ("amount", {"leaf": "median", **REGRESSION}),
        ("amount", {"leaf": "quantile([0.1, 0.9])", **REGRESSION}),
        (["amount", "fine"], REGRESSION),
        (["label", "flag"], {"leaf": "laplace"}),
    ],
    ids=str,
)
def test_a_saved_tree_that_spreads_rows_is_exported_faithfully(engine, y, changes):
    table = mixed_table(150)
    X = table[["size", "count", "colour"]]
    tree = ta.grow(X, table[y], ta.cart(missing="fractional", stop="max_depth(3)", **changes))
    columns = X.astype(object).where(X.notna(), None).to_dict("list")
    assert_equals_predict(engine, ta.from_json(ta.to_json(tree)), columns)


def test_the_python_module_names_the_entries():
    tree = ta.grow({"x": [1, 2]}, {"kind": ["a", "b"], "ripe": [True, False]})
    exec(ta.to_python(tree), module := {})
    assert (module["OUTPUTS"], module["predict"]({"x": 2})) == (("kind", "ripe"), ("b", False))


@pytest.mark.parametrize(
    ("y", "label", "message"),
    [
        ({"kind": [0, 1], "ripe": [0, 1]}, None, "label=. Choose from: 'kind', 'ripe'"),
        ({"kind": [0, 1], "ripe": [0, 1]}, "rip", "Did you mean 'ripe'"),
        ([0, 1], 1, "predicts one value. Drop label"),
    ],
)
def test_sql_needs_a_label_just_where_there_are_several_values(y, label, message):
    with pytest.raises(ta.ArgumentError, match=message):
        ta.to_sql(ta.grow({"x": [1, 2]}, y), label=label)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "probability"}, "label=. Choose from: 'no', 'yes'"),
        ({"output": "probability", "label": "Yes"}, "Did you mean 'yes'"),
        ({"output": "probabilities"}, "Did you mean 'probability'"),
        ({"output": "node", "label": "yes"}, "Drop label"),
        ({"label": "yes"}, 'ask for output="probability"'),
    ],
)
def test_sql_gives_the_probability_of_just_the_class_that_is_named(options, message):
    with pytest.raises(ta.ArgumentError, match=message):
        ta.to_sql(ta.grow({"x": [1, 2]}, ["no", "yes"]), **options)


@pytest.mark.parametrize("changes", [REGRESSION, {"leaf": size}], ids=str)
def test_a_tree_of_numbers_exports_no_probabilities(changes):
    tree = ta.grow({"x": [1, 2]}, [0, 1], ta.cart(**changes))
    with pytest.raises(ta.ArgumentError, match="no class probabilities"):
        ta.to_sql(tree, output="probability", label=1)
    exec(ta.to_python(tree), module := {})
    with pytest.raises(ValueError, match="no class probabilities"):
        module["predict_proba"]({"x": 1})
