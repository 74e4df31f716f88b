"""Kernels that give the strength of the best three or five of any number of cards.

A hand's *category* is its kind, and its *base score* is that kind's place in the order, from 1. Its
*strength* is an integer that orders all hands: the base score, and below that a tie-break.

A *ranking* is one integer. Its lowest four bits say which evaluator and which place of A-2-3 apply.
Above them, each category has four bits: its usual base score XOR its score here.

No evaluator lists a subset. A mask splits into four *lanes*, the 13 ranks held in each suit, and
pairs, runs and flushes are ANDs and shifts of the lanes. Each category that the cards make is a
contender, and the one that `ranking` scores highest is the hand. `strengths3` and `strengths5` rank
a vector of hands. For one hand of three, `strength3` looks its lanes up, which is quicker.

The tie-break of three cards is the ranks as bits for a high card or a flush, the pair and then the
kicker (4 bits each) for a pair, the rank for three of a kind, and as in WHEELS for a straight.
That of five cards is the ranks that make the category and then the kickers, as 13 bits each.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import Kernel, bit_length, kernel
from rangerlab._compiled.compiler import REGISTER_BITS
from rangerlab._compiled.vectors import (
    convert,
    fill,
    halves,
    larger,
    load,
    popcount,
    reverse_bits,
    set_lanes,
    store,
    total,
    where,
)
from rangerlab.deck.masks import ACE, LANE, Masks


class ThreeCardScores(NamedTuple):
    """The usual base scores, which are those of teen patti."""

    high_card: int = 1
    one_pair: int = 2
    flush: int = 3
    straight: int = 4
    straight_flush: int = 5
    three_of_a_kind: int = 6


class FiveCardScores(NamedTuple):
    """The usual base scores, which are those of poker."""

    high_card: int = 1
    one_pair: int = 2
    two_pair: int = 3
    three_of_a_kind: int = 4
    straight: int = 5
    flush: int = 6
    full_house: int = 7
    four_of_a_kind: int = 8
    straight_flush: int = 9
    royal_flush: int = 10


THREE = ThreeCardScores()
FIVE = FiveCardScores()

# The choices of `Rules.wheel`: where A-2-3 ranks among three-card straights, or 0 if it is none.
# Any other straight counts twice its top rank, so 4-3-2 is 4, K-Q-J is 22 and A-K-Q is 24.
WHEELS = {"second": 23, "top": 25, "low": 1, "none": 0}

# The lowest bits of a ranking are a position in WHEELS for three cards, or this for five.
FIVE_CARDS = len(WHEELS)
_WHEEL_PLACES = tuple(WHEELS.values())
_WITHOUT_WHEEL = sum(1 << row for row, place in enumerate(_WHEEL_PLACES) if not place)

# The bits of a strength's tie-break.
THREE_SHIFT = 13
FIVE_SHIFT = 26


def _names(scores: ThreeCardScores | FiveCardScores) -> tuple[str, ...]:
    return tuple(field.replace("_", " ") for field in scores._fields)


CATEGORIES = {3: _names(THREE), 5: _names(FIVE)}
"""By hand size, the names of the categories in their usual order, from the weakest up."""


def ranking_number(size: int, wheel: str, hand_order: tuple[str, ...]) -> int:
    """A ranking, from choices that have been checked."""
    number = FIVE_CARDS if size == 5 else list(WHEELS).index(wheel)
    for usual, category in enumerate(CATEGORIES[size], 1):
        score = hand_order.index(category) + 1
        number |= (usual ^ score) << (4 * usual + 4)
    return number


@kernel(inline=True)
def base_score(usual: int, ranking: int) -> int:
    """A category's base score under a ranking, as in `base_score(THREE.flush, ranking)`."""
    return usual ^ ((ranking >> (4 * usual + 4)) & 15)


@kernel(inline=True)
def in_usual_order(ranking: int) -> int:
    """The same ranking, with each category at its usual score."""
    return ranking & 15


@kernel(inline=True)
def size_of(ranking: int) -> int:
    """How many cards make a hand."""
    return 5 if in_usual_order(ranking) == FIVE_CARDS else 3


@kernel(inline=True)
def low_ace_runs(ranking: int) -> bool:
    """Whether an ace can also stand below the two in a straight."""
    return ((_WITHOUT_WHEEL >> in_usual_order(ranking)) & 1) == 0


@kernel(inline=True)
def category_of(strength: int, ranking: int) -> int:
    """The base score of a strength."""
    return strength >> (FIVE_SHIFT if size_of(ranking) == 5 else THREE_SHIFT)


@kernel(inline=True)
def floor_of(category: int, ranking: int) -> int:
    """A strength that the hands of a base score reach, and no weaker hand does."""
    return category << (FIVE_SHIFT if size_of(ranking) == 5 else THREE_SHIFT)


Strengths = NDArray[np.uint32]

WIDTH = REGISTER_BITS // 8  # hands ranked side by side


@kernel(inline=True)
def strength(hand: int, ranking: int) -> int:
    """The strength of one hand."""
    return strength5(hand, ranking) if size_of(ranking) == 5 else strength3(hand, ranking)


@kernel(inline=True)
def lanes_of(hand: int) -> tuple[int, int, int, int]:
    """The ranks held in clubs, diamonds, hearts and spades, as 13 bits each."""
    return hand & LANE, (hand >> 16) & LANE, (hand >> 32) & LANE, (hand >> 48) & LANE


@kernel(inline=True)
def ranks_by_count(clubs: Any, diamonds: Any, hearts: Any, spades: Any) -> tuple[Any, ...]:
    """The ranks held at least once, twice, three times and four times. Lanes may be vectors."""
    one_minor = clubs | diamonds
    both_minors = clubs & diamonds
    one_major = hearts | spades
    both_majors = hearts & spades
    held = one_minor | one_major
    pairs = both_minors | both_majors | (one_minor & one_major)
    trips = (both_minors & one_major) | (both_majors & one_minor)
    quads = both_minors & both_majors
    return held, pairs, trips, quads


def _three_card_lookups() -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """By wheel and then by set of ranks: its usual strength in one suit, and in any."""
    ranks = np.arange(LANE + 1)
    top_three = ranks
    for _ in range(10):
        without_lowest = top_three & (top_three - 1)
        top_three = np.where(np.bitwise_count(top_three) > 3, without_lowest, top_three)

    best_run = np.zeros_like(ranks)
    for top in range(2, 13):
        run = 0b111 << (top - 2)
        best_run[(ranks & run) == run] = 2 * top
    wheel = (1 << ACE) | 0b11
    runs = np.maximum(best_run, np.outer(_WHEEL_PLACES, (ranks & wheel) == wheel))

    def made(category: int, holds: Any, tie_break: Any) -> Any:
        return np.where(holds, (category << THREE_SHIFT) | tie_break, 0)

    flush = made(THREE.flush, np.bitwise_count(ranks) >= 3, top_three)
    suited = np.maximum(flush, made(THREE.straight_flush, runs, runs))
    plain = np.maximum(made(THREE.high_card, True, top_three), made(THREE.straight, runs, runs))
    return suited.astype(np.uint16).ravel(), plain.astype(np.uint16).ravel()


_SUITED, _PLAIN = _three_card_lookups()


@kernel(inline=True)
def strength3(hand: int, ranking: int) -> int:
    """The strength of a hand's best three cards."""
    clubs, diamonds, hearts, spades = lanes_of(np.int64(hand))
    held, pairs, trips, _ = ranks_by_count(clubs, diamonds, hearts, spades)

    # Ranks count from 1 here, so that 0 is none.
    pair = bit_length(pairs)
    pair_bit = (1 << pair) >> 1
    kicker = bit_length(held ^ pair_bit)
    as_pair = (base_score(THREE.one_pair, ranking) << THREE_SHIFT) | (pair << 4) | kicker
    as_trips = (base_score(THREE.three_of_a_kind, ranking) << THREE_SHIFT) | bit_length(trips)
    of_a_kind = max(as_pair * (pairs > 0), as_trips * (trips > 0))

    row = in_usual_order(ranking) << 13
    minors = max(_SUITED[np.uint32(row | clubs)], _SUITED[np.uint32(row | diamonds)])
    majors = max(_SUITED[np.uint32(row | hearts)], _SUITED[np.uint32(row | spades)])
    suited = np.int64(max(minors, majors))
    plain = np.int64(_PLAIN[np.uint32(row | held)])
    if ranking != in_usual_order(ranking):
        suited = _rescored(suited, ranking)
        plain = _rescored(plain, ranking)
    return int(max(of_a_kind, suited, plain))


@kernel(inline=True)
def _rescored(usual: int, ranking: int) -> int:
    """A three-card strength from the look-ups, with its base score under a ranking."""
    return (base_score(usual >> THREE_SHIFT, ranking) << THREE_SHIFT) | (usual & LANE)


@kernel(inline=True)
def strengths3(lanes: Any, ranking: int) -> Any:
    """The three-card strengths (uint32) of many hands, from their four lanes as vectors."""
    held, pairs, trips, _ = ranks_by_count(*lanes)
    none = flush = suited_run = held ^ held
    for lane in lanes:
        flush = larger(flush, where(_without_lowest(_without_lowest(lane)), lane, 0))
        suited_run |= _runs_of_three(lane, ranking)
    run = _runs_of_three(held, ranking)

    best = (none + THREE.high_card, none, held)
    best = _better(best, pairs, base_score(THREE.one_pair, ranking), pairs, held)
    best = _better(best, flush, base_score(THREE.flush, ranking), none, flush)
    best = _better(best, run, base_score(THREE.straight, ranking), none, run)
    best = _better(best, suited_run, base_score(THREE.straight_flush, ranking), none, suited_run)
    best = _better(best, trips, base_score(THREE.three_of_a_kind, ranking), trips, none)
    category, main, kickers = best
    tie_break = _tie_break(category, main, kickers, ranking)
    return convert((category << THREE_SHIFT) | tie_break, np.uint32)


@kernel(inline=True)
def _runs_of_three(ranks: Any, ranking: int) -> Any:
    """A bit for each run, one place above its top rank. Bit 2 is A-2-3."""
    line = (ranks << 1) | ((ranks >> ACE) & np.uint16(low_ace_runs(ranking)))
    return line & (line << 1) & (line << 2)


@kernel(inline=True)
def _tie_break(category: Any, main: Any, kickers: Any, ranking: int) -> Any:
    """That of three cards, from the best contender. A straight's kickers are its runs."""
    # With the bits reversed the highest rank is the lowest bit, which is cheap to pick off.
    mains = reverse_bits(main)
    others = reverse_bits(kickers)
    others ^= others & mains & (0 - mains)
    rank = popcount(mains | (0 - mains))  # counted from 1
    kicker = popcount(others | (0 - others))
    top_three = others ^ _without_lowest(_without_lowest(_without_lowest(others)))
    as_set = where(kickers, (rank << 4) | kicker, rank)
    tie_break = where(main, as_set, reverse_bits(top_three))

    wheel = where(kickers & 0b100, _WHEEL_PLACES[in_usual_order(ranking)], 0)
    as_run = larger(wheel, where(kickers >> 3, 2 * (kicker - 2), 0))
    tie_break = where(category ^ base_score(THREE.straight, ranking), tie_break, as_run)
    return where(category ^ base_score(THREE.straight_flush, ranking), tie_break, as_run)


@kernel
def strength5(hand: int, ranking: int) -> np.int64:
    """The strength of a hand's best five cards."""
    return np.int64(total(strengths5(_vector_lanes(fill(np.int64(hand), 1)), ranking)))


@kernel(inline=True)
def strengths5(lanes: Any, ranking: int) -> Any:
    """The five-card strengths (uint32) of many hands, from their four lanes as vectors."""
    if ranking == FIVE_CARDS:  # a quicker copy, in which the scores are constants
        return _strengths5(lanes, FIVE_CARDS)
    return _strengths5(lanes, ranking)


@kernel(inline=True)
def _strengths5(lanes: Any, ranking: int) -> Any:
    clubs, diamonds, hearts, spades = lanes
    held, pairs, trips, quads = ranks_by_count(*lanes)
    two_pair = _without_lowest(pairs)
    full_house = where(trips, two_pair, 0)
    flushes = _flush(clubs), _flush(diamonds), _flush(hearts), _flush(spades)
    flush = larger(larger(flushes[0], flushes[1]), larger(flushes[2], flushes[3]))
    run = _runs(held)
    none = held ^ held

    # Each contender: where it is made, its category, its main ranks, and its kickers' ranks.
    best = (none + FIVE.high_card, none, held)
    best = _better(best, pairs, base_score(FIVE.one_pair, ranking), pairs, held)
    best = _better(best, two_pair, base_score(FIVE.two_pair, ranking), pairs, held)
    best = _better(best, trips, base_score(FIVE.three_of_a_kind, ranking), trips, held)
    best = _better(best, run, base_score(FIVE.straight, ranking), run, none)
    best = _better(best, flush, base_score(FIVE.flush, ranking), none, flush)
    best = _better(best, full_house, base_score(FIVE.full_house, ranking), trips, pairs)
    best = _better(best, quads, base_score(FIVE.four_of_a_kind, ranking), quads, held)
    if set_lanes(_runs(flushes[0] | flushes[1] | flushes[2] | flushes[3])):  # rare in small hands
        suited_run = _runs(clubs) | _runs(diamonds) | _runs(hearts) | _runs(spades)
        best = _better(best, suited_run, base_score(FIVE.straight_flush, ranking), suited_run, none)
        best = _better(
            best, suited_run >> 9, base_score(FIVE.royal_flush, ranking), suited_run, none
        )
    category, main, kickers = best

    main, kickers = _ranks_that_play(category, main, kickers, ranking)
    high_half = (category << (FIVE_SHIFT - 16)) | (main >> 3)
    low_half = (main << 13) | kickers
    return (convert(high_half, np.uint32) << 16) | convert(low_half, np.uint32)


@kernel(inline=True)
def _vector_lanes(hands: Any) -> Any:
    """`lanes_of` for a vector of masks, as four vectors of 16 bits."""
    minors, majors = halves(hands)
    return halves(minors) + halves(majors)


@kernel(inline=True)
def _without_lowest(bits: Any) -> Any:
    return bits & (bits - 1)


@kernel(inline=True)
def _flush(lane: Any) -> Any:
    return lane & (popcount(lane) > 4)


@kernel(inline=True)
def _runs(ranks: Any) -> Any:
    """A bit for each run of five, higher for a higher run. Bit 9 is ten to ace."""
    line = (ranks << 1) | (ranks >> ACE)  # with the ace at both ends
    twos = line & (line >> 1)
    fours = twos & (twos >> 2)
    return fours & (line >> 4)


@kernel(inline=True)
def _better(best: Any, made: Any, category: Any, main: Any, kickers: Any) -> tuple[Any, Any, Any]:
    """`best`, with a contender in its place wherever that is made and ranks higher."""
    wins = where(made, category, 0) > best[0]
    return where(wins, category, best[0]), where(wins, main, best[1]), where(wins, kickers, best[2])


@kernel(inline=True)
def _ranks_that_play(category: Any, main: Any, kickers: Any, ranking: int) -> tuple[Any, Any]:
    """The highest main rank (two for two pair), and the highest other ranks that make up five."""
    main = reverse_bits(main)
    spare = _without_lowest(main)
    main ^= where(category ^ base_score(FIVE.two_pair, ranking), spare, _without_lowest(spare))

    kickers = reverse_bits(kickers)
    kickers ^= kickers & main
    after_one = _without_lowest(kickers)
    after_two = _without_lowest(after_one)
    after_three = _without_lowest(after_two)
    after_five = _without_lowest(_without_lowest(after_three))
    unused = where(main, after_one, after_five)
    unused = where(category ^ base_score(FIVE.one_pair, ranking), unused, after_three)
    unused = where(category ^ base_score(FIVE.three_of_a_kind, ranking), unused, after_two)
    return reverse_bits(main), reverse_bits(kickers ^ unused)


@kernel
def rank_threes(masks: Masks, ranking: int, out: Strengths) -> bool:
    """`_rank` for three cards."""
    return _rank(strengths3, masks, ranking, out)


@kernel
def rank_fives(masks: Masks, ranking: int, out: Strengths) -> bool:
    """`_rank` for five cards."""
    return _rank(strengths5, masks, ranking, out)


@kernel(inline=True)
def _rank(evaluator: Kernel, masks: Masks, ranking: int, out: Strengths) -> bool:
    """Fill `out` with the strengths of WIDTH masks or more. Returns whether any bit is no card."""
    every_rank = fill(np.uint16(0), WIDTH)
    for start in range(0, len(masks), WIDTH):
        first = min(start, len(masks) - WIDTH)  # the last vector overlaps the one before
        lanes = _vector_lanes(load(masks, first, WIDTH))
        every_rank |= (lanes[0] | lanes[1]) | (lanes[2] | lanes[3])
        store(out, first, evaluator(lanes, ranking))
    return set_lanes(every_rank & ~LANE) != 0


@kernel(inline=True)
def leading_rank(ranked: Any, ranking: int) -> Any:
    """The rank that first decides between hands of a strength's category: 1 to 13, or 0 if none.

    `ranked` may be a vector.
    """
    last_field = ranked & LANE
    main = (ranked >> 13) & LANE if size_of(ranking) == 5 else last_field
    up_to_top = where(main, main, last_field)
    for shift in 1, 2, 4, 8:
        up_to_top |= up_to_top >> shift
    rank = popcount(up_to_top)
    if size_of(ranking) == 3:
        category = ranked >> THREE_SHIFT
        top_of_run = (last_field + 1) >> 1
        rank = where(category ^ base_score(THREE.one_pair, ranking), rank, last_field >> 4)
        rank = where(category ^ base_score(THREE.three_of_a_kind, ranking), rank, last_field)
        rank = where(category ^ base_score(THREE.straight, ranking), rank, top_of_run)
        rank = where(category ^ base_score(THREE.straight_flush, ranking), rank, top_of_run)
    return rank
