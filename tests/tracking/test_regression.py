import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import playout
from playout.tracking import checksums, regression


def samples(rng, code=1.0, machine=1.0, noise=0.03, count=15):
    """Made-up samples, from code and a machine that take so many times longer than usual."""
    load = machine * rng.lognormal(0, noise, count)
    seconds = code * load * rng.lognormal(0, noise, count)
    return pl.DataFrame({"trials": 1000, "seconds": seconds, "reference_seconds": load})


@pytest.mark.parametrize(
    ("change", "has_same_rows", "alarms"),
    [
        ({}, True, 0),
        ({"code": 1.25}, True, 200),
        ({"code": 1.25}, None, 200),
        ({"code": 1.03}, True, 0),
        ({"code": 0.7}, True, 0),
        ({"machine": 1.4}, True, 0),
        ({"machine": 0.7}, True, 0),
        ({"code": 1.5, "count": 2}, True, 0),
        ({}, False, 200),
    ],
)
def test_an_alarm_needs_a_large_and_clear_slowdown_or_other_results(change, has_same_rows, alarms):
    rng = np.random.default_rng(1)
    speeds = [regression.speed(samples(rng), samples(rng, **change)) for _ in range(200)]
    assert sum(regression.judge(each, has_same_rows, 0.1).alarm for each in speeds) == alarms


@pytest.mark.parametrize(("given", "share"), [("10%", 0.1), (0.25, 0.25), (".5", 0.5), ("300%", 3)])
def test_a_threshold_is_a_percentage_or_a_share(given, share):
    assert regression.checked_threshold(given) == share


@pytest.mark.parametrize(
    "given", ["10", 1, "0%", "-5%", "%", "", "fast", "10%%", np.nan, True, None]
)
def test_any_other_threshold_is_refused(given):
    with pytest.raises(playout.InputError, match="such as 10%"):
        playout.bench("pig", threshold=given)


@pytest.mark.parametrize(
    "column",
    [
        lambda x: np.array([x, np.nan]),
        lambda x: pa.array([[x], None]),
        lambda x: pa.array([[{"key": "a", "value": x}]]),
    ],
)
def test_the_rounded_checksum_forgives_only_the_last_bits(column):
    usual, last_bit, other = (
        checksums.of_columns([column(x)]) for x in (2.0, np.nextafter(2.0, 0), 2.0001)
    )
    assert usual.exact != last_bit.exact
    assert usual.rounded == last_bit.rounded != other.rounded


def test_without_floats_nothing_is_rounded():
    assert checksums.of_columns([np.arange(3), pa.array(["a", None, "b"])]).rounded is None
