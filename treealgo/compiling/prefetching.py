"""Teaches numba what `prefetch` is."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from treealgo.compiling import prefetch

_BYTES, _FLAG = ir.IntType(8).as_pointer(), ir.IntType(32)
_READ, _INTO_EVERY_CACHE, _DATA = _FLAG(0), _FLAG(3), _FLAG(1)


def _returns_nothing(context: Any) -> Any:
    return lambda array, row: types.none


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, _BYTES), [offset])
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, _FLAG, _FLAG, _FLAG])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, _READ, _INTO_EVERY_CACHE, _DATA])
    return context.get_dummy_value()


type_callable(prefetch)(_returns_nothing)
lower_builtin(prefetch, types.Array, types.Integer)(_emit)
