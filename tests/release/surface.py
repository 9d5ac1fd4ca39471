"""Record the public surface of the installed Playout, as `{section: {subject: facts}}`.

The same code recorded surface.json from release 1.0.0, so it may use only what that had.
"""

import hashlib
import inspect
import json
import shlex
import shutil
import sys
from pathlib import Path

import polars as pl
import typer
from matplotlib.figure import Figure
from typer.testing import CliRunner

import playout
from playout.cli import app

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "release-1.0.0"
ENDGAME = "XO" * 28 + "-------- O"
BUILT_IN = {
    "pig": {"bot": ["hold:10", "hold:20"]},
    "piglet": {},
    "pig-turns": {},
    "pig-duel": {"player": ["hold:10", "hold:20"], "opponent": "hold:25"},
    "risk-roll": {},
    "risk": {},
    "reversi": {"player": "random"},
    "warehouse": {},
}
DRAWS = {
    "die": lambda rng: rng.die(6),
    "random": lambda rng: rng.random(),
    "integers": lambda rng: [rng.integers(10**12), rng.integers(-3, 3, endpoint=True)],
    "uniform": lambda rng: rng.uniform(-2, 5),
    "normal": lambda rng: rng.normal(1, 2),
    "exponential": lambda rng: rng.exponential(3),
    "poisson": lambda rng: [rng.poisson(3), rng.poisson(500)],
    "binomial": lambda rng: [rng.binomial(12, 0.3), rng.binomial(1000, 0.6)],
    "choice": lambda rng: [rng.choice(9), rng.choice([4, 5, 6], p=[0.2, 0.3, 0.5])],
    "shuffle": lambda rng: rng.shuffle(cards := list(range(8))) or cards,
    "substream": lambda rng: [rng.substream(0).random(), rng.substream(7).random()],
}
JSON_COMMANDS = [
    "list",
    "list pig",
    "run pig -n 100 --seed 1 --out printed",
    "exact risk",
    "exact risk --distribution conquered",
    "summary pig",
    "compare pig",
    "compare pig --best min",
    "distribution pig",
    "distribution pig --histogram",
    "distribution pig --chance turns<=5",
    "match pig-duel",
    "match pig-duel --ratings",
    "match pig-duel --cross-table",
    *(f"replay {name} --trial 0" for name in BUILT_IN),
    "replay experiment --trial 0 --code models.py",
    "bench pig --quick --history slow.parquet",
    "bench --show --history slow.parquet",
    "pig policy pig",
    "risk odds",
    "risk needed",
    "reversi perft 2",
    f"reversi solve '{ENDGAME}'",
    "reversi games reversi",
]


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def exported():
    modules = playout, playout.pig, playout.risk, playout.reversi
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def names():
    def kind(thing):
        if inspect.ismodule(thing):
            return "module"
        return "class" if inspect.isclass(thing) else "function" if callable(thing) else "value"

    return {"exported": {name: kind(thing) for name, thing in exported().items()}}


def signature(function):
    """For each parameter: its name, its kind and, if it has one, its default."""
    return [
        [p.name, p.kind.name.lower(), *([] if p.default is p.empty else [repr(p.default)])]
        for p in inspect.signature(function).parameters.values()
    ]


def signatures():
    found = {n: f for n, f in exported().items() if callable(f) and not inspect.isclass(f)}
    found["playout.Rng"] = playout.Rng
    for owner in (playout.Rng, playout.Run):
        own = [name for name in public(owner) if name in vars(owner)]
        found |= {f"{owner.__name__}.{name}": getattr(owner, name) for name in own}
    return {name: signature(each) for name, each in found.items() if callable(each)}


def exceptions():
    """Which `except` clauses catch each one, and which do not."""
    own = playout.PlayoutError, playout.InputError, playout.Interrupted
    clauses = *own, Exception, ValueError, KeyboardInterrupt
    return {error.__name__: {c.__name__: issubclass(error, c) for c in clauses} for error in own}


def streams():
    def text(value):  # the last bits of log and exp depend on the system
        return " ".join(map(text, value)) if isinstance(value, list) else f"{value:.12g}"

    def checksum(draw):
        rng = playout.Rng(seed=2024, trial=3)
        return hashlib.sha256(text([draw(rng) for _ in range(50)]).encode()).hexdigest()[:16]

    return {"Rng": {name: checksum(draw) for name, draw in DRAWS.items()}}


def experiments():
    """The parameters with their defaults, the bots and the metrics."""
    tables = {name: playout.describe(name)["kind", "name", "default"] for name in BUILT_IN}
    return {
        name: {f"{kind} {item}": default for kind, item, default in table.iter_rows()}
        for name, table in tables.items()
    }


def commands():
    def facts(parameter):
        found = {"required": parameter.required, "many": parameter.multiple or parameter.nargs < 0}
        found["switch"] = getattr(parameter, "is_flag", False)
        found["default"] = None if parameter.default is None else str(parameter.default)
        return {fact: value for fact, value in found.items() if value}

    def walk(words, command):
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments]
        inputs = {f"argument {number}": facts(p) for number, p in enumerate(arguments, 1)}
        yield words, inputs | {flag: facts(p) for p in options for flag in p.opts}
        for name, child in getattr(command, "commands", {}).items():
            yield from walk(f"{words} {name}", child)

    return dict(walk("playout", typer.main.get_command(app)))


def slow_history(path, run):
    """The release's history, as if from the machine of `run`, with few trials and long times.

    A new entry is then compared with it, is quickly taken, and cannot be slower.
    """
    machine = json.loads((run.path / "manifest.json").read_text())["machine"]
    pl.read_parquet(FIXTURES / "history.parquet").with_columns(
        machine=pl.lit("{system} {processor}, {cores} cores".format(**machine)),
        trials=pl.lit(2, pl.Int64),
        seconds=pl.col("seconds") + 1,
    ).write_parquet(path)


def fill_folder():
    """Put what `objects`, `tables` and `json_fields` read into the current folder."""
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    for name, parameters in BUILT_IN.items():
        run = playout.run(name, parameters, trials=100, seed=1, out=name)
    # One for each benchmark, or the second would be compared with the first one's real times.
    slow_history("tables.parquet", run)
    slow_history("slow.parquet", run)


def kind_of(value):
    """The public type, since the names of Playout's own classes are free to change."""
    kinds = bool, int, float, str, dict, list, tuple, Path, pl.DataFrame, Figure, playout.Run
    found = next((kind.__name__ for kind in kinds if isinstance(value, kind)), None)
    return found or ("callable" if callable(value) else type(value).__name__)


def objects():
    def attributes(thing):
        return {name: kind_of(getattr(thing, name)) for name in public(thing)}

    def roll(rng: playout.Rng, sides: int = 6) -> int:
        """Roll a die."""
        return rng.die(sides)

    def decorated(experiment):
        called = experiment(playout.Rng(seed=1, trial=0), sides=1000)
        return {"call": called, "__name__": experiment.__name__, "__doc__": experiment.__doc__}

    run = playout.load("pig")
    results = {
        "run": playout.run("pig", trials=2, out="returned"),
        "load": run,
        "plot": playout.plot(run),
        "report": playout.report("study"),
        "run_study": playout.run_study("study.toml", out="study"),
        "reversi.perft": playout.reversi.perft(1),
        "Run.trials": run.trials(),
        "Run._repr_html_": run._repr_html_(),
    }
    return {
        "results": {name: kind_of(result) for name, result in results.items()},
        "run": attributes(run),
        "replay": attributes(playout.replay(run, 0)),
        "verify": attributes(playout.verify(run)),
        "compare": attributes(run.compare()),
        "best": attributes(run.best()),
        "experiment": decorated(playout.experiment(roll)),
        "experiment(check)": decorated(playout.experiment(check=lambda sides: sides > 1)(roll)),
    }


def tables():
    run, match = playout.load("pig"), playout.load("pig-duel")
    found = {
        "describe": playout.describe(),
        "describe pig": playout.describe("pig"),
        "exact": playout.exact("pig"),
        "exact distribution": playout.exact("pig", distribution="turns"),
        "bench": playout.bench("pig", quick=True, history="tables.parquet"),
        "history file": pl.read_parquet("tables.parquet"),
        "summary": run.summary(),
        "summary.parquet": pl.read_parquet("pig/summary.parquet"),
        "cells.parquet": pl.read_parquet("pig/cells.parquet"),
        "trials.parquet": pl.read_parquet("pig/trials.parquet"),
        "compare": run.compare().table,
        "best": run.best().table,
        "quantiles": run.quantiles(),
        "histogram": run.histogram(),
        "chance": run.chance("turns<=5"),
        "match": match.match(),
        "match with an SPRT": playout.load("sprt").match(),
        "cross_table": match.cross_table(),
        "ratings": match.ratings(),
        "pig.policy": playout.pig.policy(),
        "pig.policy in a duel": playout.pig.policy("pig-duel", {"player": "keep-pace"}),
        "risk.odds": playout.risk.odds(),
        "risk.needed": playout.risk.needed(),
        "reversi.solve": playout.reversi.solve(ENDGAME),
        "reversi.games": playout.reversi.games("reversi"),
        "trials of a user's experiment": playout.load("experiment").trials(),
    }
    for name in BUILT_IN:
        found[f"cells of {name}"] = playout.load(name).cells()
        found[f"trials of {name}"] = playout.load(name).trials()
        found[f"events of {name}"] = playout.replay(name, 0).events
    return {
        name: {column: str(dtype) for column, dtype in table.collect_schema().items()}
        for name, table in found.items()
    }


def json_fields():
    """Each field's type, or None where it is null in every row."""

    def fields(line):
        words = [*shlex.split(line), "--format", "json"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        rows = json.loads(result.stdout)
        return {
            field: next((kind_of(row[field]) for row in rows if row[field] is not None), None)
            for field in rows[0]
        }

    return {line: fields(line) for line in JSON_COMMANDS}


SECTIONS = names, signatures, exceptions, streams, experiments, commands
SECTIONS += objects, tables, json_fields


def as_text(record):
    """JSON with a line for each subject."""

    def block(subjects):
        lines = (f"  {json.dumps(name)}: {json.dumps(facts)}" for name, facts in subjects.items())
        return ",\n".join(lines)

    sections = (f' "{name}": {{\n{block(subjects)}\n }}' for name, subjects in record.items())
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    fill_folder()
    Path(sys.argv[1]).write_text(as_text({each.__name__: each() for each in SECTIONS}))
