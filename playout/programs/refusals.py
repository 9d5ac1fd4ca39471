"""Refuse a script that needs an answer or can be read in two ways, with commands that settle it."""

import ast
import contextlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from playout.contract.abilities import Settings
from playout.errors import InputError
from playout.inputs.script import Script
from playout.programs import seeds
from playout.programs.interpreter.sites import Site
from playout.programs.loading import outline
from playout.programs.loading.plan import Cause, Doubt, ScriptPlan
from playout.support import units
from playout.support.shell import command_line

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment


def _choice(cause: str, ways: Iterable[tuple[str, Sequence[str]]]) -> InputError:
    """Each way is what it means, and the words after `playout run`."""
    lines = [f"{meaning}:\n  {command_line(['playout', 'run', *words])}" for meaning, words in ways]
    return InputError("\n".join([cause, *lines]))


def question(script: Script, name: str, line: int) -> InputError:
    return InputError(
        f"{script.reference}, line {line} asks for {name} with input(). "
        f"Give the answer as {name}=..."
    )


def _values_of(doubt: Doubt) -> str:
    """The values that a loop gives its variable, as a sweep, if they are written out."""
    value = getattr(doubt.node, "value", None)
    with contextlib.suppress(ValueError, TypeError):
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "range":
            steps = range(*map(ast.literal_eval, value.args))
            return f"{steps[0]}..{steps[-1]}" + f"..{steps.step}" * (steps.step != 1)
        if isinstance(value, ast.List | ast.Tuple) and outline.is_alone(doubt.node):  # type: ignore[arg-type]
            return ",".join(v if isinstance(v, str) else repr(v) for v in ast.literal_eval(value))
    return "VALUE"


def refuse_doubts(script: Script, trial: str, plan: ScriptPlan) -> None:
    """Refuse the doubts that only a value can settle."""
    for name, doubt in plan.doubts.items():
        if doubt.cause is Cause.INPUT:
            raise question(script, doubt.origin or name, doubt.node.lineno)
    if looped := {d.origin: d for d in plan.doubts.values() if d.cause is Cause.LOOP}:
        lines = units.some(str(doubt.node.lineno) for doubt in looped.values())
        words = [f"{origin}={_values_of(doubt)}" for origin, doubt in looped.items()]
        raise _choice(
            f"{script.reference} calls {trial} in several states, as line {lines} changes "
            f"{units.some(looped)} in a loop.",
            [("Give the values to use", [f"{script.reference}:{trial}", *words])],
        )


def _as_one_trial(experiment: "UserExperiment", words: Sequence[str], is_number: bool) -> list[str]:
    """The command that plays a whole chain as one trial."""
    program, plan = experiment.program, experiment.plan
    assert program.script and plan
    given = {word.partition("=")[0]: word for word in words[1:] if "=" in word}
    if plan.has_loop or not is_number or not program.name.isidentifier() or program.results:
        return [program.script.reference, *(given[n] for n in given if n in program.constants)]
    named = [f"{name}={name}" for name in given if name not in program.constants]
    call = f"{program.name}({', '.join(['rng'] * program.takes_stream + named)})"
    mean = f"sum({call} for _ in range({plan.calls})) / {plan.calls}"
    return [f"{program.script.reference}:{mean}", *words[1:], "-n", "100"]


def chain(
    experiment: "UserExperiment", settings: Settings, names: Iterable[str], is_number: bool = False
) -> InputError:
    script, plan, caller = experiment.program.script, experiment.plan, "Each"
    if script and plan and plan.call_line:
        place = f"{script.reference}, line {plan.call_line}"
        caller = f"{place} calls {experiment.name} again and again, and each"
    cause = (
        f"{caller} call goes on from the state that the last one left, in {units.some(names)}. "
        "Such calls are one chain, and not independent trials."
    )
    ways = [("To start each trial as the first call starts", [*settings.words, "--reset"])]
    if script:
        ways.append(
            (
                "To play the whole chain as one trial",
                _as_one_trial(experiment, settings.words, is_number),
            )
        )
    return _choice(cause, ways)


def unrelated(settings: Settings, sites: list[Site]) -> InputError:
    cause = (
        f"All the random numbers come from unrelated seeds, at {seeds.places(sites)}. Some may fix "
        "a map or a data set, and others only make the script repeatable."
    )
    lines = [str(line) for line in sorted({site.line for site in sites})[-3:]]
    meanings = {"all": "To draw all anew in each trial"}
    meanings |= {line: f"To draw anew only for the seed of line {line}" for line in lines}
    return _choice(cause, [(m, [*settings.words, "--vary-seeds", w]) for w, m in meanings.items()])
