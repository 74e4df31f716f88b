"""What one different decision is worth, measured position by position.

A slow strategy cannot play enough whole games to show a small gain. Here it decides once in each
position, and a fast one plays both ranges out on many of the same decks.
"""

import joblib
import numpy as np

from rangerlab import checks
from rangerlab.experiments.statistics import Estimate, mean
from rangerlab.game.engine import Games, decks
from rangerlab.game.rules import Rules, check_rules, spec_of
from rangerlab.game.state import State, States
from rangerlab.strategies.base import StrategyLike, as_strategy
from rangerlab.strategies.expert.trials import chances, leap


def positions(strategy: StrategyLike, rules: Rules, turn: int, games: int, seed: int = 0) -> States:
    """The states at `turn` of some games in which `strategy` has every seat, less those ended."""
    player = as_strategy(strategy, check_rules(rules))
    turn = checks.whole("turn", turn, 0, spec_of(rules).turns - 1)
    table = Games.new(rules, decks(checks.seed(seed), 0, checks.whole("games", games, 1, 10**7)))
    while table.turn < turn:
        table.deal(table.ask([player.choose] * rules.players))
    return table.states()


def deviation(
    states: States, other: StrategyLike, usual: StrategyLike, games: int, seed: int = 0
) -> Estimate:
    """The mean gain in the mover's win rate if `other` makes this one decision for `usual`.

    Each state's two ranges are played out by `usual` on `games` decks of their own. The interval
    covers the luck of both the states and the decks.
    """
    games, seed = checks.whole("games", games, 1, 10**6), checks.seed(seed)
    players = [as_strategy(strategy, states.rules) for strategy in (other, usual)]
    policies = [players[1].choose] * states.rules.players

    def value(state: State, wanted: int, number: int) -> float:
        streams = decks(seed, number * games, games)
        table = Games(States.of(state, games), streams)
        table.deal(np.full(games, wanted, np.uint64))
        after = States(table.hands, table.turn, table.rules)
        return float(
            chances(after, leap(streams, table.turn), policies, state.seat).mean(dtype=float)
        )

    def gain(number: int, state: State) -> float:
        new, old = (int(player(state)) for player in players)
        return 0.0 if new == old else value(state, new, number) - value(state, old, number)

    tasks = (joblib.delayed(gain)(*each) for each in enumerate(states))
    return mean(joblib.Parallel(-1, backend="threading")(tasks), unit="points")
