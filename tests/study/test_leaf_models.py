"""Studies of leaf models and of several targets."""

import numpy as np
import pytest
from attrs import evolve
from pytest import approx
from sklearn import metrics

import treealgo as ta
from tests.pruning import kinds
from tests.pruning.kinds import KINDS, LABELS, NUMBERS, X, classifier, regressor
from tests.study.test_resuming import defined, reused, run
from treealgo.study import Dataset, compare

COSTS = ["leaves", "depth", "seconds", "error"]
ACCURACIES = ["accuracy", "balanced_accuracy", "auc"]


def study_of(y, *algorithms, X=X, weights=None, progress=False):
    named = dict(zip("abc", algorithms, strict=False))
    return compare(named, {"d": Dataset(X, y, weights=weights)}, folds=3, progress=progress)


def by_fold(study):
    return [rows for _, rows in study.predictions("a", "d").groupby("fold")]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("laplace", [*ACCURACIES, "loss"]),
        ("spread", [*ACCURACIES, "loss"]),
        ("labels", ACCURACIES),
        ("median", ["rmse", "loss"]),
        ("monotonic", ["rmse", "loss"]),
        ("numbers", ["rmse"]),
        ("step", ["loss"]),
        ("named", ["loss"]),
        ("curve", ["loss"]),
    ],
)
def test_the_metrics_suit_what_is_predicted(kind, expected):
    algorithm, y = KINDS[kind]
    study = study_of(
        y, evolve(algorithm, stop="max_depth(0)"), evolve(algorithm, stop="max_depth(2)")
    )
    assert list(study.table.columns[4:]) == expected + COSTS
    assert study.failures.empty
    assert list(study.ranks().index) == ["b", "a"]


def test_the_loss_is_the_weighted_mean_over_the_held_out_rows():
    weights = np.arange(200) % 3 + 1
    study = study_of(NUMBERS, regressor(leaf="quantile([0.2])"), weights=weights)
    expected = [
        metrics.mean_pinball_loss(
            rows["actual"], rows["predicted 0.2"], alpha=0.2, sample_weight=weights[rows["row"]]
        )
        for rows in by_fold(study)
    ]
    assert study.table["loss"].tolist() == approx(expected)


def test_scores_are_averaged_over_numeric_targets():
    study = study_of({"u": NUMBERS, "v": NUMBERS**2}, regressor())
    expected = [
        np.mean([np.sqrt(((f[f"actual {t}"] - f[f"predicted {t}"]) ** 2).mean()) for t in "uv"])
        for f in by_fold(study)
    ]
    assert study.table["rmse"].tolist() == approx(expected)


def test_scores_are_averaged_over_targets_of_labels():
    y = KINDS["labels"][1] | {"constant": [True] * 200}
    study = study_of(y, classifier())
    expected = [
        np.mean([(rows[f"actual {name}"] == rows[f"predicted {name}"]).mean() for name in y])
        for rows in by_fold(study)
    ]
    assert study.table["accuracy"].tolist() == approx(expected)
    assert study.table["auc"].between(0.6, 1).all()
    assert study.predictions("a", "d")["actual sign"].tolist() == y["sign"].tolist()
    totals = study.confusion("a", "d").sum(axis=1).to_dict()
    assert totals["sign", "up"] == (y["sign"] == "up").sum()


def test_one_loss_may_be_spelt_in_two_ways():
    mine = ta.leaf_model(lambda nodes: nodes.mean, loss=lambda rows, v: np.square(v - rows.y))
    study = study_of(NUMBERS, regressor(), regressor(leaf=mine))
    assert study.table["loss"].tolist() == approx((study.table["rmse"] ** 2).tolist())


def test_estimates_with_different_losses_are_compared_by_the_usual_metrics_alone():
    study = study_of(NUMBERS, regressor(), regressor(leaf="median"))
    assert list(study.table.columns[4:]) == ["rmse", *COSTS]
    with pytest.raises(ta.ArgumentError, match="differ in their losses"):
        study.ranks("loss")


@pytest.mark.parametrize(
    ("y", "algorithms", "message"),
    [
        (NUMBERS, [regressor(), regressor(leaf=kinds.step)], "'a' and 'b' have different losses"),
        (NUMBERS, [regressor(leaf=kinds.step), regressor(leaf=kinds.curve)], "different losses"),
        (LABELS, [classifier(), classifier(leaf=kinds.last_or_not)], "different losses"),
        (LABELS, [classifier(), classifier(leaf=kinds.size)], "'b'.*size has none"),
        (NUMBERS, [regressor(leaf=kinds.size)], "size has none"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_any_trial(y, algorithms, message):
    with pytest.raises(ta.ArgumentError, match=message):
        study_of(y, *algorithms, progress=lambda done, total: pytest.fail("A trial ran."))


def test_a_leaf_model_that_fails_does_not_end_the_study():
    broken = regressor(leaf=ta.leaf_model(lambda nodes: 1 / 0))
    with pytest.warns(ta.TreeAlgoWarning, match="'a' failed"):
        study = study_of(NUMBERS, broken, regressor(leaf=kinds.step))
    assert list(study.ranks().index) == ["b"]


def test_a_side_column_of_the_leaf_model_is_no_feature():
    @ta.leaf_model(side="copy", loss=lambda rows, value: (rows.side("copy") - 1 - value) ** 2)
    def of_the_copy(nodes):
        return nodes.mean

    study = study_of(NUMBERS, regressor(leaf=of_the_copy), regressor(), X=X | {"copy": NUMBERS + 1})
    without = study_of(NUMBERS, regressor())
    assert study.means().loc["d", "a"] == approx(without.means().loc["d", "a"])
    assert study.means().loc["d", "b"] < 0.3


def test_only_classes_have_a_confusion_matrix():
    with pytest.raises(ta.ArgumentError, match="predicts no classes"):
        study_of(LABELS, KINDS["named"][0]).confusion("a", "d")


CELL = """
import attrs
import numpy as np
import treealgo as ta

@attrs.frozen
class Steps(ta.contracts.PathState):
    def init(self, roots):
        return np.zeros(len(roots))
    def update(self, state, feature, children):
        return state + 1

@ta.leaf_model(loss=lambda rows, value: (rows.y - value) ** 2)
def damped(nodes):
    return nodes.mean / (5 + nodes.state(Steps()))

algorithm = ta.cart(criterion="squared_error", leaf=damped)
"""


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [("\n\n", "\n\n\n", 3), ("5 +", "6 +", 0), ("** 2", "** 4", 0), ("state + 1", "state + 2", 0)],
)
def test_the_cache_notices_an_edited_leaf_model_or_path_state(tmp_path, old, new, kept):
    first = run(tmp_path, defined(CELL))
    assert reused(first, run(tmp_path, defined(CELL.replace(old, new)))) == kept
