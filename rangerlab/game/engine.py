"""Plays a batch of games in lock step, under any rules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import kernel, popcount
from rangerlab.compiled.bits import substream
from rangerlab.deck import Cards
from rangerlab.deck.masks import DECK, Masks
from rangerlab.game.moves import (
    best_seat,
    deal,
    hands_of,
    is_over,
    player_wins,
    seats_at,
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
        spec = spec_of(self.rules)
        bad = _deal(self.hands, self.streams, self.live, ranges, self.turn, spec)
        if bad >= 0:
            state = self.states()[bad]
            try:
                state.legal(Cards.from_mask(int(ranges[bad])))
            except ValueError as error:
                raise StrategyError(str(error), state, int(self.live[bad])) from None
        self.turn += 1
        self._drop_finished()

    def finish(self, policies: Sequence[Policy]) -> Outcome:
        """Play to the end, with one policy for each seat."""
        while len(self.live):
            self.deal(self.ask(policies))
        rules, spec = self.rules, spec_of(self.rules)
        if rules.dealer_min:
            _top_up(self.hands, self.streams, spec)
        ranked = strengths(self.hands, rules.hand_size, wheel=rules.wheel)
        winners = np.empty(len(self.streams), np.int8)
        _settle(self.hands, ranked, spec, winners)
        return Outcome(self.hands, ranked, winners)

    def _drop_finished(self) -> None:
        self.live = self.live[: _keep_live(self.hands, self.live, self.turn, spec_of(self.rules))]


@kernel
def _shuffle(seed: np.uint64, first: int, streams: Streams) -> None:
    for i in range(len(streams)):
        streams[i] = substream(seed, first + i)


@kernel
def _keep_live(hands: Masks, live: Positions, turn: int, spec: Spec) -> int:
    """Move the unfinished games to the front of `live`, and count them."""
    if turn >= spec.turns:
        return 0
    count = 0
    for i in range(len(live)):
        live[count] = game = live[i]
        count += not is_over(hands_of(hands, np.uint64(game)), turn, spec)
    return count


@kernel
def _deal(
    hands: Masks, streams: Streams, live: Positions, ranges: Masks, turn: int, spec: Spec
) -> int:
    """Stops at the first illegal range and returns its position, or else returns -1."""
    seat, neighbour = seats_at(turn, spec)
    mover, receiver = hands[seat], hands[neighbour]
    for i in range(len(live)):
        game, named = np.uint64(live[i]), np.int64(ranges[i])
        unseen = unseen_cards(hands_of(hands, game), spec)
        if named & ~DECK or not 0 < popcount(named & unseen) <= spec.max_range:
            return i
        card, missed, streams[game] = deal(named & unseen, unseen, streams[game], spec.draws)
        mover[game] |= card
        receiver[game] |= missed
    return -1


@kernel
def _top_up(hands: Masks, streams: Streams, spec: Spec) -> None:
    for game in range(len(streams)):
        held = hands_of(hands, game)
        hands[1, game] = top_up(held[1], unseen_cards(held, spec), streams[game], spec.dealer_min)


@kernel
def _settle(hands: Masks, ranked: Strengths, spec: Spec, winners: NDArray[np.int8]) -> None:
    if spec.players == 1:
        for game in range(len(winners)):
            mine, theirs = np.int64(ranked[0, game]), np.int64(ranked[1, game])
            winners[game] = 1 - player_wins(hands[0, game], mine, theirs, spec)
    else:
        for game in range(len(winners)):
            winners[game] = best_seat(hands_of(ranked, game), spec)
