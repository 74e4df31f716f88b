"""The game is defined once: the fast paths and the solvers are held to it, and an edit reaches all.

The last test runs this file as a script, beside an edited copy of the package.
"""

import contextlib
import dataclasses
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import plain
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import rangerlab as rl
from rangerlab import envs
from rangerlab.exact import last_round_value, prove_last_range
from rangerlab.exact.last_round import KNOWN_RULES
from rangerlab.game.engine import Batch, decks
from rangerlab.game.moves import take_turn
from rangerlab.game.rules import spec_of
from rangerlab.game.state import masks_of, opening, step
from rangerlab.strategies.expert.network import SEEN
from rangerlab.strategies.expert.trials import take_or_skip


@given(plain.any_rules(st.integers(1, 4)), st.integers(0, 2**64 - 1))
@example(rl.TWO_PLAYER.replace(draws=52, play_on=True), 0)  # some games end with cards to spare
def test_dealing_in_vectors_is_dealing_one_game_at_a_time(rules, seed):
    batch = Batch.at(opening(rules), decks(seed, 0, 300))  # more than are dealt at once
    winners = np.zeros(300, int)
    finals = np.zeros((4, 300), np.uint64)
    while not batch.done:
        live, states, streams = batch.live, list(batch.states()), batch.streams.copy()
        ranges = rl.Greedy().choose(batch.states())
        batch.deal(ranges)
        still_live = set(batch.live)
        for game, state, wanted in zip(live, states, ranges.tolist(), strict=True):
            hands, stream, is_over, winners[game] = step(
                masks_of(state), state.turn, wanted, streams[game], spec_of(rules)
            )
            finals[:, game] = hands
            assert (stream, is_over) == (batch.streams[game], game not in still_live)
    outcome = batch.finish()
    assert np.array_equal(outcome.hands, finals[: len(outcome.hands)])
    assert np.array_equal(outcome.winners, winners)


SMALL = rl.THREE_CARD.replace(deck="As Ah Ad Ks Kh Kd Qs Qh 2s 3s 2h", dealer_min=4, max_range=3)
SOLVED_CHANGES = {
    "hand_size": {"hand_size": 5, "aces_rule": False},
    "dealer_min": {"dealer_min": 6},
    "max_range": {"max_range": 1},
    "wheel": {"wheel": "none"},
    "hand_order": {"hand_order": plain.CASINO},
    "aces_rule": {"aces_rule": False},
    "deck": {"deck": SMALL.deck - "Kd"},
    "ties": {"ties": "player"},
}
TABLE_RULES = {"players", "turns", "draws", "order", "play_on"}
REFUSED_RULES = {}  # a rule of your own, with a value that turns it on


def test_every_rule_is_tried_here_or_is_for_a_table():
    fields = {field.name for field in dataclasses.fields(rl.Rules)}
    advice = "teach the solvers a new rule and try it here, or list it as one that they refuse"
    assert fields - set(REFUSED_RULES) == KNOWN_RULES == SOLVED_CHANGES.keys() | TABLE_RULES, advice
    with pytest.raises(ValueError, match="solitaire only"):
        rl.solve(rl.TWO_PLAYER.replace(deck=SMALL.deck))


def variants():
    """The three games, and each with one field changed in every way that we can think of."""
    for rules in rl.THREE_CARD, rl.FIVE_CARD, rl.TWO_PLAYER, rl.TWO_PLAYER.replace(players=3):
        yield rules
        for field in dataclasses.fields(rules):
            chosen = REFUSED_RULES.get(field.name)
            for value in chosen, True, False, 1, 2, 8:
                with contextlib.suppress(ValueError, TypeError):
                    yield rules.replace(**{field.name: value})


def test_every_card_that_is_dealt_goes_to_a_hand_in_play():
    luck = random.Random(0)
    for rules in set(variants()):
        for turn in range(100):
            *missed, taken = luck.sample(plain.DECK, min(rules.draws or 9, luck.randint(1, 9)))
            wanted = plain.mask([taken]) if turn % 3 else plain.mask(plain.DECK[:1])
            dealt = plain.mask([*missed, taken])
            hands = take_turn((0, 0, 0, 0), turn % rules.players, wanted, dealt, spec_of(rules))
            lost = rl.Cards.from_mask(dealt & ~sum(hands[: max(2, rules.players)]))
            assert not lost, (
                f"under {rules}, take_turn gives {lost} to nobody: it is back in the deck"
            )
            assert sum(hands) == dealt, f"under {rules}, take_turn gives a card that was not dealt"


@pytest.mark.parametrize("name", SOLVED_CHANGES)
def test_the_solvers_agree_with_the_engine_on_a_rule(name):
    rules = SMALL.replace(**SOLVED_CHANGES[name])
    solution, usual = rl.solve(rules), rl.solve(SMALL)
    is_noticed = False
    for player in "", "As Ah", "2s 3s", "Ks Qh", "Ks Qs":
        state = rl.State(player, "", rules)
        value = solution.value(state)
        played = rl.simulate(solution, 100_000, start=state).win_rate
        assert abs(played - value) < 4 * played.error
        if player and rules.hand_size == 3:
            assert prove_last_range(state).value == pytest.approx(value, abs=1e-12)
        is_noticed |= abs(usual.value(rl.State(player, "", SMALL)) - value) > 8 * played.error
    assert is_noticed


@dataclasses.dataclass(frozen=True, kw_only=True)
class WithJokers(rl.Rules):
    jokers: int = 0


def test_the_solvers_refuse_a_rule_that_they_do_not_know():
    state = rl.State("As Ah", "", WithJokers(deck=SMALL.deck, jokers=1))
    for solving in lambda: rl.solve(state.rules), lambda: last_round_value(state, "A"):
        with pytest.raises(ValueError, match="do not know the rule jokers"):
            solving()
    assert rl.win_probability(state, "A", rl.Greedy(), games=100).games == 100
    assert rl.win_probability(rl.State("As Ah", "", WithJokers(deck=SMALL.deck)), "A").games == 0


GIVING = "    hands = give(hands, seat, taken)\n"
ACES_TO_THE_MOVER = """\
    if spec.players > 1:
        aces = missed & (0x0001_0001_0001_0001 << ACE)
        taken, missed = taken | aces, missed ^ aces
"""


def test_one_edit_to_a_rule_reaches_everything_that_plays(tmp_path):
    assert always_keeps_the_ace() == [False] * 5

    copy = tmp_path / "rangerlab"
    shutil.copytree(Path(rl.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    moves = copy / "game" / "moves.py"
    source = moves.read_text(encoding="utf-8")
    assert source.count(GIVING) == 1
    moves.write_text(source.replace(GIVING, ACES_TO_THE_MOVER + GIVING), encoding="utf-8")

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
    finished = subprocess.run([sys.executable, __file__], check=False, **options)
    assert finished.stdout == f"{[True] * 5}\n", finished.stderr


def always_keeps_the_ace():
    """Whether each way of playing finds that a seat which asks for the two never loses the ace."""
    rules = rl.TWO_PLAYER.replace(deck="As Ks Qh 9d 4c 2h", turns=1, draws=6)
    state = rl.State.at_table(["Ks Qh", "9d 4c"], 1, rules)  # the ace decides the last turn
    rng = np.random.default_rng(0)
    seen_first = [state.after("2", rng) for _ in range(50)]
    search = rl.MCTS(2000).search(state, ["2"])
    results = rl.simulate([lambda state: "2"] * 2, 200, start=state)

    gains = np.full((1, 64), SEEN)
    gains[0, 32] = 1  # so the range is the 2♥
    aces = np.full((1, 200), 60)
    taken_less_skipped = take_or_skip(rl.States.of(state), gains, aces, decks(0, 0, 200), [])

    env = envs.TableEnv(rules)
    kept = []
    for seed in range(50):
        env.reset(seed=seed)
        env.step(rl.cards("2").to_array())
        kept.append(not env.observe("seat_1")[51])
    return [
        not any("As" in later.hands[0] for later in seen_first),
        bool(search.frame.value.iloc[0] > 0.4),
        not (results.frame.seat0 >= "As").any(),
        not taken_less_skipped.any(),
        all(kept),
    ]


if __name__ == "__main__":
    print(always_keeps_the_ace())
