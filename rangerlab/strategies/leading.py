"""Our own rollout rule and pruning, which read the rival's hand as well as the player's.

Both fill a range from tiers of cards, as Greedy does. What they add is speed (a full range gives
the rival fewer cards), blocking, and in the last turn asking only for cards that take the lead.
The tiers are named alike throughout:

    made      completes the player's trips, flush or (with three cards) straight
    pairs     shares a rank with the player's hand
    threats   would give the rival three of a rank
    risks     would complete the rival's trips, flush or (with three cards) straight
    rival_ranks    shares a rank with the rival's hand
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import kernel, popcount
from rangerlab.deck.masks import Masks
from rangerlab.game.moves import is_last_turn
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import States, turn_of
from rangerlab.game.strategy import Strategy
from rangerlab.hands.evaluators import FIVE, THREE, base_score, floor_of, strength
from rangerlab.hands.outs import (
    beating,
    cards_away,
    same_ranks,
    strong_outs,
    suits_with,
    trips_outs,
)
from rangerlab.strategies.greedy import add_tier, greedy_range

Ranges = NDArray[np.int64]  # room for a state's candidates, as masks


@dataclass(frozen=True)
class LeadingRule(Strategy, ours=True):
    """The rule of thumb that plays `MCTS`'s rollouts, with no search on top."""

    def choose(self, states: States) -> Masks:
        ranges = states.unseen
        _lead(states.player, states.dealer, turn_of(states), spec_of(states.rules), ranges)
        return ranges


@kernel
def _lead(hands: Masks, rivals: Masks, turn: int, spec: Spec, ranges: Masks) -> None:
    """Replace each game's unseen cards, in `ranges`, with its range."""
    is_last = is_last_turn(turn, spec)
    for i in range(len(hands)):
        hand = np.int64(hands[i])
        ranges[i] = leading_range(hand, np.int64(rivals[i]), np.int64(ranges[i]), is_last, spec)


@kernel
def leading_range(hand: int, rival: int, unseen: int, is_last: bool, spec: Spec) -> int:
    """A quick rule of thumb, for rollouts. Where it names no card, it plays Greedy."""
    made = strong_outs(hand, spec.ranking)
    pairs = same_ranks(hand)
    threats = trips_outs(rival)
    rival_ranks = same_ranks(rival)
    allowed = unseen if hand | rival else 0
    if spec.hand_size == 3 and spec.players == 1:
        # The dealer has cards to come, so a bare lead is not enough, and a pair seldom is.
        if popcount(rival) < spec.dealer_min - 2:
            pairs = 0
        tiers = (made, pairs, 0, 0, 0)
        allowed &= (made | pairs) if is_last else 0
    elif is_last:
        tiers = (strong_outs(rival, spec.ranking), made, pairs, rival_ranks, unseen)
    elif spec.hand_size == 3:
        tiers = (made, threats, pairs, 0, unseen)
    else:
        tiers = (pairs, suits_with(hand, min(popcount(hand), 2)), threats, rival_ranks, unseen)
    if is_last:
        allowed = _leads(hand, rival, allowed, spec.ranking)
    wanted = _filled(tiers, allowed, spec.max_range)
    return wanted if wanted else greedy_range(hand, unseen, spec)


@kernel
def tiered_ranges(
    hand: int, rival: int, unseen: int, is_last: bool, spec: Spec, out: Ranges
) -> int:
    """Write the leading rule's range to `out`, and others from narrow to full. Returns how many."""
    count = add_new(leading_range(hand, rival, unseen, is_last, spec), 0, out)
    if is_last:
        return _last_ranges(hand, rival, unseen, spec, count, out)
    for tiers in _early_orders(hand, rival, unseen, spec):
        wanted = 0
        for tier in tiers:
            wanted = add_tier(wanted, tier & unseen, spec.max_range)
            count = add_new(wanted, count, out)
    return count


@kernel(inline=True)
def _early_orders(hand: int, rival: int, unseen: int, spec: Spec) -> tuple[tuple[int, ...], ...]:
    """Three orders of tiers for a turn before the last."""
    made = strong_outs(hand, spec.ranking)
    pairs = same_ranks(hand)
    threats = trips_outs(rival)
    risks = strong_outs(rival, spec.ranking)
    rival_ranks = same_ranks(rival)
    suit = suits_with(hand, max(1, min(popcount(hand), spec.hand_size - 2)))
    next_door = cards_away(hand, 1)
    if spec.hand_size == 3 and spec.players == 1:
        near = cards_away(hand, 2)
        core = pairs | next_door | (near & suit)
        return (
            (core, threats, near, suit, 0),
            (core, threats, suit, near, 0),
            (core, near, threats, risks, 0),
        )
    return (
        (made | pairs, threats, risks, rival_ranks, unseen),
        (made | pairs, suit, threats, rival_ranks, unseen),
        (made, threats, pairs, next_door, unseen),
    )


@kernel(inline=True)
def _last_ranges(hand: int, rival: int, unseen: int, spec: Spec, count: int, out: Ranges) -> int:
    """Add the cards that lead with each category or better, alone and with those that block."""
    leads = _leads(hand, rival, unseen, spec.ranking)
    threats = trips_outs(rival)
    risks = strong_outs(rival, spec.ranking)
    highest = base_score(FIVE.four_of_a_kind, spec.ranking) if spec.hand_size == 5 else len(THREE)
    wanted = 0
    for category in range(highest, 0, -1):
        next_below = floor_of(category, spec.ranking) - 1
        tier = beating(hand, leads & ~wanted, next_below, spec.ranking, strength)
        wanted = _filled((wanted, tier & threats, tier & risks, tier, 0), unseen, spec.max_range)
        if wanted:
            count = add_new(wanted, count, out)
            count = add_new(add_tier(wanted, leads & threats, spec.max_range), count, out)
    return count


@kernel
def add_new(wanted: int, count: int, out: Ranges) -> int:
    """Append a range to the first `count` of `out`, unless it is empty or already there."""
    for i in range(count):
        if out[i] == wanted:
            return count
    out[count] = wanted
    return count + (wanted != 0)


@kernel
def _leads(hand: int, rival: int, among: int, ranking: int) -> int:
    """The cards of `among` that leave a hand ahead of the rival's as it stands."""
    theirs = strength(rival, ranking)
    if strength(hand, ranking) > theirs:
        return among
    return beating(hand, among, theirs, ranking, strength)


@kernel
def _filled(tiers: tuple[int, int, int, int, int], allowed: int, cap: int) -> int:
    wanted = 0
    for tier in tiers:
        wanted = add_tier(wanted, tier & allowed, cap)
    return wanted
