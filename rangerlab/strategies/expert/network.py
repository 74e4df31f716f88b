"""One turn's network: feature rows summed into 64 ReLU units, then one output for each card.

The output estimates what the mover gains, in chance of winning, by taking a card that has just
turned up instead of letting it go. Sums that a rank or suit shares are made once. All arithmetic is
exact, or float32 in a fixed order, so it rounds alike on every processor.

Weights have shape (ROWS + 1, WIDTH); the last row is the output layer.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import aligned, kernel, popcount, trailing_zeros
from rangerlab._compiled.vectors import convert, fill, larger, load, set_lanes, store, total, where
from rangerlab.deck.masks import BITS, Masks
from rangerlab.game.moves import hands_of
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import States, turn_of
from rangerlab.strategies.expert.features import (
    COLUMNS,
    PER_CARD,
    PER_RANK,
    PER_STATE,
    PER_SUIT,
    RANKS_AT,
    ROWS,
    STATE_AT,
    SUITS_AT,
    Sheet,
    count_above,
    describe,
    new_sheet,
    rank_of,
    suit_of,
)

Weights = NDArray[np.float32]
Hidden = NDArray[np.float32] | NDArray[np.int16]  # all rows but the last; integers once rounded
Gains = NDArray[np.float32]  # (states, BITS) by card; SEEN where there is no unseen card
Probes = NDArray[np.int64]  # (states, probes): the bits of the cards to be tried in each state

WIDTH = 64
SEEN = np.float32(-9)
_ZERO = np.float32(0)

# The sums that cards share have a row for each rank, and then one for each suit.
_FIRST_SUIT = 13
_SHARED_ROWS = _FIRST_SUIT + 4

# A card's key for sorting is 32 bits: its gain in fixed point, and then its bit to break ties.
_LARGEST_GAIN = 7
_KEY_SCALE = 2**22
_TIE_BITS = 6


def gains(hidden: Hidden, output: Weights, states: States) -> Gains:
    """The gain for every unseen card of every state, from a network's two layers."""
    out = np.empty((len(states), BITS), np.float32)
    shared = aligned((_SHARED_ROWS, WIDTH), hidden.dtype)
    spec = spec_of(states.rules)
    _forward(hidden, output, states.hands, turn_of(states), spec, new_sheet(), shared, out)
    return out


def best_cards(values: Gains, cap: int) -> Masks:
    """For each state, the cards worth more than zero: at most the best `cap`, at least the best."""
    ranges = np.empty(len(values), np.uint64)
    _pick(values, cap, np.zeros(BITS, np.int32), ranges)
    return ranges


def gradient(weights: Weights, states: States, bits: Probes, targets: Gains, out: Weights) -> None:
    """Add to `out` the gradient of half the squared error of the cards `bits[state]`.

    `targets` has the shape of `bits`, and `out` that of `weights`.
    """
    shared, slopes = aligned((2, _SHARED_ROWS, WIDTH), np.float32)
    spec = spec_of(states.rules)
    turn = turn_of(states)
    _backward(weights, states.hands, turn, spec, bits, targets, new_sheet(), shared, slopes, out)


@kernel(inline=True)
def _row(array: Hidden, row: int) -> Any:
    """One row of an array (rows, WIDTH), as a vector."""
    return load(array, row * WIDTH, WIDTH)


@kernel(inline=True)
def _sum(hidden: Hidden, sheet: Sheet, column: int, count: int, start: Any) -> Any:
    """The vector `start`, plus the rows that the `count` features of a column select."""
    for place in range(count):
        start += _row(hidden, sheet.rows.flat[place * COLUMNS + column])
    return start


@kernel
def _share(hidden: Hidden, sheet: Sheet, shared: Hidden) -> None:
    """Fill `shared` (_SHARED_ROWS, WIDTH): the state's sum plus each rank's, then each suit's."""
    zero = fill(hidden.dtype.type(0), WIDTH)
    of_state = _sum(hidden, sheet, STATE_AT, PER_STATE, zero)
    for rank in range(13):
        with_rank = _sum(hidden, sheet, RANKS_AT + rank, PER_RANK, of_state)
        store(shared, rank * WIDTH, with_rank)
    for suit in range(4):
        of_suit = _sum(hidden, sheet, SUITS_AT + suit, PER_SUIT, zero)
        store(shared, (_FIRST_SUIT + suit) * WIDTH, of_suit)


@kernel(inline=True)
def _units(hidden: Hidden, sheet: Sheet, shared: Hidden, bit: int) -> Any:
    """The vector of hidden units for one card."""
    start = _row(shared, rank_of(bit)) + _row(shared, _FIRST_SUIT + suit_of(bit))
    units = _sum(hidden, sheet, bit, PER_CARD, start)
    return convert(larger(units, 0), np.float32)


@kernel
def _forward(
    hidden: Hidden,
    output: Weights,
    hands: Masks,
    turn: int,
    spec: Spec,
    sheet: Sheet,
    shared: Hidden,
    out: Gains,
) -> None:
    """Fill `out` (games, BITS) from `hands` (hands, games). `sheet` and `shared` are scratch."""
    for game in range(len(out)):
        if game and hands_of(hands, game) == hands_of(hands, game - 1):  # as in every opening
            store(out, BITS * game, load(out, BITS * (game - 1), BITS))
            continue
        cards = describe(hands_of(hands, game), turn, spec, sheet)
        _share(hidden, sheet, shared)
        store(out, BITS * game, fill(SEEN, BITS))
        while cards:
            bit = trailing_zeros(cards)
            units = _units(hidden, sheet, shared, bit)
            out.flat[BITS * game + bit] = total(units * load(output, 0, WIDTH))
            cards &= cards - 1


@kernel
def _pick(values: Gains, cap: int, keys: NDArray[np.int32], ranges: Masks) -> None:
    """Fill `ranges` (games,) as `best_cards` says. `keys` (BITS,) is scratch."""
    for game in range(len(ranges)):
        wanted = set_lanes(where(load(values, BITS * game, BITS), fill(np.int32(1), BITS), 0))
        count = popcount(wanted)
        if count == 0:
            best = 0
            for bit in range(BITS):  # np.argmax takes long to compile
                best = bit if values[game, bit] > values[game, best] else best
            wanted = 1 << best
        elif count > cap:
            wanted = _best_of(values, game, wanted, cap, keys)
        ranges[game] = wanted


@kernel(inline=True)
def _best_of(values: Gains, game: int, wanted: int, cap: int, keys: NDArray[np.int32]) -> int:
    """The `cap` cards of `wanted` with the highest gains in a game."""
    for bit in range(BITS):
        gain = min(max(values[game, bit], _ZERO), _LARGEST_GAIN)
        keys[bit] = (np.int32(gain * _KEY_SCALE) << _TIE_BITS) | bit
    places = count_above(keys, wanted, load(keys, 0, BITS))
    return wanted & set_lanes(cap > places)


@kernel(inline=True)
def _add(array: Weights, row: int, change: Any) -> None:
    store(array, row * WIDTH, load(array, row * WIDTH, WIDTH) + change)


@kernel(inline=True)
def _spread(out: Weights, sheet: Sheet, column: int, count: int, change: Any) -> None:
    """The reverse of `_sum`: add the vector `change` to each row that the features select."""
    for place in range(count):
        _add(out, sheet.rows[place, column], change)


@kernel
def _backward(
    weights: Weights,
    hands: Masks,
    turn: int,
    spec: Spec,
    bits: Probes,
    targets: Gains,
    sheet: Sheet,
    shared: Weights,
    slopes: Weights,
    out: Weights,
) -> None:
    """The kernel of `gradient`. `slopes` gathers the gradient of `shared`, and has its shape."""
    output = load(weights, ROWS * WIDTH, WIDTH)
    zero = fill(_ZERO, WIDTH)
    for game in range(len(bits)):
        describe(hands_of(hands, game), turn, spec, sheet)
        _share(weights, sheet, shared)
        for row in range(_SHARED_ROWS):
            store(slopes, row * WIDTH, zero)
        state_slope = zero

        for probe, bit in enumerate(bits[game]):
            units = _units(weights, sheet, shared, bit)
            error = total(units * output) - targets[game, probe]
            slope = where(units, output * error, _ZERO)
            _add(out, ROWS, units * error)
            _spread(out, sheet, bit, PER_CARD, slope)
            _add(slopes, rank_of(bit), slope)
            _add(slopes, _FIRST_SUIT + suit_of(bit), slope)
            state_slope += slope

        _spread(out, sheet, STATE_AT, PER_STATE, state_slope)
        for rank in range(13):
            rank_slope = _row(slopes, rank)
            _spread(out, sheet, RANKS_AT + rank, PER_RANK, rank_slope)
        for suit in range(4):
            suit_slope = _row(slopes, _FIRST_SUIT + suit)
            _spread(out, sheet, SUITS_AT + suit, PER_SUIT, suit_slope)
