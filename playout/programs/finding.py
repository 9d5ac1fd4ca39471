"""From a function, or the name of a file, to a user's experiment."""

import ast
import contextlib
import dataclasses
import inspect
import os
import re
import secrets
import sys
import traceback
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from playout.contract import shapes
from playout.contract.abilities import START
from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.files import Files
from playout.inputs.script import Script
from playout.programs import history, listing, refusals
from playout.programs.definition import Definition
from playout.programs.experiment import UserExperiment, UserMatch
from playout.programs.interpreter import seats, transport
from playout.programs.interpreter.loading import loader
from playout.programs.interpreter.program import Program, RunToken
from playout.programs.interpreter.replacing import holder_of
from playout.programs.loading import expressions, outline
from playout.programs.loading.expressions import TRIAL, Results
from playout.programs.loading.plan import BEFORE
from playout.programs.parameters import signature
from playout.programs.parameters.values import OWN_DEFAULT, Labelled, OwnDefault
from playout.programs.reach import syntax
from playout.programs.reach.code import UserCode
from playout.programs.reach.fingerprint import digest

_EMPTY = inspect.Parameter.empty
_UNSEEDED = (
    "{} draws random numbers while it loads, and those are the same in every trial. To have them "
    "vary, draw them inside {}, or play the whole script."
)


def here(program: Program) -> Program:
    places = tuple(os.path.abspath(place) for place in sys.path)
    request = RunToken(secrets.token_hex())
    return dataclasses.replace(program, folder=os.getcwd(), import_path=places, request=request)


def _without_own_default(parameter: Parameter) -> Parameter:
    """An edited assignment has no value of its own to fall back on."""
    is_own = isinstance(parameter.default, OwnDefault)
    return dataclasses.replace(parameter, default=None) if is_own else parameter


def constant(name: str, script: Script, namespace: dict[str, Any]) -> Parameter:
    """One that is written out has that as its default. Any other must be given in every cell."""
    module, _, own = name.rpartition(".")
    tree = (script.siblings[module] if module else script.source).tree()
    if (default := outline.literal(tree, own, _EMPTY)) is not _EMPTY:
        return _without_own_default(signature.parameter_for(name, default, _EMPTY, namespace))
    if asked := outline.asked_type(tree, own):
        return signature.parameter_for(name, _EMPTY, asked, namespace)
    like = signature.parameter_for(name, namespace.get(name, _EMPTY), _EMPTY, namespace)
    return dataclasses.replace(like, default=None)


def constants_of_siblings(script: Script) -> set[str]:
    """The constants of the user's other files, each as `engine.SIZE`."""
    names = set()
    for module, source in script.siblings.items():
        with contextlib.suppress(SyntaxError):
            names |= {f"{module}.{name}" for name in outline.constants(source.tree())}
    return names


def code_of_source(script: Script, name: str) -> UserCode:
    """The identity of a script by its whole text, and that of the files that it imports."""
    code = UserCode.of_source(name, script.source.path, script.source.text)
    if script.package:
        texts = [syntax.canonical(each.tree()) for each in script.siblings.values()]
        code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *texts]))
    return dataclasses.replace(code, named=script.reference)


def _running_line(path: Path) -> int:
    """The line of a file from which this call comes, if any."""
    stack = traceback.walk_stack(sys._getframe())
    return next((n for frame, n in stack if Path(frame.f_code.co_filename).resolve() == path), 0)


def _check_results(script: Script, function: ast.FunctionDef, results: Results) -> None:
    own = outline.own_names(function)
    for _, text in results:
        for name in sorted({*expressions.unknown_names(text, script.source.tree())} - own):
            raise unknown(f"variable in {script.reference}:", name, sorted(own))


def _program_for(script: Script, trial: str, results: Results, given: Collection[str]) -> Program:
    """`trial` is a function's name, or an expression whose unknown names are its parameters."""
    tree, line = script.source.tree(), _running_line(Path(script.source.path))
    program = Program(trial, script, results=results, running_line=line)
    is_name = trial.isidentifier()
    if is_name and not outline.may_define(tree, trial):
        error = unknown(f"function in {script.reference}:", trial, sorted(outline.code_names(tree)))
        raise listing.with_advice(error, script, trial)
    if is_name and results and not outline.definition(program.plan(()).tree, trial):
        raise InputError(f"--results needs the `def` of {trial}. Name the file that holds it.")
    if is_name:
        return program
    if re.fullmatch(r"\w+\.\w+", trial) and outline.has_method(tree, *trial.split(".")):
        error = InputError(
            f"{trial} is a method. Name an expression that makes the object and calls it."
        )
        raise listing.with_advice(error, script, trial)
    arguments = expressions.unknown_names(trial, tree)
    for name in (each for each in arguments if each not in (*given, "rng")):
        raise InputError(
            f"{script.reference} does not define {name}. Give it a value, as {name}=..."
        )
    return dataclasses.replace(program, arguments=tuple(arguments))


def in_file(
    script: Script, trial: str, results: Results, given: Collection[str], files: Files
) -> UserExperiment:
    tree, path = script.source.tree(), Path(script.source.path)
    program = _program_for(script, trial, results, given)
    plan, name = program.plan(()), program.function_name
    node, nameable = (
        outline.definition(plan.tree, name),
        plan.constants | constants_of_siblings(script),
    )
    arguments = outline.arguments(node) if node else []
    if node and results:
        _check_results(script, node, results)
    constants = [n for n in given if n in nameable and n not in arguments]
    program = dataclasses.replace(program, constants=tuple(constants))
    # The first load takes the script's own values, where it has any.
    unanswered = {n: kind(1) for n in constants if (kind := outline.asked_type(tree, n))}
    plan = program.plan(constants) if constants else plan
    refusals.refuse_doubts(script, trial, plan)
    key = "script", script.source.path, trial, results, *unanswered
    module, drew_unseeded = files.once(key, lambda: loader(program, unanswered)(unanswered))
    files.once(("module", path), lambda: module)  # for parameters that name this file
    if not callable(function := getattr(module, name, None)):
        error = InputError(f"{trial} is no function of {script.reference}.")
        raise listing.with_advice(error, script)

    code = dataclasses.replace(
        UserCode.of(function), name=trial, named=f"{script.reference}:{trial}"
    )
    if before := getattr(module, BEFORE, None):
        whole = digest([code.fingerprint, before])
        code = dataclasses.replace(code, fingerprint=whole, aliases=(code.fingerprint,))
    if constants or outline.makes_sets(tree):  # then one load's values do not tell all
        text = code_of_source(script, trial).fingerprint
        text = digest([text, trial, results]) if name == TRIAL else text
        whole = text if outline.makes_sets(tree) else digest([code.fingerprint, text])
        code = dataclasses.replace(
            code, fingerprint=whole, aliases=() if constants else (code.fingerprint,)
        )
    modules = script.modules(module)
    others = [name for name in given if name not in constants]
    functions = _replaceable(function, others, vars(module), modules)
    program = dataclasses.replace(program, replaced=tuple(each.name for each in functions))
    extra = [*(constant(each, script, vars(module)) for each in constants), *functions]
    found = _experiment(function, program, code, given, extra, nameable)
    defaults = outline.defaults(node) if node and constants else {}
    derived = [name for name, default in defaults.items() if outline.free_names(default)]
    found.parameters = [  # such a default follows the constants, so each load works it out
        dataclasses.replace(each, default=OWN_DEFAULT) if each.name in derived else each
        for each in found.parameters
    ]
    for module_name, each in modules.items():
        found.loaded |= transport.defined_in(vars(each), module_name)
    found.modules, found.plan = modules, plan
    if drew_unseeded:
        found.warnings.append(_UNSEEDED.format(script.reference, trial))
    return found


def of_function(
    function: Any, results: Results, given: Collection[str], files: Files
) -> UserExperiment:
    """A function as it stands now: its helpers may have been defined after it, or again."""
    definition = function if isinstance(function, Definition) else Definition(function)
    plain = inspect.unwrap(definition.py_func)
    name, namespace, path = plain.__name__, plain.__globals__, Path(plain.__code__.co_filename)
    arguments = inspect.signature(plain).parameters
    constants = [
        n for n in given if n in namespace and not callable(namespace[n]) and n not in arguments
    ]
    is_in_file = plain.__qualname__ == name and namespace.get("__file__") and path.is_file()
    if results and not is_in_file:
        raise InputError(f"--results needs a file that holds {name}. Return those values instead.")
    if (constants or results or any("." in each for each in given)) and is_in_file:
        found = in_file(Script.read(path), name, results, given, files)
        assert found.program.script
        module = found.modules[module_name := found.program.script.module_name]
        same = {n: v for n, v in namespace.items() if n == "__name__" or hasattr(module, n)}
        found.loaded |= transport.defined_in(same, module_name)
        return found
    code = UserCode.of(definition)
    derived = history.derivations(plain, constants) if constants else history.Derivations()
    if derived.text:
        code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *derived]))
    extra = [
        _without_own_default(signature.parameter_for(n, namespace[n], _EMPTY, namespace))
        for n in constants
    ]
    functions = _replaceable(definition, given, namespace, {})
    replaced = tuple(each.name for each in functions)
    holders = {head: namespace[head] for head in (each.partition(".")[0] for each in replaced)}
    packed = transport.pack_function(definition.py_func, code, {**derived.values, **holders})
    program = Program(
        name, packed=packed, derivations=derived.text, constants=tuple(constants), replaced=replaced
    )
    return _experiment(definition, program, code, given, [*extra, *functions], ())


def _replaceable(
    trial: Any, names: Iterable[str], namespace: dict[str, Any], modules: Mapping[str, Any]
) -> list[Parameter]:
    """Make a parameter of each name that is a function of the user's, for another to replace."""
    definition = trial if isinstance(trial, Definition) else Definition(trial)
    own = [*inspect.signature(definition.py_func).parameters]
    own += seats.PARAMETERS * definition.is_match
    holders = {name: holder_of(name, namespace, modules) for name in names if name not in own}
    return [
        signature.parameter_for(name, holder.function, _EMPTY, namespace)
        for name, holder in holders.items()
        if holder
    ]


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
    found = kind(here(program), code, [*parameters, *constants], definition.check, others)
    found.description = (inspect.getdoc(plain) or "").partition("\n")[0]
    return found
