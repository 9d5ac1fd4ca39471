"""One self-contained page for a run or a study."""

import contextlib
from pathlib import Path
from typing import Any

from playout.api.plot import chart, is_drawable
from playout.api.study_record import STUDY, study_page
from playout.errors import InputError
from playout.results.charts import canvas
from playout.results.display import answers, families, overview, page
from playout.results.display.document import Command, Document, Heading, Picture
from playout.results.run import Run, RunOrPath, open_folder, path_of
from playout.results.stats import intervals
from playout.results.store.folder import Folder
from playout.results.store.opening import winner_of
from playout.support import disk, units
from playout.support.hints import FilePath
from playout.support.paths import local_path

REPORT = "report.html"
_MOST_CHARTS = 6
_METHOD = (
    "Every row comes from a trial that was played. A trial depends only on its parameters, the "
    "seed and its number, and trial k meets the same random numbers in every cell. Intervals are "
    "{level}: Wilson's for chances, Student's t for means, and t on pair means for games played in "
    "pairs. A * marks a sample too thin to trust. Exact values come from a solver, not from trials."
)


def picture(figure: Any) -> Picture:
    return Picture(canvas.encode(figure, "svg").decode(), figure.get_suptitle())


def method(folder: Folder) -> Document:
    versions = ", ".join(f"{name} {version}" for name, version in folder.manifest.versions.items())
    machine = " ".join(map(str, folder.manifest.machine.values()))
    return [
        Heading("Method"),
        _METHOD.format(level=intervals.percent(folder.level)),
        f"Run with {versions}, on {machine} cores.",
    ]


def _commands(folder: Folder) -> str:
    commands: list[str] = [timing["command"] for timing in folder.manifest.timings]
    distinct = list(dict.fromkeys([*commands, folder.manifest.command]))
    if len(distinct) == 1:
        return distinct[0]
    return "\n".join(f"{command} --out runs/again" for command in distinct)


def _caveats(folder: Folder) -> list[str]:
    if not folder.manifest.given_in_python:
        return []
    return ["Functions were given through Python. Save them in a file, and name them file.py:name."]


def _charts(folder: Folder) -> Document:
    kinds, is_sweep = folder.metrics, len(folder.values) > 1
    every = families.members(folder)
    names = [name for name in every if is_drawable(folder, name)]
    metrics = [name for name in names if name in kinds]
    wholes = [name for name in names if name not in kinds]
    charted = wholes[:_MOST_CHARTS]
    if is_sweep:
        charted += metrics[:_MOST_CHARTS]
    figures = [chart(folder, name) for name in names if name in charted]
    if not folder.manifest.summary_only:
        series = [name for name in wholes if families.is_curve(folder, name)]
        figures += [chart(folder, name, "fan") for name in series[:1]]
    numeric = [metric for metric in metrics if not kinds[metric].is_flag]
    for metric in (numeric or metrics)[: 1 if is_sweep else _MOST_CHARTS // 2]:
        figures.append(chart(folder, metric, "distribution"))
    if metrics and not folder.manifest.summary_only:
        figures.append(chart(folder, metrics[0], "convergence"))
    notes = [f"{name} is too large to draw." for name in every if name not in names]
    if left := [name for name in (names if is_sweep else wholes) if name not in charted]:
        more = units.counted(len(left), "more metric")
        notes.append(f"For charts of {more}: playout plot {folder.path} --metric {left[0]}")
    return [*map(picture, figures), *notes]


def _charts_of_search(folder: Folder, fresh: Folder) -> Document:
    """The cells by each metric, the goal's first, and then how the winner's trials spread."""
    assert folder.manifest.search
    goal = folder.manifest.search.metric
    ranked = sorted(folder.metrics, key=lambda metric: metric != goal)[:_MOST_CHARTS]
    metrics = [metric for metric in ranked if is_drawable(folder, metric) and folder.swept]
    figures = [chart(folder, metric) for metric in metrics]
    if goal in fresh.metrics and is_drawable(fresh, goal):
        figures.append(chart(fresh, goal, "distribution"))
    return [*map(picture, figures)]


def _of_run(folder: Folder) -> Document:
    folder.check_parts(read=True)
    parts: Document = [f"{overview.introduction(folder)}\nSeed {folder.manifest.seed}."]
    parts += [Heading("Results"), *overview.results(folder), Heading("Charts")]
    if (learning := folder.manifest.learning) and learning.conclusion:
        with contextlib.suppress(InputError):  # no argument fits on an axis
            parts.append(picture(chart(folder, kind="policy")))
    parts += _charts_of_search(folder, fresh) if (fresh := winner_of(folder)) else _charts(folder)
    if 1 < len(folder.values) <= 30 and not folder.manifest.search:
        comparison = answers.of_comparison(Run(folder).compare())
        parts += [Heading("Comparison"), *comparison]
    return [
        *parts,
        *method(folder),
        Heading("Reproduce"),
        Command(_commands(folder)),
        *_caveats(folder),
    ]


def report(
    run: RunOrPath, *, out: FilePath | None = None, level: float | str | None = None
) -> Path:
    """Write one self-contained HTML page.

    Args:
        run: A `Run`, its folder, or a study's folder.
        out: The file. The default is report.html in that folder.
        level: Of a run's intervals, as in 0.99.

    Returns:
        The page's path.

    >>> report(playout.run("risk-roll", trials=100, out="roll")).as_posix()
    'roll/report.html'
    """
    path = path_of(run)
    target = path / REPORT if out is None else local_path(out)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target} must end in .html.")
    if (path / STUDY).is_file():
        if level is not None:
            raise InputError("A study's intervals are fixed when it runs. Leave out --level.")
        text = study_page(path)
    else:
        folder = open_folder(run, level)
        text = page.whole(f"Playout report: {folder.manifest.experiment}", _of_run(folder))
    disk.save(target, text.encode(errors="replace"))
    return target
