"""Several runs, exact tables and charts from one file, ending in one report."""

import contextlib
import logging
import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from playout import experiments, plotting, reporting, risk, runner, solving, units
from playout.engine import backends
from playout.engine.request import DEFAULT_TRIALS, MAX_TRIALS, Request
from playout.engine.stopping import StopRule
from playout.errors import InputError, Interrupted, unknown
from playout.experiments.files import Files
from playout.experiments.sweeps import sweep
from playout.results import document, overview
from playout.results.charts import canvas
from playout.results.document import Command, Document, Heading
from playout.results.run import Run, open_folder
from playout.results.writer import is_vacant, locked
from playout.study_file import Step, Study, paragraphs, read_study

_log = logging.getLogger("playout")


@contextlib.contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


class _Work:
    """Checks every step when it is made. Each becomes a function that returns its part of the page."""

    def __init__(
        self, study: Study, files: Files, out: Path, most_trials: int, jobs: Any, progress: bool
    ) -> None:
        self._study, self._files, self._out = study, files, out
        self._most_trials, self._jobs, self._progress = most_trials, jobs, progress
        self._requests: dict[str, Request] = {}
        self.runs: dict[str, Run] = {}
        self.tables: dict[str, pl.DataFrame] = {}
        self.actions: list[Callable[[], Document]] = []
        makers = {
            None: lambda _: list,
            "run": self._run,
            "exact": self._exact,
            "risk": self._risk,
            "query": self._query,
        }
        for step in study.steps:
            with _at(step.place):
                self.actions.append(makers.get(step.action, self._analysis)(step))  # type: ignore[operator]

    def _keep(
        self, step: Step, table: pl.DataFrame, parameters: int = 0, **layout: Any
    ) -> Document:
        self.tables[step.name] = table
        return document.of_frame(table, parameters, **layout)

    def _run(self, step: Step) -> Callable[[], Document]:
        options, path = self._study.defaults | step.options, self._out / step.name
        experiment = experiments.find(step.subject, self._files)
        rule = StopRule.parse(experiment, options.get("precision"), options.get("sprt"))
        trials, only = options.get("trials", DEFAULT_TRIALS), options.get("summary_only", False)
        request = self._requests[step.name] = Request(
            experiment, trials, options.get("seed"), only, rule
        )
        request.trials = min(request.trials, self._most_trials)
        cells = sweep(experiment, options.get("parameters"), options.get("cells"), self._files)
        request.choose_cells(cells, options.get("cells"), path, self._files)
        self._check_metrics(request, options.get("metric"))
        if not is_vacant(path):
            request.extend(open_folder(path))

        def play() -> Document:
            workers = backends.choose(None, self._jobs, None)
            run = self.runs[step.name] = runner.execute(
                request, path, workers, progress=self._progress
            )
            self.tables[step.name] = run.summary()
            folder = open_folder(run)
            return [overview.introduction(folder), *overview.results(folder, options.get("metric"))]

        return play

    def _exact(self, step: Step) -> Callable[[], Document]:
        experiment, metric = (
            experiments.find(step.subject, self._files),
            step.options.get("distribution"),
        )
        solving.check_solvable(experiment, metric)
        cells = sweep(
            experiment, step.options.get("parameters"), step.options.get("cells"), self._files
        ).cells

        def solve() -> Document:
            table = solving.solve(experiment, cells, metric)
            self.tables[step.name] = table
            return overview.of_exact(
                f"{experiment.name}, exact", experiment.remark, table, len(cells[0].values)
            )

        return solve

    def _risk(self, step: Step) -> Callable[[], Document]:
        if step.subject not in ("odds", "needed"):
            raise unknown("question for risk:", step.subject, ("odds", "needed"))
        parameters, wanted = step.options.get("parameters"), step.options.get("wanted", 0.5)
        table = (
            risk.odds(parameters)
            if step.subject == "odds"
            else risk.needed(parameters, chance=wanted)
        )
        return lambda: self._keep(step, table, table.columns.index("ties") + 1)

    def _query(self, step: Step) -> Callable[[], Document]:
        def ask() -> Document:
            try:
                return self._keep(step, pl.SQLContext(self.tables).execute(step.subject).collect())
            except pl.exceptions.PolarsError as error:
                raise InputError(f"The query fails: {str(error).splitlines()[0]}") from error

        return ask

    @staticmethod
    def _check_metrics(request: Request, *names: str | None) -> None:
        metrics = [metric.name for metric in request.experiment.metrics]
        for name in set(names) - {None, *metrics}:
            raise unknown("metric", name, metrics)

    def _analysis(self, step: Step) -> Callable[[], Document]:
        if step.subject not in self._requests:
            raise unknown("earlier run", step.subject, self._requests)
        request, options = self._requests[step.subject], dict(step.options)
        self._check_metrics(request, options.get("metric"), options.get("versus"))
        if options.get("kind", "bars") not in plotting.KINDS:
            raise unknown("kind of chart", options["kind"], plotting.KINDS)
        if step.action == "chance" and "condition" not in options:
            raise InputError('A chance needs a condition, such as condition = "turns<=5".')
        if "shares" in options:
            options["quantiles"] = options.pop("shares")
        parameters = len(request.experiment.parameters)

        def analyse() -> Document:
            run = self.runs[step.subject]
            if step.action == "plot":
                figure = plotting.plot(run, **options, out=self._out / f"{step.name}.png")
                return [reporting.picture(figure)]
            result = getattr(run, str(step.action))(**options)
            if step.action in ("compare", "best"):
                self.tables[step.name] = result.table
                return overview.of_comparison(result, parameters)
            shown = self._keep(step, result, 0 if step.action == "ratings" else parameters)
            return overview.of_ratings(open_folder(run)) if step.action == "ratings" else shown

        return analyse


def _perform(study: Study, work: _Work, path: Path, command: str) -> Document:
    shown = []
    for number, (step, action) in enumerate(zip(study.steps, work.actions, strict=True), 1):
        if step.action == "run":
            _log.info("Step %d of %d: %s", number, len(study.steps), step.title or step.name)
        with _at(step.place):
            shown.append(action())
    with _at(path):
        parts: Document = [*paragraphs(study.text, work.tables)]
    for step, results in zip(study.steps, shown, strict=True):
        with _at(step.place):
            parts += [Heading(step.title)] * bool(step.title)
            parts += [*paragraphs(step.text, work.tables), *results * step.show]
    folders = [open_folder(run) for run in work.runs.values()]
    parts += reporting.method(folders) if folders else []
    parts += [Heading("Reproduce"), Command(command)]
    if folders:
        parts += ["Or each run alone:", Command("\n".join(f.manifest.command for f in folders))]
    return parts


def run_study(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    max_trials: int | str | None = None,
    code: Any = None,
    jobs: int | str | None = None,
    progress: bool = False,
) -> Path:
    """Carry out a study, or finish an interrupted one, and return the path of its report.

    `out` defaults to `runs/study-NAME`. `max_trials` caps every run, for a quick look.
    Files that the study names are found from its own folder.
    """
    path = Files().path(os.fspath(file))
    study, folder = (
        read_study(path),
        Path("runs", f"study-{path.stem}") if out is None else Path(out).expanduser(),
    )
    if not is_vacant(folder) and not (folder / reporting.STUDY).is_file():
        raise InputError(f"{folder} holds something other than a study. Choose another --out.")
    most = (
        MAX_TRIALS
        if max_trials is None
        else units.whole("The most trials", max_trials, 1, MAX_TRIALS)
    )
    backends.choose(None, jobs, None)
    files = Files(code=code)
    files.folder = path.parent
    work = _Work(study, files, folder, most, jobs, progress)
    words = ["playout", "study", str(path), *(["--max-trials", str(most)] if max_trials else [])]
    command = shlex.join(words + [w for each in files.code for w in ("--code", str(each))])

    if not (folder / reporting.STUDY).exists():
        canvas.write_file(folder / reporting.STUDY, reporting.study_to_json(study.title, None))
    with locked(folder):
        try:
            parts = _perform(study, work, path, command)
        except KeyboardInterrupt:
            resume = f"{command} --out {shlex.quote(str(folder))}"
            raise Interrupted(
                f"Interrupted. Finished work is saved. Resume with:\n{resume}"
            ) from None
        canvas.write_file(folder / reporting.STUDY, reporting.study_to_json(study.title, parts))
        return reporting.report(folder)
