"""Plays a batch of games in lock step, under any rules."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import aligned, kernel, popcount
from rangerlab._compiled.streams import substream
from rangerlab._util.sources import PACKAGE
from rangerlab.deck import Cards
from rangerlab.deck.masks import DECK, DECK_SIZE, Masks
from rangerlab.game import moves
from rangerlab.game.dealing import AT_ONCE, ROWS, STREAM, UNSEEN, WANTED, deal_many, line_up
from rangerlab.game.moves import hands_of, set_hands, unseen_cards
from rangerlab.game.rules import Rules, Spec, ranking_of, spec_of
from rangerlab.game.shuffles import shuffle_of
from rangerlab.game.state import State, States, seats_of, start_text, states_from, turn_of
from rangerlab.hands.evaluators import Strengths

Policy = Callable[[States], Masks]  # a strategy's `choose`
Streams = NDArray[np.uint64]  # a deck for each game; see game.dealing
Numbers = NDArray[np.int64]  # of games within a batch
Flags = NDArray[np.bool_]
Winners = NDArray[np.int8]  # for each game a seat, 1 for the dealer, or TIE


@dataclass(eq=False, repr=False)
class StrategyError(ValueError):
    """A strategy raised an exception or named an illegal range.

    Attributes:
        cause: what went wrong, in words. The strategy's own exception is `__cause__`.
        state: where.
        strategy: the name of the function or strategy, if it is known.
        game, seed, start: from `simulate`, the arguments with which `play` replays the game.
    """

    cause: str
    state: State
    game: int | None = None
    seed: int | None = None
    strategy: str | None = None
    start: State | None = None

    def in_game(self, game: int, seed: int, start: State) -> "StrategyError":
        """This error, with the game that it came from."""
        return StrategyError(self.cause, self.state, game, seed, self.strategy, start)

    def __str__(self) -> str:
        who = f"the strategy {self.strategy}" if self.strategy else "the strategy"
        text = f"{who} failed in {self.state}: {self.cause}"
        if self.seed is None:
            return text
        where = f"seed={self.seed}, game={self.game}"
        if self.start and start_text(self.start):
            where += f", start={self.start}"
        return f"{text}. To replay game {self.game}, call play(..., {where}) with the same rules"

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows: the strategy's own lines and the cause, without the engine's."""
        first: BaseException = self
        while isinstance(first, StrategyError) and first.__cause__:
            first = first.__cause__
        frames = traceback.extract_tb(first.__traceback__)
        own = [frame for frame in frames if PACKAGE not in Path(frame.filename).parents]
        return [*traceback.format_list(own), *traceback.format_exception_only(self)]


class Outcome(NamedTuple):
    """How a batch of games ended."""

    hands: Masks  # (hands, games)
    strengths: Strengths  # (hands, games)
    winners: Winners  # (games,)


def decks(seed: int, first: int, count: int) -> Streams:
    """The decks of `count` games of a seed, from game number `first`."""
    return decks_of(seed, np.arange(first, first + count))


def decks_of(seed: int, games: Numbers) -> Streams:
    """The decks of any games of a seed, by number."""
    streams = np.empty(len(games), np.uint64)
    _shuffle(np.uint64(seed), games, streams)
    return streams


def check_ranges(states: States, ranges: Masks, strategy: object = None) -> None:
    """Raise the StrategyError of the first illegal one, among ranges for the first of `states`."""
    if _are_legal(states.hands, ranges, spec_of(states.rules)):
        return
    name = None if strategy is None else repr(strategy)
    for game, (state, wanted) in enumerate(zip(states, ranges.tolist(), strict=False)):
        try:
            state.legal(Cards.from_mask(wanted))
        except ValueError as error:
            raise StrategyError(str(error), state, game, strategy=name) from None


def show_hands(hands: Masks, rules: Rules) -> Outcome:
    """Rank the final hands (hands, games), and name the winners."""
    ranked = ranking_of(rules).strengths(hands)
    winners = np.empty(hands.shape[1], np.int8)
    _settle(hands, ranked, spec_of(rules), winners)
    return Outcome(hands, ranked, winners)


class Batch:
    """Games that all stand at the same turn, each with its own deck.

    Attributes:
        hands: the masks by seat and game.
        streams: what is left of each game's deck.
    """

    def __init__(self, states: States, streams: Streams) -> None:
        self.rules = states.rules
        self.turn = turn_of(states)
        self.hands = np.empty((len(states.hands), len(streams)), np.uint64)
        self.hands[:] = states.hands
        self._rows = tuple(self.hands)  # knowing their number lets LLVM vectorise the kernels
        self.streams = streams.copy()
        # A deck as it began stands for its game, whatever batch the game is in.
        self._luck = streams
        self._asked: Policy | None = None  # at this turn, to blame for an illegal range
        self._is_live = np.ones(len(streams), bool)
        self._scratch = aligned((2, ROWS, AT_ONCE), np.uint64)
        self._count = _mark_live(self._rows, self.turn, spec_of(self.rules), self._is_live)

    @classmethod
    def at(cls, state: State, streams: Streams) -> "Batch":
        """One position on each of some decks."""
        return cls(States.of(state), streams)

    @classmethod
    def dealt(cls, start: State, seed: int, games: Numbers) -> "Batch":
        """Some games of a run, by number."""
        return cls.at(start, decks_of(shuffle_of(seed, start), games))

    @property
    def live(self) -> Numbers:
        """The games still in play."""
        return np.flatnonzero(self._is_live)

    @property
    def done(self) -> bool:
        """Whether every game is over."""
        return not self._count

    def states(self) -> States:
        """The states of the games still in play."""
        if self._count == len(self.streams):
            return states_from(self.hands, self.turn, self.rules, self._luck)
        live = self.live
        return states_from(self.hands[:, live], self.turn, self.rules, self._luck[live])

    def ask(self, policies: Sequence[Policy]) -> Masks:
        """The ranges that the seat to move names. A StrategyError gets its game in the batch."""
        seat, _ = seats_of(self.turn, self.rules)
        self._asked = policies[seat]
        try:
            return policies[seat](self.states())
        except StrategyError as error:
            error.game = int(self.live[error.game or 0])
            raise

    def deal(self, ranges: Masks) -> Masks:
        """Play one turn, with a range for each live game. Returns them by game, with 0 for none."""
        ranges = np.require(ranges, requirements=["C", "W"])
        if ranges.shape != (self._count,) or ranges.dtype != np.uint64:
            raise TypeError(
                f"expected {self._count} uint64 ranges, not {ranges.shape} {ranges.dtype}"
            )
        try:
            check_ranges(self.states(), ranges, getattr(self._asked, "__self__", None))
        except StrategyError as error:
            error.game = int(self.live[error.game])
            raise
        if self._count < len(self.streams):
            by_game = np.zeros(len(self.streams), np.uint64)
            by_game[self._is_live] = ranges
            ranges = by_game
        spec = spec_of(self.rules)
        _deal(self._rows, self.turn, ranges, self.streams, spec, self._scratch)
        self.turn += 1
        self._asked = None
        self._count = _mark_live(self._rows, self.turn, spec, self._is_live)
        return ranges

    def finish(self, policies: Sequence[Policy] = ()) -> Outcome:
        """Play to the end, with one policy for each seat, and show the hands."""
        while not self.done:
            self.deal(self.ask(policies))
        no_ranges = np.empty(0, np.uint64)
        _deal(self._rows, self.turn, no_ranges, self.streams, spec_of(self.rules), self._scratch)
        return show_hands(self.hands, self.rules)


# In the kernels, `hands` and `ranked` have a row for each hand, `scratch` is two arrays for
# `deal_many`, and every other array has an item a game.


@kernel
def _shuffle(seed: np.uint64, games: Numbers, streams: Streams) -> None:
    for game in range(len(streams)):
        streams[game] = substream(seed, games[game])


@kernel
def _are_legal(hands: Masks, ranges: Masks, spec: Spec) -> bool:
    faults = 0
    for game in range(len(ranges)):
        named = np.int64(ranges[game])
        size = popcount(named & unseen_cards(hands_of(hands, game), spec))
        faults |= (named & ~DECK) | (size == 0) | (size > spec.max_range)
    return faults == 0


@kernel
def _deal(
    hands: Masks, turn: int, ranges: Masks, streams: Streams, spec: Spec, scratch: Masks
) -> None:
    """`dealing.play_turn` in each game that has a range. With no `ranges`, each dealer draws."""
    deals = scratch[0]
    is_draw = len(ranges) == 0
    for first in range(0, len(streams), AT_ONCE):
        count = min(AT_ONCE, len(streams) - first)
        for i in range(count):
            game = np.uint64(first + i)
            before = hands_of(hands, game)
            wanted = 0 if is_draw else np.int64(ranges[game])
            most = moves.dealer_draws(before, spec) if is_draw else spec.draws * (wanted != 0)
            line_up(deals, i, wanted, unseen_cards(before, spec), streams[game], most)
        deal_many(deals, count, scratch[1], is_draw, is_draw or spec.draws < DECK_SIZE)
        for i in range(count):
            game = np.uint64(first + i)
            before = hands_of(hands, game)
            wanted = np.int64(deals[WANTED, i])
            dealt = np.int64(deals[UNSEEN, i]) ^ unseen_cards(before, spec)
            after = moves.take_turn(before, turn, wanted, dealt, spec)
            set_hands(hands, game, after if wanted else moves.give(before, 1, dealt))
            streams[game] = deals[STREAM, i]


@kernel
def _mark_live(hands: Masks, turn: int, spec: Spec, is_live: Flags) -> int:
    """Clear the flags of the games that are over, and count the others."""
    count = 0
    for game in range(len(is_live)):
        goes_on = is_live[game] & (not moves.is_over(hands_of(hands, game), turn, spec))
        is_live[game] = goes_on
        count += goes_on
    return count


@kernel
def _settle(hands: Masks, ranked: Strengths, spec: Spec, winners: Winners) -> None:
    for game in range(len(winners)):
        winners[game] = moves.winner_of(hands_of(hands, game), hands_of(ranked, game), spec)
