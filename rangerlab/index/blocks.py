"""`BlockIndex`: blocks of similar hands, each stored card by card.

Hands are stored here as `bitmaps`: for each block and each of the 52 cards, LINE words with a bit
for each hand of the block that lacks the card. `line_at` says where those words are.

The two search kernels start with the same arguments:

    bitmaps: those of the sample.
    filled: (2 * LINE,) the slots that hold a hand: in a full block, then in a last, short one.
    hands: how many the sample has.
    first, last: the blocks to search, `last` not included.
    queries: (queries,) masks.
    hits: where the answer goes.

Both return the numbers of pairs found and of hands tested.
"""

import math
from typing import Any

import numpy as np

from rangerlab._compiled import aligned, kernel, popcount, trailing_zeros
from rangerlab._compiled.vectors import fill, lane, load, prefetch, store, total
from rangerlab.deck.masks import DECK_SIZE, array_to_masks
from rangerlab.index.base import TILE_QUERIES, Index
from rangerlab.index.hits import (
    BUFFER,
    LINE,
    QUERY,
    WORD,
    Hits,
    Slots,
    Words,
    clear_of,
    drain,
    first_bits,
    note_line,
)
from rangerlab.index.reading import Hands
from rangerlab.index.samples import pack, unpack

BLOCK = LINE * WORD  # 512 hands, so that a block's bitmap for one card is one cache line
STRIDE = DECK_SIZE * LINE  # words in all the bitmaps of a block

_AHEAD = 8  # blocks between asking memory for a bitmap and using it
_FEW = 64  # fewer queries than this seldom meet in a block
_TILE_HITS = 2**19  # about the most hits in a tile
_TILE_BLOCKS = 1024  # the most blocks in one
_TINY = 1e-9  # keeps a divisor above zero
_ORDER_STEP = 10  # slots between prefetches of the order, so that 52 of them cover a block

# A batch looks up the cards of a query by groups, with a bitmap for each subset of a group.
_GROUP = 4  # cards
_GROUPS = DECK_SIZE // _GROUP
_WHOLE_GROUP = (1 << _GROUP) - 1
_GROUP_WORDS = LINE << _GROUP

_SMALL = 2**18  # a pool this small is dealt straight into blocks
_FAN = 64  # a larger one goes into groups of 1 / _FAN of it or more, which keeps building linear
_POLL = 64  # about how many blocks are asked which card is the most common
_CHUNK = 2048  # blocks per kernel call, so that Ctrl-C acts soon
_PACKED_DECK = 2**DECK_SIZE - 1
_MORE_THAN_ANY = 1 << 62  # as a number of hands


class BlockIndex(Index):
    """The fastest index, at about 10.5 bytes a hand. `Index` describes its methods.

    Hands are grouped into blocks of 512 that have several cards in common: the block's label. A
    query skips each block whose label it touches. A block keeps, for each card, a bitmap of the
    hands that lack it, so ANDing the bitmaps of the query's cards tests all 512 hands at once. It
    is our answer to the post's question of whether other buckets could do better (¶5).

    Args:
        masks: the sample: a uint64 array of masks, or as hands in a list, a column or a file.

    Raises:
        TypeError: the sample is none of those.
        ValueError: a hand is not valid, or building would need over half of the machine's memory.

    >>> BlockIndex(["As Kd", "As 2c", "7h 7d"]).disjoint("A♠ 9♣").tolist()
    [2]
    """

    def __init__(self, masks: Hands) -> None:
        hands = self._take(masks, bytes_a_hand=15)
        self._order, self._bitmaps = cluster(hands)
        self._labels = read_labels(self._bitmaps)
        self._label_bitmaps = transposed(self._labels)
        in_short_block = len(self) % BLOCK
        self._filled = slot_bitmap(BLOCK + in_short_block, 2 * BLOCK)

    def _tile_shape(self, hits_a_hand: float) -> tuple[int, int]:
        blocks = _TILE_HITS / BLOCK / (hits_a_hand + _TINY)
        return TILE_QUERIES, BLOCK * int(np.clip(blocks, 1, _TILE_BLOCKS))

    def _search(self, queries: Words, slots: range, hits: Hits) -> tuple[int, int]:
        first = slots.start // BLOCK
        last = (slots.stop + BLOCK - 1) // BLOCK
        shared = (self._bitmaps, self._filled, self._size, first, last, queries, hits)
        if len(queries) < _FEW:
            blocks = np.empty(last - first + 1, np.uint32)
            lines = np.empty(DECK_SIZE, np.int64)
            return _query_by_query(*shared, self._label_bitmaps, blocks, lines)
        query_bitmaps = transposed(queries)
        lookup = aligned(_GROUPS * _GROUP_WORDS, np.int64)
        visitors = np.empty(len(queries) + 1, np.uint32)
        packed = np.empty_like(queries)
        return _block_by_block(*shared, self._labels, query_bitmaps, lookup, visitors, packed)


@kernel(inline=True)
def _hands_in(block: int, hands: int) -> int:
    return min(hands - block * BLOCK, BLOCK)


@kernel(inline=True)
def _present(filled: Words, size: int) -> Any:
    """The slots in use in a block of `size` hands, as a vector of LINE words."""
    is_short = size < BLOCK
    return load(filled, LINE * is_short, LINE)


@kernel(inline=True)
def _list_lacking(bitmaps: Words, start: int, stop: int, cards: int, out: Slots) -> int:
    """List the slots from `start` to `stop` whose hands lack all `cards`, and return their number.

    Labels and queries are stored as hands are. `out` needs one item to spare.
    """
    count = 0
    last = (stop + BLOCK - 1) // BLOCK
    for block in range(start // BLOCK, last):
        clear = fill(np.int64(-1), LINE)
        rest = pack(cards)
        while rest:
            clear &= load(bitmaps, line_at(block, trailing_zeros(rest)), LINE)
            rest &= rest - 1
        for place in range(LINE):
            word = lane(clear, place)
            while word:
                slot = block * BLOCK + WORD * place + trailing_zeros(word)
                out[np.uint64(count)] = slot
                count += start <= slot < stop
                word &= word - 1
    return count


@kernel
def _query_by_query(
    bitmaps: Words,
    filled: Words,
    hands: int,
    first: int,
    last: int,
    queries: Words,
    hits: Hits,
    label_bitmaps: Words,
    blocks: Slots,
    lines: Words,
) -> tuple[int, int]:
    """List a query's blocks first. Then memory can fetch bitmaps while earlier ones are used.

    Args:
        label_bitmaps: the blocks' labels, stored as hands are.
        blocks: (last - first + 1,) scratch, for the blocks that a query cannot skip.
        lines: (52,) scratch, for where in a block the bitmap of each of its cards is.
    """
    used = found = tested = np.int64(0)
    for number, query in enumerate(queries):
        rest = pack(query)
        held = popcount(query)
        for card in range(held):
            lines[card] = line_at(0, trailing_zeros(rest))
            rest &= rest - 1
        count = _list_lacking(label_bitmaps, first, last, query, blocks)
        for i in range(count):
            block = np.int64(blocks[i])
            size = _hands_in(block, hands)
            later_block = blocks[min(i + _AHEAD, count - 1)]
            now = line_at(block, 0)
            later = line_at(later_block, 0)
            clear = _present(filled, size)
            for card in range(held):
                prefetch(bitmaps, later + lines[card])
                clear &= load(bitmaps, now + lines[card], LINE)
            origin = (number << QUERY) | (block * BLOCK)
            used = note_line(hits.buffer, used, clear, origin)
            tested += size
            if used > BUFFER - LINE:
                found = drain(hits, used, found)
                used = np.int64(0)
    return drain(hits, used, found), int(tested)


@kernel(inline=True)
def _fill_lookup(bitmaps: Words, block: int, present: Any, lookup: Words) -> None:
    """For every subset of each group of cards, the `present` hands of a block that lack them all.

    `lookup` is (_GROUPS, subsets, LINE), flat. Each card doubles the subsets that are filled.
    """
    for group in range(_GROUPS):
        store(lookup, group * _GROUP_WORDS, present)
        for card in range(_GROUP):
            lacking = load(bitmaps, line_at(block, group * _GROUP + card), LINE)
            for subset in range(1 << card):
                without_card = group * _GROUP_WORDS + subset * LINE
                with_card = without_card + (LINE << card)
                store(lookup, with_card, load(lookup, without_card, LINE) & lacking)


@kernel
def _block_by_block(
    bitmaps: Words,
    filled: Words,
    hands: int,
    first: int,
    last: int,
    queries: Words,
    hits: Hits,
    labels: Words,
    query_bitmaps: Words,
    lookup: Words,
    visitors: Slots,
    packed: Words,
) -> tuple[int, int]:
    """Read each block once, for all the queries that miss its label.

    A query looks up one bitmap for each group, with no branch. Meanwhile, a line at a time, memory
    fetches the bitmaps that come next and the positions of this block's hands.

    Args:
        labels: (blocks,) the mask of the cards that all the hands of each hold.
        query_bitmaps: the queries, stored as hands are.
        lookup: scratch, for `_fill_lookup`.
        visitors: (queries + 1,) scratch, for the numbers of those that cannot skip a block.
        packed: (queries,) scratch, for the queries packed.
    """
    for i in range(queries.size):
        packed[i] = pack(queries[i])
    used = found = tested = np.int64(0)
    for block in range(first, last):
        size = _hands_in(block, hands)
        _fill_lookup(bitmaps, block, _present(filled, size), lookup)
        count = _list_lacking(query_bitmaps, 0, queries.size, labels[block], visitors)
        tested += size * count
        for i in range(count):
            number = visitors[i]
            if i < DECK_SIZE:
                prefetch(bitmaps, (block + 2) * STRIDE + i * LINE)  # in the next pair of blocks
                prefetch(hits.order, block * BLOCK + i * _ORDER_STEP)
            query = packed[number]
            clear = fill(np.int64(-1), LINE)
            for group in range(_GROUPS):
                subset = (query >> (group * _GROUP)) & _WHOLE_GROUP
                clear &= load(lookup, group * _GROUP_WORDS + subset * LINE, LINE)
            origin = (np.int64(number) << QUERY) | (block * BLOCK)
            used = note_line(hits.buffer, used, clear, origin)
            if used > BUFFER - LINE:
                found = drain(hits, used, found)
                used = np.int64(0)
    return drain(hits, used, found), int(tested)


@kernel(inline=True)
def line_at(block: int, card: int) -> int:
    """Where a block's bitmap for a card (0 to 51) starts.

    Two blocks in a row are interleaved. They tend to be visited together, and processors fetch
    cache lines in twos.
    """
    first_of_pair = np.int64(block) & ~1
    place_in_pair = np.int64(block) & 1
    line = 2 * card + place_in_pair
    return int(first_of_pair * STRIDE + line * LINE)


def _empty_bitmaps(hands: int) -> Words:
    block_pairs = math.ceil(hands / (2 * BLOCK))
    return aligned(block_pairs * 2 * STRIDE, np.int64)


def read_labels(bitmaps: Words) -> Words:
    """For each block, the mask of the cards that none of its hands lacks."""
    lines = bitmaps.reshape(-1, DECK_SIZE, 2, LINE)  # by pair of blocks, card and block
    lacked = np.bitwise_or.reduce(lines, axis=-1)
    is_held_by_all = (lacked == 0).swapaxes(1, 2)
    return array_to_masks(is_held_by_all).reshape(-1).view(np.int64)


def cluster(hands: Words) -> tuple[Slots, Words]:
    """Return the positions of the hands in their new order, and the bitmaps of that order.

    A label grows by the most common card while enough hands hold all of it. Those hands are set
    aside as a group, in whole blocks, and the next label starts from nothing. Each group is then a
    pool of its own. Cutting on one card at a time would be simpler, but scans twice as much.
    """
    order = np.arange(len(hands), dtype=np.uint32)
    bitmaps = _empty_bitmaps(len(hands))
    _arrange(hands, order, _PACKED_DECK, bitmaps)
    _fill_bitmaps(hands, order, bitmaps)
    return order, bitmaps


def _arrange(hands: Words, pool: Slots, cards: int, bitmaps: Words, whole: bool = True) -> int:
    """Arrange a pool by `cards` (packed), wholly or its better half. Returns the hands placed.

    `pool` holds positions in `hands`, and is reordered in place. `bitmaps` is scratch.
    """
    placed = 0
    while len(pool) - placed > BLOCK and (whole or not placed):
        rest = pool[placed:]
        kept = []
        returned = []
        start = 0
        for size, label in _find_groups(hands, rest, cards, bitmaps):
            # The dregs of a group would get short labels. They do better back in a large pool.
            give_back = size <= _SMALL < len(rest)
            group = rest[start : start + size]
            count = _arrange(hands, group, cards ^ label, bitmaps, whole=not give_back)
            kept.append(group[:count])
            returned.append(group[count:])
            start += size
        if not kept:
            break
        rest[:start] = np.concatenate(kept + returned)
        placed += sum(map(len, kept))
    if whole or not placed:
        return len(pool)
    return placed


def _find_groups(hands: Words, pool: Slots, cards: int, bitmaps: Words) -> list[tuple[int, int]]:
    """Move groups to the front of a pool until they are half of it. Returns sizes and labels."""
    _fill_bitmaps(hands, pool, bitmaps)
    left = slot_bitmap(len(pool), len(pool))
    holders = np.empty_like(left)
    tally = aligned(STRIDE, np.int64)
    positions = pool.copy()
    groups = []
    done = 0
    while 2 * done < len(pool):
        least = BLOCK
        if len(pool) > _SMALL:
            least = max((len(pool) - done) // _FAN, BLOCK)
        label = _grow_label(bitmaps, left, cards, least, holders, tally)
        if not label:
            break
        size = _set_aside(holders, left, positions, pool[done:], BLOCK)
        groups.append((size, label))
        done += size
    _set_aside(left, left, positions, pool[done:], 1)
    return groups


def slot_bitmap(filled: int, slots: int) -> Words:
    """A bitmap of whole blocks, with room for `slots` bits, whose first `filled` bits are set."""
    is_set = np.zeros(BLOCK * math.ceil(slots / BLOCK), bool)
    is_set[:filled] = True
    return np.packbits(is_set, bitorder="little").view(np.int64)


def transposed(hands: Words) -> Words:
    """The bitmaps of some hands in the order given."""
    bitmaps = _empty_bitmaps(len(hands))
    fixed = hands.view()
    fixed.flags.writeable = False  # as a sample is: one array type, so one compilation
    _fill_bitmaps(fixed, np.arange(len(hands), dtype=np.uint32), bitmaps)
    return bitmaps


def _fill_bitmaps(hands: Words, order: Slots, bitmaps: Words) -> None:
    """For each block and card, a bitmap of the hands that lack the card."""
    gathered = np.zeros(WORD, np.int64)
    blocks = math.ceil(len(order) / BLOCK)
    for block in range(0, blocks, _CHUNK):
        part = order[block * BLOCK : (block + _CHUNK) * BLOCK]
        _transpose(hands, part, gathered, bitmaps[block * STRIDE :])


@kernel
def _transpose(hands: Words, order: Slots, gathered: Words, bitmaps: Words) -> None:
    """Fill `bitmaps` from the masks `hands[order]`. `gathered` is scratch for WORD masks."""
    blocks = (order.size + BLOCK - 1) // BLOCK
    for word in range(blocks * LINE):
        start = WORD * word
        stop = start + WORD
        run = order[start:stop]
        for i, position in enumerate(run):
            gathered[i] = hands[position]
        for position in order[stop : stop + WORD]:
            prefetch(hands, position)
        block = word // LINE
        for card in range(DECK_SIZE):
            lacking = clear_of(gathered, 0, unpack(1 << card)) & first_bits(run.size)
            bitmaps[line_at(block, card) + word % LINE] = lacking


@kernel
def _grow_label(
    bitmaps: Words, left: Words, cards: int, least: int, holders: Words, tally: Words
) -> int:
    """Return a label, out of `cards`, that `least` or more hands hold. Both are packed.

    Args:
        bitmaps: those of a pool.
        left: (blocks * LINE,) a bit for each hand of the pool that is in no group yet.
        holders: the same shape; it gets the bits of those that hold the label.
        tally: (52 * LINE,) scratch, for a vector of counts for each card.
    """
    blocks = left.size // LINE
    label = 0
    for i in range(left.size):
        holders[i] = left[i]
    while cards != label:
        # Poll some blocks for the card that the fewest holders lack.
        tally[:] = 0
        for block in range(0, blocks, blocks // _POLL + 1):
            asked = load(holders, block * LINE, LINE)
            for card in range(DECK_SIZE):
                lacking = popcount(asked & load(bitmaps, line_at(block, card), LINE))
                store(tally, card * LINE, load(tally, card * LINE, LINE) + lacking)
        unused = cards ^ label
        best = 0
        fewest = _MORE_THAN_ANY
        for card in range(DECK_SIZE):
            lacking_it = total(load(tally, card * LINE, LINE))
            is_unused = (unused >> card) & 1
            if is_unused and lacking_it < fewest:
                best = card
                fewest = lacking_it

        # Add it to the label if enough holders, in all the blocks, have it too.
        count = fill(np.int64(0), LINE)
        for block in range(blocks):
            count += popcount(_also_holding(bitmaps, holders, block, best))
        if total(count) < least:
            break
        label |= 1 << best
        for block in range(blocks):
            store(holders, block * LINE, _also_holding(bitmaps, holders, block, best))
    return label


@kernel(inline=True)
def _also_holding(bitmaps: Words, holders: Words, block: int, card: int) -> Any:
    """The `holders` in a block that hold `card` too, as a vector of LINE words."""
    holding = load(bitmaps, line_at(block, card), LINE) ^ -1
    return load(holders, block * LINE, LINE) & holding


@kernel
def _set_aside(chosen: Words, left: Words, positions: Slots, out: Slots, multiple: int) -> int:
    """Move the most `chosen` hands, in a whole `multiple`, out of `left`, and return how many.

    `chosen` and `left` have a bit for each item of `positions`. `out` gets the items that move.
    """
    size = 0
    for word in chosen:
        size += popcount(word)
    size = (size // multiple) * multiple
    moved = 0
    for i, word in enumerate(chosen):
        while word and moved < size:
            out[moved] = positions[WORD * i + trailing_zeros(word)]
            lowest_bit = word & -word
            left[i] ^= lowest_bit
            word &= word - 1
            moved += 1
    return size
