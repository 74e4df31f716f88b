"""Estimates with 95% intervals, and the tests that the verdicts rest on."""

import math
from typing import Any, Literal, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rangerlab import checks
from rangerlab.intervals import Z95, Floats, wilson

Unit = Literal["%", "points", ""]


class Estimate(float):
    """A number that knows how well it is known. It is a float; arithmetic gives plain floats."""

    error: float
    """One standard error; 0 when the value is exact."""
    interval: tuple[float, float]
    """The 95% interval."""
    games: int
    """The sample size; 0 when the value is exact."""
    p_value: float
    """For a difference, the two-sided p-value against zero."""
    unit: Unit
    """How it is shown: "%" for a share, "points" for a difference of shares, or "" as it is."""

    def __new__(
        cls,
        value: float,
        error: float = 0.0,
        games: int = 0,
        *,
        interval: tuple[float, float] | None = None,
        p_value: float | None = None,
        unit: Unit = "%",
    ) -> Self:
        self = super().__new__(cls, value)
        self.error, self.games, self.unit = float(error), int(games), unit
        low, high = interval or (value - Z95 * error, value + Z95 * error)
        self.interval = float(low), float(high)
        normal = math.erfc(abs(value) / error / math.sqrt(2)) if error else float(value == 0)
        self.p_value = normal if p_value is None else float(p_value)
        return self

    def __repr__(self) -> str:
        scale, unit = 100 if self.unit else 1, self.unit.replace("points", " points")
        if not self.games and not self.error:
            return f"{scale * self:.4f}{unit} (exact)"
        low, high = (scale * end for end in self.interval)
        digits = max(2, 1 - math.floor(math.log10(high - low))) if 0 < high - low < 1 else 2
        return f"{scale * self:.{digits}f}{unit} [{low:.{digits}f}, {high:.{digits}f}]"


def proportion(wins: int, games: int) -> Estimate:
    """A share of games, with its Wilson interval.

    >>> proportion(1010, 2000)
    50.50% [48.31, 52.69]
    """
    games = checks.whole("games", games, 1)
    wins = checks.whole("wins", wins, 0, games)
    rate, (low, high) = wins / games, wilson(wins, games)
    # An error of 0 would read as exact, so a clean sweep takes its error from the interval.
    error = math.sqrt(rate * (1 - rate) / games) or float(high - low) / Z95
    return Estimate(rate, error, games, interval=(float(low), float(high)))


def mean(values: ArrayLike, *, unit: Unit = "") -> Estimate:
    """The mean of independent values, with a normal interval."""
    sample = np.asarray(values, float)
    if sample.ndim != 1 or not len(sample):
        raise ValueError(f"a mean needs a list of one or more values, not shape {sample.shape}")
    error = sample.std(ddof=1) / math.sqrt(len(sample)) if len(sample) > 1 else math.inf
    return Estimate(sample.mean(), error, len(sample), unit=unit)


def paired(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The mean of `first - second` over the same decks.

    Booleans give a difference of shares, with McNemar's exact p-value.
    """
    a, b = np.asarray(first), np.asarray(second)
    if a.shape != b.shape or a.ndim != 1 or not len(a):
        raise ValueError(f"paired samples need one value a game each, not {a.shape} and {b.shape}")
    if a.dtype != bool or b.dtype != bool:
        return mean(a.astype(float) - b)
    gained, lost, games = np.count_nonzero(a > b), np.count_nonzero(a < b), len(a)
    difference = (gained - lost) / games
    error = math.sqrt(((gained + lost) / games - difference**2) / games)
    tail: Any = scipy.special.betainc(max(gained, lost), min(gained, lost) + 1, 0.5)
    p_value = 1.0 if gained == lost else min(1, 2 * tail)
    return Estimate(difference, error, games, p_value=p_value, unit="points")


def holm(p_values: ArrayLike) -> Floats:
    """A family of p-values, corrected for its size.

    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    p = np.asarray(p_values, float)
    order, corrected = np.argsort(p), np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected
