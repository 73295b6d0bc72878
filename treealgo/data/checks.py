"""What a target, weights and features must be like to learn from."""

from typing import Literal, TypeAlias

import numpy as np

from treealgo.arrays import Floats
from treealgo.data.cells import Cells
from treealgo.data.kinds import cell_at, conform
from treealgo.errors import DataError
from treealgo.model.schema import Column

Task: TypeAlias = Literal["classification", "regression"]

MAX_CLASSES = 5_000
# Within this factor of 1, the squares and products that criteria take stay finite and distinct.
MAX_MAGNITUDE = 1e100


def refuse_gaps(cells: Cells, subject: str) -> None:
    if (gaps := cells.gaps()).any():
        raise DataError(
            f"{subject} is missing in row {int(gaps.argmax())} ({int(gaps.sum())} in all). "
            "Drop those rows, or fill them in."
        )


def check_weights(cells: Cells) -> Floats:
    refuse_gaps(cells, "weights")
    cells = conform(cells, Column("weights", "numeric"))
    weights = cells.values.astype(float)
    usable = (weights == 0) | ((weights >= 1 / MAX_MAGNITUDE) & (weights <= MAX_MAGNITUDE))
    if not usable.all():
        row = int(usable.argmin())
        raise DataError(
            f"weights holds {weights[row]} in row {row}. A weight is 0, or a positive number "
            f"between {1 / MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}."
        )
    if not weights.any():
        raise DataError("weights are all zero, from row 0 on. Give some row a positive weight.")
    return weights


def check_target(target: Cells, task: Task, weights: Floats) -> None:
    values = np.where(weights > 0, target.values, 0)
    if task == "classification":
        if not (whole := np.isfinite(values) & (values == values.round())).all():
            row = int(whole.argmin())
            raise DataError(
                f"y holds {values[row]} in row {row}, and the criterion expects classes. "
                "For a regression tree, use criterion='squared_error'. Otherwise make y text."
            )
        return
    if target.column.kind not in ("numeric", "boolean"):
        raise DataError(
            f"y holds {cell_at(target, 0)!r} in row 0, and a regression criterion needs numbers. "
            "Convert y, or use a criterion for classes, such as 'gini'."
        )
    size = np.abs(values.astype(float))
    if size.max() > MAX_MAGNITUDE or 0 < size.max() < 1 / MAX_MAGNITUDE:
        row = int(size.argmax())
        raise DataError(
            f"y holds {values[row]} in row {row}. Rescale y, so that its largest size lies "
            f"between {1 / MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}."
        )


def check_classes(column: Column) -> None:
    if (count := len(column.levels)) > MAX_CLASSES:
        raise DataError(
            f"y has {count} classes, and the limit is {MAX_CLASSES}. "
            "If it is a quantity, use criterion='squared_error'. Otherwise merge rare classes."
        )
