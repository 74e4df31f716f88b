"""Plays a batch of games in lock step, under any rules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import kernel, popcount
from rangerlab.compiled.bits import substream
from rangerlab.compiled.vectors import WIDE_REGISTERS, count_bits, fill, larger, load, store, where
from rangerlab.deck import Cards
from rangerlab.deck.masks import DECK, Masks
from rangerlab.game.moves import (
    best_seat,
    deal,
    deal_side_by_side,
    hands_of,
    is_over,
    player_wins,
    top_up,
    unseen_cards,
)
from rangerlab.game.rules import Rules, Spec, spec_of
from rangerlab.game.state import State, States, seats_of, turn_of
from rangerlab.hands import strengths
from rangerlab.hands.evaluate import Strengths

Policy = Callable[[States], Masks]
Streams = NDArray[np.uint64]
Positions = NDArray[np.int64]
_LANES = 16 if WIDE_REGISTERS else 8  # games dealt side by side; it changes only the speed


class StrategyError(ValueError):
    """A strategy raised an exception or named an illegal range.

    `state` is where. From `simulate`, `play(..., seed=error.seed, game=error.game)` replays it.
    """

    def __init__(
        self, cause: str, state: State, game: int | None = None, seed: int | None = None
    ) -> None:
        super().__init__(cause, state, game, seed)
        self.cause, self.state, self.game, self.seed = cause, state, game, seed

    def in_game(self, game: int, seed: int) -> "StrategyError":
        """This error, with the game that it came from."""
        return StrategyError(self.cause, self.state, game, seed)

    def __str__(self) -> str:
        text = f"the strategy failed in {self.state}: {self.cause}"
        if self.seed is None:
            return text
        where = f"seed={self.seed}, game={self.game}"
        return f"{text}. To replay game {self.game}, call play(..., {where}) with the same rules"


class Outcome(NamedTuple):
    """How a batch of games ended. Hands and strengths have a row for each hand."""

    hands: Masks
    strengths: Strengths
    winners: NDArray[np.int8]  # a seat, 1 for the dealer, or TIE


def decks(seed: int, first: int, count: int) -> Streams:
    """The decks of `count` games of a seed, from game number `first`."""
    streams = np.empty(count, np.uint64)
    _shuffle(np.uint64(seed), first, streams)
    return streams


class Games:
    """Games that all stand at the same turn, each with its own deck."""

    def __init__(self, states: States, streams: Streams) -> None:
        self.hands, self.streams = states.hands.copy(), streams.copy()
        self.turn, self.rules = turn_of(states), states.rules
        self.live: Positions = np.arange(len(streams))
        self._drop_finished()

    @classmethod
    def new(cls, rules: Rules, streams: Streams) -> "Games":
        """Games that have not begun."""
        hands = np.zeros((max(2, rules.players), len(streams)), np.uint64)
        return cls(States(hands, 0, rules), streams)

    def states(self) -> States:
        """The states of the games still in play."""
        everyone = len(self.live) == len(self.streams)
        return States(self.hands if everyone else self.hands[:, self.live], self.turn, self.rules)

    def ask(self, policies: Sequence[Policy]) -> Masks:
        """The ranges that the seat to move names. A StrategyError gets the game's position."""
        try:
            return policies[seats_of(self.turn, self.rules)[0]](self.states())
        except StrategyError as error:
            error.game = int(self.live[error.game or 0])
            raise

    def deal(self, ranges: Masks) -> None:
        """Play one turn of each live game."""
        states, rules = self.states(), self.rules
        ranges, cards = np.require(ranges, requirements=["C", "W"]), states.unseen
        if ranges.shape != cards.shape or ranges.dtype != np.uint64:
            raise TypeError(
                f"expected {len(cards)} uint64 ranges, not {ranges.shape} {ranges.dtype}"
            )
        if not _are_legal(ranges, cards, rules.max_range):
            self._refuse(states, ranges)
        everyone = len(self.live) == len(self.streams)
        streams = self.streams if everyone else self.streams[self.live]
        _deal(ranges, cards, streams, spec_of(rules).draws)
        seat, neighbour = seats_of(self.turn, rules)
        _hand_out(cards, ranges, self.live, self.hands[seat], self.hands[neighbour])
        if not everyone:
            self.streams[self.live] = streams
        self.turn += 1
        self._drop_finished()

    def _refuse(self, states: States, ranges: Masks) -> None:
        sizes = np.bitwise_count(ranges & states.unseen)
        wrong = (sizes == 0) | (sizes > self.rules.max_range) | (ranges & ~np.uint64(DECK) > 0)
        bad = int(wrong.argmax())
        try:
            states[bad].legal(Cards.from_mask(int(ranges[bad])))
        except ValueError as error:
            raise StrategyError(str(error), states[bad], int(self.live[bad])) from None

    def finish(self, policies: Sequence[Policy]) -> Outcome:
        """Play to the end, with one policy for each seat."""
        while len(self.live):
            self.deal(self.ask(policies))
        rules, spec = self.rules, spec_of(self.rules)
        if rules.dealer_min:
            unseen = States(self.hands, 0, rules).unseen
            _top_up(self.hands[1], unseen, self.streams, rules.dealer_min)
        ranked = strengths(self.hands, rules.hand_size, wheel=rules.wheel)
        winners = np.empty(len(self.streams), np.int8)
        _settle(self.hands, ranked, spec, winners)
        return Outcome(self.hands, ranked, winners)

    def _drop_finished(self) -> None:
        spec = spec_of(self.rules)
        if self.turn >= spec.turns:
            self.live = self.live[:0]
        elif spec.play_on or _has_empty_deck(self.hands, spec):
            self.live = self.live[: _keep_live(self.hands, self.live, self.turn, spec)]


@kernel
def _shuffle(seed: np.uint64, first: int, streams: Streams) -> None:
    for i in range(len(streams)):
        streams[i] = substream(seed, first + i)


@kernel
def _has_empty_deck(hands: Masks, spec: Spec) -> bool:
    empty = 0
    for game in range(hands.shape[1]):
        empty += unseen_cards(hands_of(hands, game), spec) == 0
    return empty > 0


@kernel
def _keep_live(hands: Masks, live: Positions, turn: int, spec: Spec) -> int:
    """Move the unfinished games to the front of `live`, and count them."""
    count = 0
    for i in range(len(live)):
        live[count] = game = live[i]
        count += not is_over(hands_of(hands, np.uint64(game)), turn, spec)
    return count


@kernel
def _are_legal(ranges: Masks, unseen: Masks, cap: int) -> bool:
    faults = 0
    for i in range(len(unseen)):
        size = popcount(ranges[i] & unseen[i])
        faults |= np.int64(ranges[i]) & ~DECK | (size == 0) | (size > cap)
    return faults == 0


@kernel
def _deal(ranges: Masks, cards: Masks, streams: Streams, draws: int) -> None:
    """Replace each game's unseen `cards` with those that its turn deals."""
    whole, limit = len(cards) - len(cards) % _LANES, fill(np.uint64(draws), _LANES)
    for i in range(0, whole, _LANES):
        wanted, unseen = load(ranges, i, _LANES), load(cards, i, _LANES)
        dealt, ends = deal_side_by_side(wanted, unseen, load(streams, i, _LANES), limit)
        store(cards, i, dealt)
        store(streams, i, ends)
    for i in range(whole, len(cards)):
        left = np.int64(cards[i])
        card, missed, streams[i] = deal(np.int64(ranges[i]) & left, left, streams[i], draws)
        cards[i] = card | missed


@kernel
def _hand_out(dealt: Masks, ranges: Masks, live: Positions, mover: Masks, receiver: Masks) -> None:
    everyone = len(live) == len(mover)
    for i in range(len(live)):
        game = np.uint64(i if everyone else live[i])
        mover[game] |= dealt[i] & ranges[i]
        receiver[game] |= dealt[i] & ~ranges[i]


@kernel
def _top_up(dealer: Masks, unseen: Masks, streams: Streams, dealer_min: int) -> None:
    whole = len(dealer) - len(dealer) % _LANES
    for i in range(0, whole, _LANES):
        held, left = load(dealer, i, _LANES), load(unseen, i, _LANES)
        draws = larger(count_bits(held), fill(np.uint64(dealer_min), _LANES)) - count_bits(held)
        draws = where(draws > count_bits(left), count_bits(left), draws)
        store(dealer, i, held | deal_side_by_side(0, left, load(streams, i, _LANES), draws)[0])
    for i in range(whole, len(dealer)):
        dealer[i] = top_up(np.int64(dealer[i]), np.int64(unseen[i]), streams[i], dealer_min)


@kernel
def _settle(hands: Masks, ranked: Strengths, spec: Spec, winners: NDArray[np.int8]) -> None:
    if spec.players == 1:
        for game in range(len(winners)):
            mine, theirs = np.int64(ranked[0, game]), np.int64(ranked[1, game])
            winners[game] = 1 - player_wins(hands[0, game], mine, theirs, spec)
    else:
        for game in range(len(winners)):
            winners[game] = best_seat(hands_of(ranked, game), spec)
