"""What the game asks of a strategy."""

from abc import ABC, abstractmethod

from rangerlab.deck import Cards
from rangerlab.deck.masks import Masks
from rangerlab.game.rules import Rules
from rangerlab.game.state import State, States, check_playable


class Strategy(ABC):
    """A way to play. Call it on a `State` to get a range; the engine calls `choose`."""

    @abstractmethod
    def choose(self, states: States) -> Masks:
        """A uint64 range for each state of a batch."""

    def check(self, rules: Rules) -> None:  # noqa: B027  (most strategies play any rules)
        """Raise ValueError if this strategy cannot play under `rules`."""

    def __call__(self, state: State) -> Cards:
        self.check(check_playable(state).rules)
        return state.legal(Cards.from_mask(int(self.choose(States.of(state))[0])))
