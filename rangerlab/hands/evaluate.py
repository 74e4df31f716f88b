"""Strengths of hands of either size, one at a time and over arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rangerlab import checks
from rangerlab.compiled import kernel
from rangerlab.compiled.vectors import fill, load, store, total
from rangerlab.deck.masks import DECK, Masks, as_masks, check_in_deck
from rangerlab.hands import five, three
from rangerlab.hands.five import strength5, strengths5
from rangerlab.hands.three import WHEELS, strength3

Strengths = NDArray[np.uint32]

CATEGORIES = {3: three.CATEGORIES, 5: five.CATEGORIES}
SHIFTS = {3: three.SHIFT, 5: five.SHIFT}
_WIDTH = 32


def check_size(size: object, name: str = "size") -> int:
    """Return a hand size, which is 3 or 5."""
    count = checks.whole(name, size)
    if count not in CATEGORIES:
        raise ValueError(f"{name} must be 3 or 5, not {count}")
    return count


def strengths(masks: ArrayLike, size: int = 5, *, wheel: str = "second") -> Strengths:
    """Rank an array of card masks by their best `size` cards, 3 or 5.

    Each mask may hold 0 to 52 cards, at the same cost. The result has the shape of `masks`, and a
    better hand gets a larger integer. Only the order of the integers is promised. `wheel` places
    A-2-3 among three-card straights, as in `Rules`.

    >>> from rangerlab import cards
    >>> flush, pair = strengths([int(cards("2h 7h 9h")), int(cards("As Ad Kc"))], size=3)
    >>> bool(flush > pair)
    True
    """
    size, wheel = check_size(size), checks.choice("wheel", wheel, WHEELS)
    array = as_masks(masks)
    result = np.empty(array.shape, np.uint32)
    flat = array.reshape(-1)
    flat.flags.writeable = False  # one array type, so one compilation
    if size == 3:
        strays = _rank_threes(flat, WHEELS.index(wheel), result.reshape(-1))
    else:
        strays = _rank_fives(flat, result.reshape(-1))
    if strays:
        check_in_deck(flat)
    return result


@kernel(inline=True)
def strength(hand: int, size: int, wheel: int) -> int:
    """The strength of one hand. `wheel` is a position in WHEELS."""
    best: int = strength3(hand, wheel) if size == 3 else strength5(hand)
    return best


@kernel
def _rank_threes(masks: Masks, wheel: int, out: Strengths) -> bool:
    """Fill `out`, and say whether any mask has bits outside the deck."""
    seen = np.int64(0)
    for i in range(len(masks)):
        seen |= np.int64(masks[i])
        out[i] = strength3(np.int64(masks[i]), wheel)
    return bool(seen & ~DECK)


@kernel
def _rank_fives(masks: Masks, out: Strengths) -> bool:
    """Fill `out`, and say whether any mask has bits outside the deck."""
    whole = len(masks) - len(masks) % _WIDTH
    lanes = fill(np.uint64(0), _WIDTH)
    for i in range(0, whole, _WIDTH):
        hands = load(masks, i, _WIDTH)
        lanes |= hands
        store(out, i, strengths5(hands))
    strays = np.int64(total((lanes & ~DECK) > 0))
    for i in range(whole, len(masks)):
        strays |= np.int64(masks[i]) & ~DECK
        out[i] = strength5(np.int64(masks[i]))
    return bool(strays)
