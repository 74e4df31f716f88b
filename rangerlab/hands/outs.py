"""Outs: the cards that would complete something for a hand. Results may include seen cards.

A set of *ranks* is 13 bits, with the two lowest. Every other set here is a mask of cards.
Up to `beating`, a hand may also be a vector of hands.
"""

from rangerlab._compiled import Kernel, kernel, popcount
from rangerlab._compiled.vectors import where
from rangerlab.deck.masks import ACE, DECK, EVERY_SUIT, LANE, SUIT_MASKS
from rangerlab.hands.evaluators import low_ace_runs, size_of


@kernel(inline=True)
def held_ranks(hand: int) -> int:
    """The ranks that a hand holds."""
    halves = hand | (hand >> 32)
    return (halves | (halves >> 16)) & LANE


@kernel(inline=True)
def paired_ranks(hand: int) -> int:
    """The ranks that a hand holds twice or more."""
    # Fold hearts onto clubs and spades onto diamonds, and then the two lanes that are left.
    either = hand | (hand >> 32)
    both = hand & (hand >> 32)
    across = either & (either >> 16)
    return (both | (both >> 16) | across) & LANE


@kernel(inline=True)
def same_ranks(hand: int) -> int:
    """Every card of the ranks that a hand holds."""
    return held_ranks(hand) * EVERY_SUIT


@kernel(inline=True)
def trips_outs(hand: int) -> int:
    """Every card of the ranks that a hand holds twice or more."""
    return paired_ranks(hand) * EVERY_SUIT


@kernel(inline=True)
def suits_with(hand: int, count: int) -> int:
    """Every card of the suits in which a hand holds `count` cards or more."""
    suits = hand ^ hand
    for suit in SUIT_MASKS:
        suits |= where(count > popcount(hand & suit), 0, suit)
    return suits


@kernel(inline=True)
def ranks_away(ranks: int, gap: int) -> int:
    """The ranks exactly `gap` from any of `ranks`, with the ace at both ends."""
    line = (ranks << 1) | (ranks >> ACE)  # bit 0 is the low ace
    moved = (line << gap) | (line >> gap)
    low_ace = moved & 1
    return ((moved >> 1) | (low_ace << ACE)) & LANE


@kernel(inline=True)
def cards_away(hand: int, gap: int) -> int:
    """Every card that is exactly `gap` ranks from a card of the hand."""
    return ranks_away(held_ranks(hand), gap) * EVERY_SUIT


@kernel(inline=True)
def suited_run_outs(hand: int, ranking: int) -> int:
    """The cards that make three in a row within a suit."""
    low_aces = EVERY_SUIT * low_ace_runs(ranking)
    line = (hand << 1) | ((hand >> ACE) & low_aces)  # bit 0 of each suit is its low ace
    above = (line << 1) & (line << 2)
    between = (line << 1) & (line >> 1)
    below = (line >> 1) & (line >> 2)
    outs = above | between | below
    return ((outs >> 1) | ((outs & low_aces) << ACE)) & DECK


@kernel(inline=True)
def run_outs(hand: int, ranking: int) -> int:
    """The cards that make three in a row, in any suits."""
    return suited_run_outs(held_ranks(hand), ranking) * EVERY_SUIT


@kernel(inline=True)
def strong_outs(hand: int, ranking: int) -> int:
    """The cards that complete three of a rank, a flush or (with three cards) a straight."""
    size = size_of(ranking)
    outs = trips_outs(hand) | suits_with(hand, size - 1)
    return outs | run_outs(hand, ranking) if size == 3 else outs


@kernel(inline=True)
def beating(hand: int, among: int, to_beat: int, ranking: int, evaluator: Kernel) -> int:
    """The cards of `among` that lift a hand's strength over `to_beat`.

    `evaluator` is `strength`, or one for a single size of hand, which is quicker to compile.
    """
    # Outside a suit that is one short of a flush, only a card's rank matters.
    plain = ~suits_with(hand, size_of(ranking) - 1)
    found = 0
    while among:
        card = among & -among
        alike = card
        if card & plain:
            alike = same_ranks(card) & among & plain
        found |= alike * (evaluator(hand | card, ranking) > to_beat)
        among ^= alike
    return found


@kernel
def helpful_groups(hand: int, ranking: int) -> tuple[int, int]:
    """Section 3.2: the whole ranks, and suits, that lead to trips, a straight or a flush."""
    if popcount(hand) == 1:
        return same_ranks(hand) | cards_away(hand, 1) | cards_away(hand, 2), suits_with(hand, 1)
    return same_ranks(hand) | run_outs(hand, ranking), suits_with(hand, 2)


@kernel
def blocking_groups(dealer: int, ranking: int) -> tuple[int, int]:
    """Section 3.2: the ranks that give the dealer trips or a straight, and the suits a flush."""
    return trips_outs(dealer) | run_outs(dealer, ranking), suits_with(dealer, 2)
