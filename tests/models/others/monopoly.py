# which squares get landed on the most?
import random
from collections import OrderedDict

SQUARES = "GO A1 CC1 A2 T1 R1 B1 CH1 B2 B3 JAIL C1 U1 C2 C3 R2 D1 CC2 D2 D3 FP E1 CH2 E2 E3 R3 F1 F2 U2 F3 G2J G1 G2 CC3 G3 R4 CH3 H1 T2 H2".split()


class Deck(object):
    def __init__(self, cards):
        self.cards = list(cards)
        random.shuffle(self.cards)

    def draw(self):
        card = self.cards.pop(0)
        self.cards.append(card)
        return card


def game(turns=60):
    chance = Deck(["GO", "JAIL", "C1", "E3", "H2", "R1", "next R", "next U", "back 3"] + [None] * 7)
    chest = Deck(["GO", "JAIL"] + [None] * 14)
    visits = OrderedDict((name, 0) for name in SQUARES)
    pos = doubles = 0
    for turn in range(turns):
        d1, d2 = random.randint(1, 6), random.randint(1, 6)
        doubles = doubles + 1 if d1 == d2 else 0
        pos = (pos + d1 + d2) % len(SQUARES)
        card = None
        if doubles == 3 or SQUARES[pos] == "G2J":
            card, doubles = "JAIL", 0
        elif SQUARES[pos].startswith("CH"):
            card = chance.draw()
        elif SQUARES[pos][:2] == "CC":
            card = chest.draw()
        if card is not None:
            if card.startswith("next"):
                while SQUARES[pos][0] != card[-1]:
                    pos = (pos + 1) % 40
            elif "back" in card:
                pos -= int(card.split(" ")[1])
            else:
                pos = SQUARES.index(card)
        visits[SQUARES[pos]] += 1
    best = max(visits, key=visits.get)
    return {"jail": visits["JAIL"], "best": best}


for i in range(3):
    print("Game {}: {}".format(i + 1, game()))
