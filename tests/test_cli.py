"""The command line gives what the package gives, and one line for bad input."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rangerlab as rl
from rangerlab.cli import main
from rangerlab.cli.parser import make_parser
from rangerlab.cli.values import whole

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def result(run):
    def result(line):
        status, out, err = run(f"{line} --json")
        assert (status, err) == (0, "")
        return json.loads(out)

    return result


def test_help_and_version_import_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rangerlab", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"rangerlab {rl.__version__}\n"
    assert not re.search(r"\b(numba|pandas|nbconvert)\b", done.stderr)


@pytest.mark.parametrize("command", ["advise", "simulate", "train", "report", "notebooks"])
def test_the_examples_in_the_help_and_the_manual_are_valid(run, command):
    status, text, _ = run(f"{command} --help")
    manual = (DOCS / "command-line.md").read_text(encoding="utf-8")
    examples = re.findall(rf"^[ $]*rangerlab ({command} [^#\n]*)", text + manual, re.M)
    assert status == 0
    assert len(examples) >= 2
    assert {make_parser().parse_args(shlex.split(line)).command for line in examples} == {command}


def test_the_manuals_transcripts_are_what_the_commands_print(run):
    manual = (DOCS / "command-line.md").read_text(encoding="utf-8")
    transcripts = re.findall(r"^\$ rangerlab (.*)\n((?:[^$`\n].*\n|\n)*)", manual, re.M)
    assert transcripts
    for line, printed in transcripts:
        assert "".join(run(line)[1:]).split() == printed.split()


def test_simulate(result):
    got = result("simulate --games 3,000 --rules FIVE_CARD --set dealer-min=8 --seed 7 --csv g.csv")
    rules = rl.FIVE_CARD.replace(dealer_min=8)
    expected = rl.simulate(rl.Greedy(), 3000, rules, 7)
    assert (got["win_rate"], tuple(got["interval"])) == (expected.win_rate, expected.interval)
    assert rl.Rules(**got["rules"]) == rules
    assert pd.read_csv("g.csv")["won"].sum() == got["wins"][0]


def test_simulate_compares_and_seats(result):
    search = rl.MCTS(1000, exploration=0.25)
    got = result("simulate greedy mcts:iterations=1,000,exploration=.25 --games 30")
    assert (
        pd.DataFrame(got["comparison"])
        .set_index("strategy")
        .equals(rl.compare([rl.Greedy(), search], 30))
    )
    got = result("simulate greedy --rules two-player --set players=3 --set play_on=yes")
    rules = rl.TWO_PLAYER.replace(players=3, play_on=True)
    assert tuple(got["wins"]) == rl.simulate([rl.Greedy()] * 3, rules=rules).wins


def test_a_strategy_reads_back_as_it_is_printed(result):
    printed = repr(rl.MCTS(50, pruning="unions"))
    assert result(f'simulate "{printed}" --games 3')["strategies"] == [printed]


def test_advise(result):
    got = result("advise --player Ts --player 9c --dealer 7d 7c 4h 2s --range 'J, 8'")
    advice = rl.advise(rl.State("Ts 9c", "7d 7c 4h 2s"))
    assert (rl.cards(got["range"]), got["win_probability"]) == (
        advice.range,
        advice.win_probability,
    )
    assert got["error"] == 0
    assert got["others"][0]["win_probability"] == pytest.approx(0.6020, abs=5e-5)


def test_advise_at_a_table(result):
    got = result("advise --rules two-player --hand '' --hand 7d 7c 2h --turn 1")
    state = rl.State.at_table(["", "7d 7c 2h"], turn=1)
    assert rl.cards(got["range"]) == rl.advise(state).range


def test_train_then_use_the_file(result, run):
    rules = "--set 'deck=Q-A' --set max_range=3 --set dealer_min=3"
    assert result(f"train {rules} --effort .002 --out small.npz")["file"] == "small.npz"
    expert, small = (
        rl.Expert.load("small.npz"),
        rl.THREE_CARD.replace(deck="Q-A", max_range=3, dealer_min=3),
    )
    assert (
        result(f"simulate small.npz {rules}")["win_rate"]
        == rl.simulate(expert, rules=small).win_rate
    )
    assert 1 <= len(result(f"advise --player As --expert small.npz {rules}")["range"]) <= 3
    assert run("simulate small.npz")[0] == 2


@pytest.mark.parametrize("text", ["2000", "2,000", "2_000", "2e3", "0.2E4", " 2000 ", "２０００"])
def test_whole_numbers(text):
    assert whole(text) == 2000


def test_a_large_seed_keeps_every_digit():
    assert whole(str(2**64 - 1)) == 2**64 - 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required"),
        ("simulte", "invalid choice"),
        ("simulate --games 2.000", "not a whole number"),
        ("simulate --games 2,5", "not a whole number"),
        ("simulate --games 0", "games must be"),
        ("simulate --games 1e99", "games must be"),
        ("simulate --seed -1", "seed must be"),
        ("simulate --jobs 0", "--jobs must be"),
        ("simulate --games 1e12 --csv all.csv", "without --csv"),
        ("simulate greedy greedy", "name each once"),
        ("simulate expert --set dealer_min=7", "with rangerlab train"),
        ("simulate --set hand_size=5", "--rules five-card"),
        ("simulate clever", "not greedy"),
        ("simulate mcts:depth=3", "no option 'depth'"),
        ("simulate mcts:iterations=2.000", "thousand"),
        ("simulate greedy greedy greedy --rules two-player", "2 strategies"),
        ("simulate --set dealer_mn=3", "dealer_min"),
        ("simulate --set dealer_min", "NAME=VALUE"),
        ("simulate --set wheel=low --set wheel=top", "twice"),
        ("simulate --set 'wheel=a\nb'", "wheel"),
        ("simulate --csv mine.txt", "--force"),
        ("simulate --csv nowhere/games.csv", "missing"),
        ("simulate --checkpoint mine.txt", "mine.txt"),
        ("simulate mine.txt", "mine.txt"),
        ("advise --player K", "exact cards"),
        ("advise --player Ks --dealer Ks", "two hands"),
        ("advise --player As Ks Qs", "over"),
        ("advise --player As --range 2-A", "limit is 20"),
        ("advise --turn 0", "two-player"),
        ("advise --rules two-player --player As", "--hand"),
        ("advise --rules two-player --hand As --hand Ks", "--turn"),
        ("advise --expert missing.npz", "missing.npz"),
        ("train", "--out"),
        ("train --out mine.txt", "--force"),
        ("train --out new.npz --effort 0", "effort must be"),
        ("train --out new.npz --effort 0,5", "not a number"),
        ("train --out new.npz --against greedy", "solitaire"),
        ("report --scale 1.000", "thousand"),
        ("train --out .", "folder"),
        ("report --scale nan", "scale"),
        ("report --scale 0", "scale"),
        ("report --scale 2 --store", "scale 1"),
        ("report --out ''", "empty"),
        ("report --out .", "not a report"),
        ("report --out all.html", "one page"),
        ("report 99", "'99'"),
        ("report mine.txt", "not a notebook"),
        ("notebooks mine.txt", "mine.txt"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, line, cause):
    Path("mine.txt").write_text("mine")
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"mine.txt": "mine"}


def test_suit_symbols_survive_a_narrow_encoding():
    command = [sys.executable, "-m", "rangerlab", "advise", "--player", "A♠ A♠"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 2
    assert "A♠" in done.stderr.decode()
