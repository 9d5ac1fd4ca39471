"""`raise` and `try`. A failure that is no exception passes every handler."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from playout.compiler import reasons
from playout.compiler.frontend import calls
from playout.compiler.frontend.frame import Finalizer, Frame, handles
from playout.compiler.frontend.values import Constant, Items, Value
from playout.compiler.frontend.writer import HEAP, CodeWriter
from playout.compiler.functions import own_nodes
from playout.compiler.ir import ops
from playout.compiler.ir.builder import Condition
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import INT
from playout.compiler.library import registry
from playout.compiler.reasons import ERROR, EXCEPTIONS, RAISED, Obstacle
from playout.compiler.runtime import heap

_CATCHES = "the mark of a program that has a handler"


def _raised_kinds(out: CodeWriter, wanted: Any = BaseException) -> list[int]:
    return [
        kind for kind in out.facts.made if issubclass(out.facts.class_of(kind) or object, wanted)
    ]


class _Failure:
    """What has led to a handler. Its code may raise and catch others before it passes this on."""

    def __init__(self, out: CodeWriter) -> None:
        self._out = out
        self._status = out.let(ops.Catch, INT, [])
        self._reason = out.binary(self._status, "&", reasons.REASON_MASK)
        self._object = out.load(HEAP, heap.EXCEPTION)

    def is_instance(self, wanted: Any) -> Condition:
        out = self._out
        own = [r for r, kind in EXCEPTIONS.items() if issubclass(kind, wanted)]
        if wanted is BaseException:
            return out.binary(self._reason, ">=", RAISED)
        is_made = out.is_among(self._object, _raised_kinds(out, wanted))
        is_raised = is_made and out.all_of([out.binary(self._reason, "==", RAISED), is_made])
        return out.any_of([is_raised, *(out.binary(self._reason, "==", each) for each in own)])

    def exception(self, frame: Frame, wanted: Any) -> Value:
        """Give its object. The message of one that the runtime raised is not worked out."""
        out = self._out

        def among(candidates: list[int]) -> Value:
            if not candidates:
                return out.switch(
                    self._object, [([k], lambda own: own) for k in _raised_kinds(out, wanted)]
                )
            make = Constant(registry.named("unexplained")), [Constant(EXCEPTIONS[candidates[0]])]
            is_it = out.binary(self._reason, "==", candidates[0])
            return out.choose(
                is_it, lambda: calls.call(frame, *make), lambda: among(candidates[1:])
            )

        return among([r for r, kind in EXCEPTIONS.items() if issubclass(kind, wanted)])

    def pass_on(self) -> None:
        self._out.store(HEAP, heap.EXCEPTION, self._object)
        self._out.fail(self._status)


def _attempt(
    out: CodeWriter,
    body: Callable[[], object],
    on_failure: Callable[[_Failure], object],
    on_success: Callable[[], object] = tuple,
) -> None:
    depth = out.load(HEAP, heap.DEPTH)

    def handle() -> None:
        failure = _Failure(out)
        out.store(HEAP, heap.DEPTH, depth)  # the calls that failed have not given theirs back
        on_failure(failure)

    out.attempt(body, handle, on_success)


def _classes(value: Value) -> Any:
    if isinstance(value, Items):
        return tuple(map(_classes, value.values))
    if isinstance(value, Constant):
        found = value.value if isinstance(value.value, tuple) else (value.value,)
        if all(isinstance(each, type) and issubclass(each, BaseException) for each in found):
            return found
    raise Obstacle("the classes after `except` must be written out")


def _caught_by(frame: Frame, handler: ast.ExceptHandler) -> Any:
    return _classes(frame.evaluate(handler.type)) if handler.type else BaseException


def _handle(frame: Frame, handlers: Sequence[ast.ExceptHandler], failure: _Failure) -> None:
    if not handlers:
        failure.pass_on()
    first, *others = handlers
    wanted = _caught_by(frame, first)

    def caught() -> None:
        outer, frame.reraise = frame.reraise, failure.pass_on
        try:
            if first.name:
                frame.write(first.name, failure.exception(frame, wanted), is_looped=True)
            frame.execute(first.body)
            if first.name:
                frame.delete(first.name)
        finally:
            frame.reraise = outer

    frame.out.branch(failure.is_instance(wanted), caught, lambda: _handle(frame, others, failure))


def _with_handlers(frame: Frame, node: ast.Try) -> None:
    if not node.handlers:
        frame.execute(node.body)
        return

    def handle(failure: _Failure) -> None:
        frame.out.branch(failure.is_instance(BaseException), tuple, failure.pass_on)
        _handle(frame, node.handlers, failure)

    def body() -> None:
        """A generator that is dropped gets GeneratorExit, so such a handler acts as a `finally`."""
        inside = own_nodes(node.body)
        is_paused = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in inside)
        caught = (_caught_by(frame, each) for each in node.handlers if is_paused)
        outer = frame.finalizers
        if any(issubclass(GeneratorExit, each) for each in caught):
            frame.finalizers = [*outer, Finalizer([], frame.out.handler, frame.loops)]
        try:
            frame.execute(node.body)
        finally:
            frame.finalizers = outer

    frame.out.facts.mark(_CATCHES)
    _attempt(frame.out, body, handle, lambda: frame.execute(node.orelse))


@handles(ast.Try)
def _try(frame: Frame, node: ast.Try) -> None:
    out, outer = frame.out, frame.out.handler
    if not node.finalbody:
        _with_handlers(frame, node)
        return

    def body() -> None:
        frame.finalizers.append(Finalizer(node.finalbody, outer, list(frame.loops)))
        try:
            _with_handlers(frame, node)
        finally:
            frame.finalizers.pop()

    def on_failure(failure: _Failure) -> None:
        out.branch(failure.is_instance(BaseException), lambda: frame.execute(node.finalbody))
        failure.pass_on()

    if out.facts.is_marked(_CATCHES):
        _attempt(out, body, on_failure, lambda: frame.execute(node.finalbody))
    else:
        body()
        frame.execute(node.finalbody)


@handles(ast.Raise)
def _raise(frame: Frame, node: ast.Raise) -> None:
    out = frame.out
    if not out.facts.is_marked(_CATCHES):  # then its message need not be worked out
        out.give_up(RAISED)
    if not node.exc:
        frame.reraise()
        return
    error = frame.evaluate(node.exc)
    if isinstance(error, Constant) and isinstance(error.value, type):
        error = calls.call(frame, error, [])
    if node.cause:
        frame.evaluate(node.cause)
    held: Operand = out.settle(error)
    out.require(out.is_among(held, _raised_kinds(out)), ERROR)
    out.store(HEAP, heap.EXCEPTION, held)
    out.give_up(RAISED)


def as_generator(frame: Frame, body: Callable[[], object]) -> None:
    """Write a generator's body, from which no StopIteration may escape."""
    out = frame.out

    def on_failure(failure: _Failure) -> None:
        out.branch(failure.is_instance(StopIteration), functools.partial(out.give_up, ERROR))
        failure.pass_on()

    if _raised_kinds(out, StopIteration):
        _attempt(out, body, on_failure)
    else:
        body()
