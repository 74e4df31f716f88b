"""`Rules.hand_order`: everything follows any order that is possible, and records it."""

import dataclasses
import functools
import json
import pickle
import random
from collections import Counter
from itertools import combinations, pairwise, permutations

import numpy as np
import plain
import pytest
from pokerkit import RhodeIslandHoldemHand

import rangerlab as rl
from rangerlab.cli import main
from rangerlab.exact import last_round_value
from rangerlab.hands import CATEGORIES, scores
from rangerlab.hands.evaluators import strength
from rangerlab.hands.scoring import checked_ranking
from rangerlab.index import random_hands

CASINO = rl.THREE_CARD.replace(hand_order=plain.CASINO)
FIVE_CARD_ORDERS = [
    tuple(CATEGORIES[5][int(place)] for place in places)
    for places in ["0123465789", "0458912367", "0137264589", "0132654897"]
]
BY_COPIES = {
    (4,): "four of a kind",
    (3, 2): "full house",
    (3,): "three of a kind",
    (2, 2): "two pair",
    (2,): "one pair",
    (): "high card",
}
RANKS = "23456789TJQKA"
ACE = RANKS.index("A")
# Pools whose small samples are rich in every category. A card is text, such as "Ts".
POOLS = [
    [rank + suit for rank in ranks for suit in suits]
    for ranks, suits in [
        (RANKS, "cdhs"),
        ("TJQKA", "cdh"),
        ("A2345", "cdhs"),
        ("A23456", "cd"),
        ("2479JQK", "cdh"),
        ("789", "cdhs"),
    ]
]


def top_of_run(ranks, size):
    """The top of the straight that some falling ranks make, or None."""
    if ranks == list(range(ranks[0], ranks[0] - size, -1)):
        return ranks[0]
    if ranks == [ACE, *range(size - 2, -1, -1)]:
        return ACE - 0.5 if size == 3 else size - 2  # A-2-3 is second only to A-K-Q
    return None


@functools.cache
def ranked(hand, size, order):
    """The category's place and the tie-break of at most `size` cards."""
    copies = Counter(RANKS.index(rank) for rank, _ in hand)
    ranks = sorted(copies, key=lambda rank: (copies[rank], rank), reverse=True)
    is_flush = len(hand) == size and len({suit for _, suit in hand}) == 1
    top = top_of_run(ranks, size) if len(ranks) == size else None
    if is_flush and top is not None:
        category = "royal flush" if size == 5 and top == ACE else "straight flush"
    elif is_flush:
        category = "flush"
    elif top is not None:
        category = "straight"
    else:
        category = BY_COPIES[tuple(copies[rank] for rank in ranks if copies[rank] > 1)]
    return order.index(category), ranks if top is None else [top]


@functools.cache
def best(hand, size, order):
    subsets = combinations(sorted(hand), min(size, len(hand)))
    return max(ranked(some, size, order) for some in subsets)


def category(hand, size, order):
    place, _ = best(hand, size, order)
    return order[place]


def as_cards(hand):
    return rl.cards(" ".join(hand))


@pytest.mark.parametrize("order", plain.THREE_CARD_ORDERS + FIVE_CARD_ORDERS, ids=range(24))
def test_the_evaluators_follow_an_order(order):
    size = 3 if len(order) == 6 else 5
    rng = random.Random(size)
    hands = [frozenset(rng.sample(rng.choice(POOLS), rng.randint(3, 8))) for _ in range(200 * size)]
    hands += [frozenset(["Kh", "Kd", "Kc", "9h", "9d", "2h", "4h", "7h"]), frozenset(POOLS[1][::3])]
    hands.append(frozenset(["Kh", "9h", "7h", "4h", "2h"]))
    assert {category(hand, size, order) for hand in hands} == set(order)
    for hand in hands:
        found = rl.best_hand(as_cards(hand), size, hand_order=order)
        assert found.category == category(hand, size, order) == order[int(found.score) - 1], hand

    strengths = rl.strengths([int(as_cards(hand)) for hand in hands], size, hand_order=order)
    places = scores(strengths, size, hand_order=order).astype(int) - 1
    assert places.tolist() == [best(hand, size, order)[0] for hand in hands]
    rising = sorted(zip(strengths.tolist(), hands, strict=True), key=lambda pair: pair[0])
    for (low, weaker), (high, stronger) in pairwise(rising):
        if low == high:
            assert best(weaker, size, order) == best(stronger, size, order), (weaker, stronger)
        else:
            assert best(weaker, size, order) < best(stronger, size, order), (weaker, stronger)


@pytest.mark.parametrize(
    ("size", "order", "wheel"),
    [
        *((3, order, wheel) for order in plain.THREE_CARD_ORDERS for wheel in plain.WHEELS),
        *((5, order, "second") for order in [CATEGORIES[5], *FIVE_CARD_ORDERS]),
    ],
)
def test_one_hand_ranks_as_it_does_among_many(size, order, wheel):
    every_three = [sum(hand) for hand in combinations(map(int, rl.THREE_CARD.deck), 3)]
    some_of_each_size = [random_hands(200, count, seed=count) for count in range(1, 21)]
    hands = np.concatenate([np.array([0, *every_three], np.uint64), *some_of_each_size])
    ranking = checked_ranking(size, wheel, order)
    one_by_one = [strength(hand, ranking.number) for hand in hands.tolist()]
    assert one_by_one == ranking.strengths(hands).tolist()


def test_the_casino_order_is_pokerkits_on_every_hand():
    hands = list(combinations(POOLS[0], 3))
    masks = [int(as_cards(hand)) for hand in hands]
    ours = rl.strengths(masks, 3, wheel="low", hand_order=plain.CASINO).tolist()
    places = {strength: place for place, strength in enumerate(sorted(set(ours)))}
    theirs = [RhodeIslandHoldemHand("".join(hand)).entry.index for hand in hands]
    assert len(hands) == 22_100
    assert [places[strength] for strength in ours] == theirs


def value_by_enumeration(deck, player, dealer, asked, rules):
    """The chance of winning the last round, with the cards dealt one at a time."""
    order = rules.hand_order

    @functools.cache
    def value(player, dealer):
        unseen = deck - player - dealer
        if len(player) < 3:
            hits = sum(value(player | {card}, dealer) for card in asked)
            misses = sum(value(player, dealer | {card}) for card in unseen - asked)
            return (hits + misses) / len(unseen)
        if unseen and len(dealer) < rules.dealer_min:
            return sum(value(player, dealer | {card}) for card in unseen) / len(unseen)
        has_three_aces = all(rank == "A" for rank, _ in player)
        if has_three_aces and category(dealer, 3, order) == "three of a kind":
            return 0
        if best(player, 3, order) == best(dealer, 3, order):
            return rules.ties == "player"
        return best(player, 3, order) > best(dealer, 3, order)

    return value(player, dealer)


@pytest.mark.parametrize("order", plain.THREE_CARD_ORDERS, ids=range(20))
def test_the_last_round_is_solved_under_an_order(order):
    rng = random.Random(str(order))
    contested = set()  # the categories that the player could make in a game that could go both ways
    for _ in range(300):
        deck = rng.sample(rng.choice(POOLS), rng.randint(9, 11))
        dealt = 2 + rng.randint(0, 2)
        player = frozenset(deck[:2])
        dealer = frozenset(deck[2:dealt])
        asked = frozenset(deck[dealt : dealt + rng.randint(1, 3)])
        rules = rl.THREE_CARD.replace(
            hand_order=order,
            deck=as_cards(deck),
            dealer_min=rng.randint(2, 5),
            ties=rng.choice(["dealer", "player"]),
        )
        state = rl.State(as_cards(player), as_cards(dealer), rules)
        expected = value_by_enumeration(frozenset(deck), player, dealer, asked, rules)
        found = last_round_value(state, as_cards(asked))
        assert abs(found - expected) < 1e-12, (state, asked, found, expected)
        if 0.001 < expected < 0.999:
            contested |= {category(player | {card}, 3, order) for card in asked}
    assert len(contested) >= 5


def test_just_the_orders_that_keep_a_category_above_its_parts_are_taken():
    for order in permutations(plain.CASINO):
        if order in plain.THREE_CARD_ORDERS:
            assert rl.THREE_CARD.replace(hand_order=list(order)).hand_order == order
        else:
            with pytest.raises(ValueError, match=r"begin with 'high card'|which it contains"):
                rl.THREE_CARD.replace(hand_order=order)


@pytest.mark.parametrize(
    ("rules", "changes", "cause"),
    [
        (CASINO, {"hand_order": plain.CASINO[:-1]}, "'straight flush' once, not 0 times"),
        (CASINO, {"hand_order": (*plain.CASINO, "flush")}, "'flush' once, not 2 times"),
        (CASINO, {"hand_order": CATEGORIES[5]}, "not 'two pair'"),
        (CASINO, {"hand_order": set(plain.CASINO)}, "must be a list"),
        (CASINO, {"hand_size": 5, "aces_rule": False}, "'two pair' once"),
        (rl.FIVE_CARD, {"hand_order": rl.THREE_CARD.hand_order}, "'two pair' once"),
    ],
)
def test_an_impossible_order_is_refused_with_the_reason(rules, changes, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rules.replace(**changes)


def test_the_usual_order_follows_the_hand_size():
    typed = rl.THREE_CARD.replace(hand_order=list(CATEGORIES[3]))
    for rules in rl.THREE_CARD, typed, pickle.loads(pickle.dumps(typed)):
        assert dataclasses.replace(rules, hand_size=5, aces_rule=False) == rl.FIVE_CARD
    assert (
        rl.Rules(**rl.THREE_CARD.to_dict() | {"hand_size": 5, "aces_rule": False}) == rl.FIVE_CARD
    )


@pytest.mark.parametrize("order", plain.THREE_CARD_ORDERS[::3] + FIVE_CARD_ORDERS, ids=range(11))
@pytest.mark.parametrize("usual", [rl.FIVE_CARD, rl.TWO_PLAYER], ids=repr)
def test_games_follow_an_order(usual, order):
    rules = usual.replace(hand_size=3 if len(order) == 6 else 5, hand_order=order, deck="9-A")
    seats = [plain.at_random] * rules.players
    plain.check_games(seats, list(map(plain.as_strategy, seats)), rules, 1, 30)
    for strategy in rl.Greedy(), rl.MCTS(20):
        frame = rl.simulate([strategy] * rules.players, 30, rules).frame
        assert tuple(frame.iloc[:, 2].cat.categories) == order


def test_a_search_tells_two_orders_apart_in_one_process():
    # Only under the casino's order does the straight flush beat the dealer's three twos.
    for rules, chance in (rl.THREE_CARD, 0), (CASINO, 1), (rl.THREE_CARD, 0):
        state = rl.State("9♠ 10♠", "2♠ 2♥ 2♦", rules.replace(deck="9♠ 10♠ J♠ 2♠ 2♥ 2♦"))
        assert rl.MCTS(20).search(state).frame.value.tolist() == [chance]
        assert rl.win_probability(state, "J") == rl.solve(state.rules).value(state) == chance
    with pytest.raises(ValueError, match="cannot compare"):
        assert rl.best_hand("A♠", 3) < rl.best_hand("A♠", 3, hand_order=plain.CASINO)


def test_every_format_records_the_order(tmp_path):
    run = rl.simulate(rl.Greedy(), 500, CASINO, checkpoint=tmp_path / "saved")
    run.save(tmp_path / "run.npz")
    run.to_csv(tmp_path / "run.csv")
    for name in "saved", "run.npz", "run.csv":
        loaded = rl.load(tmp_path / name)
        assert loaded.rules == CASINO
        assert loaded.frame.equals(run.frame)
        with pytest.raises(ValueError, match="differ in hand_order"):
            rl.pool([loaded, rl.simulate(rl.Greedy(), 500, seed=1)])


def test_an_expert_belongs_to_its_order(tmp_path):
    with pytest.raises(ValueError, match="no Expert ships"):
        rl.simulate(rl.Expert(), 10, CASINO)
    rl.train(CASINO, effort=0.003, start=rl.Expert()).save(tmp_path / "casino.npz")
    expert = rl.Expert.load(tmp_path / "casino.npz", CASINO)
    assert rl.compare([rl.Greedy(), expert], 20_000, CASINO).difference_low.iloc[1] > 0
    with pytest.raises(ValueError, match=r"trained for .*hand_order"):
        rl.simulate(expert, 10)


def test_the_command_line_sets_an_order(capsys):
    assert main(["simulate", "--set", f"hand_order={', '.join(plain.CASINO)}", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert rl.Rules(**printed["rules"]) == CASINO
    assert printed["win_rate"] == rl.simulate(rl.Greedy(), rules=CASINO).win_rate
    assert printed["win_rate"] != rl.simulate(rl.Greedy()).win_rate
