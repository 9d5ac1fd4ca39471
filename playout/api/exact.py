"""Exact answers: from a built-in game's own solver, or from the states of a user's program."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from playout.contract.abilities import UNEXPLORED, Outcomes, ScriptReading, Settings, Solvable
from playout.contract.experiment import Cell, Experiment
from playout.contract.kinds import INT
from playout.engine.reduce import tally_of
from playout.engine.request import cell_words, script_reading
from playout.errors import InputError, unknown
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import Sweep, given_names, sweep
from playout.programs.loading.expressions import as_text, results_in
from playout.results.analysis.exact import Reply, Weighted
from playout.results.analysis.names import syntax
from playout.results.display import answers
from playout.results.display.showing import shown
from playout.results.stats.fields import Fields
from playout.results.store.columns import with_parameters
from playout.support import shell, units
from playout.support.hints import CellTable, Code, Count, ExperimentName, FilePath, Parameters
from playout.support.signals import interruptibly

if TYPE_CHECKING:
    from playout.solver.solving import Solver

T = TypeVar("T")

DEFAULT_STATES, MOST_STATES = 1_500_000, 10**9
_MOST_ROWS = 20_000_000
_LEAST_TAIL = 1e-290
_log = logging.getLogger("playout")


class Question(NamedTuple):
    """What is asked of a solver: a chance, a distribution, or with neither the means."""

    chance: str | None = None
    distribution: str | None = None
    most_states: int = DEFAULT_STATES

    @classmethod
    def checked(cls, chance: Any, distribution: Any, max_states: Any) -> "Question":
        if chance is not None and distribution is not None:
            raise InputError("--chance and --distribution are two questions. Ask one at a time.")
        most = DEFAULT_STATES if max_states is None else max_states
        return cls(chance, distribution, units.whole("--max-states", most, 10, MOST_STATES))

    @property
    def schema(self) -> dict[str, Any]:
        if self.distribution is not None:
            return {"value": None, "probability": pl.Float64, "metric": pl.String}
        if self.chance is not None:
            return {"condition": pl.String, "chance": pl.Float64}
        return {"metric": pl.String, "mean": pl.Float64}

    def put_to(self, outcomes: Outcomes) -> Reply:
        fields, tallies = Fields(outcomes.shape), []
        if len(outcomes.chances):
            tallies = [tally_of(outcomes.columns, fields, match=False, paired=False, binned=False)]
        table = Weighted(outcomes, list(fields.metrics(tallies)))
        if self.distribution is not None:
            reply = table.distribution(self.distribution)
            return reply._replace(rows=[(*row, self.distribution) for row in reply.rows])
        return table.means() if self.chance is None else table.chance(self.chance)


def exact(
    experiment: ExperimentName,
    parameters: Parameters | CellTable | None = None,
    *,
    chance: str | None = None,
    distribution: str | None = None,
    max_states: Count | None = None,
    cells: CellTable | None = None,
    code: Code | None = None,
    results: Sequence[str] | str | None = None,
    reset: bool = False,
    vary_seeds: Sequence[int] | str | None = None,
    plot: FilePath | None = None,
) -> pl.DataFrame:
    """Solve an experiment instead of simulating it.

    Args:
        experiment: Your own, if each of its draws has finitely many outcomes. Or a built-in one
            that has a solver.
        parameters: As for `run`.
        chance: A condition whose chance to give in place of the means, as in `"turns<=5"`.
        distribution: A metric whose values and probabilities to give in place of the means.
        max_states: How many states a cell may have. The default is 1.5M.
        cells: As for `run`.
        code: As for `run`.
        results: As for `run`.
        reset: As for `run`.
        vary_seeds: As for `run`.
        plot: Also save a chart of the answer, as PNG, SVG or PDF.

    Returns:
        Each cell's means, chance or distribution. For your own experiment, `unexplored` is the
        chance that was not followed, and `states` how many were found. A built-in one's
        distribution has that chance in `omitted`. Both are under 1e-12.

    >>> round(exact("risk", {"attackers": 5, "defenders": 7})["mean"][0], 4)
    0.2974
    """
    files, question = Files(code=code), Question.checked(chance, distribution, max_states)
    if plot is not None:
        from playout.results.charts import canvas

        canvas.file_format(plot)
    found = catalogue.find(experiment, files, given_names(parameters, cells, files), results)
    swept = sweep(found, parameters, cells, files)
    words = [*cell_words(swept, cells, None, files), *files.words()]
    words += ["--results", as_text(results_in(results))] if results else []
    table = prepared(found, swept, question, script_reading(reset, vary_seeds), words)()
    if plot is not None:
        from playout.results.charts.exact import chart

        canvas.save(chart(table, len(swept.cells[0].values), found.name), plot)
    return shown(table, functools.partial(answers.of_exact, f"{found.name}, exact", found.remark))


def prepared(
    experiment: Experiment,
    swept: Sweep,
    question: Question,
    reading: ScriptReading,
    words: Sequence[str] = (),
) -> Callable[[], pl.DataFrame]:
    """Check a question as far as that is quick, and give what answers it."""
    if experiment.code:
        words = [experiment.code.reference or f"FILE.py:{experiment.name}", *words]
        settings = Settings(0, "python", reading=reading, words=words)
        return functools.partial(_of_program, experiment, swept.cells, question, settings)
    if not isinstance(experiment, Solvable):
        raise InputError(f"{experiment.name} has no exact solver. Simulate it with `playout run`.")
    metrics, metric = [each.name for each in experiment.metrics], question.distribution
    if question.chance is not None:
        named = syntax.names_in(question.chance, metrics)
        if len(named) != 1:
            raise InputError(f"--chance takes a condition on one of {', '.join(metrics)}.")
        (metric,) = named
    if metric is not None and metric not in metrics:
        raise unknown("metric", metric, metrics)
    return functools.partial(_of_built_in, experiment, swept.cells, question, metric)


def _table(cells: Sequence[Cell], rows: Iterator[Any], schema: dict[str, Any]) -> pl.DataFrame:
    kept = []
    for row in rows:
        kept.append(row)
        if len(kept) > _MOST_ROWS:
            raise InputError(f"The table would pass {_MOST_ROWS:,} rows. Sweep fewer cells.")
    if "value" in schema:
        kinds = {type(row[1]) for row in kept}
        schema["value"] = pl.String if str in kinds else pl.Float64 if float in kinds else pl.Int64
    return with_parameters([cell.values for cell in cells], kept, schema)


def _of_built_in(
    experiment: Solvable, cells: Sequence[Cell], question: Question, metric: str | None
) -> pl.DataFrame:
    def rows() -> Iterator[tuple[Any, ...]]:
        if metric is None:
            for number, means in enumerate(experiment.solve(cells)):
                yield from ((number, m.name, means[m.name]) for m in experiment.metrics)
            return
        for number, cell in enumerate(cells):
            values, chances, omitted = experiment.distribution(cell, metric)
            found: list[Any] = [
                (*each, metric) for each in zip(values.tolist(), chances.tolist(), strict=True)
            ]
            if question.chance is not None:
                found = question.put_to(Outcomes({metric: values}, {metric: INT}, chances)).rows
            yield from ((number, *row, omitted) for row in found)

    schema = question.schema | ({} if metric is None else {"omitted": pl.Float64})
    table = interruptibly(lambda: _table(cells, rows(), schema))
    if metric is not None and (omitted := max(table["omitted"])):
        _log.info("The tail is cut. The outcomes left out have a chance of at most %.1e.", omitted)
    return table


def stoppably(work: Callable[[Any], T]) -> T:
    """Call with a flag, which is raised if Ctrl-C ends the wait."""
    stop = np.zeros(1, np.uint8)
    try:
        return interruptibly(lambda: work(stop))
    finally:
        stop[0] = 1


@contextlib.contextmanager
def _refusing(name: str, cell: Cell, words: Sequence[str]) -> Iterator[None]:
    from playout.solver.refusals import Unsolvable

    try:
        yield
    except Unsolvable as refusal:
        which = f"{name} {units.assignments(cell.values)}".strip()
        raise InputError(
            f"{which} cannot be solved exactly: {refusal} Simulate it instead:\n"
            f"  {shell.command_line(['playout', 'run', *words])}"
        ) from None


def _precise(solver: "Solver", question: Question) -> tuple[Reply, Outcomes]:
    """Explore further for as long as the answer is small beside what is left."""
    tail = UNEXPLORED
    while True:
        reply = question.put_to(outcomes := solver.outcomes(tail))
        if not reply.tail < outcomes.unexplored <= tail or tail <= _LEAST_TAIL:
            return reply, outcomes
        tail = max(min(reply.tail / 10, tail * 1e-3), _LEAST_TAIL)


def _warn(reply: Reply, outcomes: Outcomes, cell: str) -> None:
    said = [f"raises {each}, with a chance of {p:.6g}" for each, p in outcomes.raised.items()]
    said += [f"never ends, with a chance of {outcomes.endless:.6g}"] * bool(outcomes.endless)
    for each in said:
        _log.warning("%sA trial %s. The answers are of the other trials.", cell, each)
    if reply.unsettled:
        _log.warning(
            "%sThe mean of %s is left out. Its values grow so fast that the unexplored %.2g could "
            "move it, and it may be infinite. --distribution and --chance still hold.",
            *(cell, units.some(reply.unsettled), outcomes.unexplored),
        )


def _of_program(
    experiment: Any, cells: Sequence[Cell], question: Question, settings: Settings
) -> pl.DataFrame:
    from playout.solver.solving import Solver, kernels_for

    def rows(stop: Any) -> Iterator[tuple[Any, ...]]:
        kernel_of = kernels_for(experiment.ready(cells, settings), cells)
        for number, cell in enumerate(cells):
            with _refusing(experiment.name, cell, settings.words):
                solver = Solver(kernel_of(cell), question.most_states, stop)
                reply, outcomes = _precise(solver, question)
            _warn(reply, outcomes, f"{units.assignments(cell.values)}: " * (len(cells) > 1))
            others = {"failed": sum(outcomes.raised.values()), "never_ends": outcomes.endless}
            asks_means = question.chance is None and question.distribution is None
            for row in [*reply.rows, *(each for each in others.items() if each[1] and asks_means)]:
                yield number, *row, outcomes.unexplored, outcomes.states

    schema = question.schema | {"unexplored": pl.Float64, "states": pl.Int64}
    return stoppably(lambda stop: _table(cells, rows(stop), schema))
