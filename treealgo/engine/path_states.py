"""Asking a `PathState` for the states of some roots, and of the children of some forks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Ints, groups, offsets, read_only, spans
from treealgo.contracts import Nodes, PathState
from treealgo.contracts.asking import SeveralTrees, ask_each, naming_errors
from treealgo.errors import PolicyError


class Families(NamedTuple):
    """Each of some forks tests a `feature`, and has `sizes` children, which follow one another.

    Each child has a `rank` among its siblings, in the order of the feature's values. After `refit`,
    a side of a cut may have no rows, and then no child has its rank.
    """

    feature: Ints
    sizes: Ints
    rank: Ints


def start_states(policy: PathState, roots: Nodes) -> Array:
    state = ask_each(policy.init, roots).copy()
    return _checked(policy, "init", state, (len(roots), *state.shape[1:]))


def hand_down(policy: PathState, children: Nodes, state: Array, families: Families) -> Array:
    """The state of each child, given the `state` of each fork."""
    first = offsets(families.sizes)[:-1]
    fork_of = np.arange(len(first)).repeat(families.sizes)
    lowest = np.lexsort([families.rank, fork_of])[first]
    branches = np.maximum(np.maximum.reduceat(families.rank, first) + 1, 2)

    def below(forks: Ints, nodes: Nodes) -> Iterator[tuple[Ints, Array]]:
        """The places and the states of the children of some forks, which are among the `nodes`."""
        for alike in groups(branches[forks]):
            some = forks[alike]
            child = spans(first[some], first[some] + families.sizes[some])
            cell = families.rank[child], some.searchsorted(fork_of[child])
            place = np.tile(lowest[some], (branches[some[0]], 1))  # It stands in for an empty side.
            place[cell] = child
            shown = [nodes.take(nodes._place.searchsorted(branch)) for branch in place]
            yield child, _update(policy, state[some], families.feature[some], shown)[cell]

    try:
        parts = list(below(np.arange(len(first)), children))
    except SeveralTrees:
        by_tree = zip(groups(children._tree[first]), children._by_tree(), strict=True)
        parts = [part for forks, (_, nodes) in by_tree for part in below(forks, nodes)]
    places, states = map(np.concatenate, zip(*parts, strict=True))
    in_order: Array = states[places.argsort()]
    return in_order


def _update(policy: PathState, state: Array, feature: Ints, children: list[Nodes]) -> Array:
    """The states below some forks, held to the contract: (branches, forks, ...)."""
    with naming_errors(policy):
        below = np.array(policy.update(read_only(state), read_only(feature), children))
    if below.ndim == state.ndim:
        _checked(policy, "update", below, state.shape)
        return below[None].repeat(len(children), 0)
    return _checked(policy, "update", below, (len(children), *state.shape))


def _checked(policy: PathState, method: str, state: Array, shape: tuple[int, ...]) -> Array:
    if state.shape != shape:
        raise PolicyError(
            f"The `{method}` of {policy!r} returned shape {state.shape}, where {shape} was due. "
            "`init` gives an entry for each root. `update` gives an array like the state that it "
            "was given, or a list with one for each branch."
        )
    return state
