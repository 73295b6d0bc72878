"""Growing and predicting on Dask frames. The work goes to the current `Client`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import evolve

from treealgo.contracts import Algorithm
from treealgo.data.arguments import is_name
from treealgo.data.kinds import KindChoice
from treealgo.data.tables import read_table
from treealgo.engine.binned.binning import DEFAULT_BINS
from treealgo.engine.progress import Progress
from treealgo.engine.table import ShardedSet
from treealgo.errors import ArgumentError, needs_extra
from treealgo.growth import grow_trees
from treealgo.model.forest import Forest, read_by_any_tree
from treealgo.model.schema import Column, Name
from treealgo.model.targets import output_names
from treealgo.model.tree import Tree
from treealgo.prediction.predict import predict as predict_rows
from treealgo.splitters import random_cuts, threshold

with needs_extra("dask"):
    import dask.dataframe as dd
    import pandas as pd
    import pyarrow as pa
    from dask.delayed import delayed

    from treealgo.dask.reading import read_frame

__all__ = ["grow", "predict"]


def grow(
    X: dd.DataFrame,
    y: Name | Sequence[str],
    algorithm: Algorithm | str = "cart",
    *,
    weights: Name | None = None,
    kinds: Mapping[Name, KindChoice] | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Tree:
    """As `treealgo.grow`, for a Dask frame. `y` and `weights` name columns of it.

    For several targets, `y` is a list of names. The tree is the one that a single machine grows
    with the same `max_bins`, which is 255 if the algorithm sets none. Workers keep the rows, and
    only sums come to the client, unless the leaf model reads raw rows. Their targets, weights and
    side columns then come too.
    """
    algorithm = _on_bins(Algorithm.of(algorithm))
    _require_frame(X, "grow")
    targets = _target_names(y)
    if weights is not None:
        _require_name("weights", weights)
    samples, schema = read_frame(X, targets, algorithm, weights, kinds)
    table = ShardedSet(samples, [schema], may_have_light_rows=weights is not None)
    (tree,) = grow_trees(table, algorithm, progress=progress)
    return tree


def predict(tree: Tree | Forest, X: dd.DataFrame) -> dd.Series | dd.DataFrame:
    """As `treealgo.predict`, but lazy: a series with the index and the partitions of `X`.

    For a vector or several targets it is a frame, with a column for each entry or target.
    """
    _require_frame(X, "predict")
    meta = _predict_partition(X._meta, tree)  # An absent column is an error now, not on a worker.
    tested = read_by_any_tree(tree)
    features = X[[column.name for column in tree.schema.features if column.name in tested]]
    predictions: dd.Series | dd.DataFrame = features.map_partitions(
        _predict_partition, delayed(tree, traverse=False), meta=meta
    )
    return predictions


def _predict_partition(
    partition: pd.DataFrame, tree: Tree | Forest
) -> "pd.Series[Any] | pd.DataFrame":
    values = predict_rows(tree, evolve(read_table(partition), is_partition=True), threads=1)
    schema = tree.schema
    types = list(map(_label_type, schema.targets)) if schema.output.kind == "class" else None
    if not (names := output_names(schema)):
        return pd.Series(values, partition.index, types[0] if types else float, schema.target.name)
    frame = pd.DataFrame(values, partition.index, pd.Index(names), values.dtype)
    return frame.astype(dict(zip(names, types, strict=True))) if types else frame


def _label_type(target: Column) -> Any:
    """A type that says what the labels are. Dask cannot save a column of `object`."""
    if target.holds_text:
        return pd.StringDtype("pyarrow")
    if isinstance(target.levels[0], int | float):
        return pd.Series(target.levels).dtype
    return pd.ArrowDtype(pa.array(target.levels).type)


def _on_bins(algorithm: Algorithm) -> Algorithm:
    """The algorithm as it will run, unless some part of it needs rows on the client."""
    if algorithm.criterion.raw:
        raise ArgumentError(
            f"{algorithm.criterion!r} needs raw rows, and on Dask only sums leave the workers. "
            "Use a criterion on sums, such as squared_error or gini."
        )
    for pruner in algorithm.prune:
        if pruner.needs_rows:
            raise ArgumentError(
                f"{pruner!r} needs rows, and on Dask only sums leave the workers. Use a pruner "
                "that reads just the tree: cost_complexity(alpha), or error-based pruning without "
                "raising, as in c45(subtree_raising=False). Or grow with prune=None, and then "
                "give `treealgo.prune` reduced_error and held-out rows that fit in memory."
            )
    numeric = algorithm.numeric
    if isinstance(numeric, threshold | random_cuts) and numeric.max_bins is None:
        return evolve(algorithm, numeric=evolve(numeric, max_bins=DEFAULT_BINS))
    return algorithm


def _require_frame(X: object, function: str) -> None:
    if not isinstance(X, dd.DataFrame):
        raise ArgumentError(
            f"X is a {type(X).__module__.partition('.')[0]} {type(X).__name__}, not a Dask frame. "
            f"For a table in memory, use `treealgo.{function}`."
        )


def _target_names(y: Any) -> list[Name]:
    is_list = isinstance(y, list | tuple) and len(y) > 0
    if is_list and all(isinstance(name, str) for name in y):
        if len(set(y)) < len(y):
            raise ArgumentError(f"y is {y!r:.80}, which has repeats. Name each target once.")
        return list(y)
    _require_name("y", y)
    return [y]


def _require_name(argument: str, value: object) -> None:
    if not is_name(value):
        raise ArgumentError(
            f"{argument} is a {type(value).__name__}. On Dask it must be the name of a column: "
            "add it to the frame with `assign`."
        )
