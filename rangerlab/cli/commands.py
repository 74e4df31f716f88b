"""What each command does. Each returns its result twice: as text, and as values for JSON.

Whatever needs numba, pandas or Jupyter is imported where it is used, so that help comes at once.
"""

import os
import re
import runpy
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import rangerlab as rl
from rangerlab.cli.parser import path, settings

Result = tuple[str, dict[str, Any]]

_IN_A_FILE = re.compile(r"(.+\.py)(?::(.*))?", re.IGNORECASE)
_BUILT_IN = ("Greedy", "NaiveGreedy", "SmartRanger", "MCTS", "Expert")
_STRATEGIES = {name.lower(): name for name in _BUILT_IN}


def advise(options: Namespace) -> Result:
    """The best range in a position, and the value of any others."""
    rules = _rules(options)
    state = _state(options, rules)
    other_ranges = [state.legal(_joined(words)) for words in options.range or ()]
    expert = rl.Expert.load(options.expert) if options.expert else None
    advice = rl.advise(state, expert=expert, seed=options.seed)

    lines = [repr(advice)]
    others = []
    for other in other_ranges:
        chance = rl.win_probability(state, other, then=expert, seed=options.seed)
        lines.append(f"{state.describe(other)} wins {chance!r}")
        others.append({"range": _names(other), **_estimate("win_probability", chance)})

    values = {
        "hands": [_names(hand) for hand in state.hands],
        "turn": state.turn,
        "range": _names(advice.range),
        **_estimate("win_probability", advice.win_probability),
        "proven": advice.proven,
        "upper_bound": advice.upper_bound,
        "changes": {str(card): float(change) for card, change in advice.changes.items()},
        "others": others,
        **_provenance(rules, options.seed),
    }
    return "\n".join(lines), values


def simulate(options: Namespace) -> Result:
    """One table of strategies, or several solitaire strategies on the same decks."""
    rules = _rules(options)
    typed = options.strategies or ["greedy"]
    strategies = [_strategy(text) for text in typed]
    if options.csv:
        _check_new(options.csv, options.force)
    if len(strategies) == 1:
        return _play(strategies * rules.players, rules, options)
    if rules.players == 1:
        by_text = dict(zip(typed, strategies, strict=True))  # two files may use one function name
        is_by_text = len(by_text) == len(typed) and any(map(_IN_A_FILE.fullmatch, typed))
        return _compare(by_text if is_by_text else strategies, rules, options)
    return _play(strategies, rules, options)


def _play(seated: list["rl.Strategy"], rules: "rl.Rules", options: Namespace) -> Result:
    results = rl.simulate(seated, rules=rules, keep_games=bool(options.csv), **_run_with(options))
    if options.csv:
        results.to_csv(options.csv)
    values = {
        "strategies": results.strategies,
        "games": results.games,
        **_estimate("win_rate", results.win_rate),
        "wins": results.wins,
        "win_rates": results.win_rates,
        "intervals": [rate.interval for rate in results.win_rates],
        "tie_rate": results.tie_rate,
        **_provenance(rules, options.seed),
    }
    return repr(results), values


def _compare(strategies: Any, rules: "rl.Rules", options: Namespace) -> Result:
    from rangerlab.runs.showing import percent
    from rangerlab.runs.tables import write_csv

    table = rl.compare(strategies, rules=rules, **_run_with(options))
    if options.csv:
        write_csv(table, options.csv)
    title = f"{options.games:,} games of {rules}, seed {options.seed}"
    percentages = percent(table.drop(columns="games"))
    text = f"{title}\n{percentages.to_string(index_names=False)}"
    rows = table.reset_index().to_dict("records")
    return text, {"comparison": rows, **_provenance(rules, options.seed)}


def _run_with(options: Namespace) -> dict[str, Any]:
    """The arguments that `rl.simulate` and `rl.compare` share."""
    return {
        "games": options.games,
        "seed": options.seed,
        "n_jobs": options.jobs,
        "checkpoint": options.checkpoint,
    }


def train(options: Namespace) -> Result:
    """Train an expert and save it."""
    rules = _rules(options)
    _check_new(options.out, options.force)
    against = None if options.against is None else _strategy(options.against)
    expert = rl.train(rules, options.seed, effort=options.effort, against=against)
    expert.save(options.out)
    text = f"Saved an expert for {rules} in {options.out}"
    return text, {"file": str(options.out), **_provenance(rules, options.seed)}


def report(options: Namespace) -> Result:
    """Run notebooks and write their pages."""
    from rangerlab.report.build import build

    front, pages = build(
        options.notebooks,
        out=options.out,
        scale=options.scale,
        seed=options.seed,
        style=options.style,
        figures=options.figures,
        store=options.store,
        stored=options.stored,
    )
    changes = [{"notebook": page.name, **change} for page in pages for change in page.changes]
    compared = sum(page.compared for page in pages)
    lines = []
    if changes or options.seed is not None:
        lines.append(f"Verdicts that differ from the {compared} stored ones: {len(changes)}")
    for change in changes:
        lines.append("  {notebook}: {claim}: {stored} -> {now}".format(**change))
    lines.append(f"Wrote {front}")

    values = {
        "file": str(front),
        "notebooks": [page.name for page in pages],
        "claims": [{"notebook": page.name, **claim} for page in pages for claim in page.claims],
        "seed": options.seed,
        "compared": compared,
        "changes": changes,
        "version": rl.__version__,
    }
    return "\n".join(lines), values


def notebooks(options: Namespace) -> Result:
    """Copy the suite into a folder."""
    from rangerlab.report.suite import copy_suite

    copies = copy_suite(options.folder)
    text = f"Copied {len(copies)} notebooks into {options.folder}"
    return text, {"files": [str(copy) for copy in copies]}


def _rules(options: Namespace) -> "rl.Rules":
    constant = options.rules.upper().replace("-", "_")
    usual: rl.Rules = getattr(rl, constant)
    return usual.replace(**settings(options.set))


def _state(options: Namespace, rules: "rl.Rules") -> "rl.State":
    if rules.players == 1:
        if options.hand or options.turn is not None:
            raise ValueError("--hand and --turn need --rules two-player; use --player and --dealer")
        return rl.State(_joined(options.player), _joined(options.dealer), rules)

    if options.player or options.dealer:
        raise ValueError("a table has no dealer; give one --hand for each seat, and --turn")
    if options.hand:
        hands = [_joined(words) for words in options.hand]
    else:
        hands = [""] * rules.players
    if options.turn is None and any(rl.cards(hand) for hand in hands):
        raise ValueError("at a table the hands do not tell whose move it is; give --turn")
    return rl.State.at_table(hands, options.turn or 0, rules)


def _joined(words: list[str] | None) -> str:
    """Cards that the shell split into words, as one text."""
    return " ".join(words or ())


def _strategy(text: str) -> "rl.Strategy":
    """The strategy that NAME, NAME:OPTION=VALUE,..., FILE.py:NAME or an expert's file means."""
    if in_a_file := _IN_A_FILE.fullmatch(text):
        return _users_own(*in_a_file.groups())
    name, _, typed_options = text.partition(":")
    bare_name = re.sub(r"[-_ ]", "", name.lower())
    if bare_name in _STRATEGIES:
        kind = getattr(rl, _STRATEGIES[bare_name])
        return kind(**_strategy_options(name, kind, typed_options))
    if text.strip() and path(text).is_file():
        return rl.Expert.load(path(text))
    names = "greedy, naive-greedy, smart-ranger, mcts, expert, FILE.py:FUNCTION"
    raise ValueError(f"{text!r} is not {names} or an expert's file")


def _users_own(file: str, name: str | None) -> Any:
    """The strategy of a name in a Python file, which is run to find it."""
    if not name:
        raise ValueError(f"say which function of {file} plays, as in {file}:my_strategy")
    sys.path.insert(0, str(path(file).resolve().parent))  # as for a script, to find its modules
    try:
        found = runpy.run_path(str(path(file)))[name]
        return found() if isinstance(found, type) else found
    except Exception as error:
        raise ValueError(f"cannot get {name} from {file}: {error!r}") from error


def _strategy_options(name: str, kind: type, text: str) -> dict[str, Any]:
    """Read OPTION=VALUE,OPTION=VALUE, and refuse an option that this kind of strategy lacks."""
    from rangerlab.game.strategy import options_of

    if not text:
        return {}
    # A comma before a digit is part of a number, as in iterations=10,000.
    chosen = settings(re.split(r",(?!\d)", text))
    allowed = options_of(kind)
    for option in chosen:
        if option not in allowed:
            listed = ", ".join(allowed) or "none"
            raise ValueError(f"{name} has no option {option!r}; it has {listed}")
    return chosen


def _check_new(file: Path, force: bool) -> None:
    """Refuse a file that could not be written, before the work and not after it."""
    if file.is_dir():
        raise ValueError(f"{str(file)!r} is a folder; name a file")
    if file.exists() and not force:
        raise ValueError(f"{str(file)!r} exists; choose another name, or pass --force")
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise ValueError(f"cannot write {str(file)!r}: its folder is missing or read-only")


def _names(cards: "rl.Cards") -> list[str]:
    return [str(card) for card in cards]


def _estimate(name: str, value: "rl.Estimate") -> dict[str, Any]:
    return {name: float(value), "error": value.error, "interval": value.interval}


def _provenance(rules: "rl.Rules", seed: int) -> dict[str, Any]:
    return {"rules": rules.to_dict(), "seed": seed, "version": rl.__version__}
