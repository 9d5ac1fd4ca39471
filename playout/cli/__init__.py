"""The command line: parse, call the library, print.

Each command imports what it needs when it runs, so that `--help` loads neither Numba nor Polars.
"""

import gc
from typing import Annotated, Any

import typer
import typer.core

import playout
from playout.cli import (
    analysis,
    bench,
    data,
    exploring,
    folders,
    games,
    learning,
    listing,
    pictures,
    running,
)
from playout.cli.games import play
from playout.cli.guard import StrictCommand, guarded, prepare_process

# Every command, by name, under the heading that it has in `--help`.
_TASKS: dict[str, dict[str, Any]] = {
    "Run an experiment": {
        "list": listing.list_experiments,
        "run": running.run,
        "exact": running.exact,
        "study": running.study,
    },
    "Read the results": {
        "summary": folders.summary,
        "compare": analysis.compare,
        "distribution": analysis.distribution,
        "estimate": analysis.estimate,
        "match": analysis.match,
        "replay": folders.replay,
        "plot": pictures.plot,
        "report": pictures.report,
    },
    "Find what works best": {
        "search": exploring.search,
        "sensitivity": exploring.sensitivity,
        "learn": learning.learn,
    },
    "Look after runs": {
        "runs": data.runs,
        "export": data.export,
        "align": data.align,
        "merge": running.merge,
        "verify": folders.verify,
        "bench": bench.bench,
    },
    "Built-in games": {"play": play.play},  # and each game's own tools
}


class _ByTask(typer.core.TyperGroup):
    """A group whose help lists the commands by task, each with the first line of its own help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {task: list(commands) for task, commands in _TASKS.items()}
        sections["Built-in games"] += games.GROUPS
        width = max(map(len, self.commands))
        for task, names in sections.items():
            helps = [(self.commands[name].help or "").partition("\n")[0] for name in names]
            with formatter.section(task):
                formatter.write_dl([(n.ljust(width), h) for n, h in zip(names, helps, strict=True)])


def _group(description: str, **options: Any) -> typer.Typer:
    return typer.Typer(
        **options,
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _show_version(asked: bool) -> None:
    if asked:
        print(f"playout {playout.__version__}")
        raise typer.Exit


app = _group(
    "Run millions of random trials on every core, and say what they mean.",
    cls=_ByTask,
    epilog="For a command's options: playout COMMAND --help",
)


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for _commands in _TASKS.values():
    for _name, _command in _commands.items():
        app.command(_name, cls=StrictCommand)(guarded(_command))
for _name, (_description, _tools) in games.GROUPS.items():
    _tool_group = _group(_description)
    app.add_typer(_tool_group, name=_name)
    for _tool in _tools:
        _tool_group.command(cls=games.PARSERS.get(_tool, StrictCommand))(guarded(_tool))


def main() -> None:
    gc.set_threshold(1_000_000)  # importing Numba makes many objects, and no garbage
    prepare_process()
    try:
        app(prog_name="playout")
    finally:
        gc.freeze()  # which spares the interpreter a last collection
