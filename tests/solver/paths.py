"""A slow twin of the solver. The interpreter walks every path, and the chances are fractions."""

from collections import Counter
from fractions import Fraction


class Path:
    """Stands in for `random`. It takes the given turns, and after them always the first."""

    def __init__(self, turns):
        self.turns, self.widths, self.chance = list(turns), [], Fraction(1)

    def _turn(self, weights):
        if len(self.turns) == len(self.widths):
            self.turns.append(0)
        taken = self.turns[len(self.widths)]
        self.widths.append(len(weights))
        self.chance *= Fraction(weights[taken], sum(weights))
        return taken

    def randrange(self, count):
        return self._turn([1] * count)

    def randint(self, low, high):
        return low + self.randrange(high - low + 1)

    def choice(self, items):
        return items[self.randrange(len(items))]

    def choices(self, items, weights, k=1):
        return [items[self._turn(weights)] for _ in range(k)]

    def sample(self, items, k):
        left = list(items)
        return [left.pop(self.randrange(len(left))) for _ in range(k)]

    def shuffle(self, items):
        items[:] = self.sample(items, len(items))

    def random(self):
        """The middle of a quarter, which serves a program that compares it only with quarters."""
        return (self.randrange(4) + 0.5) / 4


def distribution(source, function, *arguments):
    """Give the chance of each result, and under None that of an exception."""
    scope, chances, turns = {}, Counter(), []
    exec(source, scope)
    while True:
        path = scope["random"] = Path(turns)
        try:
            result = scope[function](*arguments)
        except (ArithmeticError, LookupError):
            result = None
        chances[result] += path.chance
        turns = path.turns
        while turns and turns[-1] == path.widths[len(turns) - 1] - 1:
            turns.pop()
        if not turns:
            return chances
        turns[-1] += 1
