"""f-strings, `str.format` and `%`. A template is taken apart while translating."""

import ast
import contextlib
import operator
import re
import string
from collections.abc import Mapping, Sequence
from typing import Any

from playout.compiler.frontend import attributes, calls, loops
from playout.compiler.frontend.frame import Frame, handles
from playout.compiler.frontend.values import SPREAD, Constant, Items, Starred, Value
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import BOOL, FLOAT, INT, OPAQUE, STR, TUPLE
from playout.compiler.library import primitives, registry
from playout.compiler.reasons import ERROR, TYPE

# The specifications whose text is worked out. Any other gives an opaque text.
_SPECIFICATION = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>^]))?(?P<plus>\+)?(?P<zero>0)?(?P<width>[1-9]\d*)?"
    r"(?:\.(?P<places>\d)f|[sd])?"
)
_PERCENT = re.compile(r"%([-+0]?)([1-9]\d*)?(\.\d+)?([sdifgeFGExXr%])")
_EXAMPLES = {INT: 0, BOOL: False, FLOAT: 0.0, STR: "", OPAQUE: ""}


def _helper(frame: Frame, name: str, *arguments: Value) -> Value:
    return calls.call(frame, Constant(registry.named(name)), arguments)


def _takes(example: Any, specification: str) -> bool:
    with contextlib.suppress(ValueError):
        return isinstance(format(example, specification), str)
    return False


def _formatted(frame: Frame, value: Value, specification: str) -> Value:
    out, parts = frame.out, _SPECIFICATION.fullmatch(specification)
    if not specification:
        return calls.call(frame, Constant(str), [value])

    def text(known: Operand) -> Value:
        if frame.is_muted or not parts or (parts["zero"] and parts["align"]):
            return _helper(frame, "opaque")
        if parts["places"]:
            body = _helper(frame, "fixed_point", known, Constant(int(parts["places"])))
        elif known.kind in (INT, BOOL):
            body = calls.call(frame, Constant(str), [out.converted(known, INT)])
        else:
            body = known if known.kind == STR else _helper(frame, "opaque")
        is_text = known.kind == STR
        align = parts["align"] or ("<" if is_text else "=" if parts["zero"] else ">")
        fill = parts["fill"] or parts["zero"] or " "
        options = bool(parts["plus"]), int(parts["width"] or 0), fill, align
        return _helper(frame, "padded", body, *map(Constant, options))

    held = out.settle(calls.call(frame, Constant(primitives.plain), [value]))
    fitting = [kind for kind, example in _EXAMPLES.items() if _takes(example, specification)]
    options = [([kind], text) for kind in out.possible_kinds(held) if kind in fitting]
    return out.switch(held, options, lambda: _helper(frame, "formatted_reading", held))


def _field(frame: Frame, value: Value, conversion: str | None, specification: str) -> Value:
    frame.out.require(conversion in (None, "s", "r", "a"), ERROR)
    if conversion:
        value = calls.call(frame, Constant(str if conversion == "s" else repr), [value])
    return _formatted(frame, value, specification)


def _joined(frame: Frame, parts: Sequence[Value]) -> Value:
    if frame.is_muted:
        return _helper(frame, "opaque")
    return calls.call_method(frame, Constant(""), "join", [Items(parts)])


@registry.form(format)
def _format(frame: Frame, value: Value, specification: Value | None = None, /) -> Value:
    if specification is not None and not isinstance(specification, Constant):
        frame.out.refuse("the specification for format must be written out")
    return _formatted(frame, value, specification.value if specification else "")


@handles(ast.FormattedValue)
def _formatted_value(frame: Frame, node: ast.FormattedValue) -> Value:
    value = frame.evaluate(node.value)
    conversion = chr(node.conversion) if node.conversion > 0 else None
    parts = getattr(node.format_spec, "values", [])
    if all(isinstance(each, ast.Constant) for each in parts):
        return _field(frame, value, conversion, "".join(each.value for each in parts))
    assert node.format_spec
    frame.evaluate(node.format_spec)
    last = "s" if conversion else ast.unparse(node.format_spec).rstrip("'\"")[-1]
    return _helper(frame, "formatted", value, Constant(last))


@handles(ast.JoinedStr)
def _f_string(frame: Frame, node: ast.JoinedStr) -> Value:
    return _joined(frame, [frame.evaluate(each) for each in node.values])


def braces(
    frame: Frame, template: str, values: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    """`template.format(*values, **named)`."""
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        frame.out.give_up(ERROR)
    names = [name for _, name, _, _ in fields if name is not None]
    is_plain = all(re.fullmatch(r"(\w+(\.\w+)*)?", name) for name in names) and not any(
        "{" in (specification or "") for _, _, specification, _ in fields
    )
    if not is_plain or any(isinstance(each, Starred) for each in values):
        return calls.call_method(frame, Constant(template), "format", values, named)
    if "" in names and any(name[:1].isdigit() for name in names):
        frame.out.give_up(ERROR)
    parts, unnumbered = list[Value](), iter(range(len(names)))
    for literal, name, specification, conversion in fields:
        parts.append(Constant(literal))
        if name is None:
            continue
        first, *path = (name or str(next(unnumbered))).split(".")
        value = dict(enumerate(values)).get(int(first)) if first.isdigit() else named.get(first)
        if value is None and SPREAD in named and not first.isdigit():
            table, key = (frame.out.settle(each) for each in (named[SPREAD], Constant(first)))
            value = calls.call(frame, Constant(operator.getitem), [table, key])
        value = value or frame.out.give_up(ERROR)
        for attribute in path:
            value = attributes.read(frame, value, attribute)
        parts.append(_field(frame, value, conversion, specification or ""))
    return _joined(frame, parts)


def _percent_field(frame: Frame, value: Value, field: re.Match[str]) -> Value:
    flag, width, places, letter = field.groups("")
    if letter in "sr":
        layout = ("<" if flag == "-" else ">") + width + places if width or places else ""
        return _field(frame, value, letter, layout)
    if letter in "di":
        value, letter = _helper(frame, "whole_part", value), "d"
    return _formatted(frame, value, flag.replace("-", "<") + width + places + letter)


def percent(frame: Frame, template: str, given: Value) -> Value | None:
    """`template % given`, or None for a template that is not understood."""
    out, fields = frame.out, list(_PERCENT.finditer(template))
    count = sum(each[0] != "%%" for each in fields)
    is_odd = any(each[4] == "%" and each[0] != "%%" for each in fields)
    if is_odd or not count or "%" in _PERCENT.sub("", template):
        return None
    if not isinstance(given, Items):
        held = out.settle(given)
        tuples = [
            k for k in out.possible_kinds(held) if issubclass(out.facts.python_type(k), tuple)
        ]
        is_tuple = out.is_among(held, tuples)
        if count > 1 or held.kind == TUPLE:
            out.require(is_tuple, ERROR)
        else:
            out.require(out.negated(is_tuple), TYPE)
            given = Items([held])
    values, parts, end = iter(loops.unpacked(frame, given, count)), list[Value](), 0
    for field in fields:
        parts.append(Constant(template[end : field.start()]))
        is_sign = field[0] == "%%"
        parts.append(Constant("%") if is_sign else _percent_field(frame, next(values), field))
        end = field.end()
    return _joined(frame, [*parts, Constant(template[end:])])
