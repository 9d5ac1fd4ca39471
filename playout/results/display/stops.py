"""Why a run stopped, in words."""

from playout.results.store.folder import Folder
from playout.support import units

_STOPS = {
    None: "It is still running, or was killed.",
    "time-limit": "It stopped at its time limit.",
    "interrupted": "It was interrupted.",
    "error": "It stopped on an error.",
}


def stop_note(folder: Folder) -> str | None:
    """Why the run stopped, unless it simply played all its trials."""
    cells, rule = len(folder.manifest.cells), folder.manifest.stop_rule
    if folder.is_partial:
        wanted = folder.trials_done + sum(map(folder.trials_missing, range(cells)))
        why = _STOPS.get(folder.manifest.stop_reason, "Some cells have trials left.")
        return f"This run is partial: {folder.trials_done:,} of {wanted:,} trials. {why}"
    if not rule:
        return None
    stopped = len(folder.ledger.verdicts)
    why = (
        f"precision {units.assignments(rule['precision'])}"
        if "precision" in rule
        else "an SPRT decision"
    )
    capped = f"; {cells - stopped:,} reached the cap of -n first" if stopped < cells else ""
    return f"Stopped on {why} in {stopped:,} of {units.counted(cells, 'cell')}{capped}."
