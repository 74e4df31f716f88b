"""Masks as text and as HTML."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from itertools import groupby

from rangerlab.deck.masks import RANK_MASKS, SUIT_BITS, SUIT_MASKS

RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUIT_SYMBOLS = "♣♦♥♠"

_RANKS = range(len(RANK_NAMES))
_SUITS_FROM_SPADES = range(len(SUIT_SYMBOLS))[::-1]
_HIGH_TO_LOW = [SUIT_BITS * suit + rank for rank in _RANKS[::-1] for suit in _SUITS_FROM_SPADES]
_GRID_ROWS = [[SUIT_BITS * suit + rank for rank in _RANKS] for suit in _SUITS_FROM_SPADES]
_SHORTEST_SPAN = 3  # fewer ranks in a row are listed
_CELL_WIDTH = len("10♠")
_SUIT_INK = ("#1a1a1a", "#b3261e", "#b3261e", "#1a1a1a")
# Faces bring their own background and the rest is translucent, so both suit any theme.
_FACE = "background:#fff;border:1px solid #999;border-radius:4px;font-weight:600"


def bits(mask: int) -> Iterator[int]:
    """The mask's bit numbers, from aces to twos and from spades to clubs."""
    return (bit for bit in _HIGH_TO_LOW if (mask >> bit) & 1)


def name(bit: int) -> str:
    """The name of the card at a bit, such as ``10♠``."""
    suit, rank = divmod(bit, SUIT_BITS)
    return RANK_NAMES[rank] + SUIT_SYMBOLS[suit]


def _ink(bit: int) -> str:
    return _SUIT_INK[bit // SUIT_BITS]


@lru_cache(maxsize=1024)
def text(mask: int) -> str:
    """Every card by name."""
    return " ".join(map(name, bits(mask))) or "∅"


def brief(mask: int) -> str:
    """Whole ranks and suits first, then the cards that they leave out."""

    def holds_all(group: int) -> bool:
        return (mask & group) == group

    parts = []
    covered = 0
    for whole, run in groupby(_RANKS, lambda rank: holds_all(RANK_MASKS[rank])):
        if not whole:
            continue
        ranks = list(run)
        names = [RANK_NAMES[rank] for rank in ranks]
        if len(names) >= _SHORTEST_SPAN:
            parts.append(f"{names[0]}-{names[-1]}")
        else:
            parts += names
        covered |= sum(RANK_MASKS[rank] for rank in ranks)
    for suit in _SUITS_FROM_SPADES:
        adds_cards = SUIT_MASKS[suit] & ~covered
        if adds_cards and holds_all(SUIT_MASKS[suit]):
            parts.append(SUIT_SYMBOLS[suit])
            covered |= SUIT_MASKS[suit]
    if mask != covered or not parts:
        parts.append(text(mask & ~covered))
    return ", ".join(parts)


def faces(mask: int) -> str:
    """The cards as a line of small faces, in HTML."""
    style = f"{_FACE};display:inline-block;padding:0 .3em;margin:1px 0;white-space:nowrap"
    spans = [f'<span style="{style};color:{_ink(bit)}">{name(bit)}</span>' for bit in bits(mask)]
    return " ".join(spans) or "∅"


@dataclass(frozen=True, repr=False)
class Grid:
    """The deck in 4 rows of 13 with some cards picked out. `Cards.grid` makes one."""

    chosen: int  # the mask of the cards picked out
    seen: int = 0  # the mask of the cards struck out
    notes: Mapping[int, str] = field(default_factory=dict)  # by bit number
    caption: str = ""

    def __repr__(self) -> str:
        width = max([_CELL_WIDTH, *map(len, self.notes.values())])
        lines = [self.caption] if self.caption else []
        for row in _GRID_ROWS:
            lines.append(" ".join(self._plain_cell(bit).rjust(width) for bit in row))
            if self.notes:
                lines.append(" ".join(self.notes.get(bit, "").rjust(width) for bit in row))
        return "\n".join(line.rstrip() for line in lines)

    def _repr_html_(self) -> str:
        cells = "".join(self._html_cell(bit) for row in _GRID_ROWS for bit in row)
        caption = f'<div style="margin:.3em 0">{escape(self.caption)}</div>' if self.caption else ""
        spoken_notes = [f"{name(bit)} {note}" for bit, note in self.notes.items()]
        label = escape(", ".join([brief(self.chosen), *spoken_notes]))
        return (
            f'{caption}<div style="overflow-x:auto"><div role="img" aria-label="Card grid: {label}"'
            ' style="display:grid;grid-template-columns:repeat(13,minmax(min-content,3.3em));'
            f'gap:2px;margin:.3em 0;text-align:center;font-size:min(13px,2.7vw)">{cells}</div>'
            "</div>"
        )

    def _plain_cell(self, bit: int) -> str:
        if (self.chosen >> bit) & 1:
            return name(bit)
        if (self.seen >> bit) & 1:
            return "x"
        return "·"

    def _html_cell(self, bit: int) -> str:
        if (self.chosen >> bit) & 1:
            style = f"{_FACE};background:#ffe9a8;border-color:#b98a00;color:{_ink(bit)}"
        elif (self.seen >> bit) & 1:
            style = "border:1px solid transparent;opacity:.65;text-decoration:line-through"
        else:
            style = "border:1px solid #8884;border-radius:4px;opacity:.8"
        note = f"<br><small>{escape(self.notes[bit])}</small>" if bit in self.notes else ""
        return f'<div style="{style};padding:.3em 0;line-height:1.3">{name(bit)}{note}</div>'


def html_table(headings: Iterable[str], rows: Iterable[Iterable[str]], css_class: str = "") -> str:
    """A table whose text starts at the left. Its cells are given as HTML."""

    def row(cells: Iterable[str], tag: str) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    start = f'<table class="{css_class}">' if css_class else "<table>"
    body = "".join(row(cells, "td") for cells in rows)
    return f"{start}<thead>{row(headings, 'th')}</thead><tbody>{body}</tbody></table>"
