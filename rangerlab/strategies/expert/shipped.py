"""Train the weights that ship with the package: python -m rangerlab.strategies.expert.shipped"""

import joblib

from rangerlab.game.rules import Rules
from rangerlab.strategies.expert.expert import SHIPPED, WEIGHTS
from rangerlab.strategies.expert.training import train

_EFFORTS = {"three_card": 3, "five_card": 10, "five_card_dealer_8": 5, "two_player": 5}


def rebuild(rules: Rules) -> None:
    """Train and save one game's weights."""
    name = SHIPPED[rules]
    train(rules, seed=0, effort=_EFFORTS[name], progress=True).save(WEIGHTS / f"{name}.npz")


if __name__ == "__main__":
    longest_first = sorted(SHIPPED, key=lambda rules: -_EFFORTS[SHIPPED[rules]])
    joblib.Parallel(-1)(map(joblib.delayed(rebuild), longest_first))
