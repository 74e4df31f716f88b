"""Saved runs come back whole, pooled runs add up, and damage is never a wrong number."""

import csv
import json
import os
import stat
import subprocess
import sys
from os import getenv
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import rangerlab as rl
from rangerlab.game.strategy import name_of
from rangerlab.runs import fingerprint

GREEDY = rl.Greedy()


def run(games=50, seed=0, rules=rl.THREE_CARD, **options):
    return rl.simulate([GREEDY] * rules.players, games, rules, seed, **options)


def same_games(one, other):
    return (one.rules, one.source, one.wins) == (other.rules, other.source, other.wins) and all(
        one.histogram(hand, 50).equals(other.histogram(hand, 50)) for hand in (0, 1)
    )


@settings(max_examples=20)
@given(plain.any_rules(st.integers(1, 4)), st.sampled_from([0, 2**64 - 1]), st.booleans())
def test_a_run_comes_back_whole_under_any_rules(tmp_path_factory, rules, seed, keep_games):
    folder = tmp_path_factory.mktemp("runs")
    played = run(20, seed, rules, keep_games=keep_games)
    played.save(folder / "run")
    loaded = rl.load(folder / "run")
    assert same_games(loaded, played)
    assert (repr(loaded), loaded.seconds) == (repr(played), played.seconds)
    if keep_games:
        played.to_csv(folder / "run.csv")
        assert loaded.frame.equals(played.frame)
        assert rl.load(folder / "run.csv").frame.equals(played.frame)
        assert same_games(rl.load(folder / "run.csv"), played)


def test_plots_and_comparisons_take_a_loaded_run(tmp_path):
    kings = rl.simulate(lambda state: "K", 50)
    kings.save(tmp_path / "kings.npz")
    loaded = rl.load(tmp_path / "kings.npz")
    assert rl.compare([run(), loaded]).equals(rl.compare([run(), kings]))
    assert rl.plots.score_histogram(loaded, ax=Figure().subplots()).patches
    with pytest.raises(ValueError, match="decisions=True"):
        _ = loaded.decisions


def test_a_file_holds_no_pickle(tmp_path):
    run().save(tmp_path / "run.npz", decisions=True)
    with np.load(tmp_path / "run.npz", allow_pickle=False) as stored:
        assert json.loads(dict(stored)["header"].tobytes())["format"] == 3


def test_any_damage_is_an_error_or_harmless(tmp_path):
    played = run(9)
    played.save(tmp_path / "run.npz")
    whole = (tmp_path / "run.npz").read_bytes()
    refused = 0
    for place in range(0, len(whole), 7):
        flipped = whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :]
        for damaged in flipped, whole[:place]:
            (tmp_path / "bad.npz").write_bytes(damaged)
            try:
                assert rl.load(tmp_path / "bad.npz").frame.equals(played.frame)
            except ValueError as error:
                refused += "bad.npz is damaged" in str(error)
    assert refused > len(whole) // 7


def test_other_files_are_refused_as_what_they_are(tmp_path, request):
    with pytest.raises(ValueError, match="not a saved run, but a rangerlab expert"):
        rl.load(request.path.parent / "data/released/expert.npz")
    rl.save_table(rl.compare([GREEDY], 5), tmp_path / "table.csv")
    with pytest.raises(ValueError, match="no column 'game'"):
        rl.load(tmp_path / "table.csv")
    with pytest.raises(ValueError, match="is no checkpoint"):
        rl.load(tmp_path)
    with pytest.raises(FileNotFoundError):
        rl.load(tmp_path / "absent.npz")
    header = json.dumps({"kind": "rangerlab run", "format": 4}).encode()
    np.savez(tmp_path / "later.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match=r"format 4.*upgrade"):
        rl.load(tmp_path / "later.npz")


@pytest.fixture
def edited(tmp_path):
    """Loads a CSV of games after a change to its table."""

    def load(change):
        run(20).to_csv(tmp_path / "games.csv")
        change(pd.read_csv(tmp_path / "games.csv")).to_csv(tmp_path / "games.csv", index=False)
        return rl.load(tmp_path / "games.csv")

    return load


def test_a_sorted_csv_is_the_same_run_and_a_filtered_one_says_so(edited):
    assert edited(lambda table: table.sort_values("dealer_score")).frame.equals(run(20).frame)
    as_floats = dict.fromkeys(["game", "seed", "format"], float)
    assert edited(lambda table: table.astype(as_floats)).frame.equals(run(20).frame)
    with pytest.warns(UserWarning, match=r"lacks 3 of the first 20 games of seed 0 \(0, 5 to 6\)"):
        some = edited(lambda table: table.drop(index=[0, 5, 6]))
    assert some.frame.equals(run(20).frame.drop(index=[0, 5, 6]))
    assert "3 of the first 20 games of seed 0" in repr(some)
    with pytest.raises(ValueError, match=r"same decks.*one lacks 3 of"):
        rl.compare({"all": run(20), "some": some})


@pytest.mark.filterwarnings("ignore:.* lacks")
def test_a_cut_csv_says_so_in_every_later_form(edited, tmp_path):
    gap = "8 of the first 20 games of seed 0 (12 to 19)"
    cut = edited(lambda table: table[:12])
    assert rl.compare({"cut": cut, "short": run(12)}).missing.tolist() == [gap, ""]
    cut.save(tmp_path / "cut.npz")
    rl.load(tmp_path / "cut.npz").to_csv(tmp_path / "cut.csv")
    rl.save_table(run(20).frame[:12], tmp_path / "table.csv")
    for name in "cut.npz", "cut.csv", "table.csv":
        assert gap in rl.load(tmp_path / name).missing
    assert gap in rl.pool([run(seed=1), cut]).missing
    assert rl.pool([cut, edited(lambda table: table[12:])]).missing == ("the time taken",)


def test_a_pool_without_one_of_its_seeds_says_so(tmp_path):
    frame = rl.pool([run(5, seed=1), run(7, seed=2)]).frame
    rl.save_table(frame[frame.seed == 1], tmp_path / "one.csv")
    with pytest.warns(UserWarning, match="7 of the first 7 games of seed 2"):
        assert rl.load(tmp_path / "one.csv").games == 5


@pytest.mark.parametrize("seeds", [[12345678901234567], [2**64 - 1, 2**64 - 2, 3]])
def test_a_long_seed_survives_a_spreadsheet(seeds, tmp_path):
    played = rl.pool(run(3, seed) for seed in seeds)
    played.to_csv(tmp_path / "games.csv")
    rows = cells(tmp_path / "games.csv")
    with (tmp_path / "games.csv").open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            csv.writer(file).writerow(f"{int(c):.15g}" if c.isdigit() else c for c in row)
    assert rl.load(tmp_path / "games.csv").decks == played.decks


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(",", ";").encode(), "'game;player;.*separator"),
        (lambda text: text.replace(",", "\t").encode(), "separator"),
        (lambda text: f"My games\n{text}".encode(), "'My games'.*title"),
        (lambda text: text.encode("utf-16"), "encoding"),
    ],
)
def test_a_csv_that_was_saved_another_way_is_told_how(change, cause, tmp_path):
    file = tmp_path / "games.csv"
    run().to_csv(file)
    file.write_bytes(change(file.read_text(encoding="utf-8-sig")))
    with pytest.raises(ValueError, match=cause):
        rl.load(file)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip", "tar.gz", "GZ"])
def test_a_csv_is_compressed_as_its_name_says(ending, tmp_path):
    file = tmp_path / f"games.csv.{ending}"
    rl.save_table(run().frame, file)
    assert pd.read_csv(file).game.tolist() == list(range(50))
    assert rl.load(file).frame.equals(run().frame)
    assert list(tmp_path.iterdir()) == [file]
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(ValueError, match="cannot read"):
        rl.load(file)


@pytest.mark.parametrize("labels", [["bold", "shy"], [5, 8], range(1, 3), [1, 0]])
def test_row_labels_are_kept_without_a_name(labels, tmp_path):
    table = pd.DataFrame({"n": [7, 9]}, labels)
    rl.save_table(table, tmp_path / "t.csv")
    rl.save_table(table, tmp_path / "t.tex")
    assert pd.read_csv(tmp_path / "t.csv", index_col=0).n.to_dict() == table.n.to_dict()
    assert f"{labels[1]} & 9" in (tmp_path / "t.tex").read_text()


def test_a_frame_goes_through_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    frame = run().frame
    frame["earlier"] = frame.player.shift()
    frame.to_parquet(tmp_path / "games.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "games.parquet"), frame)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int8", "float32", "float64", "Int32"])
def test_masks_are_never_cut_to_fit(dtype):
    with pytest.raises((ValueError, OverflowError), match=dtype.lower()):
        pd.Series(["A♠ 2♣"], dtype="cards").astype(dtype)
    assert pd.Series(["3♣ 2♣"], dtype="cards").astype(dtype.lower()).tolist() == [3]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.assign(outcome="win"), "outcome of game 0"),
        (lambda table: table.assign(player=table.dealer), "hands of game 0"),
        (lambda table: table.assign(dealer=table.dealer.str[3:]), "hands of game|cannot read"),
        (lambda table: pd.concat([table, table[3:4]]), "game 3 has two rows"),
        (lambda table: table.assign(format=5), "upgrade"),
        (lambda table: table.assign(rules="print('run')"), "names no rules"),
        (lambda table: table.assign(rules="THREE_CARD.replace(deck=print())"), "malformed"),
        (lambda table: table.assign(seed="1.8E+19"), "1.8E"),
        (lambda table: table.assign(seed=10), "seed 10 is not in"),
        (lambda table: table[:0], "one value"),
    ],
)
def test_a_csv_that_was_changed_is_refused(edited, change, cause):
    with pytest.raises(ValueError, match=cause):
        edited(change)


def test_a_checkpoint_says_which_games_it_lacks(tmp_path):
    played = run(400, checkpoint=tmp_path)
    assert repr(rl.load(tmp_path)) == repr(played)
    pieces = sorted(tmp_path.glob("*/*.npz"))
    pieces[0].unlink()
    for lose_last in (lambda: pieces[-1].write_bytes(b"PK"), pieces[-1].unlink):
        lose_last()
        with pytest.warns(UserWarning, match=r"first 400 games of seed 0 \(0, (\d+ to )?399\)"):
            loaded = rl.load(tmp_path)
        assert loaded.frame.equals(played.frame[1 : loaded.games + 1])
    run(5, seed=1, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="holds 2 runs; load one of"):
        rl.load(tmp_path)


def test_a_shorter_run_takes_nothing_from_a_checkpoint(tmp_path):
    whole = run(20_000, checkpoint=tmp_path)
    for games in 7, 1000, 19_999:
        run(games, checkpoint=tmp_path)
        assert repr(rl.load(tmp_path)) == repr(whole)


def opener(opening):
    return lambda state: state.player.same_ranks() if state.player else opening


@pytest.mark.parametrize("form", ["run.npz", "run.csv", "saved"])
def test_a_shared_name_does_not_make_two_strategies_one(form, tmp_path):
    first = rl.simulate(opener("T-A"), 20, checkpoint=tmp_path / "saved")
    first.save(tmp_path / "run.npz")
    first.to_csv(tmp_path / "run.csv")
    other = rl.simulate(opener("A"), 20, seed=1)
    for stored in first, rl.load(tmp_path / form):
        pooled = rl.pool([stored, rl.simulate(opener("T-A"), 20, seed=2)])
        with pytest.raises(ValueError, match="same_strategies=True"):
            rl.pool([pooled, other])
        assert rl.pool([stored, other], same_strategies=True).games == 40


NAME = "RANGER_OPENING"
UNSEEN = {
    "variable": lambda state: opener(os.environ[NAME])(state),
    "function": lambda state: opener(getenv(NAME))(state),
    "file": lambda state: opener(Path(NAME).read_text())(state),
    "array": lambda state: opener(str(np.loadtxt(NAME, str)))(state),
    "globals": lambda state: opener(globals()["getenv"](NAME))(state),
}


@pytest.mark.parametrize("keep_games", [True, False])
@pytest.mark.parametrize("strategy", UNSEEN.values(), ids=UNSEEN)
def test_nor_does_a_change_that_no_fingerprint_sees(strategy, keep_games, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runs = []
    for seed, opening in enumerate(["2-6", "T-A", "T-A"]):
        monkeypatch.setenv(NAME, opening)
        Path(NAME).write_text(opening)
        runs.append(rl.simulate(strategy, 20, seed=seed, keep_games=keep_games))
        runs[-1].save(f"{seed}.npz")
    loaded = [rl.load("0.npz"), rl.load("1.npz")]
    for unlike in runs, loaded, [loaded[0], runs[2]]:
        with pytest.raises(ValueError, match="same_strategies=True"):
            rl.pool(unlike)
    if keep_games:  # a strategy that is at hand plays them all again
        assert rl.pool([loaded[1], runs[2]]).games == 40


@pytest.mark.parametrize("strategy", [GREEDY, rl.MCTS(5), rl.Expert(), opener("T-A")], ids=name_of)
def test_saved_runs_pool_unless_rangerlab_was_edited(strategy, tmp_path, monkeypatch):
    for seed in range(3):
        if seed == 2:
            monkeypatch.setattr(fingerprint, "package_digest", lambda: "edited")
        rl.simulate(strategy, 5, seed=seed, keep_games=False).save(tmp_path / str(seed))
    runs = [rl.load(tmp_path / str(seed)) for seed in range(3)]
    assert rl.pool(runs[:2]).games == 10
    with pytest.raises(ValueError, match="same_strategies=True"):
        rl.pool(runs)


def test_a_released_run_pools_once_its_games_have_been_played_again(request):
    old = rl.load(request.path.parent / "data/released/bd56057/games.csv")
    assert rl.pool([old, run(seed=1)]).games == 62
    assert rl.load(request.path.parent / "data/released/bd56057/pooled.csv").seed == (7, 8)


def test_a_pools_csv_grows_with_its_games_alone(tmp_path):
    runs = [run(20, seed) for seed in range(100, 400)]
    for seeds in 30, 300:
        rl.pool(runs[:seeds]).to_csv(tmp_path / str(seeds))
    assert (tmp_path / "300").stat().st_size < 10.5 * (tmp_path / "30").stat().st_size
    assert rl.load(tmp_path / "300").frame.equals(rl.pool(runs).frame)


def test_a_csv_with_stray_spaces_loads(tmp_path):
    file = tmp_path / "games.csv"
    run().to_csv(file)
    rows = cells(file)
    with file.open("w", encoding="utf-8", newline="") as written:
        csv.writer(written).writerows([f" {cell}  " for cell in row] for row in rows)
    assert rl.load(file).frame.equals(run().frame)


@pytest.mark.parametrize("dtype", ["string[pyarrow]", "utf8[pyarrow]", "string", object])
def test_a_formula_is_guarded_in_any_column(dtype, tmp_path):
    rl.save_table(pd.DataFrame({"name": ["=1+1"]}, dtype=dtype), tmp_path / "t.csv")
    assert cells(tmp_path / "t.csv")[1][0] == "'=1+1"


def test_parquet_opens_without_rangerlab(tmp_path):
    decks = [rl.cards("9-A"), rl.cards("2-A")]
    tables = [
        run().frame,
        run().frame.groupby("player").won.mean().to_frame(),
        rl.sweep(GREEDY, {"deck": decks}, 5),
        rl.compare({decks[0]: GREEDY}, 5),
        rl.Expert().gains(rl.State()).to_frame(),
        rl.MCTS(20).search(rl.State("Ts")).frame,
    ]
    for number, table in enumerate(tables):
        table.to_parquet(tmp_path / f"{number}.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / f"{number}.parquet"), table)
    code = (
        "import pandas; print([pandas.read_parquet(f'{n}.parquet') for n in range(6)][2].deck[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert int(printed) == int(decks[0])


def test_a_pool_is_its_runs_end_to_end(tmp_path):
    runs = [run(30, seed=5), run(20, seed=2)]
    pooled = rl.pool(runs)
    assert pooled.frame.drop(columns="seed").equals(pd.concat(each.frame for each in runs))
    assert pooled.frame.seed.tolist() == [5] * 30 + [2] * 20
    assert pooled.win_rate == sum(each.wins[0] for each in runs) / 50
    pooled.save(tmp_path / "pool.npz")
    pooled.to_csv(tmp_path / "pool.csv")
    for name in "pool.npz", "pool.csv":
        assert rl.load(tmp_path / name).minus(pooled) == 0
    assert same_games(rl.pool([runs[0], run(20, seed=2, keep_games=False)]), pooled)
    with pytest.raises(ValueError, match="same decks"):
        pooled.minus(rl.pool(runs[::-1]))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: run(9, seed=1), "runs 1 and 2 .* share the decks of games 0 to 8 of seed 1"),
        (lambda: rl.pool([run(seed=7), run(seed=0)]), "runs 0 and 2 .* of seed 0"),
        (lambda: run(9, 3, rl.THREE_CARD.replace(dealer_min=7)), r"differ in dealer_min \(5, 7\)"),
        (lambda: rl.simulate(rl.NaiveGreedy(), 9, seed=3), "strategies differ"),
        (lambda: "run.npz", "one or more Results"),
    ],
)
def test_pooling_refuses_and_says_why(other, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rl.pool([run(seed=0), run(seed=1), other()])


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


FORMULAS = ["=1+1", "+A1", "-x", "@SUM(1)", " =1", "\t=1", "#N/A", "'tis"]
VALUES = ["8-10", "2-6", "1/2", "007", "1e5", "50%", "Mar 5", "3:4", "9 am", "TRUE", "2, 3"]
LEFT_ALONE = ["a\rb", "a\nb", "a\r\nb", 'a,"b"', "T-A", "9-K", "10-A", "8♠", "may", "NA", "v2"]


@pytest.mark.parametrize("name", FORMULAS + VALUES + LEFT_ALONE)
def test_text_stays_text_in_a_csv_and_reads_back(name, tmp_path):
    def strategy(state):
        return GREEDY(state)

    strategy.__name__ = name
    written = name if name in LEFT_ALONE else f"'{name}"
    rl.simulate(strategy, 3).to_csv(tmp_path / "games.csv")
    header, *rows = cells(tmp_path / "games.csv")
    assert [row[header.index("strategies")] for row in rows] == [written] * 3
    assert rl.load(tmp_path / "games.csv").strategies == (name,)

    table = pd.DataFrame({name: [name], "kind": pd.Categorical([name]), "gain": [-0.5]}, [name])
    rl.save_table(table.rename_axis("strategy"), tmp_path / "table.csv")
    header, row = cells(tmp_path / "table.csv")
    assert header == ["strategy", written, "kind", "gain", "format"]
    assert row == [written, written, written, "-0.5", "4"]


def test_a_range_in_a_csv_reads_back_as_cards(tmp_path):
    swept = rl.sweep(lambda state, opening: GREEDY(state), {"opening": ["8-10", None]}, 3)
    rl.save_table(swept, tmp_path / "sweep.csv")
    read = pd.read_csv(tmp_path / "sweep.csv")
    assert rl.cards(read.opening[0]) == rl.cards("8, 9, 10")
    assert read.opening.isna().tolist() == [False, True]


@pytest.mark.parametrize("name", ["t.xlsx", "t.tex.gz", "t.json"])
def test_an_unknown_ending_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match=r"in \.csv or \.tex"):
        rl.save_table(run().frame, tmp_path / name)
    assert not list(tmp_path.iterdir())


WRITERS = pytest.mark.parametrize("write", [rl.Results.save, rl.Results.to_csv])


@WRITERS
@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_replaced_file_keeps_its_mode(write, tmp_path):
    file = tmp_path / ("long" * 60)
    file.touch(0o600)
    write(run(), file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert rl.load(file).games == 50


@WRITERS
def test_a_read_only_file_is_left_alone(write, tmp_path):
    file = tmp_path / "mine"
    file.touch(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*mine"):
        write(run(), file)
    assert file.read_bytes() == b""


@WRITERS
def test_a_failed_write_names_the_file_and_keeps_the_old_one(write, tmp_path):
    resource = pytest.importorskip("resource")
    played = run(5000)
    assert len(played.frame) == 5000
    file = tmp_path / "mine"
    file.write_text("old")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*mine"):
            write(played, file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
