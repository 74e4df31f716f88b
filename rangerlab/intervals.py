"""The Wilson interval, for every layer that counts wins."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z95 = 1.959963984540054
Floats = NDArray[np.float64]


def wilson(wins: ArrayLike, games: ArrayLike) -> tuple[Floats, Floats]:
    """The ends of the 95% Wilson interval, for numbers or arrays. No games gives 0 to 1."""
    k, n = np.asarray(wins, float), np.asarray(games, float)
    centre = (k + Z95**2 / 2) / (n + Z95**2)
    half = Z95 * np.sqrt(k * (n - k) / np.maximum(n, 1) + Z95**2 / 4) / (n + Z95**2)
    return np.where(k == 0, 0, centre - half), np.where(k == n, 1, centre + half)
