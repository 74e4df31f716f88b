"""The tree search: UCB on hand-built nodes, the prunings, and positions with a known answer."""

import math
from collections import Counter
from itertools import chain, combinations

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import rangerlab as rl
from rangerlab.exact import last_round_value
from rangerlab.game.rules import spec_of
from rangerlab.mcts import tree as trees

CALM, THREAT = rl.State("10♠"), rl.State("10♠", "7♦ 7♣ 4♥")
LAST = rl.State("Ts 9c", "7d 7c 4h 2s")
FIVE = rl.State("Q♠ 10♠", "7♦ 7♣ 4♥", rl.FIVE_CARD)
GROUPS = [rl.cards(name) for name in [*"23456789TJQKA", *"♠♥♦♣"]]


def node(*results, stream=0):
    """A root whose edges have these (wins, visits)."""
    tree = trees.new_tree(10, spec_of(rl.THREE_CARD))
    tree.scratch[: len(results)] = range(len(results))
    plan = rl.MCTS()._plan(rl.THREE_CARD)
    trees.plant(
        tree, (0, 0, 0, 0), 0, np.uint64(stream), len(results), spec_of(rl.THREE_CARD), plan
    )
    for edge, (wins, visits) in zip(tree.edges, results, strict=False):
        for won in [1] * wins + [0] * (visits - wins):
            trees.credit(edge, won)
    tree.nodes["visits"][0] = sum(visits for _, visits in results)
    return tree


def test_the_bonus_uses_the_log_of_the_parents_visits():
    # 0.7 + c sqrt(ln 100 / 90) and 0.4 + c sqrt(ln 100 / 10) cross at this c.
    crossing = 0.3 / math.sqrt(math.log(100)) / (10**-0.5 - 90**-0.5)
    tree = node((63, 90), (4, 10))
    assert trees.select(tree, 0, crossing * 0.999) == 0
    assert trees.select(tree, 0, crossing * 1.001) == 1


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 40)), min_size=1, max_size=8))
def test_selection_is_the_papers_formula(edges):
    results = [(round(share * visits), visits) for share, visits in edges]
    parent = sum(visits for _, visits in results)
    bounds = [w / n + 1.4 * math.sqrt(math.log(parent) / n) for w, n in results]
    assert bounds[trees.select(node(*results), 0, 1.4)] == pytest.approx(max(bounds))


@pytest.mark.parametrize("exploration", [0, 2])
def test_every_range_is_tried_before_any_is_repeated(exploration):
    count = len(rl.SmartRanger().candidates(THREAT))
    for budget in (count - 5, count):
        visits = rl.SmartRanger(budget, exploration=exploration).search(THREAT).frame.visits
        assert Counter(visits) == Counter([1] * budget + [0] * (count - budget))


@pytest.mark.parametrize("budget", [1, 4, 42])
def test_ties_carry_no_order_bias(budget):
    lost = rl.State("2c 7d", "As Ah Ad")
    ranges = [rl.cards(rank) for rank in "3456"]
    picks = Counter(rl.MCTS(budget, seed=seed).search(lost, ranges).range for seed in range(400))
    assert stats.chisquare([picks[wanted] for wanted in ranges]).pvalue > 0.001


def test_more_budget_finds_the_best_range_more_often():
    ranges = ["J", "8", "J, 8", "8-J", "8, 9, J", "8-Q"]
    best = LAST.legal(max(ranges, key=lambda wanted: last_round_value(LAST, wanted)))
    found = [
        sum(rl.MCTS(budget, seed=seed).search(LAST, ranges).range == best for seed in range(60))
        for budget in (12, 600, 60_000)
    ]
    assert found[0] < found[1] < found[2]
    assert found[2] >= 58


def test_intervals_cover_the_exact_values():
    covered = []
    for seed in range(100):
        for row in rl.MCTS(600, seed=seed).search(LAST, ["J, 8", "8-J"]).frame.itertuples():
            covered.append(row.low <= last_round_value(LAST, row.range) <= row.high)
    assert 0.9 <= np.mean(covered) < 1


def test_a_deep_search_nears_the_solved_value_where_rollouts_alone_do_not():
    rules = rl.THREE_CARD.replace(deck="Tc Td Jc Jd Qc Qd Kc Kd Ac Ad", max_range=4)
    state, solution = rl.State("Qc", "Td", rules), rl.solve(rules)
    options = {"pruning": "subsets", "rollout": "random", "exploration": 0.5}
    deep, shallow = (
        rl.MCTS(n, **options).search(state, [solution(state)]).frame.value.iloc[0]
        for n in (300_000, 100)
    )
    assert shallow + 0.05 < deep < solution.value(state) + 0.005


@pytest.mark.parametrize("state", [CALM, FIVE, rl.State.at_table(["10♠", "7♦ 7♣"], turn=2)])
def test_the_tree_deepens_within_its_budget(state):
    search = rl.MCTS(20_000).search(state)
    assert search.depth >= 2
    assert search.nodes <= 20_001
    assert search.frame.visits.sum() == 20_000
    assert search.range == search.frame.range.iloc[0] == rl.MCTS(20_000)(state)
    assert rl.MCTS(20_000, widening=0.4).search(state).depth >= search.depth


def test_alpha_rewards_the_players_score_alone():
    state = rl.State("Ks Kh Kd 4c", "As Ah Ad Ac", rl.FIVE_CARD)  # lost, whatever comes

    def values(alpha):
        frame = rl.MCTS(50, alpha=alpha).search(state, ["K", "4", "9"]).frame
        return [frame.value[frame.range <= rl.cards(rank)].item() for rank in "K49"]

    assert values(None) == [0, 0, 0]
    assert values(7.5) == [1, 1, 0]  # kings full are in the top half of the full houses
    assert values(8) == [1, 0, 0]


def unions(groups, state):
    picks = chain.from_iterable(combinations(groups, n) for n in range(1, len(groups) + 1))
    found = {rl.cards(pick) & state.unseen for pick in picks}
    return {wanted for wanted in found if 0 < len(wanted) <= state.rules.max_range}


def test_the_second_pruning_on_the_papers_examples():
    for hand, groups in (("10♠", ["10", "♠"]), ("Q♠ 10♠", ["Q", "10", "♠"])):
        state = rl.State(hand, "7♦", rl.FIVE_CARD)
        assert set(rl.SmartRanger().candidates(state)) == unions(list(map(rl.cards, groups)), state)


@given(st.permutations(list(rl.cards("2-A"))), st.integers(1, 4), st.integers(0, 40))
def test_the_second_pruning_lists_each_union_once(deck, held, lost):
    state = rl.State(deck[:held], deck[held : held + lost], rl.FIVE_CARD)
    expected = unions([group for group in GROUPS if group & state.player], state)
    found = rl.MCTS(pruning="unions").candidates(state)
    assert Counter(found) == Counter(expected or [rl.Greedy()(state)])


def test_the_first_pruning_samples_full_subsets_of_what_matches_either_hand():
    pool = rl.cards("Q, 10, 7, 4, ♠, ♦, ♣, ♥") & FIVE.unseen
    found = rl.MCTS(pruning="subsets").candidates(FIVE)
    assert len(found) == 20
    assert all(len(wanted) == 20 and wanted <= pool for wanted in found)
    narrow = rl.State("Q♠", "7♠", rl.FIVE_CARD)
    assert rl.MCTS(pruning="subsets").candidates(narrow) == [narrow.legal("Q, 7, ♠")]


def test_round_two_candidates_are_half_helpful_unions():
    helpful = rl.cards("8-Q, ♠")
    groups = [rl.cards(name) for name in [*"789TJQ", "♠"]]
    expected = {r for r in unions(groups, THREAT) if 2 * len(r & helpful) >= len(r)}
    assert set(rl.SmartRanger().candidates(THREAT)) == expected
    assert rl.SmartRanger.blocking(THREAT) == "7♠ 7♥"


def test_at_a_table_smart_ranger_blocks_only_with_cards_that_help():
    state = rl.State.at_table(["10♠", "3♦ 3♣"], turn=2)
    assert all(r <= rl.cards("8-Q, ♠") for r in rl.SmartRanger().candidates(state))
    last = rl.State.at_table(["10♠ 9♣", "3♦ 3♣"], turn=4)
    assert rl.SmartRanger()(last) == rl.cards("J, 8")
    assert rl.SmartRanger()(rl.State.at_table(["3♦", ""], turn=1)) == rl.cards("T-A")


def test_the_papers_two_answers():
    assert rl.SmartRanger(200_000)(CALM) == CALM.legal("9-Q")
    assert rl.SmartRanger(200_000)(THREAT) == THREAT.legal("7, 9-Q")


def test_the_pruning_can_change_by_round():
    mixed = rl.MCTS(pruning=["subsets", "unions"])
    for hand, pruning in (("Q♠", "subsets"), ("Q♠ 10♠", "unions"), ("Q♠ 10♠ 2♥ 3♥", "unions")):
        state = rl.State(hand, "7♦ 7♣ 4♥", rl.FIVE_CARD)
        assert mixed.candidates(state) == rl.MCTS(pruning=pruning).candidates(state)


def test_each_seat_seeks_its_own_win():
    # Seat 1 has the game's last card, and only a jack or an eight beats the aces.
    state = rl.State.at_table(["A♠ A♥ 2♦", "10♠ 9♣"], 5, rl.TWO_PLAYER.replace(draws=1))
    assert rl.MCTS()(state) == rl.cards("J, 8")
    assert rl.MCTS(20_000).search(state).frame.value.iloc[0] == pytest.approx(8 / 47, abs=0.01)


@pytest.mark.parametrize(
    ("strategy", "rules", "games", "lead"),
    [
        (rl.MCTS(), rl.THREE_CARD, 5000, 0),
        (rl.MCTS(), rl.FIVE_CARD, 1000, 0.1),
        (rl.MCTS(500), rl.TWO_PLAYER, 1000, 0),
        (rl.SmartRanger(), rl.TWO_PLAYER, 3000, 0),
    ],
)
def test_search_beats_greedy(strategy, rules, games, lead):
    against = rl.Greedy() if rules.players > 1 else None
    for seat in range(rules.players):
        table = rl.compare([rl.Greedy(), strategy], games, rules, against=against, seat=seat)
        assert table.difference_low.iloc[1] > lead


@settings(max_examples=40)
@given(
    plain.any_rules(st.integers(1, 4)),
    st.sampled_from(["subsets", "unions", "helpful", "tiers"]),
    st.sampled_from(["random", "greedy", "leading"]),
    st.sampled_from([1, 40]),
)
def test_searches_name_legal_ranges_under_any_rules(rules, pruning, rollout, budget):
    for strategy in (rl.MCTS(budget, pruning=pruning, rollout=rollout), rl.SmartRanger(budget)):
        game = rl.play([strategy] * rules.players, rules)
        assert all(strategy(turn.state) == turn.range for turn in game.turns[:4])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"iterations": 0}, "iterations must be from 1"),
        ({"iterations": 2.5}, "whole number"),
        ({"iterations": 10**12}, "iterations must be from 1"),
        ({"exploration": -1}, "exploration must be"),
        ({"exploration": math.nan}, "exploration must be"),
        ({"alpha": 0.5}, "alpha must be"),
        ({"alpha": 10.5}, "no hand scores more"),
        ({"alpha": "7.5"}, "alpha must be a number"),
        ({"pruning": "none"}, "pruning must be one of"),
        ({"pruning": []}, "number of prunings"),
        ({"widening": 0}, "widening must be"),
    ],
)
def test_senseless_options_are_refused(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rl.MCTS(**options)


def test_an_alpha_that_three_cards_cannot_reach_is_refused():
    with pytest.raises(ValueError, match="can never be passed"):
        rl.simulate(rl.MCTS(alpha=7.5), rules=rl.THREE_CARD)


@pytest.mark.parametrize("strategy", [rl.MCTS(), rl.SmartRanger()])
@pytest.mark.parametrize(
    ("ranges", "cause"), [([], "number of ranges must be"), ("9-Q", "must be a list")]
)
def test_root_ranges_must_be_a_list_of_some(strategy, ranges, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        strategy.search(CALM, ranges)


@settings(max_examples=20)
@given(
    rules=st.sampled_from([rl.THREE_CARD, rl.FIVE_CARD, rl.TWO_PLAYER]),
    pruning=st.sampled_from(["subsets", "unions", "helpful", "tiers"]),
    budget=st.integers(1, 300),
)
def test_a_batch_that_shares_one_tree_gets_the_ranges_of_single_searches(rules, pruning, budget):
    search = rl.MCTS(budget, pruning=pruning)
    games = rl.Games(rules, 12, seed=budget)
    while not games.done:
        ranges = search.choose(games.states)
        assert ranges.tolist() == [int(search.search(state).range) for state in games.states]
        games.step(ranges)
