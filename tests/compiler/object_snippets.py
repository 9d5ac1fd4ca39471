"""Snippets on exceptions, generators, sets, identity and exact arithmetic. ` ¦` starts a line."""

from tests.compiler.snippets import tables_of

PRELUDE = """
import contextlib, enum, functools, heapq, itertools, math, statistics
LOG = []
PRIMES, PAIRS = {2, 3, 5, 7, 11, 13, 19}, frozenset({(0, 1), (1, 2), (2, 0), (5, 5)})
class Bust(ValueError):
    def __init__(self, points):
        super().__init__("bust")
        self.points = points
class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = range(3)
class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): LOG.append("in"); return self
    def __exit__(self, kind, error, trace): LOG.append(kind is None); return self.swallows
class Countdown:
    def __init__(self, left): self.left = left
    def __iter__(self): return self
    def __next__(self):
        if not self.left: raise StopIteration
        self.left -= 1
        return self.left
class Squares:
    def __getitem__(self, k):
        if k > 3: raise IndexError(k)
        return k * k
class Asked:
    def __init__(self, v): self.v = v
    def __lt__(self, other): LOG.append((self.v, other.v)); return self.v < other.v
class Base:
    count = 0
    def act(self): return 1
    def __add__(self, other): return "base"
    @classmethod
    def tally(cls): return cls.__name__
class Heir(Base):
    def act(self): return 2
    def __radd__(self, other): return "heir"
def bust(points): raise Bust(points)
def deep(k): return deep(k - 1) if k else [][0]
def tidy(k):
    try:
        if k: return 1 // (k - 1)
    finally: LOG.append(k)
def echo():
    total = 0
    while (got := (yield total)) is not None: total += got
    return total
def outer():
    result = yield from echo()
    yield -result
def careful(items):
    for item in items:
        try: yield 6 // item
        except ZeroDivisionError: yield None
def walk(k):
    if k:
        yield from walk(k - 1)
        yield k
@functools.lru_cache(maxsize=2)
def fresh(k): LOG.append(k); return [k]
"""

INPUTS = {"n": [3], "x": [2.5], "w": ["coin"]}

FINISHED, HANDED_OVER = tables_of(
    {
        "exceptions": """
try: return 1 // (n - n) ¦except ZeroDivisionError: return 0
try: return [1][n] ¦except KeyError: return 1 ¦except (ValueError, LookupError): return 2
try: bust(n) ¦except ValueError as error: return error.points, str(error), error.args
try: k = {1: 2}[n] ¦except Exception as error: return type(error).__name__ ¦else: return k
try: k = [5][0] ¦except IndexError: return 1 ¦else: return k
try: ¦    try: int(w) ¦    except ValueError: LOG.append(1); raise ¦except ValueError: return LOG
try: tidy(1) ¦except ArithmeticError: return LOG, tidy(2), tidy(0)
for k in range(n): ¦    try: ¦        if k: break ¦        continue ¦    finally: LOG.append(k) ¦return LOG
for _ in range(500): ¦    try: deep(n) ¦    except IndexError: pass ¦return 1
try: assert n > 5, "small" ¦except AssertionError as error: return str(error)
a = [n, 0, 1] ¦try: a.sort(key=lambda k: 1 / k) ¦except ZeroDivisionError: return a
with Guard(True) as guard: bust(n) ¦with Guard(False): return LOG
with contextlib.suppress(KeyError, IndexError): return [1][n] ¦return 7
for call in (lambda: [].pop(), lambda: [1].remove(n), lambda: max([][:n]), lambda: {}.pop(n), lambda: heapq.heappop([]), lambda: math.sqrt(-x), lambda: range(1, 5, n - n)): ¦    try: call() ¦    except Exception as error: LOG.append(type(error).__name__) ¦return LOG
""",
        "generators": """
g = echo(); return next(g), g.send(n), g.send(4)
g = echo(); next(g); g.send(n) ¦try: next(g) ¦except StopIteration as stop: return stop.value
g = outer(); return next(g), g.send(n), next(g), next(g, "end")
return list(careful([n, 0, 2])), [next(g) for g in [careful([0])]], list(walk(n))
return list(Countdown(n)), list(zip(w, Countdown(n))), list(Squares()), 4 in Squares()
a = [1, 2, 3]; return [a.append(k) or k for _, k in zip(range(5), a)]
it = iter(range(7)); return list(zip(it, it, it)), list(it)
return list(zip(range(2), (LOG.append(k) for k in range(9)))), LOG
a = [1, 2, 3]; return [a.pop() for _ in reversed(a)], list(reversed({1: 2, n: 4}))
a = [1, 2]; p = itertools.product(a, w); a.append(3); return len(list(p))
it = iter([1, 0, n]) ¦try: ¦    for k in it: 1 // k ¦except ZeroDivisionError: return list(it)
""",
        "sets": """
return list({8, n - n, 16, -1}), list({w, "z", "goat", "é", "€uro"}), list({x, (n, w), 2**60})
s = set(range(40)) - {n, 5}; s.add(n); s.add(100); return list(s), s.pop(), s.pop()
return list({"car", "goat", "donkey"} - {w}), [k for k in {100, 8, 16, 24}], list({1, 9, 17} | {n})
a, b = set(range(0, 99, 7)), set(range(0, 99, n)); return [list(s) for s in (a & b, a ^ b, b - a, a | b)]
return list(PRIMES), list(PAIRS), list(PRIMES - {n}), list(set(Suit))[0].name
return hash(n), hash(-1), hash(x), hash(-x / 7), hash(2**62), hash(w), hash((n, w)), hash(frozenset([n, 9]))
return list(set({w: 1, "b": 2, "c": n})), sum({0.1, 0.2, 0.3, x}), sorted({Base(), Base()} and {w, "a"})
""",
        "objects": """
a = Base(); return a.act == a.act, a.act == Base().act, {a.act: 1}[a.act], Base() + Heir(), Heir() + Base()
return [type(each).__name__ for each in (Base(), Heir(), n)], {0: Heir.tally, 1: Base.tally}[n - n]()
return [kind.count for kind in (Base, Heir)], [kind().act() for kind in (Base, Heir)]
box = ["gold", "empty"][n - n]; return box is "gold", box is "empty", n is 3
return [each.v for each in sorted(map(Asked, (5, 2, 8, 8, 1, 9, n, 7, 0)))], LOG
return [each.v for each in sorted(map(Asked, (9, 8, 8, n, 4, 1)), reverse=True)], LOG
return [fresh(k) for k in (1, 2, 1, n, 2, 1)], LOG
""",
        "numbers": """
return Base() == Base(), int("101", n), bin(n), bin(-10), hex(255 * n), oct(n - n), (n * 85).bit_count(), round(1250 * n, -2)
return math.gamma(10 + n), math.lgamma(x), math.fmod(-x, 2), round(x + 0.175, 2), round(x / 20, 2)
return math.hypot(x, 0.1), math.hypot(n, 4), math.hypot(0.0, n - n), math.dist((x, 1, 2), (0.3, n, 7))
return math.fsum([1e16, 1.0, 1e-16 * x]), math.fsum([0.1] * 10), sum([0.1] * 10 + [n, x])
return statistics.mean([0.1] * n), statistics.mean([x, n]), statistics.stdev([0.1] * n), statistics.variance([1, n, 8])
""",
    },
    {
        "exceptions": """
try: return n + w ¦except TypeError: return 0
try: return "%c" % w ¦except TypeError: return 0
try: return hasattr(n, 5) ¦except TypeError: return 0
def closing(): ¦    try: yield 1 ¦    except: LOG.append(n) ¦return next(closing()), LOG
try: return statistics.fmean([][:n]) ¦except ZeroDivisionError: return 0
try: return list(next(iter([][:n])) for _ in w) ¦except StopIteration: return 0
""",
        "identity": """
return (w[:2] + w[2:]) is "coin"
return [each.count for each in {Base(), Heir()}]
return hash(Base())
return len(sorted(map(Asked, range(70, 0, -1))))
""",
    },
)
