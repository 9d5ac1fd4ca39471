"""From a function, or the name of a file, to a user's experiment."""

import ast
import contextlib
import dataclasses
import functools
import inspect
import os
import secrets
import sys
import traceback
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from playout.contract import shapes
from playout.contract.abilities import START
from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.files import Files
from playout.inputs.script import Script
from playout.programs import history
from playout.programs.definition import Definition
from playout.programs.experiment import UserExperiment, UserMatch
from playout.programs.interpreter import seats, transport
from playout.programs.interpreter.loading import load
from playout.programs.interpreter.program import Program, RunToken
from playout.programs.loading import outline
from playout.programs.loading.plan import BEFORE, Cause, Doubt, ScriptPlan
from playout.programs.parameters import signature
from playout.programs.parameters.values import OWN_DEFAULT, Labelled, OwnDefault
from playout.programs.reach.code import UserCode
from playout.programs.reach.fingerprint import digest
from playout.support import units
from playout.support.blame import short_path
from playout.support.shell import command_line

_EMPTY = inspect.Parameter.empty
_UNSEEDED = (
    "{} draws random numbers while it loads, and those are the same in every trial. To have them "
    "vary, draw them inside {}, or play the whole script with --results."
)


def _here(program: Program) -> Program:
    places = tuple(os.path.abspath(place) for place in sys.path)
    request = RunToken(secrets.token_hex())
    return dataclasses.replace(program, folder=os.getcwd(), import_path=places, request=request)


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


def _question(script: Script, name: str, line: int) -> InputError:
    return InputError(
        f"{short_path(script.source.path)}, line {line} asks for {name} with input(). "
        f"Give the answer as {name}=..."
    )


def _values_of(doubt: Doubt) -> str:
    """Those that a loop gives its variable, as a sweep, if they are written out."""
    value = getattr(doubt.node, "value", None)
    with contextlib.suppress(ValueError, TypeError):
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "range":
            steps = range(*map(ast.literal_eval, value.args))
            return f"{steps[0]}..{steps[-1]}" + f"..{steps.step}" * (steps.step != 1)
        if isinstance(value, ast.List | ast.Tuple) and outline.is_alone(doubt.node):  # type: ignore[arg-type]
            return ",".join(v if isinstance(v, str) else repr(v) for v in ast.literal_eval(value))
    return "VALUE"


def _refuse_doubts(program: Program, plan: ScriptPlan) -> None:
    """Those that only a value can settle."""
    assert program.script
    file = short_path(program.script.source.path)
    for name, doubt in plan.doubts.items():
        if doubt.cause is Cause.INPUT:
            raise _question(program.script, doubt.origin or name, doubt.node.lineno)
    if looped := {d.origin: d for d in plan.doubts.values() if d.cause is Cause.LOOP}:
        lines = units.some(str(doubt.node.lineno) for doubt in looped.values())
        words = [f"{origin}={_values_of(doubt)}" for origin, doubt in looped.items()]
        command = command_line(["playout", "run", f"{file}:{program.name}", *words])
        raise InputError(
            f"{file} calls {program.name} in several states, as line {lines} changes "
            f"{units.some(looped)} in a loop. Give the values to use:\n  {command}"
        )


def whole_script(path: Path, results: Sequence[str], given: Collection[str]) -> UserExperiment:
    script = Script.read(path)
    tree = script.source.tree()
    for name in results:
        if name not in (variables := outline.variables(tree)):
            raise unknown(f"variable in {short_path(str(path))}:", name, sorted(variables))
    constants = [name for name in given if name in outline.constants(tree)]
    program = Program(path.name, script, results=tuple(results), constants=tuple(constants))
    for name in sorted(outline.unconditional(tree) - set(constants)):
        if outline.asked_type(tree, name):
            raise _question(script, name, outline.assignments(tree, name)[0].lineno)
    code = UserCode.of_source(path.name, path, script.source.text)
    code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *results]))
    parameters = [_constant(name, script, {}) for name in constants]
    return UserExperiment(_here(program), code, parameters, others=outline.constants(tree))


def _running_line(path: Path) -> int:
    """The line of a file from which this call comes, if any."""
    stack = traceback.walk_stack(sys._getframe())
    return next((n for frame, n in stack if Path(frame.f_code.co_filename).resolve() == path), 0)


def in_file(path: Path, name: str, given: Collection[str], files: Files) -> UserExperiment:
    if "." in name:
        raise InputError(f"{name} is a method. Name a function that makes the object and calls it.")
    script = Script.read(path)
    tree = script.source.tree()
    program = Program(name, script, running_line=_running_line(path.resolve()))
    plan = program.plan(())
    node, nameable = outline.definition(plan.tree, name), plan.constants
    arguments = outline.arguments(node) if node else []
    constants = [n for n in given if n in nameable and n not in arguments]
    program = dataclasses.replace(program, constants=tuple(constants))
    # The first load takes the script's own values, where it has any.
    unanswered = {n: kind(1) for n in constants if (kind := outline.asked_type(tree, n))}
    plan = program.plan(constants) if constants else plan
    _refuse_doubts(program, plan)
    key = "script", script.source.path, name, *unanswered
    module, drew_unseeded = files.once(key, functools.partial(load, program, unanswered))
    files.once(("module", path.resolve()), lambda: module)  # for parameters that name this file
    if not callable(function := getattr(module, name, None)):
        own = [
            n for n, f in vars(module).items() if getattr(f, "__module__", "") == module.__name__
        ]
        raise unknown(f"function in {short_path(str(path))}:", name, own)

    code = UserCode.of(function)
    if before := getattr(module, BEFORE, None):
        whole = digest([code.fingerprint, before])
        code = dataclasses.replace(code, fingerprint=whole, aliases=(code.fingerprint,))
    if constants or outline.makes_sets(tree):  # then one load's values do not tell all
        text = UserCode.of_source(name, path, script.source.text).fingerprint
        whole = text if outline.makes_sets(tree) else digest([code.fingerprint, text])
        code = dataclasses.replace(
            code, fingerprint=whole, aliases=() if constants else (code.fingerprint,)
        )
    extra = [_constant(each, script, vars(module)) for each in constants]
    found = _experiment(function, program, code, given, extra, nameable)
    defaults = outline.defaults(node) if node and constants else {}
    derived = [name for name, default in defaults.items() if outline.free_names(default)]
    found.parameters = [  # such a default follows the constants, so each load works it out
        dataclasses.replace(each, default=OWN_DEFAULT) if each.name in derived else each
        for each in found.parameters
    ]
    for module_name, each in ({script.module_name: module} | script.imported(module)).items():
        found.loaded |= transport.defined_in(vars(each), module_name)
    found.modules = [module, *script.imported(module).values()]
    found.has_prelude = BEFORE in outline.code_names(plan.tree)
    found.call_line, found.doubts = plan.call_line, plan.doubts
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
        found = in_file(path, name, given, files)
        assert found.program.script
        same = {
            n: v for n, v in namespace.items() if n == "__name__" or hasattr(found.modules[0], n)
        }
        found.loaded |= transport.defined_in(same, found.program.script.module_name)
        return found
    code = UserCode.of(definition)
    derived = history.derivations(plain, constants) if constants else history.Derivations()
    if derived.text:
        code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *derived]))
    extra = [
        _without_own_default(signature.parameter_for(n, namespace[n], _EMPTY, namespace))
        for n in constants
    ]
    packed = transport.pack_function(definition.py_func, code, derived.values)
    program = Program(name, packed=packed, derivations=derived.text, constants=tuple(constants))
    return _experiment(definition, program, code, given, extra, ())


def _without_secret(parameter: Parameter) -> Parameter:
    """The name of a function or of a member tells nothing, and any other value may."""
    is_named = parameter.default is None or isinstance(parameter.default, Labelled)
    return parameter if is_named else dataclasses.replace(parameter, default=OWN_DEFAULT)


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
    unwritten = history.unwritten_defaults(plain)
    parameters = [_without_secret(p) if p.name in unwritten else p for p in parameters]
    kind = UserMatch if definition.is_match else UserExperiment
    found = kind(_here(program), code, [*parameters, *constants], definition.check, others)
    found.description = (inspect.getdoc(plain) or "").partition("\n")[0]
    return found
