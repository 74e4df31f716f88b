"""The numba plumbing under every layer. Nothing here is public."""

from rangerlab.compiled.bits import bit_length, mix, popcount, trailing_zeros
from rangerlab.compiled.jit import kernel

__all__ = ["bit_length", "kernel", "mix", "popcount", "trailing_zeros"]
