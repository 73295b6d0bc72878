import json
import math
import subprocess
import sys
from datetime import date
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treealgo as ta
from tests.formats.damage import KINDS, check, damaged, grown
from tests.handmade import LARGE, cases, chain, fork, leaf, tree_of
from treealgo.model.schema import Column
from treealgo.model.spelling import Spelling
from treealgo.model.tree import saved_schema

COLOUR = Column("颜色", "categorical", ("blue", "green", "red"))
DAY = Column("day", "date")
STAND_IN = ta.Surrogate(ta.Threshold("day", date(2020, 1, 1)), (1, 0), 0.9, 0.5)
INNER = fork(ta.Intervals(0, (1.5, math.inf)), leaf("a", 1, 0), leaf("b", 0, 1), leaf("b", 0, 2))
GROUPS = ta.Groups("颜色", (("blue",), ("green", "red")))
ROOT = fork(GROUPS, INNER, leaf("b", 0, 4), surrogates=(STAND_IN,))
TREE = tree_of(ROOT, COLOUR, Column(0, "numeric"), DAY, prior_factors=(1.0, 2.0))


def everything(tree):
    """Every field, by `repr`, so that types, NaN and what `==` ignores all count."""
    nodes = [
        {each.name: getattr(node, each.name) for each in attrs.fields(type(node))}
        | {"children": len(node.children)}
        for node in ta.walk(tree)
    ]
    return repr((nodes, attrs.asdict(saved_schema(tree)), tree.recipe))


def refuse_constant(word):
    raise AssertionError(word)


@given(cases())
def test_every_field_of_any_tree_survives(case):
    text = ta.to_json(case.tree)
    loaded = ta.from_json(text)
    assert loaded == case.tree
    assert everything(loaded) == everything(case.tree)
    assert ta.to_json(loaded) == text


@given(cases())
def test_a_tree_survives_a_tool_that_holds_every_number_as_a_float(case):
    def rewrite(digits):
        number = float(digits)
        return int(number) if number.is_integer() and abs(number) <= LARGE else number

    hooks = {"parse_int": rewrite, "parse_float": rewrite, "parse_constant": refuse_constant}
    rewritten = json.dumps(json.loads(ta.to_json(case.tree), **hooks), sort_keys=True, indent=2)
    assert ta.from_json(rewritten) == case.tree


def test_a_tree_3000_deep_survives():
    assert ta.from_json(ta.to_json(chain(3000))) == chain(3000)


def test_numpy_numbers_are_saved_as_plain_ones():
    root = fork(ta.Threshold("x", np.float32(0.1)), leaf(np.int64(1), 1, 0), leaf(2, 0, 1))
    loaded = ta.from_json(ta.to_json(tree_of(root, classes=(1, 2))))
    assert repr((loaded.root.test.value, loaded.root.prediction)) == "(0.10000000149011612, 1)"


def test_text_is_readable_and_always_has_a_utf8_form():
    tree = attrs.evolve(TREE, recipe="half a pair: \udc80")
    assert "颜色" in ta.to_json(tree)
    assert ta.from_json(ta.to_json(tree).encode()).recipe == tree.recipe


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"recipe"', '"author": "me", "recipe"'),
    ],
)
def test_a_file_that_an_editor_has_saved_again_still_opens(resave):
    assert ta.from_json(resave(ta.to_json(TREE))) == TREE


def test_a_document_that_is_cut_anywhere_is_called_cut_short():
    whole = ta.to_json(attrs.evolve(TREE, recipe="a, [b] \x01")).rstrip().encode()
    for length in range(len(whole)):
        with pytest.raises(ta.FormatError, match="cut short"):
            ta.from_json(whole[:length])


def changed(place, value):
    document = holder = json.loads(ta.to_json(TREE))
    *path, last = [int(key) if key.isdigit() else key for key in place.split()]
    for key in path:
        holder = holder[key]
    holder[last] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("version", 3, "version 3, which is newer"),
        ("version", True, "version is True"),
        ("format", "other", "not a saved tree"),
        ("nodes", [], "at least one node"),
        ("nodes 1 children", [2, 3, 0], r"nodes\[1\].children includes node 0, .* a cycle"),
        ("nodes 1 children", [1, 3, 4], "a cycle"),
        ("nodes 0 children", [1, 4], "node 4, which is out of preorder"),
        ("nodes 0 children", [1], r"nodes\[5\] is the child of no node"),
        ("nodes 0 children", [1, 6], "from 0 to 5"),
        ("nodes 0 missing", 2, r"nodes\[0\].missing is 2"),
        ("nodes 0 unseen", -1, "unseen is -1"),
        ("nodes 0 test feature", "size", "the name of a feature"),
        ("nodes 0 test groups", [["blue"], ["pink"]], "a level of column '颜色'"),
        ("nodes 0 test groups", [["blue"], ["blue"]], "no two with the same level"),
        ("nodes 0 test groups", [[], []], "none empty"),
        ("nodes 0 test groups", [["blue"], ["green"], ["red"]], "3 for the test's conditions"),
        ("nodes 0 surrogates 0 branches", [0, 2], "from 0 to 1"),
        ("nodes 0 surrogates 0 branches", [0], "a list of 2"),
        ("nodes 0 surrogates 0 test value", 3, "of the kind 'date'"),
        ("nodes 1 test feature", False, "text or an integer"),
        ("nodes 1 test cuts", [2, 1], "ascending"),
        ("nodes 1 test cuts", [1, {"float": "nan"}], "a known value"),
        ("nodes 1 test cuts", [1, 10**400], "64-bit"),
        ("nodes 2 prediction", "c", "a level of column 'y'"),
        ("nodes 2 counts", [1], "a list of 2"),
        ("nodes 2 counts", [1, 1e300], "too large for the prior factors"),
        ("nodes 2 weight", -1, "a number from 0"),
        ("nodes 2 weight", math.nan, "JSON has no NaN"),
        ("nodes 2 risk", {"float": "nan"}, "other than NaN"),
        ("nodes 0 surrogates 0 adjusted", {"float": "inf"}, r"adjusted is .* a number from"),
        ("nodes 2", 7, "should be an object"),
        ("features 2 name", 0, "two columns of one name"),
        ("features 0 levels", ["blue", "green", "red", 1], "of one type"),
        ("target levels", [], "has no classes"),
        ("costs loss", [[0, 0], [0, 0]], "a positive entry"),
        ("costs case_weight", 0, "above 0 and at most 1"),
        ("left_out", [4], "from 0 to 3"),
        ("left_out", [1, 1], "ascending"),
        ("features 0 withheld_order", [0], "only to an ordered column"),
    ],
)
def test_damage_is_named_and_placed(place, value, message):
    with pytest.raises(ta.FormatError, match=message):
        ta.from_json(changed(place, value))


@pytest.mark.parametrize(
    "text", ["tree.json", "[]", "null", b"\xff\x00\x80", '{"format": 1, "format": 2}', "{} {}"]
)
def test_what_is_not_a_saved_tree_is_called_so(text):
    with pytest.raises(ta.FormatError, match="This is not"):
        ta.from_json(text)


def test_arguments_of_the_wrong_type_are_refused():
    with pytest.raises(ta.ArgumentError, match="read_bytes"):
        ta.from_json(Path("tree.json"))
    with pytest.raises(ta.ArgumentError, match="Expected a tree"):
        ta.to_json(ROOT)


def test_a_tree_that_would_not_open_again_is_not_saved():
    with pytest.raises(ta.FormatError, match=r"cannot be saved: nodes\[0\].prediction"):
        ta.to_json(tree_of(leaf("c", 1, 1)))


@given(st.lists(st.integers(0, 2**32), min_size=10, max_size=10))
def test_a_damaged_document_is_refused_or_is_a_sound_tree(seeds):
    for seed in seeds:
        check(damaged(seed))


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_document_of_every_kind_is_refused_or_is_sound(kind):
    text = grown(kind)
    assert check(text)
    for seed in range(2 * settings().max_examples):
        check(damaged(seed, text))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("missing", ["\ud800"], "half of a surrogate pair"),
        ("units", ["\udfff"], "half of a surrogate pair"),
        ("date_format", "\ud800", "half of a surrogate pair"),
        ("units", ["kg"] * 400, "at most 1,000 characters"),
        ("date_format", "%d" * 501, "at most 1,000 characters"),
    ],
)
def test_a_spelling_that_no_file_could_be_read_by_is_refused(key, value, message):
    spelling = attrs.asdict(Spelling()) | {key: value}
    with pytest.raises(ta.FormatError, match=f"spelling.{key}.* {message}"):
        ta.from_json(changed("features 1 spelling", spelling))


def test_the_counts_of_several_targets_must_have_one_total():
    document = json.loads(grown("several classes"))
    document["nodes"][0]["counts"][-1] += 1
    with pytest.raises(ta.FormatError, match="the same total for each target"):
        ta.from_json(json.dumps(document))


def test_a_recipe_that_could_not_have_grown_the_tree_names_no_algorithm():
    tree = ta.from_json(changed("recipe", "cart(criterion=absolute_error)"))
    assert tree.algorithm is None
    assert ta.from_json(ta.to_json(tree)) == tree


@given(st.one_of(st.binary(), st.text(), st.text('{}[]",:0-e.\\untrfa')))
def test_noise_is_refused(text):
    assert not check(text)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_oversized_documents_are_refused_within_caps_on_time_and_memory():
    command = [sys.executable, "-m", "tests.formats.damage", "0", "50"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "refused" in done.stdout


@pytest.mark.parametrize(
    ("place", "value"),
    [
        *((f"nodes {number} weight", 0) for number in (0, 1, 2, 5)),
        *((f"nodes {number} counts", [0, 0]) for number in (0, 1, 2)),
        *(
            (place, text)
            for place in ("target name", "nodes 2 reason")
            for text in ("\ud800", "\0")
        ),
    ],
)
def test_a_loaded_tree_with_weightless_nodes_or_odd_text_can_still_be_read(place, value):
    tree = ta.from_json(changed(place, value))
    assert len(ta.rules(tree)) == len(list(ta.leaves(tree)))
    assert "<svg" in ta.to_svg(tree) and "<html" in ta.to_html(tree)
    assert len(ta.importances(tree)) == len(tree.schema.features)


@pytest.mark.parametrize(
    ("criterion", "model"),
    [
        ("absolute_error", "median"),
        ("constrained(absolute_error, min_leaf_size(2))", "median"),
        ("weighted_sum((squared_error, absolute_error), (1, 1))", ""),
    ],
)
def test_version_1_tells_its_medians_by_the_recipe(criterion, model):
    document = json.loads(
        ta.to_json(ta.grow({"x": [1, 2]}, [1, 2], "cart(criterion=squared_error)"))
    )
    document |= {"version": 1, "recipe": f"Algorithm(criterion={criterion}, stop=mine())"}
    assert ta.from_json(json.dumps(document)).schema.output.model == model
