"""Search on top of the networks: measure the doubtful cards again, in the state at hand.

A few trials are noisier than the network, and a range fitted to them alone is worse. So the
network's gain serves as a prior, which the trials outweigh as they add up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab.game.engine import decks
from rangerlab.game.moves import state_stream
from rangerlab.game.rules import spec_of
from rangerlab.game.state import State, States, masks_of
from rangerlab.strategies.expert.brain import Brain
from rangerlab.strategies.expert.network import SEEN, best_cards
from rangerlab.strategies.expert.trials import above_cut, doubts, share_out, take_or_skip

PRIOR_ERROR = 0.02  # about how far a shipped network's gain is from the truth, near the cut
_PASSES = 4
_LARGEST_PASS = 8192  # trials between chances for Ctrl-C
_VARIANCE = 0.2  # of a typical trial
_FADE = 0.85  # a card's gain depends on the rest of the range, so trials under an old range fade


class Refined(NamedTuple):
    """A range, and by bit position each card's gain with its standard error."""

    range: int
    gains: NDArray[np.float64]
    errors: NDArray[np.float64]


def turns_after(state: State) -> int:
    """About how many turns follow this one, which is what a trial game costs."""
    rules = state.rules
    left = min(spec_of(rules).turns - state.turn, len(state.unseen)) - 1
    return min(left, rules.hand_size * rules.players) if rules.play_on else left


def refine(
    state: State, brain: Brain, trials: int, seed: int, prior_error: float = PRIOR_ERROR
) -> Refined:
    """Spend `trials` take-or-skip trials on a state. Only the seed and the state set their luck."""
    one, cap = States.of(state), state.rules.max_range
    key = int(state_stream(masks_of(state), state.turn, np.uint64(seed)))
    prior = brain.gains(one)
    unseen, policies = prior != SEEN, [brain.choose] * state.rules.players
    # Training dwells on cards near the cut, and meets the few early states again and again.
    familiar = 1 if state.turn > 1 else 2.5 if any(state.hands) else 5
    doubt = prior_error / familiar + 0.2 * np.abs(above_cut(prior, cap).astype(float))
    precision = 1 / (doubt * doubt)
    counts, sums, squares = np.zeros((3, 1, 64))
    values, errors, wanted = prior, doubt, best_cards(prior, cap)
    step = min(-(-trials // _PASSES), _LARGEST_PASS // max(1, turns_after(state) // 4))
    for done in range(0, trials, step):
        weights = doubts(values, cap, errors.astype(np.float32))
        bits = share_out(weights, min(step, trials - done), np.array([0.5]))
        found = take_or_skip(one, values, bits, decks(key, done, bits.size), policies)
        for tally, power in zip((counts, sums, squares), (None, found, found * found), strict=True):
            tally += np.bincount(bits[0], None if power is None else power[0], 64)
        # Two imagined trials keep a run of equal results from looking certain.
        variance = (squares - sums**2 / np.maximum(counts, 1) + 2 * _VARIANCE) / (counts + 2)
        known = precision + counts / variance
        values = np.where(unseen, (prior * precision + sums / variance) / known, SEEN)
        values, errors, before = values.astype(np.float32), 1 / np.sqrt(known), wanted
        wanted = best_cards(values, cap)
        if wanted != before:
            counts, sums, squares = counts * _FADE, sums * _FADE, squares * _FADE
    return Refined(int(wanted[0]), values[0].astype(float), errors[0])
