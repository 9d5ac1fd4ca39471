"""Parse a statistic or a condition. Both are one SQL expression, read as Python would read it.

The text is never run. Only what `language` lists is translated, so it has no way to name a file.
"""

import re
from collections.abc import Callable, Collection
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from playout.errors import InputError
from playout.support import units

MAX_LENGTH = 2000
COMPARISONS = exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s()<>=!"'])+|[<>=!]=|<>|\S""")
_PART = re.compile(r""""[^"]*"|'[^']*'|[^\W\d]\w*(?::-?\d+(?:\.\d+)?\b|:\w+|\.\w+)*|--|/\*""")
_EQUALITIES = "=", "==", "!=", "<>"
# The names that NumPy and pandas give to functions. The parser would read SQL's own pow as `^`.
_FUNCTIONS = {
    "mean": "avg",
    "std": "stddev",
    "var": "variance",
    "pow": "power_of",
    "power": "power_of",
}


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _as_sql(text: str, is_name: Callable[[str], bool], takes_text: Callable[[str], bool]) -> str:
    """Put quotes round names such as `winner:red`, and round the `red` of `winner=red`."""
    words, written = _WORD.findall(text), []
    plain = [re.sub(r"""(["'])(.*?)\1""", r"\2", word) for word in words]

    def part(found: re.Match[str], is_called: bool) -> str:
        if found[0] in ("--", "/*"):  # which SQL would take for a comment
            return " ".join(found[0])
        if is_called and found.end() == len(found.string):
            return _FUNCTIONS.get(found[0].lower(), found[0])
        is_bare = found[0][0] not in "\"'" and (bool({*":."} & {*found[0]}) or is_name(found[0]))
        return _quoted(found[0], '"') if is_bare else found[0]

    for place, word in enumerate(words):
        is_called = words[place + 1 : place + 2] == ["("]
        is_text = place > 1 and words[place - 1] in _EQUALITIES and takes_text(plain[place - 2])
        is_listed = word.startswith("'") and word.endswith(",")
        if is_text and not is_called and not (is_listed or (word.endswith(",") and "(" in words)):
            written.append(_quoted(plain[place], "'"))
        elif is_name(plain[place]) and not is_called and (word[0] != "'" or ":" in word):
            written.append(_quoted(plain[place], '"'))
        elif (number := units.decimal(word)) is not None and not word.isdigit():
            written.append(f"{word[0] if word[0] in '+-' else ''}{abs(number):f}")
        else:
            written.append(_PART.sub(lambda found, c=is_called: part(found, c), word))  # type: ignore[misc]
    return " ".join(written)


def _flattened(node: Any, kinds: tuple[type, ...]) -> list[Any]:
    """The operands of a run of such operators, with the type of each operator between them."""
    if type(node) not in kinds:
        return [node]
    return [*_flattened(node.this, kinds), type(node), *_flattened(node.expression, kinds)]


def _power(base: Any, *exponents: Any) -> Any:
    if isinstance(base, exp.Neg):
        return exp.Neg(this=_power(base.this, *exponents))
    return exp.Pow(this=base, expression=_power(*exponents)) if exponents else base


def _as_python_reads(node: Any) -> Any:
    """`a < b < c` is two comparisons, `-x^2` is never positive, and `a^b^c` starts at the right."""
    if isinstance(node, list):
        return list(map(_as_python_reads, node))
    if not isinstance(node, exp.Expression):
        return node
    if isinstance(node, exp.Pow):
        return _power(*map(_as_python_reads, _flattened(node, (exp.Pow,))[::2]))
    if isinstance(node, COMPARISONS):
        row = _flattened(node, COMPARISONS)
        sides = list(map(_as_python_reads, row[::2]))
        pairs = zip(row[1::2], sides, sides[1:], strict=False)
        return exp.and_(*(kind(this=a.copy(), expression=b.copy()) for kind, a, b in pairs))
    for key, part in list(node.args.items()):
        node.set(key, _as_python_reads(part))
    return node


def parse(text: str, is_name: Callable[[str], bool], takes_text: Callable[[str], bool]) -> Any:
    """The syntax tree, or None if the text is no expression.

    `takes_text` tells the labels and parameters whose values need no quotes.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"An expression has at most {MAX_LENGTH:,} characters. Shorten it.")
    try:
        [tree] = sqlglot.parse(f"SELECT {_as_sql(text, is_name, takes_text)}", dialect="duckdb")
        assert tree is not None
        [(_, [expression])] = [(key, part) for key, part in tree.args.items() if part]
        return None if isinstance(expression, exp.Alias) else _as_python_reads(expression)
    except (SqlglotError, RecursionError, TypeError, ValueError):
        return None


def names_in(text: str, names: Collection[str]) -> list[str]:
    """Give those of some names that an expression has."""
    tree = parse(text, names.__contains__, lambda name: False)
    return [name for name in names if tree and name in {c.name for c in tree.find_all(exp.Column)}]
