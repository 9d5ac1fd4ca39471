"""The command line: parse, call the library, print.

Each command imports what it needs when it runs, so that `--help` loads neither Numba nor Polars.
"""

import gc
from typing import Annotated

import typer

import playout
from playout.cli import analysis, bench, data, exploring, folders, games, listing, pictures, running
from playout.cli.games import play
from playout.cli.guard import Command, guarded, prepare_process


def _group(description: str) -> typer.Typer:
    return typer.Typer(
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


app = _group("Run millions of random trials on every core, and say what they mean.")


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


app.command("list", cls=Command)(guarded(listing.list_experiments))
for _command in (
    running.run,
    running.merge,
    running.exact,
    exploring.search,
    exploring.sensitivity,
    folders.summary,
    analysis.compare,
    analysis.distribution,
    analysis.estimate,
    analysis.match,
    pictures.plot,
    pictures.report,
    data.runs,
    data.export,
    data.align,
    running.study,
    folders.replay,
    folders.verify,
    play.play,
    bench.bench,
):
    app.command(cls=Command)(guarded(_command))
for _name, (_description, _tools) in games.GROUPS.items():
    _tool_group = _group(_description)
    app.add_typer(_tool_group, name=_name)
    for _tool in _tools:
        _tool_group.command(cls=games.PARSERS.get(_tool, Command))(guarded(_tool))


def main() -> None:
    gc.set_threshold(1_000_000)  # importing Numba makes many objects, and no garbage
    prepare_process()
    try:
        app(prog_name="playout")
    finally:
        gc.freeze()  # which spares the interpreter a last collection
