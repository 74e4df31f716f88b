"""The Expert as a strategy, and the weights that ship with the package."""

import dataclasses
import functools
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rangerlab._util import checks
from rangerlab._util.files import PathLike
from rangerlab.deck import Cards
from rangerlab.deck.masks import Masks
from rangerlab.exact.last_round import best_last_range, has_exact_values, last_round_changes
from rangerlab.game.repeats import once_each
from rangerlab.game.rules import FIVE_CARD, THREE_CARD, TWO_PLAYER, Rules, check_rules
from rangerlab.game.state import State, States, check_playable
from rangerlab.game.strategy import Strategy
from rangerlab.strategies.expert.brain import NO_BOOK, Brain
from rangerlab.strategies.expert.network import best_cards
from rangerlab.strategies.expert.trials import refine

if TYPE_CHECKING:
    import pandas as pd

_LONG_DEALER = FIVE_CARD.replace(dealer_min=8)
_NEARER_LONG_DEALER = 7  # from this dealer_min up
_MOST_SEARCH = 10**9
WEIGHTS = Path(__file__).parent / "weights"
SHIPPED = {
    THREE_CARD: "three_card",
    FIVE_CARD: "five_card",
    _LONG_DEALER: "five_card_dealer_8",
    TWO_PLAYER: "two_player",
}


@dataclass(frozen=True, repr=False)
class Expert(Strategy, ours=True):
    """Our strongest strategy. It asks for the cards that are worth more taken than skipped.

    `Expert()` plays THREE_CARD, FIVE_CARD, FIVE_CARD with `dealer_min=8`, and TWO_PLAYER. For other
    rules, `train` one. The same state always gets the same range.

    Args:
        search: trial games for each decision, which correct the networks; 20,000 is a good start.
            With any search, the last round of three-card solitaire is searched on exact values.
        seed: the seed of the trial games.

    Raises:
        TypeError: `search` or `seed` is not a number.
        ValueError: one is out of range; or, in play, the Expert has no weights for the rules.

    >>> Expert()(State()).brief()
    '10-A'
    """

    search: int = 0
    _: KW_ONLY
    seed: int = 0
    _brain: Brain | None = None  # the weights, as `train` and `load` set them

    def __post_init__(self) -> None:
        checks.store(
            self,
            search=checks.whole("search", self.search, 0, _MOST_SEARCH),
            seed=checks.seed(self.seed),
        )

    @classmethod
    def load(cls, path: PathLike, rules: Rules | None = None) -> "Expert":
        """Read a saved Expert.

        Args:
            path: a file that `save` wrote.
            rules: if given, a file for other rules is refused.

        Returns:
            An Expert with no search, which plays the rules that it was trained for.

        Raises:
            OSError: the file cannot be opened.
            ValueError: it is damaged, of a later format, or for other rules.

        >>> Expert.load(WEIGHTS / "five_card.npz").rules
        FIVE_CARD
        """
        expert = cls(_brain=Brain.load(path))
        if rules is not None:
            expert.check(check_rules(rules))
        return expert

    def save(self, path: PathLike) -> None:
        """Write a trained Expert's weights and rules. The file appears whole or not at all.

        Args:
            path: the file to write or replace. `search` and `seed` are not stored.

        Raises:
            ValueError: this Expert uses the shipped weights, or the folder does not exist.

        >>> import tempfile
        >>> expert = Expert.load(WEIGHTS / "five_card.npz")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     expert.save(f"{folder}/mine.npz")
        ...     Expert.load(f"{folder}/mine.npz").rules
        FIVE_CARD
        """
        if self._brain is None:
            raise ValueError(
                "Expert() holds no weights of its own to save; they ship with rangerlab"
            )
        self._brain.save(path)

    @property
    def rules(self) -> Rules | None:
        """The rules that it was trained for, or None if it uses the shipped weights."""
        return self._brain.rules if self._brain else None

    def with_search(self, search: int) -> "Expert":
        """This Expert with another amount of search.

        Args:
            search: trial games for each decision, or 0 for none.

        Returns:
            A new Expert with the same weights and seed.

        Raises:
            ValueError: `search` is out of range.

        >>> Expert(seed=3).with_search(20_000)
        Expert(search=20000, seed=3)
        """
        return dataclasses.replace(self, search=search)

    def without_book(self) -> "Expert":
        """This Expert with its networks alone. Only one trained for a small game has a book.

        >>> Expert().without_book()
        Expert()
        """
        if self._brain is None:
            return self
        return dataclasses.replace(self, _brain=self._brain.with_book(NO_BOOK))

    def gains(self, state: State) -> "pd.Series[float]":
        """What the seat to move gains by taking each unseen card, over skipping it.

        These are the networks' estimates, which can be ten points out in a rare position. The trial
        games of any `search` correct them, and make those of three-card solitaire's last round
        exact. In a state of a small game's book, their signs are made to agree with its range. For
        values with error bars, use `advise`.

        Args:
            state: a position with a move to make.

        Returns:
            The change in the chance of winning, on the decks where that card comes before any other
            of the range. The index holds single `Cards`, and `plots.card_grid` draws it.

        Raises:
            ValueError: the game is over, or this Expert has no weights for its rules.

        >>> gains = Expert().gains(State("K♠ K♥", "7♦ 7♣ 4♥ 2♠"))
        >>> gains.idxmax().same_ranks().brief()
        'K'
        """
        import pandas as pd  # late, so that playing does not wait for it

        from rangerlab.deck.column import CardsDtype

        brain = brain_of(self, check_playable(state).rules)
        unseen = list(state.unseen)
        bits = [int(card).bit_length() - 1 for card in unseen]
        if not self.search:
            values = brain.gains(States.of(state))[0, bits].tolist()
        elif has_exact_values(state.turn, state.rules):
            values = _exact_gains(state, self(state))
        else:
            values = refine(state, brain, self.search, self.seed)[0, bits].tolist()
        return pd.Series(values, pd.Index(unseen, dtype=CardsDtype(), name="card"), name="gain")

    def check(self, rules: Rules) -> None:
        """Raise ValueError if this Expert has no weights for `rules`."""
        brain_of(self, rules)

    def choose(self, states: States) -> Masks:
        """A range for each state of a batch, as uint64 masks."""
        brain = brain_of(self, states.rules)
        if not self.search:
            return brain.choose(states)
        return once_each(states, lambda state: self._searched(state, brain))

    def _searched(self, state: State, brain: Brain) -> int:
        if not has_exact_values(state.turn, state.rules):
            gains = refine(state, brain, self.search, self.seed)
            return int(best_cards(gains, state.rules.max_range)[0])
        unsearched = Expert(_brain=brain)(state)
        best, _ = best_last_range(state, start=unsearched)
        return int(best)

    def __repr__(self) -> str:
        options = []
        if self._brain:
            options.append(f"<weights {self._brain.digest}>")
        if self.search:
            options.append(f"search={self.search}")
        if self.seed:
            options.append(f"seed={self.seed}")
        return f"Expert({', '.join(options)})"


def _exact_gains(state: State, wanted: Cards) -> list[float]:
    """The gain of each unseen card in a last round, when the rest of the range is `wanted`."""
    gains = []
    for card, change in last_round_changes(state, wanted).items():
        from_having = -change if card in wanted else change
        gains.append(from_having * len(wanted | card))  # it comes first on one deck in so many
    return gains


def check_expert(expert: object, rules: Rules) -> None:
    """Refuse anything but None or an Expert for these rules."""
    if expert is None:
        return
    if not isinstance(expert, Expert):
        raise TypeError(f"expert must be an Expert, as from train, not {expert!r}")
    expert.check(rules)


def brain_of(expert: Expert, rules: Rules, *, borrow: bool = False) -> Brain:
    """The networks that an Expert uses under some rules. With `borrow`, the nearest will do."""
    own = expert._brain
    if own is None:
        if rules in SHIPPED:
            return _shipped(rules)
        if borrow:
            return _shipped(_nearest(rules))
        raise ValueError(f"no Expert ships for {rules}; make one in a few minutes with train")

    can_borrow = borrow and own.rules.hand_size == rules.hand_size
    if own.rules == rules or can_borrow:
        return own
    raise ValueError(f"this Expert was trained for {own.rules}, not for {rules}; train another")


def _nearest(rules: Rules) -> Rules:
    if rules.hand_size == 5:
        return _LONG_DEALER if rules.dealer_min >= _NEARER_LONG_DEALER else FIVE_CARD
    return TWO_PLAYER if rules.players > 1 else THREE_CARD


@functools.cache
def _shipped(rules: Rules) -> Brain:
    return Brain.load(WEIGHTS / f"{SHIPPED[rules]}.npz")
