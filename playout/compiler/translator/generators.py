"""Generator expressions and `yield`, which are written into the loop that consumes them."""

import ast

from playout.compiler import flow
from playout.compiler.translator import loops, statements
from playout.compiler.translator.expressions import condition
from playout.compiler.translator.frame import Frame, handles
from playout.compiler.translator.values import NOTHING, Body, Value

_PURE_CALLS = frozenset({"abs", "len", "min", "max", "sum", "int", "float", "count", "get"})


def _is_pure(node: ast.AST) -> bool:
    return flow.called(node) <= _PURE_CALLS and not flow.has(node, ast.NamedExpr)


@handles(ast.GeneratorExp)
def _generator(frame: Frame, node: ast.GeneratorExp) -> Value:
    out, loops_ = frame.out, node.generators
    first = out.pinned(frame.evaluate(loops_[0].iter))
    inside = [
        node.elt,
        *(test for loop in loops_ for test in loop.ifs),
        *(loop.iter for loop in loops_[1:]),
    ]
    is_pure = all(map(_is_pure, inside))

    def each(body: Body, any_order: bool) -> None:
        def level(depth: int, source: Value) -> None:
            def turn(item: Value) -> None:
                out.at(frame.function.place(node))
                statements.assign(frame, loops_[depth].target, item, is_looped=True)
                tests = loops_[depth].ifs
                out.branch(
                    condition(frame, ast.BoolOp(ast.And(), tests)) if tests else True, onward
                )

            def onward() -> None:
                if depth + 1 < len(loops_):
                    level(depth + 1, frame.evaluate(loops_[depth + 1].iter))
                else:
                    body(frame.evaluate(node.elt))

            loops.each(frame, source, turn, any_order and is_pure)

        names = {n.id for loop in loops_ for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
        frame.make_cells([name for name in frame.function.captured if name in names])
        level(0, first)

    return out.lazy(each, is_pure and getattr(first, "is_pure", True))


@handles(ast.Yield)
def _yield(frame: Frame, node: ast.Yield) -> Value:
    assert frame.on_yield
    frame.on_yield(frame.evaluate(node.value) if node.value else NOTHING)
    return NOTHING


@handles(ast.YieldFrom)
def _yield_from(frame: Frame, node: ast.YieldFrom) -> Value:
    assert frame.on_yield
    loops.each(frame, frame.evaluate(node.value), frame.on_yield)
    return NOTHING
