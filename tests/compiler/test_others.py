"""Scripts in other people's styles, and the parts of Python that they need."""

import pytest

from playout.compiler.reasons import Obstacle
from tests.compiler.twin import assert_compiles, compare, compare_source
from tests.support import ROOT

SCRIPTS = {
    "monopoly.py:game": None,
    "poker.py:showdown": None,
    "craps.py": "games,peak",
    "war.py:play_war": None,
    "arena.py:battle": None,
    "gacha.py:pulls_needed": None,
    "bank.py:day": None,
    "ruin.py": "ruined,average",
    "lottery.py:year": None,
    "league.py:season": None,
}

ITERATORS = """
    import itertools, random

    def dice(sides):
        yield 0
        for turn in range(50):
            if turn % 3 == 0:
                continue
            elif turn % 3 == 1:
                yield random.randint(1, sides)
            else:
                yield from [turn, -turn]
            if turn > 6:
                return

    def leaves(tree):
        for part in tree:
            if isinstance(part, list):
                yield from leaves(part)
            else:
                yield part

    class Bag:
        def __init__(self, items):
            self.items = items
        def __iter__(self):
            return (2 * each for each in self.items)

    def play():
        rolls, seen, rest = dice(6), [], iter([1, 2, 3, 4, 5])
        while True:
            try:
                roll = next(rolls)
            except StopIteration:
                break
            seen.append(roll + random.randint(0, 1))
        seen += [next(rolls, 99), next(rest), next(iter(rest))]
        seen += [a * b for a, b in zip(rest, itertools.cycle([1, -1]))]
        for holder in [Bag([1, 2]), [3], (4,)]:
            seen.append(sum(holder))
        return seen + list(leaves([1, [2, [3]], 4]))
"""

TEXT = """
    import random

    def play():
        n, x = random.randint(-120, 120), random.uniform(-3, 3)
        word = random.choice(["ab cd", "x", "a-b-c", " Hi there "])
        return {
            "f": f"{n:05d}|{n:+}|{word:*^8}|{n:<5}|{x:7.1f}|{n > 0:3}",
            "braces": "{1}{0:>4} {name}{{}}".format(n, word, name=n),
            "percent": "%s=%03d %-6s|%d%%" % (word, n, n, x),
            "methods": word.title() + word.center(8, ".") + str(n).zfill(4) + word.lstrip(),
            "parts": "/".join(word.split("-", 1)) + word.rpartition("-")[0] + word.capitalize(),
        }
"""

ENUMS = """
    import enum, random

    class Rank(enum.IntEnum):
        LOW = 0
        MID = 1
        TOP = 2

    class Suit(str, enum.Enum):
        RED = "r"
        BLACK = "b"

    def play():
        rank, suit, counts = random.choice(list(Rank)), random.choice(list(Suit)), [0, 0, 0]
        counts[rank] += 1 + rank
        return {
            "rank": rank, "suit": suit, "counts": counts, "text": f"{rank} {suit}",
            "found": {0: 5, Rank.MID: 6, 2: 7}[rank] + {"r": 1, "b": 2}[suit],
            "same": suit == "r", "truth": bool(rank), "below": 1 < rank, "whole": int(rank),
            "least": min(Rank.MID, rank).name, "keyed": {suit: 1}, "ranked": {rank: 1},
        }
"""

OBJECTS = """
    import collections, dataclasses, functools, random

    @dataclasses.dataclass
    class Hero:
        might: int = 1
        wits: int = 2
        log: list = dataclasses.field(default_factory=list)
        def __enter__(self):
            self.log.append(1)
            return self
        def __exit__(self, *error):
            self.log.append(2)

    def train(hero, **options):
        with hero as same:
            try:
                for stat, gain in options.items():
                    setattr(same, stat, getattr(same, stat) + gain)
                    if gain > 1:
                        return hero.log.append(3)
            finally:
                hero.log.append(4)

    def play():
        @functools.lru_cache(maxsize=None)
        def luck(n):
            return random.randint(0, n)

        hero = Hero(**{random.choice(["might", "wits"]): luck(9)})
        train(hero, might=luck(3), wits=luck(9))
        recent = collections.OrderedDict(a=1, b=2, c=3)
        recent.move_to_end(random.choice("abc"))
        big = random.choice(range(5, 10**12, 7))
        more = {"oldest": recent.popitem(last=False)[0], "in": big in range(0, 10**12, 2)}
        more["big"] = big
        return dataclasses.asdict(hero) | more
"""

DOUBTFUL = """
    import collections, random, time

    def pair(a, b=0):
        return a + b

    def play():
        case, x = random.randrange(8), 1
        if case == 0:
            return time.time() > 0
        if case == 1:
            return collections.OrderedDict(a=1, b=2) == collections.OrderedDict(b=2, a=1)
        if case == 2:
            return pair(1, **{"a": 2})
        if case == 3:
            return pair(**{"a": 1, "c": 2})
        if case == 4:
            return "%d" % random.choice("ab") == ""
        if case == 5:
            return isinstance(time.time(), float)
        for _ in range(case - 5):
            del x
        return case
"""


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.slow
def test_a_script_gives_the_interpreters_rows_and_hands_none_over(name):
    path = f"{ROOT}/tests/models/others/{name}"
    assert len(compare(path, None, SCRIPTS[name], trials=100, tolerance=1e-12).rows) == 100


@pytest.mark.parametrize(
    "source", [ITERATORS, TEXT, ENUMS, OBJECTS], ids=["iterators", "text", "enums", "objects"]
)
@pytest.mark.slow
def test_a_part_of_python_compiles(source):
    assert len(assert_compiles(source)) == 40


def test_samples_are_pythons_on_both_sides_of_each_change_of_method():
    source = """
        import random

        def play():
            sizes = [(0, 0), (21, 5), (22, 5), (85, 6), (86, 6), (86, 21), (277, 22), (278, 22)]
            drawn = [k for size, count in sizes for k in random.sample(range(size), count)]
            return drawn + random.sample((4, 5, 6), 3) + random.sample([7, 8], 2, counts=[2, 1])
        """
    assert_compiles(source)


def test_a_match_takes_any_default_for_a_seat_and_any_name_for_a_rule():
    source = """
        import playout

        @playout.match
        def play(rng, home=lambda: 5, away=lambda: 2, first=1, game=3):
            return home() - away() + first - game
    """
    rows = assert_compiles(source, trials=2).values()
    assert [(row["win"], row["player_first"]) for row in rows] == [(True, True), (True, False)]


def test_what_is_not_sure_is_handed_over():
    twins = compare_source(DOUBTFUL, trials=100)
    assert {row["value"] for row in twins.rows.values()} == {6}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("with open('log') as log: pass", "open has no compiled form"),
        ("return 'a'.casefold()", ".casefold has no compiled form"),
        ("return fractions.Fraction(1, 2)", "fractions.Fraction has no compiled form"),
        ("return [(k := n for n in 'ab')]", "an iterator is stored"),
    ],
)
def test_a_refusal_names_the_line(line, cause):
    with pytest.raises(Obstacle, match=cause) as caught:
        compare_source(f"import fractions\ndef play():\n    x = 1\n    {line}\n    return x")
    assert caught.value.place.line == 4


def test_sets_of_strings_come_in_the_interpreters_order():
    source = """
        import random

        DOORS = {"car", "goat", "donkey", "bicycle", "nothing", "hen", "boat"}
        SUITS = frozenset("clubs diamonds hearts spades".split())

        def play():
            shut = list(DOORS - {random.choice(sorted(DOORS))})
            return [*shut, *SUITS, *DOORS, *{"north", "south", "east", "west"}, random.choice(shut)]
    """
    assert len({row["value"][-1] for row in assert_compiles(source).values()}) > 4
