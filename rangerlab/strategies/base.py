"""How users' functions become strategies, and what our own strategies share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rangerlab.deck import CardsLike
from rangerlab.deck.masks import Masks, as_masks
from rangerlab.game.engine import StrategyError
from rangerlab.game.rules import Rules
from rangerlab.game.state import State, States, turn_of
from rangerlab.game.strategy import Strategy

StrategyLike = Strategy | Callable[[State], CardsLike]


def set_options(strategy: Strategy, **options: object) -> None:
    """Store checked options on a frozen strategy."""
    vars(strategy).update(options)


def describe(strategy: Any) -> str:
    """A strategy as it would be typed, with the options that differ from their defaults."""
    values = ((field, getattr(strategy, field.name)) for field in fields(strategy))
    options = (f"{field.name}={value!r}" for field, value in values if value != field.default)
    return f"{type(strategy).__name__}({', '.join(options)})"


def _name(function: object) -> str:
    if isinstance(function, functools.partial):
        options = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        return f"{_name(function.func)}({', '.join(options)})"
    return getattr(function, "__name__", None) or repr(function)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


@dataclass(frozen=True, repr=False)
class OneByOne(Strategy):
    """A plain function from a state to a range."""

    function: Callable[[State], CardsLike]

    def choose(self, states: States) -> Masks:
        ranges = np.empty(len(states), np.uint64)
        for i, state in enumerate(states):
            try:
                ranges[i] = int(state.legal(self.function(state)))
            except Exception as error:
                raise StrategyError(_cause(error), state, i) from error
        return ranges

    def __repr__(self) -> str:
        return _name(self.function)


@dataclass(frozen=True, repr=False)
class Batched(Strategy):
    """A function from a batch of states to an array of ranges."""

    function: Callable[[States], ArrayLike]

    def choose(self, states: States) -> Masks:
        try:
            return self._ask(states)
        except Exception as error:
            culprit = self._culprit(states)
            raise StrategyError(_cause(error), states[culprit], culprit) from error

    def _ask(self, states: States) -> Masks:
        # A copy, since the engine goes on to change the hands and the function may keep them.
        answer = self.function(States(states.hands.copy(), turn_of(states), states.rules))
        ranges = as_masks(answer, "the ranges of a batched strategy")
        if ranges.shape != (len(states),):
            raise ValueError(
                f"expected {len(states)} ranges, one a state, not shape {ranges.shape}"
            )
        return ranges.copy()

    def _culprit(self, states: States) -> int:
        """Halve a failing batch down to one state that fails."""
        low, high = 0, len(states)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                self._ask(states.select(slice(low, middle)))
                low = middle
            except Exception:
                high = middle
        return low

    def __repr__(self) -> str:
        return f"batched({_name(self.function)})"


@dataclass(frozen=True, repr=False)
class _Guarded(Batched):
    """A user's own subclass of `Strategy`, with the checks that a batched function gets."""

    strategy: Strategy

    def check(self, rules: Rules) -> None:
        self.strategy.check(rules)

    def __repr__(self) -> str:
        plain = type(self.strategy).__repr__ is object.__repr__
        return f"{type(self.strategy).__name__}()" if plain else repr(self.strategy)


def batched(function: Callable[[States], ArrayLike]) -> Strategy:
    """Make a fast strategy from a function of `States` that returns a uint64 array of ranges.

    >>> import rangerlab as rl
    >>> @batched
    ... def court_cards(states):
    ...     return states.unseen & int(rl.cards("J-K"))
    >>> len(court_cards(rl.State("K♠", "Q♦ 2♣")))
    10
    """
    if not callable(function):
        raise TypeError(f"batched takes a function, not {function!r}")
    return Batched(function)


def as_strategy(strategy: Any, rules: Rules) -> Strategy:
    """A `Strategy` that can play under `rules`, from a strategy or a plain function."""
    if isinstance(strategy, type):
        raise TypeError(f"{strategy.__name__} is a class; pass {strategy.__name__}() instead")
    if not callable(strategy):
        raise TypeError(
            f"a strategy is a function from a state to a range, such as Greedy(), not {strategy!r}"
        )
    player = strategy if isinstance(strategy, Strategy) else OneByOne(strategy)
    if not type(player).__module__.startswith("rangerlab."):
        player = _Guarded(player.choose, player)
    player.check(rules)
    return player


def seat_strategies(
    strategies: StrategyLike | Sequence[StrategyLike], rules: Rules
) -> list[Strategy]:
    """One checked strategy for each seat."""
    given = list(strategies) if isinstance(strategies, list | tuple) else [strategies]
    if len(given) != rules.players:
        seats = "1 strategy" if rules.players == 1 else f"a list of {rules.players} strategies"
        raise ValueError(f"{rules} needs {seats}, one for each seat, but got {len(given)}")
    return [as_strategy(strategy, rules) for strategy in given]


def once_each(states: States, decide: Callable[[State], int]) -> Masks:
    """Apply a slow, repeatable decision to a batch, once for each distinct state."""
    _, firsts, copies = np.unique(states.hands, axis=1, return_index=True, return_inverse=True)
    return np.array([decide(states[game]) for game in firsts], np.uint64)[copies.ravel()]
