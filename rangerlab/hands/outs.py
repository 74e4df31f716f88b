"""Outs: the cards that would complete something for a hand. Results may include seen cards."""

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import DECK, EVERY_SUIT, LANE
from rangerlab.hands.evaluate import strength
from rangerlab.hands.three import NO_WHEEL


@kernel(inline=True)
def held_ranks(hand: int) -> int:
    """The ranks that a hand holds, as 13 bits."""
    halves = hand | hand >> 32
    return (halves | halves >> 16) & LANE


@kernel(inline=True)
def paired_ranks(hand: int) -> int:
    """The ranks that a hand holds twice or more, as 13 bits."""
    either, both = hand | hand >> 32, hand & hand >> 32
    return (both | both >> 16 | either & either >> 16) & LANE


@kernel(inline=True)
def suits_with(hand: int, count: int) -> int:
    """Every card of the suits in which a hand holds `count` cards or more."""
    suits = 0
    for shift in range(0, 64, 16):
        suits |= (LANE << shift) * (popcount(hand & LANE << shift) >= count)
    return suits


@kernel(inline=True)
def ranks_away(ranks: int, gap: int) -> int:
    """The ranks exactly `gap` from any of `ranks`, with the ace at both ends."""
    line = ranks << 1 | ranks >> 12
    moved = line << gap | line >> gap
    return (moved >> 1 | (moved & 1) << 12) & LANE


@kernel(inline=True)
def run_of_three_outs(cards: int, wheel: int) -> int:
    """The cards that make a run of three within a suit. Given 13 bits of ranks, it gives ranks."""
    low_aces = EVERY_SUIT * (wheel != NO_WHEEL)
    line = cards << 1 | cards >> 12 & low_aces
    outs = line << 1 & (line << 2 | line >> 1) | line >> 1 & line >> 2
    return (outs >> 1 | (outs & low_aces) << 12) & DECK


@kernel(inline=True)
def strong_outs(hand: int, size: int, wheel: int) -> int:
    """The cards that complete three of a rank, a flush or (with three cards) a straight."""
    runs = run_of_three_outs(held_ranks(hand), wheel) * (size == 3)
    return int((paired_ranks(hand) | runs) * EVERY_SUIT | suits_with(hand, size - 1))


@kernel
def beating(hand: int, among: int, bar: int, size: int, wheel: int) -> int:
    """The cards of `among` that lift a hand's strength over `bar`."""
    # Outside a suit that is one short of a flush, only a card's rank matters.
    plain, found = ~suits_with(hand, size - 1), 0
    while among:
        card = among & -among
        alike = held_ranks(card) * EVERY_SUIT & among & plain if card & plain else card
        found |= alike * (strength(hand | card, size, wheel) > bar)
        among ^= alike
    return found
