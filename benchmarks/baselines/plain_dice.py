"""Risk and Pig as plain scripts, which know nothing of any solver."""

import random


def risk(attackers=10, defenders=10):
    while attackers and defenders:
        attack = sorted((random.randint(1, 6) for _ in range(min(attackers, 3))), reverse=True)
        defence = sorted((random.randint(1, 6) for _ in range(min(defenders, 2))), reverse=True)
        for high, other in zip(attack, defence, strict=False):
            if high > other:
                defenders -= 1
            else:
                attackers -= 1
    return defenders == 0


def pig_rolls(goal=50, hold=20):
    rolls = points = pot = 0
    while points + pot < goal:
        face = random.randint(1, 6)
        rolls += 1
        pot = 0 if face == 1 else pot + face
        if pot >= hold:
            points, pot = points + pot, 0
    return rolls
