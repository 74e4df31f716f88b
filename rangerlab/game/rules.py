"""The rules of every variant, as one frozen value."""

import dataclasses
import difflib
import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

from rangerlab import checks
from rangerlab.deck import Cards, cards
from rangerlab.deck.masks import DECK
from rangerlab.hands import WHEELS
from rangerlab.hands.evaluate import check_size

_FULL_DECK = Cards.from_mask(DECK)
_MAX_TURNS = 52
# Who takes a tie: the earliest of the tied seats, the latest, or nobody.
FIRST, LAST, NOBODY = range(3)
_SOLITAIRE_TIES = {"dealer": LAST, "player": FIRST}
_TABLE_TIES = {"nobody": NOBODY, "first": FIRST, "last": LAST}


class Spec(NamedTuple):
    """`Rules` as plain integers, for kernels. In solitaire the dealer holds hand 1."""

    hand_size: int
    dealer_min: int
    max_range: int
    wheel: int
    aces_rule: int
    deck: int
    players: int
    turns: int  # of all seats together
    draws: int
    reversing: int
    ties: int
    play_on: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """A variant of Ranger. Start from THREE_CARD, FIVE_CARD or TWO_PLAYER and call `replace`.

    >>> THREE_CARD.replace(dealer_min=7)
    THREE_CARD.replace(dealer_min=7)
    """

    hand_size: int = 3
    """Hands are the best 3 or the best 5 cards. Solitaire has this many rounds."""
    dealer_min: int = 5
    """The dealer ends by drawing up to this many cards. A table has no dealer, so 0."""
    max_range: int = 20
    """The most unseen cards that a range may hold."""
    wheel: str = "second"
    """A-2-3 among three-card straights: "second", "top", "low" or "none"."""
    aces_rule: bool = True
    """Three aces lose to any dealer's three of a kind. Three-card solitaire only."""
    deck: Cards = _FULL_DECK
    """The cards in play."""
    players: int = 1
    """1 is solitaire, against the dealer. A table seats 2 to 4."""
    ties: str = "dealer"
    """Who takes a tie: "dealer" or "player"; at a table "nobody", "first" or "last" (seat)."""
    turns: int | None = None
    """At a table, each seat's number of turns."""
    draws: int | None = None
    """At a table, the most cards drawn in a turn."""
    order: str = "alternating"
    """At a table, "alternating", or "reversing" to turn the order round after each round."""
    play_on: bool = False
    """At a table, ignore `turns` and play whole rounds until every hand has `hand_size` cards."""

    def __post_init__(self) -> None:
        players = checks.whole("players", self.players, 1, 4)
        self._set(
            players=players,
            hand_size=check_size(self.hand_size, "hand_size"),
            dealer_min=checks.whole("dealer_min", self.dealer_min, 0, 52),
            max_range=checks.whole("max_range", self.max_range, 1, 52),
            wheel=checks.choice("wheel", self.wheel, WHEELS),
            aces_rule=checks.flag("aces_rule", self.aces_rule),
            deck=cards(self.deck),
            order=checks.choice("order", self.order, ("alternating", "reversing")),
            play_on=checks.flag("play_on", self.play_on),
        )
        if self.aces_rule and (players, self.hand_size) != (1, 3):
            raise ValueError(
                "aces_rule belongs to three-card solitaire; start from FIVE_CARD or TWO_PLAYER, "
                "or set aces_rule=False"
            )
        if self.wheel != "second" and self.hand_size == 5:
            raise ValueError(f"wheel={self.wheel!r} ranks A-2-3, so it needs hand_size=3")
        if len(self.deck) < self.hand_size * players:
            raise ValueError(
                f"a deck of {len(self.deck)} cards cannot fill {players} × {self.hand_size} cards"
            )
        if players == 1:
            self._check_solitaire()
        else:
            self._check_table()

    def _set(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_solitaire(self) -> None:
        for name in ("turns", "draws", "order", "play_on"):
            if getattr(self, name) != getattr(Rules, name):
                raise ValueError(
                    f"{name}={getattr(self, name)!r} is a rule for 2 to 4 players, not players=1"
                )
        self._set(ties=checks.choice("ties", self.ties, _SOLITAIRE_TIES))

    def _check_table(self) -> None:
        if self.dealer_min:
            raise ValueError(
                f"a table has no dealer, so dealer_min must be 0, not {self.dealer_min}; "
                "start from TWO_PLAYER"
            )
        self._set(
            ties=checks.choice("ties", self.ties, _TABLE_TIES),
            turns=checks.whole("turns", self.turns, 1, _MAX_TURNS),
            draws=checks.whole("draws", self.draws, 1, 52),
        )

    def replace(self, **changes: Any) -> "Rules":
        """These rules with some fields changed."""
        names = [field.name for field in dataclasses.fields(self)]
        for name in changes.keys() - names:
            near = difflib.get_close_matches(name, names, 1) or names
            raise TypeError(f"there is no rule {name!r}; try {', '.join(near)}")
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON-ready values, which `Rules(**fields)` reads back."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return fields | {"deck": self.deck.brief()}

    @functools.cached_property
    def _spec(self) -> Spec:
        rounds = _MAX_TURNS if self.play_on else self.turns or self.hand_size
        return Spec(
            self.hand_size,
            self.dealer_min,
            self.max_range,
            WHEELS.index(self.wheel),
            int(self.aces_rule),
            int(self.deck),
            self.players,
            rounds * self.players,
            self.draws or 52,
            int(self.order == "reversing"),
            (_SOLITAIRE_TIES | _TABLE_TIES)[self.ties],
            int(self.play_on),
        )

    def __repr__(self) -> str:
        name = (
            "TWO_PLAYER" if self.players > 1 else {3: "THREE_CARD", 5: "FIVE_CARD"}[self.hand_size]
        )
        usual = PRESETS[name].to_dict()
        changes = [f"{k}={v!r}" for k, v in self.to_dict().items() if v != usual[k]]
        return f"{name}.replace({', '.join(changes)})" if changes else name


THREE_CARD = Rules()
FIVE_CARD = Rules(hand_size=5, aces_rule=False)
TWO_PLAYER = Rules(players=2, dealer_min=0, aces_rule=False, ties="nobody", turns=3, draws=3)
PRESETS = {"THREE_CARD": THREE_CARD, "FIVE_CARD": FIVE_CARD, "TWO_PLAYER": TWO_PLAYER}


def check_rules(rules: object) -> Rules:
    """Return `rules` if it is a `Rules`."""
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, such as rangerlab.THREE_CARD, not {rules!r}")
    return rules


def spec_of(rules: Rules) -> Spec:
    """The rules as kernels take them."""
    return rules._spec
