from collections import deque
from itertools import cycle, product
from random import shuffle

values = {'Two':2, 'Three':3, 'Four':4, 'Five':5, 'Six':6, 'Seven':7, 'Eight':8, 'Nine':9, 'Ten':10, 'Jack':11, 'Queen':12, 'King':13, 'Ace':14}
suits = ('Hearts', 'Diamonds', 'Spades', 'Clubs')

class Card:
    def __init__(self, suit, rank):
        self.suit = suit
        self.rank = rank
        self.value = values[rank]
    def __str__(self):
        return self.rank + ' of ' + self.suit

class Player:
    def __init__(self, name):
        self.name = name
        self.pile = deque()
    def add(self, cards):
        if type(cards) == type([]):
            self.pile.extend(cards)
        else:
            self.pile.append(cards)

def play_war():
    deck = [Card(s, r) for s, r in product(suits, values)]
    shuffle(deck)
    one, two = Player('One'), Player('Two')
    seats = cycle([one, two])
    for card in deck:
        next(seats).add(card)
    del deck
    rounds = wars = 0
    table = []
    while rounds < 300:
        rounds += 1
        try:
            a = one.pile.popleft()
            b = two.pile.popleft()
        except IndexError:
            break
        print(f'{one.name}: {a}  {two.name}: {b}')
        table += [a, b]
        if a.value == b.value:
            wars += 1
            continue
        shuffle(table)
        (one if a.value > b.value else two).add(table)
        table = []
    return rounds, wars

results = [play_war() for _ in range(100)]
print(sum(r for r, w in results) / 100)
