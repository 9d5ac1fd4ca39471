"""Hit or stand at blackjack, from a shuffled shoe. The dealer stands on every 17."""
import random

DECKS = 8


def count(hand):
    total = sum(hand)
    return (total + 10, True) if 1 in hand and total <= 11 else (total, False)


def hits(total, soft, upcard):
    """As the dealer does."""
    return total < 17


def hand():
    shoe = [min(rank, 10) for rank in range(1, 14)] * 4 * DECKS

    def deal():
        place = random.randrange(len(shoe))
        shoe[place], shoe[-1] = shoe[-1], shoe[place]
        return shoe.pop()

    mine, dealer = [deal(), deal()], [deal(), deal()]
    if count(mine)[0] == 21 or count(dealer)[0] == 21:
        return 1.5 * (count(dealer)[0] < 21) - (count(mine)[0] < 21)
    while count(mine)[0] < 21 and hits(*count(mine), dealer[0]):
        mine.append(deal())
    if count(mine)[0] > 21:
        return -1.0
    while count(dealer)[0] < 17:
        dealer.append(deal())
    own, theirs = count(mine)[0], count(dealer)[0]
    return 1.0 if theirs > 21 or own > theirs else 0.0 if own == theirs else -1.0
