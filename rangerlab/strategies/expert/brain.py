"""The networks and the book for one set of rules, and their file format (see docs/formats.md)."""

import hashlib
from typing import Any

import numpy as np

from rangerlab._compiled import aligned
from rangerlab._util.files import PathLike, opened_archive, save_archive
from rangerlab.deck.masks import Masks, card_flags
from rangerlab.game.repeats import distinct
from rangerlab.game.rules import Rules, spec_of
from rangerlab.game.state import States, turn_of
from rangerlab.strategies.expert.features import FEATURES_BY_FORMAT, ROWS, rows_for
from rangerlab.strategies.expert.network import WIDTH, Gains, Hidden, Weights, best_cards, gains

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with its bits well spread
_BARELY = np.float32(1e-4)

FORMAT = max(FEATURES_BY_FORMAT)
_KIND = "rangerlab expert"
_DISTINCT_ROUNDS = 6
_AT_ONCE = 2048  # states whose gains fit in cache
_LARGEST_BYTE = np.float32(127)
_TINY = 1e-12  # keeps an idle unit's scale above zero


class Book:
    """A range for each of some states.

    Attributes:
        entries: (3, states): the player's cards, the dealer's, and the range.
    """

    def __init__(self, entries: Masks) -> None:
        keys = _keys(entries)
        order = np.argsort(keys, kind="stable")
        self.entries = entries[:, order]
        self._keys = keys[order]

    @classmethod
    def checked(cls, entries: Masks, rules: Rules) -> "Book":
        """A book from a file, or ValueError."""
        if entries.ndim != 2 or len(entries) != 3 or entries.dtype != np.uint64:
            raise ValueError(f"its book is {entries.dtype} of shape {entries.shape}")
        player, dealer, ranges = entries
        unseen = np.uint64(int(rules.deck)) & ~(player | dealer)
        sizes = np.bitwise_count(ranges)
        if ((sizes == 0) | (sizes > rules.max_range) | ((ranges & ~unseen) > 0)).any():
            raise ValueError("its book holds an illegal range")
        return cls(entries)

    def __len__(self) -> int:
        return len(self._keys)

    def plus(self, ranges: dict[tuple[int, int], int]) -> "Book":
        """This book with some ranges added or replaced, by the player's and the dealer's cards."""
        stored = {(player, dealer): wanted for player, dealer, wanted in self.entries.T.tolist()}
        rows = [(*hands, wanted) for hands, wanted in (stored | ranges).items()]
        return Book(np.array(rows, np.uint64).reshape(-1, 3).T)

    def overrule(self, states: States, values: Gains) -> Gains:
        """The gains, with those that disagree with a stored range moved just across zero."""
        if not len(self):
            return values
        places = np.searchsorted(self._keys[:-1], _keys(states.hands))
        player, dealer, ranges = self.entries[:, places]
        is_stored = (player == states.hands[0]) & (dealer == states.hands[1])
        stored = values[is_stored]
        wanted = card_flags(ranges[is_stored])
        values = values.copy()
        values[is_stored] = np.where(wanted, stored.clip(min=_BARELY), stored.clip(max=-_BARELY))
        return values


def _keys(hands: Masks) -> Masks:
    return np.asarray(hands[0] * _MIXER + hands[1])


NO_BOOK = Book(np.zeros((3, 0), np.uint64))


def stages(rules: Rules) -> int:
    """How many networks a game needs: one for each turn of up to six rounds."""
    return min(spec_of(rules).turns, _DISTINCT_ROUNDS * rules.players)


def stage(turn: int, rules: Rules) -> int:
    """The network for a turn. Turns far from the end share that of a like turn of another round."""
    count = stages(rules)
    cycle = 2 * rules.players  # the order of the seats repeats after two rounds
    if rules.play_on:  # the end is unknown, so it is the late turns that share
        last_cycle = count - cycle
        return turn if turn < count else last_cycle + turn % cycle
    early_turns = spec_of(rules).turns - count
    place = turn - early_turns
    return place if place >= 0 else place % cycle


class Brain:
    """The networks for some rules.

    Attributes:
        weights: (stages, ROWS + 1, WIDTH), as in `network`.
        about: how it was trained, for the file's header.
        book: the states in which a stored range overrules the networks.
    """

    def __init__(
        self, rules: Rules, weights: Weights, about: dict[str, Any], book: Book = NO_BOOK
    ) -> None:
        self.rules = rules
        self.about = about
        self.book = book
        self.weights = aligned((len(weights), ROWS + 1, WIDTH), np.float32)
        self.weights[...] = weights
        # Rounded networks are summed as short integers, of which twice as many fit in a vector.
        self._hidden: Hidden = self.weights[:, :ROWS]
        if np.array_equal(self._hidden, self._hidden.astype(np.int8)):
            self._hidden = aligned(self._hidden.shape, np.int16)
            self._hidden[...] = self.weights[:, :ROWS]

    @property
    def digest(self) -> str:
        """A short name for these weights."""
        content = self.weights.astype("<f4").tobytes() + self.book.entries.astype("<u8").tobytes()
        return hashlib.sha256(content).hexdigest()[:8]

    def gains(self, states: States) -> Gains:
        """The gain from taking each unseen card."""
        return self.book.overrule(states, self.estimates(states))

    def estimates(self, states: States) -> Gains:
        """The gains as the networks alone have them."""
        index = stage(turn_of(states), self.rules)
        return gains(self._hidden[index], self.weights[index, ROWS], states)

    def choose(self, states: States) -> Masks:
        """The ranges that the gains call for."""
        firsts, copies = distinct(states)
        states = states.select(firsts)
        ranges = np.empty(len(states), np.uint64)
        for start in range(0, len(states), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            ranges[part] = best_cards(self.gains(states.select(part)), self.rules.max_range)
        return ranges[copies]

    def with_book(self, book: Book) -> "Brain":
        """The same networks with another book."""
        return Brain(self.rules, self.weights, self.about, book=book)

    def adapted(self, rules: Rules) -> "Brain":
        """A first guess for other rules: each turn borrows the network of a turn like it."""
        if rules == self.rules:
            return self.with_book(self.book)
        picks = [0] * stages(rules)
        for turn in range(spec_of(rules).turns):
            picks[stage(turn, rules)] = stage(self._turn_like(turn, rules), self.rules)
        return Brain(rules, self.weights[picks], self.about)

    def _turn_like(self, turn: int, rules: Rules) -> int:
        """The turn of its own game that is as far from the end as a turn under other rules."""
        if turn == 0:
            return 0
        turns = spec_of(rules).turns
        if rules.play_on:  # such a game seldom lasts longer than this
            turns = rules.hand_size * rules.players
        later = max(turns - 1 - turn, 0)
        if self.rules.players == 1:
            later //= rules.players
        own_last = spec_of(self.rules).turns - 1
        return max(own_last - later, 1)  # the first network has seen only empty hands

    def rounded(self) -> "Brain":
        """The same networks with hidden weights of one byte. A unit's scale moves to its output."""
        hidden, output = np.split(self.weights, [ROWS], axis=1)
        largest = np.abs(hidden).max(axis=1, keepdims=True)
        scale = np.maximum(largest, _TINY) / _LARGEST_BYTE
        whole = np.rint(hidden / scale).astype(np.int8)
        weights = np.concatenate([whole, output * scale], axis=1)
        return Brain(self.rules, weights, self.about, book=self.book)

    def save(self, path: PathLike) -> None:
        """Write rounded networks."""
        header = {"kind": _KIND, "format": FORMAT, "rules": self.rules.to_dict()}
        arrays = {
            "hidden": self.weights[:, :ROWS].astype(np.int8),
            "output": self.weights[:, ROWS],
            "book": self.book.entries,
        }
        save_archive(path, header | self.about, arrays, compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Brain":
        """Read networks, or say what is wrong with the file."""
        with opened_archive(path, _KIND, "Expert", FEATURES_BY_FORMAT) as (header, arrays):
            format = int(header.pop("format"))
            rules = Rules(**header.pop("rules"))
            hidden = arrays["hidden"]
            output = arrays["output"]
            rows = rows_for(FEATURES_BY_FORMAT[format])
            if hidden.shape != (stages(rules), rows, WIDTH) or hidden.dtype != np.int8:
                raise ValueError(f"its hidden weights are {hidden.dtype} of shape {hidden.shape}")
            if output.shape != (stages(rules), WIDTH) or output.dtype != np.float32:
                raise ValueError(f"its output weights are {output.dtype} of shape {output.shape}")
            if not (np.abs(output) < 1).all():
                raise ValueError("its output weights are out of range")
            newer_features = np.zeros((len(hidden), ROWS - rows, WIDTH), np.int8)
            weights = np.concatenate([hidden, newer_features, output[:, None]], axis=1)
            book = Book.checked(arrays["book"], rules) if format > 1 else NO_BOOK
            return cls(rules, weights, header, book=book)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through __init__, as a copy must be aligned again.
        return Brain, (self.rules, self.weights, self.about, self.book)
