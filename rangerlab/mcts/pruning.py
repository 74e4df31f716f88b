"""Prunings: the few ranges that a search considers in a state.

A pruning is a kernel that writes its ranges to the array `out` and returns how many. Each range
must be 1 to `max_range` unseen cards. To build in another, write its kernel, add its name to
PRUNINGS and its number to the line below, and give it a branch in `candidates`.
"""

import numpy as np

from rangerlab._compiled import kernel, popcount
from rangerlab._compiled.streams import STEP
from rangerlab.deck.masks import RANK_MASKS, SUIT_MASKS
from rangerlab.game.dealing import deal
from rangerlab.game.moves import Hands, is_last_turn, seats_at, unseen_cards
from rangerlab.game.rules import Spec
from rangerlab.hands.outs import blocking_groups, helpful_groups, same_ranks, suits_with
from rangerlab.strategies.greedy import greedy_range
from rangerlab.strategies.leading import Ranges, add_new, tiered_ranges

PRUNINGS = ("subsets", "unions", "helpful", "tiers")
SUBSETS, UNIONS, HELPFUL, TIERS = range(len(PRUNINGS))
ONLY_GREEDY = len(PRUNINGS)  # no range survives it, so Greedy's stands in

SAMPLED_SUBSETS = 20
ONE_SUBSET = 1

_GROUPS = np.array([*reversed(RANK_MASKS), *SUIT_MASKS])
_RANK_GROUPS = len(RANK_MASKS)


@kernel
def candidates(
    hands: Hands, turn: int, spec: Spec, pruning: int, stream: np.uint64, samples: int, out: Ranges
) -> int:
    """Write the ranges that survive a pruning to `out`. If none does, Greedy's stands in.

    `stream` and `samples` serve a pruning that draws its ranges at random.
    """
    seat, rival_seat = seats_at(turn, spec)
    hand = hands[seat]
    rival = hands[rival_seat]
    unseen = unseen_cards(hands, spec)
    count = 0
    if pruning == TIERS and (hand | rival):
        count = tiered_ranges(hand, rival, unseen, is_last_turn(turn, spec), spec, out)
    elif pruning == SUBSETS and hand:
        count = sampled_subsets(hand | rival, unseen, spec.max_range, stream, samples, out)
    elif pruning == UNIONS and hand:
        count = unions(same_ranks(hand), suits_with(hand, 1), unseen, spec.max_range, out)
    elif pruning == HELPFUL and hand:
        count = helpful_unions(hand, rival, unseen, spec, out)
    if count == 0:
        out[0] = greedy_range(hand, unseen, spec)
        count = 1
    return count


@kernel
def sampled_subsets(
    both_hands: int, unseen: int, cap: int, stream: np.uint64, samples: int, out: Ranges
) -> int:
    """Section 5, first pruning: full-sized subsets of the cards that match either hand."""
    pool = (same_ranks(both_hands) | suits_with(both_hands, 1)) & unseen
    count = 0
    for sample in range(samples if pool else 0):
        far_along = stream + np.uint64(sample << 32) * STEP
        subset, _ = deal(0, pool, far_along, cap)
        count = add_new(subset, count, out)
    return count


@kernel
def unions(ranks: int, suits: int, unseen: int, cap: int, out: Ranges) -> int:
    """Section 5, second pruning: each union of some whole ranks and suits that fits the cap.

    Each group in turn is added to every union so far, starting from the empty one.
    """
    out[0] = 0
    count = 1
    for index in range(len(_GROUPS)):
        group = _group(index, ranks, suits) & unseen
        if group == 0:
            continue
        for i in range(count):
            union = out[i] | group
            if union == out[i] or popcount(union) > cap:
                continue
            if not _is_listed_otherwise(out[i], union, index, ranks, suits, unseen):
                out[count] = union
                count += 1
    out[0] = out[count - 1]  # in place of the empty one
    return count - 1


@kernel(inline=True)
def _group(index: int, ranks: int, suits: int) -> int:
    """The cards of a group if it is on offer, and else none."""
    offered = ranks if index < _RANK_GROUPS else suits
    return _GROUPS[np.uint64(index)] & offered


@kernel(inline=True)
def _is_listed_otherwise(
    before: int, union: int, index: int, ranks: int, suits: int, unseen: int
) -> bool:
    """Whether a suit completed an earlier group. The union that names it then stands for both."""
    if index < _RANK_GROUPS:
        return False
    for earlier in range(index):
        group = _group(earlier, ranks, suits) & unseen
        if (group & ~before) and not (group & ~union):
            return True
    return False


@kernel
def helpful_unions(hand: int, dealer: int, unseen: int, spec: Spec, out: Ranges) -> int:
    """Sections 3 and 6: unions of helpful and blocking ranks and suits, at least half helpful.

    At a table a card may block only if it also helps.
    """
    ranks, suits = helpful_groups(hand, spec.ranking)
    helpful = ranks | suits
    if spec.players == 1:
        blocking_ranks, blocking_suits = blocking_groups(dealer, spec.ranking)
        ranks |= blocking_ranks
        suits |= blocking_suits
    kept = 0
    for i in range(unions(ranks, suits, unseen, spec.max_range, out)):
        union = out[i]
        if 2 * popcount(union & helpful) >= popcount(union):
            out[kept] = union
            kept += 1
    return kept
