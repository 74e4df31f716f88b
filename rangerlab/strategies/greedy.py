"""The baseline: go straight for trips, straights and flushes, and ignore the other hands."""

from dataclasses import dataclass

import numpy as np

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import EVERY_SUIT, LANE, Masks
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import States
from rangerlab.hands.outs import (
    beating,
    held_ranks,
    paired_ranks,
    ranks_away,
    run_of_three_outs,
    suits_with,
)
from rangerlab.hands.three import (
    FLUSH,
    HIGH_CARD,
    PAIR,
    SHIFT,
    STRAIGHT,
    STRAIGHT_FLUSH,
    TRIPS,
    strength3,
)
from rangerlab.strategies.base import Strategy

TENS_TO_ACES = 0x1F00 * EVERY_SUIT


@dataclass(frozen=True)
class Greedy(Strategy):
    """Fills the range, tier by tier, with the cards that do most for its own hand.

    >>> from rangerlab import State
    >>> Greedy()(State("10♠ 9♣")).brief()
    'J, 8'
    """

    def choose(self, states: States) -> Masks:
        ranges = states.unseen
        _choose(states.player, ranges, spec_of(states.rules))
        return ranges


@kernel
def _choose(hands: Masks, cards: Masks, spec: Spec) -> None:
    """Replace each game's unseen `cards` with its range."""
    for i in range(len(hands)):
        cards[i] = greedy_range(np.int64(hands[i]), np.int64(cards[i]), spec)


@kernel(inline=True)
def fill(wanted: int, tier: int, cap: int) -> int:
    """Add a tier of cards to a range, up to the cap: higher ranks first, then from spades down."""
    return wanted | tier if popcount(wanted | tier) <= cap else _trim(wanted, tier, cap)


@kernel
def _trim(wanted: int, tier: int, cap: int) -> int:
    lowest = 16  # of the ranks that fit whole, found by halving
    for step in (8, 4, 2, 1):
        fits = popcount(wanted | tier & (LANE << lowest - step & LANE) * EVERY_SUIT) <= cap
        lowest -= step * fits
    wanted |= tier & (LANE << lowest & LANE) * EVERY_SUIT
    for shift in (48, 32, 16):
        wanted |= tier & (popcount(wanted) < cap) << shift + lowest - 1
    return wanted


@kernel(inline=True)
def greedy_range(hand: int, unseen: int, spec: Spec) -> int:
    """Greedy's range for a hand."""
    cap, ranks = spec.max_range, held_ranks(hand)
    if hand == 0:
        wanted = fill(0, TENS_TO_ACES & unseen, cap)
    elif spec.hand_size == 5:
        wanted = fill(0, (ranks * EVERY_SUIT | suits_with(hand, 1)) & unseen, cap)
    elif hand & hand - 1 == 0:
        wanted = fill(0, ranks * EVERY_SUIT & unseen, cap)
        wanted = fill(wanted, ranks_away(ranks, 1) * EVERY_SUIT & unseen, cap)
        wanted = fill(wanted, ranks_away(ranks, 2) * EVERY_SUIT & unseen, cap)
        wanted = fill(wanted, suits_with(hand, 1) & unseen, cap)
    else:
        wanted = _improve(hand, unseen, spec)
    return int(wanted if wanted else _trim(0, unseen, cap) if popcount(unseen) > cap else unseen)


@kernel(inline=True)
def _improve(hand: int, unseen: int, spec: Spec) -> int:
    """The cards that improve a three-card hand, by the category that they make."""
    ranks, now = held_ranks(hand), strength3(hand, spec.wheel)
    tiers = (
        (TRIPS, paired_ranks(hand) * EVERY_SUIT),
        (STRAIGHT_FLUSH, run_of_three_outs(hand, spec.wheel)),
        (STRAIGHT, run_of_three_outs(ranks, spec.wheel) * EVERY_SUIT),
        (FLUSH, suits_with(hand, 2)),
    )
    every = tiers[0][1] | tiers[2][1] | tiers[3][1]
    if now >> SHIFT < FLUSH and 0 < popcount(every & unseen) <= spec.max_range:
        return int(every & unseen)  # the usual case, where the order of the tiers cannot matter
    return int(_by_tiers(hand, unseen, tiers, now, spec))


@kernel
def _by_tiers(
    hand: int, unseen: int, tiers: tuple[tuple[int, int], ...], now: int, spec: Spec
) -> int:
    wanted, held = 0, now >> SHIFT
    for category, outs in tiers:
        if category >= held:
            better = outs & unseen
            if category == held:
                better = beating(hand, better, now, 3, spec.wheel)
            wanted = fill(wanted, better, spec.max_range)
    if wanted or held > PAIR:
        return wanted
    pairs = held_ranks(hand) * EVERY_SUIT & unseen
    better = pairs if held == HIGH_CARD and pairs else beating(hand, unseen, now, 3, spec.wheel)
    return int(fill(0, better, spec.max_range))
