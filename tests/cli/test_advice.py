"""A large unpruned tree comes with advice that works."""

import re
import shlex

import pytest

GROW = "grow penguins.csv --target year"


def test_each_option_that_grow_advises_makes_the_tree_small_or_scores_it(run):
    result = run(GROW)
    assert "is not pruned" in result.err and "pruned" not in result.out
    prune, stop, score = map(shlex.split, re.findall(r"(--.*)\.$", result.err, re.M)[-3:])
    for options in (prune, stop):
        smaller = run(GROW, *options)
        assert 0 < len(smaller.out) < len(result.out) / 3
        assert "is not pruned" not in smaller.err
    scored = run(GROW, *score)
    assert "accuracy" in scored.out and "--folds" not in scored.err


def test_show_advises_commands_for_a_saved_tree(run):
    run(f"{GROW} --save tree.json")
    advice = run("show tree.json").err.replace("TREE", "tree.json")
    commands = re.findall(r"run: treealgo (.*)", re.sub(r"\w+_FILE", "penguins.csv", advice))
    assert [(each.split()[0], run(each).status) for each in commands] == [
        ("prune", 0),
        ("evaluate", 0),
    ]


@pytest.mark.parametrize("more", ["--format json", "--algorithm c45", "--trees 2"])
def test_code_pruned_trees_and_forests_get_no_advice(run, more):
    result = run(f"{GROW} {more}")
    assert (result.status, "is not pruned" in result.err) == (0, False)
