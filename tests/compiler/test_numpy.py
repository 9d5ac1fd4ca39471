"""NumPy's generators and arrays give the interpreter's rows, bit for bit."""

import numpy as np
import pytest

from playout.compiler.reasons import Obstacle
from tests.compiler.twin import assert_compiles, compare_source
from tests.support import WINDOWS

NO_BTPE = WINDOWS or np.lib.NumpyVersion(np.__version__) >= "2.5.0"


def program(expressions, before="", head="def play():"):
    """A trial with a field for each expression."""
    fields = "".join(
        f"{line!r}: {line},\n" for line in map(str.strip, expressions.strip().split("\n"))
    )
    return f"import numpy as np\nimport playout\n{head}\n    {before}\n    return {{{fields}}}\n"


DISTRIBUTIONS = """
    g.random()
    g.uniform(1, 4, (2, 2))[1]
    g.standard_normal()
    g.multinomial(20, [0.2, 0.0, 0.5, 0.3])
    g.multinomial(500, np.ones(3) / 3, size=2)[1]
    g.multivariate_normal([1, 2], [[2, 0.3], [0.3, 1]])
    g.multivariate_normal(np.zeros(2), np.eye(2) + 0.5, 3)[:, 1]
    g.normal(3, 2)
    g.normal([0, 10], 2)
    g.lognormal(0, 0.5)
    g.exponential(2, 3)
    g.gamma(0.4) + g.gamma(1) + g.gamma(2.5, 3)
    g.beta(0.5, 0.7) + g.beta(2, 3)
    g.chisquare(3) + g.standard_t(4) + g.weibull(1.5) + g.pareto(3)
    g.triangular(0, 1, 3) + g.laplace() + g.logistic() + g.gumbel()
    [g.poisson(3), g.poisson(80), g.geometric(0.1), g.geometric(0.6), g.negative_binomial(3, 0.4)]
    [g.binomial(n, p) for n, p in [(10, 0.3), (0, 0.5), (5, 0.0), (900, 0.4), (900, 0.9), (9, 1.0)]]
    g.choice(["a", "b", "c"])
    [g.choice(range(2, 9, 3)), g.choice((4, 5)), *g.choice(range(3), 2)]
    g.choice([1, 2.5], p=[0.25, 0.75])
    g.choice([5, 6, 7], size=4)
    g.choice(9, 4, replace=False)
    g.choice(4, 3, replace=False, p=[0.7, 0.1, 0.1, 0.1])
    g.permutation(6)
    [g.shuffle(deck), *deck][1:]
"""


@pytest.mark.slow
def test_the_global_generator():
    own = """g.rand()
        g.randn(3)
        [g.randint(6), g.randint(1, 2), g.randint(-5, 2**40)]
        g.randint(1, 7, size=3)
        [g.randn(), g.seed(), g.randn(), g.seed(4), g.randn(), g.RandomState(4).randn()]
    """
    source = program(DISTRIBUTIONS + own, "g = np.random; deck = [1, 2, 3, 4]")
    if WINDOWS:  # see the next test
        source = source.replace("2**40", "2**31")
    if NO_BTPE:
        source = source.replace("(900,", "(70,")
    assert_compiles(source, trials=300)


@pytest.mark.parametrize(
    ("call", "is_out_of_reach"),
    [("binomial(900, 0.4)", NO_BTPE), ("randint(2**40, dtype=np.int64)", WINDOWS)],
)
def test_large_draws_are_handed_over_where_numpys_code_is_out_of_reach(call, is_out_of_reach):
    twins = compare_source(program(f"np.random.{call}"), trials=20)
    assert bool(twins.handed_over) == is_out_of_reach


@pytest.mark.slow
def test_generators_of_a_script():
    own = """g.integers(1, 6, size=3, endpoint=True)
        [g.integers(1), g.integers(2**32), g.integers(3 * 2**30), g.integers(2**32 + 1)]
        g.choice(20_000, 500, replace=False)[:3]
        [OWN.integers(9), OLD.rand(), playout.Rng(3, 4).die(100)]
    """
    head = "OWN, OLD = np.random.default_rng(1), np.random.RandomState(1)\n"
    before = "g = np.random.default_rng(5); deck = [1, 2, 3, 4]"
    assert_compiles(program(DISTRIBUTIONS + own, before, head + "def play():"), trials=100)


def test_rng_with_sizes():
    calls = """
        [rng.normal(), rng.gamma(2.0), rng.integers(6, endpoint=True), rng.choice(2, p=[0.5, 0.5])]
        rng.normal(size=2)
        rng.die(6, 3)
        rng.integers(1, 7, 2)
        rng.binomial(np.array([5, 500]), 0.4)
        rng.choice(52, size=5, replace=False)
        rng.choice([3, 4], 3, p=np.array([0.2, 0.8]))
        rng.substream(1).permutation([4, 5, 6])
        [rng.shuffle(a), *a][1:]
    """
    assert_compiles(program(calls, "a = np.arange(5)", "def play(rng):"))


def test_arrays():
    before = (
        "x = rng.normal(size=300); d = rng.die(6, 12); m = rng.random((3, 4)); "
        "v = d[2:5]; v += 1; z = np.zeros(4, dtype=int); z[1] = 2.9; z[z == 0] = 7; "
        "z[2:] = [1, 2]; m[1, 2] = 5; TOTALS[d[0] % 3] += 1; GRID[1][0] += d[1]"
    )
    expressions = """
        [x.sum(), x.mean(), x.std(), np.var(x, ddof=1), x.min(), np.median(x)]
        [np.percentile(x, 5), np.quantile(d, 0.9), np.percentile(x, 100)]
        np.mean([1, 2, d[0]])
        [x.argmax(), (x > 0).sum(), len(x[(x > 0) & ~(x > 1)]), np.count_nonzero(d == 3)]
        [np.any(d > 5), (d > 1).all(), 3 in d]
        (np.exp(x) * ROOT + np.log(abs(x)) ** 2 - 1 / x)[:20]
        [np.sqrt(d[0]), np.exp(x[0]), np.maximum(x[0], 0), np.round(x[1], 2), np.clip(x[2], 0, 1)]
        d * 2**62 + d // 2 - d % 3
        np.cumsum(x)[-3:]
        np.where(d > 3, d, 0.5)
        np.sort(d)[::-1]
        np.argsort(x)[:3]
        np.bincount(d, minlength=9)
        np.unique(d, return_counts=True)[1]
        np.concatenate([z, TOTALS, GRID[1], np.diff(d)])
        np.linspace(0, 1, 4) + np.arange(0, 1, 0.3)
        m.sum(axis=0) + m.mean(axis=1)[0] + (m * z)[2] + m.cumsum(axis=1)[0]
        [m.sum(), m[m > 0.5].max(), m.shape[1], d.reshape(-1, 3)[1, 2]]
        (NAMES[d % 2] == "heads").astype(int)
    """
    head = (
        "TOTALS, GRID, ROOT = np.zeros(3), np.ones((2, 2), int), np.sqrt(2)\n"
        "NAMES = np.array(['heads', 'tails'])\ndef play(rng):"
    )
    assert_compiles(program(expressions, before, head))


@pytest.mark.slow
def test_a_matrix_is_remembered_only_for_its_own_items():
    """There are more matrices than the heap remembers, and each trial spoils what it is given."""
    before = (
        "m = np.eye(2) * rng.die(12) + 0.5; c = np.linalg.cholesky(m); c += 1; "
        "m[0, 0] += rng.die(2) - 1"
    )
    expressions = "c[1]\nnp.linalg.cholesky(m)[1]\nnp.linalg.inv(m)[0]"
    assert_compiles(program(expressions, before, "def play(rng):"), trials=200)


def test_what_numpy_refuses_or_warns_of_is_handed_over():
    twins = compare_source(
        """
        import numpy as np

        def play(rng):
            a, case = np.array([1, 2, 3]), rng.die(5)
            if case == 1:
                return a[1] ** -1
            if case == 2:
                return (a**-1)[0]
            if case == 3:
                return np.random.multinomial(3, [0.8, 0.8, 0.1])[0]
            if case == 4:
                return np.random.multivariate_normal([0, 0], [[1, 2], [2, 1]])[0]
            return case
        """,
        trials=50,
    )
    assert {row["value"] for row in twins.rows.values()} == {5}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("np.zeros(3, dtype=complex)", "only the dtypes"),
        ("DATES[0]", "an array is of datetime64"),
        ("np.random.dirichlet([1, 1])", "dirichlet has no compiled form"),
    ],
)
def test_obstacles(expression, cause):
    head = "DATES = np.zeros(2, 'datetime64[D]')\ndef play():"
    with pytest.raises(Obstacle, match=cause):
        compare_source(program(expression, head=head))
