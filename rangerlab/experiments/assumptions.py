"""The Expert held to the paper's assumptions, to see what each one costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rangerlab import checks
from rangerlab.compiled import kernel
from rangerlab.deck.masks import EVERY_SUIT, RANK_MASKS, Masks
from rangerlab.game.rules import Rules, Spec, spec_of
from rangerlab.game.state import States, turn_of
from rangerlab.game.strategy import Strategy
from rangerlab.hands.outs import held_ranks, suits_with
from rangerlab.strategies.base import StrategyLike, as_strategy, set_options
from rangerlab.strategies.expert.expert import Expert, brain_of
from rangerlab.strategies.expert.network import SEEN, Gains, best_cards, card_flags
from rangerlab.strategies.greedy import Greedy
from rangerlab.strategies.search.paper import blocking_groups, helpful_groups

LIMITS = ("whole ranks", "helpful or blocking", "helpful", "half helpful")


@dataclass(frozen=True)
class Rounds(Strategy):
    """Plays each round of solitaire with a strategy of its own."""

    strategies: Sequence[StrategyLike]

    def check(self, rules: Rules) -> None:
        if (rules.players, rules.hand_size) != (1, len(self.strategies)):
            raise ValueError(f"{rules} is not solitaire of {len(self.strategies)} rounds")
        for strategy in self.strategies:
            as_strategy(strategy, rules)

    def choose(self, states: States) -> Masks:
        return as_strategy(self.strategies[turn_of(states)], states.rules).choose(states)


@dataclass(frozen=True)
class Limited(Strategy):
    """The Expert's best range within one of LIMITS, or Greedy's if the limit allows no card.

    Helpful and blocking are as in the paper. With five cards, they mean sharing a rank or a suit
    with the player's hand and with the dealer's. "half helpful" sets no limit on the other half.
    """

    limit: str

    def __post_init__(self) -> None:
        set_options(self, limit=checks.choice("limit", self.limit, LIMITS))

    def check(self, rules: Rules) -> None:
        Expert().check(rules)

    def choose(self, states: States) -> Masks:
        gains, cap = brain_of(Expert(), states.rules).gains(states), states.rules.max_range
        if self.limit == "whole ranks":
            return _whole_ranks(gains, cap) & states.unseen
        kinds = np.empty((2, len(states)), np.uint64)
        _sort_cards(states.player, states.dealer, spec_of(states.rules), kinds)
        helpful, blocking = card_flags(kinds & states.unseen)
        allowed = helpful | blocking if self.limit == "helpful or blocking" else helpful
        if self.limit == "half helpful":  # as many other cards as there are helpful ones in use
            used = (helpful & card_flags(best_cards(gains, cap))).sum(axis=1, keepdims=True)
            order = np.argsort(np.where(helpful, -SEEN, -gains), axis=1, kind="stable")
            allowed = helpful | (np.argsort(order, axis=1) < used) & (gains != SEEN)
        ranges = best_cards(np.where(allowed, gains, SEEN), cap)
        return np.where(allowed.any(axis=1), ranges, Greedy().choose(states))


def _whole_ranks(gains: Gains, cap: int) -> Masks:
    """Ranks in order of their mean gain, while they fit and gain. The best always goes in."""
    by_suit = gains.reshape(-1, 4, 16)[..., :13]
    sizes = (by_suit != SEEN).sum(axis=1)
    totals: Any = sum(np.where(suit != SEEN, suit, 0) for suit in by_suit.swapaxes(0, 1))
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1), SEEN)
    games, masks = np.arange(len(gains)), np.array(RANK_MASKS, np.uint64)
    ranges, room = np.zeros(len(gains), np.uint64), np.full(len(gains), cap)
    for rank in np.argsort(-means, axis=1, kind="stable").T:
        fits = ((means[games, rank] > 0) | (ranges == 0)) & (sizes[games, rank] <= room)
        ranges, room = ranges | masks[rank] * fits, room - sizes[games, rank] * fits
    return ranges


@kernel
def _sort_cards(hands: Masks, dealers: Masks, spec: Spec, kinds: Masks) -> None:
    """Write each game's helpful cards to row 0 of `kinds`, and its blocking cards to row 1."""
    for i in range(len(hands)):
        hand, dealer = np.int64(hands[i]), np.int64(dealers[i])
        own = held_ranks(hand), suits_with(hand, 1)
        theirs = held_ranks(dealer), suits_with(dealer, 1)
        if spec.hand_size == 3:
            own, theirs = helpful_groups(hand, spec), blocking_groups(dealer, spec)
        kinds[0, i], kinds[1, i] = own[0] * EVERY_SUIT | own[1], theirs[0] * EVERY_SUIT | theirs[1]
