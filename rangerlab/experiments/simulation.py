"""Play many games."""

from collections.abc import Generator, Sequence
from typing import Any

from rangerlab import checks
from rangerlab.experiments.checkpoint import Checkpoint
from rangerlab.experiments.pieces import Job, Piece, merge
from rangerlab.experiments.results import Results
from rangerlab.experiments.schedule import check_jobs, play_spans
from rangerlab.files import PathLike
from rangerlab.game.rules import THREE_CARD, Rules, check_rules
from rangerlab.progress import progress_bar
from rangerlab.strategies.base import StrategyLike, seat_strategies

MAX_GAMES = 10**13


def simulate(
    strategy: StrategyLike | Sequence[StrategyLike],
    games: int = 2000,
    rules: Rules = THREE_CARD,
    seed: int = 0,
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
    keep_games: bool = True,
    checkpoint: PathLike | None = None,
) -> Results:
    """Play `games` games. Game g of a seed has the same deck for every strategy.

    Args:
        strategy: a strategy or a function from a state to a range; at a table, a list by seat.
        n_jobs: joblib workers. By default all cores, or what `joblib.parallel_config` sets.
            Neither it nor the backend changes the result.
        progress: show a bar always, never, or (by default) on long work.
        keep_games: keep each game's hands, for `frame` and paired differences. Without them a run
            of any length takes constant memory, and still gives rates and histograms.
        checkpoint: a folder for finished pieces. The same call later plays only what is missing.

    >>> from rangerlab import Greedy
    >>> simulate(Greedy(), games=100_000)
    100,000 games of THREE_CARD, seed 0
    Greedy() wins 52.26% [51.95, 52.57]
    """
    strategies = seat_strategies(strategy, check_rules(rules))
    job = Job(strategies, rules, checks.seed(seed), checks.flag("keep_games", keep_games))
    (results,) = run_jobs([job], games, n_jobs, progress, checkpoint)
    return results


def run_jobs(
    jobs: Sequence[Job],
    games: int,
    n_jobs: int | None,
    progress: bool | None,
    checkpoint: PathLike | None,
) -> Generator[Results, None, None]:
    """Check every job, and then play one after another under one progress bar."""
    games, workers = checks.whole("games", games, 1, MAX_GAMES), check_jobs(n_jobs)
    # A frame more than doubles a run, and a comparison holds up to three runs.
    size = games * max(job.bytes_a_game for job in jobs) * (2.2 if len(jobs) == 1 else 3)
    advice = "simulate each strategy with keep_games=False"
    checks.fits_in_memory(f"keeping {games:,} games", size, advice)
    stores = [None if checkpoint is None else Checkpoint(checkpoint, job, games) for job in jobs]
    with progress_bar(games * len(jobs), "games", progress) as bar:
        for job, store in zip(jobs, stores, strict=True):
            yield _run(job, games, workers, store, bar)


def _run(job: Job, games: int, n_jobs: int, store: Checkpoint | None, bar: Any) -> Results:
    whole = job.blank(0, games)

    def add(piece: Piece) -> None:
        nonlocal whole
        whole = merge(whole, piece)
        bar.update(piece.stop - piece.start)

    def receive(piece: Piece) -> None:
        if store:
            store.save(piece)
        add(piece)

    ends = [0]
    for piece in store.pieces() if store else ():
        ends += [piece.start, piece.stop]
        add(piece)
    gaps = zip(ends[::2], [*ends[1::2], games], strict=True)
    play_spans(job, whole, [gap for gap in gaps if gap[0] < gap[1]], n_jobs, receive)
    return Results(job, whole)
