"""Measures take against skip: a card turns up, and the game is played out both ways.

Training fits the networks to such trials. The Expert's search, `refine`, spends them on the
doubtful cards of the state at hand. A few trials are noisier than the network, and a range fitted
to them alone is worse. So the network's gain serves as a prior, which they outweigh as they add up.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import kernel, popcount
from rangerlab._compiled.streams import STEP
from rangerlab.deck.masks import BITS, Masks
from rangerlab.game.dealing import deal, state_stream
from rangerlab.game.engine import Batch, Policy, Streams, decks
from rangerlab.game.moves import Hands, hands_of, set_hands, take_turn, unseen_cards
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import State, States, masks_of, seats_of, turn_of
from rangerlab.stats import Floats
from rangerlab.strategies.expert.brain import Brain
from rangerlab.strategies.expert.network import SEEN, Gains, Probes, best_cards

Samples = NDArray[np.float32]

_LEAP = np.uint64((int(STEP) << 32) % 2**64)  # far enough along a stream to be another deck
_ENDINGS = 6  # the last turn is cheap to deal again once its range is known
_LEAST_DOUBT = np.float32(0.02)  # so that every unseen card is tried now and then
_SHORT_OF_ALL = 0.9999  # so that rounding cannot carry a sample past the last card

_PRIOR_ERROR = 0.02  # about how far a shipped network's gain is from the truth, near the cut
_ERROR_GROWTH = 0.2  # how fast that grows with the distance from the cut, where training is sparse
_OPENING_FAMILIARITY = 5  # training meets the opening so often that its error is this much smaller
_EARLY_FAMILIARITY = 2.5  # the same for the second turn
_PASSES = 4
_LARGEST_PASS = 8192  # trials between chances for Ctrl-C
_TURNS_A_TRIAL = 4  # longer trials make for smaller passes
_VARIANCE = 0.2  # of a typical trial
_IMAGINED_TRIALS = 2  # they keep a run of equal results from looking certain
_FADE = 0.85  # a card's gain depends on the rest of the range, so trials under an old range fade


def take_or_skip(
    states: States, values: Gains, bits: Probes, streams: Streams, policies: Sequence[Policy]
) -> Samples:
    """For each card `bits[state, k]`, one sample of the mover's gain from taking it.

    Skipping means that the card misses, and dealing goes on under the rest of the range that
    `values` call for. A full range first gives up its weakest card to let an outsider in, or the
    cards already in it would look better than they are. `streams` has one deck for each card.
    """
    rules = states.rules
    turn = turn_of(states)
    streams = streams.ravel()
    ranges = np.zeros((2, len(states)), np.uint64)
    ranges[0] = best_cards(values, rules.max_range)
    if rules.max_range > 1:
        ranges[1] = best_cards(values, rules.max_range - 1)
    forks = np.empty((len(states.hands), 2 * bits.size), np.uint64)
    _fork(states.hands, ranges, bits, streams, turn, spec_of(rules), forks)

    seat, _ = seats_of(turn, rules)
    later = leap(np.tile(streams, 2), turn + 1)
    worth = chances(States(forks, turn + 1, rules), later, policies, seat)
    if_taken, if_skipped = worth.reshape(2, *bits.shape)
    return np.asarray(if_taken - if_skipped)


def chances(states: States, streams: Streams, policies: Sequence[Policy], seat: int) -> Samples:
    """An unbiased sample of a seat's chance of winning from each state.

    Each turn restarts from a fixed point of the stream. Games that share a stream then meet alike
    luck at every turn, which makes the difference between them far less noisy.
    """
    games = Batch(states, streams)
    last_turn = spec_of(states.rules).turns - 1
    while not games.done and games.turn < last_turn:
        games.streams = leap(streams, games.turn + 1)
        games.deal(games.ask(policies))
    if games.done:
        won = games.finish(policies).winners == seat
        return np.asarray(won, np.float32)

    ranges = np.tile(games.ask(policies), _ENDINGS)
    copies = States(np.tile(games.hands, _ENDINGS), last_turn, states.rules)
    places = last_turn + 1 + np.arange(_ENDINGS)[:, None]
    endings = Batch(copies, leap(streams, places).ravel())
    endings.deal(ranges)
    won = endings.finish(policies).winners == seat
    return np.asarray(won.reshape(_ENDINGS, -1).mean(axis=0, dtype=np.float32))


def range_chances(
    state: State, wanted: int, streams: Streams, policies: Sequence[Policy]
) -> Samples:
    """The mover's `chances` after naming a range, on each of some decks."""
    games = Batch.at(state, streams)
    games.deal(np.full(len(streams), wanted, np.uint64))
    after = States(games.hands, games.turn, state.rules)
    return chances(after, leap(streams, games.turn), policies, state.seat)


def leap(streams: Streams, count: Any) -> Streams:
    """The decks `count` places on from these."""
    return np.asarray(streams + np.atleast_1d(count).astype(np.uint64) * _LEAP)


@kernel
def _fork(
    hands: Masks, ranges: Masks, bits: Probes, streams: Streams, turn: int, spec: Spec, out: Masks
) -> None:
    """Play the turn of each trial both ways.

    hands (hands, games): before the turn.
    ranges (2, games): each game's range, and the same with room for one more card.
    streams (trials,): a deck for each item of `bits`.
    out (hands, 2 * trials): gets the hands after taking, and then those after skipping.
    """
    probes = bits.shape[1]
    for game in range(len(bits)):
        before = hands_of(hands, game)
        for probe in range(probes):
            trial = game * probes + probe
            card = 1 << bits[game, probe]
            is_outsider = (np.int64(ranges[0, game]) & card) == 0
            rest = np.int64(ranges[int(is_outsider), game]) & ~card
            taken, skipped = _both_ways(before, turn, card, rest, streams[trial], spec)
            set_hands(out, trial, taken)
            set_hands(out, bits.size + trial, skipped)


@kernel(inline=True)
def _both_ways(
    before: Hands, turn: int, card: int, rest: int, stream: np.uint64, spec: Spec
) -> tuple[Hands, Hands]:
    """The hands after `card` turns up before the `rest` of the range and is taken, or skipped."""
    unseen = unseen_cards(before, spec)
    wanted = rest | card
    dealt = 0
    # The misses before a hit do not depend on which card hits, so any hit stands for ours.
    while not dealt & wanted:
        dealt, stream = deal(wanted, unseen, stream, spec.draws)
    dealt = (dealt & ~wanted) | card
    more, _ = deal(rest, unseen ^ dealt, stream, spec.draws - popcount(dealt))
    taken = take_turn(before, turn, wanted, dealt, spec)
    skipped = take_turn(before, turn, rest, dealt | more, spec)
    return taken, skipped


def above_cut(values: Gains, cap: int) -> Gains:
    """How far each gain is above the least that gets a card into the range."""
    ranked = np.sort(values, axis=1)
    best = ranked[:, -1:]
    last_in = ranked[:, -cap, None]
    first_out = ranked[:, -cap - 1, None]
    cut = np.maximum((first_out + last_in) / 2, 0)
    return np.asarray(values - np.minimum(cut, best))


def doubts(values: Gains, cap: int, spread: Any) -> Gains:
    """How much each card's place in or out of the range is in doubt; 0 for seen cards.

    A card is in doubt when its gain lies within about `spread` of the cut.
    """
    distance = above_cut(values, cap) / spread
    nearness = 1 / (1 + distance * distance)
    return np.asarray((nearness + _LEAST_DOUBT) * (values != SEEN))


def share_out(weights: Gains, probes: int, starts: Floats) -> Probes:
    """For each state, some cards drawn at evenly spaced points along its summed `weights`.

    `starts` (states,) places the first point, as a share of the gap between points.
    """
    totals = weights.cumsum(axis=1)[:, -1:]  # in one order, so one rounding, on every processor
    gaps = totals.astype(float) * _SHORT_OF_ALL / probes
    points = (np.arange(probes) + starts[:, None]) * gaps
    reached = weights.cumsum(axis=1, dtype=float)
    return (reached[:, None] > points[..., None]).argmax(axis=2)


def refine(state: State, brain: Brain, trials: int, seed: int) -> Gains:
    """A state's gains (1, BITS) after some trials. Only the seed and the state set their luck."""
    states = States.of(state)
    cap = state.rules.max_range
    policies = [brain.choose] * state.rules.players
    key = int(state_stream(masks_of(state), state.turn, np.uint64(seed)))

    values = brain.gains(states)
    distance = np.abs(above_cut(values, cap).astype(float))
    errors = _PRIOR_ERROR / _familiarity(state) + _ERROR_GROWTH * distance
    evidence = _Evidence(values, errors)
    wanted = best_cards(values, cap)

    per_pass = _pass_size(state, trials)
    for done in range(0, trials, per_pass):
        count = min(per_pass, trials - done)
        weights = doubts(values, cap, errors.astype(np.float32))
        bits = share_out(weights, count, starts=np.array([0.5]))
        found = take_or_skip(states, values, bits, decks(key, done, count), policies)
        evidence.add(bits[0], found[0])
        values, errors = evidence.estimate()
        before = wanted
        wanted = best_cards(values, cap)
        if wanted != before:
            evidence.fade()
    return values


def turns_after(state: State) -> int:
    """About how many turns follow this one, which is what a trial game costs."""
    rules = state.rules
    left = min(spec_of(rules).turns - state.turn, len(state.unseen)) - 1
    return min(left, rules.hand_size * rules.players) if rules.play_on else left


def _familiarity(state: State) -> float:
    """How many times smaller than usual the network's error is in a state."""
    if state.turn > 1:
        return 1
    return _EARLY_FAMILIARITY if any(state.hands) else _OPENING_FAMILIARITY


def _pass_size(state: State, trials: int) -> int:
    """How many trials to make before the range and the doubts are worked out again."""
    cost = max(1, turns_after(state) // _TURNS_A_TRIAL)
    return min(math.ceil(trials / _PASSES), _LARGEST_PASS // cost)


class _Evidence:
    """What the network and the trials say of each card of one state. Arrays are (1, BITS)."""

    def __init__(self, prior: Gains, errors: Floats) -> None:
        self._prior = prior
        self._prior_precision = 1 / (errors * errors)
        self._counts, self._sums, self._squares = np.zeros((3, 1, BITS))

    def add(self, bits: NDArray[np.int64], found: Samples) -> None:
        """Take in some trials: the card of each, and its result."""
        self._counts += np.bincount(bits, minlength=BITS)
        self._sums += np.bincount(bits, found, minlength=BITS)
        self._squares += np.bincount(bits, found * found, minlength=BITS)

    def fade(self) -> None:
        """Count the trials so far for less."""
        self._counts *= _FADE
        self._sums *= _FADE
        self._squares *= _FADE

    def estimate(self) -> tuple[Gains, Floats]:
        """Each card's gain, with prior and trials weighed by precision, and its standard error."""
        scatter = self._squares - self._sums**2 / np.maximum(self._counts, 1)
        variance = (scatter + _IMAGINED_TRIALS * _VARIANCE) / (self._counts + _IMAGINED_TRIALS)
        precision = self._prior_precision + self._counts / variance
        weighted = self._prior * self._prior_precision + self._sums / variance
        values = np.where(self._prior != SEEN, weighted / precision, SEEN)
        return values.astype(np.float32), 1 / np.sqrt(precision)
