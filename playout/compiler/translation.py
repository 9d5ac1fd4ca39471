"""Translate a trial's function, with all that it reaches, into a module of the IR and an image."""

import contextlib
import functools
import pickle
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from playout.compiler import classes, kinds, library
from playout.compiler.containers import ITEMS, ContainerType, without_site
from playout.compiler.facts import CompileOptions, Facts
from playout.compiler.frontend import (  # noqa: F401  # each registers what it translates
    attributes,
    calls,
    exceptions,
    forms,
    generators,
    iterators,
    numpy_forms,
    operators,
    reflection,
    statements,
)
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.round import Round, Write
from playout.compiler.frontend.values import NOTHING, Constant, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.image import UNSET, Image, Objects
from playout.compiler.ir import ops, printer
from playout.compiler.ir.builder import registers_of
from playout.compiler.ir.ops import Literal, Module, Operand, Register
from playout.compiler.kinds import ANY, BOOL, INT, NONE
from playout.compiler.library import hooks
from playout.compiler.numpy_kinds import general
from playout.compiler.passes.boxing import box_scalars
from playout.compiler.passes.temporaries import reuse_temporaries
from playout.compiler.passes.tidying import tidy
from playout.compiler.reasons import Explanations, Obstacle, Place
from playout.compiler.runtime import heap, pauses, results, streams
from playout.compiler.runtime.heap import MARKS_IN_WORD

_MOST_ROUNDS, _MOST_FRAMES = 200, 10_000


class Translation(NamedTuple):
    """Plain data, apart from `objects`, which gives the words of the arguments."""

    code: bytes  # the pickle of its module
    image: Image
    explanations: Explanations
    slots: dict[str, int]  # of the arguments
    objects: Objects

    def listing(self) -> str:
        facts = self.objects.facts
        return printer.listing(
            pickle.loads(self.code), {k: facts.name_of(k) for k in facts.meanings}
        )


def _frame(out: CodeWriter, name: str) -> Frame:
    return Frame(out, out.facts.function(hooks.root), name, lambda value: None)


def _store(frame: Frame, result: Operand) -> None:
    out = frame.out

    def store_fields(record: Operand) -> Value:
        for index, name in enumerate(classes.fields_of(out.facts.class_of(record.kind))):
            out.call(results.put_field, index, Constant(name), attributes.read(frame, record, name))
        return NOTHING

    def store_other() -> Value:
        if result.kind in (*kinds.SCALARS, kinds.STR):
            return out.call(results.put_field, 0, results.BARE, result)
        return out.call(results.put_result, result)

    records = [
        kind for kind in out.possible_kinds(result) if classes.fields_of(out.facts.class_of(kind))
    ]
    out.switch(
        result,
        [([kind], store_fields) for kind in records if not out.facts.is_enum(kind)],
        store_other,
    )


def _write_trial(
    function: Any,
    takes_stream: bool,
    names: Sequence[str],
    place: Place,
    out: CodeWriter,
    _: object,
) -> Value:
    frame, facts = _frame(out, "trial"), out.facts
    out.at(place)
    stream = [out.call(streams.open_main_stream, kind=kinds.RNG)] if takes_stream else []
    keywords = {
        name: out.call(
            heap.constant_at,
            facts.slot(("argument", name), UNSET),
            kind=facts.type_of(("argument", name)),
        )
        for name in names
    }
    out.dispatch(Literal(BOOL, True), tuple, tuple)  # so that the first trial sets a new mark
    result = out.settle(calls.call(frame, Constant(function), stream, keywords))
    if facts.settings.is_solved:
        out.call(pauses.reach_end)
    for number, (name, value) in enumerate(facts.settings.extra_fields.items()):
        out.call(results.put_field, number, Constant(name), Constant(value))
    _store(frame, result)
    return Constant(0)


def _define_hooks(round: Round) -> None:
    """Replace those of the runtime's hooks that the program's objects need."""
    facts = round.facts

    def delegate(function: Any, result: int, out: CodeWriter, arguments: list[Register]) -> Value:
        answer = calls.call(_frame(out, function.__name__), Constant(function), arguments)
        return out.converted(answer, result)

    has_compared = any(kind >= kinds.FIRST_COMPARED for kind in facts.made)
    has_ordered = any(
        facts.class_of(k) and facts.member(k, "__lt__")[1] is not classes.ABSENT for k in facts.made
    )
    has_tables = any(kinds.DICT <= kind <= kinds.ITEMS for kind in facts.made)
    enums = [kind for kind in facts.made if facts.is_enum(kind)]
    for function, count, result, is_needed in (
        (hooks.objects_equal, 2, BOOL, has_compared),
        (hooks.object_hash, 1, INT, (has_compared or enums) and has_tables),
        (hooks.object_less, 2, BOOL, has_ordered),
        (hooks.tables_equal, 2, BOOL, has_tables),
        (hooks.ready_table, 1, NONE, has_tables),
    ):
        if is_needed:
            parameters = [Register(ANY) for _ in range(count)]
            round.define(
                function.__name__, parameters, result, functools.partial(delegate, function, result)
            )

    def is_enum(out: CodeWriter, words: list[Register]) -> Value:
        return operators.flag(out.is_among(words[0], enums))

    def open_generators(out: CodeWriter, _: object) -> Value:
        for value, _ in list(round.objects.records.values()):
            if id(value) in facts.settings.streams:
                out.call(streams.open_generator, Constant(value), facts.settings.streams[id(value)])
        return NOTHING

    if enums:
        round.define("is_enum", [Register(ANY)], BOOL, is_enum)
    round.define("open_generators", [], NONE, open_generators)


@contextlib.contextmanager
def _room_to_recurse(place: Place) -> Iterator[None]:
    """The front end takes dozens of frames for each call or block that it goes into."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MOST_FRAMES))
    try:
        yield
    except RecursionError:
        raise Obstacle("it is too large, or its calls nest too deeply", place) from None
    finally:
        sys.setrecursionlimit(usual)


def _admitted(facts: Facts, arguments: Mapping[str, Sequence[Any]], place: Place) -> Objects:
    objects = Objects(facts)
    for name, values in arguments.items():
        try:
            for value in values:
                facts.widen(("argument", name), objects.admit(value))
        except Obstacle as obstacle:
            raise Obstacle(f"for the parameter {name}, {obstacle.cause}", place) from None
        objects.twins.update(each for each in values if type(each) is str)  # which are copied
    return objects


def _last_round(
    write: Write, arguments: Mapping[str, Sequence[Any]], facts: Facts, place: Place
) -> Round:
    """Each round assumes the types that those before it found, so the last one is consistent."""
    objects, tuples = _admitted(facts, arguments, place), dict[Hashable, tuple[Any, ...]]()
    stored = facts.stored_expressions
    for _ in range(_MOST_ROUNDS):
        facts.has_grown, round = False, Round(facts, objects, tuples)
        trial = round.define("attempt_trial", [], INT, write)
        obstacle = round.last_obstacle
        _define_hooks(round)
        if facts.stored_expressions != stored:
            return _last_round(
                write, arguments, Facts(facts.settings, facts.stored_expressions), place
            )
        if not facts.has_grown:
            if obstacle and not any(isinstance(each.ops[-1], ops.Return) for each in trial.blocks):
                raise obstacle  # which every trial would meet
            return round
    raise Obstacle("the program is too large to compile", place)


def _told_items(facts: Facts, container: int) -> tuple[int, ...]:
    parts = facts.parts_of(container)
    places = sorted(each for each in parts if isinstance(each, int))
    wanted = [ITEMS] if ITEMS in parts or not places else places
    return tuple(without_site(general(facts.item_type(container, each))) for each in wanted)


def translate(
    function: Any,
    takes_stream: bool,
    arguments: Mapping[str, Sequence[Any]],
    settings: CompileOptions,
    place: Place,
) -> Translation:
    """One translation serves all of the values that are given for each argument."""
    library.load()
    write = functools.partial(_write_trial, function, takes_stream, list(arguments), place)
    with _room_to_recurse(place):
        round = _last_round(write, arguments, Facts(settings), place)
    facts = round.facts
    for procedure in round.procedures:
        tidy(procedure)
        box_scalars(procedure)
        reuse_temporaries(procedure)
        procedure.result = int(procedure.result)
        for each in (*procedure.parameters, *registers_of(procedure.blocks)):
            if isinstance(each.kind, ContainerType):  # whose site is of no use from here on
                each.kind, each.items = int(each.kind), _told_items(facts, each.kind)
    sizes = {kind: facts.size_of(kind) for kind in facts.meanings if not facts.is_symbol(kind)}
    module = Module(round.procedures, sizes)
    marks = tuple(each or place for each in round.marked)
    dead_ends = {at: cause for at, cause in round.refused.items() if at and at not in round.passed}
    places, causes = (place, *round.places), tuple(round.causes)
    explanations = Explanations(places, causes, marks, dead_ends, round.stood_in)
    slots = {name: facts.slot(("argument", name), UNSET) for name in arguments}
    return Translation(
        pickle.dumps(module),
        round.objects.image()._replace(mark_words=len(marks) // MARKS_IN_WORD + 1),
        explanations,
        slots,
        round.objects,
    )
