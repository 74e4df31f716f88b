"""Five rules that a person can remember."""

from dataclasses import dataclass

import numpy as np

from rangerlab._compiled import kernel, popcount
from rangerlab.deck.masks import ACE, DECK, EVERY_SUIT, LANE, RANK_MASKS, Masks
from rangerlab.game.rules import Rules, Spec, is_three_card_solitaire, spec_of
from rangerlab.game.state import States
from rangerlab.game.strategy import Strategy
from rangerlab.hands.evaluators import THREE, base_score, category_of, strength3
from rangerlab.hands.outs import (
    beating,
    cards_away,
    held_ranks,
    same_ranks,
    strong_outs,
    suits_with,
)
from rangerlab.strategies.greedy import add_tier, greedy_range

_ACES = RANK_MASKS[ACE]
_KINGS = RANK_MASKS[ACE - 1]


@dataclass(frozen=True)
class StrategyCard(Strategy, ours=True):
    """Plays by the card in notebook 8. Its rule for when there is no card to ask for is Greedy."""

    def check(self, rules: Rules) -> None:
        if not is_three_card_solitaire(rules):
            raise ValueError(f"the strategy card is for three-card solitaire, not {rules}")

    def choose(self, states: States) -> Masks:
        ranges = states.unseen
        _follow_card(states.player, states.dealer, spec_of(states.rules), ranges)
        return ranges


@kernel
def _follow_card(hands: Masks, dealers: Masks, spec: Spec, ranges: Masks) -> None:
    """Replace each game's unseen cards, in `ranges`, with its range."""
    for i in range(len(hands)):
        hand = np.int64(hands[i])
        unseen = np.int64(ranges[i])
        wanted = 0
        for tier in _card_tiers(hand, np.int64(dealers[i]), unseen, spec):
            wanted = add_tier(wanted, tier & unseen, spec.max_range)
        ranges[i] = wanted if wanted else greedy_range(hand, unseen, spec)


@kernel(inline=True)
def _card_tiers(hand: int, dealer: int, unseen: int, spec: Spec) -> tuple[int, int]:
    shown = strength3(dealer, spec.ranking)
    if popcount(hand) == 2:
        leads = beating(hand, unseen, shown, spec.ranking, strength3)
        pairs = same_ranks(hand) if popcount(dealer) >= spec.dealer_min else 0
        return leads & strong_outs(hand, spec.ranking), leads & pairs
    straight_flush = base_score(THREE.straight_flush, spec.ranking)
    if (hand & _KINGS) or category_of(shown, spec.ranking) >= straight_flush:
        return same_ranks(hand), 0
    two_below = max(held_ranks(hand) >> 2, 1)
    upwards = DECK if hand & _ACES else (LANE & -two_below) * EVERY_SUIT
    return same_ranks(hand) | cards_away(hand, 1), suits_with(hand, 1) & upwards
