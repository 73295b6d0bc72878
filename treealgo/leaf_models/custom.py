"""A leaf model from plain NumPy functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, overload

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import LeafModel, Nodes, Rows, frozen_value
from treealgo.contracts.policy import FromFunction
from treealgo.errors import ArgumentError
from treealgo.model.schema import Name, Value

Function = Callable[..., Any]


@frozen(getstate_setstate=False)
class FunctionLeafModel(FromFunction, LeafModel):
    decorator = "leaf_model"
    _loss: Function | None = field(default=None)
    _outputs: tuple[Value, ...] = field(default=(), converter=frozen_value)
    raw: bool = False
    side: tuple[Name, ...] = ()

    @_loss.validator
    def _check_loss(self, attribute: object, value: object) -> None:
        if not (value is None or callable(value)):
            raise ArgumentError(
                f"{self!r} got loss={value!r:.80}. Give a function of (rows, value), such as "
                "`ta.leaf_models.mean().loss` or `ta.leaf_models.majority(loss='brier').loss`."
            )

    def value(self, nodes: Nodes) -> Floats:
        return np.asarray(self.function(nodes))

    def loss(self, rows: Rows, value: Floats) -> Floats:
        assert self._loss is not None
        return np.asarray(self._loss(rows, value))

    def outputs(self, rows: Rows) -> Sequence[Value]:
        return self._outputs

    @property
    def _has_loss(self) -> bool:
        return self._loss is not None

    @property
    def _name(self) -> str:
        return repr(self).removeprefix("leaf_model(").removesuffix(")")


@overload
def leaf_model(function: Function, /, **declared: Any) -> LeafModel: ...
@overload
def leaf_model(**declared: Any) -> Callable[[Function], LeafModel]: ...
def leaf_model(
    function: Function | None = None,
    /,
    *,
    loss: Function | None = None,
    outputs: Sequence[Value] = (),
    raw: bool = False,
    side: Name | Sequence[Name] = (),
    **unknown: Any,
) -> Any:
    """Make a leaf model from a function that gives each of some nodes its value.

    - `function`: it takes `Nodes`, and returns a number for each, a vector for each, or a
      probability for each class.
    - `loss`: a function of `Rows` and of the value that each row gets, which returns a cost for
      each row. Pruners need it. Without it, class probabilities are judged by misclassification.
    - `outputs`: a name for each entry of a vector.
    - `raw`: whether the function calls `nodes.raw()`.
    - `side`: the names of any columns that it reads with `rows.side`, besides the criterion's.

    >>> @ta.leaf_model(loss=lambda rows, value: (rows.y - value) ** 2)
    ... def ridge(nodes):
    ...     return nodes.mean * nodes.weight / (nodes.weight + 1)
    >>> tree = ta.grow({"x": [1, 2]}, [4, 8], ta.cart(criterion="squared_error", leaf=ridge))
    >>> ta.predict(tree, {"x": [1, 2]}).tolist()
    [2.0, 4.0]
    """
    if unknown:
        raise ArgumentError(
            f"A leaf model cannot declare {next(iter(unknown))!r}. "
            "Choose from: loss, outputs, raw and side."
        )
    names = (side,) if isinstance(side, str | int) else tuple(side)
    make = partial(FunctionLeafModel, loss=loss, outputs=outputs, raw=raw, side=names)
    return make if function is None else make(function)
