"""Eight floats at a time, for kernels.

Each operation is a NumPy function, which says what it means and runs when the JIT
is off, and a translation into LLVM's generic vectors, which compile for any
processor. Inside a kernel, lanes also take ``+``, ``-``, ``*`` and ``/``.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="sktextsem.Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def compiles_to(result: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """Have kernels replace calls of a function by the code that `emit` writes."""

    def register(function: Any) -> Any:
        type_callable(function)(lambda _: lambda a, b=None, c=None, d=None: result)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _address(
    context: Any, builder: Any, signature: Any, values: Any, span: int, down: int = 0
) -> Any:
    """Point at ``table[row + down, column]``, of the first three arguments."""
    table_type = signature.args[0]
    table = context.make_array(table_type)(context, builder, values[0])
    row, column = (
        context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)
    )
    row = builder.add(row, row.type(down))
    if context.enable_boundscheck and span:
        n_rows, n_columns = cgutils.unpack_tuple(builder, table.shape)
        last = builder.add(column, column.type(span - 1))
        for index, size in (row, n_rows), (column, n_columns), (last, n_columns):
            cgutils.do_boundscheck(context, builder, index, size)
    return cgutils.get_item_pointer(context, builder, table_type, table, [row, column])


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(order))(order))


def _emit_fill(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[0], signature.args[0], types.float32)
    first = builder.insert_element(_FLOATS(None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * WIDTH)


@compiles_to(_LANES, _emit_fill)
def fill(value: Any) -> Any:
    """Put one number in every lane."""
    return np.full(WIDTH, value, np.float32)


def _emit_load(
    context: Any, builder: Any, signature: Any, values: Any, down: int = 0
) -> Any:
    if not isinstance(signature.args[0], types.Array):
        return _emit_fill(context, builder, signature, values)
    dtype = signature.args[0].dtype
    vector = ir.VectorType(context.get_data_type(dtype), WIDTH)
    address = _address(context, builder, signature, values, WIDTH, down)
    loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
    return loaded if dtype == types.float32 else builder.sitofp(loaded, _FLOATS)


@compiles_to(_LANES, _emit_load)
def load(table: Any, row: Any, column: Any) -> Any:
    """Read along a row of int32 or float32. A number stands for a table of itself."""
    if np.ndim(table) == 0:
        return fill(table)
    return table[row, column : column + WIDTH].astype(np.float32)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype = signature.args[0].dtype
    vector = ir.VectorType(context.get_data_type(dtype), WIDTH)
    lanes = values[3] if dtype == types.float32 else builder.fptosi(values[3], vector)
    address = _address(context, builder, signature, values, WIDTH)
    builder.store(lanes, builder.bitcast(address, vector.as_pointer()), align=4)
    return context.get_dummy_value()


@compiles_to(types.none, _emit_store)
def store(table: Any, row: Any, column: Any, lanes: Any) -> None:
    """Write along a row of int32 or float32."""
    table[row, column : column + WIDTH] = lanes


def _emit_load_columns(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = [_emit_load(context, builder, signature, values, i) for i in range(WIDTH)]
    columns = []
    # Two 4 by 4 transposes side by side, as shuffles across halves are slow.
    for half in [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]:
        a, b, c, d = (_shuffle(builder, rows[i], rows[i + 4], half) for i in range(4))
        for weave in [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]:
            ab, cd = _shuffle(builder, a, b, weave), _shuffle(builder, c, d, weave)
            for pairs in [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]:
                columns.append(_shuffle(builder, ab, cd, pairs))
    return context.make_tuple(builder, signature.return_type, columns)


@compiles_to(types.UniTuple(_LANES, WIDTH), _emit_load_columns)
def load_columns(table: Any, row: Any, column: Any) -> Any:
    """Read the eight columns of the square whose corner is given."""
    square = table[row : row + WIDTH, column : column + WIDTH]
    return tuple(square.T.astype(np.float32))


def _emit_choose(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    a, b, then, otherwise = values
    return builder.select(builder.fcmp_ordered("<=", a, b), then, otherwise)


@compiles_to(_LANES, _emit_choose)
def if_at_most(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Take `then` in the lanes where ``a <= b``, and `otherwise` in the rest."""
    return np.where(a <= b, then, otherwise)


def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, 0)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = _INT(0), _INT(3), _INT(1)
    builder.call(
        function, [builder.bitcast(address, cgutils.voidptr_t), read, keep, data]
    )
    return context.get_dummy_value()


@compiles_to(types.none, _emit_prefetch)
def prefetch(table: Any, row: Any, column: Any) -> None:
    """Ask for a cell to be brought into the cache. It need not exist."""


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if a == b == _LANES else None)
    lower_builtin(operation, _LanesType, _LanesType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(
            *values, flags=["contract"]
        )
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def aligned_zeros(n_rows: int, n_columns: int, dtype: Any) -> np.ndarray:
    """Make a table that starts on a cache line, its rows padded to whole lanes."""
    shape = n_rows, -(-n_columns // WIDTH) * WIDTH
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)
