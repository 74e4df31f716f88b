"""The paper's scores: a category's base score, plus a fraction that orders the hands inside it."""

import functools
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rangerlab.hands.evaluate import SHIFTS, Strengths, strengths


def _classes(count: int, size: int, wheel: str) -> Strengths:
    """Every strength that `count` cards can have, in order."""
    choices = list(combinations_with_replacement(range(13), count))
    ranks = np.array(choices, np.int64).reshape(len(choices), count)
    # Suits in rotation keep equal ranks apart and make no flush.
    mixed = np.bitwise_or.reduce(1 << ranks + 16 * (np.arange(count) % 4), axis=1)
    masks = np.concatenate([mixed, np.bitwise_or.reduce(1 << ranks, axis=1)])
    return np.unique(strengths(masks[np.bitwise_count(masks) == count], size, wheel=wheel))


@functools.cache
def score_table(size: int, wheel: str) -> tuple[Strengths, NDArray[np.float64]]:
    """Every strength in rising order, short hands included, and the score of each.

    A category's n full classes sit at the midpoints of n equal steps. Short hands are spread evenly
    in the gaps.
    """
    by_count = [_classes(count, size, wheel) for count in range(size + 1)]
    every = np.unique(np.concatenate(by_count))
    base, result = every >> SHIFTS[size], np.empty(len(every))
    for category in np.unique(base):
        members = np.flatnonzero(base == category)
        full = np.flatnonzero(np.isin(every[members], by_count[size]))
        steps = (np.arange(len(full)) + 0.5) / len(full)
        knots = np.r_[-1, full, len(members)], np.r_[0, steps, 1]
        result[members] = category + np.interp(np.arange(len(members)), *knots)
    return every, result.round(9)  # interp may fuse a multiply and an add on some processors


def scores(ranked: ArrayLike, size: int, wheel: str = "second") -> NDArray[np.float64]:
    """The scores of the given strengths."""
    every, table = score_table(size, wheel)
    return np.asarray(table[np.searchsorted(every, ranked)])


def count_classes(ranked: Strengths, size: int, wheel: str) -> NDArray[np.int64]:
    """How often each strength of `score_table` occurs."""
    every = score_table(size, wheel)[0]
    return np.diff(np.searchsorted(np.sort(ranked), every, side="right"), prepend=0)
