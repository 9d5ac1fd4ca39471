import random
from abc import ABC, abstractmethod
from functools import cached_property, wraps

CLASSES = {
    "knight": {"hp": 40, "attack": "1d8+2", "armour": 15},
    "rogue": {"hp": 28, "attack": "2d6+1", "armour": 13},
}
TROLL = dict(hp=70, attack="2d4+3", armour=11)


def logged(method):
    @wraps(method)
    def wrapper(*args, **kwargs):
        result = method(*args, **kwargs)
        print(f"{method.__name__} -> {result}")
        return result
    return wrapper


def roll(spec):
    dice, _, bonus = spec.partition("+")
    n, sides = map(int, dice.split("d"))
    return sum(random.randint(1, sides) for _ in range(n)) + int(bonus or 0)


class Creature(ABC):
    def __init__(self, name, hp, attack, armour):
        self.name, self.hp, self.attack, self.armour = name, hp, attack, armour
        self.max_hp = hp

    @cached_property
    def bloodied_at(self):
        return self.max_hp // 2

    @abstractmethod
    def choose(self, foes): ...

    @logged
    def strike(self, foe):
        if random.randint(1, 20) + getattr(self, "rage", 0) < foe.armour:
            return 0
        damage = roll(self.attack)
        foe.hp -= damage
        if hasattr(foe, "on_hit"):
            foe.on_hit()
        return damage


class Hero(Creature):
    def choose(self, foes):
        return foes[0]


class Troll(Creature):
    def __init__(self, **stats):
        super().__init__("Troll", **stats)

    def choose(self, foes):
        return min(foes, key=lambda f: f.hp)

    def on_hit(self):
        if self.hp < self.bloodied_at:
            self.rage = 3


def battle():
    party = [Hero(name.capitalize(), **stats) for name, stats in CLASSES.items()]
    troll = Troll(**TROLL)
    rounds = 0
    while party and troll.hp > 0:
        rounds += 1
        for hero in party:
            hero.strike(hero.choose([troll]))
        if troll.hp > 0:
            troll.strike(troll.choose(party))
        party = [h for h in party if h.hp > 0]
    return {"won": bool(party), "rounds": rounds, "survivors": "+".join(h.name for h in party) or "none"}
