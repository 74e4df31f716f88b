"""The paper's strategy, in its three forms."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from rangerlab import checks
from rangerlab.deck import Cards, CardsLike
from rangerlab.deck.masks import EVERY_SUIT, Masks
from rangerlab.game.rules import Rules, spec_of
from rangerlab.game.state import State, States, check_playable, turn_of
from rangerlab.game.strategy import Strategy
from rangerlab.strategies.base import describe, once_each, set_options
from rangerlab.strategies.greedy import Greedy
from rangerlab.strategies.mcts import MCTS
from rangerlab.strategies.search.moves import GREEDY, Plan
from rangerlab.strategies.search.paper import blocking_groups, helpful_groups
from rangerlab.strategies.search.run import (
    Search,
    check_iterations,
    pack_prunings,
    pruned_ranges,
    run_search,
)

ALPHA = 7.5
# The paper gives neither its budget nor its constant. These are (iterations, exploration).
_DEFAULTS = {"three": (30_000, 0.4), "five": (2000, 0.7), "table": (2000, 0.7)}


@dataclass(frozen=True, repr=False)
class SmartRanger(Strategy):
    """The strategy of the paper "Smart Ranger". It opens with tens to aces, and then:

    - Three cards: round 2 spends Greedy rollouts by UCB on unions of helpful and blocking ranks
      and suits. Round 3 is Greedy.
    - Five cards: a UCB tree over unions of held ranks and suits, rewarded for a score above 7.5.
    - At a table: as with three cards, over helpful cards only. The last turn is Greedy.

    The same state always gets the same range.
    """

    iterations: int | None = None
    """The rollouts of each decision: by default 30,000 in three-card solitaire, else 2,000."""
    _: KW_ONLY
    exploration: float | None = None
    """The UCB constant: by default 0.4 in three-card solitaire, else 0.7."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.iterations is not None:
            set_options(self, iterations=check_iterations(self.iterations))
        if self.exploration is not None:
            set_options(self, exploration=checks.real("exploration", self.exploration, 0))
        set_options(self, seed=checks.seed(self.seed))

    def _settings(self, rules: Rules) -> tuple[Plan, int, int]:
        form = "five" if rules.hand_size == 5 else "table" if rules.players > 1 else "three"
        iterations, exploration = _DEFAULTS[form]
        exploration = exploration if self.exploration is None else self.exploration
        if form == "five":
            paper = MCTS(exploration=exploration, pruning="unions", alpha=ALPHA, rollout="random")
            plan = paper._plan(rules)
        else:
            plan = Plan(exploration, 1.0, pack_prunings("helpful"), GREEDY, 0, 1, 1)
        return plan, self.iterations or iterations, self.seed

    def choose(self, states: States) -> Masks:
        if _plays_greedily(turn_of(states), states.rules):
            return Greedy().choose(states)
        settings = self._settings(states.rules)
        return once_each(states, lambda state: int(run_search(state, *settings, hurry=True).range))

    def search(self, state: State, ranges: Sequence[CardsLike] | None = None) -> Search:
        """Search a state, to inspect the result. `ranges` replaces the root's candidates."""
        plan, iterations, seed = self._settings(check_playable(state).rules)
        given = self._only_range(state) if ranges is None else ranges
        return run_search(state, plan, iterations, seed, given)

    def candidates(self, state: State) -> list[Cards]:
        """The ranges that survive pruning in a state."""
        plan = self._settings(check_playable(state).rules)[0]
        return self._only_range(state) or pruned_ranges(state, plan, self.seed)

    @staticmethod
    def _only_range(state: State) -> list[Cards] | None:
        return [Greedy()(state)] if _plays_greedily(state.turn, state.rules) else None

    @staticmethod
    def helpful(state: State) -> Cards:
        """The unseen cards that lead the player towards three-card trips, straights or flushes."""
        ranks, suits = helpful_groups(int(state.player), spec_of(state.rules))
        return Cards.from_mask(ranks * EVERY_SUIT | suits) & state.unseen

    @staticmethod
    def blocking(state: State) -> Cards:
        """The unseen cards that would complete such a hand for the dealer."""
        ranks, suits = blocking_groups(int(state.dealer), spec_of(state.rules))
        return Cards.from_mask(ranks * EVERY_SUIT | suits) & state.unseen

    __repr__ = describe


def _plays_greedily(turn: int, rules: Rules) -> bool:
    return rules.hand_size == 3 and turn + rules.players >= spec_of(rules).turns
