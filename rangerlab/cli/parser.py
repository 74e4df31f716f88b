"""Reading what is typed: the commands' options and help, then numbers, paths and settings.

Nothing heavy is imported, so that help comes at once.
"""

import argparse
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn

import rangerlab
from rangerlab._util import checks

GAMES = ("three-card", "five-card", "two-player")

_WHOLE = re.compile(
    r"""
    [-+]?
    ( \d{1,30}                         # 1000000
    | [1-9]\d{0,2} ([,_]\d{3}){1,9}    # 1,000,000 or 1_000_000
    | \d+ (\.\d+)? [eE] \+? \d{1,2}    # 1e6
    )
    """,
    re.VERBOSE,
)


class _Parser(argparse.ArgumentParser):
    """Raises where argparse would print its usage and exit, so that an error is one line."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def make_parser() -> argparse.ArgumentParser:
    """The parser of the whole command line."""
    parser = _Parser(
        prog="rangerlab",
        description="Play, search and measure the card game Ranger.",
        epilog="For a command's options and examples: rangerlab COMMAND --help",
    )
    parser.add_argument("--version", action="version", version=f"rangerlab {rangerlab.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for add_command in (_add_advise, _add_simulate, _add_train, _add_report, _add_notebooks):
        add_command(commands)
    for command in commands.choices.values():
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def _command(commands: Any, name: str, summary: str, more: str, *examples: str) -> Any:
    """Add a command with its help, and return its parser."""
    example_lines = [f"  rangerlab {name} {example}" for example in examples]
    return commands.add_parser(
        name,
        help=summary,
        description=textwrap.fill(f"{summary.capitalize()}. {more}", 78),
        epilog="\n".join(["examples:", *example_lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def _add_game_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules",
        type=_game_name,
        choices=GAMES,
        default=GAMES[0],
        help="the game (default: %(default)s)",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="RULE=VALUE",
        help="change a rule, such as dealer_min=8, max_range=12 or deck=9-A; may be repeated",
    )
    parser.add_argument("--seed", type=whole, default=0, help="the random seed (default: 0)")


def _add_advise(commands: Any) -> None:
    parser = _command(
        commands,
        "advise",
        "find the best range in a position",
        "Prints the range, its chance of winning, and what each card adds or costs.",
        '--player "10♠" --dealer "7♦ 7♣ 4♥"',
        '--player Ts 9c --dealer 7d 7c 4h 2s --range "J, 8" --json',
        '--rules two-player --hand Ts --hand "7d 7c" --turn 2',
    )
    some_cards = {"nargs": "+", "metavar": "CARDS"}
    for name in ("player", "dealer"):
        parser.add_argument(
            f"--{name}", **some_cards, action="extend", help=f"the {name}'s cards (default: none)"
        )
    parser.add_argument(
        "--hand", **some_cards, action="append", help="at a table, give one for each seat in order"
    )
    parser.add_argument("--turn", type=whole, help="at a table, the turns already taken by all")
    parser.add_argument(
        "--range", **some_cards, action="append", help="also value this range; may be repeated"
    )
    parser.add_argument("--expert", type=path, metavar="FILE", help="a file from rangerlab train")
    _add_game_options(parser)


def _add_simulate(commands: Any) -> None:
    parser = _command(
        commands,
        "simulate",
        "play many games and give the win rates",
        "In solitaire, several strategies meet the same decks and are compared with the first. "
        "At a table they take the seats in order, and a single strategy takes them all.",
        "greedy --games 1e6",
        "greedy expert mcts:iterations=500 --rules five-card --set dealer_min=8",
        "expert greedy --rules two-player --csv games.csv",
    )
    parser.add_argument(
        "strategies",
        nargs="*",
        metavar="STRATEGY",
        help="greedy (the default), naive-greedy, smart-ranger, mcts or expert, with any options "
        "as NAME:OPTION=VALUE,OPTION=VALUE; FILE.py:FUNCTION; or a file from rangerlab train",
    )
    parser.add_argument("--games", type=whole, default=2000, help="how many (default: 2,000)")
    _add_game_options(parser)
    parser.add_argument("--jobs", type=whole, help="workers (default: one a core)")
    parser.add_argument(
        "--checkpoint", type=path, metavar="DIR", help="keep finished work here, and resume from it"
    )
    parser.add_argument(
        "--csv",
        type=path,
        metavar="FILE",
        help="write a row for each game, or for each one compared",
    )
    parser.add_argument("--force", action="store_true", help="replace the CSV file if it exists")


def _add_train(commands: Any) -> None:
    parser = _command(
        commands,
        "train",
        "train an expert for your own rules",
        "It takes about two minutes. Give the file to simulate or advise with the same rules.",
        "--set dealer_min=7 --out seven.npz",
        "--rules two-player --against greedy --effort 0.1 --out exploiter.npz",
    )
    parser.add_argument("--out", type=path, required=True, metavar="FILE", help="the file to write")
    _add_game_options(parser)
    parser.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="train X times as long (default: 1)"
    )
    parser.add_argument(
        "--against", metavar="STRATEGY", help="at a table, learn to beat this strategy above all"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def _add_report(commands: Any) -> None:
    parser = _command(
        commands,
        "report",
        "run notebooks afresh and write them as web pages",
        "The pages work offline. Nothing is written unless every cell succeeds, and no file "
        "that is not part of a report is replaced.",
        "--out report",
        "--stored",
        "--seed 7 --out seven",
        "04 05 --scale 10",
        "04 --style column",
        "mine.ipynb --out mine.html",
    )
    parser.add_argument(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a number or name from the suite, or your own notebook or folder (default: the suite)",
    )
    parser.add_argument(
        "--out",
        type=path,
        metavar="DIR",
        help="a folder, or an .html file for one notebook as one self-contained page "
        "(default: report, or NAME.html for one notebook of your own)",
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, metavar="N", help="multiply the sample sizes by N"
    )
    parser.add_argument(
        "--seed", type=whole, metavar="N", help="deal other decks, and say which verdicts change"
    )
    parser.add_argument(
        "--stored", action="store_true", help="run nothing: show the outputs that notebooks hold"
    )
    parser.add_argument(
        "--style",
        choices=("screen", "print", "column"),
        default="screen",
        help="draw the figures for a page of a paper, or for one column (default: %(default)s)",
    )
    parser.add_argument("--figures", type=path, metavar="DIR", help="copy the figures here too")
    parser.add_argument(
        "--store", action="store_true", help="also save the fresh outputs in the notebook files"
    )


def _add_notebooks(commands: Any) -> None:
    parser = _command(
        commands,
        "notebooks",
        "copy the notebooks into a folder, to edit",
        "It never replaces a file.",
        "my-notebooks",
    )
    parser.add_argument("folder", type=path, metavar="DIR", help="made if it does not exist")


def _game_name(text: str) -> str:
    """FIVE_CARD, as Python spells it, is five-card."""
    return text.strip().lower().replace("_", "-")


def whole(text: str) -> int:
    """Read 1000000, 1,000,000, 1_000_000 or 1e6. Not 1.000, which some write for a thousand."""
    if _WHOLE.fullmatch(text.strip()):
        number = Decimal(re.sub("[,_]", "", text))  # a float would lose a large seed's digits
        if number == int(number):
            return int(number)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number such as 2000, 2,000 or 2e3")


def path(text: str) -> Path:
    """Read a path. An empty one, as from an unset shell variable, is not the current folder."""
    try:
        return checks.path("the path", text)
    except ValueError:
        raise argparse.ArgumentTypeError("the path is empty") from None


def settings(texts: Iterable[str]) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number or a bool if it looks like one, or else text."""
    found: dict[str, Any] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        name = name.strip().lower().replace("-", "_")
        value = value.strip()
        if not (name and equals):
            raise ValueError(f"{text!r} is not a setting of the form NAME=VALUE")
        if name in found:
            raise ValueError(f"{name} is set twice")
        if name == "deck":  # deck=9 is the nines, not a number
            found[name] = value
        else:
            found[name] = _value(value)
    return found


def _value(text: str) -> Any:
    with suppress(argparse.ArgumentTypeError):
        return whole(text)
    with suppress(ValueError):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)
