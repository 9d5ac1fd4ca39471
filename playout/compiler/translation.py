"""Translate a trial's function, with all that it reaches, into routines and an image."""

import contextlib
import functools
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from playout.compiler import classes, kinds, library
from playout.compiler.facts import CompileOptions, Facts
from playout.compiler.image import UNSET, Image, Objects
from playout.compiler.kinds import ANY, BOOL, INT
from playout.compiler.library import hooks
from playout.compiler.reasons import Obstacle, Place
from playout.compiler.runtime import results, streams, tables
from playout.compiler.translator import (  # noqa: F401  # each registers what it translates
    attributes,
    calls,
    forms,
    generators,
    iterators,
    reflection,
    statements,
)
from playout.compiler.translator.frame import Frame
from playout.compiler.translator.round import Round
from playout.compiler.translator.values import NOTHING, Constant, Held, Value
from playout.compiler.translator.writer import CodeWriter

_MOST_ROUNDS, _MOST_FRAMES = 200, 10_000
_NOTHING_RETURNED = kinds.UNSET


class Translation(NamedTuple):
    """Plain data, apart from `objects`, which gives the words of the arguments."""

    source: str
    image: Image
    places: list[Place]  # by their numbers in the source, from 1
    slots: dict[str, int]  # of the arguments
    objects: Objects


def _frame(out: CodeWriter, name: str) -> Frame:
    return Frame(out, out.facts.function(hooks.root), name, lambda value: None)


def _store(frame: Frame, result: Held) -> None:
    out = frame.out

    def store_fields(record: Held) -> Value:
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
) -> None:
    frame, facts = _frame(out, "trial"), out.facts
    out.at(place)
    stream = [out.call(streams.main_stream, kind=kinds.RNG)] if takes_stream else []
    keywords = {
        name: out.from_word(
            f"h[{facts.slot(('argument', name), UNSET)}]", facts.type_of(("argument", name))
        )
        for name in names
    }
    try:
        _store(frame, out.settle(calls.call(frame, Constant(function), stream, keywords)))
    except Obstacle as obstacle:
        out.refuse(obstacle.cause)


def _define_hooks(round: Round) -> None:
    """Replace those of the runtime's hooks that the program's objects need."""
    facts = round.facts

    def delegate(function: Any, result: int, out: CodeWriter, arguments: list[Held]) -> None:
        answer = calls.call(_frame(out, function.__name__), Constant(function), arguments)
        out.line(f"return {out.converted(answer, result)}")

    has_compared = any(kind >= kinds.FIRST_COMPARED for kind in facts.made)
    has_ordered = any(
        facts.class_of(k) and facts.member(k, "__lt__")[1] is not classes.ABSENT for k in facts.made
    )
    has_tables = any(kinds.DICT <= kind <= kinds.ITEMS for kind in facts.made)
    for function, count, result, is_needed in (
        (hooks.objects_equal, 2, BOOL, has_compared),
        (hooks.object_hash, 1, INT, has_compared and has_tables),
        (hooks.object_less, 2, BOOL, has_ordered),
        (hooks.tables_equal, 2, BOOL, has_tables),
    ):
        if is_needed:
            round.define(
                function.__name__,
                [ANY] * count,
                result,
                functools.partial(delegate, function, result),
            )
    if has_tables:
        round.define(
            "ready_table",
            [ANY],
            _NOTHING_RETURNED,
            lambda out, table: out.call(tables.rehash, *table),
        )
    if enums := [kind for kind in facts.made if facts.is_enum(kind)]:
        round.define(
            "is_enum",
            [ANY],
            BOOL,
            lambda out, word: out.line(f"return {out.is_among(word[0], enums)}"),
        )

    def open_generators(out: CodeWriter, _: object) -> None:
        for value, _ in list(round.objects.records.values()):
            if id(value) in facts.settings.streams:
                out.call(streams.open_generator, Constant(value), facts.settings.streams[id(value)])

    round.define("open_generators", [], _NOTHING_RETURNED, open_generators)


@contextlib.contextmanager
def _room_to_recurse(place: Place) -> Iterator[None]:
    """The translator takes dozens of frames for each call or block that it goes into."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MOST_FRAMES))
    try:
        yield
    except RecursionError:
        raise Obstacle("it is too large, or its calls nest too deeply", place) from None
    finally:
        sys.setrecursionlimit(usual)


def translate(
    function: Any,
    takes_stream: bool,
    arguments: Mapping[str, Sequence[Any]],
    settings: CompileOptions,
    place: Place,
) -> Translation:
    """One translation serves all of the values that are given for each argument.

    Each round assumes the types that the rounds before it found, so the last one is consistent.
    """
    library.load()
    facts = Facts(settings)
    objects, tuples = Objects(facts), dict[Hashable, tuple[Any, ...]]()
    try:
        for name, values in arguments.items():
            for value in values:
                facts.widen(("argument", name), objects.admit(value))
    except Obstacle as obstacle:
        raise Obstacle(f"for the parameter {name}, {obstacle.cause}", place) from None
    write = functools.partial(_write_trial, function, takes_stream, list(arguments), place)
    for _ in range(_MOST_ROUNDS):
        facts.has_grown, round = False, Round(facts, objects, tuples)
        with _room_to_recurse(place):
            round.define("attempt_trial", [], INT, write)
            _define_hooks(round)
        if not facts.has_grown:
            break
    else:
        raise Obstacle("the program is too large to compile", place)
    if round.obstacles:
        raise round.obstacles[0]
    slots = {name: facts.slot(("argument", name), UNSET) for name in arguments}
    return Translation(
        "\n\n".join(round.routines) + "\n", objects.image(), list(round.places), slots, objects
    )
