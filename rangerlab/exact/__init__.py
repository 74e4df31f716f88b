"""Answers with no sampling error: the three-card last round, and whole games on small decks."""

from rangerlab.exact.last_round import best_last_range, last_round_changes, last_round_value
from rangerlab.exact.small_decks import Solution, solve

__all__ = ["Solution", "best_last_range", "last_round_changes", "last_round_value", "solve"]
