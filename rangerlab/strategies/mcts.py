"""Monte Carlo tree search, for every variant."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from rangerlab import checks
from rangerlab.deck import Cards, CardsLike
from rangerlab.deck.masks import Masks
from rangerlab.game.rules import Rules, spec_of
from rangerlab.game.state import State, States, check_playable
from rangerlab.game.strategy import Strategy
from rangerlab.hands.scoring import score_table
from rangerlab.strategies.base import describe, once_each, set_options
from rangerlab.strategies.search.moves import PLANNED_ROUNDS, PRUNINGS, ROLLOUTS, Plan
from rangerlab.strategies.search.run import (
    Search,
    check_iterations,
    pack_prunings,
    pruned_ranges,
    run_search,
)

_TOP_SCORE = 10.5  # a royal flush
# Rollouts from a leaf before it gets ranges of its own. A node's first choices are blind, so the
# better the rollout rule, the longer it is worth trusting instead.
_PATIENCE = {"random": 1, "greedy": 1, "leading": 8}


@dataclass(frozen=True, repr=False)
class MCTS(Strategy):
    """A UCB tree search over the rounds that are left. At a table each seat seeks its own win.

    The same state always gets the same range. The very first range is tens to aces.
    """

    iterations: int = 2000
    """The budget of each decision. Memory is about 200 bytes an iteration."""
    _: KW_ONLY
    exploration: float = 1.0
    """The constant C in value + C * sqrt(log(parent's visits) / visits)."""
    pruning: str | Sequence[str] = "tiers"
    """The paper's "subsets" or "unions" (section 5) or "helpful" (section 3), or our "tiers".
    A list gives one for round 2, round 3 and so on, and its last entry serves from then on."""
    alpha: float | None = None
    """The reward: a final score above this, or by default the true win."""
    rollout: str = "leading"
    """Play beyond the tree: a "random" pruned range, "greedy", or our "leading" rule."""
    widening: float = 0.97
    """A range visited n times gets about n ** widening sampled deals. Lower goes deeper."""
    seed: int = 0

    def __post_init__(self) -> None:
        several = isinstance(self.pruning, list | tuple)
        given = self.pruning if several else [self.pruning]
        prunings = tuple(checks.choice("pruning", name, PRUNINGS) for name in given)
        checks.whole("the number of prunings", len(prunings), 1, PLANNED_ROUNDS - 1)
        if self.alpha is not None and checks.real("alpha", self.alpha, 1, _TOP_SCORE) == _TOP_SCORE:
            raise ValueError(f"alpha must be below {_TOP_SCORE}, as no hand scores more")
        set_options(
            self,
            iterations=check_iterations(self.iterations),
            exploration=checks.real("exploration", self.exploration, 0),
            pruning=prunings if several else prunings[0],
            alpha=None if self.alpha is None else float(self.alpha),
            rollout=checks.choice("rollout", self.rollout, ROLLOUTS),
            widening=checks.real("widening", self.widening, 0.1, 1),
            seed=checks.seed(self.seed),
        )

    def check(self, rules: Rules) -> None:
        self._plan(rules)

    def _plan(self, rules: Rules) -> Plan:
        bar = 0
        if self.alpha is not None:
            ranked, scores = score_table(rules.hand_size, rules.wheel)
            if self.alpha >= scores[-1]:
                raise ValueError(
                    f"alpha={self.alpha} can never be passed: the best hand of "
                    f"{rules.hand_size} cards scores {scores[-1]:.2f}"
                )
            bar = int(ranked[np.searchsorted(scores, self.alpha, side="right")])
        prunings = pack_prunings(*np.atleast_1d(self.pruning).tolist())
        rollout, depth = ROLLOUTS.index(self.rollout), spec_of(rules).turns
        return Plan(
            self.exploration, self.widening, prunings, rollout, bar, depth, _PATIENCE[self.rollout]
        )

    def choose(self, states: States) -> Masks:
        settings = self._plan(states.rules), self.iterations, self.seed
        return once_each(states, lambda state: int(run_search(state, *settings, hurry=True).range))

    def search(self, state: State, ranges: Sequence[CardsLike] | None = None) -> Search:
        """Search a state, to inspect the result. `ranges` replaces the root's candidates."""
        plan = self._plan(check_playable(state).rules)
        return run_search(state, plan, self.iterations, self.seed, ranges)

    def candidates(self, state: State) -> list[Cards]:
        """The ranges that survive pruning in a state."""
        return pruned_ranges(state, self._plan(check_playable(state).rules), self.seed)

    __repr__ = describe
