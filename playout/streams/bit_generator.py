"""A stream as one of NumPy's bit generators, so that NumPy's distributions can draw from it."""

import ctypes
import functools
from typing import Any, Self

import numpy as np
from numpy.random import BitGenerator, Philox, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from playout.kernels.jit import c_function
from playout.streams import rng_calls

_Words = ctypes.c_uint64 * 4
# NumPy's `bitgen_t`: the state, next_uint64, next_uint32, next_double and next_raw.
_Interface = ctypes.c_void_p * 5
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def functions() -> list[int]:
    word = rng_calls.next_uint64
    kernels = word, rng_calls.next_uint32, rng_calls.next_double, word
    return [c_function(function).address for function in kernels]


class _DrawnSeeds(ISpawnableSeedSequence):
    """Seeds for `spawn` and for SciPy's samplers, which are drawn from the stream itself."""

    def __init__(self, words: Any) -> None:
        self._words = words

    def _draw(self) -> SeedSequence:
        return SeedSequence([rng_calls.word.call(ctypes.addressof(self._words)) for _ in range(2)])

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self._draw().generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._draw().spawn(n_children)


class Xoshiro(BitGenerator):
    """xoshiro256++ over `words`, which kernels reach at `address`. Open it, or give it a seed."""

    def __init__(self, seed: SeedSequence | None = None) -> None:
        self.words = _Words()
        self.address = ctypes.addressof(self.words)
        BitGenerator.__init__(self, _DrawnSeeds(self.words))  # type: ignore[arg-type]
        interface = _Interface.from_address(_capsule_pointer(self.capsule, b"BitGenerator"))
        interface[:] = [self.address, *functions()]
        if seed is not None:
            self.words[:] = seed.generate_state(4, np.uint64).tolist()

    def open(self, seed: int, trial: int, number: int) -> None:
        """Go to the start of a trial's stream."""
        if 0 <= seed < 2**64 and 0 <= trial < 2**64:
            rng_calls.open_one.call(self.address, rng_calls.XOSHIRO, seed, trial, number)
        else:  # wider than the kernel's words
            counter = (trial + (number << 64) - 1) % 2**256  # NumPy counts, then encrypts
            self.words[:] = Philox(key=seed, counter=counter).random_raw(4).tolist()

    def jumped(self, jumps: int = 1) -> Self:
        """An independent stream, which depends on this one's state and on `jumps`."""
        return type(self)(SeedSequence([*self.words, jumps]))

    @property
    def state(self) -> Any:
        return {"bit_generator": "Xoshiro", "state": tuple(self.words)}

    @state.setter
    def state(self, value: Any) -> None:
        if value["bit_generator"] != "Xoshiro":
            raise ValueError("the state must come from one of Playout's streams")
        self.words[:] = value["state"]

    def __reduce__(self) -> Any:
        return type(self), (), self.state

    def __setstate__(self, state: Any) -> None:
        self.state = state
