"""The processor-level steps that every index is made of."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from rangerlab.compiled import kernel, popcount
from rangerlab.compiled.vectors import load, store
from rangerlab.deck.masks import LANE

Words = NDArray[np.int64]
Slots = NDArray[np.uint32]

# For each byte, the places of its set bits, and then the others.
_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
PLACES = np.argsort(-_BITS, kind="stable").astype(np.uint32).ravel()


def aligned(size: int) -> Words:
    """`size` zeros that start on a pair of cache lines, so that no vector load straddles two."""
    spare = np.zeros(size + 16, np.int64)
    start = -spare.ctypes.data % 128 // 8
    return spare[start : start + size]


@intrinsic
def zero_lanes(context: Any, vector: Any) -> Any:
    """An int64 whose bit i says whether lane i is zero."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("==", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.width)), ir.IntType(64))

    return types.int64(vector), lower


@intrinsic
def lane(context: Any, vector: Any, place: Any) -> Any:
    """One lane of a vector."""
    signature = vector.dtype(vector, types.int64)
    return signature, lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def permute(context: Any, vector: Any, places: Any) -> Any:
    """The lanes of `vector` that `places` names. LLVM makes this one instruction where it can."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = args[0]
        for i in map(cgutils.int32_t, range(vector.width)):
            value = builder.extract_element(args[0], builder.extract_element(args[1], i))
            result = builder.insert_element(result, value, i)
        return result

    return vector(vector, places), lower


@intrinsic
def prefetch(context: Any, array: Any, position: Any) -> Any:
    """Ask for an item's cache line ahead of its use. A position past the end is harmless."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(n) for n in (0, 3, 1)]  # read, into every level, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(n.type for n in options)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *options])
        return context.get_dummy_value()

    return types.none(array, types.int64), lower


@kernel(inline=True)
def clear_of(masks: Words, start: int, cards: int) -> int:
    """Which of the 64 masks from `start` hold none of `cards`, as the bits of one word."""
    word: int = zero_lanes(load(masks, start, 64) & cards)
    return word


@kernel(inline=True)
def first_bits(count: int) -> int:
    """A word with its lowest `count` bits set, or all 64 if `count` is more."""
    return -1 if count >= 64 else (1 << count) - 1


@kernel(inline=True)
def append_bits(word: int, base: int, out: Slots, count: int) -> int:
    """Write `base` plus the place of each set bit from `out[count]` on, and return the new count.

    It takes a byte at a time from a table, with no branch. `out` needs 8 spare items.
    """
    for shift in range(0, 64, 8):
        byte = word >> shift & 255
        store(out, count, load(PLACES, 8 * byte, 8) + (base + shift))
        count += popcount(byte)
    return count


@kernel(inline=True)
def pack(mask: int) -> int:
    """Close the gaps between the suits, so that the cards are bits 0 to 51."""
    return mask & LANE | mask >> 3 & LANE << 13 | mask >> 6 & LANE << 26 | mask >> 9 & LANE << 39


@kernel(inline=True)
def unpack(bits: int) -> int:
    """The mask that `pack` turns into `bits`."""
    return bits & LANE | (bits & LANE << 13) << 3 | (bits & LANE << 26) << 6 | (bits >> 39) << 48
