"""Growth as part of a larger program: threads, forks, interrupts, progress and first imports."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treealgo as ta
from tests.engine.processes import python
from treealgo.compiling import compiled
from treealgo.engine.histograms import sums_either_side
from treealgo.threads import WORTH_SHARING, Threads


def table(rows=20_000):
    random = np.random.default_rng(0)
    X = random.random((rows, 6))
    return X, (X[:, 0] + X[:, 1] + random.normal(0, 0.2, rows) > 1).astype(int)


def grown(threads=2):
    with compiled(True):
        return ta.grow(*table(), threads=threads)


def test_concurrent_calls_give_the_tree_of_a_single_one():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(grown, [1, 2, 3, 2])) == [grown(1)] * 4


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_worker_grows_after_its_parent_used_threads():
    tree = grown()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(grown).get(120) == tree


def test_no_thread_outlives_a_call():
    grown(3)
    assert not [each for each in threading.enumerate() if each.name.startswith("treealgo")]


def test_an_interrupt_passes_through_a_criterion_and_abandons_the_other_tasks():
    calls = []

    @ta.impurity
    def interrupted(p):
        if p.ndim == 3:
            calls.append(1)
            raise KeyboardInterrupt
        return 1 - p.max(-1)

    with compiled(True), pytest.raises(KeyboardInterrupt):
        ta.grow(*table(100_000), ta.cart(criterion=interrupted), threads=2)
    assert len(calls) <= 2


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="This system has no interval timers.")
def test_an_interrupt_during_a_compiled_kernel_stays_an_interrupt():
    arguments = np.ones((100_000, 5)), np.array([0, 100_000])

    def run_until_interrupted():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        while True:
            sums_either_side(*arguments)

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with compiled(True):
            sums_either_side(*arguments)
            for _ in range(5):
                with pytest.raises(KeyboardInterrupt):
                    run_until_interrupted()
    finally:
        signal.signal(signal.SIGVTALRM, previous)


def test_an_error_in_another_thread_reaches_the_caller():
    both = threading.Barrier(2, timeout=60)

    def task(number):
        both.wait()
        if threading.current_thread().name.startswith("treealgo"):
            raise ZeroDivisionError

    with Threads(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(task, [0, 1], WORTH_SHARING)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2"])
def test_a_senseless_thread_count_is_refused(threads):
    with pytest.raises(ta.ArgumentError, match="threads"):
        ta.grow(*table(10), threads=threads)


def test_progress_rises_to_the_whole_tree():
    reports = []
    tree = ta.grow(*table(300), progress=reports.append)
    settled = [report.settled for report in reports]
    assert settled == sorted(settled) and (settled[0], settled[-1]) == (0, 1)
    assert 0 < settled[len(settled) // 2] < 1
    assert (reports[-1].nodes, reports[-1].depth) == (len(list(ta.walk(tree))), ta.depth(tree))


def test_a_small_table_needs_neither_numba_nor_any_extra():
    loaded = python(
        "import sys, treealgo as ta\n"
        "tree = ta.grow({'x': list(range(200)), 'z': list('ab' * 100)}, [0, 1, 1, 0] * 50, 'c45')\n"
        "str(tree), ta.predict(tree, {'x': [3], 'z': ['a']}), ta.to_svg(tree)\n"
        "print({'numba', 'pandas', 'scipy', 'sklearn', 'hypothesis'} & set(sys.modules))",
        TREEALGO_COMPILE="",
    )
    assert loaded == "set()"
