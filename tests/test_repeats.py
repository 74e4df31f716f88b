"""Finding the repeats in a batch of states."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import rangerlab as rl
from rangerlab.game.repeats import distinct


@given(st.integers(2, 4), st.integers(0, 300), st.integers(0, 2**32))
def test_each_state_is_listed_once_in_the_order_that_it_first_comes(players, games, seed):
    clubs = np.random.default_rng(seed).integers(4, size=(players, games), dtype=np.uint64)
    hands = clubs << (16 * np.arange(players, dtype=np.uint64))[:, None]  # a suit for each seat
    firsts, copies = distinct(rl.States(hands, 0, rl.TWO_PLAYER.replace(players=players)))
    _, expected = np.unique(hands, axis=1, return_index=True)
    assert firsts.tolist() == sorted(expected)
    assert np.array_equal(hands[:, firsts[copies]], hands)
