"""Chinese Poker: set 13 cards into three rows, by playing them against hands already set."""

from rangerlab.chinese.sample import Sample
from rangerlab.chinese.setting import Setting

__all__ = ["Sample", "Setting"]
