"""A process forks while another of its threads is at work, and the child grows a tree."""

import os

import pytest

from tests.engine.processes import python

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")

# A thread dawdles at one moment of its work, and the main thread forks just then.
FORK = """
import os, signal, sys, threading, time
import treealgo as ta

def grow():
    return ta.grow({{"x": [1, 2, 3, 4]}}, list("aabb")).root.test.value

def dawdle(event, arguments):
    if not reached.is_set() and event == {event!r} and {word!r} in str(arguments[0]):
        reached.set()
        time.sleep(0.2)

reached = threading.Event()
sys.addaudithook(dawdle)
threading.Thread(target=lambda: {work}).start()
assert reached.wait(100)
if not os.fork():
    signal.alarm(100)
    os._exit(grow() != 2.5)
print(os.wait()[1])
"""


@pytest.mark.parametrize(
    ("work", "event", "word"),
    [
        ("grow()", "import", "numba.core.types"),
        ("grow()", "open", ".nbi"),
        ("__import__('numba')", "import", "numba.core.types"),
    ],
    ids=["we load numba", "numba compiles", "the program loads numba"],
)
def test_a_child_grows_a_tree_though_another_thread_was_in_numba(work, event, word):
    code = FORK.format(work=work, event=event, word=word)
    assert python(code, TREEALGO_COMPILE="always") == "0"


def test_a_small_first_tree_imports_nothing_that_a_fork_could_interrupt():
    imported = python(
        "import sys, treealgo as ta\n"
        "before = set(sys.modules)\n"
        "ta.grow({'x': [1, 2, 3, 4], 'z': list('abab')}, list('aabb'), 'c45')\n"
        "print(sorted(set(sys.modules) - before))",
        TREEALGO_COMPILE="",
    )
    assert imported == "[]"
