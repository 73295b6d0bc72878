import sys
from importlib import metadata

import pytest

import treealgo as ta
from treealgo import registry
from treealgo.contracts import Stop

X, Y = {"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]

GOOD = '''
import treealgo as ta

@ta.impurity
def errors(p):
    """The share of mistakes.

    More.
    """
    return 1 - p.max(-1)

def stumps(depth=1):
    return ta.cart(stop=ta.stopping.max_depth(depth))

def faulty():
    raise KeyError("oops")
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a distribution of one module as pip does, in a folder on the path."""
    modules = []

    def install(name, entry_points, source=GOOD):
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        (tmp_path / f"{name}.py").write_text(source)
        modules.append(name)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for name in modules:
        sys.modules.pop(name, None)
    monkeypatch.undo()
    registry.registered()  # It looks again, so the next test finds none of these.


def test_every_built_in_name_works_without_metadata(monkeypatch, install):
    ours = [each for each in registry.registered() if each.distribution == "treealgo"]
    monkeypatch.setattr(metadata, "distributions", list)
    assert registry.registered() == []
    assert all(registry.parse(each.name, each.role, {}) is each.load() for each in ours)
    assert ta.depth(ta.grow(X, Y, "cart(criterion=dkm, stop=max_depth(1))")) == 1
    assert ta.depth(ta.grow(X, Y, ta.c45(min_cases=1))) == 1
    with pytest.raises(ta.RegistryError, match="No 'np' among"):
        ta.cart(criterion="np")


def test_every_built_in_loads_and_has_a_summary_of_its_own():
    ours = [each.summary() for each in registry.registered() if each.distribution == "treealgo"]
    assert all(ours) and len(set(ours)) == len(ours) > 50


def test_a_plugins_names_work_with_parameters_and_parse_back(install):
    install(
        "mine",
        "[treealgo.criteria]\nerrors = mine:errors\n[treealgo.algorithms]\nstumps = mine:stumps",
    )
    assert ta.depth(ta.grow(X, Y, "stumps")) == 1
    assert ta.depth(ta.grow(X, Y, "stumps(depth=0)")) == 0
    algorithm = ta.cart(criterion="ratio(errors, split_information)")
    assert ta.Algorithm.of(repr(algorithm)) == algorithm


def test_a_plugin_is_listed_and_loaded_only_when_asked_for(install):
    install("mine", "[treealgo.criteria]\nerrors = mine:errors")
    (found,) = (each for each in registry.registered() if each.distribution == "mine")
    ta.grow(X, Y, "cart(criterion=entropy)")
    assert "mine" not in sys.modules
    assert (found.name, found.role) == ("errors", "criteria")
    assert found.summary() == "The share of mistakes."


@pytest.mark.parametrize("source", ["import absent", "def (", "raise SystemExit", ""])
def test_a_broken_plugin_is_reported_by_name_and_harms_nothing_else(install, source):
    install("broken", "[treealgo.criteria]\nbad = broken:bad", source)
    install("mine", "[treealgo.criteria]\nerrors = mine:errors")
    with pytest.raises(ta.RegistryError, match="'bad' of broken does not load"):
        ta.cart(criterion="bad")
    assert ta.depth(ta.grow(X, Y, "cart(criterion=errors)")) == 1


def test_damaged_metadata_draws_a_warning_and_the_built_in_names_work(install):
    install("damaged", "[treealgo.criteria]\nno equals sign")
    with pytest.warns(ta.TreeAlgoWarning, match=r"entry_points\.txt .* damaged"):
        assert ta.depth(ta.grow(X, Y, "cart(criterion=entropy)")) == 1


def test_a_factory_that_raises_is_named(install):
    install("mine", "[treealgo.criteria]\nfaulty = mine:faulty")
    with pytest.raises(ta.PolicyError, match="faulty raised KeyError"):
        ta.cart(criterion="faulty")


def test_a_plugin_in_the_wrong_group_is_refused(install):
    install("mine", "[treealgo.stopping]\nerrors = mine:errors")
    with pytest.raises(ta.ArgumentError, match="'errors' is not a Stop"):
        ta.cart(stop="errors")


def test_a_misspelt_group_draws_a_warning_and_harms_nothing_else(install):
    install("mine", "[treealgo.criterion]\na = mine:errors\n[treealgo.criteria]\nb = mine:errors")
    with pytest.warns(ta.TreeAlgoWarning, match=r"Did you mean 'treealgo\.criteria'"):
        assert repr(ta.cart(criterion="b").criterion) == "impurity(errors)"


def test_a_formula_without_its_decorator_is_told_of_the_decorators():
    with pytest.raises(ta.ArgumentError, match=r"under a decorator such as `ta\.impurity`"):
        ta.cart(criterion=lambda p: 1 - p.max(-1))


def test_two_owners_of_a_name_are_both_named_and_presets_still_work(install):
    install("rival", "[treealgo.criteria]\ngini = rival:errors")
    with pytest.raises(ta.RegistryError, match=r"'gini' is claimed by rival .* and treealgo"):
        ta.cart(criterion="gini")
    assert ta.depth(ta.grow(X, Y, "cart")) == 1


def test_a_distribution_found_twice_is_one_owner(install, tmp_path, monkeypatch):
    install("mine", "[treealgo.criteria]\nerrors = mine:errors")
    monkeypatch.syspath_prepend(tmp_path)
    assert repr(ta.cart(criterion="errors").criterion) == "impurity(errors)"


@pytest.mark.parametrize("spelling", ["my-plug", "My.Plug", "my__plug"])
@pytest.mark.parametrize("target", ["errors", None])
def test_of_two_spellings_of_a_distribution_only_the_earlier_counts(
    spelling, target, install, tmp_path, monkeypatch
):
    install("my_plug", "[treealgo.criteria]\nerrors = my_plug:faulty")
    info = tmp_path / "earlier" / "my_plug-2.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {spelling}\nVersion: 2.0\n")
    if target:
        (info / "entry_points.txt").write_text(f"[treealgo.criteria]\nerrors = my_plug:{target}")
    monkeypatch.syspath_prepend(info.parent)
    owners = [(each.distribution, each.target) for each in registry.registered()]
    theirs = [owner for owner in owners if owner[1].startswith("my_plug")]
    assert theirs == ([(spelling, "my_plug:errors")] if target else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_dept(3)", "Did you mean 'max_depth'"),
        ("gini", "No 'gini' among the stopping rules. It is one of the criteria"),
        ("pure or no_gain", r"join stopping rules with \| or &"),
        ("max_depth", "It takes: depth"),
        ("max_depth(deep=3)", "It takes: depth"),
        ("max_depth(gini(2))", "gini takes no arguments"),
        ("max_depth(3", "Cannot read"),
        ("max_depth(3) | 4", "Cannot read"),
        ("max_depth(1 + 2)", "Cannot read"),
        ("max_depth(3).depth", "Cannot read"),
        ("print('ran')", "No 'print' among"),
        ("", "Cannot read"),
    ],
)
def test_text_that_names_no_policy_gets_a_clear_error_and_never_runs(text, message, capsys):
    with pytest.raises(ta.TreeAlgoError, match=message):
        Stop.of(text)
    assert not capsys.readouterr().out
