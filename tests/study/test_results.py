from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import treealgo as ta
from treealgo.study.diagram import draw
from treealgo.study.results import assemble
from treealgo.study.scorers import Metric
from treealgo.study.significance import cliques, holm
from treealgo.study.trial import Outcome, Trial


def study_of(**accuracies):
    """One trial for each algorithm and data set. `None` is a failure."""
    return assemble(
        [
            (
                Trial(f"set {number}", name, 0, 0, *[np.arange(0)] * 3, ()),
                Outcome(error="no") if score is None else Outcome({"accuracy": score}),
            )
            for name, scores in accuracies.items()
            for number, score in enumerate(scores)
        ],
        [Metric("accuracy", higher_is_better=True), Metric("leaves", higher_is_better=False)],
    )


def bars(figure):
    return sum(line.get_linewidth() > 2 for line in figure.axes[0].lines)


def test_ties_share_their_ranks_whatever_the_rounding():
    study = study_of(a=[0.3, 0.5], b=[0.1 + 0.2, 0.4], c=[0.9, 0.9])
    assert list(study.ranks().items()) == [("c", 1), ("a", 2.25), ("b", 2.75)]
    assert study.wilcoxon().iloc[-1, :5].tolist() == ["a", "b", 1, 1, 0]


def test_the_tests_are_scipys_on_the_means():
    scores = np.random.default_rng(0).random((3, 9)) + np.array([[0.6], [0.3], [0]])
    study = study_of(a=scores[0], b=scores[1], c=scores[2])
    assert study.friedman() == pytest.approx(tuple(stats.friedmanchisquare(*scores)))
    expected = [stats.wilcoxon(*pair).pvalue for pair in combinations(scores, 2)]
    assert sorted(study.wilcoxon()["p"]) == pytest.approx(sorted(expected))
    assert study.wilcoxon()["p_holm"].min() == pytest.approx(3 * min(expected))


def test_holm_steps_down_and_never_reverses_the_order():
    corrected = holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6, 0.7]))
    assert corrected == pytest.approx([0.12, 0.05, 0.12, 0.03, 1, 1])


@pytest.mark.filterwarnings("error")
def test_equal_algorithms_do_not_differ():
    study = study_of(a=[0.5, 0.7], b=[0.5, 0.7], c=[0.5, 0.7])
    assert study.friedman() == (0, 1)
    assert study.wilcoxon()["p_holm"].tolist() == [1, 1, 1]
    assert bars(study.diagram()) == 1


def test_a_data_set_where_all_failed_is_left_out_before_any_algorithm():
    study = study_of(a=[0.9, None, 0.9], b=[0.5, None, 0.5], c=[1, None, None])
    assert study.ranks().to_dict() == {"a": 1, "b": 2}


def test_too_small_a_study_and_unknown_names_are_refused():
    with pytest.raises(ta.ArgumentError, match="3 algorithms"):
        study_of(a=[1, 1], b=[0, 0]).friedman()
    with pytest.raises(ta.ArgumentError, match="2 data sets"):
        study_of(a=[1], b=[0]).diagram()
    with pytest.raises(ta.ArgumentError, match="Did you mean 'accuracy'"):
        study_of(a=[1]).ranks("acuracy")
    with pytest.raises(ta.ArgumentError, match="no algorithm 'b'"):
        study_of(a=[1]).predictions("b", "set 0")


@given(st.sets(st.sampled_from([frozenset(pair) for pair in combinations("abcdef", 2)])))
def test_bars_are_the_longest_runs_with_no_difference(differing):
    alike = [
        (first, last)
        for first, last in combinations(range(6), 2)
        if not differing & set(map(frozenset, combinations("abcdef"[first : last + 1], 2)))
    ]
    longest = [a for a in alike if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in alike)]
    assert cliques(list("abcdef"), differing) == longest


def test_no_bar_joins_algorithms_that_differ():
    lead = np.linspace(0.01, 0.1, 10)
    study = study_of(a=0.8 + lead, b=0.5 + lead, c=0.2 + 2 * lead)
    assert bars(study.diagram()) == 0
    assert bars(study.diagram(alpha=0.001)) == 1


@pytest.mark.parametrize(("count", "too_few"), [(6, True), (7, False)])
def test_the_diagram_says_when_even_a_clean_sweep_could_show_no_difference(count, too_few):
    lead = np.linspace(0.01, 0.1, count)
    figure = study_of(a=0.8 + lead, b=0.5 + 2 * lead, c=0.2 + 3 * lead).diagram()
    assert ("too few" in figure.axes[0].texts[0].get_text()) is too_few
    assert bars(figure) == too_few


@pytest.mark.parametrize("count", [2, 5, 24])
def test_no_label_overlaps_another_or_leaves_the_figure(count):
    names = [f"$x^^ <{'long ' * (number % 9)}{number}> $" for number in range(count)]
    figure = draw(dict(zip(names, np.linspace(1, count, count), strict=True)), [(0, 1)], "Title")
    figure.canvas.draw()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
