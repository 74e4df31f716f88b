"""Our own pruning and rollout rule, which read the rival's hand as well as the player's.

Both fill a range from tiers of cards, as Greedy does. What they add is speed (a full range gives
the rival fewer cards), blocking, and in the last turn asking only for cards that take the lead.
"""

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import EVERY_SUIT
from rangerlab.game.rules import Spec
from rangerlab.hands import five, strength, three
from rangerlab.hands.outs import (
    beating,
    held_ranks,
    paired_ranks,
    ranks_away,
    strong_outs,
    suits_with,
)
from rangerlab.strategies.greedy import fill, greedy_range
from rangerlab.strategies.search.paper import Ranges, add_new


@kernel
def _strong_outs(hand: int, spec: Spec) -> int:
    return int(strong_outs(hand, spec.hand_size, spec.wheel))


@kernel
def _leads(hand: int, rival: int, unseen: int, spec: Spec) -> int:
    """The cards that leave a hand ahead of the rival's as it stands."""
    bar = strength(rival, spec.hand_size, spec.wheel)
    if strength(hand, spec.hand_size, spec.wheel) > bar:
        return unseen
    return int(beating(hand, unseen, bar, spec.hand_size, spec.wheel))


@kernel
def _filled(tiers: tuple[int, int, int, int, int], allowed: int, cap: int) -> int:
    wanted = 0
    for tier in tiers:
        wanted = fill(wanted, tier & allowed, cap)
    return wanted


@kernel
def leading_range(hand: int, rival: int, unseen: int, last: bool, spec: Spec) -> int:
    """A quick rule of thumb, for rollouts."""
    pairs, made = held_ranks(hand) * EVERY_SUIT, _strong_outs(hand, spec)
    threats, rivals = paired_ranks(rival) * EVERY_SUIT, held_ranks(rival) * EVERY_SUIT
    among = unseen
    if spec.hand_size == 3 and spec.players == 1:
        # The dealer has cards to come, so a bare lead is not enough, and a pair seldom is.
        tiers = (made, pairs * (popcount(rival) >= spec.dealer_min - 2), 0, 0, 0)
        among = (tiers[0] | tiers[1]) * last
    elif last:
        tiers = (_strong_outs(rival, spec), made, pairs, rivals, unseen)
    elif spec.hand_size == 3:
        tiers = (made, threats, pairs, 0, unseen)
    else:
        tiers = (pairs, suits_with(hand, min(popcount(hand), 2)), threats, rivals, unseen)
    allowed = _leads(hand, rival, among & unseen, spec) if last else among
    wanted = _filled(tiers, allowed * (hand | rival != 0), spec.max_range)
    return int(wanted if wanted else greedy_range(hand, unseen, spec))


@kernel
def tiered_ranges(hand: int, rival: int, unseen: int, last: bool, spec: Spec, out: Ranges) -> int:
    """The leading rule's range, and ranges from narrow to full in a few other orders of tiers."""
    count = add_new(leading_range(hand, rival, unseen, last, spec), 0, out)
    cap, threats = spec.max_range, paired_ranks(rival) * EVERY_SUIT
    risks = _strong_outs(rival, spec)
    if last:  # stop at each category in turn, from the best down
        leads, wanted = _leads(hand, rival, unseen, spec), 0
        shift = five.SHIFT if spec.hand_size == 5 else three.SHIFT
        for category in range(8 if spec.hand_size == 5 else three.TRIPS, 0, -1):
            tier = beating(
                hand, leads & ~wanted, (category << shift) - 1, spec.hand_size, spec.wheel
            )
            wanted = _filled((wanted, tier & threats, tier & risks, tier, 0), unseen, cap)
            count = add_new(wanted, count, out)
            count = add_new(fill(wanted, leads & threats, cap) * (wanted != 0), count, out)
        return count

    ranks, made = held_ranks(hand), _strong_outs(hand, spec)
    pairs, rivals = ranks * EVERY_SUIT, held_ranks(rival) * EVERY_SUIT
    suit = suits_with(hand, max(1, min(popcount(hand), spec.hand_size - 2)))
    close, near = ranks_away(ranks, 1) * EVERY_SUIT, ranks_away(ranks, 2) * EVERY_SUIT
    if spec.hand_size == 3 and spec.players == 1:
        core = pairs | close | near & suit
        orders = (
            (core, threats, near, suit, 0),
            (core, threats, suit, near, 0),
            (core, near, threats, risks, 0),
        )
    else:
        orders = (
            (made | pairs, threats, risks, rivals, unseen),
            (made | pairs, suit, threats, rivals, unseen),
            (made, threats, pairs, close, unseen),
        )
    for tiers in orders:
        wanted = 0
        for tier in tiers:
            wanted = fill(wanted, tier & unseen, cap)
            count = add_new(wanted, count, out)
    return count
