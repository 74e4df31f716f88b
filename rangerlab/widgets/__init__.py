"""Positions and games to click through in Jupyter."""

from rangerlab.widgets.boards import Explorer, Match

__all__ = ["Explorer", "Match"]
