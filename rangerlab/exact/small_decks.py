"""Optimal solitaire play on small decks, by backward induction over every state and range.

The player's hands are solved from the largest down, each as a `Turn`. An exchange of
suits that keeps the deck changes nothing, so of the hands and positions that it relates, one is
solved.

The n cards outside the player's hand are numbered from 0, and a *subset* has a bit for each. An
array by subset has 2 ** n items. A *position* is the subset that the dealer has received.

Asking for every card is worth the mean value of taking one. Leaving a card out matters only when it
turns up as a miss, and then changes the value by its *skip*: asking for every card that is left,
less taking this one. So a range is worth that mean, plus a term for each set of cards outside it:
the skips of the set's cards, each as the last of those misses, times their chance. Summing over
subsets then values all ranges at once.
"""

import functools
from collections.abc import Callable, Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import bit_length, kernel, popcount
from rangerlab._compiled.vectors import load, store
from rangerlab._util import checks
from rangerlab._util.notices import progress_bar
from rangerlab._util.workers import thread_count, threaded_map
from rangerlab.deck import Cards, CardsLike
from rangerlab.deck.masks import Masks, bits_of, exchange_suits, exchanges_keeping
from rangerlab.exact.diagram import Integers
from rangerlab.exact.last_round import NOISE, check_solvable
from rangerlab.game.moves import winner_of
from rangerlab.game.rules import Rules, Spec, check_rules, spec_of
from rangerlab.game.state import State, States, check_playable
from rangerlab.game.strategy import Strategy
from rangerlab.hands.evaluators import strength
from rangerlab.stats import Floats

MAX_RANGES = 5 * 10**11  # to value, over all positions: three-card play on nines to aces
_RANGES_A_TASK = 2**22  # few enough for Ctrl-C to act at once
_BYTES_A_POSITION = 12

_Exchange = tuple[int, ...]  # the suit that each suit becomes

Subsets = NDArray[np.uint32]

_MOST_CARDS = 32
_WIDTH = 8  # sums side by side

# _MISSES[n, m]: the chance that n unseen cards begin with a given m of them, a given one last.
_MISSES = np.array(
    [
        [1 / (n * comb(n - 1, m - 1)) if 0 < m <= n else 0.0 for m in range(_MOST_CARDS)]
        for n in range(_MOST_CARDS)
    ]
)


class _Hand(NamedTuple):
    """The solution for one hand of the player's. Hands that are alike share the last two."""

    others: Integers  # (n,): the card that each bit of a subset stands for, as a mask
    values: Floats  # (2 ** n,): by position, the chance of winning
    ranges: Subsets  # (2 ** n,): by position, a best range, or 0 where all is lost

    def subsets(self, masks: Integers) -> Integers:
        has = (masks[:, None] & self.others) != 0
        return has @ (1 << np.arange(len(self.others)))

    def masks(self, subsets: Subsets) -> Integers:
        has = (subsets[:, None] >> np.arange(len(self.others))) & 1
        return has @ self.others


class Solution(Strategy, ours=True):
    """Optimal play for one set of rules, from `solve`. It is a strategy: call it with a state.

    Each method that takes a state raises TypeError for anything else, and ValueError for a state
    under other rules.

    Attributes:
        rules: the rules that were solved.

    >>> from rangerlab import THREE_CARD
    >>> small = THREE_CARD.replace(deck="Tc Td Jc Jd Qc Qd Kc Kd Ac Ad", max_range=3)
    >>> solution = solve(small)
    >>> state = State("Qd Kc", "Ac", small)
    >>> solution.range_value(state, solution(state)) == solution.value(state)
    True
    """

    def __init__(self, rules: Rules, hands: dict[int, _Hand]) -> None:
        self.rules = rules
        self._hands = hands  # by mask, all that are not full

    @property
    def win_probability(self) -> float:
        """The chance of winning from the start, with the best play."""
        return self.value(State(rules=self.rules))

    @property
    def opening(self) -> Cards:
        """A best first range."""
        return self(State(rules=self.rules))

    def check(self, rules: Rules) -> None:
        """Raise ValueError unless these are the rules that were solved."""
        if rules != self.rules:
            raise ValueError(f"this solution is for {self.rules}, not for {rules}")

    def choose(self, states: States) -> Masks:
        """A best range for each state of a batch, as uint64 masks."""
        players, dealers = states.hands.view(np.int64)
        ranges = np.zeros(len(players), np.int64)
        for player in np.unique(players).tolist():
            hand = self._hands[player]
            games = np.flatnonzero(players == player)
            ranges[games] = hand.masks(hand.ranges[hand.subsets(dealers[games])])
        unseen = int(self.rules.deck) ^ players ^ dealers
        any_card = unseen & -unseen
        return np.where(ranges, ranges, any_card).view(np.uint64)

    def value(self, state: State) -> float:
        """The chance of winning from a state, with the best play.

        Args:
            state: any position under the solved rules. The game may be over.

        Returns:
            The chance, from 0 to 1.

        >>> from rangerlab import THREE_CARD
        >>> tiny = THREE_CARD.replace(deck="Kc Kd Kh Ac Ad 2c", dealer_min=3)
        >>> solve(tiny).value(State("Kc Kd Kh", rules=tiny))
        1.0
        """
        player, dealer = self._masks(state)
        if player not in self._hands:
            return float(self._values(player, dealer, _cards(int(state.unseen)))[0])
        return float(self._values(player, dealer, _cards(0))[0])

    def range_value(self, state: State, range: CardsLike) -> float:
        """The chance of winning by naming a range, with the best play afterwards.

        Args:
            state: a position under the solved rules.
            range: the cards to ask for. Seen cards among them are ignored.

        Returns:
            The chance, from 0 to 1.

        Raises:
            ValueError: the game is over, or the range is illegal.

        >>> from rangerlab import THREE_CARD
        >>> tiny = THREE_CARD.replace(deck="Kc Kd Kh Ac Ad 2c", dealer_min=3)
        >>> round(solve(tiny).range_value(State("Kc Kd", rules=tiny), "Kh, 2c"), 6)
        0.5
        """
        asked = check_playable(state).legal(range)
        return self._range_values(state, [asked])[0]

    def changes(self, state: State) -> dict[Cards, float]:
        """For each unseen card, the change from dropping it from the best range or adding it.

        Args:
            state: a position under the solved rules.

        Returns:
            By card, the new chance of winning less the old. A change is given even where the new
            range would be too large, or empty, which is worth 0.

        Raises:
            ValueError: the game is over.

        >>> from rangerlab import THREE_CARD, cards
        >>> tiny = THREE_CARD.replace(deck="Kc Kd Kh Ac Ad 2c", dealer_min=3)
        >>> round(solve(tiny).changes(State("Kc Kd", rules=tiny))[cards("2c")], 6)
        -0.5
        """
        best = self(state)
        neighbours = [best ^ card for card in state.unseen]
        value, *others = self._range_values(state, [best, *neighbours])
        return {card: other - value for card, other in zip(state.unseen, others, strict=True)}

    def _range_values(self, state: State, ranges: list[Cards]) -> list[float]:
        worth = self._turn(*self._masks(state)).worth()
        unseen = _cards(int(state.unseen))
        best, *others = (worth[_subset(int(asked), unseen)] for asked in [self(state), *ranges])
        value = self.value(state)  # so that the best range is worth it to the last bit
        values = [value + (other - best) for other in others]
        return [min(float(chance), 1.0) if chance > NOISE else 0.0 for chance in values]

    def _masks(self, state: State) -> tuple[int, int]:
        if not isinstance(state, State):
            raise TypeError(f"expected a State, not {state!r}")
        self.check(state.rules)
        return int(state.player), int(state.dealer)

    def _values(self, player: int, dealer: int, misses: Integers) -> Floats:
        """By subset of some cards, the value once the dealer has those too.

        For a full hand, they must be all the unseen cards.
        """
        if hand := self._hands.get(player):
            position = _subset(dealer, hand.others)
            return hand.values[unions(position, hand.subsets(misses))]
        return showdowns(player, unions(dealer, misses), spec_of(self.rules))

    def _turn(self, player: int, dealer: int) -> "Turn":
        unseen = _cards(int(self.rules.deck) ^ player ^ dealer)
        takes = np.empty((len(unseen), 1 << (len(unseen) - 1)))
        for place, card in enumerate(unseen.tolist()):
            takes[place] = self._values(player | card, dealer, unseen[unseen != card])
        return Turn(takes)

    def __repr__(self) -> str:
        return f"solve({self.rules})"


def solve(rules: Rules, *, n_jobs: int | None = None, progress: bool | None = None) -> Solution:
    """Optimal play of three-card or five-card solitaire, on a small deck.

    Any deck of 16 cards takes seconds, and so does three-card play on tens to aces. Each card more
    takes three or four times as long, and full suits save a factor of 24.

    Args:
        rules: solitaire with a small `deck`.
        n_jobs: threads; by default one for each core. They do not change the result.
        progress: whether to show a bar; by default, on long work.

    Returns:
        A `Solution`: a strategy that also knows the value of every state and range.

    Raises:
        TypeError: `rules` is not a `Rules`.
        ValueError: the rules are for a table or have a field that is new to the solver; or the deck
            needs more than `MAX_RANGES` ranges to be valued, or over half of the machine's memory.

    >>> from rangerlab import THREE_CARD
    >>> small = THREE_CARD.replace(deck="Tc Td Jc Jd Qc Qd Kc Kd Ac Ad", max_range=3)
    >>> round(solve(small).win_probability, 6)
    0.586795
    """
    deck = int(check_rules(rules).deck)
    check_solvable(rules)
    threads = thread_count(n_jobs)
    exchanges = exchanges_keeping(deck)
    _check_work(rules)
    players = _unlike_hands(rules, exchanges)
    _check_memory(rules, players, threads)

    hands: dict[int, _Hand] = {}
    solution = Solution(rules, hands)
    work = {player: _ranges_to_value(deck, player) for player in players}
    with (
        progress_bar(sum(work.values()), "ranges", progress) as bar,
        threaded_map(threads) as share,
    ):
        for player in players:
            size = (deck ^ player).bit_count()
            values = np.zeros(1 << size)
            hand = _Hand(_cards(deck ^ player), values, np.zeros(1 << size, np.uint32))
            keeping = exchanges_keeping(deck, player)
            for part in _fill(hand, solution._turn(player, 0), rules.max_range, keeping, share):
                bar.update(int(part * work[player]))
            for suits in exchanges:
                alike = hand._replace(others=exchange_suits(hand.others, suits))
                hands.setdefault(exchange_suits(player, suits), alike)
    return solution


def _cards(mask: int) -> Integers:
    """The cards of a mask, as masks from the lowest up."""
    return np.array([1 << bit for bit in bits_of(mask)], np.int64)


def _subset(mask: int, cards: Integers) -> int:
    """Which of some cards a mask holds, as a subset."""
    return sum(1 << place for place, card in enumerate(cards.tolist()) if mask & card)


def _unlike_hands(rules: Rules, exchanges: list[_Exchange]) -> list[int]:
    """One of each set of alike hands in which the player has a turn, the largest first."""
    deck = _cards(int(rules.deck)).tolist()
    found = []
    for size in reversed(range(rules.hand_size)):
        for player in map(sum, combinations(deck, size)):
            if all(player <= exchange_suits(player, suits) for suits in exchanges):
                found.append(player)
    return found


def _ranges_to_value(deck: int, player: int) -> int:
    """Each other card is the dealer's, in the range or outside it."""
    return 3 ** (deck ^ player).bit_count() // len(exchanges_keeping(deck, player))


def work_to_solve(rules: Rules) -> float:
    """About how many ranges `solve` values, over all positions."""
    size = len(rules.deck)
    by_turn = [comb(size, held) * 3 ** (size - held) for held in range(rules.hand_size)]
    return float(sum(by_turn) / len(exchanges_keeping(int(rules.deck))))


def _check_work(rules: Rules) -> None:
    size = len(rules.deck)
    ranges = work_to_solve(rules)
    if ranges > MAX_RANGES:
        raise ValueError(
            f"a deck of {size} cards is too large to solve: it has {ranges:.1e} ranges to value, "
            f"and the limit is {MAX_RANGES:.0e}; try rules.replace(deck='T-A')"
        )


def _check_memory(rules: Rules, players: list[int], threads: int) -> None:
    size = len(rules.deck)
    kept = sum(_BYTES_A_POSITION << (size - player.bit_count()) for player in players)
    arrays = size // 2 + 4 + 2 * threads  # by subset of the deck, while the opening is solved
    needed = kept + (8 * arrays << size)
    checks.fits_in_memory(f"solving a deck of {size} cards", needed, "try a smaller deck")


def _fill(
    hand: _Hand,
    turn: "Turn",
    cap: int,
    keeping: list[_Exchange],
    share: Callable[..., Iterator[None]],
) -> Iterator[float]:
    """Solve a hand's positions, and yield the share of them that each task has done."""

    def images(suits: _Exchange) -> Integers:
        return unions(0, hand.subsets(exchange_suits(hand.others, suits)))

    positions = np.flatnonzero(turn.any_card)
    for suits in keeping:
        positions = positions[images(suits)[positions] <= positions]

    sizes = len(hand.values) >> np.bitwise_count(positions).astype(np.int64)
    task_size = max(_RANGES_A_TASK, 8 * len(hand.values))  # a task begins by dealing afresh
    task_of = np.cumsum(sizes) // task_size
    tasks = np.split(positions, np.flatnonzero(np.diff(task_of)) + 1)
    work = functools.partial(turn.solve, cap=cap, values=hand.values, ranges=hand.ranges)
    for _ in share(work, tasks):
        yield 1 / len(tasks)

    values = hand.values[positions]
    ranges = hand.ranges[positions]
    for suits in reversed(keeping):
        image = images(suits)
        hand.values[image[positions]] = values
        hand.ranges[image[positions]] = image[ranges]


class Turn:
    """The positions of one hand of the player's, once the larger hands are solved.

    Args:
        takes (n, 2 ** (n - 1)): the value of taking each card, by subset of the other cards that
            the dealer has. It is overwritten.

    Attributes:
        any_card (2 ** n,): by position, the worth of asking for every card. Where it is 0, so is
            that of every range, as more misses never help.
    """

    def __init__(self, takes: Floats) -> None:
        size = len(takes)
        dealt = np.bitwise_count(np.arange(1 << size, dtype=np.uint32))
        self.any_card = np.zeros(1 << size)
        for card, take in enumerate(takes):
            without, _ = _halves(self.any_card, card)
            without += take.reshape(without.shape)
        self.any_card /= np.maximum(size - dealt, 1)

        self._skips = takes
        self._sums = np.zeros(1 << size)  # by set of misses, the skips of its cards
        for card, take in enumerate(takes):
            _, after_it = _halves(self.any_card, card)
            _, sums = _halves(self._sums, card)
            skip = take.reshape(sums.shape)
            np.subtract(after_it, skip, out=skip)
            sums += skip

    def worth(self) -> Floats:
        """By subset, its worth as a range while the dealer has none of the n cards."""
        by_outside = np.empty_like(self._sums)
        _value_ranges(self._sums, len(self._skips), self.any_card[0], by_outside)
        return by_outside[::-1]

    def solve(self, positions: Integers, cap: int, values: Floats, ranges: Subsets) -> None:
        """Write the value and a best range of some positions, into arrays by position."""
        count = len(self._sums)
        path = np.zeros(len(self._skips) + 1, np.int64)
        scratch = np.empty(count), np.empty(count), path
        _solve(positions, cap, self.any_card, self._skips, self._sums, scratch, values, ranges)


def _halves(by_subset: Floats, card: int) -> tuple[Floats, Floats]:
    """Views of the items whose subset lacks a card, and of those whose subset has it."""
    blocks = by_subset.reshape(-1, 2, 1 << card)
    return blocks[:, 0], blocks[:, 1]


@kernel(allocates=True)
def unions(base: int, cards: Integers) -> Integers:
    """By subset of some masks, their union with `base`."""
    found = np.empty(1 << len(cards), np.int64)
    found[0] = base
    for place, card in enumerate(cards):
        half = 1 << place
        for subset in range(half):
            found[half + subset] = found[subset] | card
    return found


@kernel(allocates=True)
def showdowns(player: int, dealers: Integers, spec: Spec) -> Floats:
    """By position, the chance that a full hand wins. `dealers` has the dealer's mask in each."""
    values = np.empty(len(dealers))
    mine = strength(player, spec.ranking)
    everything = len(dealers) - 1
    for position in range(everything, -1, -1):
        dealer = dealers[position]
        unseen = everything ^ position
        if popcount(dealer) >= spec.dealer_min or not unseen:
            ranked = mine, strength(dealer, spec.ranking), 0, 0
            values[position] = winner_of((player, dealer, 0, 0), ranked, spec) == 0
            continue
        total = 0.0
        rest = unseen
        while rest:
            total += values[position | (rest & -rest)]
            rest &= rest - 1
        values[position] = total / popcount(unseen)
    return values


@kernel(inline=True)
def _add_lower_halves(worth: Floats, count: int, bit: int) -> None:
    """Add each item whose subset lacks a bit to the item whose subset has it too."""
    for block in range(0, count, 2 * bit):
        for lower in range(block, block + bit, _WIDTH):
            both = load(worth, lower, _WIDTH) + load(worth, lower + bit, _WIDTH)
            store(worth, lower + bit, both)


@kernel
def _value_ranges(sums: Floats, size: int, any_card: float, worth: Floats) -> None:
    """Write each range's worth, at the subset of the `size` unseen cards that is outside it."""
    count = 1 << size
    for misses in range(count):
        worth[misses] = _MISSES[size, popcount(misses)] * sums[misses]
    worth[0] = any_card

    if count < _WIDTH:
        for bit in (1, 2):
            for outside in range(count):
                worth[outside] += worth[outside ^ bit] if outside & bit else 0.0
        return
    for block in range(0, count, _WIDTH):  # the loops within have fixed sizes, and unroll
        for place in range(3):
            for lane in range(_WIDTH):
                if (lane >> place) & 1:
                    upper = np.uint64(block + lane)
                    worth[upper] += worth[upper - np.uint64(1 << place)]
    for place in range(3, size):
        _add_lower_halves(worth, count, 1 << place)


@kernel
def _deal(position: int, card: int, skips: Floats, before: Floats, after: Floats) -> None:
    """From the sums of a position without its lowest card, write those of the position.

    skips (2 ** (n - 1),): that card's. before, after: by subset of the cards that are unseen.
    """
    run = 1 << card  # all lower cards are unseen, so their subsets lie together
    higher = (len(skips) >> card) - 1
    dealt = position >> (card + 1)
    unseen = higher ^ dealt
    misses = 0
    for block in range(1 << popcount(unseen)):
        target = np.uint64(block * run)
        source = np.uint64((2 * block + 1) * run)
        skip = np.uint64((dealt | misses) * run)
        for low in range(np.uint64(run)):
            after[target + low] = before[source + low] - skips[skip + low]
        misses = (misses - unseen) & unseen  # the next subset up


@kernel(inline=True)
def _best_range(worth: Floats, size: int, cap: int) -> tuple[int, float]:
    """The lowest best range of 1 to `cap` cards, as a subset of the unseen, and its worth."""
    everything = (1 << size) - 1
    fewest_outside = size - cap
    as_integers = worth.view(np.int64)  # they have the same order, and their maximum vectorises
    top = 0
    for outside in range(everything):
        is_legal = popcount(outside) >= fewest_outside
        top = max(top, as_integers[outside] if is_legal else 0)
    value = np.int64(top).view(np.float64)

    for outside in range(everything - 1, 0, -1):
        if worth[np.uint64(outside)] >= value - NOISE and popcount(outside) >= fewest_outside:
            return everything ^ outside, value
    return everything, value


@kernel(inline=True)
def _spread(subset: int, unseen: int) -> int:
    """A subset of the unseen cards, as a subset of all n."""
    spread = 0
    while subset:
        lowest = unseen & -unseen
        spread |= lowest * (subset & 1)
        unseen ^= lowest
        subset >>= 1
    return spread


@kernel
def _solve(
    positions: Integers,
    cap: int,
    any_card: Floats,
    skips: Floats,
    first_sums: Floats,
    scratch: tuple[Floats, Floats, Integers],
    values: Floats,
    ranges: Subsets,
) -> None:
    """`Turn.solve`. A position is reached by dealing its cards from the highest down.

    In rising order, each shares most of those steps with the last. So `stack` keeps the sums after
    each step, halving in length, and `path` the position that they belong to.
    """
    stack, worth, path = scratch
    everything = len(first_sums) - 1
    for position in positions:
        sums = first_sums
        size = len(skips)
        reached = 0
        while reached != position:
            card = bit_length(position ^ reached) - 1
            reached |= 1 << card
            size -= 1
            before = sums
            sums = stack[1 << size : 2 << size]
            if path[size] != reached:
                path[size] = reached
                _deal(reached, card, skips[card], before, sums)
        _value_ranges(sums, size, any_card[position], worth)
        best, value = _best_range(worth, size, cap)
        values[position] = min(value, 1.0)
        ranges[position] = _spread(best, everything ^ position)
