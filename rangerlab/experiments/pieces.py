"""A piece of a simulation: a run of game numbers, played on one worker."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import rangerlab
from rangerlab.deck.masks import Masks
from rangerlab.game.engine import Games, StrategyError, decks
from rangerlab.game.rules import Rules
from rangerlab.game.strategy import Strategy
from rangerlab.hands.scoring import count_classes, score_table

_BATCH = 65_536  # games in lock step: enough that threads seldom wait for Python, and no more


class Piece(NamedTuple):
    """Games `start` to `stop`. It holds either the games or the class counts; the rest is empty."""

    start: int
    stop: int
    seconds: float
    wins: NDArray[np.int64]  # by hand, then the ties
    hands: Masks  # (hands, games)
    winners: NDArray[np.int8]
    classes: NDArray[np.int64]  # (hands, classes): how often each strength came


@dataclass(frozen=True)
class Job:
    """All that decides a simulation's result, but for the number of games."""

    strategies: Sequence[Strategy]
    rules: Rules
    seed: int
    keep_games: bool
    version: str = rangerlab.__version__

    @property
    def hands(self) -> int:
        """The number of hands, the dealer's included."""
        return max(2, self.rules.players)

    @property
    def bytes_a_game(self) -> int:
        """What it costs to keep a game: its hands and its winner."""
        return (8 * self.hands + 1) * self.keep_games

    def blank(self, start: int, stop: int) -> Piece:
        """A piece with room for its games, and none played."""
        rows, rules = (stop - start) * self.keep_games, self.rules
        classes = 0 if self.keep_games else len(score_table(rules.hand_size, rules.wheel)[0])
        return Piece(
            start,
            stop,
            0.0,
            np.zeros(self.hands + 1, np.int64),
            np.empty((self.hands, rows), np.uint64),
            np.empty(rows, np.int8),
            np.zeros((self.hands, classes), np.int64),
        )

    def play(self, start: int, stop: int, whole: Piece | None = None) -> Piece:
        """Play games `start` to `stop`. Given the `whole` run, keep them straight in its rows."""
        if self.version != rangerlab.__version__:
            raise ValueError(
                f"a worker has rangerlab {rangerlab.__version__}, but this run needs {self.version}"
            )
        began, piece, rules = time.perf_counter(), self.blank(start, stop), self.rules
        if whole and self.keep_games:
            piece = piece._replace(
                hands=whole.hands[:, start:stop], winners=whole.winners[start:stop]
            )
        policies = [strategy.choose for strategy in self.strategies]
        for first in range(start, stop, _BATCH):
            count = min(_BATCH, stop - first)
            try:
                outcome = Games.new(rules, decks(self.seed, first, count)).finish(policies)
            except StrategyError as error:
                raise error.in_game(first + (error.game or 0), self.seed) from error.__cause__
            piece.wins[:-1] += [np.count_nonzero(outcome.winners == s) for s in range(self.hands)]
            if self.keep_games:
                rows = slice(first - start, first - start + count)
                piece.hands[:, rows], piece.winners[rows] = outcome.hands, outcome.winners
            else:
                for counts, ranked in zip(piece.classes, outcome.strengths, strict=True):
                    counts += count_classes(ranked, rules.hand_size, rules.wheel)
        piece.wins[-1] = stop - start - piece.wins.sum()
        return piece._replace(seconds=time.perf_counter() - began)


def merge(whole: Piece, piece: Piece) -> Piece:
    """Add a piece into the piece that spans the whole run."""
    if len(whole.winners) and piece.winners.base is not whole.winners:
        rows = slice(piece.start, piece.stop)
        whole.hands[:, rows], whole.winners[rows] = piece.hands, piece.winners
    return whole._replace(
        seconds=whole.seconds + piece.seconds,
        wins=whole.wins + piece.wins,
        classes=whole.classes + piece.classes,
    )
