"""One game, turn by turn."""

from collections.abc import Sequence

import numpy as np

from rangerlab._util import checks
from rangerlab.deck import Cards
from rangerlab.game.dealing import deck_orders
from rangerlab.game.engine import Batch, StrategyError
from rangerlab.game.moves import TIE
from rangerlab.game.rules import Rules
from rangerlab.game.shuffles import free_seed, playing, shuffle_of
from rangerlab.game.state import UNCHOSEN, State, start_of, state_from
from rangerlab.game.strategy import Strategy, StrategyLike, seat_strategies
from rangerlab.runs.transcript import Game, Turn


def play(
    strategy: StrategyLike | Sequence[StrategyLike],
    rules: Rules = UNCHOSEN,
    seed: int = 0,
    game: int = 0,
    *,
    start: State | None = None,
) -> Game:
    """Play one game of `simulate(strategy, rules=rules, seed=seed)`, turn by turn.

    Args:
        strategy: a strategy or a function from a state to a range; at a table, a list by seat.
        rules: the game.
        seed, game: which deck. Games count from 0.
        start: a position to begin at, as in `simulate`. The rules are then its own.

    Returns:
        A `Game`, which shows itself, and has the `turns`, the final `hands` and the `winner`.

    Raises:
        StrategyError: a strategy failed. The turns before it are in the error's notes.

    >>> from rangerlab import Greedy
    >>> play(Greedy(), seed=1).best[0]
    K♦ Q♣ J♣ (straight, 4.792)
    """
    start = start_of(start, rules)
    strategies = seat_strategies(strategy, start.rules)
    seed = free_seed(seed, start)
    game = checks.whole("game", game, 0, 2**62)
    going = OneGame(start, seed, game)
    try:
        while not going.is_over:
            going.ask(strategies[going.state.seat])
    except StrategyError as error:
        failure = error.in_game(game, seed, start)
        for turn in going.turns:
            failure.add_note(str(turn))
        raise failure from error.__cause__
    return Game(
        rules=start.rules,
        strategies=tuple(map(repr, strategies)),
        seed=seed,
        number=game,
        turns=tuple(going.turns),
        drawn=going.drawn,
        hands=going.state.hands,
        winner=going.winner,
    )


class OneGame:
    """A game in progress on one deck of `simulate`, which notes each card as it comes.

    Attributes:
        number: which game of the seed it is.
        turns: those played so far.
        drawn, winner: as in `Game`, once it is over.
    """

    def __init__(self, start: State, seed: int, game: int) -> None:
        self._shuffle = shuffle_of(seed, start)
        self._batch = Batch.dealt(start, seed, np.array([game]))
        (order,) = deck_orders(self._batch.streams, int(start.unseen)).tolist()
        self._order = [Cards.from_mask(1 << bit) for bit in order]
        self.number = game
        self.turns: list[Turn] = []
        self.drawn: tuple[Cards, ...] = ()
        self.winner: int | None = None

    @property
    def state(self) -> State:
        """Where it stands."""
        return state_from(self._batch.hands[:, 0].tolist(), self._batch.turn, self._batch.rules)

    @property
    def is_over(self) -> bool:
        """Whether the hands have been shown."""
        return self._batch.done

    def ask(self, strategy: Strategy) -> None:
        """Play a turn with the range that a strategy names."""
        with playing(self._shuffle):
            (wanted,) = self._batch.ask([strategy.choose] * self._batch.rules.players)
        self.name(int(wanted))

    def name(self, wanted: int) -> None:
        """Play a turn with a range, given as a mask. After the last, show the hands."""
        before = self.state
        self._batch.deal(np.array([wanted], np.uint64))
        asked = Cards.from_mask(wanted) & before.unseen
        dealt = self._dealt_since(before)
        taken = dealt[-1] & asked
        self.turns.append(Turn(before, asked, dealt[:-1] if taken else dealt, taken))
        if self.is_over:
            before = self.state
            winner = int(self._batch.finish().winners[0])
            self.winner = None if winner == TIE else winner
            self.drawn = self._dealt_since(before)

    def _dealt_since(self, before: State) -> tuple[Cards, ...]:
        dealt = before.unseen - self.state.unseen
        return tuple(card for card in self._order if card <= dealt)
