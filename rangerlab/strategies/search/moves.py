"""The ranges that a search considers, and how it plays a game out from a leaf."""

from typing import NamedTuple

import numpy as np

from rangerlab.compiled import kernel
from rangerlab.compiled.bits import below, substream
from rangerlab.game.moves import Hands, is_over, seats_at, showdown, take_turn, unseen_cards
from rangerlab.game.rules import Spec
from rangerlab.hands import strength
from rangerlab.hands.outs import held_ranks, suits_with
from rangerlab.strategies.greedy import greedy_range
from rangerlab.strategies.search.lookahead import leading_range, tiered_ranges
from rangerlab.strategies.search.paper import (
    ONE_SUBSET,
    Ranges,
    helpful_unions,
    sampled_subsets,
    unions,
)

PRUNINGS = ("subsets", "unions", "helpful", "tiers")
SUBSETS, UNIONS, HELPFUL, TIERS = range(4)
ROLLOUTS = ("random", "greedy", "leading")
RANDOM, GREEDY, LEADING = range(3)
PLANNED_ROUNDS = 16


class Plan(NamedTuple):
    """A search's settings, as kernels take them."""

    exploration: float
    widening: float
    prunings: int  # two bits for each of the first PLANNED_ROUNDS rounds; the last then repeats
    rollout: int
    bar: int  # reward a strength of at least this, or the true win if 0
    depth: int  # turns that the tree may cover
    patience: int  # rollouts from a node before it gets ranges of its own


@kernel(inline=True)
def is_last(turn: int, spec: Spec) -> bool:
    """Whether this is the seat's last turn."""
    return turn + spec.players >= spec.turns


@kernel
def candidates(
    hands: Hands, turn: int, spec: Spec, prunings: int, stream: np.uint64, samples: int, out: Ranges
) -> int:
    """Write the ranges that survive pruning to `out`. If none does, Greedy's stands in."""
    seat, neighbour = seats_at(turn, spec)
    hand, rival, unseen = hands[seat], hands[neighbour], unseen_cards(hands, spec)
    pruning, count = prunings >> 2 * min(turn // spec.players, PLANNED_ROUNDS - 1) & 3, 0
    if pruning == TIERS and hand | rival:
        count = tiered_ranges(hand, rival, unseen, is_last(turn, spec), spec, out)
    elif pruning == SUBSETS and hand:
        count = sampled_subsets(hand | rival, unseen, spec.max_range, stream, samples, out)
    elif pruning == UNIONS and hand:
        count = unions(held_ranks(hand), suits_with(hand, 1), unseen, spec.max_range, out)
    elif pruning == HELPFUL and hand:
        count = helpful_unions(hand, rival, unseen, spec, out)
    if count == 0:
        out[0] = greedy_range(hand, unseen, spec)
    return max(count, 1)


@kernel
def play_out(
    hands: Hands, turn: int, stream: np.uint64, spec: Spec, plan: Plan, scratch: Ranges
) -> int:
    """Finish a game by the rollout rule. Returns a bit for each seat that earns the reward."""
    while not is_over(hands, turn, spec):
        seat, neighbour = seats_at(turn, spec)
        hand, unseen = hands[seat], unseen_cards(hands, spec)
        if plan.rollout == GREEDY:
            wanted = greedy_range(hand, unseen, spec)
        elif plan.rollout == LEADING:
            wanted = leading_range(hand, hands[neighbour], unseen, is_last(turn, spec), spec)
        else:
            luck = substream(stream, turn)
            count = candidates(hands, turn, spec, plan.prunings, luck, ONE_SUBSET, scratch)
            wanted = scratch[below(luck, count)]
        hands, stream = take_turn(hands, turn, wanted, stream, spec)
        turn += 1
    if not plan.bar:
        return int(1 << showdown(hands, stream, spec) + 1 >> 1)
    earned = 0
    for seat in range(spec.players):
        earned |= (strength(hands[seat], spec.hand_size, spec.wheel) >= plan.bar) << seat
    return earned
