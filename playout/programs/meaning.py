"""Settle what a user's script means before any work starts, or refuse it with the choices."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import playout
from playout.compiler.backend import cache
from playout.compiler.reasons import Place
from playout.contract.abilities import ScriptReading, Settings
from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.programs import seeds
from playout.programs.compiled import modes
from playout.programs.interpreter.pool import NEVER, interpret, patience
from playout.programs.interpreter.program import Examination, Findings, Order, Seeding
from playout.programs.loading.plan import Cause
from playout.support import units
from playout.support.blame import short_path
from playout.support.shell import command_line

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_CELLS = 8
_LONGEST_SECONDS = 5.0  # for code in which nothing speaks of seeds or of a chain
_SPEAKS_OF_SEEDS = re.compile(r"seed|Random|default_rng|random_state", re.IGNORECASE)


class Meaning(NamedTuple):
    reading: ScriptReading
    notice: str  # of the seeds, if trials have any
    seeded: Place | None  # where the first is given
    findings: Findings


def choice(cause: str, settings: Settings, ways: Iterable[tuple[Sequence[str], str]]) -> InputError:
    """A refusal, with the further words and the meaning of each command that would be taken."""
    lines = [cause]
    for words, meaning in ways:
        lines += [f"{meaning}:", f"  {command_line(['playout', 'run', *settings.words, *words])}"]
    return InputError("\n".join(lines))


def _chain(experiment: "UserExperiment", settings: Settings, names: Iterable[str]) -> InputError:
    assert experiment.code
    file, line = short_path(experiment.code.filename), experiment.call_line
    caller = (
        f"{file}, line {line} calls {experiment.name} again and again, and each" if line else "Each"
    )
    cause = (
        f"{caller} call goes on from the state that the last one left, in {units.some(names)}. "
        "Such calls are one chain, and not independent trials."
    )
    return choice(cause, settings, [(["--reset"], "To start each trial as the first call starts")])


def _unrelated(settings: Settings, sites: list[Any]) -> InputError:
    cause = (
        f"All the random numbers come from unrelated seeds, at {seeds.places(sites)}. Some may fix "
        "a map or a data set, and others only make the script repeatable."
    )
    ways = [(["--vary-seeds", "all"], "To draw all anew in each trial")]
    for line in sorted({site.line for site in sites})[-3:]:
        ways.append((["--vary-seeds", str(line)], f"To draw anew only for the seed of line {line}"))
    return choice(cause, settings, ways)


def _asked(experiment: "UserExperiment", order: Examination) -> Any:
    """The child's answer, or None if a trial is slow or crashes."""
    program = experiment.program
    interpret(program, Order(order.values, 0, ()), NEVER)  # loading takes what it takes
    text = program.script.source.text if program.script else program.packed.decode("latin-1")
    must_know = order.is_looped if order.vary_seeds else _SPEAKS_OF_SEEDS.search(text)
    with patience(None if must_know else _LONGEST_SECONDS) as stop:
        return interpret(program, order, stop)
    return None


def _examined(experiment: "UserExperiment", cells: Sequence[Cell], settings: Settings) -> Meaning:
    reading, seedings = settings.reading, list[Seeding]()
    for cell in cells:
        if not (seeding := _asked(experiment, Examination(experiment.packed(cell)))):
            break
        seedings.append(seeding)
    try:
        decision = seeds.decide(seedings, cells[: len(seedings)] or cells, reading.vary_seeds)
    except seeds.Unrelated as unrelated:
        raise _unrelated(settings, unrelated.sites) from None

    is_looped = bool(experiment.call_line) and not reading.reset
    looks = not (reading.reset or experiment.program.results)
    found = Findings([], [], ["numpy"])
    for cell in cells[: len(seedings)] or cells[:is_looped]:
        order = Examination(experiment.packed(cell), decision.vary_seeds, is_looped, looks)
        if not (more := _asked(experiment, order)):
            break
        if more.carried:
            raise _chain(experiment, settings, more.carried)
        found = Findings(*(sorted({*old, *new}) for old, new in zip(found, more, strict=True)))
    sites = (site for each in seedings for trial in each.trials for site, _ in trial)
    place = next((Place(site.filename, site.line) for site in sites), None)
    return Meaning(reading._replace(vary_seeds=decision.vary_seeds), decision.notice, place, found)


def settled(experiment: "UserExperiment", cells: Sequence[Cell], settings: Settings) -> Meaning:
    """The verdict is cached, so a second start needs no interpreter."""
    assert experiment.code
    fed = [name for name, doubt in experiment.doubts.items() if doubt.cause is Cause.RESULT]
    if fed and not settings.reading.reset:
        raise _chain(experiment, settings, fed)
    program, chosen = experiment.program, modes.spread(cells, _CELLS)
    parts = (
        (playout.__version__, program.folder, program.script, experiment.code.fingerprint),
        [experiment.packed(cell) for cell in chosen],
        settings.reading,
    )
    make = functools.partial(_examined, experiment, chosen, settings)
    return cache.cached(parts, make, trims=False)
