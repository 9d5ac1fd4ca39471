"""Code that Numba compiles as it stands has Python's rows, or hands the trial over."""

import math
import warnings

import numba
import numpy as np
import pytest

import playout
from playout.compiler.reasons import DEPTH_OF_CALLS, ERROR, INEXACT, OVERFLOW, TYPE, WORDS
from playout.programs.compiled.direct import compiler, screening
from playout.programs.compiled.direct.guards import HandOver
from playout.programs.reach.code import UserCode
from tests.support import rows_of

LEAST, MOST = -(2**63), 2**63 - 1


def compiled(function):
    return compiler.jitted(UserCode.of(function), has_guards=True)


def unset(n):
    for turn in range(n):
        if turn == 3:
            found = turn
    return found


def countdown(n):
    return 0 if n == 0 else 1 + countdown(n - 1)


def ping(n):
    if n == 0:
        return 0
    return 1 + pong(n - 1)


def pong(n):
    return 1 + ping(n - 1)


def applied(function, n):
    return function(n)


def narrow_total(n):
    total = 0
    for item in np.full(n, 100, np.uint8):
        total += item
    return total


def stored(n):
    items = np.zeros(1, np.uint8)
    items[0] = n
    return items[0]


@pytest.mark.parametrize(
    ("function", "fine", "bad", "reason"),
    [
        (lambda n: n + 1, MOST - 1, MOST, OVERFLOW),
        (lambda n: n - 1, LEAST + 1, LEAST, OVERFLOW),
        (lambda n: n * n, 3_037_000_499, 3_037_000_500, OVERFLOW),
        (lambda n: -n, MOST, LEAST, OVERFLOW),
        (lambda n: abs(n), -MOST, LEAST, OVERFLOW),
        (lambda n: n // -1, MOST, LEAST, OVERFLOW),
        (lambda n: 1 << n, 62, 63, OVERFLOW),
        (lambda n: -8 >> n, 63, -1, ERROR),
        (lambda n: 3**n, 39, 40, OVERFLOW),
        (lambda n: pow(2, n), 0, -1, TYPE),
        (lambda n: sum([n, n, 1]), 2**61, 2**62, OVERFLOW),
        (lambda n: applied(lambda m: m * 2, n), 5, MOST, OVERFLOW),
        (lambda x: int(x), -2.5, math.nan, ERROR),
        (lambda x: round(x), 2.5, 1e19, OVERFLOW),
        (lambda x: math.floor(x), -2.5, math.inf, ERROR),
        (lambda x: round(x, 1), 0.26, 0.15, INEXACT),
        (lambda x: math.sqrt(x), math.inf, -1.0, ERROR),
        (lambda x: math.log(x), 2.0, 0.0, ERROR),
        (lambda x: math.exp(x), -1000.0, 1000.0, ERROR),
        (lambda x: x**0.5, 4.0, -4.0, ERROR),
        (lambda n: np.uint8(n), 255, 256, ERROR),
        (stored, 255, 256, ERROR),
        (lambda n: np.full(1, 100, np.uint8)[0] + n, 155, 156, TYPE),
        (unset, 4, 3, ERROR),
        (countdown, 500, 10**9, DEPTH_OF_CALLS),
        (ping, 500, 1000, DEPTH_OF_CALLS),
    ],
)
def test_a_guard_passes_pythons_value_and_stops_any_other(function, fine, bad, reason):
    twin = compiled(function)
    with pytest.raises(HandOver) as caught:
        twin(bad)
    assert caught.value.args[:2] == (reason, __file__)
    assert twin(fine) == function(fine)


def test_numpys_integers_wrap_without_a_hand_over():
    def wrapping(n):
        byte, small, word = np.uint8(n), np.int8(n // 2), np.uint64(n)
        word = (word ^ (word << np.uint64(60))) * np.uint64(0x9E3779B97F4A7C15)
        half = np.uint32(word) * np.uint32(2654435761)
        mixed = (byte + 200) // 3, byte * byte, -byte, ~byte, byte << 3, int(byte) + 200
        return (
            mixed,
            small * 3,
            small + byte,
            word,
            word >> 7,
            word & 255,
            -word,
            half >> 4,
            narrow_total(n),
        )

    twin = compiled(wrapping)
    with warnings.catch_warnings(action="ignore"):
        assert [twin(n) for n in range(256)] == [wrapping(n) for n in range(256)]


def test_a_helper_under_the_users_njit_wraps_as_it_does_in_the_interpreter():
    step = numba.njit(lambda state: state * 6364136223846793005 + 1)

    def twice(n):
        return step(step(n))

    assert compiled(twice)(12345) == twice(12345)


def test_a_hand_over_frees_the_arrays_of_every_frame():
    def inner(items, n):
        more = [items.copy(), items]
        return len(more) * n + more[0][0]

    def outer(n):
        items = np.zeros(100, np.int64)
        return inner(items, n) + items[n % 101]

    twin, runtime = compiled(outer), numba.core.runtime
    assert twin(1) == 2
    runtime._nrt_python.memsys_enable_stats()
    try:
        for n, error in ((MOST, HandOver), (100, IndexError)):
            with pytest.raises(error):
                twin(n)
        counts = runtime.rtsys.get_allocation_stats()
    finally:
        runtime._nrt_python.memsys_disable_stats()
    assert counts.mi_alloc == counts.mi_free > 0


def test_a_run_has_pythons_rows_and_says_where_it_handed_over():
    def growth(rng) -> float:
        pot = 1
        for _ in range(len(np.hanning(38))):
            pot *= rng.die(6)
        return pot

    run = playout.run(growth, trials=500, seed=1, mode="compiled", out="compiled")
    playout.run(growth, trials=500, seed=1, mode="python", out="python")
    assert rows_of("compiled").equals(rows_of("python"))
    assert f"line {growth.__code__.co_firstlineno + 3}: {WORDS[OVERFLOW]}" in str(run.warnings)


def test_numba_is_not_tried_on_another_librarys_code():
    from scipy import constants, special, stats

    def catching(rng):
        try:
            return rng.die(6)
        except Exception:
            return 0

    unfit = [lambda: stats.norm.cdf(1), lambda: special.erf(1), lambda: stats.sem([1]), catching]
    assert not any(screening.may_compile(UserCode.of(each)) for each in unfit)
    assert screening.may_compile(UserCode.of(lambda: np.exp(constants.pi) + countdown(math.e)))
