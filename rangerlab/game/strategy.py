"""What the game asks of a strategy, and how a user's function or class becomes one."""

import dataclasses
import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rangerlab._util import checks
from rangerlab.deck import Cards, CardsLike, cards
from rangerlab.deck.masks import Masks, as_masks
from rangerlab.game.engine import StrategyError, check_ranges
from rangerlab.game.rules import Rules
from rangerlab.game.state import State, States, check_playable, copy_of, generator_of


class Strategy(ABC):
    """A way to play. Call it on a `State` to get a range; the engine calls `choose`.

    A plain function is a strategy too. Subclass this to carry options, or to refuse some rules.

    >>> from rangerlab import cards
    >>> class Kings(Strategy):
    ...     def choose(self, states):
    ...         return states.unseen & int(cards("K"))
    >>> Kings()(State("K♠"))
    Cards('K♥ K♦ K♣')
    """

    _is_ours = True

    def __init_subclass__(cls, ours: bool = False, **options: Any) -> None:
        # The engine trusts only rangerlab's own classes, and a subclass does not inherit that.
        super().__init_subclass__(**options)
        cls._is_ours = ours

    @abstractmethod
    def choose(self, states: States) -> Masks:
        """A uint64 range for each state of a batch. Each must depend on its own state alone."""

    def check(self, rules: Rules) -> None:  # noqa: B027  (most strategies play any rules)
        """Raise ValueError if this strategy cannot play under `rules`."""

    def _runs_as_python(self, rules: Rules) -> bool:
        """Whether choosing holds the GIL, so that only processes can share the work."""
        return False

    def __call__(self, state: State) -> Cards:
        self.check(check_playable(state).rules)
        (wanted,) = self.choose(States.of(state))
        return state.legal(Cards.from_mask(int(wanted)))


Mixed = Callable[[State, np.random.Generator], CardsLike]  # the second parameter is named rng
StrategyLike = Strategy | Callable[[State], CardsLike] | Mixed


def options_of(strategy: Any) -> list[str]:
    """The names that can be set on a dataclass, such as a built-in strategy or `Rules`."""
    fields = dataclasses.fields(strategy)
    return [field.name for field in fields if field.init and not field.name.startswith("_")]


def as_typed(strategy: Any) -> str:
    """A strategy as it would be typed, with the options that differ from their defaults."""
    options = []
    for field in dataclasses.fields(strategy):
        value = getattr(strategy, field.name)
        if value != field.default:
            options.append(f"{field.name}={_as_typed(value)}")
    return f"{type(strategy).__name__}({', '.join(options)})"


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        items = ", ".join(map(_as_typed, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    return name_of(value) if callable(value) else repr(value)


def name_of(function: object) -> str:
    """What to call a user's function in results and errors."""
    if not isinstance(function, functools.partial):
        return getattr(function, "__name__", None) or repr(function)
    options = [repr(value) for value in function.args]
    options += [f"{name}={value!r}" for name, value in function.keywords.items()]
    return f"{name_of(function.func)}({', '.join(options)})"


def rng_parameter(function: Callable[..., Any]) -> inspect.Parameter | None:
    """A function's required parameter named `rng`, if it has one after the state."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # some compiled functions have no signature
        return None
    if "rng" not in list(parameters)[1:]:
        return None
    rng = parameters["rng"]
    is_starred = rng.kind in (rng.VAR_POSITIONAL, rng.VAR_KEYWORD)
    return rng if rng.default is rng.empty and not is_starred else None


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


@dataclass(frozen=True, repr=False)
class OneByOne(Strategy, ours=True):
    """A plain function from a state to a range. If it requires `rng`, it gets a generator too."""

    function: Callable[..., CardsLike]
    _rng: str | None = dataclasses.field(init=False)  # how the function takes it

    def __post_init__(self) -> None:
        rng = rng_parameter(self.function)
        by_position = rng and rng.kind is rng.POSITIONAL_ONLY
        checks.store(self, _rng="by position" if by_position else rng and "by name")

    def choose(self, states: States) -> Masks:
        function = self.function
        rng = self._rng
        named: list[int] = []
        try:
            for state in states:
                if rng is None:
                    wanted = function(state)
                elif rng == "by position":
                    wanted = function(state, generator_of(states, len(named)))
                else:
                    wanted = function(state, rng=generator_of(states, len(named)))
                if type(wanted) is not Cards:
                    wanted = cards(wanted)
                named.append(wanted._mask)
        except Exception as error:
            self._legal(named, states)  # an earlier game's fault comes first
            game = len(named)
            raise StrategyError(_cause(error), states[game], game, strategy=repr(self)) from error
        return self._legal(named, states)

    def _legal(self, named: list[int], states: States) -> Masks:
        """`State.legal` for the first of the states, all at once."""
        ranges = np.array(named, np.uint64)
        check_ranges(states, ranges, self)
        return ranges & states.unseen[: len(named)]

    def _runs_as_python(self, rules: Rules) -> bool:
        return True

    def __repr__(self) -> str:
        return name_of(self.function)


@dataclass(frozen=True, repr=False)
class Batched(Strategy, ours=True):
    """A function from a batch of states to an array of ranges."""

    function: Callable[[States], ArrayLike]

    def __post_init__(self) -> None:
        if rng_parameter(self.function):
            raise TypeError(
                f"{self!r} cannot take rng: one generator for a batch would make each game depend "
                "on the others; write a plain function of (state, rng)"
            )

    def choose(self, states: States) -> Masks:
        try:
            return self._ask(states)
        except Exception as error:
            culprit = self._culprit(states)
            state = states[culprit]
            raise StrategyError(_cause(error), state, culprit, strategy=repr(self)) from error

    def _ask(self, states: States) -> Masks:
        answer = self.function(copy_of(states))
        ranges = as_masks(answer, "the ranges of a batched strategy")
        if ranges.shape != (len(states),):
            raise ValueError(
                f"expected {len(states)} ranges, one a state, not shape {ranges.shape}"
            )
        return ranges.copy()

    def _culprit(self, states: States) -> int:
        """Halve a failing batch down to one state that fails."""
        low = 0
        high = len(states)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                self._ask(states.select(slice(low, middle)))
                low = middle
            except Exception:
                high = middle
        return low

    def __repr__(self) -> str:
        return f"batched({name_of(self.function)})"


@dataclass(frozen=True, repr=False)
class _Guarded(Batched, ours=True):
    """A user's own subclass of `Strategy`, with the checks that a batched function gets."""

    strategy: Strategy

    def check(self, rules: Rules) -> None:
        self.strategy.check(rules)

    def _runs_as_python(self, rules: Rules) -> bool:
        return self.strategy._runs_as_python(rules)

    def __repr__(self) -> str:
        plain = type(self.strategy).__repr__ is object.__repr__
        return f"{type(self.strategy).__name__}()" if plain else repr(self.strategy)


def batched(function: Callable[[States], ArrayLike]) -> Strategy:
    """Make a fast strategy from a function of `States` that returns a uint64 array of ranges.

    The function answers for thousands of games in one call, so it can use numpy. Each range must
    depend on its own state alone. If it raises, or returns another shape or type, the run stops
    with a `StrategyError` that names one state where it fails. It cannot take `rng`.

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
    if not isinstance(strategy, Strategy):
        return OneByOne(strategy)
    strategy.check(rules)
    if strategy._is_ours:
        return strategy
    if _decides_in_call(type(strategy)):
        return OneByOne(strategy)
    return _Guarded(strategy.choose, strategy)


def _decides_in_call(kind: type) -> bool:
    """Whether a subclass overrides `__call__` and not `choose`, so only a call is its own."""
    nearest = next(each for each in kind.__mro__ if {"__call__", "choose"} & vars(each).keys())
    return "choose" not in vars(nearest)


def seat_strategies(
    strategies: StrategyLike | Sequence[StrategyLike], rules: Rules
) -> list[Strategy]:
    """One checked strategy for each seat."""
    given = list(strategies) if isinstance(strategies, list | tuple) else [strategies]
    if len(given) != rules.players:
        seats = "1 strategy" if rules.players == 1 else f"a list of {rules.players} strategies"
        raise ValueError(f"{rules} needs {seats}, one for each seat, but got {len(given)}")
    return [as_strategy(strategy, rules) for strategy in given]
