"""The random streams as the kernels use them, and every method of Rng."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from scipy import stats

import playout
from playout.kernels.lanes import WIDTH, lane_numbers, store
from playout.kernels.streams import open_stream
from tests.support import FOUR_SIGMA, assert_fits, play

N = 2_000_000


@numba.njit
def open_lanes(seed, first, states):
    """Write the main streams of consecutive trials, a column for each."""
    for column in range(0, states.shape[1], WIDTH):
        stream = open_stream(seed, lane_numbers(WIDTH) + (first + column), 0)
        for word in range(4):
            store(states, word * states.shape[1] + column, stream[word])


@pytest.mark.parametrize(("seed", "first"), [(0, 0), (1, 5), (2**64 - 1, 2**63 - 17)])
def test_lanes_of_philox_match_numpy(seed, first):
    open_lanes(np.uint64(seed), first, states := np.empty((4, 16), np.uint64))
    for lane in range(16):
        oracle = np.random.Philox(key=seed, counter=(first + lane - 1) % 2**256)
        assert states[:, lane].tolist() == oracle.random_raw(4).tolist()


def test_xoshiro_matches_its_published_output():
    """The first outputs of Blackman and Vigna's xoshiro256++ from the state 1, 2, 3, 4."""
    rng = playout.Rng()
    rng.bit_generator.words[:] = (1, 2, 3, 4)
    assert [rng._word() for _ in range(4)] == [
        41943041,
        58720359,
        3588806011781223,
        3591011842654386,
    ]


class Draws(NamedTuple):
    first: float
    second: float
    sub_0: float
    sub_1: float
    last_sub: float


def draws(rng, waste: int = 0) -> Draws:
    first, second = rng.random(), rng.random()
    for _ in range(waste):
        rng.die(6)
    return Draws(
        first,
        second,
        rng.substream(0).random(),
        rng.substream(0).substream(1).random(),
        rng.substream(65_535).random(),
    )


def test_neighbouring_trials_seeds_and_substreams_are_independent():
    one, two = (list(play(draws, {}, N + 1, seed).values()) for seed in (1, 2))
    series = np.array([s[:-1] for s in one + two] + [s[1:] for s in one])
    correlations = np.corrcoef(series)[np.triu_indices(len(series), 1)]
    assert np.abs(correlations).max() < 5 / np.sqrt(N)
    for other in series[1:]:
        cells = (series[0] * 16).astype(int) * 16 + (other * 16).astype(int)
        assert stats.chisquare(np.bincount(cells)).pvalue > FOUR_SIGMA / len(series)


def test_a_substream_is_not_disturbed_and_goes_on_where_it_was():
    calm, busy = play(draws, {}, 100), play(draws, {"waste": 9}, 100)
    assert (calm["sub_0"] == busy["sub_0"]).all()
    rng = playout.Rng(1, 0)
    assert rng.substream(0).random() == calm["sub_0"][0] != rng.substream(0).random()


@pytest.mark.parametrize(
    ("experiment", "parameters"), [("pig", ""), ("risk", ""), ("warehouse", "horizon=50")]
)
def test_kernels_neighbouring_trials_and_seeds_are_uncorrelated(experiment, parameters):
    one, two = (next(iter(play(experiment, parameters, 400_000, seed).values())) for seed in (1, 2))
    for a, b in [(one, two), *((one[lag:], one[:-lag]) for lag in (1, 2, 8, 16, 32))]:
        assert abs(np.corrcoef(a, b)[0, 1]) < 4.5 / np.sqrt(len(a))


class Continuous(NamedTuple):
    random: float
    uniform: float
    normal: float
    exponential: float


def continuous(rng) -> Continuous:
    return Continuous(rng.random(), rng.uniform(-2, 5), rng.normal(3, scale=2), rng.exponential(4))


def test_continuous_methods_fit_with_their_tails():
    laws = {
        "random": stats.uniform(),
        "uniform": stats.uniform(-2, 7),
        "normal": stats.norm(3, 2),
        "exponential": stats.expon(0, 4),
    }
    columns, tail = play(continuous, {}, 5 * N), np.geomspace(3e-6, 0.005, 12)
    shares = np.concatenate([[0], tail, np.linspace(0.01, 0.99, 500), 1 - tail[::-1], [1]])
    expected = np.diff(shares) * 5 * N
    for method, law in laws.items():
        seen = np.histogram(columns[method], law.ppf(shares))[0]
        assert seen.sum() == 5 * N, method
        assert stats.chisquare(seen, expected).pvalue > FOUR_SIGMA, method
        assert (np.abs(seen - expected) < 5 * np.sqrt(expected)).all(), method


def poisson(rng, lam: float) -> int:
    return rng.poisson(lam)


def binomial(rng, n: int, p: float) -> int:
    return rng.binomial(n, p)


@pytest.mark.parametrize("lam", [0.01, 3, 9.99, 10, 47.5, 5000])
def test_poisson_fits(lam):
    outcomes = np.arange(6000)
    assert_fits(play(poisson, {"lam": lam}, N)["value"], outcomes, stats.poisson.pmf(outcomes, lam))


@pytest.mark.parametrize(
    ("n", "p"),
    [(1, 0.3), (19, 0.5), (20, 0.5), (100, 0.93), (100, 0.7), (10**9, 4e-9), (9000, 0.4)],
)
def test_binomial_fits(n, p):
    outcomes = np.arange(6000)
    assert_fits(
        play(binomial, {"n": n, "p": p}, N)["value"], outcomes, stats.binom.pmf(outcomes, n, p)
    )


def test_certain_outcomes():
    rng = playout.Rng()
    assert [rng.poisson(0), rng.binomial(0, 0.5), rng.binomial(7, 0), rng.binomial(7, 1)] == [
        0,
        0,
        0,
        7,
    ]


class Discrete(NamedTuple):
    die: int
    below: int
    between: int
    closed: int
    huge: int
    item: int
    weighted: int
    order: int
    rows: int


def discrete(rng) -> Discrete:
    order, grid = [0, 1, 2], np.array([[0, 1], [10, 2], [20, 4]])
    rng.shuffle(order)
    rng.shuffle(grid)
    return Discrete(
        rng.die(7),
        rng.integers(5),
        rng.integers(-2, 3),
        rng.integers(1, 3, endpoint=True),
        rng.integers(3 * 2**61) // 2**61,
        rng.choice((2, 4, 8)),
        rng.choice(4, p=np.array([0.1, 0.0, 0.6, 0.3])),
        3 * order[0] + order[1],
        grid[0, 0] + grid[:, 1].sum(),
    )


def test_discrete_methods_fit():
    columns = play(discrete, {}, N // 4)
    evenly = {"die": range(1, 8), "below": range(5), "between": range(-2, 3), "closed": (1, 2, 3)}
    evenly |= {
        "huge": range(3),
        "item": (2, 4, 8),
        "order": (1, 2, 3, 5, 6, 7),
        "rows": (7, 17, 27),
    }
    for name, outcomes in evenly.items():
        assert set(columns[name]) == set(outcomes)
        assert_fits(columns[name], outcomes, np.full(len(outcomes), 1 / len(outcomes)))
    assert_fits(columns["weighted"], [0, 2, 3], [0.1, 0.6, 0.3])
    assert 1 not in columns["weighted"]


@pytest.mark.parametrize(
    ("function", "parameters", "total"),
    [
        (draws, {}, 12407.854411944627),
        (continuous, {}, 44734.654093243924),
        (discrete, {}, 183621),
        (poisson, {"lam": 2.5}, 12423),
        (poisson, {"lam": 50.0}, 249470),
        (binomial, {"n": 12, "p": 0.6}, 35995),
        (binomial, {"n": 500, "p": 0.3}, 749570),
    ],
)
def test_plain_python_gives_the_compiled_values_and_they_stay(function, parameters, total):
    compiled = np.transpose(list(play(function, parameters, 5000).values()))
    plain = [np.ravel(function(playout.Rng(1, trial), **parameters)) for trial in range(5000)]
    assert (compiled == plain).all()
    assert compiled.sum() == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("die", [0]),
        ("integers", [3, 3]),
        ("normal", [0, -1]),
        ("exponential", [-1]),
        ("poisson", [-1]),
        ("binomial", [3, 1.5]),
        ("choice", [[]]),
        ("choice", [2, None, True, [0.5, 0.6]]),
        ("substream", [-1]),
        ("uniform", [2, 1]),
    ],
)
def test_bad_arguments_are_named(method, arguments):
    with pytest.raises(ValueError, match=method):
        getattr(playout.Rng(), method)(*arguments)
