"""Small random programs, and inputs near the limits of 49, 53 and 64 bits.

A grammar maps each sort of phrase to its templates, in which `<sort>` stands for another phrase.
The first template of a sort leads to no deeper ones. Every loop ends, and nothing grows fast.
"""

import math
import re
import textwrap

PRELUDE = """
import heapq, itertools as it, math, statistics
import numpy as np
from collections import Counter, deque

TOTAL = 0
SEEN = [3, 1]

class Box:
    def __init__(self, value):
        self.value = value

    def swap(self, value):
        old, self.value = self.value, value
        return old

class Coin:
    def __init__(self, worth):
        self.worth = worth

    def __add__(self, other):
        return self.worth + other

    def __eq__(self, other):
        return self.worth == getattr(other, "worth", other)

    def __lt__(self, other):
        return bump(1) and self.worth < other.worth

    def __iter__(self):
        yield self.worth
        yield self.doubled

    @property
    def doubled(self):
        return 2 * self.worth

class Token(Coin):
    def __radd__(self, other):
        return -1

    def __eq__(self, other):
        return True

class Ticks:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left

class Bust(LookupError):
    pass

def tally():
    total = 0
    while True:
        total = total + ((yield total) or 1)

def bump(amount):
    global TOTAL
    TOTAL += amount
    if len(SEEN) < 9:
        SEEN.append(amount)
    return TOTAL

def evens(items):
    for item in items:
        if item == 3:
            return
        if item % 2 == 0:
            yield item
"""

_EDGES = [
    sign * 2**bits + step for bits in (31, 48, 53, 62) for sign in (1, -1) for step in (-1, 0, 1)
]
_WHOLE = [*range(-3, 8)] * 5 + [*_EDGES, 2**63 - 1, 1 - 2**63, -(2**63), 3037000500]
_REAL = [0.0, -0.0, 0.1, 0.5, 1.0, -1.5, 2.5, 3.0, -7.25, 2.675] * 3
_REAL += [2.0**48, 2.0**53, -(2.0**63), 2.0**63, 1e308, 5e-324, math.inf, -math.inf, math.nan]
INPUTS = {"i": _WHOLE, "j": _WHOLE, "x": _REAL, "v": [*_WHOLE, *_REAL, *[True, False] * 8, None]}

# A variable that a program uses starts with this value. `u` starts with none.
_STARTS = {
    "a": "j",
    "b": "v",
    "xs": "[i, 2, j, v]",
    "d": "{1: i, j: x}",
    "s": "{1, 4, j % 8}",
    "q": "deque([i, 1], 3)",
    "t": "'ab'",
    "o": "Box(i)",
    "c": "Token(j % 5) if i % 2 else Coin(v)",
    "g": "tally(); next(g)",
    "r": "iter([i, j, 3, 4])",
    "m": "np.arange(6).reshape(2, 3) + j % 7",
    "w": "np.linspace(-1, j % 5, 3)",
    "e": "0",
    "fuel": "[0] * 6",  # for the turns of all `while` loops together
}

_RESULTS = {"o": "o.value", "c": "c.worth", "g": "next(g)", "r": "list(r)"}

_GRAMMAR = {
    "digit": "0 ¦ 1 ¦ 2 ¦ 3 ¦ (-1) ¦ (-2) ¦ 5",
    "edge": "281474976710655 ¦ 281474976710656 ¦ (-281474976710656) ¦ 9223372036854775807",
    "whole": "i ¦ j ¦ a ¦ a ¦ <digit> ¦ <digit> ¦ <edge>",
    "plain": "<whole> ¦ <whole> ¦ x ¦ v ¦ b ¦ True ¦ 0.5",
    "sign": "+ ¦ - ¦ * ¦ // ¦ %",
    "bits": "& ¦ | ¦ ^",
    "relation": "== ¦ != ¦ < ¦ <= ¦ > ¦ >=",
    "index": "<digit> ¦ <digit> ¦ <whole> % 3 ¦ <whole>",
    "int": """<whole> ¦ <whole> ¦ (<int> <sign> <int>) ¦ (<int> <sign> <int>) ¦ (<int> <bits> <int>)
        ¦ (-<int>) ¦ (~<int>) ¦ (<int> << j % 66) ¦ (<int> >> <whole>) ¦ abs(<int>) ¦ len(<list>)
        ¦ int(<number>) ¦ round(<number>) ¦ math.floor(<number>) ¦ math.ceil(<number>)
        ¦ (a := <int>) ¦ bump(<int>) ¦ TOTAL ¦ xs.count(<number>) ¦ len(<text>)
        ¦ (<int> if <test> else <int>) ¦ math.gcd(<int>, <int>) ¦ i.bit_length()""",
    "number": """<plain> ¦ <plain> ¦ <int> ¦ <int> ¦ (<number> <sign> <number>)
        ¦ (<number> <sign> <number>) ¦ (<number> / <number>) ¦ (-<number>) ¦ abs(<number>)
        ¦ (v ** <digit>) ¦ (i ** (j % 5 - 1)) ¦ (x ** <digit>) ¦ float(<number>) ¦ (<test>)
        ¦ round(<number>, 2) ¦ min(<number>, <number>) ¦ max(<list>) ¦ sum(<list>) ¦ xs[<index>]
        ¦ xs.pop() ¦ d.get(<number>, <plain>) ¦ d.pop(<plain>, 0) ¦ d.setdefault(<plain>, <number>)
        ¦ (<number> or <number>) ¦ (<number> and <number>) ¦ o.swap(<number>) ¦ o.value ¦ q[-1]
        ¦ (<number> if <test> else <number>) ¦ (lambda k: k - b)(<number>) ¦ math.sqrt(<number>)
        ¦ <rich>""",
    "rich": """c.doubled ¦ (c + <number>) ¦ (Coin(<digit>) + c) ¦ (Coin(<plain>) == c)
        ¦ g.send(<digit>)
        ¦ next(r, <plain>) ¦ sorted([c, Coin(<plain>), Coin(<digit>)])[0].worth ¦ hash(<plain>)
        ¦ math.hypot(<plain>, <plain>) ¦ statistics.mean(<row>) ¦ math.fsum(<row>) ¦ s.pop()""",
    "dtype": "np.int8 ¦ np.uint8 ¦ np.int32 ¦ np.uint64 ¦ np.float32 ¦ np.float16 ¦ float ¦ bool",
    "array": """w ¦ m ¦ m[<digit>] ¦ m[:, <digit>] ¦ m.T ¦ <array>[::-1] ¦ <array>[<digit>:]
        ¦ (-<array>)
        ¦ (<array> <sign> <array>) ¦ (<array> <sign> <plain>) ¦ (<item> <sign> <array>)
        ¦ abs(<array>)
        ¦ (<array> / <array>) ¦ (<array> <relation> <plain>) ¦ <array>.astype(<dtype>)
        ¦ np.array(<row>)
        ¦ np.roll(<array>, <index>) ¦ np.where(w > 0, <array>, <digit>) ¦ <array>.cumsum() ¦ (m @ w)
        ¦ np.concatenate([w, <array>]) ¦ w[w > <plain>] ¦ np.sort(<array>) ¦ np.exp(<array>)""",
    "item": """w[1] ¦ m[1, <digit>] ¦ <array>.sum() ¦ <array>.mean() ¦ <array>.max()
        ¦ np.ravel(<array>)[0]
        ¦ <dtype>(<digit>) ¦ (<item> <sign> <item>) ¦ (<item> <sign> <plain>) ¦ (<plain> / <item>)
        ¦ (<item> <relation> <plain>) ¦ abs(<item>) ¦ (-<item>) ¦ int(<item>) ¦ np.dot(w, m[0])""",
    "on_arrays": """b = <item> ¦ e = <array> ¦ w[<digit>] = <item> ¦ m[:, <digit>] = <plain>
        ¦ w += <array>
        ¦ m[m > <plain>] = <digit> ¦ m[<digit>] *= <digit> ¦ w[1:] -= w[:-1] ¦ xs.append(<item>)
        ¦ if <item>: b = <item> ¦ for b in <array>: e = b + 1 ¦ d[<item>] = <plain>""",
    "test": """<plain> <relation> <plain> ¦ <number> <relation> <number> ¦ not <number>
        ¦ <number> <relation> <number> <relation> <number> ¦ (<test> and <test>) ¦ b is None
        ¦ (<test> or <test>) ¦ <number> in <items> ¦ <list> <relation> <list> ¦ <number> in d
        ¦ (<plain>, <number>) <relation> (<plain>, <number>) ¦ <text> <relation> <text>
        ¦ any(k > <plain> for k in <items>) ¦ isinstance(<number>, int)""",
    "text": "t ¦ str(<int>) ¦ (<text> + 'c') ¦ <text>[<index>:] ¦ f'{i}-{t}' ¦ <text>[::-1]",
    "list": """xs ¦ xs ¦ [<number>, <number>] ¦ <list>[<index>:<index>] ¦ <list>[::<digit>] ¦ SEEN
        ¦ (<list> + [<number>]) ¦ ([<number>] * <digit>) ¦ sorted(<items>) ¦ list(<items>)
        ¦ [k <sign> <plain> for k in <items> if <test>] ¦ sorted(<list>, key=abs, reverse=True)""",
    "items": """xs ¦ <list> ¦ range(<index> % 4) ¦ range(i, i + <digit>, <digit>) ¦ d ¦ d.values()
        ¦ s ¦ q ¦ reversed(<list>) ¦ evens(<list>) ¦ (<plain>, <number>) ¦ (s <bits> {<index>, 2})
        ¦ (s - {<index>}) ¦ Counter(<list>).values() ¦ <tuple> ¦ filter(None, <row>)
        ¦ map(abs, <row>) ¦ it.islice(<row>, 2) ¦ it.chain(<row>, <row>) ¦ it.accumulate(<row>)
        ¦ it.dropwhile(abs, <row>)
        ¦ (p - n for p, n in <pairs>) ¦ (k - p - n for k, p, n in zip(<row>, <row>, <row>))
        ¦ c ¦ r ¦ Ticks(<digit>) ¦ (p - n for p, n in zip(<row>, <items>))""",
    "tuple": "(<plain>, <plain>) ¦ (<digit>, <number>) ¦ (<plain>, <digit>, <number>)",
    "row": "xs[:3] ¦ <tuple> ¦ <tuple> ¦ (1, 2)",
    "pairs": "enumerate(<row>) ¦ zip(<row>, <row>) ¦ it.product(<row>, <row>) ¦ it.pairwise(<row>)",
    "simple": """a = <int> ¦ b = <number> ¦ b = <number> ¦ a <sign>= <int> ¦ b <sign>= <number>
        ¦ u = <number> ¦ a, b = <int>, a ¦ xs[<index>] = <number> ¦ xs[<index>] += <number>
        ¦ len(xs) < 9 and xs.append(<number>) ¦ len(xs) < 9 and xs.insert(<index>, <number>)
        ¦ xs = <list>[:6] ¦ del xs[<index>:<index>]
        ¦ xs[<index>:] = [<number>][len(xs) // 9 :] ¦ xs.sort()
        ¦ b, *xs = <list> ¦ xs[0], xs[-1] = xs[-1], <number> ¦ d[<number>] = <number>
        ¦ s.add(<number>) ¦ s.discard(<plain>) ¦ q.append(<number>) ¦ q.appendleft(<number>)
        ¦ q.rotate(<index>) ¦ t = <text> ¦ o.value <sign>= <number> ¦ heapq.heapify(xs)""",
    "statement": """<simple> ¦ <simple> ¦ <simple> ¦ if <test>:<block>
        ¦ if <test>:<block>\\nelse:<block> ¦ for b in <items>:<turn>
        ¦ for u in <items>:<turn>\\nelse:<block> ¦ for a, b in enumerate(<items>):<turn>
        ¦ if <test>: return <number> ¦ if <test>: u = <plain>\\nb = u
        ¦ while fuel and fuel.pop() == 0 and <test>:<turn>
        ¦ try:<block>\\nexcept (LookupError, ZeroDivisionError):<block>
        ¦ try:<block>\\nfinally: <simple>
        ¦ try:\\n    if <test>: raise Bust(<plain>)\\nexcept Bust as error: b = error.args[0]
        ¦ match <number>:\\n    case 0 | 1: <simple>\\n    case float(): <simple>""",
    "jump": """<statement> ¦ if <test>: break ¦ if <test>: continue
        ¦ for u in <items>:<turn>\\nelse: break""",
    "block": "\\n<statement>",
    "turn": "\\n<jump>\\n<simple> ¦ \\n<statement>\\n<jump>",
}
_TEMPLATES = {
    sort: [each.strip().replace("\\n", "\n") for each in text.split("¦")]
    for sort, text in _GRAMMAR.items()
}
_WORDS = {"digit", "edge", "whole", "plain", "sign", "bits", "relation", "index", "simple"}
_WORDS |= {"tuple", "row", "pairs", "dtype", "rich", "on_arrays"}
_SUITES = {"block", "turn"}


def _phrase(chance, sort, depth):
    templates = _TEMPLATES[sort]
    template = chance.choice(templates) if depth > 0 or sort in _WORDS else templates[0]
    below = {"simple": 2, "on_arrays": 2, "block": depth, "turn": depth}.get(sort, depth - 1)
    text = re.sub(r"<(\w+)>", lambda found: _phrase(chance, found[1], below), template)
    return textwrap.indent(text, "    ") if sort in _SUITES else text


def program(chance, has_arrays):
    """The body of a function of `INPUTS`, drawn with a `random.Random`."""
    sorts = ["on_arrays"] * 3 if has_arrays else ["statement"] * 2
    text = "\n".join(_phrase(chance, sort, 2) for sort in sorts)
    text += f"\nresult = {_phrase(chance, 'array' if has_arrays else 'number', 3)}"
    used = [name for name in _STARTS if re.search(rf"\b{name}\b", text)]
    starts = [f"{name} = {_STARTS[name]}" for name in used]
    results = [_RESULTS.get(name, name) for name in used]
    return "\n".join([*starts, text, f"return result, {', '.join(results)}"])
