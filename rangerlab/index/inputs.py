"""Samples and queries as callers give them, checked and turned into masks."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from rangerlab.deck import Cards, CardsLike, exact_cards
from rangerlab.deck.masks import Masks, check_in_deck
from rangerlab.index.bits import Words

Query: TypeAlias = "CardsLike | int | np.integer"
Hands: TypeAlias = "Masks | Sequence[Query]"


def one_mask(query: Query) -> int:
    """The mask of one hand, given as a mask, text, a list or `Cards`."""
    if isinstance(query, int | np.integer):
        return int(Cards.from_mask(query))
    return int(exact_cards(query))


def many_masks(hands: Hands, name: str) -> Words:
    """The masks of many hands. It is read-only, as it may be the caller's own memory."""
    if isinstance(hands, list | tuple):
        hands = np.array([one_mask(hand) for hand in hands], np.uint64)
    if isinstance(hands, str | Cards) or not isinstance(hands, Iterable):
        given = reprlib.repr(hands)
        raise TypeError(f"{name} must be an array of masks or a list of hands, not {given}")
    array = np.asarray(hands)
    # int64 is refused too: it is the type of positions, which are easily passed by mistake.
    if array.dtype.kind != "u" or array.dtype.itemsize != 8:
        raise TypeError(f"{name} must be an array of uint64 masks, not of {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, not the shape {array.shape}")
    if np.ma.is_masked(hands):
        raise ValueError(f"{name} has masked items; pass {name}.compressed()")
    array = np.require(array, np.uint64, ["C", "A"])
    check_in_deck(array, name)
    words = array.view(np.int64)
    words.flags.writeable = False
    return words
