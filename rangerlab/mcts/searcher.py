"""What `MCTS` and `SmartRanger` share: how one search is set up and run."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from rangerlab._util import checks
from rangerlab.deck import Cards, CardsLike
from rangerlab.deck.masks import Masks
from rangerlab.game.repeats import distinct, once_each
from rangerlab.game.rules import Rules, spec_of
from rangerlab.game.state import (
    State,
    States,
    check_playable,
    legal_ranges,
    turn_of,
)
from rangerlab.game.strategy import Strategy, as_strategy
from rangerlab.mcts import tree
from rangerlab.mcts.own_steps import OwnSteps, pruned_by
from rangerlab.mcts.result import Search
from rangerlab.mcts.tree import Plan
from rangerlab.strategies.leading import Ranges

MAX_ITERATIONS = 20_000_000
_STEPS = ("pruning", "rollout", "selection", "prior", "value", "helpful", "blocking")


def check_iterations(iterations: object) -> int:
    """Return a budget that makes sense and fits in memory."""
    count = checks.whole("iterations", iterations, 1, MAX_ITERATIONS)
    checks.fits_in_memory(f"{count:,} iterations", count * tree.BYTES_PER_ITERATION, "use fewer")
    return count


class Searcher(Strategy, ours=True):
    """A strategy that names the most visited range of a tree search.

    The search's luck depends on the seed and the state alone, never on the real deck. A subclass's
    own `candidates` is the pruning throughout the tree, and its own `search` makes every decision.
    A method or class attribute that is named after another step or an option is refused.
    """

    seed: int

    @abstractmethod
    def _plan(self, rules: Rules) -> Plan:
        """The settings of a search under some rules."""

    def _steps(self, rules: Rules) -> dict[str, Any]:
        """The user's own steps among the options, as `OwnSteps` takes them."""
        return {}

    def _own_steps(self, rules: Rules, plan: Plan) -> dict[str, Any]:
        """All of a search that is the user's own, as `OwnSteps` takes it."""

        def any_candidate(state: State, rng: np.random.Generator) -> Cards:
            return Cards.from_mask(rng.choice(self._root_ranges(state, plan)))

        own = self._steps(rules)
        if self._overrides("candidates"):
            own["prunings"] = [self.candidates] * spec_of(rules).turns
        if "prunings" in own and plan.rollout == tree.RANDOM:
            own["rollout"] = as_strategy(any_candidate, rules)
        return own

    def _runs_as_python(self, rules: Rules) -> bool:
        plan = self._plan(rules)
        return plan.depth > 1 and bool(self._own_steps(rules, plan))

    def _overrides(self, name: str) -> bool:
        """Whether a user's subclass has something of its own under a name."""
        owner = next((kind for kind in type(self).__mro__ if name in vars(kind)), Searcher)
        return not getattr(owner, "_is_ours", False)

    def check(self, rules: Rules) -> None:
        fields = getattr(self, "__dataclass_fields__", {})
        for name in filter(self._overrides, [*_STEPS, *fields]):
            default = fields[name].default if name in fields else None
            given = vars(self).get(name)  # a subclass may pass its own method to __init__
            if getattr(type(self), name) not in (default, given, getattr(given, "__func__", None)):
                raise TypeError(
                    f"{type(self).__name__} defines {name}, which the search would ignore; "
                    "override candidates or search instead, or pass an option, as in "
                    "MCTS(pruning=function)"
                )
        self._plan(rules)
        self._steps(rules)

    def choose(self, states: States) -> Masks:
        if self._overrides("search"):
            return once_each(states, lambda state: int(self.search(state).range))
        rules = states.rules
        plan = self._plan(rules)
        if not self._own_steps(rules, plan):
            firsts, copies = distinct(states)
            own = OwnSteps(tree.new_tree(plan.iterations, spec_of(rules)), rules, plan)
            return self._run(states.select(firsts), own)[copies]

        def decide(state: State) -> int:
            ranges = self._root_ranges(state, plan)
            if len(ranges) == 1:
                return int(ranges[0])
            return int(self._search(state, plan, ranges).range)

        return once_each(states, decide)

    def search(self, state: State, ranges: Sequence[CardsLike] | None = None) -> Search:
        """Search a state, to look inside the result.

        Args:
            state: a position with a move to make.
            ranges: a list of ranges to choose between, in place of the `candidates`.

        Returns:
            A `Search`, with the chosen `range` and a `frame` of all that were tried.
        """
        self.check(check_playable(state).rules)
        plan = self._plan(state.rules)
        if ranges is None:
            return self._search(state, plan, self._root_ranges(state, plan))
        given = np.array(legal_ranges(state, ranges), np.int64)
        return self._search(state, plan, given, keep_all=True)

    def candidates(self, state: State) -> list[Cards]:
        """The ranges that survive pruning in a state."""
        ranges = self._pruned(state, self._plan(check_playable(state).rules))
        return [Cards.from_mask(wanted) for wanted in sorted(ranges.tolist())]

    def _root_ranges(self, state: State, plan: Plan) -> Ranges:
        if self._overrides("candidates"):
            return pruned_by(self.candidates, state)
        return self._pruned(state, plan)

    def _pruned(self, state: State, plan: Plan) -> Ranges:
        prunings = self._steps(state.rules).get("prunings")
        if prunings and prunings[state.turn]:
            return pruned_by(prunings[state.turn], state)
        listing = plan._replace(iterations=0)
        own = OwnSteps(tree.new_tree(0, spec_of(state.rules)), state.rules, listing)
        self._run(States.of(state), own)
        return own.grown.scratch[: own.grown.answer[0]]

    def _search(self, state: State, plan: Plan, ranges: Ranges, keep_all: bool = False) -> Search:
        """Grow a tree. Without `keep_all`, a tiny budget keeps only some of many ranges."""
        rules = state.rules
        steps = self._own_steps(rules, plan)
        extra_edges = len(ranges) if keep_all or "prior" in steps else 0
        grown = tree.new_tree(plan.iterations, spec_of(rules), extra_edges)
        grown.scratch[: len(ranges)] = ranges
        own = OwnSteps(grown, rules, plan, **steps)
        self._run(States.of(state), own, given=len(ranges))
        return Search(state, grown, len(ranges))

    def _run(self, states: States, own: OwnSteps, given: int = 0) -> Masks:
        """Run `tree.grow` to its end, taking the user's steps. Returns the best ranges."""
        best = np.empty(len(states), np.uint64)
        turn = turn_of(states)
        spec = spec_of(own.rules)
        seed = np.uint64(self.seed)
        steps = tree.grow(own.grown, states.hands, turn, seed, given, spec, own.plan, best)
        for step, node in steps:
            own.take(step, node)
        return best
