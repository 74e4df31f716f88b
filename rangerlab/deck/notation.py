"""The second half of reading cards: terms join into cards, spans and groups.

The grammar is a list of patterns over the terms' kinds (see `Term`). Each pattern either joins the
terms that it matches, or refuses them because people write them with more than one meaning.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from rangerlab.deck.masks import DECK, RANK_MASKS, RANKS, SUIT_MASKS, SUITS
from rangerlab.deck.words import Term, terms

MAX_TEXT = 10_000
_ACE, _FIVE = 12, 3

_RANKS = dict(zip(RANKS, RANK_MASKS, strict=True)) | {"10": RANK_MASKS[8]}
_SUITS = dict(zip(SUITS + "♣♦♥♠", SUIT_MASKS * 2, strict=True))
# Spellings that need no grammar.
PLAIN_CARDS: dict[str | int, int] = {r + s: _RANKS[r] & _SUITS[s] for r in _RANKS for s in _SUITS}
PLAIN_NAMES = PLAIN_CARDS | _RANKS | _SUITS | {n: RANK_MASKS[n - 2] for n in range(2, 11)}

Join = Callable[[Sequence[Term]], list[Term]]


def _text(found: Sequence[Term]) -> str:
    return re.sub(r" (?=[,)\]])|(?<=[(\[]) | (?=-)|(?<=-) ", "", " ".join(t.text for t in found))


def _rank(term: Term) -> int:
    return ((term.mask & -term.mask).bit_length() - 1) % 16


def _card(found: Sequence[Term]) -> list[Term]:
    return [Term("C", _text(found), found[0].mask & found[-1].mask)]


def _span(found: Sequence[Term]) -> list[Term]:
    first = _rank(found[0])
    last = _ACE if found[1].kind == "^" else _rank(found[2])
    if first == _ACE and last <= _FIVE:
        raise ValueError(
            f"in {_text(found)!r} the ace could be high or low; "
            "list the ranks, or put the ace last for a high one"
        )
    ranks = sum(RANK_MASKS[min(first, last) : max(first, last) + 1])
    suit = found[-1].mask if found[-1].kind == "S" else DECK
    return [Term("G", _text(found), ranks & suit)]


def _listed(found: Sequence[Term]) -> list[Term]:
    """Dashes that only separate, as in ``7d-7c-4h`` and ``9-J-K``."""
    first, last = found[0], found[-1]
    suited = any(first.mask & suit and last.mask & suit for suit in SUIT_MASKS)
    if len(found) == 3 and suited and abs(_rank(first) - _rank(last)) > 1:
        raise ValueError(f"{_text(found)!r} could be two cards or a span; list the cards")
    return [Term(",", "-") if term.kind == "-" else term for term in found]


def _suit_first(found: Sequence[Term]) -> list[Term]:
    """``♠ 10 ♥ 9`` and ``spade ace`` are cards, but ``S 10`` and ``hearts K`` may be groups."""
    if any(re.fullmatch(r"[a-z]|[a-z]+s", suit.text, re.I) for suit in found[::2]):
        return list(found)
    return _pairs(found)


def _pairs(found: Sequence[Term]) -> list[Term]:
    halves = [term for term in found if term.mask]
    return [_card(halves[i : i + 2])[0] for i in range(0, len(halves), 2)]


def _article(found: Sequence[Term]) -> list[Term]:
    """The ``a`` of ``a heart`` or ``a 7`` may be an ace, and may not."""
    first, second = found[0].text, found[1].text
    if (first == "a" and not second[0].islower()) or (
        first in "aA" and second.lower() in ("club", "diamond", "heart", "spade")
    ):
        raise ValueError(f"{_text(found)!r} could mean an ace or 'any'; write A♥, or 'any heart'")
    return list(found)


def _columns(found: Sequence[Term]) -> list[Term]:
    """``10,S;9,C`` pairs ranks with suits, where ``10,S,9,C`` only lists them."""
    gaps = [term.text for term in found if not term.mask]
    return list(found) if len(gaps) == 3 and len(set(gaps)) == 1 else _ONE_OR_TWO(found)


def _refuse(cause: str) -> Join:
    def refuse(found: Sequence[Term]) -> list[Term]:
        raise ValueError(f"{_text(found)!r} {cause}")

    return refuse


_UNCLEAR_SUIT = _refuse(
    "is ambiguous: it is unclear which ranks the suit goes with; write each card, such as K♥, "
    "and put commas between whole ranks and suits"
)
_ONE_OR_TWO = _refuse("could be one card, or a rank and a suit; write a card as K♥")
_START, _END = "(?<![^,n(a])", "(?![^,n)])"

# Where only cards may stand, a rank beside a suit has one meaning.
_EXACT_GRAMMAR: list[tuple[str, Join]] = [(f"{_START}(Sn?Rn?)+{_END}|^(Rn?Sn?)+$", _pairs)]
_GRAMMAR: list[tuple[str, Join]] = [
    (f"{_START}R[RSC]{_END}", _article),
    (r"(?<=.)\(,*(R,+S|S,+R),*\)|\(,*(R,+S|S,+R),*\)(?=.)", _ONE_OR_TWO),
    (f"{_START}(R,S[,n]?R,S|S,R[,n]?S,R){_END}", _columns),
    ("[MC]\\^", _refuse("is hold'em shorthand; write a span, such as T-A")),
    ("RP|aRS", _refuse("could be a count; name each card, or put a comma between the ranks")),
    (r"R\+|P\+[RP]", _refuse("could mean 'or better' or 'and'; use a span or a comma")),
    ("[RP](-[RP]){2,}", _listed),
    ("[RP]([->][RP]|\\^)S", _UNCLEAR_SUIT),
    ("[RP]([->][RP]|\\^)(oS)?", _span),
    (f"{_START}(SR)+{_END}", _suit_first),
    ("(?<!a)R[,n]*R[o-]?S|[RP][,n]*PoS|[RP]oS[,n]*S|RS[,n]*S|Mo?S|Rn+S|F[RM]", _UNCLEAR_SUIT),
    ("R[o-]?S|PoS", _card),
    ("S[RMG]", _UNCLEAR_SUIT),
    ("[CF](-[CF])+", _listed),
    (r"(?<=[CFPMSG])\+(?=[CFRPMSGa])", lambda found: []),
    ("a+(?=[CFRPMSG])", lambda found: []),
    (".?[->^+oa].?", _refuse("is incomplete, or joins things that do not make a span or a card")),
]  # fmt: skip


def read(text: str, *, exact: bool) -> tuple[Term, ...]:
    """The cards and groups that text names, in order."""
    if len(text) > MAX_TEXT:
        raise ValueError(f"text of {len(text):,} characters is over the limit of {MAX_TEXT:,}")
    try:
        return _read(text, exact)
    except ValueError as error:
        shown = text if len(text) <= 60 else text[:57] + "..."
        if str(error).startswith(repr(shown)):
            raise
        raise ValueError(f"cannot read {shown!r}: {error}") from None


@lru_cache(maxsize=1024)
def _read(text: str, exact: bool) -> tuple[Term, ...]:
    found = terms(text)
    for end in (0, -1):
        while found and found[end].kind in ",n":
            del found[end]
    for pattern, join in _EXACT_GRAMMAR + _GRAMMAR if exact else _GRAMMAR:
        kinds = "".join(term.kind for term in found)
        for match in reversed(list(re.finditer(pattern, kinds))):
            found[match.start() : match.end()] = join(found[match.start() : match.end()])
    return tuple(term for term in found if term.mask)


def union(found: Iterable[Term], *, exact: bool) -> int:
    """The mask of all the terms. Groups may overlap, but nothing may be named twice."""
    mask, named = 0, set()
    for term in found:
        is_card = term.kind in "CF"
        if exact and not is_card:
            raise ValueError(
                f"{term.text!r} names a whole rank, suit or span where exact cards are needed; "
                "give each card a rank and a suit, such as 10♠"
            )
        if term.mask in named and term.kind in "CFRPS":
            what = "card" if is_card else "suit" if term.kind == "S" else "rank"
            raise ValueError(f"the {what} {term.text!r} is named twice")
        if term.kind in "CFRPS":
            named.add(term.mask)
        mask |= term.mask
    return mask
