"""Settle what a user's script means before any work starts, or refuse it with the choices."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from playout.compiler.backend import cache
from playout.compiler.reasons import Place
from playout.contract.abilities import ScriptReading, Settings
from playout.contract.experiment import Cell
from playout.programs import refusals, seeds
from playout.programs.compiled import modes
from playout.programs.interpreter.pool import NEVER, interpret, patience
from playout.programs.interpreter.program import Examination, Order, Seeding, TrialReport
from playout.programs.loading.plan import Cause
from playout.support.signals import in_background

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_CELLS = 8
_LONGEST_SECONDS = 5.0  # for code in which nothing speaks of seeds or of a chain
_LONGEST_IN_DOUBT = 120.0
_SPEAKS_OF_SEEDS = re.compile(r"(?i:seed)|Random\(|RandomState|default_rng|random_state")


class Meaning(NamedTuple):
    reading: ScriptReading
    notice: str  # of the seeds, if trials have any
    seeded: Place | None  # where the first is given
    findings: TrialReport


def _asked(experiment: "UserExperiment", order: Examination) -> Any:
    """The child's answer, or None if a trial is slow or crashes."""
    program = experiment.program
    interpret(program, Order(order.values, 0, ()), NEVER)  # loading takes what it takes
    text = program.script.source.text if program.script else program.packed.decode("latin-1")
    must_know = order.is_looped if order.vary_seeds else _SPEAKS_OF_SEEDS.search(text)
    with patience(_LONGEST_IN_DOUBT if must_know else _LONGEST_SECONDS) as stop:
        return interpret(program, order, stop)
    return None


def _examined(
    experiment: "UserExperiment",
    cells: Sequence[Cell],
    packed: Sequence[dict[str, bytes]],
    settings: Settings,
) -> Meaning:
    reading, seedings = settings.reading, list[Seeding]()
    for values in packed:
        if not (seeding := _asked(experiment, Examination(values))):
            break
        seedings.append(seeding)
    try:
        decision = seeds.decide(seedings, cells[: len(seedings)] or cells, reading.vary_seeds)
    except seeds.Unrelated as unrelated:
        raise refusals.unrelated(settings, unrelated.sites) from None

    is_looped = bool(experiment.plan and experiment.plan.call_line) and not reading.reset
    looks = not (
        reading.reset or experiment.program.is_whole or experiment.program.arguments is not None
    )
    found = TrialReport([], [], ["numpy"])
    for values in packed[: len(seedings)] or packed[:is_looped]:
        order = Examination(values, decision.vary_seeds, is_looped, looks)
        if not (more := _asked(experiment, order)):
            break
        if more.carried:
            raise refusals.chain(experiment, settings, more.carried, more.is_number)
        found = more._replace(
            files=sorted({*found.files, *more.files}),
            packages=sorted({*found.packages, *more.packages}),
            is_nested=found.is_nested or more.is_nested,
        )
    sites = (site for each in seedings for trial in each.trials for site, _ in trial)
    place = next((Place(site.filename, site.line) for site in sites), None)
    return Meaning(reading._replace(vary_seeds=decision.vary_seeds), decision.notice, place, found)


def settled(
    experiment: "UserExperiment",
    cells: Sequence[Cell],
    settings: Settings,
    meanwhile: Callable[[], None],
) -> Meaning:
    """The verdict is cached, so a second start needs no interpreter.

    A first start mostly waits for one, and calls `meanwhile` in that time.
    """
    assert experiment.code
    doubts = experiment.plan.doubts if experiment.plan else {}
    fed = [name for name, doubt in doubts.items() if doubt.cause is Cause.RESULT]
    if fed and not settings.reading.reset:
        raise refusals.chain(experiment, settings, fed)
    program, chosen = experiment.program, modes.spread(cells, _CELLS)
    packed = [experiment.packed(cell) for cell in chosen]
    parts = (program.folder, program.script, experiment.code.fingerprint), packed, settings.reading

    def examined() -> Meaning:
        meaning = in_background(lambda: _examined(experiment, chosen, packed, settings))
        meanwhile()
        return meaning.result()

    return cache.cached(parts, examined, trims=False)
