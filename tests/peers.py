"""Marks for comparisons that an older peer fails through faults of its own."""

import pytest
import sklearn

_SCIKIT_LEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))

exact_scikit_learn = pytest.mark.skipif(
    _SCIKIT_LEARN < (1, 9),
    reason="Before 1.9, scikit-learn can miss the best split with gaps or weighted absolute error.",
)
