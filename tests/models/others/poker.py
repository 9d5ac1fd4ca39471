"""Five card showdown."""
import random
from collections import Counter, namedtuple
from enum import Enum, IntEnum
from functools import total_ordering
from operator import attrgetter


class Suit(str, Enum):
    CLUBS = "c"
    DIAMONDS = "d"
    HEARTS = "h"
    SPADES = "s"


class Category(IntEnum):
    HIGH_CARD = 0
    PAIR = 1
    TWO_PAIR = 2
    TRIPS = 3
    STRAIGHT = 4
    FLUSH = 5
    FULL_HOUSE = 6
    QUADS = 7


Card = namedtuple("Card", "rank suit")


class Deck:
    def __init__(self):
        self._cards = [Card(r, s) for s in Suit for r in range(2, 15)]

    def __len__(self):
        return len(self._cards)

    def __getitem__(self, i):
        return self._cards[i]

    def __setitem__(self, i, card):
        self._cards[i] = card

    def deal(self, n):
        hand, self._cards = self._cards[:n], self._cards[n:]
        return hand


@total_ordering
class Hand:
    def __init__(self, cards):
        self.cards = sorted(cards, key=attrgetter("rank"), reverse=True)

    def __iter__(self):
        return iter(self.cards)

    @property
    def category(self):
        counts = sorted(Counter(c.rank for c in self).values(), reverse=True)
        if counts[0] == 4:
            return Category.QUADS
        if counts == [3, 2]:
            return Category.FULL_HOUSE
        if len({c.suit for c in self}) == 1:
            return Category.FLUSH
        if len(counts) == 5 and self.cards[0].rank - self.cards[-1].rank == 4:
            return Category.STRAIGHT
        if counts[0] == 3:
            return Category.TRIPS
        return Category(counts.count(2))

    def key(self):
        return (self.category, [c.rank for c in self])

    def __eq__(self, other):
        return self.key() == other.key()

    def __lt__(self, other):
        return self.key() < other.key()


def showdown(players=4):
    deck = Deck()
    random.shuffle(deck)
    hands = [Hand(deck.deal(5)) for _ in range(players)]
    best = max(hands)
    return {"category": best.category.name.replace("_", " ").title(), "strong": best.category >= Category.TRIPS, "first": hands[0] >= best}


if __name__ == "__main__":
    print(Counter(showdown()["category"] for _ in range(10000)))
