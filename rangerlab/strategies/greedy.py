"""The baseline: go straight for trips, straights and flushes, and ignore the other hands."""

from dataclasses import dataclass

import numpy as np

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import EVERY_SUIT, LANE, Masks
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import States
from rangerlab.game.strategy import Strategy
from rangerlab.hands.outs import (
    beating,
    held_ranks,
    paired_ranks,
    ranks_away,
    run_of_three_outs,
    strong_outs,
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

TENS_TO_ACES = 0x1F00 * EVERY_SUIT


@dataclass(frozen=True)
class Greedy(Strategy):
    """Fills the range, tier by tier, with the cards that do most for its own hand.

    >>> from rangerlab import State
    >>> Greedy()(State("10♠ 9♣")).brief()
    '8, J'
    """

    def choose(self, states: States) -> Masks:
        ranges = np.empty(len(states), np.uint64)
        _choose(states.player, states.unseen, spec_of(states.rules), ranges)
        return ranges


@kernel
def _choose(hands: Masks, unseen: Masks, spec: Spec, ranges: Masks) -> None:
    # The first loop has no call and no branch that depends on a game, so it is vectorised.
    for i in range(len(hands)):
        ranges[i] = _usual_range(np.int64(hands[i]), np.int64(unseen[i]), spec)
    for i in range(len(hands)):
        if not ranges[i]:
            ranges[i] = _unusual_range(np.int64(hands[i]), np.int64(unseen[i]), spec)


@kernel(inline=True)
def greedy_range(hand: int, unseen: int, spec: Spec) -> int:
    """Greedy's range for a hand."""
    wanted: int = _usual_range(hand, unseen, spec)
    return wanted if wanted else int(_unusual_range(hand, unseen, spec))


@kernel(inline=True)
def fill(wanted: int, tier: int, cap: int) -> int:
    """Add a tier of cards to a range, up to the cap: higher ranks first, then from spades down."""
    return wanted | tier if popcount(wanted | tier) <= cap else _trim(wanted, tier, cap)


@kernel(inline=True)
def _trim(wanted: int, tier: int, cap: int) -> int:
    lowest = 16  # of the ranks that fit whole, found by halving
    for halving in range(4):
        step = 8 >> halving
        fits = popcount(wanted | tier & (LANE << lowest - step & LANE) * EVERY_SUIT) <= cap
        lowest -= step * fits
    wanted |= tier & (LANE << lowest & LANE) * EVERY_SUIT
    for shift in range(48, 0, -16):
        wanted |= tier & (popcount(wanted) < cap) << shift + lowest - 1
    return wanted


@kernel(inline=True)
def _usual_range(hand: int, unseen: int, spec: Spec) -> int:
    """The range if all its tiers but the last fit whole, so that order hardly matters; else 0."""
    ranks, count, core, last = held_ranks(hand), popcount(hand), 0, 0
    if spec.hand_size == 5:
        last = ranks * EVERY_SUIT | suits_with(hand, 1)
    elif count == 1:
        core = (ranks | ranks_away(ranks, 1) | ranks_away(ranks, 2)) * EVERY_SUIT
        last = suits_with(hand, 1)
    elif count == 2:
        core = strong_outs(hand, 3, spec.wheel)
    core, last = core & unseen, (last if hand else TENS_TO_ACES) & unseen
    return int(fill(core, last, spec.max_range) * (popcount(core) <= spec.max_range))


@kernel
def _unusual_range(hand: int, unseen: int, spec: Spec) -> int:
    cap, ranks, wanted = spec.max_range, held_ranks(hand), 0
    if spec.hand_size == 3 and popcount(hand) == 1:
        for tier in (ranks, ranks_away(ranks, 1), ranks_away(ranks, 2)):
            wanted = fill(wanted, tier * EVERY_SUIT & unseen, cap)
    elif spec.hand_size == 3 and hand:
        wanted = _improve(hand, unseen, spec)
    return int(wanted if wanted else fill(0, unseen, cap))


@kernel(inline=True)
def _improve(hand: int, unseen: int, spec: Spec) -> int:
    """The cards that improve a three-card hand, by the category that they make."""
    now = strength3(hand, spec.wheel)
    tiers = (
        (TRIPS, paired_ranks(hand) * EVERY_SUIT),
        (STRAIGHT_FLUSH, run_of_three_outs(hand, spec.wheel)),
        (STRAIGHT, run_of_three_outs(held_ranks(hand), spec.wheel) * EVERY_SUIT),
        (FLUSH, suits_with(hand, 2)),
    )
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
