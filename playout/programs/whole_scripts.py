"""A whole script as an experiment. Its results are what it prints, or the expressions given."""

import dataclasses
import inspect
from collections.abc import Collection

from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.script import Script
from playout.programs import finding, listing, refusals
from playout.programs.experiment import UserExperiment
from playout.programs.interpreter.program import Program
from playout.programs.loading import expressions, options, outline
from playout.programs.loading.expressions import Results
from playout.programs.parameters import signature
from playout.programs.reach.fingerprint import digest


def _parameter(option: options.Option) -> Parameter:
    default = inspect.Parameter.empty if option.default is None else option.default
    return signature.parameter_for(option.name, default, option.kind, {})


def _check_results(script: Script, results: Results) -> None:
    tree = script.source.tree()
    for _, text in results:
        for name in expressions.unknown_names(text, tree):
            error = unknown(
                f"variable in {script.reference}:", name, sorted(outline.variables(tree))
            )
            raise listing.with_advice(error, script)


def whole_script(script: Script, results: Results, given: Collection[str]) -> UserExperiment:
    tree, name = script.source.tree(), script.file_name
    _check_results(script, results)
    outside = {each.name: each for each in options.options_of(options.parser_of(script))}
    for each in (options.ARGV, options.ANSWERS):
        outside.setdefault(each, options.Option(each, "", None, str, False, False))
    nameable = outline.constants(tree) | finding.constants_of_siblings(script)
    taken = [
        outside[n]
        for n in given
        if n in outside and (outside[n].flag or n not in nameable or outside[n].is_required)
    ]
    constants = [n for n in given if n in nameable and n not in (each.name for each in taken)]
    parsed = tuple(
        o for o in outside.values() if o in taken and o.name not in (options.ARGV, options.ANSWERS)
    )
    program = Program(
        name,
        script,
        is_whole=True,
        results=results,
        constants=tuple(constants),
        options=parsed,
        outside=tuple(each.name for each in taken),
    )

    if not results and not program.lines:
        error = InputError(
            f"{script.reference} prints no number that could vary, so it has no result."
        )
        raise listing.with_advice(error, script, kind="printed")
    if options.ANSWERS not in given:
        for each in sorted(outline.unconditional(tree) - set(constants)):
            if outline.asked_type(tree, each):
                raise refusals.question(script, each, outline.assignments(tree, each)[0].lineno)
    missing = [each.name for each in outside.values() if each.is_required and each not in taken]
    if missing and options.ARGV not in given:
        raise InputError(f"{script.reference} needs its option {missing[0]}. Give {missing[0]}=...")

    code = finding.code_of_source(script, name)
    texts = [name if name == text else f"{name}={text}" for name, text in results]
    code = dataclasses.replace(code, fingerprint=digest([code.fingerprint, *texts]))
    parameters = [
        *(finding.constant(each, script, {}) for each in constants),
        *map(_parameter, taken),
    ]
    others = nameable | outside.keys() - {options.ARGV, options.ANSWERS}
    return UserExperiment(finding.here(program), code, parameters, others=others)
