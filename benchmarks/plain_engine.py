"""Greedy play of the three games in ordinary Python, as a researcher might first write it.

A card is (rank, suit), with ranks from 2 to 14. The standard rules are built in.
"""

import random
from collections import Counter

Card = tuple[int, int]
Hand = list[Card]
DECK = [(rank, suit) for rank in range(14, 1, -1) for suit in range(3, -1, -1)]


def _run(ranks: set[int], size: int) -> float:
    """The top of the best straight, or 0. Among three cards, A-2-3 ranks second."""
    tops = [top for top in ranks if all(top - step in ranks for step in range(1, size))]
    if {14, *range(2, size + 1)} <= ranks:
        return max(*tops, 0, 13.5 if size == 3 else 5)
    return max(tops, default=0)


def strength(hand: Hand, size: int) -> tuple[float, ...]:
    """A tuple that orders hands by their best `size` cards."""
    counts = Counter(rank for rank, _ in hand)
    ranks = sorted(counts, reverse=True)
    fours, threes, twos = ([r for r in ranks if counts[r] >= n] for n in (4, 3, 2))
    suits = ({rank for rank, s in hand if s == suit} for suit in range(4))
    flushes = [suit for suit in suits if len(suit) >= size]
    flush = max((sorted(suit, reverse=True)[:size] for suit in flushes), default=None)
    run, suited_run = _run(set(ranks), size), max((_run(s, size) for s in flushes), default=0)

    def with_kickers(main: list[int], count: int) -> list[int]:
        return main + [rank for rank in ranks if rank not in main][:count]

    if size == 3:
        made = [(6, threes[:1]), (5, suited_run and [suited_run]), (4, run and [run]), (3, flush)]
    else:
        full = threes and len(twos) > 1 and [threes[0], max(set(twos) - {threes[0]})]
        made = [(9, suited_run and [suited_run]), (8, fours and with_kickers(fours[:1], 1))]
        made += [(7, full), (6, flush), (5, run and [run])]
        made += [(4, threes and with_kickers(threes[:1], 2))]
        made += [(3, len(twos) > 1 and with_kickers(twos[:2], 1))]
    made.append((2, twos and with_kickers(twos[:1], size - 2)))
    return next(((category, *ties) for category, ties in made if ties), (1, *ranks[:size]))


def greedy(hand: Hand, unseen: Hand, size: int) -> set[Card]:
    """Greedy's range. `unseen` is in the order of DECK, which is the order within a tier."""
    ranks, suits = {rank for rank, _ in hand}, {suit for _, suit in hand}
    if not hand:
        wanted = [card for card in unseen if card[0] >= 10]
    elif size == 5:
        wanted = [card for card in unseen if card[0] in ranks or card[1] in suits]
    elif len(hand) == 1:
        (own,) = ranks
        gaps = {
            r: min(abs(r % 14 + (r == 14) - own % 14 - (own == 14)), abs(r - own)) for r, _ in DECK
        }
        near = [card for card in unseen if gaps[card[0]] <= 2 or card[1] in suits]
        wanted = sorted(near, key=lambda card: min(gaps[card[0]], 3))
    else:
        now, made = strength(hand, 3), {card: strength([*hand, card], 3) for card in unseen}
        better = sorted((c for c in unseen if made[c] > now), key=lambda c: -made[c][0])
        wanted = [card for card in better if made[card][0] >= min(3, made[better[0]][0])]
    return set(wanted[:20] or unseen[:20])


def first_seat_wins(size: int, players: int, luck: random.Random) -> bool:
    """Play one game."""
    deck, unseen = luck.sample(DECK, 52), list(DECK)
    hands: tuple[Hand, Hand] = [], []
    for turn in range(size * players):
        seat = turn % players
        wanted = greedy(hands[seat], unseen, size)
        for _ in range(min(len(deck), 3 if players > 1 else 52)):
            unseen.remove(card := deck.pop())
            hands[seat if card in wanted else 1 - seat].append(card)
            if card in wanted:
                break
    if players > 1:
        return strength(hands[0], size) > strength(hands[1], size)
    dealer = hands[1] + deck[: max(0, 5 - len(hands[1]))]
    mine = strength(hands[0], size)
    mine = (6, 1) if (size, mine) == (3, (6, 14)) else mine
    return len(hands[0]) == size and mine > strength(dealer, size)
