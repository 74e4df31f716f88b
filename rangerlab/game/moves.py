"""The rules of play, each written once: who moves, who gets which cards, the end, and who wins.

The engine, `State.after`, the searches, the Expert's trials and the environments all call these
kernels, so a change here reaches them all. The solvers in `exact` reason about the rules instead.

`Hands` are four masks by seat, with zeros for empty seats. In solitaire the dealer is seat 1.
"""

from typing import Any

import numpy as np

from rangerlab._compiled import kernel, popcount
from rangerlab.deck.masks import ACE, Masks
from rangerlab.game.rules import FIRST, NOBODY, Spec
from rangerlab.hands.evaluators import THREE, base_score, floor_of

Hands = tuple[int, int, int, int]
TIE = -1


@kernel(inline=True)
def seats_at(turn: int, spec: Spec) -> tuple[int, int]:
    """The seat to move, and its rival: the seat that gets its misses."""
    if spec.players == 1:
        return 0, 1
    # This is turn // spec.players, in a form that LLVM can lift out of the engine's loops.
    rounds = turn // 3 if spec.players == 3 else turn >> (spec.players >> 1)
    seat = turn - rounds * spec.players
    if spec.reversing and rounds & 1:
        seat = spec.players - 1 - seat
    rival = 0 if seat + 1 == spec.players else seat + 1
    return seat, rival


@kernel(inline=True)
def take_turn(hands: Hands, turn: int, wanted: int, dealt: int, spec: Spec) -> Hands:
    """The hands after a turn in which the range was `wanted`, and the cards `dealt` came.

    Each must go to a hand in play, as there is no discard pile.
    """
    seat, rival = seats_at(turn, spec)
    taken = dealt & wanted
    missed = dealt & ~wanted
    hands = give(hands, seat, taken)
    return give(hands, rival, missed)


@kernel(inline=True)
def is_over(hands: Hands, turn: int, spec: Spec) -> bool:
    """Whether nobody moves at `turn`."""
    if spec.play_on and turn % spec.players == 0:
        full_hands = 0
        for hand in hands:
            full_hands += popcount(hand) >= spec.hand_size
        if full_hands == spec.players:
            return True
    return (turn >= spec.turns) | (unseen_cards(hands, spec) == 0)


@kernel(inline=True)
def dealer_draws(hands: Hands, spec: Spec) -> int:
    """How many cards the dealer has still to draw once the game is over: 0 after drawing."""
    return max(spec.dealer_min - popcount(hands[1]), 0)


@kernel(inline=True)
def winner_of(hands: Hands, ranked: Hands, spec: Spec) -> int:
    """The winning seat, or TIE, from the final hands and their strengths."""
    if spec.players == 1:
        is_full = popcount(hands[0]) >= spec.hand_size
        return 0 if is_full & (ranked[1] < dealer_needs(ranked[0], spec)) else 1
    best = max(ranked[0], ranked[1], ranked[2], ranked[3])
    first = last = TIE  # of the seats that have it
    for seat, mine in enumerate(ranked):
        last = seat if mine == best else last
        first = last if first == TIE else first
    if spec.ties == NOBODY:
        return first if first == last else TIE
    return first if spec.ties == FIRST else last


@kernel(inline=True)
def dealer_needs(mine: int, spec: Spec) -> int:
    """The least strength with which the dealer beats a player's full hand of strength `mine`."""
    any_trips = floor_of(base_score(THREE.three_of_a_kind, spec.ranking), spec.ranking)
    if spec.aces_rule and mine == any_trips + ACE + 1:
        return any_trips
    return mine + (spec.ties == FIRST)


@kernel(inline=True)
def is_last_turn(turn: int, spec: Spec) -> bool:
    """Whether the seat to move has no turn after this one."""
    return turn + spec.players >= spec.turns


@kernel(inline=True)
def unseen_cards(hands: Hands, spec: Spec) -> int:
    """The cards still in the deck."""
    seen = hands[0] | hands[1] | hands[2] | hands[3]
    return spec.deck & ~seen


@kernel(inline=True)
def give(hands: Hands, seat: int, cards: int) -> Hands:
    """The hands after `seat` gets `cards`."""
    return (
        hands[0] | (cards if seat == 0 else 0),
        hands[1] | (cards if seat == 1 else 0),
        hands[2] | (cards if seat == 2 else 0),
        hands[3] | (cards if seat == 3 else 0),
    )


@kernel(inline=True)
def hands_of(batch: Masks, game: int) -> Hands:
    """One game's hands from an array (hands, games), or from a tuple of its rows."""
    first: Any = np.int64(batch[0][game])
    second: Any = np.int64(batch[1][game])
    third: Any = np.int64(batch[2][game]) if len(batch) > 2 else 0
    fourth: Any = np.int64(batch[3][game]) if len(batch) > 3 else 0
    return first, second, third, fourth


@kernel(inline=True)
def set_hands(batch: Masks, game: int, hands: Hands) -> None:
    """The reverse of `hands_of`."""
    batch[0][game] = hands[0]
    batch[1][game] = hands[1]
    if len(batch) > 2:
        batch[2][game] = hands[2]
    if len(batch) > 3:
        batch[3][game] = hands[3]
