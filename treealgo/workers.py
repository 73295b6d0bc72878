"""A forest's trees on the workers of a joblib back end, such as a Dask cluster.

It lies outside `treealgo.sklearn`, so that a worker need not import scikit-learn.
"""

import io
import pickle
import pkgutil
from collections.abc import Sequence
from itertools import chain
from typing import Any

import cloudpickle
import joblib
import numpy as np
from attrs import evolve

from treealgo.arrays import Array
from treealgo.errors import PolicyError
from treealgo.forest import ForestPlan
from treealgo.model.arrays import NodeArrays
from treealgo.model.schema import Schema
from treealgo.model.tree import Tree, node_arrays, tree_of_arrays


def grow_on_workers(plan: ForestPlan, n_jobs: int | None, threads: int, verbose: int) -> list[Tree]:
    """Each worker gets one share of the groups, so that it receives and sorts the table once."""
    try:
        # As an array, it is scattered once by Dask, and mapped into memory by local processes.
        parcel = np.frombuffer(pickled(plan), np.uint8)
    except Exception as error:
        raise PolicyError(
            f"The algorithm cannot be sent to a worker ({error}). Use joblib's threading back end."
        ) from error
    groups = plan.groups
    count = min(len(groups), joblib.effective_n_jobs(n_jobs))
    shares = [
        groups[len(groups) * i // count : len(groups) * (i + 1) // count] for i in range(count)
    ]
    tasks = [joblib.delayed(_grow_share)(parcel, share, threads) for share in shares]
    grown = chain.from_iterable(joblib.Parallel(n_jobs, verbose=verbose, batch_size=1)(tasks))
    seeds = [plan.bagging.seeds[tree] for group in groups for tree in group]
    return [
        tree_of_arrays(arrays, schema, recipe, evolve(plan.algorithm, seed=seed))
        for (arrays, schema, recipe), seed in zip(grown, seeds, strict=True)
    ]


def _grow_share(
    parcel: Array, groups: Sequence[range], threads: int
) -> list[tuple[NodeArrays, Schema, str]]:
    """The parts of each tree. Its own pickle would build every node, and withhold some levels."""
    trees = pickle.loads(parcel.data).grow(groups, threads)
    return [(node_arrays(tree), tree.schema, tree.recipe) for tree in trees]


def pickled(value: Any) -> bytes:
    """A pickle that another process can open, although it holds functions from a script."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # SciPy's ufuncs name no module. Once a script has imported one, the C pickler can take
        # that script for its home, where no worker finds it.
        if isinstance(value, np.ufunc):
            home = pickle.whichmodule(value, value.__name__)  # type: ignore[attr-defined]
            return pkgutil.resolve_name, (f"{home}:{value.__name__}",)
        return super().reducer_override(value)
