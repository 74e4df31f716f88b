"""A simple player: go straight for trips, straights and flushes, and ignore the other hands."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rangerlab._compiled import kernel, popcount, trailing_zeros
from rangerlab._compiled.vectors import fill, load, set_lanes, store, where
from rangerlab.deck.cardset import Cards, cards_from
from rangerlab.deck.masks import EVERY_SUIT, RANK_MASKS, SUIT_MASKS, Masks
from rangerlab.game.moves import hands_of, unseen_cards
from rangerlab.game.rules import Spec, spec_of
from rangerlab.game.state import State, States, check_playable
from rangerlab.game.strategy import Strategy
from rangerlab.hands.evaluators import THREE, base_score, category_of, strength3
from rangerlab.hands.outs import (
    beating,
    cards_away,
    run_outs,
    same_ranks,
    strong_outs,
    suited_run_outs,
    suits_with,
    trips_outs,
)

TENS_TO_ACES = sum(RANK_MASKS[-5:])
_ABOVE_ACES = EVERY_SUIT << len(RANK_MASKS)
_SPADES_TO_DIAMONDS = SUIT_MASKS[:0:-1]
_SIDE_BY_SIDE = 16  # games in a vector


@dataclass(frozen=True)
class Greedy(Strategy, ours=True):
    """Fills the range, tier by tier, with the cards that do most for its own hand.

    It plays any rules, and opens with tens to aces. With one card of three it asks for its rank,
    the ranks within two, and its suit. With more it asks for the cards that make a flush or better,
    the best first. With five-card hands it asks for the ranks and suits that it holds.

    >>> from rangerlab import State
    >>> Greedy()(State("10♠ 9♣")).brief()
    '8, J'
    """

    def choose(self, states: States) -> Masks:
        ranges = np.empty(len(states), np.uint64)
        _choose(states.player, states.hands, spec_of(states.rules), ranges)
        return ranges

    def __call__(self, state: State) -> Cards:
        if type(self) is not Greedy:  # a subclass may choose in its own way
            return super().__call__(state)
        spec = spec_of(check_playable(state).rules)
        return cards_from(greedy_range(int(state.player), int(state.unseen), spec))


@kernel
def _choose(movers: Masks, hands: Masks, spec: Spec, ranges: Masks) -> None:
    """Fill `ranges` (games,), from the `movers` (games,) among `hands` (hands, games)."""
    games = len(movers)
    for first in range(0, games, _SIDE_BY_SIDE):
        count = min(games - first, _SIDE_BY_SIDE)
        unusual = (1 << count) - 1  # a bit for each game
        if count == _SIDE_BY_SIDE:
            hand = load(movers, first, _SIDE_BY_SIDE)
            unseen = fill(np.uint64(spec.deck), _SIDE_BY_SIDE)
            for seat in range(len(hands)):
                unseen ^= load(hands, seat * games + first, _SIDE_BY_SIDE)
            held = popcount(movers[first])  # in solitaire, the size of every hand
            wanted = where(popcount(hand) ^ held, 0, _usual_range(hand, held, unseen, spec))
            store(ranges, first, wanted)
            unusual ^= set_lanes(wanted)
        while unusual:
            game = first + trailing_zeros(unusual)
            left = unseen_cards(hands_of(hands, game), spec)
            ranges[game] = greedy_range(np.int64(movers[game]), left, spec)
            unusual &= unusual - 1


@kernel
def greedy_range(hand: int, unseen: int, spec: Spec) -> int:
    """Greedy's range for a hand."""
    wanted = _usual_range(hand, popcount(hand), unseen, spec)
    return wanted if wanted else _unusual_range(hand, unseen, spec)


@kernel(inline=True)
def add_tier(wanted: int, tier: int, cap: int) -> int:
    """Add a tier of cards to a range, up to the cap: higher ranks first, then from spades down."""
    if popcount(wanted | tier) <= cap:
        return wanted | tier
    return _cut_tier(wanted, tier, cap)


@kernel(inline=True)
def _cut_tier(wanted: Any, tier: Any, cap: int) -> Any:
    """`add_tier` with no branch, so that the masks may be vectors."""
    tier ^= tier & wanted
    room = cap - popcount(wanted)
    edge = (tier ^ tier) | _ABOVE_ACES  # the lowest of the ranks that fit whole, found by halving
    for step in 7, 3, 2, 1:
        lower = edge >> step
        edge = where(popcount(tier & (_ABOVE_ACES - lower)) > room, edge, lower)
    wanted |= tier & (_ABOVE_ACES - edge)
    spare = cap - popcount(wanted)
    next_rank = tier & (edge >> 1)
    for suit in _SPADES_TO_DIAMONDS:  # it does not fit whole, so its club cannot
        card = where(spare, next_rank & suit, 0)
        wanted |= card
        spare -= where(card, 1, 0)
    return wanted


@kernel(inline=True)
def _usual_range(hand: Any, held: int, unseen: Any, spec: Spec) -> Any:
    """The range of a hand of `held` cards, if all its tiers but the last fit whole; else 0.

    `hand` and `unseen` may be vectors.
    """
    whole = last = hand ^ hand
    if held == 0:
        whole = TENS_TO_ACES & unseen
    elif spec.hand_size == 5:
        last = (same_ranks(hand) | suits_with(hand, 1)) & unseen
    elif held == 1:
        whole = (same_ranks(hand) | cards_away(hand, 1) | cards_away(hand, 2)) & unseen
        last = suits_with(hand, 1) & unseen
    elif held == 2 and _flush_follows_pair(spec.ranking):
        whole = strong_outs(hand, spec.ranking) & unseen
        whole = where(whole, whole, same_ranks(hand) & unseen)
    has_last = held == 1 or (held > 1 and spec.hand_size == 5)
    wanted = _cut_tier(whole, last, spec.max_range) if has_last else whole
    return where(popcount(whole) > spec.max_range, 0, wanted)


@kernel(inline=True)
def _flush_follows_pair(ranking: int) -> bool:
    """Whether "a flush or better" is all but a pair or a high card."""
    pair = base_score(THREE.one_pair, ranking)
    return (pair == THREE.one_pair) & (base_score(THREE.flush, ranking) == THREE.flush)


@kernel
def _unusual_range(hand: int, unseen: int, spec: Spec) -> int:
    wanted = 0
    if not hand:
        wanted = add_tier(0, TENS_TO_ACES & unseen, spec.max_range)
    elif spec.hand_size == 3 and popcount(hand) == 1:
        for tier in (same_ranks(hand), cards_away(hand, 1), cards_away(hand, 2)):
            wanted = add_tier(wanted, tier & unseen, spec.max_range)
    elif spec.hand_size == 3:
        wanted = _improving(hand, unseen, spec.max_range, spec.ranking)
    return wanted if wanted else add_tier(0, unseen, spec.max_range)


@kernel(inline=True)
def _improving(hand: int, unseen: int, cap: int, ranking: int) -> int:
    """The cards that improve a three-card hand, by the category that they make, the best first."""
    now = strength3(hand, ranking)
    held = category_of(now, ranking)
    wanted = 0
    for category in range(len(THREE), 0, -1):
        is_modest = category < base_score(THREE.flush, ranking)
        if category < held or (is_modest and wanted):
            continue
        tier = _outs(hand, category, ranking) & unseen
        if category == held:
            tier = beating(hand, tier, now, ranking, strength3)
        wanted = add_tier(wanted, tier, cap)
    return wanted


@kernel(inline=True)
def _outs(hand: int, category: int, ranking: int) -> int:
    """The cards that can play a part in the three-card category of a base score."""
    if category == base_score(THREE.three_of_a_kind, ranking):
        return trips_outs(hand)
    if category == base_score(THREE.straight_flush, ranking):
        return suited_run_outs(hand, ranking)
    if category == base_score(THREE.straight, ranking):
        return run_outs(hand, ranking)
    if category == base_score(THREE.flush, ranking):
        return suits_with(hand, 2)
    if category == base_score(THREE.one_pair, ranking) and not trips_outs(hand):
        return same_ranks(hand)
    return -1  # any card may be a better kicker
