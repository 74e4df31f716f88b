"""Games a second."""

import random
from collections.abc import Iterator
from functools import partial

import rangerlab as rl
from benchmarks.plain_engine import first_seat_wins
from benchmarks.probe import AGAINST, measured, pace
from benchmarks.timing import Amount, Row, seconds

_GAMES = {"three cards": rl.THREE_CARD, "five cards": rl.FIVE_CARD, "two players": rl.TWO_PLAYER}
_PLAIN_GAMES = 3000


def _pace(strategy: rl.Strategy, rules: rl.Rules, games: int) -> float:
    run = partial(rl.simulate, [strategy] * rules.players, games, rules, n_jobs=1)
    return games / seconds(run, 5)


def _plain_pace(rules: rl.Rules) -> float:
    luck = random.Random(0)
    won = []
    game = partial(first_seat_wins, rules.hand_size, rules.players, luck)
    took = seconds(lambda: won.extend(game() for _ in range(_PLAIN_GAMES)))
    ours = rl.simulate([rl.Greedy()] * rules.players, 10**6, rules).win_rate
    if abs(sum(won) / len(won) - ours) > 2 / len(won) ** 0.5:
        raise AssertionError(f"the plain engine does not play {rules} as rangerlab does")
    return _PLAIN_GAMES / took


def rows() -> Iterator[Row]:
    for name, rules in _GAMES.items():
        games = 10**7 // rules.players**2
        one = _pace(rl.Greedy(), rules, games)
        yield f"Greedy, {name}, one thread", "a plain-Python engine", one / _plain_pace(rules)
        yield Amount(f"Greedy, {name}, one thread", "million a second", one / 1e6)
        expert = _pace(rl.Expert(), rules, 10**5)
        yield Amount(f"Expert, {name}, one thread", "million a second", expert / 1e6)
    if AGAINST:
        for strategy, games in {"Greedy": 10**6, "Expert": 10**5, "MCTS": 50}.items():
            for name, rules in _GAMES.items():
                case = pace, strategy, repr(rules), str(games // rules.players**2)
                ratio = measured(*case) / measured(*case, checkout=AGAINST)
                yield f"{strategy}, {name}, one thread", "the other checkout", ratio
