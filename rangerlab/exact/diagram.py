"""Every set of cards that the dealer could still receive and lose, as one decision diagram.

Such a set is *harmless*. Each third card of the player's has its own family of harmless sets, up
to 10**14 of them, but the families are regular enough to fit a few thousand shared nodes of a
zero-suppressed decision diagram. Node 0 is no set, node 1 is the empty set, and any other node is
the sets of its `without` child together with those of its `with` child plus its card.

The diagram is built from the aces down. The evaluator alone decides what is harmless, and two
partial hands are merged when `_memory` shows that no lower card can tell them apart.

Let n cards be unseen, and let the dealer be k short of the minimum. The player wins with a card of
the range in one of two ways:

- Late: after a harmless set of m > k cards, all outside the range. Each such set and card has the
  chance 1 / (n C(n - 1, m)).
- Early: within the first k + 1 cards, the other k being harmless. Each such set and card has the
  chance 1 / (C(n, k + 1) (i + 1)), where i of the k are in the range too: it must precede them.

So a value is a weighted count of harmless sets, and one pass over their diagram counts them.
"""

from collections import defaultdict
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import bit_length, kernel, popcount, trailing_zeros
from rangerlab._compiled.streams import mix
from rangerlab._compiled.vectors import load, store, total
from rangerlab.deck.masks import ACE, BITS, EVERY_SUIT, LANE, SUIT_BITS, bits_of
from rangerlab.game.moves import dealer_needs
from rangerlab.game.rules import spec_of
from rangerlab.game.state import State
from rangerlab.hands.evaluators import THREE, base_score, category_of, lanes_of, strength3
from rangerlab.hands.outs import held_ranks, paired_ranks
from rangerlab.stats import Floats

Indices = NDArray[np.int32]
Integers = NDArray[np.int64]

CARD, WITHOUT, WITH, LARGEST = range(4)  # the columns of a node
NO_SET, EMPTY_SET, FIRST_BRANCH = range(3)  # the first nodes

# A set of suits is four bits.
_SUIT_SETS = 16
_ALL_SUITS = 0b1111
_TWOS = np.array(  # each set of suits, as the twos of those suits
    [sum(1 << (SUIT_BITS * suit) for suit in bits_of(suits)) for suits in range(_SUIT_SETS)]
)

_ALLOWED, _BARRED_IN_ONE_SUIT, _BARRED = range(3)  # whether the dealer may hold some run
_WHEEL_TOP = 1  # the rank of the three, which heads 3-2-A
_FIRST_HAND = 1  # the number of the dealer's hand as it stands
_FIRST_ROOM = 1024  # partial hands; the arrays grow when they must


_WIDTH = 8  # cells counted side by side
_EDGE = 4096  # longer than any row
_RAMP = np.repeat([0.0, 1.0], _EDGE)  # 0 before _EDGE, and 1 from there on


class Diagram(NamedTuple):
    """The harmless sets of one state."""

    nodes: Indices
    """(nodes, 4), children before parents. LARGEST is the size of the node's largest set."""
    roots: Indices
    """(BITS,): for each third card of the player's, the node of its harmless sets."""


def harmless_sets(state: State, third_cards: int) -> Diagram:
    """The diagram for the given unseen cards. Any other card has the root NO_SET."""
    spec = spec_of(state.rules)
    unseen = int(state.unseen)
    player = int(state.player)
    dealer = int(state.dealer)
    theirs = strength3(dealer, spec.ranking)

    searches = []
    room = FIRST_BRANCH
    for mine, thirds in _by_strength(player, third_cards, spec.ranking).items():
        bar = dealer_needs(mine, spec)
        if theirs >= bar:
            continue
        # Where several cards would do, the dealer may get any of them but the one that is taken.
        free = unseen if thirds.bit_count() > 1 else unseen ^ thirds
        one_third = thirds & -thirds
        steps, starts = _explore(dealer, free, player | one_third, bar, spec.ranking)
        searches.append((steps, starts, thirds))
        room += int(np.count_nonzero(steps)) * thirds.bit_count()

    nodes = np.empty((room, 4), np.int32)
    nodes[:FIRST_BRANCH] = 0
    roots = np.zeros(BITS, np.int32)
    slots = np.zeros(2 << room.bit_length(), np.int32)
    count = FIRST_BRANCH
    for steps, starts, thirds in searches:
        count = _fold(steps, starts, thirds, nodes, count, slots, roots)
    return Diagram(nodes[:count], roots)


def _by_strength(player: int, third_cards: int, ranking: int) -> dict[int, int]:
    """For each strength that the player can make, the third cards that make it."""
    alike: dict[int, int] = defaultdict(int)
    for bit in bits_of(third_cards):
        alike[strength3(player | (1 << bit), ranking)] |= 1 << bit
    return alike


@kernel(inline=True)
def _suits(hand: int, rank: int) -> int:
    """The set of suits in which a hand holds a rank."""
    held = (hand >> rank) & EVERY_SUIT
    gap = SUIT_BITS - 1
    gathered = held | (held >> gap) | (held >> (2 * gap)) | (held >> (3 * gap))
    return gathered & _ALL_SUITS


@kernel(inline=True)
def _run_status(top: int, bar: int, ranking: int) -> int:
    """Whether the dealer may hold the run of three down from the rank `top`."""
    if not _WHEEL_TOP <= top <= ACE:
        return _ALLOWED
    upper_two = 0b11 << (top - 1)
    bottom = 1 << (ACE if top == _WHEEL_TOP else top - 2)
    in_two_suits = upper_two | (bottom << SUIT_BITS)
    if strength3(in_two_suits, ranking) >= bar:
        return _BARRED
    if strength3(upper_two | bottom, ranking) >= bar:
        return _BARRED_IN_ONE_SUIT
    return _ALLOWED


@kernel(inline=True)
def _towards_run(one: int, other: int, status: int) -> int:
    """What matters about holding two ranks of a run in two sets of suits, as four bits."""
    if status == _BARRED:
        return int(one > 0 and other > 0)
    if status == _BARRED_IN_ONE_SUIT:
        return one & other
    return 0


@kernel(inline=True)
def _race(ranks: int, rival: int) -> int:
    """0 if some top ranks are behind the rival's, 1 if level, and else 1 + how many they are."""
    if ranks <= rival:
        return int(ranks == rival)
    return 1 + min(popcount(ranks), 3)


@kernel(inline=True)
def _kicker_race(hand: int, above: int, player: int) -> int:
    """How the dealer's ranks in `above` stand against the player's pair, as three bits."""
    pair = paired_ranks(player)
    kicker = held_ranks(player) ^ pair
    is_pair_dealt = pair & above
    is_matched = popcount(hand & (is_pair_dealt * EVERY_SUIT)) == 2
    if is_pair_dealt and not is_matched:
        return 0  # the kicker decides only between equal pairs
    others = held_ranks(hand) & above & ~pair
    standing = min(others >> trailing_zeros(kicker), 2)  # behind, level or ahead
    return (is_matched << 2) | standing


@kernel(inline=True)
def _memory(
    hand: int, rank: int, player: int, category: int, runs: tuple[int, int, int], ranking: int
) -> int:
    """All that lower cards need to know about the dealer's cards of `rank` and above.

    `category` is the base score of the player's hand. `runs` has the status of each run that lower
    cards could finish: that from the rank above, that from this rank, and 3-2-A.
    """
    from_above, from_here, wheel = runs
    here = _suits(hand, rank)
    memory = _towards_run(here, _suits(hand, rank + 1), from_above)
    memory = (memory << 4) | _towards_run(here, _ALL_SUITS, from_here)
    memory = (memory << 4) | _towards_run(_suits(hand, ACE), _ALL_SUITS, wheel)

    above = (LANE >> rank) << rank
    my_ranks = held_ranks(player) & above
    for lane in lanes_of(hand):
        if category == base_score(THREE.flush, ranking):
            memory = (memory << 3) | _race(lane & above, my_ranks)
        elif category < base_score(THREE.flush, ranking):
            memory = (memory << 3) | popcount(lane & above)

    if category == THREE.high_card:
        memory = (memory << 3) | _race(held_ranks(hand) & above, my_ranks)
    elif category == base_score(THREE.one_pair, ranking):
        memory = (memory << 3) | _kicker_race(hand, above, player)
    return memory


@kernel(inline=True)
def _first_slot(slots: Indices, key: int) -> int:
    """Where a key's search starts in a hash, whose length is a power of two."""
    return int(np.int64(mix(key)) & (len(slots) - 1))


@kernel(inline=True)
def _next_slot(slots: Indices, slot: int) -> int:
    return (slot + 1) & (len(slots) - 1)


@kernel(allocates=True)
def _enlarged(hands: Integers, steps: Indices, count: int, room: int) -> tuple[Integers, Indices]:
    """The first `count` partial hands of `_explore`, in arrays that have room for more."""
    more_hands = np.empty(room, np.int64)
    more_steps = np.empty((room, _SUIT_SETS), np.int32)
    for number in range(count):  # loops compile much faster than slices
        more_hands[number] = hands[number]
        for suits in range(_SUIT_SETS):
            more_steps[number, suits] = steps[number, suits]
    return more_hands, more_steps


@kernel(allocates=True)
def _explore(
    dealer: int, free: int, player: int, bar: int, ranking: int
) -> tuple[Indices, Indices]:
    """Grow the dealer's hand from `free` cards, rank by rank, in every way that stays below `bar`.

    Partial hands are numbered from 1. It returns:

    steps (hands, 16): the hand that each set of suits of the next rank leads to, or 0 for none.
        After the twos all hands are one, whose number is len(steps).
    starts (14,): the hands about to receive rank r are starts[r + 1] up to starts[r].
    """
    category = category_of(strength3(player, ranking), ranking)
    hands = np.empty(_FIRST_ROOM, np.int64)
    memories = np.empty(_FIRST_ROOM, np.int64)
    steps = np.empty((_FIRST_ROOM, _SUIT_SETS), np.int32)
    starts = np.empty(ACE + 2, np.int32)
    steps[0] = 0
    hands[_FIRST_HAND] = dealer
    starts[ACE + 1] = _FIRST_HAND
    count = np.int64(_FIRST_HAND + 1)

    for rank in range(ACE, -1, -1):
        first = starts[rank + 1]
        starts[rank] = count
        most_new = _SUIT_SETS * (count - first)
        if count + most_new > len(hands):
            hands, steps = _enlarged(hands, steps, count, 2 * (count + most_new))
            memories = np.empty(len(hands), np.int64)  # only those of one rank are compared
        slots = np.zeros(1 << bit_length(most_new), np.int32)  # a hash from a memory to its hand
        runs = (
            _run_status(rank + 1, bar, ranking),
            _run_status(rank, bar, ranking),
            _run_status(np.int64(_WHEEL_TOP), bar, ranking),
        )
        absent = _ALL_SUITS ^ _suits(free, rank)
        for source in range(first, count):
            for suits in range(_SUIT_SETS):
                steps[source, suits] = 0
                hand = hands[source] | (_TWOS[suits] << rank)
                if (suits & absent) or strength3(hand, ranking) >= bar:
                    continue
                memory = _memory(hand, rank, player, category, runs, ranking) if rank else 0
                slot = _first_slot(slots, memory)
                while slots[slot] and memories[slots[slot]] != memory:
                    slot = _next_slot(slots, slot)
                if not slots[slot]:
                    slots[slot] = count
                    hands[count] = hand
                    memories[count] = memory
                    count += 1
                steps[source, suits] = slots[slot]
    return steps[: starts[0]], starts


@kernel(inline=True)
def _node(card: int, without: int, with_: int, nodes: Indices, count: int, slots: Indices) -> int:
    """Find a node through the hash `slots`, or write it at row `count` of `nodes`."""
    key = (np.int64(without) << 35) | (np.int64(with_) << 6) | card  # 29, 29 and 6 bits
    slot = _first_slot(slots, key)
    while slots[slot]:
        found = int(slots[slot])
        has_same_children = (nodes[found, WITHOUT] == without) & (nodes[found, WITH] == with_)
        if has_same_children and nodes[found, CARD] == card:
            return found
        slot = _next_slot(slots, slot)
    slots[slot] = count
    nodes[count, CARD] = card
    nodes[count, WITHOUT] = without
    nodes[count, WITH] = with_
    nodes[count, LARGEST] = max(nodes[without, LARGEST], nodes[with_, LARGEST] + 1)
    return count


@kernel(inline=True)
def _join(branches: Indices, rank: int, nodes: Indices, count: int, slots: Indices) -> int:
    """Join `branches` (16,), the node that follows each set of suits of a rank, into branches[0].

    Each suit in turn halves them. It returns the new number of nodes.
    """
    for suit in range(3, -1, -1):
        card = SUIT_BITS * suit + rank
        this_suit = 1 << suit
        for lower_suits in range(this_suit):
            with_ = branches[lower_suits | this_suit]
            if with_ != NO_SET:
                node = _node(card, branches[lower_suits], with_, nodes, count, slots)
                branches[lower_suits] = node
                count += node == count
    return count


@kernel(allocates=True)
def _fold(
    steps: Indices,
    starts: Indices,
    thirds: int,
    nodes: Indices,
    count: int,
    slots: Indices,
    roots: Indices,
) -> int:
    """Turn explored hands into nodes, from the twos up, and return the new number of nodes.

    steps, starts: from `_explore`.
    thirds: cards of one rank. Each is kept from the dealer in turn, and gets its root.
    nodes, roots: as in `Diagram`, with `count` nodes so far.
    slots: a hash from a node's card and children to the node, or 0.
    """
    node_of = np.zeros(len(steps) + 1, np.int32)  # by hand
    node_of[len(steps)] = EMPTY_SET
    branches = np.empty(_SUIT_SETS, np.int32)
    lowest = 0
    while thirds:
        third = trailing_zeros(thirds)
        for rank in range(lowest, ACE + 1):
            kept = _suits(1 << third, rank)
            for hand in range(starts[rank + 1], starts[rank]):
                for suits in range(_SUIT_SETS):
                    branches[suits] = NO_SET if suits & kept else node_of[steps[hand, suits]]
                count = _join(branches, rank, nodes, count, slots)
                node_of[hand] = branches[0]
        roots[third] = node_of[_FIRST_HAND]
        lowest = third % SUIT_BITS  # the next third changes no node below their rank
        thirds &= thirds - 1
    return count


class Way(NamedTuple):
    """One way to win, as a count of sets by position and a chance for each position.

    The empty set is at position 0, and each card moves a set on. Sets that pass the last chance are
    dropped. Each node has a row of cells, one for each position.
    """

    nodes: Indices  # as in Diagram
    roots: Indices
    rows: Integers  # (nodes + 1,): a node's cells run from rows[node] to rows[node + 1]
    outside: int  # how many positions a card outside the range moves a set on
    inside: int  # the same for a card inside it
    chances: Floats  # (positions + _WIDTH,): of one set at each position, and then zeros
    counts: Floats  # (cells,): of the sets. They are whole and below 2**53, so exact
    worth: Floats  # (cells,): what one more set in a cell would add to the range's chance

    def chance(self, asked: int, changes: Floats) -> float:
        """A range's chance of winning this way. `changes` gains what moving each card would do."""
        value = _price(self, asked, changes)
        self.worth.fill(0)
        _blocking(self, asked, changes, np.zeros(len(self.nodes), bool), np.zeros(BITS * _WIDTH))
        return value


def _way(diagram: Diagram, outside: int, inside: int, chances: list[float]) -> Way:
    rows = np.zeros(len(diagram.nodes) + 1, np.int64)
    _lay_out(diagram, outside, inside, len(chances), rows)
    margin = rows[0]
    counts, worth = np.zeros((2, rows[-1] + margin))
    return Way(*diagram, rows, outside, inside, np.array(chances + [0.0] * _WIDTH), counts, worth)


def ways_to_win(diagram: Diagram, unseen: int, short: int) -> list[Way]:
    """The ways that are possible with a dealer who is `short` of the minimum."""
    largest = int(diagram.nodes[diagram.roots, LARGEST].max())
    ways = []
    if largest > short:
        # Late: a set of m cards sits at m. A card of the range moves it past the end.
        chances = [(m > short) / (unseen * comb(unseen - 1, m)) for m in range(largest + 1)]
        ways.append(_way(diagram, outside=1, inside=len(chances), chances=chances))
    if largest >= short:
        # Early: a set of m cards, i of them in the range, sits at m (k + 1) + i. Only m = k wins.
        stride = short + 1
        too_small = [0.0] * (short * stride)
        chances = [1 / (comb(unseen, stride) * (i + 1)) for i in range(stride)]
        ways.append(_way(diagram, outside=stride, inside=stride + 1, chances=too_small + chances))
    return ways


@kernel
def _lay_out(diagram: Diagram, outside: int, inside: int, positions: int, rows: Integers) -> None:
    """Fill `Way.rows`: a node gets the positions that its sets can reach and a root can use."""
    nodes, roots = diagram

    # From the roots down, rows[node + 1] is at first the number of positions that a root can use.
    for root in roots:
        rows[root + 1] = positions
    for node in range(len(nodes) - 1, EMPTY_SET, -1):
        usable = rows[node + 1]
        without = nodes[node, WITHOUT]
        with_ = nodes[node, WITH]
        rows[without + 1] = max(rows[without + 1], usable)
        rows[with_ + 1] = max(rows[with_ + 1], usable - outside)

    longest_step = inside if inside < positions else outside
    rows[0] = 2 * (positions + _WIDTH)  # a margin, so that loads may overshoot
    for node in range(len(nodes)):
        reachable = nodes[node, LARGEST] * longest_step + 1
        length = min(rows[node + 1], reachable)
        vectors = (length + _WIDTH - 1) // _WIDTH
        rows[node + 1] = rows[node] + vectors * _WIDTH


@kernel(inline=True)
def _is_in(asked: int, card: int) -> int:
    return (asked >> card) & 1


@kernel(inline=True)
def _length(rows: Integers, node: int) -> int:
    return rows[node + 1] - rows[node]


@kernel(inline=True)
def _read(cells: Floats, rows: Integers, node: int, position: int) -> Any:
    """A vector of a node's row from `position`, with zeros outside the row."""
    start = rows[node] + position
    has_begun = load(_RAMP, _EDGE + position, _WIDTH)
    has_ended = load(_RAMP, _EDGE + (start - rows[node + 1]), _WIDTH)
    return load(cells, start, _WIDTH) * (has_begun - has_ended)


@kernel(inline=True)
def _add(cells: Floats, start: int, vector: Any) -> None:
    store(cells, start, load(cells, start, _WIDTH) + vector)


@kernel
def _price(way: Way, asked: int, changes: Floats) -> float:
    """Count each node's sets by position, and return the range's chance of winning.

    changes (BITS,): gains each card's own chance, or loses it if the card is in the range.
    """
    nodes, roots, rows, outside, inside, chances, counts, _ = way
    counts[rows[EMPTY_SET]] = 1.0
    for node in range(FIRST_BRANCH, len(nodes)):
        step = inside if _is_in(asked, nodes[node, CARD]) else outside
        for position in range(0, _length(rows, node), _WIDTH):
            moved = _read(counts, rows, nodes[node, WITH], position - step)
            unmoved = _read(counts, rows, nodes[node, WITHOUT], position)
            store(counts, rows[node] + position, unmoved + moved)

    value = 0.0
    for card, root in enumerate(roots):
        positions = _length(rows, root) if root else 0
        own = 0.0
        for position in range(positions):
            own += counts[rows[root] + position] * chances[position]
        if _is_in(asked, card):
            value += own
            changes[card] -= own
        else:
            changes[card] += own
    return value


@kernel
def _blocking(
    way: Way, asked: int, changes: Floats, reached: NDArray[np.bool_], gains: Floats
) -> None:
    """After `_price`, its derivative in reverse. `way.worth`, `reached` and `gains` start as zeros.

    changes (BITS,): gains what moving each card in or out does to the others' chances.
    reached (nodes,): marks the nodes under the roots of the range's cards.
    gains (BITS * _WIDTH,): gathers each card's change, as a vector.
    """
    nodes, roots, rows, outside, inside, chances, counts, worth = way
    for card, root in enumerate(roots):
        if _is_in(asked, card):
            reached[root] = True
            for position in range(_length(rows, root)):
                worth[rows[root] + position] += chances[position]

    for node in range(len(nodes) - 1, EMPTY_SET, -1):
        if not reached[node]:
            continue
        card = nodes[node, CARD]
        without = nodes[node, WITHOUT]
        with_ = nodes[node, WITH]
        reached[without] = True
        reached[with_] = True
        step = inside if _is_in(asked, card) else outside
        step_if_moved = outside if _is_in(asked, card) else inside
        for position in range(0, _length(rows, without), _WIDTH):
            _add(worth, rows[without] + position, _read(worth, rows, node, position))
        for position in range(0, _length(rows, with_), _WIDTH):
            now = _read(worth, rows, node, position + step)
            if_moved = _read(worth, rows, node, position + step_if_moved)
            cell = rows[with_] + position
            _add(worth, cell, now)
            _add(gains, card * _WIDTH, (if_moved - now) * load(counts, cell, _WIDTH))

    for card in range(BITS):
        changes[card] += total(load(gains, card * _WIDTH, _WIDTH))
