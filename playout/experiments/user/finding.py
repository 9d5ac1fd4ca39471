"""From a function, or the name of a file, to a user's experiment."""

import dataclasses
import functools
import inspect
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from playout.errors import InputError, unknown
from playout.experiments.abilities import START
from playout.experiments.inputs.files import Files
from playout.experiments.inputs.parameters import Parameter
from playout.experiments.inputs.script import Script
from playout.experiments.user import outline, shapes
from playout.experiments.user.child import seats, transport
from playout.experiments.user.child.program import Program
from playout.experiments.user.code import UserCode
from playout.experiments.user.definition import Definition
from playout.experiments.user.experiment import UserExperiment, UserMatch
from playout.experiments.user.loading import load
from playout.experiments.user.parameters import signature
from playout.experiments.user.parameters.values import OWN_DEFAULT, OwnDefault
from playout.experiments.user.reach.fingerprint import digest
from playout.support.blame import short_path

_EMPTY = inspect.Parameter.empty
_UNSEEDED = (
    "{} draws random numbers while it loads, and those are the same in every trial. To have them "
    "vary, draw them inside {}, or play the whole script with --results."
)
_NO_SOURCE = (
    "No file holds {}, so only {} itself is set in each cell. What was worked out from it before "
    "keeps its value."
)


def _here(program: Program) -> Program:
    places = tuple(os.path.abspath(place) for place in sys.path)
    return dataclasses.replace(program, folder=os.getcwd(), import_path=places)


def _without_own_default(parameter: Parameter) -> Parameter:
    """An edited assignment has no value of its own to fall back on."""
    is_own = isinstance(parameter.default, OwnDefault)
    return dataclasses.replace(parameter, default=None) if is_own else parameter


def _constant(name: str, script: Script, namespace: dict[str, Any]) -> Parameter:
    """One that is written out has that as its default. Any other must be given in every cell."""
    tree = script.source.tree()
    if (default := outline.literal(tree, name, _EMPTY)) is not _EMPTY:
        return _without_own_default(signature.parameter_for(name, default, _EMPTY, namespace))
    if asked := outline.asked_type(tree, name):
        return signature.parameter_for(name, _EMPTY, asked, namespace)
    like = signature.parameter_for(name, namespace.get(name, _EMPTY), _EMPTY, namespace)
    return dataclasses.replace(like, default=None)


def _refuse_questions(script: Script, program: Program, needed: Collection[str]) -> None:
    tree = program.tree(program.constants)
    for name in sorted(outline.constants(tree) & set(needed)):
        if outline.asked_type(tree, name):
            line = outline.assignments(tree, name)[0].lineno
            raise InputError(
                f"{short_path(script.source.path)}, line {line} asks for {name} with input(). "
                f"Give the answer as {name}=..."
            )


def whole_script(path: Path, results: Sequence[str], given: Collection[str]) -> UserExperiment:
    script = Script.read(path)
    tree = script.source.tree()
    for name in results:
        if name not in (variables := outline.variables(tree)):
            raise unknown(f"variable in {short_path(str(path))}:", name, sorted(variables))
    constants = [name for name in given if name in outline.constants(tree)]
    program = Program(path.name, script, results=tuple(results), constants=tuple(constants))
    _refuse_questions(script, program, outline.unconditional(tree))
    code = UserCode.of_source(path.name, path, script.source.text)
    code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *results]))
    parameters = [_constant(name, script, {}) for name in constants]
    return UserExperiment(_here(program), code, parameters, others=outline.constants(tree))


def in_file(
    path: Path, name: str, given: Collection[str], files: Files, *, is_running: bool = False
) -> UserExperiment:
    """`is_running` says that the file itself asks for this run, so its driver is left out."""
    if "." in name:
        raise InputError(f"{name} is a method. Name a function that makes the object and calls it.")
    script = Script.read(path)
    tree = script.source.tree()
    node = outline.definition(tree, name)
    arguments = outline.arguments(node) if node else []
    constants = [n for n in given if n in outline.constants(tree) and n not in arguments]
    has_driver = is_running or bool(node and not outline.may_take_stream(node, given))
    program = Program(name, script, constants=tuple(constants), has_driver=has_driver)
    _refuse_questions(script, program, outline.needed_by(tree, name))
    unanswered = {n: kind(1) for n in constants if (kind := outline.asked_type(tree, n))}
    key = "script", script.source.path, has_driver and name, *unanswered
    module, drew_unseeded = files.once(key, functools.partial(load, program, unanswered))
    files.once(("module", path.resolve()), lambda: module)  # for parameters that name this file
    if not callable(function := getattr(module, name, None)):
        own = [
            n for n, f in vars(module).items() if getattr(f, "__module__", "") == module.__name__
        ]
        raise unknown(f"function in {short_path(str(path))}:", name, own)

    code = UserCode.of(function)
    if constants or outline.makes_sets(tree):  # then one load's values do not tell all
        text = UserCode.of_source(name, path, script.source.text).fingerprint
        whole = text if outline.makes_sets(tree) else digest([code.fingerprint, text])
        code = dataclasses.replace(
            code, fingerprint=whole, aliases=() if constants else (code.fingerprint,)
        )
    extra = [_constant(each, script, vars(module)) for each in constants]
    found = _experiment(function, program, code, given, extra, outline.constants(tree))
    derived = outline.derived_defaults(node) if node and constants else ()
    found.parameters = [  # such a default follows the constants, so each load works it out
        dataclasses.replace(each, default=OWN_DEFAULT) if each.name in derived else each
        for each in found.parameters
    ]
    found.modules = {script.module_name: module} | script.imported(module)
    if drew_unseeded:
        found.warnings.append(_UNSEEDED.format(short_path(str(path)), name))
    return found


def of_function(function: Any, given: Collection[str], files: Files) -> UserExperiment:
    """A function as it stands now: its helpers may have been defined after it, or again."""
    definition = function if isinstance(function, Definition) else Definition(function)
    plain = inspect.unwrap(definition.py_func)
    name, namespace, path = plain.__name__, plain.__globals__, Path(plain.__code__.co_filename)
    arguments = inspect.signature(plain).parameters
    constants = [
        n for n in given if n in namespace and not callable(namespace[n]) and n not in arguments
    ]
    is_in_file = plain.__qualname__ == name and namespace.get("__file__") and path.is_file()
    if constants and is_in_file:
        return in_file(path, name, given, files, is_running=True)
    code = UserCode.of(definition)
    extra = [
        _without_own_default(signature.parameter_for(n, namespace[n], _EMPTY, namespace))
        for n in constants
    ]
    found = _experiment(
        definition, Program(name, constants=tuple(constants)), code, given, extra, ()
    )
    found.warnings += [_NO_SOURCE.format(name, each) for each in constants]
    return found


def _seat_parameters(function: Any) -> list[Parameter]:
    """`player`, `opponent` and `start` in place of the seats, and then the game's own."""
    plain = inspect.unwrap(function)
    own = signature.parameters_of(function, ())
    if len(own) < 2 or {each.name for each in own[2:]} & set(seats.PARAMETERS):
        raise InputError(
            f"A match takes (rng, first, second, ...), and no player, opponent or start. "
            f"{plain.__name__} takes {inspect.signature(plain)}."
        )
    hints, arguments = signature.hints_of(plain, plain), inspect.signature(plain).parameters
    bots = [
        signature.parameter_for(
            name, arguments[seat.name].default, hints.get(seat.name, _EMPTY), plain.__globals__
        )
        for name, seat in zip(seats.PARAMETERS, own[:2], strict=False)
    ]
    return [*bots, START, *own[2:]]


def _experiment(
    function: Any,
    program: Program,
    code: UserCode,
    given: Collection[str],
    constants: list[Parameter],
    others: Collection[str],
) -> UserExperiment:
    definition = function if isinstance(function, Definition) else Definition(function)
    function = definition.py_func
    plain = inspect.unwrap(function)
    takes_stream = signature.takes_stream(function, given)
    if definition.is_match:
        parameters, declared = _seat_parameters(function), seats.SHAPE
    else:
        parameters = signature.parameters_of(function, given)
        returned = signature.hints_of(plain, plain).get("return")
        declared = shapes.declared(returned, lambda owner: signature.hints_of(owner, plain))
    program = dataclasses.replace(
        program, takes_stream=takes_stream, declared=declared, is_match=definition.is_match
    )
    if program.script is None:
        program = dataclasses.replace(program, packed=transport.pack_function(function, code))
    kind = UserMatch if definition.is_match else UserExperiment
    found = kind(_here(program), code, [*parameters, *constants], definition.check, others)
    found.description = (inspect.getdoc(plain) or "").partition("\n")[0]
    return found
