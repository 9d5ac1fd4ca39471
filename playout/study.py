"""Several runs, exact tables and charts from one file, ending in one report."""

import contextlib
import logging
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playout import reporting, units
from playout.engine import backends
from playout.engine.request import MAX_TRIALS
from playout.errors import InputError, Interrupted
from playout.experiments.files import Files
from playout.results.charts.canvas import write_file
from playout.results.document import Command, Document, Heading
from playout.results.writer import is_vacant, locked
from playout.study_file import Study, paragraphs, read_study
from playout.study_steps import Action, Workshop

_log = logging.getLogger("playout")


@contextlib.contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _perform(study: Study, actions: list[Action], workshop: Workshop, command: str) -> Document:
    shown = []
    for number, (step, action) in enumerate(zip(study.steps, actions, strict=True), 1):
        if step.action == "run":
            _log.info("Step %d of %d: %s", number, len(study.steps), step.title or step.name)
        with _at(step.place):
            shown.append(action())
    # The text comes last, since it may quote the results of later steps.
    parts: Document = [*paragraphs(study.text, workshop.tables)]
    for step, results in zip(study.steps, shown, strict=True):
        with _at(step.place):
            parts += [Heading(step.title)] if step.title else []
            parts += [*paragraphs(step.text, workshop.tables), *(results if step.show else [])]
    folders = list(workshop.folders.values())
    if not folders:
        return [*parts, Heading("Reproduce"), Command(command)]
    alone = Command("\n".join(folder.manifest.command for folder in folders))
    parts += reporting.method(folders[0])
    return [*parts, Heading("Reproduce"), Command(command), "Or each run alone:", alone]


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

    `out` defaults to `runs/study-NAME`. `max_trials` caps every run, for a quick look. Files that
    the study names are found from its own folder.
    """
    files = Files(code=code)
    path = files.path(os.fspath(file))
    study, files.folder = read_study(path), path.parent
    folder = Path("runs", f"study-{path.stem}") if out is None else Path(out).expanduser()
    record = folder / reporting.STUDY
    if not is_vacant(folder) and not record.is_file():
        raise InputError(f"{folder} holds something other than a study. Choose another --out.")
    words, most = ["playout", "study", str(path)], MAX_TRIALS
    if max_trials is not None:
        most = units.whole("The most trials", max_trials, 1, MAX_TRIALS)
        words += ["--max-trials", str(most)]
    command = shlex.join(words + files.words())
    backends.choose(None, jobs, None)
    workshop, actions = Workshop(files, folder, study.defaults, most, jobs, progress), []
    for step in study.steps:
        with _at(step.place):
            actions.append(workshop.prepare(step))

    if not record.exists():
        write_file(record, reporting.study_to_json(study.title, None))
    with locked(folder):
        try:
            parts = _perform(study, actions, workshop, command)
        except KeyboardInterrupt:
            resume = f"{command} --out {shlex.quote(str(folder))}"
            raise Interrupted(f"Interrupted, with the work saved. Resume with:\n{resume}") from None
        write_file(record, reporting.study_to_json(study.title, parts))
        return reporting.report(folder)
