"""What a study found: the table of trials, and the views and tests of it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from attrs import frozen

from treealgo.arrays import Array
from treealgo.errors import ArgumentError, DataError, needs_extra, suggest
from treealgo.model.schema import Column, Output, plain_output
from treealgo.model.targets import by_target, class_slices, schema_of
from treealgo.prediction.scores import confusion_matrix
from treealgo.study import significance
from treealgo.study.scorers import Metric
from treealgo.study.trial import Outcome, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYS = ["dataset", "algorithm", "repeat", "fold"]
# An infinite score ranks as this, which can still be subtracted from another.
_HUGE = 1e300


@frozen(eq=False, repr=False)
class Study:
    """The result of `compare`. `table` has a row for each data set, algorithm, repeat and fold.

    In every method, `metric` is a column of `table`: by default the first of the `metrics` that
    `compare` was given, or else accuracy, RMSE or the leaf model's loss. `algorithm` and `dataset`
    are names that it was given. Ranks and tests know which way each metric is better, and leave
    out an algorithm that failed, unless all failed on that data set. The tests follow Demšar
    (2006), "Statistical comparisons of classifiers over multiple data sets".

    >>> from treealgo.study import compare
    >>> steps = {"x": [1, 2, 3, 4, 11, 12, 13, 14]}, list("aaaabbbb")
    >>> algorithms = {"full": "cart", "root": "cart(stop=max_depth(0))"}
    >>> study = compare(algorithms, {"steps": steps}, folds=2, progress=False)
    >>> study.means().loc["steps"].to_dict()
    {'full': 1.0, 'root': 0.5}
    >>> study.ranks("leaves").to_dict()
    {'root': 1.0, 'full': 2.0}
    >>> study.confusion("full", "steps").to_numpy().tolist()
    [[4, 0], [0, 4]]
    """

    table: pd.DataFrame
    _trials: Sequence[tuple[Trial, Outcome]]
    _higher_is_better: Collection[str]

    def __repr__(self) -> str:
        sizes = self.table.nunique()
        return (
            f"<Study: algorithms={sizes['algorithm']}, datasets={sizes['dataset']}, "
            f"trials={len(self.table)}, failed={self.table['error'].count()}>"
        )

    @property
    def failures(self) -> pd.DataFrame:
        """For each data set and algorithm that failed, how many trials did, and the first error."""
        failed = self.table.dropna(subset="error").groupby(_KEYS[:2], sort=False)
        return failed.agg(trials=("error", "size"), error=("error", "first")).reset_index()

    def means(self, metric: str | None = None) -> pd.DataFrame:
        """The mean over folds, by data set and algorithm. It is NaN if any of them failed."""
        trials = self.table.groupby(_KEYS[:2], sort=False)
        means = trials[self._metric(metric)].mean().where(trials["error"].count() == 0)
        datasets = self.table["dataset"].unique()
        algorithms = self.table["algorithm"].unique()
        return means.unstack().reindex(index=datasets, columns=algorithms)

    def ranks(self, metric: str | None = None) -> "pd.Series[float]":
        """Each algorithm's mean rank over the data sets, best first. Ties share their ranks."""
        ranks = significance.rank(self._merits(metric))
        return ranks.mean().sort_values(kind="stable").rename("rank")

    def friedman(self, metric: str | None = None) -> significance.Friedman:
        """Friedman's test that all the algorithms rank alike: its `statistic` and `p`."""
        return significance.friedman(
            significance.rank(self._testable(metric, "Friedman's test", 3))
        )

    def wilcoxon(self, metric: str | None = None) -> pd.DataFrame:
        """A signed-rank test over the data sets for each pair, with Holm's correction.

        `first` has the better mean rank, and `wins` counts the data sets where it is ahead.
        """
        merits = self._testable(metric, "Wilcoxon's test", 2)
        return significance.wilcoxon(merits[self.ranks(metric).index])

    def diagram(self, metric: str | None = None, *, alpha: float = 0.05) -> "Figure":
        """The critical-difference diagram. A bar joins algorithms that the tests do not tell apart.

        Two differ if Friedman's test and their corrected Wilcoxon test both reject at `alpha`.
        """
        with needs_extra("study"):
            from treealgo.study.diagram import draw
        if not 0 < alpha < 1:
            raise ArgumentError(f"alpha is {alpha!r}. Give a level between 0 and 1, such as 0.05.")
        pairs = self.wilcoxon(metric)
        ranks = self.ranks(metric)
        any_differ = len(ranks) == 2 or self.friedman(metric).p < alpha
        apart = pairs[(pairs["p_holm"] < alpha) & any_differ]
        differing = set(map(frozenset, zip(apart["first"], apart["second"], strict=True)))
        bars = significance.cliques(list(ranks.index), differing)
        name = self._metric(metric).replace("_", " ")
        count = len(self._merits(metric))
        title = f"Mean rank by {name} on {count} data sets"
        least_p = len(pairs) * 0.5 ** (count - 1)  # That of a pair of which one always wins.
        if not differing and least_p >= alpha:
            title += ", too few to show a difference"
        return draw(dict(zip(ranks.index, ranks, strict=True)), bars, title)

    def predictions(self, algorithm: str, dataset: str) -> pd.DataFrame:
        """For each `repeat` and `row` of a data set: its `fold`, `actual` and `predicted`.

        Several targets, or the entries of a vector, have a column each, such as `predicted height`.
        """
        parts = [
            pd.DataFrame(
                {
                    "repeat": trial.repeat,
                    "row": trial.rows[trial.test],
                    "fold": trial.fold,
                    **_columns("actual", trial.y[trial.test], trial.targets),
                    **_columns(
                        "predicted", outcome.answers.predicted, trial.targets, outcome.output
                    ),
                }
            )
            for trial, outcome in self._finished(algorithm, dataset)
        ]
        return pd.concat(parts).sort_values(["repeat", "row"], ignore_index=True)

    def probabilities(self, algorithm: str, dataset: str) -> pd.DataFrame:
        """The out-of-fold probability of each class, in the same rows as `predictions`.

        With several targets, each class is a pair of a target and a label.
        """
        trials = self._finished(algorithm, dataset)
        parts = [outcome.answers.probabilities for _, outcome in trials]
        if len(given := [part for part in parts if part is not None]) < len(parts):
            raise ArgumentError(f"{algorithm!r} gives no probabilities. Use `predictions`.")
        rows = np.concatenate([trial.test for trial, _ in trials])
        repeats = np.concatenate([np.full(len(trial.test), trial.repeat) for trial, _ in trials])
        classes = pd.Index(list(schema_of((), trials[0][0].targets).classes), tupleize_cols=False)
        return pd.DataFrame(np.concatenate(given)[np.lexsort([rows, repeats])], columns=classes)

    def confusion(self, algorithm: str, dataset: str) -> pd.DataFrame:
        """How many held-out rows of each class got each prediction, summed over the repeats.

        With several targets, each class is a pair of a target and a label.
        """
        trials = self._finished(algorithm, dataset)
        trial, outcome = trials[0]
        if not (classes := list(schema_of((), trial.targets).classes)):
            raise ArgumentError("A regression study has no confusion matrix. Use `predictions`.")
        if outcome.output != Output("class"):
            raise ArgumentError(f"{algorithm!r} predicts no classes. Use `predictions`.")
        first = [own.start for own in class_slices(trial.targets)]
        actual = np.concatenate([trial.y[trial.test] + first for trial, _ in trials]).ravel()
        predicted = np.concatenate(
            [outcome.answers.predicted + first for _, outcome in trials]
        ).ravel()
        counts = confusion_matrix(actual, predicted, np.ones(len(actual)), len(classes)).astype(int)
        labels = pd.Index(classes, tupleize_cols=False)
        return pd.DataFrame(counts, labels.rename("actual"), labels.rename("predicted"))

    def _finished(self, algorithm: str, dataset: str) -> list[tuple[Trial, Outcome]]:
        for column, name in (("algorithm", algorithm), ("dataset", dataset)):
            if name not in (known := list(self.table[column].unique())):
                raise ArgumentError(f"The study has no {column} {name!r}. {suggest(name, known)}")
        trials = [
            (trial, outcome)
            for trial, outcome in self._trials
            if (trial.algorithm, trial.dataset) == (algorithm, dataset)
        ]
        for _, outcome in trials:
            if outcome.error:
                raise DataError(f"{algorithm!r} failed on {dataset!r}. {outcome.error}")
        return trials

    def _metric(self, metric: str | None) -> str:
        known = [name for name in self.table.columns if name not in (*_KEYS, "error")]
        if metric == "loss" and metric not in known:
            raise ArgumentError(
                "The study has no metric 'loss', since its algorithms differ in their losses or "
                "all have the default leaves. Give each a leaf model with the same loss."
            )
        if metric is not None and metric not in known:
            raise ArgumentError(f"The study has no metric {metric!r}. {suggest(metric, known)}")
        return metric or known[0]

    def _merits(self, metric: str | None) -> pd.DataFrame:
        """The means that can be ranked, signed so that higher is better."""
        means = self.means(metric).dropna(how="all").dropna(axis=1)
        if means.empty:
            raise DataError(
                f"No algorithm has a {self._metric(metric)} for every data set. "
                "See `failures`, and leave out the data sets at fault."
            )
        means = means.clip(-_HUGE, _HUGE)
        return means if self._metric(metric) in self._higher_is_better else -means

    def _testable(self, metric: str | None, test: str, algorithms: int) -> pd.DataFrame:
        merits = self._merits(metric)
        if len(merits) < 2 or merits.shape[1] < algorithms:
            raise ArgumentError(
                f"{test} needs at least 2 data sets and {algorithms} algorithms that did not "
                f"fail, and the study has {len(merits)} and {merits.shape[1]}. Add some."
            )
        return merits


def assemble(trials: Sequence[tuple[Trial, Outcome]], metrics: Sequence[Metric]) -> Study:
    names = [metric.name for metric in metrics]
    rows = [
        (
            *(getattr(trial, key) for key in _KEYS),
            *(outcome.scores.get(name, np.nan) for name in names),
            outcome.error,
        )
        for trial, outcome in trials
    ]
    table = pd.DataFrame(rows, columns=[*_KEYS, *names, "error"])
    return Study(table, trials, [metric.name for metric in metrics if metric.higher_is_better])


def _columns(
    title: str, values: Array, targets: Sequence[Column], output: Output | None = None
) -> dict[str, Any]:
    """The columns of a frame for some values of an output: by default, of the targets."""
    output = output or plain_output(targets)
    names = output.names
    columns: list[Any] = by_target(values)
    if output.kind == "class":
        names = tuple(target.name for target in targets)
        pairs = zip(targets, columns, strict=True)
        columns = [pd.Index(list(target.levels)).take(codes) for target, codes in pairs]
    titles = [title] if values.ndim == 1 else [f"{title} {name}" for name in names]
    return dict(zip(titles, columns, strict=True))
