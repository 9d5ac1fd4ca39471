"""The passes, each by itself. Nothing here is compiled."""

import ast

import pytest

from playout.compiler import kinds
from playout.compiler.facts import CompileOptions, Facts
from playout.compiler.functions import Function
from playout.compiler.image import Objects
from playout.compiler.runtime.sequences import DATA, LENGTH
from playout.compiler.simplify import simplified


@pytest.mark.parametrize(
    ("body", "gone"),
    [
        ("return [k for k in a]", ast.ListComp),
        ("assert a", ast.Assert),
        ("match a:\n  case 1: pass", ast.Match),
    ],
)
def test_simplifying_removes_syntax_from_a_copy(body, gone):
    (node,) = ast.parse(f"def f(a):\n {body}").body
    assert not any(isinstance(each, gone) for each in ast.walk(simplified(node)))
    assert any(isinstance(each, gone) for each in ast.walk(node))


def test_a_function_knows_whose_each_name_is():
    function = Function.written("def f(a):\n global g\n g = b = 1\n return lambda: a + g", {})
    (inner,) = function.nested.values()
    assert (function.captured, inner.free) == (["a"], ["a"])
    assert (inner.owner("b"), inner.owner("g")) == (function, None)


def test_an_image_holds_a_shared_object_once():
    objects, inner = Objects(Facts(CompileOptions("", {}, 0))), [1]
    outer = [inner, inner, -7]
    assert objects.admit(outer) == kinds.LIST
    words, place = objects.image().words, objects.word(outer) & kinds.PLACE
    items = words[words[place + DATA] :][: words[place + LENGTH]]
    assert items.tolist() == [objects.word(inner), objects.word(inner), -7]
