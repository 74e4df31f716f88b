"""Bit counting and hashing for kernels. LLVM picks instructions that the processor has."""

from typing import Any

import numpy as np
from numba import types
from numba.core.cgutils import false_bit
from numba.extending import intrinsic

from rangerlab.compiled.jit import Kernel, kernel

# A stream of random numbers is one uint64: add STEP, then mix it (this is SplitMix64).
STEP = np.uint64(0x9E3779B97F4A7C15)


def _counter(emit: Kernel) -> Any:
    """An intrinsic from any integer, taken as 64 bits, to an int64."""

    def count(context: Any, word: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, context.cast(builder, args[0], word, types.uint64))

        return (types.int64(word), lower) if isinstance(word, types.Integer) else None

    return intrinsic(count)


popcount = _counter(lambda builder, word: builder.ctpop(word))
trailing_zeros = _counter(lambda builder, word: builder.cttz(word, false_bit))
bit_length = _counter(
    lambda builder, word: builder.sub(word.type(64), builder.ctlz(word, false_bit))
)


@kernel(inline=True)
def scramble(x: Any) -> Any:
    """Scramble a uint64, or a vector of them, one to one."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


@kernel(inline=True)
def mix(word: int) -> np.uint64:
    """Scramble any integer, taken as 64 bits."""
    return np.uint64(scramble(np.uint64(word)))


@kernel(inline=True)
def substream(stream: int, number: int) -> np.uint64:
    """The start of a stream that depends on `stream` and `number` and is unrelated to both."""
    start: np.uint64 = mix(mix(np.uint64(stream) + STEP) + np.uint64(number) * STEP)
    return start


@kernel(inline=True)
def below(stream: int, limit: int) -> np.int64:
    """The stream's current number, scaled to 0 .. limit - 1. The bias is under limit / 2**32."""
    return np.int64((mix(stream) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))
