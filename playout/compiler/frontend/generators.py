"""Generators. One that a single loop consumes is written into that loop. Any other is stored."""

import ast
from collections.abc import Callable, Mapping

from playout.compiler.frontend import calls, loops, statements
from playout.compiler.frontend.exceptions import as_generator
from playout.compiler.frontend.expressions import closure, condition
from playout.compiler.frontend.frame import Frame, handles
from playout.compiler.frontend.values import NOTHING, Body, Constant, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.functions import Function
from playout.compiler.ir import ops
from playout.compiler.ir.ops import Literal, Operand, Register
from playout.compiler.kinds import ANY
from playout.compiler.library import primitives
from playout.compiler.library.primitives import DONE
from playout.compiler.library.registry import form, named
from playout.compiler.passes.generators import (
    FINISHED,
    FIRST_KEPT,
    FRESH,
    RESULT,
    STATE,
    make_resumable,
)
from playout.compiler.reasons import ERROR
from playout.compiler.storing import GeneratorFunction, site_of


@handles(ast.GeneratorExp)
def _generator(frame: Frame, node: ast.GeneratorExp) -> Value:
    out, clauses = frame.out, node.generators
    first = loops.begun(frame, frame.evaluate(clauses[0].iter))

    def each(body: Body) -> None:
        outer = out.handler

        def level(depth: int, source: Value) -> None:
            def turn(item: Value) -> None:
                frame.resume(node)
                statements.safepoint(frame)
                statements.assign(frame, clauses[depth].target, item, is_looped=True)
                tests = clauses[depth].ifs
                out.branch(not tests or condition(frame, ast.BoolOp(ast.And(), tests)), onward)

            def onward() -> None:
                if depth + 1 < len(clauses):
                    level(depth + 1, frame.evaluate(clauses[depth + 1].iter))
                    return
                item = frame.evaluate(node.elt)
                with out.handled_by(outer):
                    body(item)

            loops.each(frame, source, turn)

        names = {n.id for c in clauses for n in ast.walk(c.target) if isinstance(n, ast.Name)}
        frame.make_cells([name for name in frame.function.captured if name in names])
        as_generator(frame, lambda: level(0, first))

    return out.lazy(each, site_of(node))


@handles(GeneratorFunction)
def _generator_function(frame: Frame, node: GeneratorFunction) -> Value:
    source = loops.begun(frame, frame.evaluate(node.source))
    return calls.call(frame, closure(frame, node.definition), [source])


def _on_yield(frame: Frame) -> Callable[[Value], Value]:
    assert frame.on_yield
    if frame.finalizers:  # which Python runs when the generator is dropped
        frame.out.refuse(
            "a yield within a `with`, or before a `finally` or a bare `except`, is not compiled"
        )
    return frame.on_yield


@handles(ast.Yield)
def _yield(frame: Frame, node: ast.Yield) -> Value:
    return _on_yield(frame)(frame.evaluate(node.value) if node.value else NOTHING)


@handles(ast.YieldFrom)
def _yield_from(frame: Frame, node: ast.YieldFrom) -> Value:
    on_yield, source = _on_yield(frame), frame.evaluate(node.value)
    kinds = frame.out.possible_kinds(source) if isinstance(source, Operand) else []
    if not any(map(frame.out.facts.has_own_items, kinds)):
        return loops.each(frame, source, on_yield) or NOTHING
    delegate = frame.out.facts.function(named("delegated"))
    return calls.inlined(frame, delegate, {"source": source}, None, on_yield)


@calls.call_generator.register
def _call_generator(
    frame: Frame, function: Function, values: Mapping[str, Value], closure: Operand | None
) -> Value:
    out, site = frame.out, ("stored", frame.key, function, frame.site())
    if out.facts.is_marked(site) or (function.filename and function in out.round.inlining):
        return _stored(frame, function, values, closure)

    def each(body: Body) -> Value:
        outer, returned = out.handler, list[Value]()

        def on_yield(item: Value) -> Value:
            with out.handled_by(outer):
                sent: Value | None = body(item)
            return sent or NOTHING

        def write() -> None:
            returned.append(calls.inlined(frame, function, values, closure, on_yield))

        as_generator(frame, write)
        return returned[0]

    return out.lazy(each, site)


def _stored(
    frame: Frame, function: Function, values: Mapping[str, Value], closure: Operand | None
) -> Value:
    out, facts = frame.out, frame.out.facts
    held = [*map(out.settle, values.values()), *filter(None, [closure])]
    kind = facts.generator_kind(function)
    for index, each in enumerate(held):
        facts.widen((kind, index), each.kind)
    return out.new_object(kind, [Literal(ANY, FRESH), NOTHING, *held])


def _define_step(caller: CodeWriter, kind: int, function: Function, name: str) -> None:
    """Define what gives a stored generator's next item, or DONE."""
    facts, done = caller.facts, caller.settle(Constant(DONE))
    assert isinstance(done, Literal)

    def write(out: CodeWriter, parameters: list[Register]) -> Value:
        generator, sent = parameters

        def leave(value: Value) -> None:
            out.store(generator, RESULT, out.untyped(value))
            out.store(generator, STATE, Literal(ANY, FINISHED))
            out.end(ops.Return(None, [done]))

        def on_yield(item: Value) -> Value:
            out.pause(out.untyped(item))
            return out.copy(sent, facts.type_of((kind, "sent")))

        def argument(index: int) -> Operand:
            return out.load(generator, FIRST_KEPT + index, facts.type_of((kind, index)))

        out.require(out.binary(sent, "==", out.word(NOTHING)), ERROR)
        frame, names = Frame(out, function, kind, leave), list(function.signature.parameters)
        frame.on_yield = on_yield
        arguments = {name: argument(index) for index, name in enumerate(names)}
        frame.begin(arguments, argument(len(names)) if function.parent else None)
        as_generator(frame, lambda: frame.execute(function.body))
        leave(NOTHING)
        return NOTHING

    step = caller.round.define(
        name, [Register(kind, "generator"), Register(ANY, "sent")], ANY, write
    )
    facts.reserve(kind, make_resumable(step, done))


@form(primitives.advance)
def _advance(frame: Frame, iterator: Value, sent: Value = NOTHING) -> Value:
    out, held, given = frame.out, frame.out.settle(iterator), frame.out.settle(sent)

    def step(own: Operand) -> Value:
        out.facts.widen((own.kind, "sent"), given.kind)
        key = function, _ = out.facts.meanings[own.kind].function, (own.kind,)
        out.round.name_for(*key, lambda name: _define_step(out, own.kind, function, name))
        return out.round.invoke(out, key, [own, out.word(given)], ANY)

    stored = filter(out.facts.is_iterator, out.possible_kinds(held))
    return out.switch(held, [([kind], step) for kind in stored])


@form(primitives.taken_result)
def _taken_result(frame: Frame, generator: Value) -> Value:
    result = frame.out.load(held := frame.out.settle(generator), RESULT)
    frame.out.store(held, RESULT, NOTHING)
    return result
