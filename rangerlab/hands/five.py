"""The best five of any number of cards, as branch-free arithmetic on vectors of hands.

A strength is ``category << 26 | main ranks << 13 | kickers``, with categories 1 (high card) to 10
(royal flush) and the ranks as bit sets.
"""

from typing import Any

import numpy as np

from rangerlab.compiled import kernel
from rangerlab.compiled.vectors import (
    convert,
    count_bits,
    fill,
    larger,
    reverse_bits,
    total,
    where,
)

CATEGORIES = (
    "high card",
    "one pair",
    "two pair",
    "three of a kind",
    "straight",
    "flush",
    "full house",
    "four of a kind",
    "straight flush",
    "royal flush",
)
SHIFT = 26


@kernel(inline=True)
def _runs(ranks: Any) -> Any:
    """A bit for each run of five, higher for a higher run. Bit 9 is ten to ace."""
    line = ranks << 1 | ranks >> 12
    twos = line & line >> 1
    return twos & twos >> 2 & line >> 4


@kernel(inline=True)
def _without_lowest(bits: Any) -> Any:
    return bits & bits - 1


@kernel(inline=True)
def strengths5(hands: Any) -> Any:
    """The strengths (uint32) of a vector of 64-bit masks."""
    c, d = convert(hands, np.uint16), convert(hands >> 16, np.uint16)
    h, s = convert(hands >> 32, np.uint16), convert(hands >> 48, np.uint16)
    held = c | d | h | s
    pairs = c & d | h & s | (c | d) & (h | s)
    trips = c & d & (h | s) | h & s & (c | d)
    quads = c & d & h & s
    flush = larger(
        larger(c & (count_bits(c) > 4), d & (count_bits(d) > 4)),
        larger(h & (count_bits(h) > 4), s & (count_bits(s) > 4)),
    )
    run, suited_run = _runs(held), _runs(c) | _runs(d) | _runs(h) | _runs(s)
    two_pair = _without_lowest(pairs)
    full = where(trips, two_pair, 0)

    category = where(trips, 4, where(two_pair, 3, where(pairs, 2, 1)))
    category = where(quads, 8, where(full, 7, where(flush, 6, where(run, 5, category))))
    category = where(suited_run, 9 + (suited_run >> 9), category)

    # With the bits reversed the highest rank is the lowest bit, which is cheap to pick off.
    main = where(flush, 0, where(run, run, where(trips, trips, pairs)))
    main = reverse_bits(
        where(suited_run, suited_run, where(quads, quads, where(full, trips, main)))
    )
    rest = _without_lowest(main)
    main ^= where(category ^ 3, rest, _without_lowest(rest))

    kickers = where(quads, held, where(full, pairs, where(flush, flush, where(run, 0, held))))
    kickers = reverse_bits(where(suited_run, 0, kickers))
    kickers ^= kickers & main
    after_one = _without_lowest(kickers)
    after_two = _without_lowest(after_one)
    after_three = _without_lowest(after_two)
    after_five = _without_lowest(_without_lowest(after_three))
    unused = where(
        pairs, where(trips, after_two, where(two_pair, after_one, after_three)), after_five
    )
    kickers ^= where(quads | full, after_one, where(flush, after_five, unused))

    main, kickers = reverse_bits(main), reverse_bits(kickers)
    high, low = category << 10 | main >> 3, main << 13 | kickers
    return convert(high, np.uint32) << 16 | convert(low, np.uint32)


@kernel
def strength5(hand: int) -> np.int64:
    """The strength of one hand's best five cards."""
    return np.int64(total(strengths5(fill(np.int64(hand), 1))))
