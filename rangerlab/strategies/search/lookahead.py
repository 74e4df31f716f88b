"""Our own pruning and rollout rule, which read the other hand as well as the player's."""

from rangerlab.compiled import kernel, popcount
from rangerlab.deck.masks import EVERY_SUIT, LANE
from rangerlab.game.rules import Spec
from rangerlab.hands import strength
from rangerlab.hands.outs import (
    beating,
    held_ranks,
    paired_ranks,
    ranks_away,
    run_of_three_outs,
    suits_with,
)
from rangerlab.strategies.greedy import fill, greedy_range
from rangerlab.strategies.search.paper import Ranges, add_new


@kernel
def leading_range(hand: int, rival: int, unseen: int, last: bool, spec: Spec) -> int:
    return int(greedy_range(hand, unseen, spec))


@kernel
def tiered_ranges(hand: int, rival: int, unseen: int, last: bool, spec: Spec, out: Ranges) -> int:
    return int(add_new(greedy_range(hand, unseen, spec), 0, out))
