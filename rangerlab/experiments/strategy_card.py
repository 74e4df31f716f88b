"""Three rules for the three-card game that a person can remember."""

from dataclasses import dataclass

import numpy as np

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import ACE, EVERY_SUIT, LANE, Masks
from rangerlab.game.rules import Rules, Spec, spec_of
from rangerlab.game.state import States
from rangerlab.game.strategy import Strategy
from rangerlab.hands.outs import beating, held_ranks, ranks_away, strong_outs, suits_with
from rangerlab.hands.three import SHIFT, STRAIGHT_FLUSH, strength3
from rangerlab.strategies.greedy import fill, greedy_range


@dataclass(frozen=True)
class StrategyCard(Strategy):
    """Plays by the card in notebook 10. Where the card names nothing it plays Greedy."""

    def check(self, rules: Rules) -> None:
        if (rules.players, rules.hand_size) != (1, 3):
            raise ValueError(f"the strategy card is for three-card solitaire, not {rules}")

    def choose(self, states: States) -> Masks:
        ranges = states.unseen
        _choose(states.player, states.dealer, spec_of(states.rules), ranges)
        return ranges


@kernel
def _choose(hands: Masks, dealers: Masks, spec: Spec, ranges: Masks) -> None:
    """Replace each game's unseen cards, in `ranges`, with its range."""
    for i in range(len(hands)):
        hand, dealer, unseen = np.int64(hands[i]), np.int64(dealers[i]), np.int64(ranges[i])
        ranks, bar, first, then = held_ranks(hand), strength3(dealer, spec.wheel), 0, 0
        if popcount(hand) == 2:
            leads = beating(hand, unseen, bar, 3, spec.wheel)
            first = leads & strong_outs(hand, 3, spec.wheel)
            then = leads & ranks * EVERY_SUIT * (popcount(dealer) >= spec.dealer_min)
        elif ranks == 1 << ACE - 1 or bar >> SHIFT >= STRAIGHT_FLUSH:
            first = ranks * EVERY_SUIT
        elif hand:
            upwards = LANE if ranks == 1 << ACE else LANE & -max(ranks >> 2, 1)
            first = (ranks | ranks_away(ranks, 1)) * EVERY_SUIT
            then = suits_with(hand, 1) & upwards * EVERY_SUIT
        wanted = fill(fill(0, first & unseen, spec.max_range), then & unseen, spec.max_range)
        ranges[i] = wanted if wanted else greedy_range(hand, unseen, spec)
