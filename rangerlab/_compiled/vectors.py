"""Fixed-width SIMD vectors for kernels, and counts of bits.

numba widens small integers to 64 bits and leaves vectorising to chance. A `Vector` keeps its type
and width, and LLVM splits it into whatever registers the processor has, so results never depend on
the processor. A plain number beside a vector fills every lane. `a > b` sets all bits of the lanes
where it holds. Only that, `larger` and `convert` heed an integer's sign.

An intrinsic is called with the types of its arguments. It returns its signature, and a function
`lower` that writes its LLVM code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INDEX = ir.IntType(32)


def _bit_counter(emit: Callable[[Any, Any], Any]) -> Any:
    """An intrinsic from any integer, taken as 64 bits, to an int64."""

    def count(context: Any, word: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, context.cast(builder, args[0], word, types.uint64))

        return (types.int64(word), lower) if isinstance(word, types.Integer) else None

    return intrinsic(count)


trailing_zeros = _bit_counter(lambda builder, word: builder.cttz(word, cgutils.false_bit))
bit_length = _bit_counter(
    lambda builder, word: builder.sub(word.type(64), builder.ctlz(word, cgutils.false_bit))
)


class Vector(types.Type):
    """The numba type of `width` numbers of one `dtype`."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        self.is_real = isinstance(dtype, types.Float)
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """A value of the `given` type as a `vector`."""
    if isinstance(given, Vector):
        return value
    number = context.cast(builder, value, given, vector.dtype)
    empty = context.get_value_type(vector)(None)
    first = builder.insert_element(empty, number, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, vector.width)(None))


def _operator(function: Any, integer: Any, real: Any = None, signed: Any = None) -> None:
    """Teach numba a lane-by-lane function of two vectors, or of a vector and a number."""

    def typer(left, right):  # type: ignore[no-untyped-def]  # numba compares these signatures
        vectors = {side for side in (left, right) if isinstance(side, Vector)}
        return vectors.pop() if len(vectors) == 1 else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = signature.return_type
        left = _spread(context, builder, args[0], signature.args[0], vector)
        right = _spread(context, builder, args[1], signature.args[1], vector)
        if vector.is_real:
            return real(builder, left, right)
        emit = signed if signed and vector.dtype.signed else integer
        return emit(builder, left, right)

    type_callable(function)(lambda context: typer)
    for sides in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *sides)(lower)


_B = ir.IRBuilder
for _plain, _in_place, *_emitters in [
    (operator.add, operator.iadd, _B.add, _B.fadd),
    (operator.sub, operator.isub, _B.sub, _B.fsub),
    (operator.mul, operator.imul, _B.mul, _B.fmul),
    (operator.and_, operator.iand, _B.and_),
    (operator.or_, operator.ior, _B.or_),
    (operator.xor, operator.ixor, _B.xor),
    (operator.lshift, operator.ilshift, _B.shl),
    (operator.rshift, operator.irshift, _B.lshr),
]:
    _operator(_plain, *_emitters)
    _operator(_in_place, *_emitters)


def larger(left: Any, right: Any) -> Any:
    """In a kernel, the larger number in each lane."""


def smaller(left: Any, right: Any) -> Any:
    """In a kernel, the smaller unsigned integer in each lane."""


def _flag(compare: Any) -> Any:
    return lambda builder, a, b: builder.sext(compare(builder, ">", a, b), a.type)


def _pick(compare: Any, order: str = ">") -> Any:
    return lambda builder, a, b: builder.select(compare(builder, order, a, b), a, b)


_operator(operator.gt, _flag(_B.icmp_unsigned), signed=_flag(_B.icmp_signed))
_operator(larger, _pick(_B.icmp_unsigned), _pick(_B.fcmp_ordered), _pick(_B.icmp_signed))
_operator(smaller, _pick(_B.icmp_unsigned, "<"))


def _llvm(name: str) -> Any:
    """A `lower` that calls one of LLVM's own functions from vectors to a vector of that type."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        kind = ir.FunctionType(vector, [vector] * len(args))
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), args)

    return lower


@intrinsic
def popcount(context: Any, bits: Any) -> Any:
    """The number of set bits in each lane, or in an integer taken as 64 bits."""
    if isinstance(bits, Vector):
        return bits(bits), _llvm("ctpop")
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(*args)


@intrinsic
def reverse_bits(context: Any, vector: Any) -> Any:
    """Each lane with its bits in the opposite order."""
    return vector(vector), _llvm("bitreverse")


@intrinsic
def where(context: Any, test: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `test` is above zero, and `no` in the others.

    It takes plain integers too, so that one kernel can serve a game or a vector of games.
    """
    vector = next((side for side in (yes, no, test) if isinstance(side, Vector)), None)
    if vector is None:
        signature = types.int64(types.boolean, types.int64, types.int64)
        return signature, lambda context, builder, _, args: builder.select(*args)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compare = builder.fcmp_ordered if test.is_real else builder.icmp_unsigned
        return builder.select(
            compare(">", args[0], args[0].type(None)),
            _spread(context, builder, args[1], yes, vector),
            _spread(context, builder, args[2], no, vector),
        )

    return vector(test, yes, no), lower


@intrinsic
def convert(context: Any, vector: Any, dtype: Any) -> Any:
    """Lanes as a type such as `np.uint16`. Integers are cut, zero-extended or made floats."""
    result = Vector(dtype.instance_type, vector.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        change = builder.zext if result.dtype.bitwidth > vector.dtype.bitwidth else builder.trunc
        if result.is_real and not vector.is_real:
            change = builder.sitofp
        return change(args[0], context.get_value_type(result))

    return result(vector, dtype), lower


def _picked(builder: Any, vector: Any, places: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(places))(list(places)))


@intrinsic
def halves(context: Any, vector: Any) -> Any:
    """The low and the high halves of the lanes, as two vectors."""
    half = Vector(types.Integer.from_bitwidth(vector.dtype.bitwidth // 2, False), vector.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = 2 * vector.width
        both = builder.bitcast(args[0], ir.VectorType(ir.IntType(half.dtype.bitwidth), count))
        parts = [_picked(builder, both, range(first, count, 2)) for first in (0, 1)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(half, 2)(vector), lower


@intrinsic
def total(context: Any, vector: Any) -> Any:
    """The sum of the lanes, added by halves: one order, so one rounding, on every processor."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add = builder.fadd if vector.is_real else builder.add
        value = args[0]
        while half := value.type.count // 2:
            low = _picked(builder, value, range(half))
            high = _picked(builder, value, range(half, 2 * half))
            value = add(low, high)
        return builder.extract_element(value, _INDEX(0))

    return vector.dtype(vector), lower


@intrinsic
def set_lanes(context: Any, vector: Any) -> Any:
    """An int64 whose bit i says whether lane i is not zero. There are at most 64 lanes."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.width)), ir.IntType(64))

    return types.int64(vector), lower


@intrinsic
def lane(context: Any, vector: Any, place: Any) -> Any:
    """One lane of a vector."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return vector.dtype(vector, types.int64), lower


@intrinsic(prefer_literal=True)
def fill(context: Any, number: Any, width: Any) -> Any:
    """A vector with `number` in each of `width` lanes. The width is a constant power of two."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(number), width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], number, vector)

    return vector(number, width), lower


def _address(context: Any, builder: Any, array: Any, args: Any, kind: Any) -> Any:
    """A pointer to `kind`, at flat position args[1] of the array args[0]."""
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@intrinsic(prefer_literal=True)
def load(context: Any, array: Any, start: Any, width: Any) -> Any:
    """`width` items of a C-contiguous array from flat position `start`, unchecked."""
    if not isinstance(width, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args, context.get_value_type(vector))
        return builder.load(address, align=1)

    return vector(array, types.int64, width), lower


@intrinsic
def store(context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector to a C-contiguous array of its type from flat position `start`, unchecked."""
    if array.layout != "C" or array.dtype != vector.dtype or not array.mutable:
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args, args[2].type), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, vector), lower


@intrinsic
def prefetch(context: Any, array: Any, position: Any) -> Any:
    """Ask for an item's cache line ahead of its use. A position past the end is harmless."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args, ir.IntType(8))
        options = [_INDEX(0), _INDEX(3), _INDEX(1)]  # read, into every level, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *options])
        return context.get_dummy_value()

    return types.none(array, types.int64), lower
