"""Early in a game, most states of a batch are repeats. A repeatable strategy decides each once."""

from collections.abc import Callable

import numpy as np

from rangerlab._compiled import kernel
from rangerlab._compiled.streams import mix
from rangerlab.deck.masks import Masks
from rangerlab.game.engine import Numbers, StrategyError
from rangerlab.game.moves import hands_of
from rangerlab.game.state import State, States


def distinct(states: States) -> tuple[Numbers, Numbers]:
    """The games in which each state first comes; and for each game, its state's place in those."""
    firsts, copies = np.empty((2, len(states)), np.int64)
    slots = np.full(2 << len(states).bit_length(), -1)
    count = _find_repeats(states.hands, slots, firsts, copies)
    return firsts[:count], copies


def once_each(states: States, decide: Callable[[State], int]) -> Masks:
    """Apply a slow, repeatable decision to a batch, once for each distinct state."""
    firsts, copies = distinct(states)
    ranges = np.empty(len(firsts), np.uint64)
    for i, game in enumerate(firsts):
        try:
            ranges[i] = decide(states[game])
        except StrategyError as error:  # from a user's function inside a search
            error.game = int(game)
            raise
    return ranges[copies]


@kernel
def _find_repeats(hands: Masks, slots: Numbers, firsts: Numbers, copies: Numbers) -> int:
    """The kernel of `distinct`. `slots` is a hash table of places in `firsts`, or -1."""
    count = 0
    for game in range(len(copies)):
        held = hands_of(hands, game)
        code = np.int64(0)
        for hand in held:
            code = np.int64(mix(code ^ hand))
        slot = code & (len(slots) - 1)
        while slots[slot] >= 0 and hands_of(hands, firsts[slots[slot]]) != held:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = count
            firsts[count] = game
            count += 1
        copies[game] = slots[slot]
    return count
