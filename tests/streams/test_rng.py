"""Rng in the interpreter: against its plain twin, and as a NumPy Generator."""

import copy
import inspect
import pickle
from collections import deque

import numba
import numpy as np
import pandas as pd
import pytest
from numpy.random import Philox
from scipy import stats

from playout import Rng
from playout.kernels.jit import checked
from playout.streams.distributions import Distributions
from playout.streams.rng_type import RNG, rng_at

WORD = 2**64 - 1


class Twin(Distributions):
    """The stream in plain Python."""

    def __init__(self, seed, trial, number=0):
        counter = (trial + (number << 64) - 1) % 2**256
        self.state = Philox(key=seed, counter=counter).random_raw(4).tolist()

    def _word(self):
        a, b, c, d = self.state
        total = (a + d) & WORD
        word = ((total << 23 | total >> 41) + a) & WORD
        c, d = c ^ a, d ^ b
        self.state = a ^ d, b ^ c, (c ^ b << 17) & WORD, (d << 45 | d >> 19) & WORD
        return word


def shuffled(rng, items):
    rng.shuffle(items)
    return np.array(items).tolist()


def scalars(rng):
    return [
        *(rng.die(sides) for sides in (6, np.int8(6), 6.0, 2**64)),
        *(rng.integers(*ends) for ends in [(5,), (0.5, 3), (-(2**63), 2**63)]),
        rng.integers(3, endpoint=True),
        *(rng.random(), rng.uniform(-2, 5), rng.normal(1, 2), rng.exponential(3)),
        *(rng.poisson(3), rng.poisson(80.5), rng.binomial(9, 0.3), rng.binomial(900.0, 0.6)),
        *(rng.choice(a) for a in (9, 2**63, "abc", [(1, 2), None], range(4))),
        *(rng.choice("ab", p=p) for p in ([0.3, 0.7], (0, 1), np.array([0.5, 0.5]))),
        *(shuffled(rng, x) for x in ([], [1], [*range(9)], deque(range(5)), np.eye(4))),
    ]


@pytest.mark.parametrize(("seed", "trial"), [(0, 0), (2**64 - 1, 2**63), (2**100, -1)])
def test_scalar_calls_match_the_plain_twin(seed, trial):
    rng = Rng(seed, trial)
    for ours, twin in (rng, Twin(seed, trial)), (rng.substream(4), Twin(seed, trial, 5)):
        for _ in range(300):
            assert repr(scalars(ours)) == repr(scalars(twin))


def test_numpy_draws_from_the_same_stream():
    rng, twin = Rng(1, 2), Twin(1, 2)
    assert [*rng.random(2), rng.random()] == [twin.random() for _ in range(3)]
    assert rng.integers(2**32, size=3, dtype=np.uint32).tolist() == [
        twin._word() >> 32 for _ in range(3)
    ]
    assert rng.bit_generator.random_raw() == twin._word()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(1, 7, 2),
        lambda rng: rng.integers([3, 9]),
        lambda rng: rng.uniform(0, [1, 2]),
        lambda rng: rng.normal(np.zeros(3)),
        lambda rng: rng.exponential(2, 3),
        lambda rng: rng.poisson([1, 20]),
        lambda rng: rng.binomial(5, 0.5, (2, 2)),
        lambda rng: rng.choice(5, 3, False),
        lambda rng: rng.choice(2, (2, 3), p=[0.2, 0.8]),
        lambda rng: rng.choice(2, (2, 3)),
        lambda rng: rng.choice([7], size=(1,)),
        lambda rng: rng.choice(np.eye(3), axis=1),
        lambda rng: rng.dirichlet([1, 2]),
        lambda rng: rng.spawn(2)[1].random(2),
        lambda rng: stats.gamma.rvs(2, size=3, random_state=rng),
        lambda rng: stats.qmc.Sobol(2, seed=rng).random(2),
    ],
)
def test_other_calls_are_numpys_own(draw):
    expected = draw(np.random.Generator(Rng(3).bit_generator))
    np.testing.assert_array_equal(draw(Rng(3)), expected, strict=True)


def test_many_dice_and_a_labelled_series():
    assert set(Rng().die(6, 200)) == {1, 2, 3, 4, 5, 6}
    assert Rng().choice(pd.Series([4, 5], index=[8, 9])) == Rng().choice([4, 5])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_goes_on_by_itself(clone):
    def draws(rng):
        return rng.die(99), rng.gamma(2), rng.substream(1).random(), rng.substream(2).random()

    (rng := Rng(5, 6)).substream(1).random()
    assert draws(clone(rng)) == draws(clone(rng)) == draws(rng)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: rng.integers(1, 7, 2),
        lambda rng: rng.integers(1, 7, size=2),
        lambda rng: rng.choice(5, 2),
        lambda rng: rng.choice(2, (2, 3)),
        lambda rng: rng.random(2),
        lambda rng: rng.uniform(np.zeros(2), 1.0),
    ],
)
def test_a_call_for_many_values_does_not_compile(function):
    with pytest.raises(numba.TypingError):
        checked(function).compile((RNG,))


def test_endpoint_and_chances_are_keywords_in_compiled_code():
    def draws(rng):
        closed = rng.integers(1, 2, endpoint=True), rng.integers(1, 2, endpoint=1)
        return closed, rng.choice(2, p=(0.3, 0.7)), rng.choice(2, p=(0, 1))

    compiled, rng, twin = checked(draws), Rng(), Twin(0, 0)
    at_address = checked(lambda address: compiled(rng_at(address)))
    for _ in range(50):
        assert at_address(rng.bit_generator.address) == draws(twin)


@pytest.mark.parametrize(
    "name", [n for n in vars(Rng) if hasattr(np.random.Generator, n) and n[0] != "_"]
)
def test_the_arguments_are_numpys(name):
    ours, theirs = (inspect.signature(getattr(each, name)) for each in (Rng, np.random.Generator))
    assert [*ours.parameters] == [*theirs.parameters]


def test_endpoint_or_chances_in_the_place_of_size_name_the_keyword():
    with pytest.raises(TypeError, match="endpoint=True"):
        Rng().integers(1, 6, True)
    with pytest.raises(TypeError, match="p="):
        Rng().choice("ab", [0.3, 0.7])
