"""Tests as arrays. The commonest, a float threshold, gets no object until one is asked for."""

from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, objects
from treealgo.model.conditions import COMPARISONS, Threshold
from treealgo.model.schema import EXACT_IN_FLOAT, Schema, feature_positions, numeric_features

# The entries of a node that has no test.
NO_TEST = {"feature": -1, "threshold": np.nan, "comparison": 0, "other_test": None}


@frozen(eq=False, kw_only=True)
class PackedTests:
    """Some tests, each of which reads the `feature` at a position in the schema.

    A *plain* test is a `Threshold` on a numeric feature, whose value is a float below the size at
    which floats skip integers. It is held as that `threshold`, and as the position of its
    `comparison` in `COMPARISONS`. Any other has a threshold of NaN, and is in `other_test`.
    """

    feature: Ints
    threshold: Floats
    comparison: Ints
    other_test: Array

    def tests(self, schema: Schema, chosen: Array | slice = slice(None)) -> list[Any]:
        """The chosen tests as objects, with `None` for a node that has no test."""
        columns = schema.features
        entries = zip(
            self.feature[chosen].tolist(),
            self.threshold[chosen].tolist(),
            self.comparison[chosen].tolist(),
            self.other_test[chosen].tolist(),
            strict=True,
        )
        return [
            Threshold(columns[feature].name, value, COMPARISONS[comparison])
            if value == value
            else other
            for feature, value, comparison, other in entries
        ]


def plain_thresholds(values: Array) -> Floats:
    """Of some thresholds, as floats or as objects, those that are plain, with NaN for the rest."""
    if values.dtype == object:
        values = np.array([each if type(each) is float else np.nan for each in values.tolist()])
    return np.where(np.abs(values) < EXACT_IN_FLOAT, values, np.nan)


def pack_tests(tests: list[Any], schema: Schema) -> PackedTests:
    """The reverse of `PackedTests.tests`."""
    positions = feature_positions(schema)
    numeric = numeric_features(schema)
    values = (
        test.value if type(test) is Threshold and test.feature in numeric else None
        for test in tests
    )
    threshold = plain_thresholds(objects(values))
    is_plain = ~np.isnan(threshold)
    other_test = objects(tests)
    comparison = np.zeros(len(tests), np.int8)
    comparison[is_plain] = [COMPARISONS.index(test.comparison) for test in other_test[is_plain]]
    other_test[is_plain] = None
    feature = np.array([positions.get(test.feature, -1) if test else -1 for test in tests])
    return PackedTests(
        feature=feature, threshold=threshold, comparison=comparison, other_test=other_test
    )
