"""Other ways to read the paper's "greedy", and ways to try a chosen range before playing on.

The paper says only that its baseline goes straight for trips, flushes or straights. Each reading
here fits those words or a part of them, opens with tens to aces, and ignores the dealer.
"""

import enum
from collections.abc import Iterable
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rangerlab import checks
from rangerlab.compiled import kernel, popcount
from rangerlab.deck import Cards, CardsLike, cards
from rangerlab.deck.masks import EVERY_SUIT, Masks
from rangerlab.experiments.statistics import holm, paired, proportion
from rangerlab.game.engine import Games, decks
from rangerlab.game.rules import Rules, Spec, spec_of
from rangerlab.game.state import State, States, check_playable, turn_of
from rangerlab.game.strategy import Strategy
from rangerlab.hands.outs import held_ranks, paired_ranks, ranks_away, run_of_three_outs, suits_with
from rangerlab.progress import progress_bar
from rangerlab.strategies.base import StrategyLike, as_strategy
from rangerlab.strategies.greedy import Greedy, fill, greedy_range

_GAMES_AT_ONCE = 2**15


class Want(enum.IntFlag):
    """Kinds of card to ask for. Join them with | into one tier."""

    RANK = enum.auto()
    """Of a held rank."""
    SUIT = enum.auto()
    """Of a held suit."""
    NEXT = enum.auto()
    """One rank from a held card."""
    NEAR = enum.auto()
    """Two ranks from a held card."""
    TRIPS = enum.auto()
    """Of a rank held twice or more."""
    RUN = enum.auto()
    """Completing a run of three."""
    FLUSH = enum.auto()
    """Of the hand's suit, if it has only one."""
    SETS = enum.auto()
    """Of a held rank, if the hand has at most two ranks."""


RANK, SUIT, NEXT, NEAR, TRIPS, RUN, FLUSH, SETS = Want


@dataclass(frozen=True)
class Reading(Strategy):
    """Fills the range tier by tier, up to the cap. Where the tiers hold no card it plays Greedy."""

    early: tuple[Want, ...]
    """The tiers after the opening and before the last round."""
    last: tuple[Want, ...] | None = None
    """The tiers of the last round, if they differ."""

    def check(self, rules: Rules) -> None:
        _check_solitaire("Reading", rules)

    def choose(self, states: States) -> Masks:
        final = turn_of(states) == states.rules.hand_size - 1
        tiers = self.last if final and self.last is not None else self.early
        ranges = states.unseen
        _choose(states.player, ranges, np.array(tiers, np.int64), spec_of(states.rules))
        return ranges


_BY_TIERS = (RANK, NEXT, NEAR, SUIT)  # as Greedy plays round 2
_MADE = (TRIPS | RUN | FLUSH,)

THREE_CARD_READINGS: dict[str, Strategy] = {
    "Greedy: rank and straight cards, then a made hand": Greedy(),
    "rank and straight cards, then a made hand or a pair": Reading(_BY_TIERS, (*_MADE, RANK)),
    "rank or suit, then a made hand": Reading((RANK | SUIT,), _MADE),
    "rank or suit, then a made hand or a pair": Reading((RANK | SUIT,), (*_MADE, RANK)),
    "rank or suit in both rounds": Reading((RANK | SUIT,)),
    "highest helpful cards, then a made hand": Reading((RANK | NEXT | NEAR | SUIT,), _MADE),
    "highest helpful cards, then a made hand or a pair": Reading(
        (RANK | NEXT | NEAR | SUIT,), (*_MADE, RANK)
    ),
    "straights only": Reading((NEXT | NEAR,), (RUN,)),
    "flushes only": Reading((FLUSH,)),
    "trips only": Reading((RANK,)),
}
"""A made hand is a flush or better."""

FIVE_CARD_READINGS: dict[str, Strategy] = {
    "Greedy: held ranks and suits, highest first": Greedy(),
    "held ranks, then held suits": Reading((RANK, SUIT)),
    "held suits, then held ranks": Reading((SUIT, RANK)),
    "held ranks, their neighbours, then held suits": Reading((RANK, NEXT, SUIT)),
    "cards that keep a flush, full house or quads alive": Reading((SETS, FLUSH)),
    "the first card's suit only": Reading((FLUSH,)),
    "held ranks only": Reading((RANK,)),
}


@dataclass(frozen=True, init=False)
class Opening(Strategy):
    """Opens a solitaire game with `range`, and leaves the later rounds to `then`.

    >>> Opening("9-K", then=Greedy())(State()).brief()
    '9-K'
    """

    range: Cards
    then: StrategyLike

    def __init__(self, range: CardsLike, then: StrategyLike = Greedy()) -> None:  # noqa: B008
        vars(self).update(range=cards(range), then=then)

    def check(self, rules: Rules) -> None:
        _check_solitaire("Opening", rules)
        State(rules=rules).legal(self.range)
        as_strategy(self.then, rules)

    def choose(self, states: States) -> Masks:
        if turn_of(states):
            return as_strategy(self.then, states.rules).choose(states)
        return np.full(len(states), int(self.range), np.uint64)


def try_ranges(
    state: State, ranges: Iterable[CardsLike], games: int, seed: int = 0
) -> pd.DataFrame:
    """Name each range in a solitaire state, and let Greedy finish, on the same decks.

    Returns whether each game was won: a row a deck, and a column a range, under its usual name.

    >>> try_ranges(State("10♠"), ["9, 10, J, Q", "spades"], games=100_000).mean().round(1).to_dict()
    {'9-Q': 0.6, '♠': 0.4}
    """
    _check_solitaire("try_ranges", check_playable(state).rules)
    if isinstance(ranges, str | Cards):
        raise TypeError(f"ranges must be a list of ranges, such as ['T-A', '9-K'], not {ranges!r}")
    wanted = list(dict.fromkeys(map(state.legal, ranges)))
    games, seed = checks.whole("games", games, 1), checks.seed(seed)
    checks.fits_in_memory(f"{games:,} games a range", games * len(wanted), "try fewer")
    won = np.empty((len(wanted), games), bool)

    def play(row: int, first: int) -> int:
        count = min(_GAMES_AT_ONCE, games - first)
        table = Games(States.of(state, count), decks(seed, first, count))
        table.deal(np.full(count, int(wanted[row]), np.uint64))
        won[row, first : first + count] = table.finish([Greedy().choose]).winners == 0
        return count

    starts = range(0, games, _GAMES_AT_ONCE)
    tasks = (joblib.delayed(play)(row, first) for row in range(len(wanted)) for first in starts)
    with progress_bar(won.size, "games", None) as bar:
        for count in joblib.Parallel(-1, backend="threading", return_as="generator")(tasks):
            bar.update(count)
    return pd.DataFrame(won.T, columns=pd.Index(map(state.describe, wanted), name="range"))


def league(won: pd.DataFrame) -> pd.DataFrame:
    """The ranges of `try_ranges`, best first, each set against the best as `compare` would.

    The best is chosen on these same decks, so its lead is flattered when it is narrow.
    """
    order = won.sum().sort_values(ascending=False, kind="stable")
    rows = []
    for name, wins in zip(order.index, order, strict=True):
        rate, gap = proportion(wins, len(won)), paired(won[name], won[order.index[0]])
        rows.append((float(rate), *rate.interval, float(gap), *gap.interval, gap.p_value))
    names = ["win_rate", "low", "high", "difference", "difference_low", "difference_high", "p_holm"]
    table = pd.DataFrame(rows, order.index, names)
    return table.assign(p_holm=[1.0, *holm(table["p_holm"].iloc[1:])])


def _check_solitaire(name: str, rules: Rules) -> None:
    if rules.players > 1:
        raise ValueError(f"{name} plays solitaire only, not {rules}")


@kernel
def _choose(hands: Masks, ranges: Masks, tiers: NDArray[np.int64], spec: Spec) -> None:
    """Replace each game's unseen cards, in `ranges`, with its range."""
    for i in range(len(hands)):
        hand, unseen, wanted = np.int64(hands[i]), np.int64(ranges[i]), 0
        ranks = held_ranks(hand)
        kinds = (  # in the order of Want
            ranks * EVERY_SUIT,
            suits_with(hand, 1),
            ranks_away(ranks, 1) * EVERY_SUIT,
            ranks_away(ranks, 2) * EVERY_SUIT,
            paired_ranks(hand) * EVERY_SUIT,
            run_of_three_outs(ranks, spec.wheel) * EVERY_SUIT,
            suits_with(hand, max(popcount(hand), 1)),
            ranks * EVERY_SUIT * (popcount(ranks) <= 2),
        )
        for wants in tiers:
            tier = 0
            for position, kind in enumerate(kinds):
                tier |= kind * (wants >> position & 1)
            wanted = fill(wanted, tier & unseen, spec.max_range)
        ranges[i] = wanted if wanted else greedy_range(hand, unseen, spec)
