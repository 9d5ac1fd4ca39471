"""Check a run folder against itself and against the experiment, and mend it."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from playout.engine import provenance
from playout.engine.audit import Audit, gaps
from playout.engine.repair import STRAYS, CannotTell, from_rows, mend
from playout.engine.restore import Restored
from playout.engine.widening import finish_widening
from playout.errors import PlayoutError, worded
from playout.results.display import page
from playout.results.display.document import Grid
from playout.results.run import RunOrPath, path_of
from playout.results.store.folder import Folder
from playout.results.store.ledger import DamagedLedger
from playout.results.store.manifest import read_manifest
from playout.results.store.opening import read_folder
from playout.support import units
from playout.support.disk import locked
from playout.support.hints import Code


@dataclass
class Verification:
    parts: int = 0
    rows: int = 0
    recomputed: int = 0
    problems: list[str] = field(default_factory=list)  # those that remain
    repaired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = [
            *(f"Repaired: {r}" for r in self.repaired),
            *(f"Problem: {p}" for p in self.problems),
        ]
        checked = f"{units.counted(self.parts, 'part')} with {units.counted(self.rows, 'row')}"
        verdict = "All is well." if self.ok else f"{units.counted(len(self.problems), 'problem')}."
        lines += [*self.notes, f"Checked {checked}, and recomputed {self.recomputed}. {verdict}"]
        return worded("\n".join(lines))

    def _repr_html_(self) -> str:
        counts = self.parts, self.rows, self.recomputed, len(self.repaired), len(self.problems)
        header = "parts", "rows", "recomputed", "repaired", "problems"
        return page.for_notebook([Grid(header, [[f"{n:,}" for n in counts]], 0), repr(self)])


def _open(path: Path) -> tuple[Folder, list[str]]:
    """Give the folder, and what was wrong with its ledger if that had to be rebuilt."""
    try:
        folder = read_folder(path)
    except DamagedLedger as damage:
        problem = damage.problem
    else:
        if not (broken := gaps(folder)):
            return folder, []
        problem = f"the ledger does not list each trial of cell {broken[0]} once"
    try:
        return from_rows(path), [problem]
    except CannotTell as doubt:
        raise PlayoutError(f"In {path}, {problem}. {doubt}") from None


def _verify(path: Path, repair: bool, code: Code | None) -> Verification:
    folder, problems = _open(path)
    needs_code = folder.manifest.code or any(cell.code for cell in folder.manifest.cells)
    restored = None if needs_code and code is None else Restored(folder, code)
    audit = Audit(folder, restored)
    result = Verification(len(folder.ledger.parts), audit.rows, audit.recomputed)
    problems += audit.mendable()
    result.problems = [*problems, *audit.lost_tables()]
    changed = provenance.changed_files(folder.manifest, restored.experiment) if restored else []
    if change := audit.changed_model or (changed and f"{changed[0]} has changed since the run"):
        result.problems.append(change)
        result.notes.append("That is no damage to the folder. To check its rows, undo the change.")
    if problems and repair and not (change and audit.faults):
        strays = audit.strays()
        try:
            mend(audit, (restored or Restored(folder)) if audit.faults else None)
        except CannotTell as doubt:
            result.notes.append(str(doubt))
        else:
            result.repaired, result.problems = problems, result.problems[len(problems) :]
            if strays:
                result.notes.append(f"What was no part of the run is now in {STRAYS}/.")
    elif problems:
        result.notes.append(f"Mend it with: playout verify {path} --repair")
    if folder.manifest.summary_only:
        result.notes.append("This run kept no rows, so its statistics could not be recounted.")
    elif restored is None:
        result.notes.append("To recompute rows of your own code, name its file with --code FILE.py")
    return result


def verify(run: RunOrPath, *, repair: bool = False, code: Code | None = None) -> Verification:
    """Check every checksum and that each trial is there once, and recompute a sample of rows.

    Args:
        run: A `Run`, or its folder.
        repair: Play the trials of damaged or missing parts again, and rebuild a damaged ledger.
        code: The file of a user's experiment or evaluation function. Without it, no row of such a
            run is recomputed.

    Returns:
        What was checked, the `problems` that remain, what was `repaired`, and whether all is `ok`.

    >>> verify(playout.run("pig", trials=1000))
    Checked 2 parts with 1,000 rows, and recomputed 200. All is well.
    """
    path = path_of(run)
    read_manifest(path)  # which refuses what is no run, before anything is locked
    try:
        with locked(path) if repair else contextlib.nullcontext():
            if repair:
                finish_widening(path)
            return _verify(path, repair, code)
    except OSError as error:
        raise PlayoutError(f"Could not check or mend {path}: {error}.") from error
