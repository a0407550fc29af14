"""SIMD operations for kernels, on vectors of float32 lanes.

numba has no vector type, so this module adds one. Each operation is defined twice. A
NumPy function documents it and runs when the JIT is off. An ``_emit_*`` function
compiles it to LLVM's generic vector instructions, which work on any processor. Inside a
kernel, vectors also support ``+``, ``-``, ``*`` and ``/``.

A vector has `WIDTH` lanes. For long loops there are also wide vectors, of `WIDE` lanes.
They support only arithmetic, `clear_lane` and `store`, until `fold` sums them into a
narrow one.

This is the only module that depends on numba's internals. It is imported only for
fitting, so a stored model still predicts if those internals change.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

WIDTH = 8
# 16 if numba compiles for AVX-512. The last item of `magic_tuple` lists the features.
WIDE = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[-1] else 8
# The number of 16-bit integers that `mask_eq` compares at once.
MASK_WIDTH = 32

# The vector type, for annotations. With the JIT off, a vector is a NumPy array.
Lanes = np.ndarray

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(name=f"sktextsem.Lanes({width})")
        self.width = width


_LANES, _WIDE_LANES = _LanesType(WIDTH), _LanesType(WIDE)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), numba_type.width)
        super().__init__(manager, numba_type, floats)


def _compiles_to(result: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """Make kernels compile calls of the decorated function to the code of `emit`.

    `result` is the numba type that the function returns.
    """

    def check(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        for kind in a, b:
            if isinstance(kind, types.Array) and kind.layout != "C":
                raise TypingError(f"Lanes need a C-contiguous array; got {kind}.")
        return result

    def register(function: Any) -> Any:
        type_callable(function)(lambda _: check)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _address(context: Any, builder: Any, signature: Any, values: Any, span: int) -> Any:
    """Emit a pointer to ``array[index]``, where those are the first two arguments.

    If bounds checks are on, check the `span` elements that start there.
    """
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = context.cast(builder, values[1], index_type, types.intp)
    if context.enable_boundscheck and span:
        for end in index, builder.add(index, index.type(span - 1)):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(order))(order))


def _splat(builder: Any, value: Any, width: int) -> Any:
    """Generate LLVM code for a vector of `width` copies of a scalar."""
    zeros = ir.VectorType(value.type, width)(None)
    first = builder.insert_element(zeros, value, _INT(0))
    return _shuffle(builder, first, first, [0] * width)


def _emit_broadcast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[0], signature.args[0], types.float32)
    return _splat(builder, value, signature.return_type.width)


@_compiles_to(_LANES, _emit_broadcast)
def broadcast(value: Any) -> Any:
    """Return a vector with `value` in every lane."""
    return np.full(WIDTH, value, np.float32)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not isinstance(signature.args[0], types.Array):
        return _emit_broadcast(context, builder, signature, values)
    dtype, width = signature.args[0].dtype, signature.return_type.width
    vector = ir.VectorType(context.get_data_type(dtype), width)
    address = _address(context, builder, signature, values, width)
    loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    if dtype == types.float32:
        return loaded
    convert = builder.sitofp if dtype.signed else builder.uitofp
    return convert(loaded, ir.VectorType(ir.FloatType(), width))


@_compiles_to(_LANES, _emit_load)
def load(array: Any, index: Any) -> Any:
    """Load a vector from ``array[index:]``, which holds integers or float32.

    If `array` is a scalar, it is broadcast.
    """
    if np.ndim(array) == 0:
        return broadcast(array)
    return array[index : index + WIDTH].astype(np.float32)


@_compiles_to(_WIDE_LANES, _emit_load)
def load_wide(array: Any, index: Any) -> Any:
    """Load a wide vector, as `load` does a narrow one."""
    return np.concatenate([load(array, index + i) for i in range(0, WIDE, WIDTH)])


def _emit_fold(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    parts = ([*range(i, i + WIDTH)] for i in range(0, WIDE, WIDTH))
    (wide,) = values
    return reduce(builder.fadd, (_shuffle(builder, wide, wide, o) for o in parts))


@_compiles_to(_LANES, _emit_fold)
def fold(wide: Lanes) -> Lanes:
    """Return a narrow vector whose lane j is the sum of lanes j, j + 8, ..."""
    return wide.reshape(-1, WIDTH).sum(axis=0)


def _emit_clear_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first, number = (
        _splat(builder, context.cast(builder, value, kind, types.int32), WIDE)
        for value, kind in zip(values[1:], signature.args[1:])
    )
    numbers = builder.add(first, first.type([*range(WIDE)]))
    is_cleared = builder.icmp_signed("==", numbers, number)
    return builder.select(is_cleared, values[0].type(None), values[0])


@_compiles_to(_WIDE_LANES, _emit_clear_lane)
def clear_lane(wide: Lanes, first: int, number: int) -> Lanes:
    """Return the vector with lane ``number - first`` set to zero.

    If that index is outside the vector, no lane changes.
    """
    return np.where(first + np.arange(WIDE) == number, np.float32(0), wide)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, width = signature.args[0].dtype, signature.args[2].width
    vector = ir.VectorType(context.get_data_type(dtype), width)
    lanes = values[2] if dtype == types.float32 else builder.fptosi(values[2], vector)
    address = _address(context, builder, signature, values, width)
    builder.store(lanes, builder.bitcast(address, vector.as_pointer()), align=4)
    return context.get_dummy_value()


@_compiles_to(types.none, _emit_store)
def store(array: Any, index: Any, lanes: Any) -> None:
    """Store a vector to ``array[index:]``, which holds integers or float32."""
    array[index : index + len(lanes)] = lanes


def _emit_load_transposed(
    context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    array, index, stride = values
    half = ir.VectorType(ir.FloatType(), WIDTH // 2)

    def load_half(row: int, column: int) -> Any:
        at = builder.add(builder.mul(stride, stride.type(row)), index.type(column))
        arguments = array, builder.add(index, at)
        address = _address(context, builder, signature, arguments, WIDTH // 2)
        return builder.load(builder.bitcast(address, half.as_pointer()), align=4)

    columns = []
    # Transpose two 4 by 4 blocks at once, one in each half of the vectors, because
    # shuffles that cross between the halves are slow.
    for k in 0, 4:
        a, b, c, d = (
            _shuffle(builder, load_half(i, k), load_half(i + 4, k), [*range(WIDTH)])
            for i in range(4)
        )
        for interleave in [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]:
            ab, cd = (
                _shuffle(builder, a, b, interleave),
                _shuffle(builder, c, d, interleave),
            )
            for pairs in [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]:
                columns.append(_shuffle(builder, ab, cd, pairs))
    return context.make_tuple(builder, signature.return_type, columns)


@_compiles_to(types.UniTuple(_LANES, WIDTH), _emit_load_transposed)
def load_transposed(array: Any, index: Any, stride: Any) -> Any:
    """Load an 8 by 8 float32 matrix, and return its columns as vectors.

    Row i starts at ``array[index + i * stride]``.
    """
    return tuple(array[index + k :: stride][:WIDTH].copy() for k in range(WIDTH))


def _emit_gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Scalar loads, because hardware gather instructions are slower on many processors.
    (table, indices, index), kinds = values, signature.args
    index, lanes = context.cast(builder, index, kinds[2], types.intp), _FLOATS(None)
    of_index = types.none(kinds[1], types.intp)
    of_table = types.none(kinds[0], kinds[1].dtype)
    for lane in range(WIDTH):
        at = builder.add(index, index.type(lane))
        place = builder.load(_address(context, builder, of_index, (indices, at), 1))
        value = builder.load(_address(context, builder, of_table, (table, place), 1))
        lanes = builder.insert_element(lanes, value, _INT(lane))
    return lanes


@_compiles_to(_LANES, _emit_gather)
def gather(table: np.ndarray, indices: np.ndarray, index: int) -> Lanes:
    """Load the float32 values ``table[indices[index : index + WIDTH]]``."""
    return table[indices[index : index + WIDTH]]


def _emit_load_scalar(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not isinstance(signature.args[0], types.Array):
        return values[0]
    return builder.load(_address(context, builder, signature, values, 1))


@_compiles_to(types.float32, _emit_load_scalar)
def load_scalar(array: Any, index: Any) -> Any:
    """Load one float32. If `array` is a scalar, return it."""
    return array[index] if np.ndim(array) else array


def _emit_stack_array(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.return_type)(context, builder)
    data, step = builder.alloca(ir.FloatType(), values[0]), values[0].type(4)
    data.align = 4 * WIDE
    populate_array(array, data, list(values), [step], step, meminfo=None)
    return array._getvalue()


@_compiles_to(types.float32[::1], _emit_stack_array)
def stack_array(size: int) -> Any:
    """Allocate a small float32 array on the stack, aligned for wide vectors.

    The compiler can keep its values in registers.
    """
    return np.empty(size, np.float32)


def _emit_select_le(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    a, b, then, otherwise = values
    return builder.select(builder.fcmp_ordered("<=", a, b), then, otherwise)


@_compiles_to(_LANES, _emit_select_le)
def select_le(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Take `then` in the lanes where ``a <= b``, and `otherwise` in the rest."""
    return np.where(a <= b, then, otherwise)


def _emit_mask_le(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", *values), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


@_compiles_to(types.int64, _emit_mask_le)
def mask_le(a: Any, b: Any) -> int:
    """Return a bit mask of the lanes where ``a <= b``. Bit 0 is the first lane."""
    return int(np.packbits(a <= b, bitorder="little")[0])


def _emit_mask_eq(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(ir.IntType(16), MASK_WIDTH)
    address = _address(context, builder, signature, values, MASK_WIDTH)
    loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=2)
    value = context.cast(builder, values[2], signature.args[2], types.uint16)
    equal = builder.icmp_unsigned("==", loaded, _splat(builder, value, MASK_WIDTH))
    return builder.zext(builder.bitcast(equal, ir.IntType(MASK_WIDTH)), ir.IntType(64))


@_compiles_to(types.int64, _emit_mask_eq)
def mask_eq(array: np.ndarray, index: int, value: int) -> int:
    """Return a bit mask of where ``array[index : index + MASK_WIDTH] == value``.

    The array holds 16-bit integers.
    """
    equal = array[index : index + MASK_WIDTH] == value
    return int.from_bytes(np.packbits(equal, bitorder="little").tobytes(), "little")


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], cgutils.true_bit)


@_compiles_to(types.int64, _emit_lowest_bit)
def lowest_bit(bits: int) -> int:
    """Return the position of the lowest set bit. `bits` must not be zero."""
    return int(bits & -bits).bit_length() - 1


def _emit_reduce_min(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    least = values[0]
    for step in 4, 2, 1:
        other = _shuffle(builder, least, least, [i | step for i in range(WIDTH)])
        least = builder.select(builder.fcmp_ordered("<", least, other), least, other)
    return builder.extract_element(least, _INT(0))


@_compiles_to(types.float32, _emit_reduce_min)
def reduce_min(lanes: Any) -> Any:
    """Return the minimum over the lanes."""
    return lanes.min()


def _emit_reduce_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sums = values[0]
    for half in 4, 2, 1:
        low, high = ([*range(at, at + half)] for at in (0, half))
        sums = builder.fadd(*(_shuffle(builder, sums, sums, o) for o in (low, high)))
    return builder.extract_element(sums, _INT(0))


@_compiles_to(types.float32, _emit_reduce_add)
def reduce_add(lanes: Lanes) -> float:
    """Return the sum of the lanes, added pairwise as the compiled code does."""
    return lanes.reshape(2, 2, 2).sum(axis=0).sum(axis=0).sum()


# For each step of a parallel prefix sum, the index of the lane to add to each lane.
# Index 8 selects a zero.
_PREFIX_SUM_SHUFFLES = (
    [8, 0, 1, 2, 8, 4, 5, 6],
    [8, 8, 0, 1, 8, 8, 4, 5],
    [8, 8, 8, 8, 3, 3, 3, 3],
)


def _emit_prefix_sum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sums = values[0]
    for order in _PREFIX_SUM_SHUFFLES:
        sums = builder.fadd(sums, _shuffle(builder, sums, _FLOATS(None), order))
    return sums


@_compiles_to(_LANES, _emit_prefix_sum)
def prefix_sum(lanes: Lanes) -> Lanes:
    """Return the cumulative sum over the lanes."""
    for order in _PREFIX_SUM_SHUFFLES:
        lanes = lanes + np.append(lanes, np.float32(0))[order]
    return lanes


def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, 0)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = _INT(0), _INT(3), _INT(1)
    builder.call(
        function, [builder.bitcast(address, cgutils.voidptr_t), read, keep, data]
    )
    return context.get_dummy_value()


@_compiles_to(types.none, _emit_prefetch)
def prefetch(array: Any, index: Any) -> None:
    """Hint that ``array.flat[index]`` will be read soon. Any index is safe."""


def _define_operator(operation: Any, instruction: str) -> None:
    type_callable(operation)(
        lambda _: lambda a, b: a if a == b and isinstance(a, _LanesType) else None
    )
    lower_builtin(operation, _LanesType, _LanesType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(
            *values, flags=["contract"]
        )
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def aligned_zeros(n_rows: int, n_columns: int, dtype: Any) -> np.ndarray:
    """Allocate zeros aligned to a cache line, with rows padded to wide vectors."""
    shape = n_rows, -(-n_columns // WIDE) * WIDE
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)
