import textwrap
import time
from types import SimpleNamespace

import hypothesis
import pytest
from typer.testing import CliRunner

from playout.cli import app
from playout.engine import coordinator, plan
from playout.programs.experiment import UserExperiment
from tests.support import split

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def cli():
    """Run a command line in this process, and check its exit code."""

    def invoke(line, code=0, keys=None):
        result = CliRunner().invoke(app, split(line), input=keys, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8", newline="")
        return name

    return write_file


@pytest.fixture
def compiled_at_once(monkeypatch):
    """Under auto, a program that compiles plays all its trials compiled, however few they are."""

    def ready(experiment, cells, settings, usual=UserExperiment.ready):
        return usual(experiment, cells, settings._replace(is_timed=True))

    monkeypatch.setattr(UserExperiment, "ready", ready)


@pytest.fixture
def tiny_tasks(monkeypatch):
    monkeypatch.setattr(plan, "TASK_SECONDS", 2e-4)


@pytest.fixture
def tasks_of_one_batch(monkeypatch):
    """So that their number does not depend on the machine's speed."""
    monkeypatch.setattr(plan, "TASK_SECONDS", 1e-12)


@pytest.fixture
def time_runs_out(monkeypatch):
    """Put the coordinator's clock forward by an hour once a condition holds."""

    def when(condition):
        ahead = 0

        def clock():
            nonlocal ahead
            if not ahead and condition():
                ahead = 3600
            return time.perf_counter() + ahead

        monkeypatch.setattr(coordinator, "time", SimpleNamespace(perf_counter=clock))

    return when
