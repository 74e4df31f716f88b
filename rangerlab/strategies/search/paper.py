"""The paper's prunings. Each writes a state's candidate ranges to `out` and counts them."""

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import kernel, popcount
from rangerlab.compiled.bits import STEP
from rangerlab.deck.masks import EVERY_SUIT, LANE
from rangerlab.game.moves import top_up
from rangerlab.game.rules import Spec
from rangerlab.hands.outs import (
    held_ranks,
    paired_ranks,
    ranks_away,
    run_of_three_outs,
    suits_with,
)

Ranges = NDArray[np.int64]
MOST_CANDIDATES = 2**17  # every union of 13 ranks and 4 suits
# These are numpy integers, since numba compiles a kernel anew for each plain constant passed to it.
SAMPLED_SUBSETS, ONE_SUBSET = np.int64(20), np.int64(1)


@kernel(inline=True)
def _group(index: int) -> int:
    """The ranks from the ace down, and then the suits."""
    return EVERY_SUIT << 12 - index if index < 13 else LANE << 16 * (index - 13)


@kernel
def unions(ranks: int, suits: int, unseen: int, cap: int, out: Ranges) -> int:
    """Every distinct union of whole ranks (13 bits) and whole suits (a mask) that fits the cap."""
    out[0], count, offered = 0, 1, 0
    for index in range(17):
        group = _group(index) & unseen & (ranks * EVERY_SUIT if index < 13 else suits)
        if group == 0:
            continue
        for i in range(count):
            union = out[i] | group
            fresh = union != out[i] and popcount(union) <= cap
            # A suit can swallow an earlier group; the union that names that group stands for both.
            for earlier in range(index if index >= 13 and fresh else 0):
                cards = _group(earlier) & unseen * (offered >> earlier & 1)
                fresh &= cards & ~union != 0 or cards & ~out[i] == 0
            if fresh:
                out[count] = union
                count += 1
        offered |= 1 << index
    out[0] = out[count - 1]
    return count - 1


@kernel
def helpful_groups(hand: int, spec: Spec) -> tuple[int, int]:
    """The ranks and suits that lead a hand towards trips, a straight or a flush."""
    ranks = held_ranks(hand)
    if popcount(hand) == 1:
        return ranks | ranks_away(ranks, 1) | ranks_away(ranks, 2), suits_with(hand, 1)
    return ranks | run_of_three_outs(ranks, spec.wheel), suits_with(hand, 2)


@kernel
def blocking_groups(dealer: int, spec: Spec) -> tuple[int, int]:
    """The ranks that would give the dealer trips or a straight, and the suits a flush."""
    ranks = paired_ranks(dealer) | run_of_three_outs(held_ranks(dealer), spec.wheel)
    return ranks, suits_with(dealer, 2)


@kernel
def helpful_unions(hand: int, dealer: int, unseen: int, spec: Spec, out: Ranges) -> int:
    """Sections 3 and 6: unions of helpful and blocking ranks and suits, at least half helpful.

    At a table a card may block only if it also helps.
    """
    ranks, suits = helpful_groups(hand, spec)
    helpful, kept = ranks * EVERY_SUIT | suits, 0
    if spec.players == 1:
        blocking_ranks, blocking_suits = blocking_groups(dealer, spec)
        ranks, suits = ranks | blocking_ranks, suits | blocking_suits
    for i in range(unions(ranks, suits, unseen, spec.max_range, out)):
        out[kept] = union = out[i]
        kept += 2 * popcount(union & helpful) >= popcount(union)
    return kept


@kernel
def sampled_subsets(
    both: int, unseen: int, cap: int, stream: np.uint64, wanted: int, out: Ranges
) -> int:
    """Section 5, first pruning: full-sized subsets of the cards that match either hand."""
    pool, count = (held_ranks(both) * EVERY_SUIT | suits_with(both, 1)) & unseen, 0
    for draw in range(wanted if pool else 0):
        subset = top_up(0, pool, stream + np.uint64(draw << 32) * STEP, cap)
        count = add_new(subset, count, out)
    return count


@kernel
def add_new(wanted: int, count: int, out: Ranges) -> int:
    """Append a range to the first `count` of `out`, unless it is empty or already there."""
    for i in range(count):
        if out[i] == wanted:
            return count
    out[count] = wanted
    return count + (wanted != 0)
