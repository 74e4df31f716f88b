"""Strengths and scores of hands, one at a time and over arrays, with their input checked."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rangerlab._compiled import kernel
from rangerlab._util import checks
from rangerlab.deck import Cards, CardsLike, exact_cards
from rangerlab.deck.cardset import cards_from
from rangerlab.deck.masks import SUIT_BITS, as_masks, check_in_deck
from rangerlab.hands.evaluators import (
    CATEGORIES,
    FIVE_SHIFT,
    THREE_SHIFT,
    WHEELS,
    WIDTH,
    Strengths,
    rank_fives,
    rank_threes,
    ranking_number,
    strength,
)
from rangerlab.stats import Floats

Order = Sequence[str] | None  # of the categories, weakest first; None is the usual one

# The categories that lie within another. An order must keep them below it.
_WITHIN = {
    "two pair": {"one pair"},
    "three of a kind": {"one pair"},
    "full house": {"two pair", "three of a kind"},
    "four of a kind": {"three of a kind"},
    "straight flush": {"straight", "flush"},
    "royal flush": {"straight flush"},
}


def strengths(
    masks: ArrayLike, size: int = 5, *, wheel: str = "second", hand_order: Order = None
) -> Strengths:
    """Rank an array of hands by their best three or five cards.

    Args:
        masks: uint64 masks, as `int(cards(...))` gives. Each may hold 0 to 52 cards.
        size: how many cards make a hand, 3 or 5.
        wheel, hand_order: the place of A-2-3 and the order of the categories, as in `Rules`.

    Returns:
        uint32 strengths in the shape of `masks`, larger for better hands. Only their order is
        promised.

    Raises:
        TypeError: the masks are not 64-bit integers.
        ValueError: a mask has a bit that is no card, or an option is not valid.

    >>> from rangerlab import cards
    >>> flush, pair = strengths([int(cards("2h 7h 9h")), int(cards("As Ad Kc"))], size=3)
    >>> bool(flush > pair)
    True
    """
    return checked_ranking(size, wheel, hand_order).strengths(masks)


def scores(
    ranked: ArrayLike, size: int, wheel: str = "second", *, hand_order: Order = None
) -> Floats:
    """The paper's scores of some strengths: the base score, plus a fraction that orders the rest.

    Args:
        ranked: what `strengths` gave.
        size, wheel, hand_order: as they were given to `strengths`.

    >>> from rangerlab import cards
    >>> scores(strengths([int(cards("As Ad Kc"))], 3), 3).round(3).tolist()
    [2.997]
    """
    return checked_ranking(size, wheel, hand_order).scores(ranked)


def best_hand(
    cards: CardsLike, size: int = 5, *, wheel: str = "second", hand_order: Order = None
) -> "Hand":
    """The best three or five of some cards. A short hand is ranked as it stands.

    Args:
        cards: 0 to 52 cards, each named in full.
        size: how many cards make a hand, 3 or 5.
        wheel, hand_order: the place of A-2-3 and the order of the categories, as in `Rules`.

    Returns:
        A `Hand`, which compares with others and has the `cards` that play, a `category` and a
        `score`.

    Raises:
        ValueError: the cards cannot be read or repeat, or an option is not valid.

    >>> best_hand("Ah Kh Qh 2c", size=3)
    A♥ K♥ Q♥ (straight flush, 5.958)
    """
    return checked_ranking(size, wheel, hand_order).best(exact_cards(cards))


@functools.total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Hand:
    """The best three or five of some cards, from `best_hand`.

    Hands compare by strength, and suits never break ties. Ordering two hands of different rankings
    raises ValueError.

    Attributes:
        cards: the cards that play.
        strength: the integer that `strengths` gives.
        size, wheel, hand_order: the ranking.

    >>> best_hand("Ks Kh 2c", 3) < best_hand("2d 3d 7d", 3)
    True
    """

    cards: Cards
    strength: int
    size: int
    wheel: str
    hand_order: Order = None

    @property
    def category(self) -> str:
        """The name of the hand's kind, such as "straight flush"."""
        return self._ranking.categories[int(self.score) - 1]

    @property
    def score(self) -> float:
        """The category's base score, plus a fraction that rises with strength."""
        return self._ranking.score_of[self.strength]

    @property
    def _ranking(self) -> "Ranking":
        return checked_ranking(self.size, self.wheel, self.hand_order)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hand):
            return NotImplemented
        return self.strength == other.strength and self._ranking.number == other._ranking.number

    def __lt__(self, other: "Hand") -> bool:
        if not isinstance(other, Hand):
            return NotImplemented
        if self._ranking.number != other._ranking.number:
            raise ValueError(
                f"cannot compare a hand of {self._ranking} with one of {other._ranking}"
            )
        return self.strength < other.strength

    def __hash__(self) -> int:
        return hash(self.strength)

    def __repr__(self) -> str:
        return f"{self.cards} ({self.category}, {self.score:.3f})"


@dataclass(frozen=True)
class Ranking:
    """One order of hands, with all that depends on it. `ranking_of(rules)` gives a game's."""

    size: int
    wheel: str
    categories: tuple[str, ...]  # from the weakest up

    @functools.cached_property
    def number(self) -> int:
        """This ranking as kernels take it."""
        return ranking_number(self.size, self.wheel, self.categories)

    @property
    def classes(self) -> Strengths:
        """Every strength in rising order, short hands included."""
        return _scale(self)[0]

    @functools.cached_property
    def score_of(self) -> dict[int, float]:
        """The score of each strength."""
        classes, class_scores = _scale(self)
        return dict(zip(classes.tolist(), class_scores.tolist(), strict=True))

    @property
    def short_classes(self) -> NDArray[np.bool_]:
        """For each of the `classes`, whether it is that of a hand with too few cards."""
        return ~np.isin(self.classes, _classes_of(self.size, self))

    def strengths(self, masks: ArrayLike) -> Strengths:
        """The strengths of an array of masks."""
        array = as_masks(masks)
        flat = array.reshape(-1)
        if len(flat) < WIDTH:
            flat = np.concatenate([flat, np.zeros(WIDTH, np.uint64)])
        flat.flags.writeable = False  # one array type, so one compilation
        ranked = np.empty(len(flat), np.uint32)
        rank = rank_threes if self.size == 3 else rank_fives
        has_strays = rank(flat, self.number, ranked)
        if has_strays:
            check_in_deck(flat)
        return ranked[: array.size].reshape(array.shape)

    def scores(self, ranked: ArrayLike) -> Floats:
        """The scores of some strengths. The whole part of a score is the category."""
        classes, class_scores = _scale(self)
        return np.asarray(class_scores[np.searchsorted(classes, ranked)])

    def count_classes(self, ranked: Strengths) -> NDArray[np.int64]:
        """How often each of the `classes` occurs among some strengths."""
        at_most = np.searchsorted(np.sort(ranked), self.classes, side="right")
        return np.diff(at_most, prepend=0)

    def best(self, held: Cards) -> Hand:
        """The best hand among some cards."""
        playing, best = _playing(int(held), self.number)
        return Hand(cards_from(playing), best, self.size, self.wheel, self.categories)

    def __str__(self) -> str:
        text = "five cards" if self.size == 5 else f"three cards with wheel={self.wheel!r}"
        is_usual = self.categories == CATEGORIES[self.size]
        return text if is_usual else f"{text} and hand_order={self.categories}"


def checked_ranking(size: Any, wheel: Any, order: Any, size_name: str = "size") -> Ranking:
    """The ranking that a caller's arguments name."""
    try:
        return _ranking(size, wheel, order, size_name)
    except TypeError:  # a list cannot be looked up in the cache
        return _ranking.__wrapped__(size, wheel, order, size_name)


@functools.lru_cache(256, typed=True)
def _ranking(size: object, wheel: object, order: object, size_name: str) -> Ranking:
    count = checks.whole(size_name, size)
    if count not in CATEGORIES:
        raise ValueError(f"{size_name} must be 3 or 5, not {count}")
    return Ranking(count, checks.choice("wheel", wheel, WHEELS), _checked_order(order, count))


def _checked_order(given: object, size: int) -> tuple[str, ...]:
    usual = CATEGORIES[size]
    if given is None:
        return usual
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple):
        raise TypeError(f"hand_order must be a list of categories, weakest first, not {given!r}")
    order = tuple(checks.choice("each category of hand_order", name, usual) for name in names)
    for name in usual:
        if order.count(name) != 1:
            raise ValueError(f"hand_order must name {name!r} once, not {order.count(name)} times")
    if order[0] != "high card":
        raise ValueError("hand_order must begin with 'high card', which any cards make")
    for weaker, stronger in combinations(order, 2):
        if stronger in _WITHIN.get(weaker, ()):
            raise ValueError(
                f"hand_order must put {weaker!r} after {stronger!r}, which it contains"
            )
    return usual if order == usual else order


@kernel
def _playing(hand: int, ranking: int) -> tuple[int, int]:
    """The cards that play and their strength. Each is dropped, lowest first, if not missed."""
    best = strength(hand, ranking)
    for rank in range(13):
        for suit in range(4):
            card = hand & (1 << (SUIT_BITS * suit + rank))
            if card and strength(hand ^ card, ranking) == best:
                hand ^= card
    return hand, best


@functools.cache
def _scale(ranking: Ranking) -> tuple[Strengths, Floats]:
    """Every strength in rising order, and the score of each.

    A category's n full classes sit at the midpoints of n equal steps. Short hands are spread evenly
    in the gaps.
    """
    by_count = [_classes_of(count, ranking) for count in range(ranking.size + 1)]
    classes = np.unique(np.concatenate(by_count))
    categories = classes >> (THREE_SHIFT if ranking.size == 3 else FIVE_SHIFT)
    class_scores = np.empty(len(classes))
    for category in np.unique(categories):
        members = np.flatnonzero(categories == category)
        full = np.flatnonzero(np.isin(classes[members], by_count[-1]))
        midpoints = (np.arange(len(full)) + 0.5) / len(full)
        places = np.r_[-1, full, len(members)]
        fractions = np.interp(np.arange(len(members)), places, np.r_[0, midpoints, 1])
        class_scores[members] = category + fractions
    return classes, class_scores.round(9)  # interp may fuse a multiply and an add


@functools.cache
def _classes_of(count: int, ranking: Ranking) -> Strengths:
    """Every strength that `count` cards can have, in order."""
    choices = list(combinations_with_replacement(range(13), count))
    ranks = np.array(choices, np.int64).reshape(len(choices), count)
    suits = np.arange(count) % 4  # in rotation, they keep equal ranks apart and make no flush
    mixed = np.bitwise_or.reduce(1 << (16 * suits + ranks), axis=1)
    suited = np.bitwise_or.reduce(1 << ranks, axis=1)
    masks = np.concatenate([mixed, suited])
    return np.unique(ranking.strengths(masks[np.bitwise_count(masks) == count]))
