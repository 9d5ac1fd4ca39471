"""Small random programs, and inputs near the limits of 49, 53 and 64 bits.

A grammar maps each sort of phrase to its templates, in which `<sort>` stands for another phrase.
The first template of a sort leads to no deeper ones. Every loop ends, and nothing grows fast.
"""

import math
import re
import textwrap

PRELUDE = """
import heapq, itertools as it, math
from collections import Counter, deque

TOTAL = 0
SEEN = [3, 1]

class Box:
    def __init__(self, value):
        self.value = value

    def swap(self, value):
        old, self.value = self.value, value
        return old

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
    "fuel": "[0] * 6",  # for the turns of all `while` loops together
}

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
        ¦ (<number> if <test> else <number>) ¦ (lambda k: k - b)(<number>) ¦ math.sqrt(<number>)""",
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
        ¦ (m - n for m, n in <pairs>) ¦ (k - m - n for k, m, n in zip(<row>, <row>, <row>))""",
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
_WORDS |= {"tuple", "row", "pairs"}
_SUITES = {"block", "turn"}


def _phrase(chance, sort, depth):
    templates = _TEMPLATES[sort]
    template = chance.choice(templates) if depth > 0 or sort in _WORDS else templates[0]
    below = {"simple": 2, "block": depth, "turn": depth}.get(sort, depth - 1)
    text = re.sub(r"<(\w+)>", lambda found: _phrase(chance, found[1], below), template)
    return textwrap.indent(text, "    ") if sort in _SUITES else text


def program(chance):
    """The body of a function of `INPUTS`, drawn with a `random.Random`."""
    text = "\n".join(_phrase(chance, "statement", 2) for _ in range(2))
    text += f"\nresult = {_phrase(chance, 'number', 3)}"
    used = [name for name in _STARTS if re.search(rf"\b{name}\b", text)]
    starts = [f"{name} = {_STARTS[name]}" for name in used]
    results = ["o.value" if name == "o" else name for name in used]
    return "\n".join([*starts, text, f"return result, {', '.join(results)}"])
