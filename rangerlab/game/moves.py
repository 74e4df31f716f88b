"""What happens in a game, as kernels that the engine and the searches share.

A deck is a random stream. Each of its numbers names one of the 64 bits of a mask, and a bit that is
no unseen card is passed over. So the order of the deck is uniform, depends on the stream alone, and
is the same whatever ranges are named.

`Hands` are four masks by seat, with zeros for empty seats.
"""

from typing import Any

import numpy as np

from rangerlab.compiled import kernel, popcount
from rangerlab.compiled.bits import STEP, scramble, substream
from rangerlab.compiled.vectors import any_lane, count_bits, where
from rangerlab.deck.masks import Masks
from rangerlab.game.rules import FIRST, NOBODY, Spec
from rangerlab.hands import strength
from rangerlab.hands.three import SHIFT, THREE_ACES, TRIPS

Hands = tuple[int, int, int, int]
TIE = -1


@kernel(inline=True)
def _card(stream: Any) -> Any:
    return np.uint64(1) << (scramble(stream) >> np.uint64(58))


@kernel(inline=True)
def deal(wanted: int, unseen: int, stream: np.uint64, draws: int) -> tuple[int, int, np.uint64]:
    """Deal until a wanted card comes, or `draws` cards have missed.

    Returns the card (or 0), the misses and the stream. `wanted` must be unseen and not empty.
    """
    missed = 0
    while True:
        stream += STEP
        card = int(np.int64(_card(stream)))
        if card & wanted:
            return card, missed, stream
        missed |= card & unseen
        if popcount(missed) == draws:
            return 0, missed, stream


@kernel(inline=True)
def deal_side_by_side(wanted: Any, unseen: Any, streams: Any, draws: Any) -> tuple[Any, Any]:
    """`deal` for a vector of games. Returns all the cards dealt, and the streams.

    One game's deal ends at a branch that cannot be predicted, and these games share that branch.
    """
    dealt, ahead, left = unseen ^ unseen, streams, where(draws, unseen, 0)
    counted = any_lane(draws ^ 52)
    while any_lane(left):
        ahead += STEP
        streams = where(left, ahead, streams)
        dealt |= _card(ahead) & left
        left = where(dealt & wanted, 0, left)
        if counted:  # without AVX-512, counting is most of the work
            left = where(count_bits(dealt) ^ draws, left, 0)
    return dealt, streams


@kernel(inline=True)
def top_up(dealer: int, unseen: int, stream: np.uint64, dealer_min: int) -> int:
    """The dealer's hand after drawing up to `dealer_min` cards, or what is left."""
    target = min(dealer_min, popcount(dealer | unseen))
    while popcount(dealer) < target:
        stream += STEP
        dealer |= int(np.int64(_card(stream))) & unseen
    return dealer


@kernel(inline=True)
def seats_at(turn: int, spec: Spec) -> tuple[int, int]:
    """The seat to move, and the hand that gets its misses."""
    if spec.players == 1:
        return 0, 1
    rounds, seat = turn // spec.players, turn % spec.players
    if spec.reversing and rounds & 1:
        seat = spec.players - 1 - seat
    return seat, 0 if seat + 1 == spec.players else seat + 1


@kernel(inline=True)
def hands_of(batch: Masks, game: int) -> Hands:
    """One game's hands from an array of shape (hands, games)."""
    third = int(np.int64(batch[2, game])) if len(batch) > 2 else 0
    fourth = int(np.int64(batch[3, game])) if len(batch) > 3 else 0
    return int(np.int64(batch[0, game])), int(np.int64(batch[1, game])), third, fourth


@kernel(inline=True)
def unseen_cards(hands: Hands, spec: Spec) -> int:
    """The cards still in the deck."""
    return spec.deck & ~(hands[0] | hands[1] | hands[2] | hands[3])


@kernel(inline=True)
def give(hands: Hands, seat: int, cards: int) -> Hands:
    """The hands after `seat` gets `cards`."""
    a, b, c, d = hands
    return (
        a | cards * (seat == 0),
        b | cards * (seat == 1),
        c | cards * (seat == 2),
        d | cards * (seat == 3),
    )


@kernel(inline=True)
def take_turn(
    hands: Hands, turn: int, wanted: int, stream: np.uint64, spec: Spec
) -> tuple[Hands, np.uint64]:
    """The hands and the stream after the seat to move names `wanted`."""
    seat, neighbour = seats_at(turn, spec)
    card, missed, stream = deal(wanted, unseen_cards(hands, spec), stream, spec.draws)
    return give(give(hands, seat, card), neighbour, missed), stream


@kernel(inline=True)
def is_over(hands: Hands, turn: int, spec: Spec) -> bool:
    """Whether nobody moves at `turn`."""
    if turn >= spec.turns or unseen_cards(hands, spec) == 0:
        return True
    if not spec.play_on or turn % spec.players:
        return False
    full = 0
    for hand in hands:
        full += popcount(hand) >= spec.hand_size
    return full == spec.players


@kernel(inline=True)
def player_wins(player: int, mine: int, theirs: int, spec: Spec) -> bool:
    """Settle solitaire, from the player's cards and both strengths."""
    if spec.aces_rule and mine == THREE_ACES:
        mine = TRIPS << SHIFT  # under every three of a kind, and over all else
    return bool((mine + (spec.ties == FIRST) > theirs) & (popcount(player) == spec.hand_size))


@kernel(inline=True)
def best_seat(ranked: Hands, spec: Spec) -> int:
    """Settle a table, from the strengths by seat: the winning seat, or TIE."""
    best = max(max(ranked[0], ranked[1]), max(ranked[2], ranked[3]))
    first, last = TIE, TIE
    for seat, mine in enumerate(ranked):
        last = seat if mine == best else last
        first = last if first == TIE else first
    if spec.ties == NOBODY:
        return first if first == last else TIE
    return first if spec.ties == FIRST else last


@kernel
def showdown(hands: Hands, stream: np.uint64, spec: Spec) -> int:
    """The winning seat of a finished game, or TIE. The dealer is seat 1."""
    size, wheel = spec.hand_size, spec.wheel
    other = top_up(hands[1], unseen_cards(hands, spec), stream, spec.dealer_min)
    first, second = strength(hands[0], size, wheel), strength(other, size, wheel)
    if spec.players == 1:
        return int(1 - player_wins(hands[0], first, second, spec))
    third = strength(hands[2], size, wheel) if spec.players > 2 else 0
    fourth = strength(hands[3], size, wheel) if spec.players > 3 else 0
    return int(best_seat((first, second, third, fourth), spec))


@kernel
def state_stream(hands: Hands, turn: int, seed: np.uint64) -> np.uint64:
    """A stream for a strategy's own luck in a state. It is unrelated to any game's deck."""
    stream: np.uint64 = substream(~seed, turn)
    for hand in hands:
        stream = substream(stream, hand)
    return stream
