"""What the clicks do, with no widget in sight."""

from typing import Any

import numpy as np

from rangerlab import checks
from rangerlab.deck import Cards, CardsLike, cards
from rangerlab.experiments.advice import Advice, advise, win_probability
from rangerlab.experiments.statistics import Estimate
from rangerlab.game.engine import Games, decks
from rangerlab.game.moves import TIE
from rangerlab.game.rules import Rules, check_rules
from rangerlab.game.state import State
from rangerlab.strategies.base import StrategyLike, as_strategy
from rangerlab.strategies.expert.expert import Expert


def _check_expert(expert: Expert | None, rules: Rules) -> None:
    if expert is None:
        return
    if not isinstance(expert, Expert):
        raise TypeError(f"expert must be an Expert, as from train, not {expert!r}")
    expert.check(rules)


class Position:
    """A state, and a range that is being picked card by card."""

    def __init__(self, state: State, wanted: CardsLike = "", expert: Expert | None = None) -> None:
        if not isinstance(state, State):
            raise TypeError(f"expected a State, such as State('10♠', '7♦ 7♣'), not {state!r}")
        self.state, self.range, self.expert = state, cards(wanted) & state.unseen, expert
        self._advice: Advice | None = None
        _check_expert(expert, state.rules)

    @property
    def names(self) -> list[str]:
        """Who holds each hand."""
        if self.state.rules.players == 1:
            return ["Player", "Dealer"]
        return [f"Seat {seat}" for seat in range(self.state.rules.players)]

    def toggle(self, group: Cards) -> None:
        """Add a group's unseen cards to the range, or drop them if all are in it."""
        group &= self.state.unseen
        self.range = self.range - group if group <= self.range else self.range | group

    def move(self, card: Cards, seat: int) -> None:
        """Put a card into a hand, from wherever it is, or take it out if it is there already."""
        hands = [hand - card for hand in self.state.hands]
        if not card <= self.state.hands[seat]:
            hands[seat] |= card
        self.set_hands(hands)

    def set_hands(self, hands: list[Cards]) -> None:
        """Change the hands, if the rules allow them. Cards now seen leave the range."""
        rules = self.state.rules
        if rules.players == 1:
            self.state = State(hands[0], hands[1], rules)
        else:
            self.state = State.at_table(hands, self.state.turn, rules)
        self.range &= self.state.unseen

    def advice(self) -> Advice:
        """The advice for the state, worked out once."""
        if self._advice is None or self._advice.state != self.state:
            self._advice = advise(self.state, expert=self.expert)
        return self._advice

    @property
    def advised(self) -> Cards:
        """The advised range if it has been worked out for this state, and else no cards."""
        known = self._advice
        return known.range if known and known.state == self.state else Cards()

    def chance(self) -> Estimate:
        """The range's win probability, measured as the advice's is."""
        wanted, advice = self.state.legal(self.range), self.advice()
        if wanted == advice.range:
            return advice.win_probability
        return win_probability(self.state, wanted, then=self.expert and self.expert.with_search(0))


class Deal(Position):
    """Games of one seed, in which a person plays one seat. The decks are those of `simulate`."""

    def __init__(
        self,
        rules: Rules,
        seed: int,
        seat: int,
        against: StrategyLike | None,
        expert: Expert | None,
    ) -> None:
        self.rules, self.seed = check_rules(rules), checks.seed(seed)
        self.seat = checks.whole("seat", seat, 0, rules.players - 1)
        if rules.players == 1 and against is not None:
            raise ValueError(f"against={against!r} needs a table, but {rules} is solitaire")
        self._opponents = []
        if rules.players > 1:
            opponent = as_strategy(against or expert or Expert(), rules)
            self._opponents = [opponent.choose] * rules.players
        self.game, self.wins, self.played = -1, 0, 0
        self.expert, self._advice = expert, None
        _check_expert(expert, rules)
        self.next_game()

    @property
    def names(self) -> list[str]:
        names = super().names
        if self.rules.players == 2:
            names = ["Opponent"] * 2
        names[self.seat] = "You"
        return names

    def next_game(self) -> None:
        """Take the next deck. Opponents who move first do so."""
        self.game += 1
        self._table = Games.new(self.rules, decks(self.seed, self.game, 1))
        self.story: list[str] = []
        self.over, self.winner = False, TIE
        self._look()
        self._play_on()

    def deal(self) -> None:
        """Name the range, and play on to the person's next turn or to the end."""
        if self.over:
            raise ValueError("this game is over")
        if self.state.seat == self.seat:  # or else the opponent raised, and is asked again
            self._turn(np.array([int(self.state.legal(self.range))], np.uint64))
        self._play_on()

    def _look(self) -> None:
        hands = tuple(map(Cards.from_mask, self._table.hands[:, 0].tolist()))
        self.state, self.range = State._trusted(hands, self._table.turn, self.rules), Cards()

    def _turn(self, ranges: Any) -> None:
        before = self.state
        self._table.deal(ranges)
        self._look()
        dealt = before.unseen - self.state.unseen
        taken = dealt & self.state.hands[before.seat]
        self.story.append(
            f"{self.names[before.seat]} asked for {before.describe(Cards.from_mask(ranges[0]))} "
            f"and took {taken or 'nothing'}"
            + (f", missing {dealt - taken}." if dealt - taken else " at once.")
        )

    def _play_on(self) -> None:
        while len(self._table.live) and self.state.seat != self.seat:
            self._turn(self._table.ask(self._opponents))
        if len(self._table.live):
            return
        unseen = self.state.unseen
        self.over, self.winner = True, int(self._table.finish(self._opponents).winners[0])
        self._look()
        self.played, self.wins = self.played + 1, self.wins + (self.winner == self.seat)
        if drawn := unseen - self.state.unseen:
            self.story.append(f"Dealer drew {drawn}.")
