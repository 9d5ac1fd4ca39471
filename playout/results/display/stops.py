"""Why a run stopped, in words."""

import math

from playout.results.analysis import evidence
from playout.results.store.folder import Folder
from playout.support import units
from playout.support.shell import command_line

_STOPS = {
    None: "It is still running, or was killed.",
    "time-limit": "It stopped at its time limit.",
    "interrupted": "It was interrupted.",
    "error": "It stopped on an error.",
}


def _unseen(folder: Folder) -> list[str]:
    """The chance of an event that the shortest stopped cell would miss once in 1 / (1 - level)."""
    counts = [evidence.independent(folder, cell) for cell in folder.ledger.verdicts]
    if not counts:
        return []
    chance = -math.expm1(math.log(1 - folder.level) / min(counts))
    odds = float(f"{1 / chance:.2g}")
    return [f"An event rarer than about 1 in {odds:,.0f} trials could still be unseen."]


def _obstacles(folder: Folder, cell: int) -> list[str]:
    """What but a wide interval kept a cell from stopping on precision."""
    rule, trials = folder.manifest.stop_rule, folder.ledger.tallies[cell].trials
    if trials < (floor := rule.get("min_trials", 0)):
        return [f"No cell stops before {floor:,} trials; --min-trials changes that."]
    found, confirmed_at = [], evidence.SKEWED_FLOORS * floor
    for metric, wanted in rule["precision"].items():
        _, _, low, high, _, caveat = folder.estimate(cell, metric)
        sums = folder.sums(cell, metric)
        is_numeric = not folder.manifest.fields.kind(metric).is_flag
        if caveat:
            found.append(f"The interval of {metric} could not be trusted: {caveat}.")
        elif isinstance(wanted, str) and low is not None and high is not None and low <= 0 <= high:
            found.append(
                f"The mean of {metric} may be 0, and then no interval is within {wanted} of it. "
                "Give a half-width instead."
            )
        elif is_numeric and sums.count < confirmed_at and evidence.is_skewed(sums, sums.count):
            found.append(f"{metric} is skewed, so it needs {confirmed_at:,} trials or more.")
    return found


def _shard_note(folder: Folder) -> str | None:
    if (shard := folder.manifest.shard) is None:
        return None
    first, count = folder.manifest.first_trial, max(cell.trials for cell in folder.manifest.cells)
    share = f"trials {first:,} to {first + count - 1:,}" if count else "empty"
    return f"This is shard {shard}, whose share is {share}. `playout merge` joins the shards."


def stop_note(folder: Folder) -> str | None:
    """Why the run stopped, unless it simply played all its trials."""
    cells, rule = len(folder.manifest.cells), folder.manifest.stop_rule
    if search := folder.manifest.search:
        if search.conclusion:
            return "These trials chose the search's winner, and so they flatter it."
        where = command_line(["--out", str(folder.path)])
        return f"This search is not finished. Resume with:\n{folder.manifest.command} {where}"
    if (learning := folder.manifest.learning) and not learning.conclusion:
        where = command_line(["--out", str(folder.path)])
        return f"No bot is learned yet. Resume with:\n{folder.manifest.command} {where}"
    if folder.is_partial:
        wanted = folder.trials_done + sum(map(folder.trials_missing, range(cells)))
        why = _STOPS.get(folder.manifest.stop_reason, "Some cells have trials left.")
        partial = f"This run is partial: {folder.trials_done:,} of {wanted:,} trials. {why}"
        return "\n".join(filter(None, [partial, _shard_note(folder)]))
    if not rule:
        return _shard_note(folder)
    capped = [cell for cell in range(cells) if cell not in folder.ledger.verdicts]
    where = f"in {cells - len(capped):,} of {units.counted(cells, 'cell')}"
    if capped:
        where += f"; {len(capped):,} reached the cap of -n first"
    if "sprt" in rule:
        return f"Stopped on an SPRT decision {where}."
    obstacles = dict.fromkeys(text for cell in capped for text in _obstacles(folder, cell))
    stopped = f"Stopped on precision {units.assignments(rule['precision'])} {where}."
    return "\n".join([stopped, *_unseen(folder), *obstacles])
