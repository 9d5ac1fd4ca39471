"""From a block of rows to its tally."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from playout.contract.abilities import GAME_HASH
from playout.contract.experiment import NOTES, Columns, Experiment
from playout.contract.kinds import Result, Tallying
from playout.contract.tally import (
    SKETCH_SIZE,
    Tally,
    counted_notes,
)
from playout.kernels import sums as kernels
from playout.results.stats.fields import Fields


def kinds_of(experiment: Experiment) -> Fields:
    return Fields({metric.name: metric.kind for metric in experiment.metrics})


def tally_of(
    columns: Columns, kinds: Mapping[str, Result], *, match: bool, paired: bool, binned: bool
) -> Tally:
    method, metrics = Tallying(kernels, paired, binned), {}
    for name, kind in kinds.items():
        metrics.update(kind.tally(name, columns[name], method))
    trials = len(columns[next(iter(kinds))])
    notes = counted_notes(Counter(columns[NOTES]).items()) if NOTES in columns else ()
    if not match:
        return Tally(trials, metrics, notes=notes)
    halves = 1 + columns["win"].view(np.int8) - columns["loss"].view(np.int8)
    by_seat = np.bincount(halves + 3 * columns["player_first"].view(np.int8), minlength=6).tolist()
    pairs = np.bincount(halves[::2] + halves[1::2], minlength=5).tolist() if paired else ()
    sketch = np.unique(columns[GAME_HASH])[:SKETCH_SIZE].tolist() if GAME_HASH in columns else ()
    return Tally(trials, metrics, tuple(by_seat), tuple(pairs), tuple(sketch), notes)
