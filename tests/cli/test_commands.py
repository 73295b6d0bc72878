"""What each command prints."""

import csv
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treealgo as ta
from treealgo.study import compare

COMMANDS = [
    "grow",
    "predict",
    "evaluate",
    "show",
    "explain",
    "prune",
    "compare",
    "plugins",
    "check",
]


@pytest.fixture
def table():
    return pd.read_csv("penguins.csv")


@pytest.fixture
def tree(grown):
    return grown("penguins.csv --target species --stop max_depth(3) --save tree.json")


def rows(result):
    assert result.status == 0, result.err
    return list(csv.reader(result.out.splitlines()))


def score(result, name):
    return next(float(x.split()[1]) for x in result.out.splitlines() if x.startswith(f"{name} "))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_run(run, tree, command):
    text = run(f"{command} --help").out.partition("Example:")[2].replace("\\\n", "")
    examples = [shlex.split(line.partition(" | grep")[0]) for line in text.strip().splitlines()]
    assert {tuple(words[:2]) for words in examples} == {("treealgo", command)}
    quick = {"check": ["--examples", "1"], "compare": ["--folds", "2"]}.get(command, [])
    assert [run(*words[1:], *quick).status for words in examples] == [0] * len(examples)


@pytest.mark.parametrize(
    ("options", "algorithm"),
    [
        ("--algorithm c45(confidence=0.1)", lambda: ta.c45(confidence=0.1)),
        ("--algorithm c45 --prune none", lambda: ta.c45(prune=None)),
        ("--algorithm j48(min_cases=9) --prune none", lambda: ta.j48(min_cases=9, prune=None)),
        ("--algorithm rpart --prune none", lambda: ta.rpart(prune=None)),
        ("--algorithm cart(criterion=gini) --criterion dkm", lambda: ta.cart(criterion="dkm")),
        (
            "--algorithm id3 --stop max_depth(2) --stop min_leaf_size(5)",
            lambda: ta.id3(stop="max_depth(2) | min_leaf_size(5)"),
        ),
        (
            "--prune collapse --prune pessimistic",
            lambda: ta.cart(prune=["collapse", "pessimistic"]),
        ),
    ],
)
def test_options_change_an_algorithm_as_the_arguments_of_presets_do(grown, options, algorithm):
    assert grown(f"loan.csv --target 类别 {options}").recipe == repr(algorithm())


def test_columns_can_be_ignored_levelled_and_weights(grown, table):
    table.assign(w=np.arange(344) % 3).to_csv("t.csv", index=False)
    tree = grown("t.csv --target species --ignore sex,island --categorical year --weights w")
    X, weights = table.drop(columns=["sex", "island"]), np.arange(344) % 3
    assert str(tree) == str(ta.grow(X, "species", weights=weights, kinds={"year": "categorical"}))
    assert tree.schema.feature("year").levels == (2007, 2008, 2009)


@pytest.mark.parametrize("weight", ["-1", "", "inf"])
def test_a_bad_weight_is_placed(run, write, weight):
    write(f"x,w,y\n1,1,a\n2,{weight},b\n")
    run("grow t.csv --target y --weights w").refused("line 3", "'w'")


def test_folds_add_the_scores_of_a_study(run, table):
    result = run("grow penguins.csv --target species --stop max_depth(1) --folds 3 --seed 4")
    algorithms = {"a": ta.cart(stop="max_depth(1)")}
    study = compare(algorithms, {"d": (table, "species")}, folds=3, seed=4, progress=False)
    assert score(result, "accuracy") == round(study.table["accuracy"].mean(), 4)
    matrix = [list(map(int, line.split()[1:])) for line in result.out.splitlines()[-3:]]
    assert matrix == study.confusion("a", "d").to_numpy().tolist()


def test_scores_keep_out_of_output_that_a_program_reads(run):
    result = run("grow loan.csv --target 类别 --folds 2 --format json")
    assert ta.from_json(result.out).classes == ("否", "是")
    assert "accuracy" in result.err


def test_predictions_and_probabilities_are_the_librarys(run, tree, table):
    header, *body = rows(run("predict tree.json penguins.csv --probabilities --keep sex"))
    assert header == ["sex", "prediction", "p(Adelie)", "p(Chinstrap)", "p(Gentoo)"]
    assert [row[0] for row in body[:4]] == ["male", "female", "female", "NA"]
    assert [row[1] for row in body] == ta.predict(tree, table).tolist()
    assert [list(map(float, row[2:])) for row in body] == ta.predict_proba(tree, table).tolist()


def test_predict_reads_columns_as_the_schema_says(run, write):
    write("code,y\n007,a\n7,b\nNA,c\n")
    run("grow t.csv --target y --not-missing NA --categorical code --save tree.json")
    result = run("predict tree.json -", stdin=b"junk,CODE\n1 kg,7\n2,NA\n")
    assert rows(result) == [["prediction"], ["b"], ["c"]]
    assert "such as '8'" in run("predict tree.json -", stdin=b"code\n8\n").err
    assert rows(run("predict tree.json -", stdin=b"code\n")) == [["prediction"]]
    run("predict tree.json loan.csv").refused("no column 'code'")


def test_a_tree_from_python_finds_its_numbered_columns_and_spaced_levels(run, write):
    write(ta.to_json(ta.grow([[" p"], ["q"], ["q"]], ["a", "b", "b"])), "tree.json")
    assert rows(run("predict tree.json -", stdin=b"0\n p\nq\n"))[1:] == [["a"], ["b"]]


def test_a_tree_without_features_predicts_every_row(run, write):
    write("y\na\na\nb\n")
    run("grow t.csv --target y --save tree.json")
    assert rows(run("predict tree.json t.csv"))[1:] == [["a"]] * 3


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(run, write):
    labels = ["=1+1", "@A1", "-2+3", "+x", "-1.5", "-"]
    write("=x,y\n" + "".join(f"{-i},{label}\n" for i, label in enumerate(labels)))
    run("grow t.csv --target y --save tree.json")
    kept, predicted = zip(*rows(run("predict tree.json t.csv --keep =x")), strict=True)
    assert kept[:3] == ("'=x", "0", "-1")
    assert predicted[1:] == ("'=1+1", "'@A1", "'-2+3", "'+x", "-1.5", "-")


def test_evaluate_weighs_rows_and_counts_new_classes_as_mistakes(run, write):
    write("x,y\n1,a\n2,b\n")
    run("grow t.csv --target y --save tree.json")
    write("x,truth,w\n1,a,2\n2,a,1\n2,b,4\n2,c,1\n")
    result = run("evaluate tree.json t.csv --target truth --weights w")
    assert (score(result, "accuracy"), score(result, "balanced_accuracy")) == (0.75, 0.5556)
    matrix = [line.split() for line in result.out.splitlines()[-3:]]
    assert matrix == [["a", "2", "1", "0"], ["b", "0", "4", "0"], ["c", "0", "1", "0"]]


def test_regression_is_scored_as_scikit_learn_scores_it(run, grown, table):
    options = "--criterion squared_error --stop max_depth(2) --save tree.json"
    tree = grown(f"penguins.csv --target body_mass_g {options}")
    known = table.dropna(subset="body_mass_g")
    pair = known["body_mass_g"], ta.predict(tree, known)
    result = run("evaluate tree.json penguins.csv")
    assert score(result, "rmse") == round(metrics.root_mean_squared_error(*pair), 1)
    assert score(result, "mae") == round(metrics.mean_absolute_error(*pair), 1)
    assert score(result, "r2") == round(metrics.r2_score(*pair), 4)
    run("predict tree.json penguins.csv --probabilities").refused("regression")


@pytest.mark.parametrize("name", ["text", "json", "sql", "python", "svg", "html", "dot", "mermaid"])
def test_show_writes_what_the_library_writes(run, tree, name):
    assert (
        run(f"show tree.json --format {name}").out.strip()
        == getattr(ta, f"to_{name}")(tree).strip()
    )


def test_show_passes_its_options_on(run, tree, table):
    assert run("show tree.json --max-depth 1").out == ta.to_text(tree, max_depth=1) + "\n"
    assert run("show tree.json --format rules").out == f"{ta.rules(tree)}\n"
    assert run("show tree.json --format importances").out.startswith("flipper_length_mm ")
    page = run("show tree.json penguins.csv --format html").out
    assert page.strip() == ta.to_html(tree, table, "species").strip()
    sql = run("show tree.json --format sql --dialect duckdb").out
    assert sql.strip() == ta.to_sql(tree, "duckdb")


def test_grow_and_prune_write_the_dialect_asked_for(run, tree):
    sql = "--format sql --dialect postgres"
    expected = run(f"show tree.json {sql}").out
    assert expected != run("show tree.json --format sql").out
    assert run(f"grow penguins.csv --target species --stop max_depth(3) {sql}").out == expected
    pruned = ta.to_sql(ta.prune(tree, "collapse"), "postgres")
    assert run(f"prune tree.json --prune collapse {sql}").out.strip() == pruned


def test_explain_takes_a_node_or_a_row(run, tree, table):
    node = ta.explain(tree, table, "species", node=1)
    assert run("explain tree.json penguins.csv --node 1").out == f"{node}\n"
    assert run("explain tree.json").out == f"{ta.explain(tree)}\n"
    row = ta.explain(tree, row=table.iloc[[3]])
    assert run("explain tree.json penguins.csv --row 4").out == f"{row}\n"


def test_prune_gives_the_librarys_tree(run, tree, table, folder):
    result = run("prune tree.json --prune cost_complexity(0.05) --save small.json")
    expected = ta.prune(tree, "cost_complexity(0.05)")
    assert ta.from_json((folder / "small.json").read_bytes()) == expected != tree
    assert result.out == f"{expected}\n"
    by_rows = ta.prune(tree, "reduced_error", table, "species")
    assert run("prune tree.json penguins.csv --prune reduced_error").out == f"{by_rows}\n"


def test_compare_ranks_algorithms_over_files(run):
    result = run("compare penguins.csv loan.csv --target species --target 类别 --folds 2")
    assert all(word in result.out for word in ("loan.csv", "mean rank", "Friedman", "against"))


def test_compare_counts_wins_ties_and_losses(run):
    files = "penguins.csv loan.csv --target species --target 类别 --folds 2"
    result = run(f"compare {files} --algorithm c45 --algorithm cart(stop=max_depth(0))")
    assert result.out.splitlines()[-1].split()[-4:] == ["2", "0", "0", "0.5"]


def test_compare_writes_what_the_ending_of_its_output_promises(run, folder):
    files = "penguins.csv loan.csv --target species --target 类别 --folds 2"
    for name in ("ranks.svg", "folds.csv"):
        assert run(f"compare {files} --output {name}").status == 0
    picture = (folder / "ranks.svg").read_text("utf-8")
    assert all(word in picture for word in ("<svg", "Mean rank by accuracy", "c45"))
    assert (folder / "folds.csv").read_text("utf-8").startswith("dataset,algorithm,")


def test_compare_writes_a_row_for_each_fold(run):
    options = "--algorithm c45 --folds 3 --repeats 2 --format csv"
    header, *body = rows(run(f"compare loan.csv --target 类别 {options}"))
    assert header[:5] == ["dataset", "algorithm", "repeat", "fold", "accuracy"]
    assert [row[2:4] for row in body] == [[r, f] for r in "01" for f in "012"]


def test_compare_reports_a_failure_and_keeps_the_rest(run):
    result = run(
        "compare loan.csv --target 类别 --folds 2 --algorithm id3 --algorithm rpart(priors=[1])"
    )
    assert (result.status, result.err.count("rpart(priors=[1]) failed")) == (1, 1)
    assert 0 <= score(result, "id3") <= 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("grow loan.csv", ["--target"]),
        ("grow loan.csv --target 类别 --algorithm c4.5", ["'c45'"]),
        ("grow loan.csv --target 类别 --criterion ginny", ["'gini'"]),
        ("grow loan.csv --target 类别 --stop max_depth(-1)", ["max_depth"]),
        ("grow loan.csv --target 类别 --algorithm c45(x=1) --prune none", ["'x'"]),
        ("grow loan.csv --target 类别 --ignore 类别", ["--ignore"]),
        ("grow loan.csv --target 类别 --ignore 年龄,nope", ["'nope'"]),
        ("predict penguins.csv tree.json", ["penguins.csv", "--save"]),
        ("grow loan.csv --target 类别 --weights=", ["no column ''"]),
        ("predict - -", ["not both"]),
        ("show tree.json --format sql --max-depth 2", ["--max-depth"]),
        ("show tree.json out.svg --format svg", ["--output"]),
        ("explain tree.json --node 99", ["--node"]),
        ("explain tree.json --row 1", ["needs a table"]),
        ("explain tree.json penguins.csv --row 345", ["344"]),
        ("prune tree.json --prune reduced_error", ["needs rows"]),
        ("compare loan.csv --target 类别 --folds 20", ["15 rows", "fewer folds"]),
        ("compare loan.csv --target a --target b", ["once"]),
        ("compare loan.csv --target 类别 --format svg", ["two files"]),
        ("grow loan.csv --target 类别 --output tree.png", ["tree.png", ".svg"]),
        ("check ginny", ["'gini'"]),
    ],
)
def test_a_mistake_gets_one_message(run, tree, command, words):
    run(command).refused(*words)
