"""Fixed-width SIMD vectors for kernels.

numba widens small integers to 64 bits and leaves vectorising to chance. A `Vector` keeps its type
and width, and LLVM splits it into whatever registers the processor has, so results never depend on
the processor. Integer lanes are unsigned. A plain number beside a vector fills every lane.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INDEX = ir.IntType(32)
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDE_REGISTERS = "+avx512f" in _FEATURES


class Vector(types.Type):
    """The numba type of `width` numbers of one `dtype`."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = context.get_value_type(vector)(None)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, vector.dtype), _INDEX(0)
    )
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, vector.width)(None))


def _call(builder: Any, name: str, *args: Any) -> Any:
    """Call an LLVM intrinsic whose result has the type of its first argument."""
    kind = args[0].type
    signature = ir.FunctionType(kind, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _operator(function: Any, integer: Any, real: Any = None) -> None:
    """Teach numba a lane-by-lane function of two vectors, or of a vector and a number."""

    def typer(left, right):  # type: ignore[no-untyped-def]  # numba compares these signatures
        vectors = {side for side in (left, right) if isinstance(side, Vector)}
        return vectors.pop() if len(vectors) == 1 else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = signature.return_type
        sides = zip(args, signature.args, strict=True)
        emit = real if isinstance(vector.dtype, types.Float) else integer
        return emit(builder, *(_spread(context, builder, *side, vector) for side in sides))

    type_callable(function)(lambda context: typer)
    for sides in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *sides)(lower)


def _comparison(sign: str) -> Any:
    return lambda builder, a, b: builder.sext(builder.icmp_unsigned(sign, a, b), a.type)


_B = ir.IRBuilder
for _name, _emitters in {
    "add": (_B.add, _B.fadd),
    "sub": (_B.sub, _B.fsub),
    "mul": (_B.mul, _B.fmul),
    "and_": (_B.and_,),
    "or_": (_B.or_,),
    "xor": (_B.xor,),
    "lshift": (_B.shl,),
    "rshift": (_B.lshr,),
}.items():
    _operator(getattr(operator, _name), *_emitters)
    _operator(getattr(operator, "i" + _name.rstrip("_")), *_emitters)
_operator(operator.gt, _comparison(">"))  # all ones where it holds, and zero elsewhere


@intrinsic
def where(context: Any, test: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `test` is above zero, and `no` in the others."""
    vector = next((side for side in (yes, no) if isinstance(side, Vector)), test)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real = isinstance(test.dtype, types.Float)
        compare = builder.fcmp_ordered if real else builder.icmp_unsigned
        sides = (
            _spread(context, builder, *side, vector) for side in ((args[1], yes), (args[2], no))
        )
        return builder.select(compare(">", args[0], args[0].type(None)), *sides)

    return vector(test, yes, no), lower


@intrinsic
def larger(context: Any, left: Any, right: Any) -> Any:
    """The larger integer in each lane."""
    return left(left, right), lambda _, builder, __, args: _call(builder, "umax", *args)


@intrinsic
def count_bits(context: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""
    return vector(vector), lambda _, builder, __, args: _call(builder, "ctpop", *args)


@intrinsic
def reverse_bits(context: Any, vector: Any) -> Any:
    """Each lane with its bits in the opposite order."""
    return vector(vector), lambda _, builder, __, args: _call(builder, "bitreverse", *args)


@intrinsic
def convert(context: Any, vector: Any, dtype: Any) -> Any:
    """Integer lanes cut or zero-extended to another integer type, such as `np.uint16`."""
    result = Vector(dtype.instance_type, vector.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        resize = builder.zext if result.dtype.bitwidth > vector.dtype.bitwidth else builder.trunc
        return resize(args[0], context.get_value_type(result))

    return result(vector, dtype), lower


@intrinsic
def total(context: Any, vector: Any) -> Any:
    """The sum of the lanes, added by halves: one order, so one rounding, on every processor."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add
        value = args[0]
        while half := value.type.count // 2:
            picks = (ir.VectorType(_INDEX, half)(list(range(k, k + half))) for k in (0, half))
            value = add(*[builder.shuffle_vector(value, value, pick) for pick in picks])
        return builder.extract_element(value, _INDEX(0))

    return vector.dtype(vector), lower


@intrinsic
def any_lane(context: Any, vector: Any) -> Any:
    """Whether any lane is not zero."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags, word = (
            builder.icmp_unsigned("!=", args[0], args[0].type(None)),
            ir.IntType(vector.width),
        )
        return builder.icmp_unsigned("!=", builder.bitcast(flags, word), word(0))

    return types.boolean(vector), lower


@intrinsic(prefer_literal=True)
def fill(context: Any, number: Any, width: Any) -> Any:
    """A vector with `number` in each of `width` lanes. The width is a constant power of two."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(number), width.literal_value)
    return vector(number, width), lambda c, b, _, args: _spread(c, b, args[0], number, vector)


def _address(context: Any, builder: Any, array: Any, args: Any, vector: Vector) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(
        builder.gep(data, [args[1]]), context.get_value_type(vector).as_pointer()
    )


@intrinsic(prefer_literal=True)
def load(context: Any, array: Any, start: Any, width: Any) -> Any:
    """`width` items of a C-contiguous array from flat position `start`, unchecked."""
    if not isinstance(width, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, vector), align=1)

    return vector(array, types.int64, width), lower


@intrinsic
def store(context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector to a C-contiguous array of its type from flat position `start`, unchecked."""
    if array.layout != "C" or array.dtype != vector.dtype or not array.mutable:
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args, vector), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, vector), lower
