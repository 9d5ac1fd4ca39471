import copy
import math
import random
from collections import defaultdict
from itertools import permutations
from operator import itemgetter

TEAMS = [
    {"name": "Rovers", "elo": 1620},
    {"name": "United", "elo": 1580},
    {"name": "Athletic", "elo": 1500},
    {"name": "Town", "elo": 1410},
]


def goals(mean):
    limit, k, p = math.exp(-mean), 0, random.random()
    while p > limit:
        k += 1
        p *= random.random()
    return k


def fixtures(teams):
    for home, away in permutations(teams, 2):
        yield home, away


def season(k=20, home_edge=60):
    teams = copy.deepcopy(TEAMS)
    table = defaultdict(lambda: {"pts": 0, "gd": 0})
    for home, away in fixtures(teams):
        expected = 1 / (1 + 10 ** ((away["elo"] - home["elo"] - home_edge) / 400))
        h, a = goals(2.7 * expected), goals(2.7 * (1 - expected))
        score = 1 if h > a else 0.5 if h == a else 0
        for team, s, diff in ((home, score, h - a), (away, 1 - score, a - h)):
            table[team["name"]]["pts"] += {1: 3, 0.5: 1, 0: 0}[s]
            table[team["name"]]["gd"] += diff
        home["elo"] += k * (score - expected)
        away["elo"] -= k * (score - expected)
    rows = [{"name": name, **row} for name, row in table.items()]
    rows.sort(key=itemgetter("pts", "gd"), reverse=True)
    for place, row in enumerate(rows, 1):
        print("{0}. {name:10} {pts:3} {gd:+d}".format(place, **row))
    champion, *_, last = rows
    return {"champion": champion["name"], "gap": champion["pts"] - last["pts"]}
