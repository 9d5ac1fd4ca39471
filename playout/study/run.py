"""`playout.run_study`."""

import contextlib
import functools
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from playout.api.report import method, report
from playout.api.study_record import STUDY, study_to_json
from playout.engine.backends.choice import choose
from playout.engine.request import MAX_TRIALS
from playout.errors import InputError, Interrupted
from playout.inputs.files import Files
from playout.results.display.document import Command, Document, Heading
from playout.results.stats import intervals
from playout.results.store.writer import is_vacant
from playout.study.file import Study, paragraphs, read_study
from playout.study.steps import Action, StudyContext
from playout.support import disk, units
from playout.support.hints import Code, Count, DaskScheduler, FilePath
from playout.support.paths import local_path
from playout.support.shell import command_line

_log = logging.getLogger("playout")


@contextlib.contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _perform(study: Study, actions: list[Action], context: StudyContext, command: str) -> Document:
    shown = []
    for number, (step, action) in enumerate(zip(study.steps, actions, strict=True), 1):
        if step.action in ("run", "search"):
            _log.info("Step %d of %d: %s", number, len(study.steps), step.title or step.name)
        with _at(step.place):
            shown.append(action())
    # The text comes last, since it may quote the results of later steps.
    parts: Document = [*paragraphs(study.text, context.tables)]
    for step, results in zip(study.steps, shown, strict=True):
        with _at(step.place):
            if step.title:
                parts.append(Heading(step.title))
            parts += paragraphs(step.text, context.tables)
            if step.show:
                parts += results
    folders = list(context.folders.values())
    if not folders:
        return [*parts, Heading("Reproduce"), Command(command)]
    alone = Command("\n".join(folder.manifest.command for folder in folders))
    parts += method(folders[0])
    return [*parts, Heading("Reproduce"), Command(command), "Or each run alone:", alone]


def run_study(
    file: FilePath,
    *,
    out: FilePath | None = None,
    max_trials: Count | None = None,
    code: Code | None = None,
    jobs: Count | None = None,
    scheduler: DaskScheduler | None = None,
    worker_timeout: float | str | None = None,
    level: float | str | None = None,
    progress: bool = False,
) -> Path:
    """Carry out a study, or finish an interrupted one.

    Args:
        file: The study's TOML file. Files that it names are found from its folder.
        out: The default is `runs/study-NAME`.
        max_trials: Cap every run, for a quick look.
        code: Python files that its tables of cells may refer to.
        jobs: As for `run`.
        scheduler: As for `run`.
        worker_timeout: As for `run`.
        level: Of the intervals, in place of the study's own. A step's `level` still holds.
        progress: Show progress on stderr.

    Returns:
        The path of its report.

    >>> _ = Path("odds.toml").write_text('step = [{ exact = "risk" }]')
    >>> run_study("odds.toml").as_posix()
    'runs/study-odds/report.html'
    """
    files = Files(code=code)
    path = files.path(os.fspath(file))
    study, files.folder = read_study(path), path.parent
    folder = Path("runs", f"study-{path.stem}") if out is None else local_path(out)
    record = folder / STUDY
    if not is_vacant(folder) and not record.is_file():
        raise InputError(f"{folder} holds something other than a study. Choose another --out.")
    words, most = ["playout", "study", str(path)], MAX_TRIALS
    if max_trials is not None:
        most = units.whole("The most trials", max_trials, 1, MAX_TRIALS)
        words += ["--max-trials", str(most)]
    defaults = study.defaults
    if level is not None:
        defaults = defaults | {"level": intervals.checked_level(level)}
        words += ["--level", str(defaults["level"])]
    command = command_line(words + files.words())
    new_backend = functools.partial(choose, None, jobs, scheduler, worker_timeout)
    where = ["--out", str(folder), *new_backend().words()]
    context, actions = StudyContext(files, folder, defaults, most, new_backend, progress), []
    for step in study.steps:
        with _at(step.place):
            actions.append(context.prepare(step))

    if not record.exists():
        disk.save(record, study_to_json(study.title, None))
    with disk.locked(folder):
        try:
            parts = _perform(study, actions, context, command)
        except KeyboardInterrupt:
            resume = f"{command} {command_line(where)}"
            raise Interrupted(f"Interrupted, with the work saved. Resume with:\n{resume}") from None
        disk.save(record, study_to_json(study.title, parts))
        return report(folder)
