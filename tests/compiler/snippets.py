# ruff: noqa: E501
"""Bodies of functions, a line each, in which `¦` breaks a line. They see `PRELUDE` and `INPUTS`."""

PRELUDE = """
import bisect, contextlib, copy, functools, heapq, itertools as it, math, operator as op, statistics as st
from collections import Counter, defaultdict, deque, namedtuple

COUNT, LOG, TABLE = 0, [1], {n: n for n in range(8)}

Pair = namedtuple("Pair", "low high")

class Tally:
    def __init__(self):
        self.hits = 0

    def __call__(self):
        return self.hit()

    def hit(self):
        self.hits += 1
        return self.hits

def note(value):
    global COUNT
    COUNT += 1
    LOG.append(value)
    return value

def depth(n):
    return depth(n - 1) + 1 if n else 0

def maybe(flag):
    if flag:
        value = 1
    yield value

@functools.cache
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
"""

# The translator knows their kinds, but not their values.
INPUTS = {"n": [3], "big": [2**63 - 1], "x": [2.5], "nan": [float("nan")], "w": ["a b,c"]}

_FINISHED = {
    "types": """
v = n if x > 1 else x if x > 0 else None ¦return v + 1, v * x, v < x, v <= 3, v - n, type(v).__name__, v is None
pair = (n, [x]) if n else (0, [0.5]) ¦a, b = pair ¦b.append(w) ¦return a, pair[1], pair[-1], pair[::-1][0], (pair + pair)[3], list(pair)[1]
p = Pair(n, w) ¦q = p * 2 ¦return p.low + 1, p.high + "!", q[3], p[:1], [*p], p < (4, ""), (n, n > 0) < (n, 2), (1, n) == (1, 3)
d = {1: x, "a": n} ¦d[(n, n)] = w ¦d[1.0] = 0 ¦return [*d], list(d.values()), [k for k, _ in d.items()], d[True], d.get(2)
d = {} ¦for k in range(20): d[k * 1024] = k; d[-1] = d.get(-2, 0) + k; d[-2] = k ¦del d[0] ¦return d, 1024.0 in d, 5 in d
d = {k: [k] for k in "ab"} ¦e = copy.deepcopy(d) ¦e["a"].append(x) ¦[*d.values()][1].append(w) ¦return d, e
return [list(Counter(h).items()) for h in ([n, 1, n, n, 1, 2], w, [n, 3.0, True, 1], [*range(8), 7], (), [*range(8)])]
c = Counter([n]) ¦c.update([n, 1, 1]) ¦c.update("abcdefgh") ¦c[n] += big - 9 ¦return list(c.items())
return sorted([n, -1, 2**47, n, 0]), sorted(w, key=ord), sorted(range(17), key=lambda k: k % n), sorted(range(16), key=lambda k: -k % n, reverse=True)
row = [n, 1, 2, 5] ¦row += (x,) ¦return row.pop(0), row.pop(1), row.pop(-1), row + [w], row * 2, row
log = "" ¦for k in range(60): old = log; log += str(k) + w ¦a, b = old + "x", old + "yz" ¦return log, a, b, a == old + "x", {log: 1}[log[:-1] + "c"], log + "" == log
""",
    "numbers": """
return n // -2, -n % 2, n / 2, n**2, n**-1, -n >> 70, n << 60, ~n, +n, n & 6, n | 4, n ^ 1
return x // -1, -x % 2, x**n, x + (n > 0), (n > 0) & True, (n > 0) + True, big - 1, -big - 1
return 2**48 - n + 2, 2**48 - n + 3, [2**48 - n + 2][0] + 1, [-(2**48)][n - 3] - 1, [big][0] == big
return -(x - x), 0 * -x, abs(-(x - x)), round(-x / 1000, 1), float("-0"), (x - x) % -1
return nan == nan, nan != nan, nan < x, bool(nan), math.isnan(nan), max(nan, x), max(x, nan)
return int(-x), int("-12"), int(), float(n), float("inf"), abs(-n), bool(n), divmod(-n, 2), pow(n, 2)
return round(x), round(x + 1), round(x / 3, 2), round(x / 20, 2), round(n), n.bit_length()
return math.floor(-x), math.ceil(x), math.trunc(-x), math.fabs(-n), x.is_integer(), math.pow(n, x)
return math.sqrt(x), math.exp(x), math.expm1(x), math.log(x), math.log(x, n), math.log1p(x)
return math.log2(x), math.log10(x), math.erf(x), math.erfc(x)
return math.sin(x), math.cos(x), math.tan(x), math.asin(1 / x), math.acos(1 / x), math.atan(x)
return math.sinh(x), math.cosh(x), math.tanh(x), math.atan2(x, n), math.copysign(n, -x)
return math.radians(x), math.degrees(x), math.isinf(x), math.isfinite(nan), math.isclose(x, 2.5)
return math.hypot(n, 4), math.hypot(n, 4, 12), math.dist((0, 0), (n, 4)), math.isqrt(n * 33)
return math.gcd(n, -12), math.prod([n, x]), math.factorial(n), math.comb(9, n), math.comb(n, 9)
return math.fsum([0.1] * 10), st.fmean([n, 4]), st.mean([n, 5]), st.mean([n, 4]), st.median([n, x])
return st.variance([1, 2, n]), st.pvariance([1, 2, n]), st.stdev([1, 2, n]), st.pstdev([1, n])
return [(k / 997) ** 2 for k in range(5000)], [(k / 997) ** 0.5 for k in range(5000)]
return [2 ** (k / 997) for k in range(3000)], [(k / 997) ** -1 for k in range(1, 3000)]
""",
    "rows": """
a = [1, 2, n]; a.append(4); a.insert(-9, 0); a.extend(a); a.remove(2); return a.pop(), a.pop(0), a
a = [1, n, 2]; b = a.copy(); a.reverse(); b.clear(); return a, b, a.index(n), a.count(3.0)
a = list(range(9)); del a[n]; del a[:2]; a[1:n] = "xyz"; a[9:] = a; return a, a[::-2], a[-big:big]
a = b = [n]; a += (1,); a *= 2; c = a + b; return b, c, a * -1, (n,) * 2, (1, n).index(3), [n] < a
a = [[0] * 2] * n; a[0][0] = 1; first, *rest, last = a; return first, rest, last
a = [5, 6, 7, 8]; a[n - 2 :] += [n]; return a
a = [1, 1, n, 2, 2, 2]; a.sort(key=lambda k: a.count(k)); return a
a = [k * 37 % 101 for k in range(99)]; return sorted(a), sorted(a, key=lambda k: k % n, reverse=True)
a = [1, 2, n, 4] ¦for k in a: a.remove(k) ¦return a
q = deque([1, 2], n); q.extend([3, 4]); q.appendleft(0); q.rotate(); return q, q.copy(), q.maxlen
q = deque(); q.extendleft(range(20)); q.rotate(-n); q[0] = 1; return q.popleft(), q.pop(), q
r = range(9, n, -2); return list(r), len(r), r[-1], 5 in r, list(range(big - 2, big))
return -n in range(0, -9, -3), x + 0.5 in range(9)
a = []; add = a.append; b = a; a = [0]; add(n); return a, b
""",
    "tables": """
d = {1: "a", 1.0: "b", True: "c", -0.0: n, 0: x, (1, n): 1, (1.0, 3): 2}; return d
d = dict(a=1); d.update([("b", n)]); return d.get("c"), d.setdefault("c", 2), d.pop("a"), d.popitem()
d = dict.fromkeys("ab", n); e = d.copy(); d |= {"c": 1}; e.clear(); return d | {1: 2}, {**d}, e
d = {n: x}; return list(d.keys()), list(d.values()), list(d.items()), (n, x) in d.items(), d == {3: x}
d = {k << 50: k for k in range(2000)} ¦for k in range(0, 2000, 7): del d[k << 50] ¦return d
return f"{x:.1f}" in [f"{n:.1f}"], len(f"{x:.1f}")
return math.fsum([1e100, 1.0, 1e-100, -1e100, -1.0]), math.fsum([0.1] * 10)
return Pair(n, x)._asdict(), Pair(n, x)._replace(low=w)._asdict()
return op.itemgetter(1)([n, x]), n in range(10**12)
d = defaultdict(list); d[n].append(1); d[0]; return d, d.get(1), defaultdict(lambda: n)[0]
c = Counter(w); c.update("aab"); c.subtract("cc"); return c, c["z"], c.total(), list(c.elements())
c = Counter("abbcc"); return c.most_common(1), c.most_common(), c + c, c - Counter("ab")
c = Counter("abb"); c += Counter("c"); c -= Counter("a"); return c, c == Counter("cbb")
s = {1, n}; s.add(2); s.update([7]); s.discard(9); s.remove(1); s.difference_update([2]); return s
s, t = {1, n}, frozenset([n, 4]); return s | t, t & s, s - t, s ^ t, s <= t, s >= s, s < s, s > t
s = {1, n}; return s.union([4]), s.intersection([1]), s.difference([1]), s.symmetric_difference([5])
s = {1, n}; return s.issubset(range(4)), s.issuperset([1]), s.isdisjoint([2]), s.copy(), s.pop()
s = t = {1, n}; s |= {4}; s -= {1}; s &= {3, 4}; s ^= {5}; u = s.copy(); u.clear(); return t, u
return {1.0, 2} & {n - 2}, {n - 2} & {1.0, 2}, {n - 2}.intersection([True]), {frozenset([n]): 1}[frozenset([3])]
return list({7, n, 0}), list(set(range(7)) - {n}), sorted({w, "z"}), max({100, n})
s = set(range(3000)) ¦for k in range(0, 3000, n): s.remove(k) ¦return s
""",
    "iterators": """
return list(it.dropwhile(lambda k: k < n, [1, 5, 2]))
return any(k > n for k in [1]), all([]), sum([n, x], 1), min([], default=n), max(1, n, 2, key=op.neg)
return list(enumerate(w, n)), list(zip(w, range(n))), list(zip(w, w, w)), tuple(reversed(w))
return list(map(abs, [-n])), list(map(op.add, [n], [x])), list(filter(None, [0, n])), next(iter(w))
return functools.reduce(op.mul, [n, x]), op.sub(n, 1), op.truediv(n, 2)
return op.lt(n, x), op.le(n, n), op.gt(n, x), op.ge(x, n), op.eq(n, 3.0), next(iter([]), n)
return list(it.islice(it.count(n), 2)), list(it.islice(it.cycle("ab"), n)), list(it.repeat(x, 2))
return list(it.chain(w, [n])), list(it.chain.from_iterable([w])), list(it.accumulate([n, x]))
return list(it.pairwise(w)), list(it.product("ab", repeat=2)), list(it.permutations(range(n)))
return [[*it.permutations(range(n + 1), k), *it.combinations(range(n), k), *it.combinations_with_replacement(w[: k - 1], k)] for k in range(6)]
return list(it.product(w, [])), list(it.product(w, [], w)), list(it.product()), list(it.product("ab", [1], (n, x), repeat=2)), list(it.combinations_with_replacement([], n))
return list(it.combinations(w, 2)), list(it.combinations_with_replacement("ab", n))
a = [5, n, 9, 1]; heapq.heapify(a); heapq.heappush(a, 2); return heapq.heappop(a), heapq.heapreplace(a, 7), a
a = [1, n, n]; bisect.insort(a, 2); return bisect.bisect(a, n), bisect.bisect_left(a, n), a
return heapq.nsmallest(2, [5, n, 9]), heapq.nlargest(2, [5, n, 9])
a = [[n]]; b, c = copy.copy(a), copy.deepcopy(a); a[0].append(1); return b, c
a = Tally(); b = copy.deepcopy(a); return a(), a(), b(), copy.deepcopy([depth, abs, Tally])[0](n)
return list(it.takewhile(lambda k: k < n, map(note, it.count()))), LOG
return list(enumerate((1, n))), list(enumerate((n, 1, x, None, w))), list(filter(None, (0, n)))
return list(it.product("a", w)), list(zip("ab", w, w)), list(it.islice((1, n, 2), 2)), list(it.pairwise((1, n, 2)))
a, b = Tally(), Tally() ¦for k, each in enumerate((a, b)): ¦    hit = each.hit ¦    if k < n: break ¦return hit(), a.hits, b.hits
""",
    "text": """
return w + "d", w * 2, w[::-1], w[n], "b," in w, w < "b", str(-n), f"{n}{w}{None}", chr(n + 94), ord(w[0])
return w.split(), w.split(","), "-".join(w), w.replace(" ", ""), w.strip("ac"), w.upper().lower()
return w.find("b"), w.index("c"), w.count(""), w.startswith("a"), w.endswith("b"), w.isdigit()
print(note(n), f"{x:.2f}", "%d" % n, "{}".format(w), repr(w)); return w.isalpha(), w.isupper(), w.islower(), LOG
""",
    "statements": """
for k in range(n): ¦    for j in range(n): ¦        if j > k: break ¦    else: break ¦else: k = -1 ¦return k, j
k = 0 ¦while k < n: ¦    k += 1 ¦    if k == 1: continue ¦    note(k) ¦else: note(0) ¦return LOG
a, b = n, x; a, b = b, a; c = [0, 0]; k = 0; k, c[k] = 1, 5; return a, b, c, k + (k := 7) + k
return note(1) < note(n) < note(2) < note(9), note(0) and note(5), {note(6): note(7)}, LOG
fs = [lambda: k for k in range(n)]; gs = [lambda k=k: k for k in range(n)]; return fs[0](), gs[0]()
def add(k): ¦    nonlocal n ¦    n += k ¦    return n ¦return n + add(1) + n
match [n, w, 1]: ¦    case [1, *_]: return 0 ¦    case [int(k), *rest] if k > 2: return k, rest
try: assert n ¦except ValueError: note(0) ¦else: note(1) ¦finally: note(2) ¦return LOG
with contextlib.suppress(IndexError): return [n].pop()
for k in range(n): ¦    for seen in [set()]: seen.add(k) ¦return seen
from math import pi; import math as m; k: int = n; return pi, m.e, k
return depth(100 * n), fib(20 * n), isinstance(n, (int, str)), type(x) is float, callable(depth)
before = COUNT, LOG[:], TABLE.copy(); LOG.pop(0); LOG.extend(range(20)); TABLE[note(9)] = 1; return before
""",
}

# Python raises on some of these, and gives the others an answer that compiled code cannot.
_HANDED_OVER = {
    "numbers": """
return big + n
return -big - n
return [big][0] * n
return (-big - 1) // (2 - n)
return abs(-big - 1)
return n**99
return n << 62
return n << -n
return (n - n) ** -1
return (-x) ** 0.5
return x**9999
return n % (n - n)
return x // (n - n)
return x / (n - n)
return big / n
return big == big + 0.0
return int(nan)
return round(x * 1e308)
return int(w)
return math.sqrt(-x)
return math.log(n - n)
return math.exp(x * 999)
return math.factorial(-n)
return math.isclose(x, x, rel_tol=-1)
return +w
return n + w
""",
    "rows": """
return [1][n]
return [1][-n]
return [1][x]
return [].pop()
return [1].index(n)
a, b = [n]
return [0] * big
return sorted([n, w])
return sorted([x, nan, 1])
return [nan] == [nan]
a = [n, 1]; a.sort(key=lambda k: a.append(k) or k)
a = [n, 1]; a.sort(key=lambda k: a.pop(0))
q = deque([n, 1]) ¦for k in q: q.append(k)
q = deque([n, 1]) ¦for k in q: q.reverse()
a = []; a.append(a); b = []; b.append(b); return a == b
""",
    "tables": """
return {1: 2}[n]
return {[n]: 1}
return {nan: 1}
d = {n: 1} ¦for k in d: d[k + 1] = 1
s = {n} ¦for k in s: s.add(k + 1)
""",
    "iterators": """
return max([][:n])
return next(iter([][:n]))
return list(zip(w, [n], strict=True))
a = Tally(); b = copy.deepcopy([a.hit]); return a.hit(), b[0]()
""",
    "text": """
return f"{x:.1e}" in [f"{n:.1e}"]
return len(f"{x:.1e}")
q = deque([n, 1]); return [q.rotate(0) for _ in q]
""",
    "statements": """
if n > 5: k = 1 ¦return k
for k in range(n - n): pass ¦return k
return [list(maybe(flag)) for flag in (n, 0)]
return depth(n * 10**6)
assert n > 5
""",
}


def tables_of(*tables):
    """Split each topic's text into the bodies of functions."""
    return [
        {
            topic: [each.replace(" ¦", "\n") for each in text.strip().splitlines()]
            for topic, text in table.items()
        }
        for table in tables
    ]


FINISHED, HANDED_OVER = tables_of(_FINISHED, _HANDED_OVER)
