"""One game, turn by turn."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rangerlab import checks
from rangerlab.deck import Cards
from rangerlab.game.engine import Games, StrategyError, decks
from rangerlab.game.moves import TIE, deal
from rangerlab.game.rules import THREE_CARD, Rules, check_rules
from rangerlab.game.state import State
from rangerlab.hands import Hand, best_hand
from rangerlab.strategies.base import StrategyLike, seat_strategies


class Turn(NamedTuple):
    """One turn: where it began, the range named, and the cards that came."""

    state: State
    range: Cards
    missed: tuple[Cards, ...]  # in the order dealt
    taken: Cards  # empty if every draw missed


_LINE = "{} asks for {}; misses {}; takes {}."


def _words(turn: Turn) -> tuple[str, str, str, str]:
    state, wanted, missed, taken = turn
    who = f"Round {state.turn + 1}" if state.rules.players == 1 else f"Seat {state.seat}"
    return who, state.describe(wanted), " ".join(map(str, missed)) or "none", str(taken or "none")


@dataclass(frozen=True, repr=False)
class Game:
    """A finished game. It shows itself turn by turn."""

    rules: Rules
    strategies: tuple[str, ...]
    seed: int
    number: int
    turns: tuple[Turn, ...]
    drawn: tuple[Cards, ...]
    """The cards that the dealer drew at the end."""
    hands: tuple[Cards, ...]
    """The final hands by seat. In solitaire, the player's and the dealer's."""
    winner: int | None
    """The winning seat (1 is the dealer in solitaire), or None for a tie."""

    @property
    def won(self) -> bool:
        """Whether the player, or the first seat, won."""
        return self.winner == 0

    @property
    def best(self) -> tuple[Hand, ...]:
        """What each final hand makes."""
        size, wheel = self.rules.hand_size, self.rules.wheel
        return tuple(best_hand(hand, size, wheel=wheel) for hand in self.hands)

    def _name(self, seat: int) -> str:
        return ("Player", "Dealer")[seat] if self.rules.players == 1 else f"Seat {seat}"

    def _story(self) -> tuple[str, list[tuple[str, str, str, str]], list[str]]:
        """A title, a row for each turn, and the closing lines."""
        title = (
            f"Game {self.number} of seed {self.seed}: {' v '.join(self.strategies)}, {self.rules}"
        )
        rows = list(map(_words, self.turns))
        ending = [f"Dealer draws {' '.join(map(str, self.drawn))}."] if self.drawn else []
        ending += [f"{self._name(seat)} shows {hand}." for seat, hand in enumerate(self.best)]
        ending.append("A tie." if self.winner is None else f"{self._name(self.winner)} wins.")
        return title, rows, ending

    def __repr__(self) -> str:
        title, rows, ending = self._story()
        lines = [_LINE.format(*row) for row in rows]
        return "\n".join([title, *lines, *ending])

    def _repr_html_(self) -> str:
        title, rows, ending = self._story()

        def row(cells: Sequence[str], tag: str) -> str:
            inner = (
                f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells
            )
            return f"<tr>{''.join(inner)}</tr>"

        head = row(("Turn", "Asks for", "Misses", "Takes"), "th")
        body = "".join(row(cells, "td") for cells in rows)
        return (
            f"<div><p><b>{html.escape(title)}</b></p>"
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            f"<p>{'<br>'.join(map(html.escape, ending))}</p></div>"
        )


def play(
    strategy: StrategyLike | Sequence[StrategyLike],
    rules: Rules = THREE_CARD,
    seed: int = 0,
    game: int = 0,
) -> Game:
    """Play game number `game` of `simulate(strategy, rules=rules, seed=seed)`, turn by turn."""
    strategies = seat_strategies(strategy, check_rules(rules))
    seed, game = checks.seed(seed), checks.whole("game", game, 0, 2**62)
    policies, stream = [player.choose for player in strategies], decks(seed, game, 1)
    table, order = Games.new(rules, stream), _deck_order(stream[0], rules)
    turns: list[Turn] = []

    def gone_from(unseen: Cards) -> tuple[Cards, ...]:
        dealt = unseen & Cards.from_mask(int(table.hands.sum()))
        return tuple(card for card in order if card <= dealt)

    while len(table.live):
        state = table.states()[0]
        try:
            ranges = table.ask(policies)
            table.deal(ranges)
        except StrategyError as error:
            failure = error.in_game(game, seed)
            for turn in turns:
                failure.add_note(_LINE.format(*_words(turn)))
            raise failure from error.__cause__
        wanted, dealt = Cards.from_mask(int(ranges[0])) & state.unseen, gone_from(state.unseen)
        taken = dealt[-1] & wanted
        turns.append(Turn(state, wanted, dealt[:-1] if taken else dealt, taken))
    unseen = rules.deck - Cards.from_mask(int(table.hands.sum()))
    outcome = table.finish(policies)
    hands, winner = (
        tuple(map(Cards.from_mask, outcome.hands[:, 0].tolist())),
        int(outcome.winners[0]),
    )
    names, drawn = tuple(map(repr, strategies)), gone_from(unseen)
    return Game(
        rules, names, seed, game, tuple(turns), drawn, hands, None if winner == TIE else winner
    )


def _deck_order(stream: np.uint64, rules: Rules) -> list[Cards]:
    order, unseen = [], int(rules.deck)
    while unseen:
        card, _, stream = deal(unseen, unseen, np.uint64(stream), 1)
        order.append(Cards.from_mask(card))
        unseen ^= card
    return order
