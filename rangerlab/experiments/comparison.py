"""Several strategies on the same decks, at one setting or over a grid."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from rangerlab import checks
from rangerlab.experiments.results import Results
from rangerlab.experiments.simulation import simulate
from rangerlab.experiments.statistics import holm
from rangerlab.game.rules import THREE_CARD, Rules, check_rules
from rangerlab.strategies.base import Strategy, StrategyLike, as_strategy

MAX_GRID = 10_000


def compare(
    strategies: Mapping[str, StrategyLike | Results] | Sequence[StrategyLike],
    games: int | None = None,
    rules: Rules = THREE_CARD,
    seed: int = 0,
    *,
    against: StrategyLike | None = None,
    seat: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Play each strategy on the same decks, and set each against the first.

    Args:
        strategies: by name. They may instead all be `Results` of the same decks, already played.
        games: for each strategy; 2,000 by default.
        against, seat: at a table, who fills the other seats, and where the compared ones sit.
        options: `n_jobs`, `progress` and `checkpoint`, as in `simulate`.

    Returns a row for each strategy: `win_rate` from `low` to `high`; the paired `difference` from
    the first, from `difference_low` to `difference_high`; its exact `p_value`; and `p_holm`, which
    is corrected for the number of strategies.
    """
    named = _by_name(strategies)
    played = [entry for entry in named.values() if isinstance(entry, Results)]
    runs: Iterable[Results] = played
    if played and (len(played) < len(named) or games is not None):
        raise ValueError("give compare either strategies and games, or only finished Results")
    if not played:
        if not options.get("keep_games", True):
            raise ValueError("compare pairs the games, so it must keep them; sweep does not")
        tables = [_seated(entry, check_rules(rules), against, seat) for entry in named.values()]
        count = 2000 if games is None else games
        runs = (simulate(table, count, rules, seed, **options) for table in tables)

    rows, sources, baseline = [], [], None
    for results in runs:
        baseline = baseline or results
        gain = results.minus(baseline, seat)
        paired = {"difference": float(gain), "difference_low": gain.interval[0]}
        paired |= {"difference_high": gain.interval[1], "p_value": gain.p_value}
        rows.append(_rates(results, seat) | paired)
        sources.append(results.source)
    table = pd.DataFrame(rows, index=pd.Index(list(named), name="strategy"))
    table["p_holm"] = [1.0, *holm(table["p_value"].iloc[1:])]
    return _with_source(table, sources, seat)


def sweep(
    strategies: Mapping[str, StrategyLike] | Sequence[StrategyLike] | StrategyLike,
    grid: Mapping[str, Iterable[Any]],
    games: int = 2000,
    rules: Rules = THREE_CARD,
    seed: int = 0,
    *,
    against: StrategyLike | None = None,
    seat: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Play each strategy at every point of a grid, on the same decks.

    Each name in `grid` is a field of `Rules` or an option of a strategy. A strategy without that
    option gives a flat baseline. Every point is checked before any is played. The other arguments
    are those of `compare`.

    Returns a tidy table: `strategy`, the grid's names, `games`, `win_rate`, `low` and `high`.

    >>> from rangerlab import Greedy
    >>> sweep(Greedy(), {"dealer_min": [5, 8]}, games=100_000).round(2)
       strategy  dealer_min   games  win_rate   low  high
    0  Greedy()           5  100000      0.52  0.52  0.53
    1  Greedy()           8  100000      0.38  0.38  0.38
    """
    named = _by_name([strategies] if callable(strategies) else strategies)
    rule_names = _fields(check_rules(rules))
    plans = []
    for point in _points(grid, rule_names.union(*map(_fields, named.values()))):
        variant = rules.replace(**{name: point[name] for name in rule_names & point.keys()})
        for label, strategy in named.items():
            changes = {name: point[name] for name in _fields(strategy) & point.keys() - rule_names}
            player = dataclasses.replace(strategy, **changes) if changes else strategy
            plans.append((label, point, changes, variant, _seated(player, variant, against, seat)))

    rows, done = [], {}
    for label, point, changes, variant, table in plans:
        key = label, repr(changes), variant
        if key not in done:
            done[key] = simulate(table, games, variant, seed, **{"keep_games": False} | options)
        rows.append({"strategy": label, **point, **_rates(done[key], seat)})
    return _with_source(pd.DataFrame(rows), [results.source for results in done.values()], seat)


def _by_name(strategies: Any) -> dict[str, Any]:
    if isinstance(strategies, list | tuple):
        names = [getattr(strategy, "__name__", None) or repr(strategy) for strategy in strategies]
        if len(set(names)) < len(names):
            raise ValueError(f"two strategies share a name in {names}; pass a dict by name")
        strategies = dict(zip(names, strategies, strict=True))
    if not isinstance(strategies, Mapping):
        raise TypeError(f"strategies must be a dict by name, or a list, not {strategies!r}")
    if not strategies:
        raise ValueError("there are no strategies to play")
    return dict(strategies)


def _seated(strategy: Any, rules: Rules, against: Any, seat: int) -> list[Strategy]:
    seat = checks.whole("seat", seat, 0, rules.players - 1)
    if rules.players == 1 and against is not None:
        raise ValueError(f"against={against!r} needs a table, but {rules} is solitaire")
    if rules.players > 1 and against is None:
        raise ValueError(f"{rules} needs an opponent, such as against=Greedy()")
    return [as_strategy(strategy if s == seat else against, rules) for s in range(rules.players)]


def _fields(value: Any) -> set[str]:
    known = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return {field.name for field in known if field.init}


def _points(grid: Mapping[str, Iterable[Any]], known: set[str]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise TypeError(f"grid must be a dict such as {{'dealer_min': [5, 8]}}, not {grid!r}")
    axes = []
    for name, values in grid.items():
        if name not in known:
            raise ValueError(
                f"{name!r} is no rule or option; choose from {', '.join(sorted(known))}"
            )
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid needs a list of values for {name!r}, not {values!r}")
        axes.append(list(itertools.islice(values, MAX_GRID + 1)))
    points = list(itertools.islice(itertools.product(*axes), MAX_GRID + 1))
    if not 0 < len(points) <= MAX_GRID:
        raise ValueError(f"a grid must have 1 to {MAX_GRID:,} points; check its lists of values")
    return [dict(zip(grid, point, strict=True)) for point in points]


def _rates(results: Results, seat: int) -> dict[str, float]:
    rate = results.win_rates[seat]
    low, high = rate.interval
    return {"games": results.games, "win_rate": float(rate), "low": low, "high": high}


def _with_source(table: pd.DataFrame, sources: list[dict[str, Any]], seat: int) -> pd.DataFrame:
    for name in sources[0]:
        values = list(dict.fromkeys(source[name] for source in sources))
        table.attrs[name] = values[0] if len(values) == 1 else "; ".join(map(str, values))
    table.attrs["seat"] = seat
    return table
