"""The two boards: one to set up any position, and one to play."""

from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as ui
from IPython.display import display

from rangerlab._util import checks
from rangerlab.advice import advise
from rangerlab.advice.reasons import in_words
from rangerlab.deck import Cards, CardsLike, cards
from rangerlab.game.rules import THREE_CARD, Rules, check_opponent, check_rules, most_turns
from rangerlab.game.state import State, opening
from rangerlab.game.strategy import StrategyLike, as_strategy
from rangerlab.runs.replay import OneGame
from rangerlab.runs.transcript import Turn
from rangerlab.strategies.expert.expert import Expert
from rangerlab.widgets import showdown
from rangerlab.widgets.base import Board, names_of, sentence
from rangerlab.widgets.parts import light_up, show_choice, show_if

_SEATS = ("First", "Second", "Third", "Fourth")
_FINISHED = "There is no move: the hand is full, or the deck is empty. Take a card out of a hand."


class Explorer(Board):
    """Click cards into the hands and a range, and see the win probability and the advice.

    End a notebook's cell with it to show it. Afterwards its `state` and `range` read what is on
    the board.

    Args:
        state: where it starts; by default, three-card solitaire before the first turn. Buttons
            change to the other games, and rules of your own come in with the state.
        range: the cards picked at the start. Those in a hand are left out.
        expert: gives the advice under the state's rules. Pass one from `train` for your own.

    Raises:
        TypeError: `state` is not a `State`, or `expert` is not an `Expert`.
        ValueError: `range` cannot be read, or `expert` was trained for other rules.

    >>> board = Explorer(State("10♠ 9♣", "7♦ 7♣ 4♥ 2♠"), "J, 8")
    >>> len(board.range)
    8
    """

    def __init__(
        self, state: State | None = None, range: CardsLike = "", *, expert: Expert | None = None
    ) -> None:
        if state is None:
            state = State()
        if not isinstance(state, State):
            raise TypeError(f"expected a State, such as State('10♠', '7♦ 7♣'), not {state!r}")
        super().__init__(state, expert, hints=True)
        self._range = cards(range) & state.unseen
        self._target = "Range"  # where a click on the grid goes
        holders = [name for rules in self._games for name in names_of(rules)]
        targets = {name: partial(self._aim_at, name) for name in [*holders, "Range"]}
        self._target_row = self._row(targets, "Clicks go to")
        tools: dict[str, Callable[[], None]] = {
            "Take the advice": self._take_advice,
            "Clear the range": self._clear_range,
            "Clear the hands": self._clear_hands,
            "Earlier turn": partial(self._shift_turn, -1),
            "Later turn": partial(self._shift_turn, 1),
        }
        self._lay_out(self._target_row, self._grid.widget, self._row(tools))

    def explain(self) -> None:
        """Show `advise` for the position on the board, card by card, or say why there is none."""
        if self.state.is_over:
            print(_FINISHED)
        else:
            display(advise(self.state, expert=self._experts.get(self.state.rules)))

    def _start(self, rules: Rules) -> None:
        self._state = opening(rules)
        self._clear_range()
        self._target = "Range"

    def _shift_turn(self, step: int) -> None:
        self._state = State.at_table(self.state.hands, self.state.turn + step, self.state.rules)

    def _aim_at(self, target: str) -> None:
        self._target = target

    def _clear_hands(self) -> None:
        self._set_hands([Cards() for _ in self.state.hands])

    def _set_hands(self, hands: list[Cards]) -> None:
        """Change the hands, if the rules allow them. Cards now seen leave the range."""
        rules = self.state.rules
        if rules.players == 1:
            self._state = State(hands[0], hands[1], rules)
        else:
            self._state = State.at_table(hands, self.state.turn, rules)
        self._range &= self.state.unseen

    def _click(self, group: Cards) -> None:
        if self._target == "Range":
            is_unseen = group <= self.state.unseen
            if len(group) == 1 and not is_unseen:
                raise ValueError(f"{group} is in a hand, so it cannot be dealt")
            self._toggle(group)
        elif len(group) > 1:
            raise ValueError("a hand takes single cards; whole ranks and suits go to the range")
        else:
            seat = self._names().index(self._target)
            hands = [hand - group for hand in self.state.hands]
            hands[seat] = self.state.hands[seat] ^ group  # a second click takes it out
            self._set_hands(hands)

    def _draw(self) -> None:
        super()._draw()
        rules = self.state.rules
        show_choice(self._target_row, [*self._names(), "Range"], self._target)
        for label, last in {"Earlier turn": 0, "Later turn": most_turns(rules) - 1}.items():
            show_if(self._buttons[label], rules.players > 1)
            self._buttons[label].disabled = self.state.turn == last
        self._buttons["Take the advice"].disabled = self.state.is_over

    def _describe(self) -> list[str]:
        if self.state.is_over:
            return [_FINISHED]
        if self.state.rules.players == 1:
            return self._value_lines()
        mover = self._names()[self.state.seat]
        return [f"{mover} to move. {self._turns_left()}", *self._value_lines()]


class Match(Board):
    """Play against the deck or, at a table, against a strategy.

    End a notebook's cell with it to show it. Click cards, ranks or suits to pick a range, and
    then "Deal". Buttons change the game and your seat. Its `state` and `range` read what is on
    the board. If the opponent raises an exception, the board shows it and stops that game.

    Args:
        rules: the game to start with. `against` and `expert` are for this game alone.
        against: at a table, the strategy in every other seat. By default it is `expert`, or else
            `Expert()`.
        seat: yours, from 0.
        seed: the decks are those of `simulate` with this seed, from game 0 on.
        hints: show the advice from the start. A button switches it too.
        expert: gives the hints. Pass one from `train` for rules of your own.

    Raises:
        TypeError: an argument is of the wrong kind, such as an `expert` that is not an `Expert`.
        ValueError: there is no such seat, `against` is given in solitaire, or the opponent or
            `expert` cannot play these rules.

    >>> from rangerlab import TWO_PLAYER, Greedy
    >>> board = Match(TWO_PLAYER, against=Greedy(), seat=1, seed=3)
    >>> board.state.turn  # the opponent has moved
    1
    """

    def __init__(
        self,
        rules: Rules = THREE_CARD,
        *,
        against: StrategyLike | None = None,
        seat: int = 0,
        seed: int = 0,
        hints: bool = False,
        expert: Expert | None = None,
    ) -> None:
        super().__init__(opening(check_rules(rules)), expert, checks.flag("hints", hints))
        check_opponent(against, rules)
        self._seed = checks.seed(seed)
        self._opponents = {rules: against or expert}
        self._begin(rules, checks.whole("seat", seat, 0, rules.players - 1), game=0)
        self._result = ui.HTML()
        seats = {name: partial(self._sit_at, seat) for seat, name in enumerate(_SEATS)}
        self._seat_row = self._row(seats, "You move")
        tools = {
            "Deal": self._deal,
            "Hints": self._toggle_hints,
            "Take the advice": self._take_advice,
            "Clear the range": self._clear_range,
            "New game": self._next_game,
        }
        self._lay_out(self._seat_row, self._grid.widget, self._row(tools), self._result)

    def _begin(self, rules: Rules, seat: int, game: int) -> None:
        """Sit down to some rules, with no score yet."""
        if rules.players > 1:
            self._opponent = as_strategy(self._opponents.get(rules) or Expert(), rules)
        self._my_seat = seat
        self._winners: list[int | None] = []  # of the games that have ended
        self._game = OneGame(opening(rules), self._seed, game)
        self._play_on()

    def _start(self, rules: Rules, seat: int = 0) -> None:
        """The score starts again, on a deck of which nothing has been seen."""
        number = self._game.number
        self._begin(rules, seat, number + 1 if self._game.turns else number)

    def _sit_at(self, seat: int) -> None:
        if seat != self._my_seat:
            self._start(self.state.rules, seat)

    def _next_game(self) -> None:
        self._game = OneGame(opening(self.state.rules), self._seed, self._game.number + 1)
        self._play_on()

    def _deal(self) -> None:
        if self._can_move:
            self._game.name(int(self.state.legal(self.range)))
            self._play_on()

    def _play_on(self) -> None:
        """Let the opponents move until it is the person's turn, and count a game that ends."""
        game = self._game
        self._clear_range()
        self._failure: Exception | None = None
        try:
            while not game.is_over and game.state.seat != self._my_seat:
                game.ask(self._opponent)
        except Exception as error:  # the opponent may be anyone's code
            self._failure = error
        self._state = game.state
        if game.is_over:
            self._winners.append(game.winner)

    @property
    def _can_move(self) -> bool:
        return not self._game.is_over and self._failure is None

    def _toggle_hints(self) -> None:
        self._hints = not self._hints

    def _click(self, group: Cards) -> None:
        if self._can_move:
            self._toggle(group)

    def _seat(self) -> int:
        return self._my_seat

    def _names(self) -> list[str]:
        names = ["Opponent"] * 2 if self.state.rules.players == 2 else super()._names()
        names[self._my_seat] = "You"
        return names

    def _draw(self) -> None:
        super()._draw()
        light_up(self._buttons["Hints"], self._hints)
        for label in ("Deal", "Take the advice", "Clear the range"):
            self._buttons[label].disabled = not self._can_move
        show_choice(self._seat_row, _SEATS[: self.state.rules.players], _SEATS[self._my_seat])
        show_if(self._result, not self._can_move)
        self._result.value = "" if self._can_move else self._banner()

    def _banner(self) -> str:
        headline, reason = map(escape, self._ending())
        classes = "rl-result rl-won" if self._game.winner == self._my_seat else "rl-result"
        return f'<div class="{classes}" role="status"><b>{headline}</b> {reason}</div>'

    def _ending(self) -> tuple[str, str]:
        """How the game ended, and why."""
        if self._failure is not None:
            cure = "Mend it and run this cell again, or try a new game."
            return "Your opponent failed.", f"{sentence(self._failure)} {cure}"
        winner = self._game.winner
        reason = sentence(showdown.explain(self.state, winner, self._my_seat, self._names()))
        if winner is None:
            return "A tie.", reason
        return "You win!" if winner == self._my_seat else "You lose.", reason

    def _told(self, turn: Turn) -> str:
        who = self._names()[turn.state.seat]
        wait = f", missing {cards(turn.missed)}" if turn.missed else " at once"
        asked = in_words(turn.state, turn.range)
        taken = turn.taken or "nothing"
        return f"{who} asked for {asked}, and took {taken}{wait}."

    def _describe(self) -> list[str]:
        story = [self._told(turn) for turn in self._game.turns]
        if self._game.drawn:
            story.append(f"Dealer drew {cards(self._game.drawn)}.")
        if not self._can_move:
            wins = self._winners.count(self._my_seat)
            return [*story, f"You have won {wins} of {len(self._winners)}."]
        rival = f", against {self._opponent!r}" if self.state.rules.players > 1 else ""
        heading = f"Game {self._game.number} of seed {self._seed}{rival}. {self._turns_left()}"
        now = self._value_lines() if self._hints else [self._range_line()]
        return [heading, *story, *now]

    def __repr__(self) -> str:
        ending = () if self._can_move else self._ending()
        return "\n".join([*ending, super().__repr__()])
