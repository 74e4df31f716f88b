"""Cards: sets of them as bit masks, the notation that names them, and how they are shown."""

from rangerlab.deck.cardset import Cards, CardsLike, cards, exact_cards

__all__ = ["Cards", "CardsLike", "cards", "exact_cards"]
