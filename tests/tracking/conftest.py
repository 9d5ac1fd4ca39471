"""No test here depends on a real timing: they are too few to raise an alarm, or made up."""

import contextlib
import types

import pytest

from playout.tracking import past, timing


@pytest.fixture
def brief(monkeypatch):
    """Real processes and a real clock. Two samples can never make a slowdown clear."""
    monkeypatch.setattr(timing, "QUICK", timing.Effort(samples=2, processes=1))
    monkeypatch.setattr(timing, "SAMPLE_SECONDS", 0.01)


@pytest.fixture
def clock(monkeypatch):
    """A trial takes `pace` in the work tree and 1 at a commit, times its process's next `luck`."""
    clock = types.SimpleNamespace(pace=1.0, luck=iter(()), timings=[], cost=0.005)
    real = past.process_in

    class Timer:
        def __init__(self, checkout):
            self.checkout = checkout

        def call(self, function, *arguments):
            if function is timing._load:
                self.luck = next(clock.luck, 1.0)
                return [clock.cost] * len(arguments[0])
            if function is timing._time:
                clock.timings.append((self, *arguments))
                return 1e-3, 1e-6 * arguments[1] * self.luck * (1 if self.checkout else clock.pace)
            with real(self.checkout) as process:
                return process.call(function, *arguments)

    monkeypatch.setattr(past, "process_in", lambda each: contextlib.nullcontext(Timer(each)))
    return clock
