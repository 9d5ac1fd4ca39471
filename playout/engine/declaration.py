"""Enter a request in a manifest: a new one, or a stored one that the request extends."""

import itertools
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from playout.contract.abilities import Adaptable, Match, ScriptReading, Solvable, is_paired
from playout.contract.experiment import Cell, Experiment
from playout.contract.tally import Tally
from playout.engine import provenance
from playout.engine.environment import environment
from playout.engine.identity import check_experiment, identity, is_same_code, refusal
from playout.engine.reduce import kinds_of
from playout.engine.request import Request
from playout.engine.stopping import StopRule
from playout.errors import InputError
from playout.inputs.sweeps import MAX_CELLS
from playout.programs.parameters.values import OwnDefault
from playout.results.stats.intervals import LEVEL
from playout.results.store import columns
from playout.results.store.folder import Folder, table_digest
from playout.results.store.ledger import Ledger
from playout.results.store.manifest import FORMAT_VERSION, CellRecord, Manifest, Shard
from playout.support.shell import command_line

_NONE: dict[str, Any] = {}  # shared, as 100,000 cells would hold 20 MB of empty dicts
_MOST_SOLVED_CELLS = 1_000


class Declaration(NamedTuple):
    folder: Folder  # as it will be once the request is written down. Nothing is written yet.
    cells: dict[int, Cell]  # the request's, by their numbers there
    tables: dict[str, Any]  # that those cells need, by digest


def declare(request: Request, stored: Folder | None) -> Declaration:
    """Refuse a request that the stored run cannot take. Neither of the two is changed."""
    before = stored or _empty_folder(request)
    _check_settings(request, before)
    records = [
        _completed(record, request.experiment, before.manifest.columns)
        for record in before.manifest.cells
    ]
    tallies = list(before.ledger.tallies)
    numbers = {tuple(record.parameters.values()): number for number, record in enumerate(records)}
    usual = max((record.trials for record in records), default=request.experiment.usual_trials)
    trials = request.shard.trials if request.shard else request.trials or usual
    tables = {id(table): table for cell in request.sweep.cells for table in cell.tables.values()}
    digests = {key: table_digest(table) for key, table in tables.items()}

    cells, nothing = {}, Tally()
    for cell in request.sweep.cells:
        wanted = _record(request, cell, trials, digests)
        number = numbers.get(tuple(cell.values.values()), len(records))
        if number == len(records):
            records.append(wanted)
            tallies.append(nothing)
        else:
            _check_inputs(before, records[number], wanted, cell)
            if wanted.code:
                records[number] = replace(records[number], code=wanted.code)
            if request.trials:
                count = max(wanted.trials, tallies[number].trials)
                records[number] = replace(records[number], trials=count)
        cells[number] = cell

    experiment = request.experiment
    reading = experiment.reading if isinstance(experiment, Adaptable) else ScriptReading()
    manifest = replace(
        before.manifest,
        code=identity(request.experiment.code) if request.experiment.code else None,
        cells=records,
        results=request.results,
        reset=reading.reset,
        vary_seeds=reading.vary_seeds,
        files=before.manifest.files | provenance.files_of(experiment),
        packages=before.manifest.packages | provenance.packages_of(experiment),
        search=request.search or before.manifest.search,
        learning=request.learning or before.manifest.learning,
        level=request.level,
        stop_rule=_stop_rule(request, before, cells),
        command=_command(request, before.manifest.seed, trials),
        warnings=list(dict.fromkeys([*before.manifest.warnings, *request.warnings])),
        given_in_python=before.manifest.given_in_python or request.given_in_python,
    )
    folder = Folder(request.path, manifest, replace(before.ledger, tallies=tallies))
    _check_columns(folder)
    added = {n: cell for n, cell in cells.items() if n >= len(before.manifest.cells)}
    for number, means in _exact_means(request.experiment, added).items():
        records[number].exact = means
    return Declaration(folder, cells, {digests[key]: table for key, table in tables.items()})


def _empty_folder(request: Request) -> Folder:
    experiment, (versions, machine) = request.experiment, environment()
    values = [cell.values for cell in request.sweep.cells]
    match = isinstance(experiment, Match)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        experiment=experiment.name,
        revision=experiment.revision,
        code=identity(experiment.code) if experiment.code else None,
        seed=request.seed,
        state="running",
        stop_reason=None,
        command="",
        summary_only=request.summary_only,
        match=match,
        remark=experiment.remark,
        fields=kinds_of(experiment),
        nullable=isinstance(experiment, Adaptable),
        mode=experiment.mode if isinstance(experiment, Adaptable) else "compiled",
        columns={n: columns.kind_of({cell[n] for cell in values}) for n in request.sweep.named},
        stop_rule={},
        versions=versions,
        machine=machine,
        timings=[],
        cells=[],
        variety=experiment.variety if isinstance(experiment, Match) else "",
        shard=request.shard,
        first_trial=request.shard.share(match=match).start if request.shard else 0,
    )
    return Folder(request.path, manifest, Ledger())


def _completed(record: CellRecord, experiment: Experiment, named: Collection[str]) -> CellRecord:
    """Give a stored cell the default of any parameter that the experiment has gained since."""
    values = {p.name: record.parameters.get(p.name, p.default) for p in experiment.parameters}
    for each in experiment.parameters:  # an earlier release may have stored the value itself
        is_own = each.reader and isinstance(each.default, OwnDefault)
        if is_own and each.reader and values[each.name] == each.reader.checked_default:
            values[each.name] = each.default if each.name not in named else values[each.name]
    return replace(record, parameters=values)


def _record(request: Request, cell: Cell, trials: int, digests: dict[int, str]) -> CellRecord:
    paired = is_paired(request.experiment, cell)
    record = CellRecord(cell.values, trials, paired, _NONE, _NONE, _NONE)
    if cell.tables:
        record.tables = {name: digests[id(table)] for name, table in cell.tables.items()}
    if cell.code:
        record.code = {name: identity(each) for name, each in cell.code.items()}
    record.trials = record.rounded(trials)
    if request.shard:
        share = request.shard.share(match=isinstance(request.experiment, Match))
        record.trials = len(range(share.start, min(share.stop, record.trials)))
    return record


def _exact_means(experiment: Experiment, cells: dict[int, Cell]) -> dict[int, dict[str, float]]:
    """Give the exact means of the cells for which they are cheap."""
    if not isinstance(experiment, Solvable):
        return {}
    cheap = (item for item in cells.items() if experiment.solves_quickly(item[1]))
    quick = dict(itertools.islice(cheap, _MOST_SOLVED_CELLS + 1))
    if not 0 < len(quick) <= _MOST_SOLVED_CELLS:
        return {}
    return dict(zip(quick, experiment.solve(list(quick.values())), strict=True))


def _stop_rule(request: Request, folder: Folder, cells: dict[int, Cell]) -> dict[str, Any]:
    """A run has one rule, which stays while it has stopped cells that the request leaves out."""
    stored, wanted = folder.manifest.stop_rule, request.rule.settings
    leaves_out = bool(folder.ledger.verdicts.keys() - cells.keys())
    if stored and wanted and not request.rule.is_same(stored):
        before = f"was run with {' '.join(StopRule(stored).words())}"
        if "sprt" in stored | wanted:
            raise refusal(folder.path, f"{before}, not {' '.join(request.rule.words())}")
        if leaves_out:
            raise InputError(f"{folder.path} {before}. To change that, name all its cells.")
    if leaves_out and not wanted:
        return stored
    return request.rule.succeeding(stored, folder.ledger.verdicts)


def _command(request: Request, seed: int, trials: int) -> str:
    if request.command:
        return request.command
    words = ["playout", "run", *request.words, "-n", str(trials), "--seed", str(seed)]
    words += request.rule.words()
    if request.level != LEVEL and not request.rule.settings:
        words += ["--level", str(request.level)]
    if request.summary_only:
        words.append("--summary-only")
    if request.shard:  # last, where a merge takes it off
        words += ["--shard", str(request.shard)]
    return command_line(words)


def _check_shard(wanted: Shard | None, folder: Folder) -> None:
    if wanted == (stored := folder.manifest.shard):
        return
    if stored and str(wanted) == str(stored):
        raise InputError(
            f"{folder.path} is a shard of a run with -n {stored.trials}, and another -n would move "
            "its share. Merge the shards, and extend that run."
        )
    holds = f"shard {stored}" if stored else "a whole run"
    raise refusal(
        folder.path, f"holds {holds}, not {f'shard {wanted}' if wanted else 'a whole run'}"
    )


def _check_settings(request: Request, folder: Folder) -> None:
    check_experiment(folder.path, folder.manifest, request.experiment)
    _check_shard(request.shard, folder)
    if request.seed != folder.manifest.seed:
        raise refusal(
            folder.path, f"was run with the seed {folder.manifest.seed}, not {request.seed}"
        )
    stored, experiment = folder.manifest.vary_seeds, request.experiment
    if isinstance(experiment, Adaptable) and stored not in (None, experiment.reading.vary_seeds):
        raise refusal(folder.path, "was run with other seeds varying. Drop --vary-seeds")
    if request.summary_only != folder.manifest.summary_only:
        raise refusal(
            folder.path, f"was run {'without' if request.summary_only else 'with'} --summary-only"
        )


def _check_inputs(folder: Folder, stored: CellRecord, wanted: CellRecord, cell: Cell) -> None:
    for name, value in wanted.parameters.items():
        is_same_table = stored.tables.get(name) == wanted.tables.get(name)
        if not is_same_table or not is_same_code(stored.code.get(name), cell.code.get(name)):
            raise refusal(
                folder.path, f"was run with other code or data: {name}={value} has changed since"
            )


def _check_columns(folder: Folder) -> None:
    values, kinds = folder.values, folder.manifest.columns
    if len(values) > MAX_CELLS:
        raise refusal(folder.path, f"would have more than {MAX_CELLS:,} cells")
    for name in folder.swept:
        if name not in kinds:
            raise refusal(folder.path, f"has no column for {name}, so {name} cannot vary in it")
        if kinds[name] != columns.kind_of({cell[name] for cell in values}):
            raise refusal(
                folder.path, f"stores {name} as {kinds[name]}, and these cells would change that"
            )
