import random
import sys

PRIZES = {3: 10, 4: 100, 5: 5_000, 6: 2_000_000}


def ticket():
    return frozenset(random.sample(range(1, 50), 6))


def year(tickets_a_week=2):
    spent = won = 0
    serials = random.sample(range(10_000_000), 52)
    for week, serial in enumerate(serials, start=1):
        draw = ticket()
        for _ in range(tickets_a_week):
            spent += 2
            won += PRIZES.get(len(draw & ticket()), 0)
        # the raffle pays on the last two digits
        if str(serial).zfill(7).endswith("77"):
            won += 25
        sys.stdout.write("\rweek %2d" % week)
        sys.stdout.flush()
    return won - spent


def main():
    total = 0
    for _ in range(1000):
        total += year()
    print(f"\naverage: {total / 1000:,.2f}")


main()
