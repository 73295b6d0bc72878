import datetime
import math
import os
import re
import subprocess
import sys

import pytest
from attrs import evolve
from hypothesis import strategies as st

import treealgo as ta
from tests.properties.effort import effort
from tests.testing import mechanisms, variants
from treealgo.cli import plugins
from treealgo.testing import (
    Table,
    check_algorithm,
    check_criterion,
    check_pruner,
    check_selector,
    check_stopping,
    checks,
    laws,
    strategies,
)

NAMES = {"laws": laws, "Table": Table, "datetime": datetime, "inf": math.inf}


def shown_table(message):
    return eval(re.search(r"Table\(.*(?=\)$)", message)[0], NAMES)


@pytest.mark.parametrize("name", variants.BROKEN)
def test_a_broken_variant_is_caught_by_its_law_on_a_minimal_table(name):
    policy, law, most_rows = variants.BROKEN[name]
    with pytest.raises(AssertionError, match=f"^The law {law} is broken") as failure:
        checks(policy, examples=12)[law]()
    table = shown_table(str(failure.value))
    assert len(table) <= most_rows
    assert len(table.X) <= 2
    assert str(table) in str(failure.value)


@pytest.mark.parametrize("name", variants.LAWFUL)
def test_a_lawful_variant_raises_no_alarm(name):
    policy = variants.LAWFUL[name]
    examples = 2 if isinstance(policy, ta.Algorithm) else 4  # A part is tried in four algorithms.
    if policy is variants.for_two_classes_only:
        examples *= 4  # It refuses most tables, and some must be left.
    for check in checks(policy, **effort(examples, name)).values():
        check()


@pytest.mark.parametrize(
    ("check", "policy", "law"),
    [
        (check_criterion, variants.nan_on_an_absent_class, "well_defined"),
        (check_criterion, variants.divides_in_place, "batch_untouched"),
        (check_stopping, variants.smaller_than_its_batch, "batch_independence"),
        (check_pruner, variants.drops_a_branch, "partition_completeness"),
        (check_selector, mechanisms.drawn_by_place, "batch_independence"),
        (check_algorithm, ta.c45(criterion=variants.favours_its_place), "batch_independence"),
    ],
)
def test_a_check_stops_at_the_most_telling_law(check, policy, law):
    with pytest.raises(AssertionError, match=f"^The law {law} is broken"):
        check(policy, examples=5)


def test_a_large_table_of_ones_own_is_shrunk_too():
    large = st.just(Table({"x": list(range(200)), "c": list("pq") * 100}, list("abba") * 50))
    with pytest.raises(AssertionError) as failure:
        checks(variants.flipped_sign, tables=large)["higher_is_better"]()
    table = shown_table(str(failure.value))
    assert (len(table), len(table.X)) == (2, 1)


def test_the_last_line_of_a_failure_repeats_it():
    within = ta.id3(criterion=ta.criteria.weighted_sum(["gini"], [-1]))
    with pytest.raises(AssertionError) as first:
        checks(within)["higher_is_better"]()
    with pytest.raises(AssertionError) as second:
        eval(str(first.value).splitlines()[-1], NAMES)
    assert str(second.value) == str(first.value)


def test_a_failure_of_a_policy_with_no_name_is_repeated_with_the_algorithm_itself():
    algorithm = ta.cart(criterion=variants.flipped_sign)
    with pytest.raises(AssertionError) as first:
        checks(algorithm)["higher_is_better"]()
    with pytest.raises(AssertionError) as second:
        eval(str(first.value).splitlines()[-1], NAMES | {"algorithm": algorithm})
    assert str(second.value) == str(first.value)


def test_a_criterion_that_raises_is_not_accused_of_writing():
    with pytest.raises(AssertionError, match=r"^The law well_defined"):
        check_criterion(ta.criterion(lambda splits: 1 // 0), within="c45", examples=2)


def test_a_policys_own_traceback_comes_with_the_failure():
    with pytest.raises(AssertionError, match="ZeroDivisionError") as failure:
        check_criterion(ta.criterion(lambda splits: 1 // 0), examples=2)
    assert isinstance(failure.value.__cause__.__cause__, ZeroDivisionError)


def test_a_law_that_the_caller_skips_is_left_out():
    found = checks(variants.minds_the_first_class, skip=["relabelled_classes"])
    assert set(checks(variants.minds_the_first_class)) - set(found) == {"relabelled_classes"}


def test_a_law_that_does_not_apply_is_skipped_with_the_reason():
    outcomes = check_criterion("squared_error", within="cart", examples=3)
    assert outcomes["higher_is_better"] == "passed"
    assert outcomes["declared_symmetric"] == "skipped: A regression has no classes."
    assert outcomes["every_branch_counts"] == "skipped: No candidate has more than two branches."


def test_a_policy_that_declines_wide_splits_has_not_passed_their_law():
    check = checks(variants.for_two_branches_only, examples=12)["every_branch_counts"]
    assert check().startswith("skipped: ")


def test_the_command_line_counts_no_skipped_law_as_obeyed(capsys):
    plugins.check("squared_error", examples=4, skip=["row_order"])
    out = capsys.readouterr().out
    assert "skipped declared_symmetric: A regression has no classes." in out
    assert "skipped row_order" in out
    assert f"obeys all {out.count('ok      ')} applicable laws" in out


@pytest.mark.parametrize("field", ["prediction", "risk", "impurity", "score"])
def test_a_failure_names_the_node_and_the_field_and_rounding_is_none(field):
    def tried(factor):
        class Unsteady(Table):
            def grow(self, algorithm):
                tree = super().grow(algorithm)
                if self.y[0]:
                    return tree
                changed = {field: getattr(tree.root, field) * factor}
                return evolve(tree, root=evolve(tree.root, **changed))

        return laws.row_order("cart(criterion=squared_error)", Unsteady({"x": [1, 2]}, [0.0, 2.0]))

    assert tried(1 + 1e-13) == "passed"
    with pytest.raises(AssertionError, match=rf"root has {field} \d\.\d against \d\.0"):
        tried(1.5)


def test_within_holds_a_part_to_one_algorithm():
    with pytest.raises(AssertionError, match="too many values"):
        check_criterion(variants.for_two_branches_only, within="id3", examples=10)
    check_pruner("cost_complexity(0.1)", within=ta.cart(criterion="squared_error"), examples=3)


def test_examples_and_seed_say_how_many_tables_and_which():
    def seen(**options):
        sizes = []

        @ta.stopping.before
        def spy(nodes):
            sizes.append(nodes.root.rows)
            return nodes.pure

        checks(spy, **options)["well_defined"]()
        return sizes

    assert seen(examples=4) == seen(examples=4) != seen(examples=4, seed=1)
    assert len(seen(examples=12)) > len(seen(examples=4))


def test_a_policy_that_refuses_every_table_is_not_passed():
    forced = ta.selection.forced("age")
    with pytest.raises(ta.ArgumentError, match=r"Give `tables`.*'age'"):
        checks(forced, examples=3)["row_order"]()
    own = st.just(
        Table({"age": [datetime.date(2000, 1, 1), datetime.date(2001, 1, 1)]}, ["a", "b"])
    )
    checks(forced, examples=3, tables=own)["row_order"]()


def test_side_columns_may_hold_the_users_own_values():
    tables = strategies.tables(side={"treated": [0, 1]})
    check_criterion(variants.spread_of_uplift, tables=tables, examples=2)


@pytest.mark.parametrize(
    ("policy", "law"),
    [
        ("gini", "declared_concave"),
        ("tsallis(q=3)", "declared_concave"),
        ("(max_depth(2) & pure) | no_gain", "stopping_honoured"),
        (ta.pruning.pessimistic, "pruning_shrinks"),
        ("c45", "inputs_untouched"),
        (repr(ta.rpart()), "inputs_untouched"),
        ("laplace", "loss_fits_value"),
        ("subsample(1, seed=0)", "shortlist_honoured"),
        ("fractional", "weight_conservation"),
    ],
)
def test_a_name_or_a_maker_gets_the_laws_of_its_role(policy, law):
    assert law in checks(policy)


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("ginni", {}, "Did you mean 'gini'"),
        (3, {}, "not a policy"),
        ("max_depth", {}, "It takes: depth"),
        ("gini", {"skip": ["row_ordr"]}, "Did you mean 'row_order'"),
        ("gini", {"examples": 0}, "at least 1"),
        ("gini", {"tables": [1]}, "Give a strategy"),
        ("cart", {"within": "id3"}, "Drop `within`"),
    ],
)
def test_a_wrong_argument_says_what_to_give(policy, options, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        checks(policy, **options)


def test_every_law_is_among_those_of_an_algorithm():
    assert sorted(checks("cart")) == laws.__all__


def test_one_line_makes_a_suite_that_leaves_no_files(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import treealgo as ta\n"
        "from treealgo.testing import suite\n"
        "test_mine = suite(ta.impurity(lambda p: p[..., 0] * (1 - p[..., 0])), examples=6)\n"
    )
    command = [sys.executable, "-B", "-m", "pytest", "-qrf", "-p", "no:cacheprovider"]
    environment = os.environ | {"TREEALGO_COMPILE": "never"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "FAILED test_mine.py::test_mine[declared_symmetric]" in run.stdout
    assert "1 failed, 12 passed, 2 skipped" in run.stdout
    assert [each.name for each in tmp_path.iterdir()] == ["test_mine.py"]
