"""How cards leave the deck: for one game, and for many side by side. The rules are in `moves`.

A deck is a random stream. Each of its numbers names one of the 64 bits of a mask, and a bit that is
no unseen card is passed over. So the order of the deck is uniform, depends on the stream alone, and
is the same whatever ranges are named.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import kernel, popcount, trailing_zeros
from rangerlab._compiled.compiler import REGISTER_BITS
from rangerlab._compiled.streams import STEP, scramble, substream
from rangerlab._compiled.vectors import load, set_lanes, store, where
from rangerlab.deck.masks import Masks
from rangerlab.game.moves import Hands, dealer_draws, give, take_turn, unseen_cards, winner_of
from rangerlab.game.rules import Spec
from rangerlab.hands.evaluators import strength

Orders = NDArray[np.int64]  # (decks, unseen): the bits of the cards, as each deck deals them

# How `deal_many` shares out its work. None of it changes a card.
AT_ONCE = 256  # games, which fit in the nearest cache
_SIDE_BY_SIDE = REGISTER_BITS // 64  # games in a vector
_FIRST_TRIES = 4  # numbers from each stream in the first round
_LATER_TRIES = 8
# Its arrays have a column for each game, and these rows. _GAME is a column's first place.
WANTED, UNSEEN, STREAM, LEFT, _GAME = range(5)
ROWS = 5


@kernel(inline=True)
def _card(stream: Any) -> Any:
    """The bit that a stream, or each of a vector of streams, names now."""
    place = scramble(stream) >> np.uint64(58)
    return np.uint64(1) << place


@kernel(inline=True)
def deal(wanted: int, unseen: int, stream: np.uint64, most: int) -> tuple[int, np.uint64]:
    """Deal until a wanted card comes, `most` are out or none is left. Gives them and the stream."""
    most = min(most, popcount(unseen))
    dealt = 0
    while popcount(dealt) < most:
        stream += STEP
        dealt |= int(np.int64(_card(stream))) & unseen
        if dealt & wanted:
            break
    return dealt, stream


@kernel(inline=True)
def play_turn(
    hands: Hands, turn: int, wanted: int, stream: np.uint64, spec: Spec
) -> tuple[Hands, np.uint64]:
    """The hands and the stream of one game, after the seat to move names `wanted`."""
    dealt, stream = deal(wanted, unseen_cards(hands, spec), stream, spec.draws)
    return take_turn(hands, turn, wanted, dealt, spec), stream


@kernel
def showdown(hands: Hands, stream: np.uint64, spec: Spec) -> tuple[Hands, int]:
    """The hands of one game that is over, once the dealer has drawn; and the winner, or TIE."""
    drawn, _ = deal(0, unseen_cards(hands, spec), stream, dealer_draws(hands, spec))
    hands = give(hands, 1, drawn)
    first = strength(hands[0], spec.ranking)
    second = strength(hands[1], spec.ranking)
    third = strength(hands[2], spec.ranking) if spec.players > 2 else 0
    fourth = strength(hands[3], spec.ranking) if spec.players > 3 else 0
    return hands, winner_of(hands, (first, second, third, fourth), spec)


@kernel(inline=True)
def line_up(deals: Masks, game: int, wanted: int, unseen: int, stream: int, most: int) -> None:
    """Write the arguments of `deal` into a column for `deal_many`."""
    deals[WANTED, game] = wanted & unseen
    deals[UNSEEN, game] = unseen
    deals[STREAM, game] = stream
    deals[LEFT, game] = most
    deals[_GAME, game] = game


@kernel
def deal_many(deals: Masks, count: int, waiting: Masks, is_draw: bool, may_run_out: bool) -> None:
    """`deal` in the first `count` columns of `deals`, whose UNSEEN and STREAM it moves on.

    Both arrays are (ROWS, AT_ONCE). Unless `may_run_out`, a hit must come.

    Each game gets a few tries, and those that need more go round again in `waiting`. One game's
    deal ends at a branch that cannot be predicted, and a vector of games would wait for its
    slowest. This has neither cost.
    """
    if not is_draw:  # most dealers need no card
        _try_cards(deals, count, _FIRST_TRIES, may_run_out)
    count = _gather(deals, count, waiting)
    while count:
        _try_cards(waiting, count, _LATER_TRIES, may_run_out)
        for i in range(count):
            for row in range(UNSEEN, LEFT):
                deals[row, waiting[_GAME, i]] = waiting[row, i]
        count = _gather(waiting, count, waiting)


@kernel
def _gather(columns: Masks, count: int, waiting: Masks) -> int:
    """Move the unfinished of the first `count` columns to the front of `waiting`. Counts them."""
    found = 0
    for start in range(0, count, 64):
        in_use = (2 << min(count - start - 1, 63)) - 1
        unfinished = set_lanes(load(columns, LEFT * AT_ONCE + start, 64)) & in_use
        while unfinished:
            column = np.uint64(start + trailing_zeros(unfinished))
            for row in range(ROWS):
                waiting[row, np.uint64(found)] = columns[row, column]
            found += 1
            unfinished &= unfinished - 1
    return found


@kernel(inline=True)
def _try_cards(deals: Masks, count: int, tries: int, may_run_out: bool) -> None:
    """Take the next few numbers of the streams in the first `count` columns, with no branch."""
    for start in range(0, count, _SIDE_BY_SIDE):
        wanted = load(deals, WANTED * AT_ONCE + start, _SIDE_BY_SIDE)
        unseen = load(deals, UNSEEN * AT_ONCE + start, _SIDE_BY_SIDE)
        streams = load(deals, STREAM * AT_ONCE + start, _SIDE_BY_SIDE)
        left = load(deals, LEFT * AT_ONCE + start, _SIDE_BY_SIDE)
        is_dealing = left > 0
        ahead = streams
        if may_run_out:
            for _ in range(tries):
                ahead += STEP
                streams += is_dealing & STEP
                card = _card(ahead) & unseen & is_dealing
                unseen ^= card
                left += card > 0  # true is -1
                is_dealing = where(card & wanted, 0, is_dealing) & (left > 0) & (unseen > 0)
        else:  # the same with nothing to count, and no step that waits for the one before
            named = is_idle = where(left, 0, -1)  # an idle game has had all that it wants
            wanted |= is_idle
            for _ in range(tries):
                ahead += STEP
                streams += is_dealing & STEP
                named |= _card(ahead) & is_dealing
                is_dealing = where(named & wanted, 0, -1)
            unseen ^= unseen & (named ^ is_idle)
        store(deals, UNSEEN * AT_ONCE + start, unseen)
        store(deals, STREAM * AT_ONCE + start, streams)
        store(deals, LEFT * AT_ONCE + start, left & is_dealing)


@kernel(allocates=True)
def deck_orders(streams: Masks, unseen: int) -> Orders:
    """The order in which each of some decks would deal the unseen cards."""
    orders = np.empty((len(streams), popcount(unseen)), np.int64)
    for deck, stream in enumerate(streams):
        left = unseen
        for place in range(orders.shape[1]):
            card, stream = deal(left, left, stream, 1)
            orders[deck, place] = trailing_zeros(card)
            left ^= card
    return orders


@kernel
def state_stream(hands: Hands, turn: int, seed: np.uint64) -> np.uint64:
    """A stream for a strategy's own luck in a state. It is unrelated to any game's deck."""
    stream: np.uint64 = substream(~seed, turn)
    for hand in hands:
        stream = substream(stream, hand)
    return stream
