"""Hand evaluators: the best three or five of any number of cards, in constant time."""

from rangerlab.hands.evaluate import CATEGORIES, SHIFTS, strength, strengths
from rangerlab.hands.five import strength5
from rangerlab.hands.hand import Hand, best_hand
from rangerlab.hands.scoring import scores
from rangerlab.hands.three import WHEELS, strength3

__all__ = [
    "CATEGORIES",
    "SHIFTS",
    "WHEELS",
    "Hand",
    "best_hand",
    "scores",
    "strength",
    "strength3",
    "strength5",
    "strengths",
]
