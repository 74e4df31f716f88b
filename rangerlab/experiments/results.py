"""What a simulation found."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rangerlab import checks
from rangerlab.experiments.pieces import Job, Piece
from rangerlab.experiments.statistics import Estimate, paired, proportion
from rangerlab.experiments.tables import CardsArray, save_table
from rangerlab.files import PathLike
from rangerlab.game.moves import TIE
from rangerlab.hands import CATEGORIES, SHIFTS, scores, strengths
from rangerlab.hands.scoring import count_classes, score_table
from rangerlab.intervals import wilson

_ROWS_AT_ONCE = 2**16  # keeps temporary arrays small


class Results:
    """The outcome of `simulate`. Rates are fractions, and intervals are 95% Wilson intervals.

    Attributes:
        rules, strategies, seed, version: what was played; `strategies` holds a text for each seat.
        games: how many.
        seconds: the time that all workers together spent playing.
    """

    def __init__(self, job: Job, whole: Piece) -> None:
        self.rules, self.seed, self.version = job.rules, job.seed, job.version
        self.strategies = tuple(map(repr, job.strategies))
        self.games, self.seconds = whole.stop, whole.seconds
        self._whole = whole
        self._names = ["player", "dealer"]
        if job.rules.players > 1:
            self._names = [f"seat{seat}" for seat in range(job.rules.players)]

    @property
    def wins(self) -> tuple[int, ...]:
        """The games won, by seat."""
        return tuple(self._whole.wins[: self.rules.players].tolist())

    @property
    def win_rates(self) -> tuple[Estimate, ...]:
        """The share of games won, by seat. Each is a float with an `error` and an `interval`."""
        return tuple(proportion(wins, self.games) for wins in self.wins)

    @property
    def win_rate(self) -> Estimate:
        """The share of games that the player, or the first seat, won."""
        return self.win_rates[0]

    @property
    def interval(self) -> tuple[float, float]:
        """The interval of `win_rate`."""
        return self.win_rate.interval

    @property
    def tie_rate(self) -> Estimate:
        """The share of games that nobody won."""
        return proportion(int(self._whole.wins[-1]), self.games)

    @property
    def source(self) -> dict[str, Any]:
        """The rules, strategies, seed and package version, as they go into exports."""
        strategies = " v ".join(self.strategies)
        rules, seed = repr(self.rules), self.seed
        return {"rules": rules, "strategies": strategies, "seed": seed, "version": self.version}

    def won(self, seat: int = 0) -> NDArray[np.bool_]:
        """For each game, whether a seat won it."""
        number = checks.whole("seat", seat, 0, self.rules.players - 1)
        return np.asarray(self._kept().winners == number)

    def minus(self, other: "Results", seat: int = 0) -> Estimate:
        """This win rate minus another's on the same decks, with its interval and `p_value`."""
        if not isinstance(other, Results):
            raise TypeError(f"minus takes the Results of another run, not {other!r}")
        decks = [(side.seed, side.games, side.rules.deck) for side in (self, other)]
        if decks[0] != decks[1]:
            raise ValueError(
                "a paired difference needs the same decks, but these results differ in their seed "
                f"({self.seed}, {other.seed}), games ({self.games:,}, {other.games:,}) or deck"
            )
        return paired(self.won(seat), other.won(seat))

    @functools.cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each game: each hand with its score and category, and the outcome."""
        whole, size, wheel = self._kept(), self.rules.hand_size, self.rules.wheel
        columns: dict[str, Any] = {}
        for name, masks in zip(self._names, whole.hands, strict=True):
            points, kinds = np.empty(self.games), np.empty(self.games, np.int8)
            for rows in self._chunks():
                ranked = strengths(masks[rows], size, wheel=wheel)
                points[rows], kinds[rows] = (
                    scores(ranked, size, wheel),
                    (ranked >> SHIFTS[size]) - 1,
                )
            columns |= {name: CardsArray(masks), f"{name}_score": points}
            columns[f"{name}_category"] = _labelled(kinds, CATEGORIES[size], ordered=True)
        if self.rules.players > 1:
            columns["winner"] = whole.winners.copy()
        outcomes = (whole.winners == 0).view(np.int8) * np.int8(2) + (whole.winners == TIE)
        columns |= {"outcome": _labelled(outcomes, ("loss", "tie", "win")), "won": self.won()}
        frame = pd.DataFrame(columns, index=pd.RangeIndex(self.games, name="game"), copy=False)
        frame.attrs.update(self.source)
        return frame

    def histogram(self, hand: int | str = 0, bins: int = 1) -> pd.DataFrame:
        """The scores of one hand, in `bins` bins to a category. It needs no kept games.

        `hand` is a seat, "player" or "dealer". Each row has the bin's lowest `score`, its
        `category`, and its `games` and `share`, with the share's interval from `low` to `high`.
        """
        bins, names = checks.whole("bins", bins, 1, 1000), CATEGORIES[self.rules.hand_size]
        points = score_table(self.rules.hand_size, self.rules.wheel)[1]
        places = ((points - 1) * bins).astype(int)
        games = np.bincount(places, self._classes(hand), len(names) * bins).astype(np.int64)
        low, high = wilson(games, self.games)
        steps = np.arange(len(games))
        columns = {"score": 1 + steps / bins, "category": _labelled(steps // bins, names, True)}
        table = pd.DataFrame(columns).assign(
            games=games, share=games / self.games, low=low, high=high
        )
        table.attrs.update(self.source)
        return table

    def to_csv(self, path: PathLike) -> None:
        """Write `frame` as CSV, with readable cards and the `source` in the last columns."""
        save_table(self.frame, path)

    def _kept(self) -> Piece:
        if not len(self._whole.winners):
            raise ValueError("this run kept no games; simulate again with keep_games=True")
        return self._whole

    def _chunks(self) -> list[slice]:
        return [
            slice(start, start + _ROWS_AT_ONCE) for start in range(0, self.games, _ROWS_AT_ONCE)
        ]

    def _classes(self, hand: int | str) -> NDArray[np.int64]:
        if isinstance(hand, str):
            hand = self._names.index(checks.choice("hand", hand, self._names))
        row = checks.whole("hand", hand, 0, len(self._names) - 1)
        if not len(self._whole.winners):
            return np.asarray(self._whole.classes[row])
        masks, size, wheel = self._whole.hands[row], self.rules.hand_size, self.rules.wheel
        parts = (strengths(masks[rows], size, wheel=wheel) for rows in self._chunks())
        return np.asarray(sum(count_classes(part, size, wheel) for part in parts))

    def __repr__(self) -> str:
        seats = zip(self.strategies, self.win_rates, strict=True)
        lines = [f"{strategy} wins {rate!r}" for strategy, rate in seats]
        if self.rules.players > 1:
            lines = [f"seat {seat}: {line}" for seat, line in enumerate(lines)]
            lines.append(f"ties: {self.tie_rate!r}")
        return "\n".join([f"{self.games:,} games of {self.rules}, seed {self.seed}", *lines])


def _labelled(codes: Any, names: tuple[str, ...], ordered: bool = False) -> Any:
    return pd.Categorical.from_codes(codes, pd.Index(names), ordered=ordered)
