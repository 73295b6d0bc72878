"""Trying the laws of a policy on generated tables."""

from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from typing import Any, TypedDict, Unpack

from hypothesis.strategies import SearchStrategy

from treealgo.contracts import Algorithm, Criterion, LeafModel, Pruner, Selector, Stop
from treealgo.contracts.algorithm import side_columns
from treealgo.errors import ArgumentError, suggest
from treealgo.testing import laws, strategies
from treealgo.testing.examples import drawn, is_telling
from treealgo.testing.hosts import hosts_for
from treealgo.testing.laws.law import PASSED, SKIPPED
from treealgo.testing.subjects import laws_for, policy_of
from treealgo.testing.table import Table
from treealgo.testing.trials import Trial

EXAMPLES = 60


class Options(TypedDict, total=False):
    """The keyword arguments of `checks`."""

    examples: int
    seed: int
    tables: SearchStrategy[Table] | None
    within: Algorithm | str | None
    skip: Collection[str]


def checks(
    policy: Any,
    *,
    examples: int = EXAMPLES,
    seed: int = 0,
    tables: SearchStrategy[Table] | None = None,
    within: Algorithm | str | None = None,
    skip: Collection[str] = (),
) -> dict[str, Callable[[], str]]:
    """Give the laws that a policy should obey, by name, as functions to call.

    Each tries its law on the same tables in every run. If it is broken, it raises an
    `AssertionError` that names the law and shows a minimal table. Otherwise it returns "passed", or
    "skipped: " and the reason why the law applied to none of the tables.

    - `policy` is an algorithm, one of its parts, a path state, or a registered name.
    - `examples` says how many tables to try, and `seed` says which.
    - `tables` is a strategy for them. By default they suit the criterion's task and side columns.
    - `within` is the algorithm to try a part in. By default there are several.
    - `skip` names the laws that are not meant to hold.

    >>> from treealgo.testing import checks
    >>> checks("gini", examples=5)["declared_concave"]()
    'passed'
    """
    policy = policy_of(policy)
    skipped = {skip} if isinstance(skip, str) else set(skip)
    for name in skipped.difference(laws.__all__):
        raise ArgumentError(f"skip names {name!r}, not a law. {suggest(name, laws.__all__)}")
    if not isinstance(examples, int) or examples < 1:
        raise ArgumentError(f"examples is {examples!r}. Give a whole number of at least 1.")
    if not isinstance(tables, SearchStrategy | None):
        raise ArgumentError(f"tables is {tables!r:.80}. Give a strategy: see `strategies.tables`.")
    hosts = hosts_for(policy, within, tables)
    if tables is None:
        algorithm = hosts[0].algorithm
        tables = _usual_tables(algorithm.criterion.statistic.task, side_columns(algorithm))
    wanted = [law for law in laws_for(policy) if law.__name__ not in skipped]
    trial = Trial(hosts, partial(drawn, _telling(tables), examples, seed))
    return {law.__name__: partial(trial.check, law) for law in wanted}


def check_criterion(criterion: Criterion | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that a criterion breaks.

    `criterion` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_criterion
    >>> check_criterion("gini", examples=2)["well_defined"]
    'passed'
    """
    __tracebackhide__ = True
    return _run(checks(Criterion.of(criterion), **options))


def check_stopping(rule: Stop | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that a stopping rule breaks.

    `rule` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_stopping
    >>> check_stopping("max_depth(2)", examples=2)["stopping_honoured"]
    'passed'
    """
    __tracebackhide__ = True
    return _run(checks(Stop.of(rule), **options))


def check_pruner(pruner: Pruner | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that a pruner breaks.

    `pruner` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_pruner
    >>> check_pruner("collapse", examples=2)["pruning_shrinks"]
    'passed'
    """
    __tracebackhide__ = True
    return _run(checks(Pruner.of(pruner), **options))


def check_leaf_model(leaf: LeafModel | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that a leaf model breaks.

    `leaf` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_leaf_model
    >>> check_leaf_model("laplace", examples=2)["weights_as_rows"]
    'passed'
    """
    __tracebackhide__ = True
    return _run(checks(LeafModel.of(leaf), **options))


def check_selector(selector: Selector | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that a selector breaks.

    `selector` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_selector
    >>> check_selector("subsample(1, seed=0)", examples=2)["shortlist_honoured"]
    'passed'
    """
    __tracebackhide__ = True
    return _run(checks(Selector.of(selector), **options))


def check_algorithm(algorithm: Algorithm | str, **options: Unpack[Options]) -> dict[str, str]:
    """Raise `AssertionError` at the first law that an algorithm breaks.

    `algorithm` may be a registered name, and `options` are those of `checks`. If no law is
    broken, it returns for each "passed", or "skipped: " and the reason.

    >>> from treealgo.testing import check_algorithm
    >>> check_algorithm("id3", examples=2)["pruning_shrinks"]
    'skipped: The algorithm has no pruner.'
    """
    __tracebackhide__ = True
    return _run(checks(Algorithm.of(algorithm), **options))


def suite(policy: Any, **options: Unpack[Options]) -> Callable[[str], None]:
    """Make a pytest test with a case for each law. `policy` and `options` are as for `checks`.

    The case of a law that does not apply is skipped, with the reason.

    >>> from treealgo.testing import suite
    >>> test_tsallis = suite("tsallis(q=3)")
    """
    import pytest

    found = checks(policy, **options)

    @pytest.mark.parametrize("law", found)
    def test(law: str) -> None:
        __tracebackhide__ = True
        if (outcome := found[law]()) != PASSED:
            pytest.skip(outcome.removeprefix(SKIPPED))

    return test


def _run(found: dict[str, Callable[[], str]]) -> dict[str, str]:
    __tracebackhide__ = True
    return {law: check() for law, check in found.items()}


@cache
def _usual_tables(task: Any, side: tuple[Any, ...]) -> SearchStrategy[Table]:
    return strategies.tables(task=task, side=side)


@lru_cache(maxsize=32)
def _telling(tables: SearchStrategy[Table]) -> SearchStrategy[Table]:
    return tables.filter(is_telling)
