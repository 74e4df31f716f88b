"""One ranked hand, for people to read."""

import functools
from dataclasses import dataclass

from rangerlab import checks
from rangerlab.deck import Cards, CardsLike, exact_cards
from rangerlab.hands.evaluate import CATEGORIES, SHIFTS, check_size, strength
from rangerlab.hands.scoring import scores
from rangerlab.hands.three import WHEELS


@functools.total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Hand:
    """The best three or five of some cards. Hands compare by strength: suits never break ties.

    Make one with `best_hand`.
    """

    cards: Cards
    """The cards that play."""
    strength: int
    """The integer that `strengths` gives."""
    size: int
    wheel: str

    @property
    def category(self) -> str:
        """The name of the hand's kind, such as "straight flush"."""
        return CATEGORIES[self.size][(self.strength >> SHIFTS[self.size]) - 1]

    @property
    def score(self) -> float:
        """The category's base score, plus a fraction that rises with strength."""
        return float(scores(self.strength, self.size, self.wheel))

    @property
    def _scale(self) -> str:
        return "five cards" if self.size == 5 else f"three cards with wheel={self.wheel!r}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hand):
            return NotImplemented
        return (self.strength, self._scale) == (other.strength, other._scale)

    def __lt__(self, other: "Hand") -> bool:
        if not isinstance(other, Hand):
            return NotImplemented
        if self._scale != other._scale:
            raise ValueError(f"cannot compare a hand of {self._scale} with one of {other._scale}")
        return self.strength < other.strength

    def __hash__(self) -> int:
        return hash(self.strength)

    def __repr__(self) -> str:
        return f"{self.cards} ({self.category}, {self.score:.3f})"


def best_hand(cards: CardsLike, size: int = 5, *, wheel: str = "second") -> Hand:
    """The best `size` cards, 3 or 5, of 0 to 52 cards. A short hand is ranked as it stands.

    >>> best_hand("Ah Kh Qh 2c", size=3)
    A♥ K♥ Q♥ (straight flush, 5.958)
    """
    size, wheel = check_size(size), checks.choice("wheel", wheel, WHEELS)
    held = exact_cards(cards)
    mask, scale = int(held), (size, WHEELS.index(wheel))
    best = strength(mask, *scale)
    for card in reversed(list(held)):
        if strength(mask ^ int(card), *scale) == best:
            mask ^= int(card)
    return Hand(Cards.from_mask(mask), best, size, wheel)
