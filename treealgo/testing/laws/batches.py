"""Laws about the answers that policies give to a batch of nodes, candidates or rows."""

import numpy as np

from treealgo.contracts import Algorithm
from treealgo.errors import PolicyError
from treealgo.testing.laws.law import close, law
from treealgo.testing.laws.questions import questions
from treealgo.testing.table import Table

# About this many members of a batch are also asked about alone.
_ALONE = 4


@law
def batch_untouched(algorithm: Algorithm, table: Table) -> None:
    """A policy does not write to what it is shown."""
    try:
        for question in questions(algorithm, table):
            question.answer_all()  # Every array in a batch is read-only.
    except PolicyError as error:
        if "read-only" in str(error):  # Any other error is for `well_defined` to report.
            raise


@law
def well_defined(algorithm: Algorithm, table: Table) -> None:
    """There is one answer for each candidate or node, and never NaN, even if a class is absent."""
    for question in questions(algorithm, table):
        answer = question.answer_all()
        if answer.shape[:1] != (question.size,) or np.isnan(answer).any():
            raise AssertionError(
                f"{question.policy!r} answered {answer} to a batch of {question.size}."
            )


@law
def batch_independence(algorithm: Algorithm, table: Table) -> None:
    """The answer for a candidate, node or row does not depend on the others, or on its place."""
    for question in questions(algorithm, table):
        together = question.answer_all()
        largest = np.abs(together[np.isfinite(together)]).max(initial=0)
        backwards = np.arange(question.size)[::-1]
        alone = backwards[:: question.size // _ALONE + 1, None]
        for some in (backwards, *alone):
            apart = question.answer(some)
            scale = largest if question.scale is None else question.scale[some]
            if not close(apart, together[some], scale):
                raise AssertionError(
                    f"{question.policy!r} answered {together[some]} for numbers {some} of a batch "
                    f"of {question.size}, and {apart} when it was shown just those, in that order."
                )
