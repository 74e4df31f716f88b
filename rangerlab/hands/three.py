"""The best three of any number of cards, from two tables and no branches.

A strength is ``category << 13 | tie-break``, with categories 1 (high card) to 6 (three of a kind).
"""

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import bit_length, kernel
from rangerlab.deck.masks import ACE, LANE

CATEGORIES = ("high card", "one pair", "flush", "straight", "straight flush", "three of a kind")
HIGH_CARD, PAIR, FLUSH, STRAIGHT, STRAIGHT_FLUSH, TRIPS = range(1, 7)
SHIFT = 13
THREE_ACES = TRIPS << SHIFT | ACE + 1

# Where A-2-3 ranks. Any other run counts twice its top rank, so K-Q-J is 22 and A-K-Q is 24.
_WHEEL_RUNS = {"second": 23, "top": 25, "low": 1, "none": 0}
WHEELS = tuple(_WHEEL_RUNS)
NO_WHEEL = WHEELS.index("none")


def _tables() -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """For each wheel and set of ranks: what it makes in one suit, and in any suits."""
    ranks = np.arange(LANE + 1)
    top_three = ranks.copy()
    for _ in range(10):
        top_three = np.where(np.bitwise_count(top_three) > 3, top_three & top_three - 1, top_three)
    run = np.zeros_like(ranks)
    for top in range(2, 13):
        run[ranks >> top - 2 & 7 == 7] = 2 * top
    wheel = 1 << ACE | 3
    runs = np.maximum(run, np.outer(list(_WHEEL_RUNS.values()), ranks & wheel == wheel))
    flush = np.where(np.bitwise_count(ranks) >= 3, FLUSH << SHIFT | top_three, 0)
    suited = np.where(runs, STRAIGHT_FLUSH << SHIFT | runs, flush)
    plain = np.where(runs, STRAIGHT << SHIFT | runs, HIGH_CARD << SHIFT | top_three)
    return suited.astype(np.uint16).ravel(), plain.astype(np.uint16).ravel()


_SUITED, _PLAIN = _tables()


@kernel(inline=True)
def strength3(hand: int, wheel: int) -> int:
    """The strength of a hand's best three cards. `wheel` is a position in WHEELS."""
    mask, row = np.int64(hand), wheel << 13
    c, d, h, s = mask & LANE, mask >> 16 & LANE, mask >> 32 & LANE, mask >> 48 & LANE
    held = c | d | h | s
    pair = bit_length(c & d | h & s | (c | d) & (h | s))
    trips = bit_length(c & d & (h | s) | h & s & (c | d))
    kicker = bit_length(held ^ (1 << pair >> 1))
    sets = max(
        (PAIR << SHIFT | pair << 4 | kicker) * (pair > 0), (TRIPS << SHIFT | trips) * (trips > 0)
    )
    suited = max(
        max(_SUITED[np.uint32(row | c)], _SUITED[np.uint32(row | d)]),
        max(_SUITED[np.uint32(row | h)], _SUITED[np.uint32(row | s)]),
    )
    return int(max(sets, np.int64(max(suited, _PLAIN[np.uint32(row | held)]))))
