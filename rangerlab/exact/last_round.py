"""The last round of three-card solitaire: exact values, and the search for the best range.

Let n cards be unseen, and let the dealer be k short of the minimum. The player wins with a card of
the range in one of two ways:

- After a harmless set of m > k cards, all outside the range. Each such set and card has the chance
  1 / (n C(n - 1, m)).
- Within the first k + 1 cards, the other k being harmless. Each such set and card has the chance
  1 / (C(n, k + 1) (i + 1)), where i of the k are in the range too, as the card must precede them.

So a value is a weighted count of harmless sets, and one pass over their diagram counts them.
"""

import functools
from math import comb

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import kernel
from rangerlab.compiled.vectors import fill, load, store, total
from rangerlab.deck import Cards, CardsLike
from rangerlab.exact.diagram import CARD, LARGEST, WITH, WITHOUT, Table, harmless_sets
from rangerlab.game.rules import spec_of
from rangerlab.game.state import State, check_playable
from rangerlab.hands import strength3
from rangerlab.hands.three import FLUSH, SHIFT

Reals = NDArray[np.float64]
_LANES = 8
_NOISE = 1e-13  # a smaller gain may be rounding


def last_round_value(state: State, range: CardsLike) -> float:
    """The exact chance of winning with a range in the last round of three-card solitaire.

    >>> round(last_round_value(State("Ts 9c", "7d 7c 4h 2s"), "J, 8"), 6)
    0.60203
    """
    asked = int(_check_last_round(state).legal(range))
    return _LastRound(state, asked).price(asked, with_changes=False)[0]


def last_round_changes(state: State, range: CardsLike) -> dict[Cards, float]:
    """For each unseen card, the exact change from dropping it from the range or adding it.

    A change is given even where the new range would be too large, or empty, which is worth 0.
    """
    asked = int(_check_last_round(state).legal(range))
    changes = _LastRound(state, int(state.unseen)).price(asked)[1]
    return {card: float(changes[int(card).bit_length() - 1]) for card in state.unseen}


def best_last_range(state: State, start: "CardsLike | None" = None) -> tuple[Cards, float]:
    """A last-round range that no added, dropped or swapped card improves, and its exact value.

    The search climbs from `start`, or else from the cards that make a flush or better. It proves
    nothing about ranges two or more such moves away. Every card returned can win; if none can, the
    range is the highest unseen card.

    >>> best, value = best_last_range(State("Ts 9c", "7d 7c 4h 2s"))
    >>> len(best), round(value, 4)
    (14, 0.6498)
    """
    _check_last_round(state)
    first = None if start is None else int(state.legal(start))
    last, spec, player = (
        _LastRound(state, int(state.unseen)),
        spec_of(state.rules),
        int(state.player),
    )
    if not last.winners:
        return next(iter(state.unseen)), 0.0

    if first is None:
        made = {bit: strength3(player | 1 << bit, spec.wheel) for bit in last.winners}
        enough = min(FLUSH, max(made.values()) >> SHIFT) << SHIFT
        best_first = sorted(last.winners, key=lambda bit: -made[bit])[: spec.max_range]
        first = _mask([bit for bit in best_first if made[bit] >= enough])
    asked = first & _mask(last.winners) or _mask(last.winners[:1])
    while better := last.step(asked):
        asked = better
    return Cards.from_mask(asked), last.price(asked)[0]


def _check_last_round(state: State) -> State:
    rules = check_playable(state).rules
    if (rules.players, rules.hand_size, state.turn) != (1, 3, 2):
        raise ValueError(
            f"{state} is not the last round of three-card solitaire, where the player holds two "
            "cards; win_probability estimates any other position"
        )
    return state


def _mask(bits: list[int]) -> int:
    return sum(1 << bit for bit in bits)


@functools.cache
def _ways_to_win(unseen: int, short: int, largest: int) -> list[tuple[int, int, Reals]]:
    """How to count the harmless sets for each way of winning: two steps and the chances.

    Sets are counted by position. A card outside the range moves a set on by the first step, and a
    card inside it by the second. A set that moves past the end is dropped.
    """

    def padded(chances: list[float]) -> Reals:
        return np.array(chances + [0.0] * (-len(chances) % _LANES))

    ways = []
    if largest > short:
        sizes = range(short + 1, largest + 1)
        late = padded([0.0] * (short + 1) + [1 / (unseen * comb(unseen - 1, m)) for m in sizes])
        ways.append((1, len(late), late))
    if largest >= short:  # m cards, i of them in the range, sit at m (k + 1) + i
        early = [1 / (comb(unseen, short + 1) * (i + 1)) for i in range(short + 1)]
        ways.append((short + 1, short + 2, padded([0.0] * short * (short + 1) + early)))
    return ways


class _LastRound:
    """Prices the ranges that can be made of some third cards in one state."""

    def __init__(self, state: State, third_cards: int) -> None:
        self.nodes, self.roots = harmless_sets(state, third_cards)
        self.max_range = state.rules.max_range
        unseen, largest = len(state.unseen), self.nodes[self.roots, LARGEST]
        short = min(max(state.rules.dealer_min - len(state.dealer), 0), unseen - 1)
        self.winners: list[int] = np.flatnonzero((self.roots > 0) & (largest >= short)).tolist()
        self.ways = _ways_to_win(unseen, short, int(largest.max()))
        widest = max((len(chances) for _, _, chances in self.ways), default=0)
        self.scratch = np.empty((2, (len(self.nodes) + 1) * widest))
        self.priced: dict[int, tuple[float, Reals]] = {}

    def price(self, asked: int, with_changes: bool = True) -> tuple[float, Reals]:
        """A range's value, and by card what adding or dropping it would change."""
        if asked not in self.priced:
            value, changes = 0.0, np.zeros(64)
            for way in self.ways:
                value += _count(self.nodes, self.roots, asked, *way, self.scratch[0], changes)
                if with_changes:
                    _blocking(self.nodes, self.roots, asked, *way, *self.scratch, changes)
            self.priced[asked] = min(value, 1.0), changes
        return self.priced[asked]

    def step(self, asked: int) -> int:
        """A better range near this one, or 0 if no added, dropped or swapped card helps."""
        value, changes = self.price(asked)
        best_first = sorted(self.winners, key=lambda bit: -changes[bit])
        inside = [bit for bit in best_first if asked >> bit & 1]
        outside = [bit for bit in best_first if not asked >> bit & 1]
        drops = [bit for bit in inside if changes[bit] > _NOISE]
        adds = [bit for bit in outside if changes[bit] > _NOISE][: self.max_range - len(inside)]
        if moves := [bit for bit in best_first if bit in drops + adds]:
            all_at_once = asked ^ _mask(moves)
            return (
                all_at_once
                if self.price(all_at_once)[0] > value + _NOISE
                else asked ^ 1 << moves[0]
            )

        # Two moves interact only when both cards precede the rest of the range.
        interaction = 2 / (len(inside) * (len(inside) + 1))
        for drop in inside if outside else ():
            if changes[drop] + changes[outside[0]] + interaction <= 0:
                break
            without, gains = self.price(asked ^ 1 << drop)
            add = max(outside, key=lambda bit: gains[bit])
            if without + gains[add] > value + _NOISE:
                return asked ^ 1 << drop | 1 << add
        return 0


# A window on this, at _EDGE + j, has ones in the lanes where j + lane is not negative.
_EDGE = 4096
_RAMP = np.repeat([0.0, 1.0], _EDGE)


@kernel
def _count(
    nodes: Table,
    roots: Table,
    asked: int,
    outside: int,
    inside: int,
    chances: Reals,
    counts: Reals,
    changes: Reals,
) -> float:
    """Count each node's sets by position, and return the range's chance of winning this way.

    Each card's own chance of coming first and winning goes to `changes`, as a gain or a loss. The
    counts are whole numbers below 2**53, so they are exact.
    """
    width = len(chances)
    for j in range(2 * width):
        counts[j] = j == width
    for node in range(2, len(nodes)):
        step = inside if asked >> nodes[node, CARD] & 1 else outside
        without, with_ = nodes[node, WITHOUT] * width, nodes[node, WITH] * width - step
        for j in range(0, width, _LANES):
            moved = load(counts, with_ + j, _LANES) * load(_RAMP, _EDGE + j - step, _LANES)
            store(counts, node * width + j, load(counts, without + j, _LANES) + moved)
    value = 0.0
    for card in range(64):
        own = 0.0
        for j in range(width if roots[card] else 0):
            own += counts[roots[card] * width + j] * chances[j]
        if asked >> card & 1:
            value += own
            own = -own
        changes[card] += own
    return value


@kernel(allocates=True)
def _blocking(
    nodes: Table,
    roots: Table,
    asked: int,
    outside: int,
    inside: int,
    chances: Reals,
    counts: Reals,
    worth: Reals,
    changes: Reals,
) -> None:
    """Add to `changes` what moving each card in or out does to the other cards' chances.

    This is `_count` differentiated in reverse: `worth` is what one more set at a node and position
    would add to the value.
    """
    width = len(chances)
    worth[: (len(nodes) + 1) * width] = 0.0
    reached, gains = np.zeros(len(nodes), np.bool_), np.zeros(64 * _LANES)
    for card in range(64):
        if asked >> card & 1:
            reached[roots[card]] = True
            for j in range(width):
                worth[roots[card] * width + j] += chances[j]
    for node in range(len(nodes) - 1, 1, -1):
        if not reached[node]:
            continue
        card, without, with_ = nodes[node, CARD], nodes[node, WITHOUT], nodes[node, WITH]
        reached[without] = reached[with_] = True
        step, other = (inside, outside) if asked >> card & 1 else (outside, inside)
        gain = load(gains, card * _LANES, _LANES)
        for j in range(0, width, _LANES):
            here, below, above = node * width + j, without * width + j, with_ * width + j
            now = load(worth, here + step, _LANES) * _within(j + step - width)
            then = load(worth, here + other, _LANES) * _within(j + other - width)
            gain += (then - now) * load(counts, above, _LANES)
            store(worth, below, load(worth, below, _LANES) + load(worth, here, _LANES))
            store(worth, above, load(worth, above, _LANES) + now)
        store(gains, card * _LANES, gain)
    for card in range(64):
        changes[card] += total(load(gains, card * _LANES, _LANES))


@kernel(inline=True)
def _within(past_end: int) -> object:
    """Ones in the lanes that are still inside a row, for a load that starts so far past its end."""
    return fill(1.0, _LANES) - load(_RAMP, _EDGE + past_end, _LANES)
