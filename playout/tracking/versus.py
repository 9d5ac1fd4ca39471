"""The work tree against a commit, timed side by side."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from playout.errors import InputError
from playout.inputs.files import Files
from playout.support import git
from playout.support.signals import interruptibly
from playout.tracking import past, regression, timing, workloads
from playout.tracking.regression import Verdict
from playout.tracking.timing import Effort, Side
from playout.tracking.workloads import Choice

_log = logging.getLogger("playout")


def checked_choice(choice: Choice | None) -> Choice:
    """Only files have a past."""
    if choice is None:
        raise InputError("--versus times an experiment of your own. Name it, as FILE.py:FUNCTION.")
    values = list((choice.parameters or {}).values())
    values += [item for value in values if isinstance(value, list | tuple) for item in value]
    if any(map(callable, [choice.experiment, *values])):
        raise InputError(
            'A function in memory is the same at every commit. Name it as "file.py:function".'
        )
    if not choice.file and not any(".py" in str(each) for each in values):
        raise InputError(
            f"--versus times code of your own, and {choice.experiment} names none. Give "
            "FILE.py:FUNCTION, or drop --versus to compare with the history."
        )
    return choice


def compare(
    choice: Choice, ref: str, effort: Effort, threshold: float
) -> tuple[list[pl.DataFrame], list[Verdict], str]:
    """The work tree's samples and verdict for each workload, and the commit that `ref` names."""
    with tempfile.TemporaryDirectory(prefix="playout-", ignore_cleanup_errors=True) as scratch:
        checkout = git.check_out(ref, choice.folder, Path(scratch))
        if choice.file:
            checkout.file(choice.file)  # before anything is compiled
        now = interruptibly(lambda: workloads.of_experiment(choice, Files()))
        then = {each.name: each for each in past.workloads_at(checkout, choice)}
        for name in sorted(then.keys() - {each.name for each in now}):
            _log.warning("%s: Nothing was compared: only %s has this cell.", name, ref)
        # Both sides play the same trials: as many as the slower one can in a timing.
        now = [replace(w, trials=min(w.trials, then.get(w.name, w).trials)) for w in now]
        now.sort(key=lambda each: each.name not in then)  # so that pairs have the same place
        old = [replace(then[each.name], trials=each.trials) for each in now if each.name in then]
        after, before = timing.measure([Side(now), Side(old, checkout)], effort)

    verdicts = [
        regression.judge(regression.speed(a, b), a["checksum"][0] == b["checksum"][0], threshold)
        for a, b in zip(before, after, strict=False)
    ]
    note = f"Nothing was compared: {ref} does not have this cell."
    verdicts += [Verdict(verdict="not in that commit", note=note)] * (len(after) - len(before))
    return after, verdicts, checkout.commit
