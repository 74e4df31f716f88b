"""What the network sees: small whole numbers about the state, each rank, each suit and each card.

Every value of every feature has a row in the weights. The *rival* is the hand that gets the misses.

Saved Experts depend on FEATURES, so never change, move or drop one. To add one, put it at the end,
compute it under `describe`, and add a new format to FEATURES_BY_FORMAT. An Expert of an older
format has zeros in the new rows, and so plays as it did.
"""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import as_python, bit_length, kernel, popcount, trailing_zeros
from rangerlab._compiled.vectors import convert, fill, load, set_lanes, smaller, store, total, where
from rangerlab.deck.masks import ACE, BITS, LANE, SUIT_BITS
from rangerlab.game.moves import Hands, seats_at, unseen_cards
from rangerlab.game.rules import Spec
from rangerlab.hands.evaluators import (
    WIDTH,
    category_of,
    floor_of,
    lanes_of,
    leading_rank,
    low_ace_runs,
    ranks_by_count,
    size_of,
    strength,
    strengths3,
    strengths5,
)
from rangerlab.hands.outs import held_ranks, paired_ranks, ranks_away

# What a feature is about. The first two are the *sides*.
GROUPS = MOVER, RIVAL, CONTEST, RANK, SUIT, CARD = range(6)


class Feature(NamedTuple):
    """One input of the network. A value too large for its `size` counts as the largest."""

    group: int
    name: str
    size: int  # how many values it has
    meaning: str


def _of_a_hand(side: int) -> list[Feature]:
    return [
        Feature(side, "cards", 16, "cards held: exact up to 12, and then in threes"),
        Feature(side, "level", 140, "the hand's category and leading rank"),
        Feature(side, "ranks", 10, "distinct ranks held"),
        Feature(side, "top_rank", 14, "the highest rank held, or none"),
        Feature(side, "second_rank", 14, "the next highest"),
        Feature(side, "longest_suit", 6, "cards in the longest suit"),
        Feature(side, "second_suit", 6, "cards in the next longest"),
        Feature(side, "pairs", 5, "ranks held twice or more"),
        Feature(side, "outs_1", 10, "outs to at least a pair, or with five cards two pair"),
        Feature(side, "outs_2", 10, "outs to at least one category above that"),
        Feature(side, "outs_3", 10, "outs to at least two categories above it"),
        Feature(side, "outs_4", 10, "outs to at least three categories above it"),
        Feature(side, "outs_5", 10, "outs to at least four categories above it"),
    ]


FEATURES = [
    *_of_a_hand(MOVER),
    *_of_a_hand(RIVAL),
    Feature(CONTEST, "mover_outs", 32, "cards that leave the mover ahead of all; if it is now"),
    Feature(CONTEST, "rival_outs", 32, "cards that leave the rival not behind; if it is behind"),
    Feature(CONTEST, "ranks_above", 6, "the rival's ranks above the mover's leading rank"),
    Feature(CONTEST, "pairs_above", 4, "the rival's pairs above that rank"),
    Feature(CONTEST, "other_seats", 20, "their best category; if the mover is ahead of them"),
    Feature(RANK, "mover_copies", 39, "which rank it is; the mover's copies, up to 2"),
    Feature(RANK, "rival_copies", 39, "which rank it is; the rival's copies, up to 2"),
    Feature(RANK, "both_copies", 16, "the mover's copies and the rival's, each up to 3"),
    Feature(RANK, "unseen", 5, "copies still in the deck"),
    Feature(RANK, "mover_run", 60, "ranks that a straight through it still needs; their copies"),
    Feature(RANK, "rival_run", 60, "the same for the rival"),
    Feature(RANK, "rival_above", 24, "the rival's higher pairs, up to 3; higher ranks, up to 5"),
    Feature(RANK, "mover_above", 4, "the mover's higher ranks"),
    Feature(SUIT, "lengths", 36, "the mover's cards and the rival's, each up to 5"),
    Feature(SUIT, "unseen", 14, "cards still in the deck"),
    Feature(SUIT, "mover_top", 14, "the mover's highest rank, or none"),
    Feature(SUIT, "rival_top", 14, "the rival's highest rank, or none"),
    Feature(CARD, "level_if_taken", 140, "the mover's level with this card"),
    Feature(CARD, "level_if_skipped", 140, "the rival's level with this card"),
    Feature(CARD, "threats_if_taken", 32, "the rival's outs after it; if the mover leads all"),
    Feature(CARD, "outs_if_skipped", 32, "the mover's outs after it; if the mover is not ahead"),
    Feature(CARD, "suited_near", 64, "straight flush prospects: the mover's and the rival's"),
]
FEATURES_BY_FORMAT = dict.fromkeys([1, 2, 3], FEATURES[:48])


def rows_for(features: list[Feature]) -> int:
    """How many rows of the weights some features take."""
    return sum(feature.size for feature in features)


def _lay_out() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By group and then by place within it: each feature's first row, and its largest value."""
    first_rows, largest = np.zeros((2, len(GROUPS), len(FEATURES)), np.int64)
    for number, feature in enumerate(FEATURES):
        place = _names(feature.group).index(feature.name)
        first_rows[feature.group, place] = rows_for(FEATURES[:number])
        largest[feature.group, place] = feature.size - 1
    return first_rows, largest


def _names(group: int) -> list[str]:
    return [feature.name for feature in FEATURES if feature.group == group]


def _values(name: str, group: int) -> Any:
    """A tuple type with a field for each feature of a group, so a kernel must give all by name."""
    return namedtuple(name, _names(group))


HandValues = _values("HandValues", MOVER)
ContestValues = _values("ContestValues", CONTEST)
RankValues = _values("RankValues", RANK)
SuitValues = _values("SuitValues", SUIT)
CardValues = _values("CardValues", CARD)

ROWS = rows_for(FEATURES)
FIRST_ROWS, LARGEST_VALUES = _lay_out()


# `Sheet.rows` has a column for each card, and then for each rank, each suit and the state.
RANKS_AT = BITS
SUITS_AT = RANKS_AT + SUIT_BITS
STATE_AT = SUITS_AT + 4
COLUMNS = STATE_AT + 1
_PER_HAND = len(HandValues._fields)
PER_STATE = 2 * _PER_HAND + len(ContestValues._fields)
PER_RANK = len(RankValues._fields)
PER_SUIT = len(SuitValues._fields)
PER_CARD = len(CardValues._fields)

_CARD_BITS = (np.uint64(1) << np.arange(BITS, dtype=np.uint64)).astype(np.int64)
_RANKS = np.arange(SUIT_BITS, dtype=np.uint16)
_RANK_BITS = _CARD_BITS[:SUIT_BITS].astype(np.uint16)
_HIGHER_RANKS = -(2 * _RANK_BITS)
_CARD_LANES = np.array(as_python(lanes_of)(_CARD_BITS), np.uint16)  # [suit, bit]
_EXACT_CARDS = 12  # a longer hand is counted in threes
_NO_RUN = 5  # more ranks than any straight can need
_MOST_EASE = 11
_BUCKET_STARTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 30)  # of a number of outs
_BUCKET_COUNT = len(_BUCKET_STARTS) + 1
_NEAR = np.zeros((5, SUIT_BITS), np.uint16)  # [gap, rank]: the other ranks within that gap
for _gap in range(1, 5):
    _NEAR[_gap] = _NEAR[_gap - 1] | as_python(ranks_away)(_RANK_BITS, _gap)


class Sheet(NamedTuple):
    """Scratch space for one state. A card's column is its bit."""

    rows: NDArray[np.uint16]  # the result: a row of the weights, by feature and by column
    after: NDArray[np.int32]  # (2, BITS): a side's strength with each card added
    above: NDArray[np.int32]  # (2, BITS): how many of the other side's cards would top that


def new_sheet() -> Sheet:
    """An empty sheet."""
    return Sheet(
        rows=np.zeros((len(FEATURES), COLUMNS), np.uint16),
        after=np.zeros((2, BITS), np.int32),
        above=np.zeros((2, BITS), np.int32),
    )


@kernel
def describe(hands: Hands, turn: int, spec: Spec, sheet: Sheet) -> int:
    """Fill `sheet.rows` for a state, and return its unseen cards."""
    seat, rival_seat = seats_at(turn, spec)
    mover = hands[seat]
    rival = hands[rival_seat]
    unseen = unseen_cards(hands, spec)
    mine = strength(mover, spec.ranking)
    theirs = strength(rival, spec.ranking)
    others = 0
    for other in range(spec.players):
        if other not in (seat, rival_seat):
            others = max(others, strength(hands[other], spec.ranking))

    _look_ahead(sheet, MOVER, mover, unseen, spec)
    _look_ahead(sheet, RIVAL, rival, unseen, spec)
    if_taken = load(sheet.after, BITS * MOVER, BITS)
    if_skipped = load(sheet.after, BITS * RIVAL, BITS)
    # A tie counts against the mover. A card that cannot top a hand now cannot once it has grown.
    threats = set_lanes(if_skipped > mine - 1)
    outs = set_lanes(if_taken > theirs)
    store(sheet.above, BITS * MOVER, count_above(sheet.after[RIVAL], threats, if_taken - 1))
    store(sheet.above, BITS * RIVAL, count_above(sheet.after[MOVER], outs, if_skipped))

    _describe_hand(sheet, MOVER, mover, mine, spec.ranking)
    _describe_hand(sheet, RIVAL, rival, theirs, spec.ranking)
    _describe_contest(sheet, rival, mine, theirs, others, spec.ranking)
    _describe_ranks(sheet, mover, rival, unseen, spec)
    _describe_suits(sheet, mover, rival, unseen)
    _describe_cards(sheet, mover, rival, mine, max(theirs, others), spec)
    return unseen


# A feature with two parts is the first part times the number of values of the second, plus that.


@kernel
def _describe_hand(sheet: Sheet, side: int, hand: int, ranked: int, ranking: int) -> None:
    count = popcount(hand)
    ranks = held_ranks(hand)
    top_bit = (1 << bit_length(ranks)) >> 1
    longest = 0
    second = 0
    for lane in lanes_of(hand):
        second = max(second, min(longest, popcount(lane)))
        longest = max(longest, popcount(lane))
    first_goal = 3 if size_of(ranking) == 5 else 2  # a category
    values = HandValues(
        cards=min(count, _EXACT_CARDS) + max(count - _EXACT_CARDS, 0) // 3,
        level=_level(ranked, ranking),
        ranks=popcount(ranks),
        top_rank=bit_length(ranks),
        second_rank=bit_length(ranks ^ top_bit),
        longest_suit=longest,
        second_suit=second,
        pairs=popcount(paired_ranks(hand)),
        outs_1=_outs_to(sheet, side, first_goal, ranking),
        outs_2=_outs_to(sheet, side, first_goal + 1, ranking),
        outs_3=_outs_to(sheet, side, first_goal + 2, ranking),
        outs_4=_outs_to(sheet, side, first_goal + 3, ranking),
        outs_5=_outs_to(sheet, side, first_goal + 4, ranking),
    )
    _write(sheet, STATE_AT, side, values, side * _PER_HAND)


@kernel(inline=True)
def _describe_contest(
    sheet: Sheet, rival: int, mine: int, theirs: int, others: int, ranking: int
) -> None:
    """`mine`, `theirs` and `others` are strengths. `others` is 0 if there are no other seats."""
    bar = max(theirs, others)
    leading = leading_rank(mine, ranking)
    other_seats = 10 * (mine > others) + category_of(others, ranking) - 1
    values = ContestValues(
        mover_outs=_BUCKET_COUNT * (mine > bar) + _bucket(_cards_over(sheet, MOVER, bar)),
        rival_outs=_BUCKET_COUNT * (mine > theirs) + _bucket(_cards_over(sheet, RIVAL, mine - 1)),
        ranks_above=popcount(held_ranks(rival) >> leading),
        pairs_above=popcount(paired_ranks(rival) >> leading),
        other_seats=other_seats if others else 0,
    )
    _write(sheet, STATE_AT, CONTEST, values, 2 * _PER_HAND)


@kernel(inline=True)
def _describe_ranks(sheet: Sheet, mover: int, rival: int, unseen: int, spec: Spec) -> None:
    """All at once, in vectors by rank."""
    rank = load(_RANKS, 0, SUIT_BITS)
    higher = load(_HIGHER_RANKS, 0, SUIT_BITS)
    mover_copies = _copies(mover)
    rival_copies = _copies(rival)
    higher_pairs = popcount(higher & paired_ranks(rival))
    higher_ranks = popcount(higher & held_ranks(rival))
    values = RankValues(
        mover_copies=13 * smaller(mover_copies, 2) + rank,
        rival_copies=13 * smaller(rival_copies, 2) + rank,
        both_copies=4 * smaller(mover_copies, 3) + smaller(rival_copies, 3),
        unseen=_copies(unseen),
        mover_run=_run_prospects(mover, unseen, spec),
        rival_run=_run_prospects(rival, unseen, spec),
        rival_above=6 * smaller(higher_pairs, 3) + smaller(higher_ranks, 5),
        mover_above=popcount(higher & held_ranks(mover)),
    )
    _write_across(sheet, RANKS_AT, RANK, values)


@kernel(inline=True)
def _copies(cards: int) -> Any:
    ranks = load(_RANK_BITS, 0, SUIT_BITS)
    copies = ranks ^ ranks
    for lane in lanes_of(cards):
        copies += where(ranks & lane, 1, 0)
    return copies


@kernel(inline=True)
def _describe_suits(sheet: Sheet, mover: int, rival: int, unseen: int) -> None:
    for suit in range(4):
        mover_lane = lanes_of(mover)[suit]
        rival_lane = lanes_of(rival)[suit]
        values = SuitValues(
            lengths=6 * min(popcount(mover_lane), 5) + min(popcount(rival_lane), 5),
            unseen=popcount(lanes_of(unseen)[suit]),
            mover_top=bit_length(mover_lane),
            rival_top=bit_length(rival_lane),
        )
        _write(sheet, SUITS_AT + suit, SUIT, values, 0)


@kernel(inline=True)
def _describe_cards(sheet: Sheet, mover: int, rival: int, mine: int, bar: int, spec: Spec) -> None:
    """A suit at a time. `mine` is the mover's strength, and `bar` the best of any other hand."""
    for first in range(0, BITS, SUIT_BITS):
        taken = load(sheet.after, BITS * MOVER + first, SUIT_BITS)
        skipped = load(sheet.after, BITS * RIVAL + first, SUIT_BITS)
        threats = convert(load(sheet.above, BITS * MOVER + first, SUIT_BITS), np.uint16)
        outs = convert(load(sheet.above, BITS * RIVAL + first, SUIT_BITS), np.uint16)
        leads = convert(taken > bar, np.uint16)
        trails = convert(skipped > mine - 1, np.uint16)
        values = CardValues(
            level_if_taken=convert(_level(taken, spec.ranking), np.uint16),
            level_if_skipped=convert(_level(skipped, spec.ranking), np.uint16),
            threats_if_taken=(_BUCKET_COUNT & leads) + _bucket(threats),
            outs_if_skipped=(_BUCKET_COUNT & trails) + _bucket(outs),
            suited_near=8 * _suited_near(mover >> first, spec) + _suited_near(rival >> first, spec),
        )
        _write_across(sheet, first, CARD, values)


@kernel(inline=True)
def _write_across(sheet: Sheet, column: int, group: int, values: tuple[Any, ...]) -> None:
    """`_write` for vectors, which fill the columns from `column` on."""
    for place, value in enumerate(values):
        rows = FIRST_ROWS[group, place] + smaller(value, LARGEST_VALUES[group, place])
        store(sheet.rows, place * COLUMNS + column, rows)


@kernel(inline=True)
def _write(sheet: Sheet, column: int, group: int, values: tuple[int, ...], first: int) -> None:
    """Put the rows that a group's values select down a column of `sheet.rows`, from `first`."""
    for place, value in enumerate(values):
        row = FIRST_ROWS[group, place] + min(value, LARGEST_VALUES[group, place])
        sheet.rows.flat[(first + place) * COLUMNS + column] = row


@kernel(inline=True)
def _level(ranked: Any, ranking: int) -> Any:
    """A strength cut down to its category, from 0, and its leading rank, from 0 for none to 13."""
    return 14 * (category_of(ranked, ranking) - 1) + leading_rank(ranked, ranking)


@kernel(inline=True)
def _bucket(outs: Any) -> Any:
    bucket = outs ^ outs
    for start in _BUCKET_STARTS:
        bucket += (outs > start - 1) & 1
    return bucket


@kernel(inline=True)
def _cards_over(sheet: Sheet, side: int, bar: int) -> int:
    """How many unseen cards would leave a side's strength over `bar`."""
    return -total(load(sheet.after, BITS * side, BITS) > bar)  # true is -1


@kernel
def _outs_to(sheet: Sheet, side: int, category: int, ranking: int) -> int:
    """The cards that give a side at least a category: exact up to 5, and then in twos."""
    count = _cards_over(sheet, side, floor_of(category, ranking) - 1)
    return min(count, (count + 5) // 2)


@kernel(inline=True)
def rank_of(bit: int) -> int:
    """The rank of the card at a bit of a mask."""
    return bit & (SUIT_BITS - 1)


@kernel(inline=True)
def suit_of(bit: int) -> int:
    """The suit of the card at a bit of a mask."""
    return bit >> 4


@kernel(inline=True)
def _suited_near(lane: int, spec: Spec) -> Any:
    """Straight flush prospects by rank, 0 to 7: a suit's cards in reach, and if one touches."""
    in_reach = popcount(load(_NEAR, SUIT_BITS * (spec.hand_size - 1), SUIT_BITS) & lane)
    touches = load(_NEAR, SUIT_BITS, SUIT_BITS) & lane
    return 2 * smaller(in_reach, 3) + where(touches, 1, 0)


@kernel
def count_above(values: NDArray[np.int32], cards: int, bars: Any) -> Any:
    """For each of a vector of `bars`, how many `cards` top it in `values` (BITS,)."""
    counts = bars ^ bars
    while cards:
        counts -= values[trailing_zeros(cards)] > bars  # true is -1
        cards &= cards - 1
    return counts


@kernel
def _look_ahead(sheet: Sheet, side: int, hand: int, unseen: int, spec: Spec) -> None:
    """Fill one side's `after`."""
    held = lanes_of(hand)
    left = lanes_of(unseen)
    for first in range(0, BITS, WIDTH):
        clubs = load(_CARD_LANES, first, WIDTH) & left[0]
        diamonds = load(_CARD_LANES, BITS + first, WIDTH) & left[1]
        hearts = load(_CARD_LANES, 2 * BITS + first, WIDTH) & left[2]
        spades = load(_CARD_LANES, 3 * BITS + first, WIDTH) & left[3]
        lanes = clubs | held[0], diamonds | held[1], hearts | held[2], spades | held[3]
        if spec.hand_size == 5:
            after = strengths5(lanes, spec.ranking)
        else:
            after = strengths3(lanes, spec.ranking)
        is_unseen = clubs | diamonds | hearts | spades
        store(sheet.after, BITS * side + first, convert(where(is_unseen, after, 0), np.int32))


@kernel
def _run_prospects(hand: int, unseen: int, spec: Spec) -> Any:
    """A vector by rank: the fewest ranks that a straight through it still needs, and the ease.

    The ease adds up, over the straights that need so few, the copies left of their scarcest rank.
    """
    clubs, diamonds, hearts, spades = lanes_of(unseen)
    left = ranks_by_count(clubs, diamonds, hearts, spades)
    ranks = load(_RANK_BITS, 0, SUIT_BITS)
    lacking = (ranks | held_ranks(hand)) ^ LANE
    fewest = fill(np.uint16(_NO_RUN), SUIT_BITS)
    ease = fill(np.uint16(0), SUIT_BITS)
    lowest = 0 if low_ace_runs(spec.ranking) else 1
    for low in range(lowest, 15 - spec.hand_size):
        line = ((1 << spec.hand_size) - 1) << low  # 14 bits, with the ace at both ends
        straight = (line >> 1) | ((line & 1) << ACE)
        missing = lacking & straight
        copies = fill(np.uint16(0), SUIT_BITS)
        for live in left:
            copies += where(missing & ~live, 0, 1)
        need = where(copies, popcount(missing), _NO_RUN)
        need = where(ranks & straight, need, _NO_RUN)
        ease = where(need > fewest, ease, ease + copies)
        ease = where(fewest > need, copies, ease)
        fewest = smaller(fewest, need)
    ease = smaller(ease, _MOST_EASE)
    return where(fewest ^ _NO_RUN, fewest * (_MOST_EASE + 1) + ease, 0)
