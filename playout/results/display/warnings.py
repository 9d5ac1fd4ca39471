"""The warnings that are kept with a run."""

from playout.contract.experiment import FAILED, HANDED_OVER
from playout.contract.tally import counted_notes
from playout.results.display.match_overview import duplicate_warning
from playout.results.store.folder import Folder
from playout.support import units

_SHOWN = 5
_MANY = 0.01  # of the trials. Fewer that compiled code hands over cost too little to mention.


def trial_warnings(folder: Folder) -> list[str]:
    """The commonest that the trials gave, and a count of the others."""
    notes = dict(counted_notes(note for tally in folder.ledger.tallies for note in tally.notes))
    others = notes.pop("", 0)
    handed = [text for text in notes if text.startswith(HANDED_OVER)]
    failed = sum(count for text, count in notes.items() if text.startswith(FAILED))
    if sum(notes[text] for text in handed) - failed <= _MANY * folder.trials_done:
        notes = {text: count for text, count in notes.items() if text not in handed}
    ranked = sorted(notes, key=lambda text: -notes[text])
    others += sum(notes[text] for text in ranked[_SHOWN:])
    lines = [f"In {units.counted(notes[text], 'trial')}: {text}" for text in ranked[:_SHOWN]]
    return [*lines, f"Other warnings came {units.counted(others, 'time')}."] if others else lines


def warnings_of(folder: Folder) -> list[str]:
    found = [*folder.manifest.warnings, *trial_warnings(folder), duplicate_warning(folder)]
    return [text for text in found if text]
