"""Play many games."""

import contextlib
from collections.abc import Sequence

from rangerlab import checks
from rangerlab.experiments.checkpoint import Checkpoint
from rangerlab.experiments.pieces import Job, merge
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
    games, n_jobs = checks.whole("games", games, 1, MAX_GAMES), check_jobs(n_jobs)
    if keep_games:
        size = games * (8 * job.hands + 1)
        checks.fits_in_memory(f"keeping {games:,} games", size, "pass keep_games=False")
    store = None if checkpoint is None else Checkpoint(checkpoint, job)

    with progress_bar(games, "games", progress) as bar:
        whole, missing, reached = job.blank(0, games), [], 0
        for piece in store.pieces(games) if store else ():
            missing += [(reached, piece.start)] if reached < piece.start else []
            whole, reached = merge(whole, piece), piece.stop
            bar.update(piece.stop - piece.start)
        missing += [(reached, games)] if reached < games else []
        with contextlib.closing(play_spans(job, missing, n_jobs)) as pieces:
            for piece in pieces:
                if store:
                    store.save(piece)
                whole = merge(whole, piece)
                bar.update(piece.stop - piece.start)
    return Results(job, whole)
