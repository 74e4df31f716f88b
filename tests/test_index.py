"""Every index must return what a plain numpy scan returns."""

import itertools
import pickle
from functools import partial
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import rangerlab as rl
from rangerlab.deck.masks import DECK
from rangerlab.index import (
    BlockIndex,
    LabelIndex,
    ScanIndex,
    TagIndex,
    blocks,
    random_hands,
    shares,
)

INDEXES = {
    "scan": ScanIndex,
    "one tag": partial(TagIndex, bits=5, tags=1),
    "two tags": TagIndex,
    "pairs": LabelIndex,
    "triples": partial(LabelIndex, size=3),
    "blocks": BlockIndex,
}
each_index = pytest.mark.parametrize("make", INDEXES.values(), ids=INDEXES)
BOUNDARIES = [0, 1, 7, 8, 9, 63, 64, 65, 511, 512, 513, 1023, 1024, 1025, 1536, 4097]
CARD_BITS = [bit for bit in range(64) if (DECK >> bit) & 1]


def mixed(count, sizes, seed):
    """Hands of several sizes, dealt by numpy."""
    rng = np.random.default_rng(seed)
    held = rng.random((count, 52)).argsort(axis=1) < rng.choice(sizes, (count, 1))
    return (held << np.array(CARD_BITS)).sum(axis=1).astype(np.uint64)


def assert_exact(index, masks, queries, n_jobs=1):
    clear = (queries[:, None] & masks) == 0
    for query, row in zip(queries[:6], clear, strict=False):
        assert np.array_equal(np.sort(index.disjoint(query)), np.flatnonzero(row))
        assert index.count(query) == row.sum()
        assert row.sum() / max(len(masks), 1) <= index.share_scanned(query) <= 1
    asked, found = index.disjoint_pairs(queries, n_jobs=n_jobs)
    flat_places = asked * np.int64(len(masks)) + found
    assert np.array_equal(np.sort(flat_places), np.flatnonzero(clear))
    assert np.array_equal(index.counts(queries, n_jobs=n_jobs), clear.sum(axis=1))


@each_index
@given(
    count=st.sampled_from(BOUNDARIES) | st.integers(0, 3000),
    sizes=st.lists(st.integers(0, 20) | st.just(52), min_size=1, max_size=3),
    distinct=st.sampled_from([1, 5, 10**6]),
    asked=st.sampled_from([0, 5, 61, 62, 511]),
    seed=st.integers(0, 2**32),
)
def test_any_sample_gives_what_numpy_gives(make, count, sizes, distinct, asked, seed):
    masks = np.resize(mixed(min(count, distinct), sizes, seed), count)
    queries = np.append(np.array([0, DECK], np.uint64), mixed(asked, [3, 8, 13, 17], seed + 1))
    assert_exact(make(masks), masks, queries)


@each_index
@pytest.mark.parametrize("count", BOUNDARIES)
def test_sizes_around_boundaries(make, count):
    masks = mixed(count, [13], 1)
    queries = mixed(70, [0, 2, 13, 52], 2)
    index = make(masks)
    assert len(index) == count
    assert np.array_equal(np.sort(index.disjoint(0)), np.arange(count))
    assert index.count(DECK) == 0
    for some in queries, queries[:9], queries[:0]:
        assert_exact(index, masks, some)


@pytest.mark.parametrize("tags", [1, 2])
@pytest.mark.parametrize("bits", [1, 2, 12, 13, 14, 20])
def test_any_tag_width(bits, tags):
    masks = mixed(2000, [5, 13], 3)
    assert_exact(TagIndex(masks, bits, tags), masks, mixed(8, [0, 5, 13, 30], 4))


@each_index
def test_a_large_sample_in_many_tiles(make):
    masks = random_hands(600_001, 17)
    index = make(masks)
    queries = np.append(random_hands(66, 17, seed=1), random_hands(4, 2, seed=2))
    assert_exact(index, masks, queries, n_jobs=2)
    assert_exact(index, masks, queries[-6:], n_jobs=2)


@each_index
def test_many_queries_come_back_in_one_order_on_any_number_of_threads(make):
    masks = random_hands(2500, 5)
    queries = random_hands(8200, 20, seed=1)
    index = make(masks)
    assert_exact(index, masks, queries, n_jobs=-1)
    alone, shared = (index.disjoint_pairs(queries, n_jobs=n) for n in (1, 3))
    assert np.array_equal(alone, shared)


def test_blocks_are_right_when_pools_are_split_again_and_again(monkeypatch):
    monkeypatch.setattr(blocks, "_SMALL", 2048)
    for masks in mixed(90_001, [0, 13, 40], 5), np.tile(mixed(7, [13], 6), 9000):
        assert_exact(BlockIndex(masks), masks, mixed(70, [0, 6, 13], 7))


@each_index
def test_far_more_hits_than_chance_would_give(make):
    masks = random_hands(3000, without="♠, ♥")
    queries = random_hands(70, without="♦, ♣")
    assert_exact(make(masks), masks, queries, n_jobs=2)


@each_index
def test_the_callers_arrays_are_neither_kept_nor_changed(make):
    original = mixed(3000, [9], 8)
    queries = mixed(70, [9], 9)
    masks = original.copy()
    asked = queries.copy()
    index = make(masks)
    index.disjoint_pairs(asked)
    assert np.array_equal(masks, original)
    assert np.array_equal(asked, queries)
    masks[:] = 2**64 - 1
    index.disjoint(0)[:] = -1
    assert_exact(index, original, queries)
    assert_exact(pickle.loads(pickle.dumps(index)), original, queries)


@each_index
def test_strided_read_only_and_byte_swapped_arrays(make):
    masks = mixed(1200, [7], 10)
    queries = mixed(10, [7], 11)
    masks.flags.writeable = False
    for form in masks, masks[::-2], masks.astype(">u8"):
        assert_exact(make(form), form.astype(np.uint64), queries[::2])


@each_index
def test_cards_go_in_as_text_lists_cards_or_masks(make):
    index = make(["As Kd", ["2c", "2d"], rl.cards("7h A♠"), int(rl.cards("9c"))])
    hand = rl.cards("A♠ 9♣")
    forms = ["A♠ 9♣", ["As", "9c"], hand, int(hand), np.uint64(int(hand))]
    assert [index.disjoint(form).tolist() for form in forms] == [[1]] * 5
    assert index.counts(forms).tolist() == [1] * 5


@each_index
@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (np.array([1.0]), TypeError, "float64"),
        (np.array([1], np.int64), TypeError, "int64"),
        (np.array([1], np.uint32), TypeError, "uint32"),
        (np.ones((2, 2), np.uint64), ValueError, "one dimension"),
        (np.array([1, 1 << 13], np.uint64), ValueError, r"\[1\].*outside the deck"),
        (np.array([1 << 63], np.uint64), ValueError, "outside the deck"),
        (np.ma.array([1, 2], np.uint64, mask=[0, 1]), ValueError, "masked"),
        ([1, -1], ValueError, "outside the deck"),
        ("As Kd", TypeError, "list of hands"),
        (None, TypeError, "list of hands"),
    ],
)
def test_bad_arrays_are_refused(make, bad, error, words):
    for call in make, make([1]).counts, make([1]).disjoint_pairs:
        with pytest.raises(error, match=words):
            call(bad)


@pytest.mark.parametrize("query", [-1, 1 << 13, 2**64, 1.0, True, None, "AK", "As As", [9, 10]])
def test_bad_queries_are_refused(query):
    index = BlockIndex([1])
    for call in index.disjoint, index.count, index.share_scanned:
        with pytest.raises((TypeError, ValueError)):
            call(query)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: TagIndex([1], bits=0), "bits"),
        (lambda: TagIndex([1], bits=27), "bits"),
        (lambda: TagIndex([1], tags=3), "tags"),
        (lambda: LabelIndex([1], size=4), "size"),
        (lambda: ScanIndex([1]).counts([1], n_jobs=0), "n_jobs"),
        (lambda: random_hands(-1), "count"),
        (lambda: random_hands(1, 40, without="♠"), "size"),
        (lambda: random_hands(10**15), "memory"),
    ],
)
def test_bad_options_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@each_index
def test_an_answer_too_large_for_memory_is_refused(make, monkeypatch):
    index = make(random_hands(20_000, 2, without="♠, ♥"))
    monkeypatch.setattr("rangerlab._util.checks._memory", lambda: 6 * 10**7)
    for query in 0, rl.cards("♠, ♥"):  # expected to be large, and large against expectation
        with pytest.raises(ValueError, match="fewer queries"):
            index.disjoint_pairs([query] * 150)
        assert index.counts([query] * 150).sum() == 3_000_000
    # Chance alone would give millions of pairs here too, but there are none.
    assert len(index.disjoint_pairs([rl.cards("♦, ♣")] * 900)[0]) == 0


@pytest.mark.parametrize(
    ("cards", "size", "count"), [(17, 2, 60), (17, 3, 220), (13, 2, 88), (13, 3, 448)]
)
def test_labels_are_as_few_as_published_and_scan_their_exact_share(cards, size, count):
    masks = random_hands(5000, cards)
    index = LabelIndex(masks, size)
    assert np.bitwise_count(index.labels).tolist() == [size] * count
    holds_label = (masks[:, None] & index.labels) == index.labels
    assert holds_label.any(axis=1).all()
    assert_scans(index, cards, shares.miss_chance(cards, size))


@pytest.mark.parametrize("tags", [1, 2])
def test_tags_scan_their_exact_share(tags):
    assert_scans(TagIndex(random_hands(20_000, 17), 14, tags), 17, shares.tag_share(17, 14, tags))


def assert_scans(index, cards, share):
    scanned = [index.share_scanned(query) for query in random_hands(2000, cards, seed=1)]
    assert np.mean(scanned) == pytest.approx(share, abs=4 * stats.sem(scanned))


def test_blocks_are_small_and_scan_little():
    index = BlockIndex(random_hands(10**6, 17))
    assert 10.5 * len(index) < index.nbytes < 10.6 * len(index)
    scanned = np.mean([index.share_scanned(query) for query in random_hands(500, 17, seed=1)])
    assert shares.least_share(17, len(index) // 512) < scanned < 0.16


@pytest.mark.parametrize(
    ("cards", "percents"),
    [(13, [1.279, 38.54, 28.19, 55.88, 41.35]), (17, [0.02068, 18.34, 11.00, 44.87, 29.62])],
)
def test_exact_shares_match_an_independent_derivation(cards, percents):
    ours = [shares.miss_chance(cards, cards), *(shares.tag_share(cards, 14, n) for n in (1, 2))]
    ours += [shares.miss_chance(cards, n) for n in (2, 3)]
    assert [float(f"{100 * share:.4g}") for share in ours] == percents


def test_tag_visits_match_a_count_over_every_query():
    weights = [
        max(sum(card < 6 for card in query), sum(6 <= card < 12 for card in query))
        for query in itertools.combinations(range(52), 3)
    ]
    assert shares.tag_visits(3, 6, 2) == pytest.approx(np.mean(2 ** (6 - np.array(weights))))


@pytest.mark.parametrize("buckets", [1, 60, 2**14, 10**15])
def test_the_floor_is_the_optimum_of_its_linear_programme(buckets):
    lengths = range(10 if buckets < 10**15 else 18)
    misses = [shares.miss_chance(17, n) for n in lengths]
    needs = [comb(52, n) / comb(17, n) / buckets for n in lengths]
    best = optimize.linprog(misses, [needs], [1], [[1] * len(needs)], [1])
    assert shares.least_share(17, buckets) == pytest.approx(best.fun)


@given(st.integers(0, 52), st.integers(0, 2**64 - 1), st.integers(0, 2**64 - 1))
def test_random_hands_have_their_size_and_repeat(size, gone, seed):
    without = rl.Cards.from_mask(gone & DECK)
    size = min(size, 52 - len(without))
    hands = random_hands(2100, size, seed=seed, without=without)
    assert (np.bitwise_count(hands & np.uint64(DECK & ~gone)) == size).all()
    assert (np.bitwise_count(hands) == size).all()
    assert np.array_equal(random_hands(50, size, seed=seed, without=without), hands[:50])


@pytest.mark.parametrize(("size", "without"), [(2, ""), (3, "♥, 2-9"), (50, "")])
def test_random_hands_are_uniform(size, without):
    counts = np.unique(random_hands(200_000, size, without=without), return_counts=True)[1]
    assert len(counts) == comb(52 - len(rl.cards(without)), size)
    assert stats.chisquare(counts).pvalue > 0.001


def test_seeds_and_chunks_give_unrelated_hands():
    hands = np.append(random_hands(2**20 + 5000, 26), random_hands(5000, 26, seed=1))
    assert np.diff(np.sort(hands)).all()
