import random
import time

start = time.time()
bankroll = 100
bet = 10
games = 0
history = []

def roll():
    return random.randrange(1, 7) + random.randrange(1, 7)

while 0 < bankroll < 200 and games < 500:
    games += 1
    first = roll()
    if first in (7, 11):
        status = 'WON'
    elif first in (2, 3, 12):
        status = 'LOST'
    else:
        status = 'CONTINUE'
        print('Point is', first)
    while status == 'CONTINUE':
        again = roll()
        if again == first:
            status = 'WON'
        elif again == 7:
            status = 'LOST'
    bankroll += bet if status == 'WON' else -bet
    history.append(bankroll)
    print('Game %d: you %s, $%.2f left' % (games, status.lower(), bankroll))

peak = max(history)
print("took {:.3f} seconds".format(time.time() - start))
