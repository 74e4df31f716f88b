"""The Expert: its trials, its gradient, its strength, training, and its files."""

import json
import pickle
import zipfile

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rangerlab as rl
from rangerlab._util.files import save_archive
from rangerlab.exact import last_round_changes
from rangerlab.game.engine import decks
from rangerlab.strategies.expert import features, network
from rangerlab.strategies.expert.brain import FORMAT, Brain
from rangerlab.strategies.expert.expert import SHIPPED, WEIGHTS, brain_of
from rangerlab.strategies.expert.trials import take_or_skip

SMALL = rl.THREE_CARD.replace(deck="Tc Td Jc Jd Qc Qd Kc Kd Ac Ad", max_range=3)


@pytest.fixture(scope="module")
def small():
    return rl.train(SMALL, effort=0.08)


def bit(card):
    return int(rl.cards(card)).bit_length() - 1


@pytest.mark.parametrize("card", ["Jh", "9h", "7h", "Ks"])
def test_trials_measure_the_exact_worth_of_a_card(card):
    state = rl.State("Ts 9c", "7d 7c 4h 2s")
    wanted = rl.cards("J, 8")
    count = 40_000
    values = np.float32([[(int(wanted) >> place) & 1 for place in range(64)]])
    bits = np.full((1, count), bit(card))
    policies = [rl.Greedy().choose]
    found = take_or_skip(rl.States.of(state), values, bits, decks(0, 0, count), policies)
    gains = found.astype(float)
    change = last_round_changes(state, wanted)[rl.cards(card)]
    exact = change * len(wanted | card) * (-1 if card in wanted else 1)
    assert gains.mean() == pytest.approx(exact, abs=4 * gains.std() / count**0.5 + 1e-9)


def test_the_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    states = rl.States.of(rl.State("10♠", "7♦ 7♣ 4♥"))
    weights, slope, nudge = np.zeros((3, network.ROWS + 1, network.WIDTH), np.float32)
    weights[...], nudge[...] = random.normal(0, 0.1, (2, *weights.shape))
    bits = np.array([[bit("Js"), bit("7h")]])
    targets = np.array([[0.3, -0.2]], np.float32)
    network.gradient(weights, states, bits, targets, slope)

    def loss(step):
        moved = weights + np.float32(step) * nudge
        gains = network.gains(moved[:-1], moved[-1], states)[0, bits[0]]
        return ((gains.astype(float) - targets[0]) ** 2).sum() / 2

    assert (slope * nudge).sum() == pytest.approx((loss(1e-3) - loss(-1e-3)) / 2e-3, rel=0.02)


@pytest.mark.parametrize("rules", [rl.THREE_CARD, rl.FIVE_CARD, rl.TWO_PLAYER], ids=repr)
def test_short_integers_and_repeats_change_no_gain_or_range(rules):
    brain = brain_of(rl.Expert(), rules)
    games = rl.Games(rules, 500)
    while not games.done:
        states = games.states
        weights = brain.weights[states.turn[0]]
        in_floats = network.gains(weights[:-1], weights[-1], states)
        assert np.array_equal(brain.gains(states), in_floats)
        ranges = brain.choose(states)
        assert np.array_equal(ranges, network.best_cards(in_floats, rules.max_range))
        games.step(ranges)


@given(st.lists(st.integers(-99, 99), min_size=64, max_size=64, unique=True), st.integers(1, 52))
def test_a_range_is_the_best_cards_above_zero(numbers, cap):
    order = np.argsort(numbers)[::-1].tolist()
    best = [place for place in order[:cap] if numbers[place] > 0] or order[:1]
    found = network.best_cards(np.array([numbers], np.float32) / 100, cap)
    assert found.tolist() == [sum(1 << place for place in best)]


@pytest.mark.parametrize(
    ("rules", "seat", "floor"),
    [
        (rl.THREE_CARD, 0, 0.567),
        (rl.FIVE_CARD, 0, 0.715),
        (rl.FIVE_CARD.replace(dealer_min=8), 0, 0.553),
        (rl.TWO_PLAYER, 0, 0.62),
        (rl.TWO_PLAYER, 1, 0.703),
    ],
)
def test_the_shipped_weights_reach_their_floors(rules, seat, floor):
    seats = [rl.Expert() if place == seat else rl.Greedy() for place in range(rules.players)]
    assert rl.simulate(seats, 300_000, rules, seed=2026).win_rates[seat] > floor


def test_the_shipped_weights_are_small():
    assert {file.stem for file in WEIGHTS.iterdir()} == set(SHIPPED.values())
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 3_000_000


def test_other_rules_say_to_train(small):
    with pytest.raises(ValueError, match=r"dealer_min=7.*train"):
        rl.simulate(rl.Expert(), rules=rl.THREE_CARD.replace(dealer_min=7))
    with pytest.raises(ValueError, match=r"trained for .*max_range=3.*not for THREE_CARD"):
        small(rl.State())


def test_training_on_a_small_deck_comes_close_to_the_solution(small):
    best = rl.solve(SMALL).win_probability
    assert best - 0.01 < rl.simulate(small, 200_000, SMALL).win_rate < best + 0.004
    assert rl.simulate(rl.Greedy(), 200_000, SMALL).win_rate < best - 0.05


def test_training_depends_on_the_seed_alone_on_any_processor():
    names = [repr(rl.train(rl.TWO_PLAYER, seed, effort=0.002)) for seed in (0, 1)]
    assert names[0] == "Expert(<weights 28e045e1>)" != names[1]


def test_a_best_response_exploits_its_opponent():
    @rl.batched
    def twos(states):  # leaves almost every card to its neighbour
        return states.unseen & (~states.unseen + np.uint64(1))

    reply = rl.train(rl.TWO_PLAYER, effort=0.03, start=rl.Expert(), against=twos)
    table = rl.compare([rl.Expert(), reply], 50_000, rl.TWO_PLAYER, against=twos)
    assert table.difference_low.iloc[1] > 0


@settings(max_examples=15)
@given(plain.any_rules(st.integers(1, 4)))
def test_any_rules_can_be_trained_and_played(rules):
    expert = rl.train(rules, effort=0.001, start=rl.Expert())
    for player in (expert, expert.with_search(20)):
        game = rl.play([player] * rules.players, rules)
        assert all(player(turn.state) == turn.range for turn in game.turns[:3])


def test_search_mends_a_poor_network():
    poor = rl.train(rl.THREE_CARD, effort=0.001)
    table = rl.compare([poor, poor.with_search(400)], 150)
    assert table.difference_low.iloc[1] > 0


def test_a_saved_expert_plays_alike(small, tmp_path):
    small.save(tmp_path / "small.expert")
    assert [file.name for file in tmp_path.iterdir()] == ["small.expert"]
    for copy in rl.Expert.load(tmp_path / "small.expert", SMALL), pickle.loads(pickle.dumps(small)):
        assert (copy.rules, repr(copy)) == (SMALL, repr(small))
        assert (rl.simulate(copy, rules=SMALL).won() == rl.simulate(small, rules=SMALL).won()).all()
    with pytest.raises(ValueError, match="trained for"):
        rl.Expert.load(tmp_path / "small.expert", rl.THREE_CARD)


def test_a_failed_save_leaves_the_old_file(small, tmp_path, monkeypatch):
    def half(file, **arrays):
        file.write(b"PK")
        raise OSError("disk full")

    (tmp_path / "old").write_text("precious")
    monkeypatch.setattr(np, "savez_compressed", half)
    with pytest.raises(OSError, match="disk full"):
        small.save(tmp_path / "old")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_damaged_files_are_refused(small, tmp_path):
    path = tmp_path / "file.npz"
    small.save(path)
    good = path.read_bytes()
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    for bad in (b"", b"hello", good[:middle], flipped, pickle.dumps(small)):
        path.write_bytes(bad)
        with pytest.raises(ValueError, match="damaged, or is not a saved Expert"):
            rl.Expert.load(path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    header = json.dumps({"kind": "rangerlab expert", "format": FORMAT + 1}).encode()
    np.savez(tmp_path / "new.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match=rf"format {FORMAT + 1}.*upgrade"):
        rl.Expert.load(tmp_path / "new.npz")


def test_format_1_keeps_its_features():
    of_a_hand = (
        "cards:16 level:140 ranks:10 top_rank:14 second_rank:14 longest_suit:6 second_suit:6 "
        "pairs:5 outs_1:10 outs_2:10 outs_3:10 outs_4:10 outs_5:10"
    )
    groups = {
        features.MOVER: of_a_hand,
        features.RIVAL: of_a_hand,
        features.CONTEST: "mover_outs:32 rival_outs:32 ranks_above:6 pairs_above:4 other_seats:20",
        features.RANK: (
            "mover_copies:39 rival_copies:39 both_copies:16 unseen:5 mover_run:60 rival_run:60 "
            "rival_above:24 mover_above:4"
        ),
        features.SUIT: "lengths:36 unseen:14 mover_top:14 rival_top:14",
        features.CARD: (
            "level_if_taken:140 level_if_skipped:140 threats_if_taken:32 outs_if_skipped:32 "
            "suited_near:64"
        ),
    }
    pinned = [(group, each) for group, listed in groups.items() for each in listed.split()]
    today = [(each.group, f"{each.name}:{each.size}") for each in features.FEATURES_BY_FORMAT[1]]
    advice = "saved Experts need their features: put new ones at the end, and add a new format"
    assert today == pinned, advice
    assert features.FEATURES_BY_FORMAT[FORMAT] == features.FEATURES, advice


def test_an_expert_ignores_features_that_its_format_lacks(small, tmp_path, monkeypatch):
    monkeypatch.setitem(features.FEATURES_BY_FORMAT, 0, features.FEATURES[:-1])
    weights = brain_of(small, SMALL).weights.copy()
    rows = features.rows_for(features.FEATURES[:-1])
    header = {"kind": "rangerlab expert", "format": 0, "rules": SMALL.to_dict()}
    arrays = {"hidden": weights[:, :rows].astype(np.int8), "output": weights[:, -1]}
    save_archive(tmp_path / "old.npz", header, arrays)
    Brain.load(tmp_path / "old.npz").save(tmp_path / "new.npz")
    old = Brain.load(tmp_path / "new.npz")

    weights[:, rows : features.ROWS] = 0
    states = rl.States.of(rl.State("Qd", "Ac", SMALL))
    assert (old.gains(states) == Brain(SMALL, weights, {}).gains(states)).all()
    assert (old.gains(states) != brain_of(small, SMALL).gains(states)).any()


def test_files_hold_no_pickle():
    for file in WEIGHTS.iterdir():
        with zipfile.ZipFile(file) as archive:
            kinds = {
                np.lib.format.read_array(archive.open(n)).dtype.kind for n in archive.namelist()
            }
        assert kinds == set("uif")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effort": 0}, "effort must be"),
        ({"against": rl.Greedy()}, "needs a table"),
        ({"start": rl.Greedy()}, "start must be an Expert"),
        ({"start": rl.Expert(_brain=brain_of(rl.Expert(), rl.FIVE_CARD))}, "trained for FIVE_CARD"),
    ],
)
def test_training_refusals(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rl.train(rl.THREE_CARD, **options)
