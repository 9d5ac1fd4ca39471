"""Helpers that several test files share."""

import json
import math
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from playout.experiments import catalogue
from playout.programs.interpreter import pool
from playout.results.store import seal

ROOT = Path(__file__).parent.parent
HOG = f"{ROOT}/examples/hog.py:hog"
PLAYOUT = [sys.executable, "-m", "playout"]
FOUR_SIGMA = 2 * stats.norm.sf(4)
WINDOWS = sys.platform == "win32"


def posix_only(needs):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {needs}")


def split(line):
    """A command's words. On Windows a backslash is part of a path, and escapes nothing."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if WINDOWS:
        lexer.escape = ""
    return list(lexer)


def words(text):
    return dict(word.split("=") for word in text.split())


def checked(experiment, parameters):
    given = words(parameters) if isinstance(parameters, str) else parameters
    return catalogue.ready_cell(experiment, given)


def play(experiment, parameters, trials, seed=1, first=0):
    """A kernel's columns, without a run folder."""
    found, cell = checked(experiment, parameters)
    columns = found.sampler(cell, seed, np.zeros(1, np.uint8))(first, trials)
    return {metric.name: columns[metric.name] for metric in found.metrics}


def assert_mean(values, expected, slack=0.0):
    """Within 4.5 standard errors, plus the reference's own tolerance."""
    assert abs(values.mean() - expected) <= 4.5 * values.std() / math.sqrt(len(values)) + slack


def assert_fits(values, outcomes, probabilities):
    """A chi-square test, with the rare outcomes pooled."""
    expected = np.asarray(probabilities) * len(values)
    common = expected >= 10
    seen = [np.count_nonzero(values == outcome) for outcome in np.asarray(outcomes)[common]]
    seen, expected = np.append(seen, len(values) - sum(seen)), expected[common]
    expected = np.append(expected, len(values) - expected.sum())
    if expected[-1] < 10:
        seen, expected = (np.append(c[:-2], c[-2:].sum()) for c in (seen, expected))
    assert len(seen) > 1
    assert stats.chisquare(seen, expected).pvalue > FOUR_SIGMA


def rows_of(path):
    """A folder's rows as an ordinary reader sees them."""
    return pl.read_parquet(Path(path) / "trials.parquet").sort("cell", "trial")


def band_of(band, places):
    """The low and the high edge that a chart's band has at each place."""
    (outline,) = band.get_paths()
    x, y = outline.vertices.T
    return np.array([(y[x == place].min(), y[x == place].max()) for place in places])


def assert_as_released(summary, released):
    """Bit for bit, but that the releases wrote their intervals with Linux's sin, cos and tan.

    They also called an ordinary tail a rare event. That caveat may be lifted, and none added.
    """
    is_lifted = (released["caveat"] == "a rare event").fill_null(False) & ~summary["thin"]
    is_kept = ~(is_lifted & (released["ci_method"] == "Student's t"))
    released = released.with_columns(pl.when(is_kept).then("caveat"), pl.col("thin") & is_kept)
    summary, ends = summary.select(released.columns), ["low", "high"] if WINDOWS else []
    assert_frame_equal(summary.drop(ends), released.drop(ends), check_exact=True)
    assert_frame_equal(summary.select(ends), released.select(ends), rel_tol=1e-13, abs_tol=0)


def tamper(path, change):
    """Change a sealed JSON file in place, and make its checksum fit."""
    data = json.loads(Path(path).read_text("utf-8"))
    data.pop("checksum")
    change(data)
    Path(path).write_bytes(b"".join(seal.seal(seal.line(json.dumps(data)[1:-1])).pieces))


def snapshot(path):
    files = (p for p in Path(path).rglob("*") if p.is_file())
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in files}


def shell(*arguments, **options):
    command = [*PLAYOUT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*PLAYOUT, *map(str, arguments)], encoding="utf-8", **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def with_trials(command, trials):
    """A stored command, with another number of trials."""
    return re.sub(r" -n \S+", "", command) + f" -n {trials}"


def close_idle_interpreters():
    """They would wait a while for the next run, each with its scratch folder."""
    while pool._idle:
        pool._idle.pop().close()
