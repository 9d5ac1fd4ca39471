"""Make `random`, `np.random` and a script's own generators draw from the streams of a trial.

The algorithms stay Python's and NumPy's. Only the states, and what a seed means, are Playout's.
docs/reproducibility.md lists the streams' numbers.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import random
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import FrameType, MethodType
from typing import Any

import numpy as np
from numpy.random import MT19937, BitGenerator, Generator, RandomState, SeedSequence

from playout.errors import PlayoutError
from playout.programs.interpreter.sites import Site, site_of
from playout.streams import rng_calls
from playout.streams.bit_generator import Xoshiro
from playout.streams.numbering import (
    FIRST_ADOPTED,
    FIRST_BY_VALUE,
    FIRST_SEEDED,
    NUMPY_STREAM,
    PYTHON_STREAM,
)
from playout.streams.rng import Rng
from playout.streams.rng_calls import TWISTER, TWISTER_LENGTH, XOSHIRO
from playout.support.blame import place_of
from playout.support.swapping import replaced

_BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"
# What these make is made once in a process, so it must not shift the streams of that one trial.
_ONCE_A_PROCESS = frozenset({"importlib._bootstrap", "tempfile"})

_PYTHON_GLOBAL: random.Random = random.random.__self__  # type: ignore[attr-defined]
_NUMPY_GLOBAL: RandomState = np.random.random.__self__  # type: ignore[attr-defined]
_python_seed = random.Random.seed
_python_getstate, _python_setstate = random.Random.getstate, random.Random.setstate
_default_rng = np.random.default_rng
_get_global_bits: Callable[[], Any] = np.random.mtrand.get_bit_generator
_set_global_bits: Callable[[Any], None] = np.random.mtrand.set_bit_generator

# Who says what a seed means just now. With None, it means what it usually does.
_current: "ModuleLoad | TrialStreams | None" = None


class ModuleLoad:
    """One load of a user's module. `drew_unseeded` is final when the load is over."""

    def __init__(self) -> None:
        self.drew_unseeded = False
        self._seeds_given: Counter[str] = Counter()
        # For each global generator without a seed of the module's: has it moved since?
        self._watches: dict[str, Callable[[], bool]] = {}

    def entropy(self, bits: int) -> int:
        """A fixed seed. Each file has its own series, as only the first load imports a library."""
        for frame in _callers():
            if frame.f_globals.get("__name__") == "tempfile":  # its names must not repeat
                return random.SystemRandom().getrandbits(bits)
            if frame.f_code.co_name == "<module>":
                return self._next_seed(os.path.basename(frame.f_code.co_filename), bits)
        return self._next_seed("", bits)

    def _next_seed(self, series: str, bits: int) -> int:
        self._seeds_given[series] += 1
        digest = hashlib.sha256(repr((series, self._seeds_given[series])).encode()).digest()
        return int.from_bytes(digest) % (1 << bits)

    def seed_global(
        self, family: str, seed: Any, set_seed: Callable[[Any], None], state: Callable[[], Any]
    ) -> None:
        self.end_watch(family)
        set_seed(self._next_seed(family, 32) if seed is None else seed)
        if seed is None:
            untouched = state()
            self._watches[family] = lambda: state() != untouched

    def end_watch(self, family: str) -> None:
        if family in self._watches and self._watches.pop(family)():
            self.drew_unseeded = True


def _loading_bits(load: ModuleLoad) -> BitGenerator:
    """NumPy's usual global bit generator, but it tells `load` of each `np.random.seed`."""

    def legacy_seeding(bits: Any, seed: Any) -> None:
        def state() -> Any:
            twister = bits.state["state"]
            return twister["pos"], twister["key"].tobytes()

        load.seed_global("numpy", seed, functools.partial(MT19937._legacy_seeding, bits), state)

    # NumPy writes the class's name into a state, and checks it.
    bits: BitGenerator = type("MT19937", (MT19937,), {"_legacy_seeding": legacy_seeding})(0)
    return bits


@contextlib.contextmanager
def loading() -> Iterator[ModuleLoad]:
    """Make a load repeatable: seeds work as usual, and whatever has none gets a fixed one."""
    with contextlib.ExitStack() as undo:
        undo.callback(_python_setstate, _PYTHON_GLOBAL, _python_getstate(_PYTHON_GLOBAL))
        undo.callback(np.random.set_state, np.random.get_state(legacy=False))
        undo.callback(_set_global_bits, _get_global_bits())
        load = ModuleLoad()
        for owner, name, value in [
            (sys.modules[__name__], "_current", load),
            (random.Random, "seed", _seed_python),
            (random, "seed", _seed_python_global),
            (np.random.bit_generator, "randbits", load.entropy),  # all of NumPy's entropy
        ]:
            undo.enter_context(replaced(owner, name, value))
        _set_global_bits(_loading_bits(load))
        random.seed()
        np.random.seed()
        undo.callback(load.end_watch, "python")
        undo.callback(load.end_watch, "numpy")
        yield load


def _can_adopt(generator: Any) -> bool:
    has_stream = generator in (_PYTHON_GLOBAL, _NUMPY_GLOBAL)
    return not has_stream and not isinstance(generator, random.SystemRandom)


def numbers_of(generators: Iterable[Any]) -> dict[int, int]:
    """The streams of the global generators and of a program's own, by the generators' ids."""
    own = {id(each): n for n, each in enumerate(filter(_can_adopt, generators), FIRST_ADOPTED)}
    return own | {id(_PYTHON_GLOBAL): PYTHON_STREAM, id(_NUMPY_GLOBAL): NUMPY_STREAM}


def _position(address: int) -> bytes:
    """The start of a generator's state, which every draw changes."""
    return ctypes.string_at(address, 32)


class SeedWatch:
    """Notes the seeds of one trial, and whether it draws from any generator that has none."""

    def __init__(self) -> None:
        self.seeds: list[tuple[Site, Hashable]] = []
        self.drew_unseeded = False
        self._unseeded: dict[int, tuple[bytes, Any]] = {}  # by address, with what keeps it alive

    def opened(self, address: int, owner: Any = None) -> None:
        self._unseeded[address] = _position(address), owner

    def ended(self, address: int) -> None:
        if address in self._unseeded:
            self.drew_unseeded |= self._unseeded.pop(address)[0] != _position(address)

    def close(self) -> None:
        for address in list(self._unseeded):
            self.ended(address)


class TrialStreams:
    """All the streams of the trial that this process plays. Making one patches for good."""

    def __init__(self) -> None:
        _check_twister_layout()
        self.rng = Rng()
        self._trial = self.rng._substreams
        self._global_bits = _LegacyBits.of(_NUMPY_GLOBAL)
        self.watch: SeedWatch | None = None
        self.foreign_state = ""  # the place where a trial restored a state that it had not saved
        self.saved_states: set[int] = set()
        self.has_kept_seed = False
        self._vary_seeds, self._lines = "one", set[int]()
        self._seeds: dict[Hashable, int] = {}
        self._stand_ins = _patch()
        self.adopt([], [])

    def vary(self, vary_seeds: str) -> None:
        """Say which seeds name streams. The others give Python's own numbers."""
        self._vary_seeds = vary_seeds
        self._lines = {int(line) for line in vary_seeds.split(",") if line.isdigit()}

    def adopt(
        self,
        namespaces: Iterable[dict[str, Any]],
        generators: Iterable[Any],
        kernels: Iterable[Any] = (),
    ) -> None:
        """Take over a newly loaded program: its modules' names, and the generators that it made.

        Numba has generators of its own, so the `kernels` that draw are run as plain Python.
        """
        stand_ins = self._stand_ins | {id(each): (each, each.py_func) for each in kernels}
        for namespace in namespaces:
            for name, value in list(namespace.items()):
                if id(value) in stand_ins:
                    namespace[name] = stand_ins[id(value)][1]
        rows = [
            (self.rng._address, XOSHIRO, 0),
            (_twister_address(_PYTHON_GLOBAL), TWISTER, PYTHON_STREAM),
            (self._global_bits.address, XOSHIRO, NUMPY_STREAM),
        ]
        self._twisters = [_PYTHON_GLOBAL]
        self._legacy: list[tuple[RandomState, Xoshiro]] = []
        self._kept: list[Xoshiro] = []  # the table must not outlive what it points to
        own = [each for each in generators if _can_adopt(each) and each is not self.rng]
        for number, generator in enumerate(own, FIRST_ADOPTED):
            if isinstance(generator, random.Random):
                self._twisters.append(generator)
                rows.append((_twister_address(generator), TWISTER, number))
            else:
                self._kept.append(self._convert(generator))
                rows.append((self._kept[-1].address, XOSHIRO, number))
        self._table = np.array(rows, np.int64)
        self._table_address, self._count = self._table.ctypes.data, len(rows)

    def _convert(self, generator: Generator | RandomState) -> Xoshiro:
        """Give a generator a stream in place, so that its bound methods follow."""
        if isinstance(generator, RandomState):
            self._legacy.append((generator, legacy_bits := _LegacyBits.of(generator)))
            return legacy_bits
        bits = Xoshiro()
        if isinstance(generator, Rng):
            generator._attach(bits, self._trial)
        else:
            Generator.__init__(generator, bits)
        return bits

    def start(self, seed: int, trial: int) -> None:
        """Put every generator at the start of its stream for a trial."""
        global _current
        _current = self
        rng_calls.open_all.call(self._table_address, self._count, seed, trial)
        self._trial.seed, self._trial.trial = seed, trial
        self._trial.opened.clear()
        self._seeds.clear()
        self.saved_states.clear()
        self.has_kept_seed = False
        if self.watch:
            for address in self._table[:, 0].tolist():
                self.watch.opened(address)
        # Each of these also drops the spare normal value that the generator may hold.
        _set_global_bits(self._global_bits)
        for twister in self._twisters:
            twister.gauss_next = None  # type: ignore[attr-defined]
        for generator, bits in self._legacy:
            RandomState.__init__(generator, bits)

    def position(self) -> list[Any]:
        """Give a value that changes once a stream has been drawn from, or another is opened."""
        return [
            *map(_position, self._table[:, 0].tolist()),
            len(self._seeds),
            len(self._trial.opened),
        ]

    def keeps(self, seed: Any, address: int = 0) -> bool:
        """Whether a seed gives Python's own numbers. `address` is of the state that it replaces."""
        if self.watch:
            self.watch.ended(address)
        if seed is None or self._vary_seeds in ("one", "all"):
            return False
        if self.watch:
            self.watch.seeds.append((site_of(seed), _hashable(seed)))
        is_kept = not self._lines or site_of(seed).line not in self._lines
        self.has_kept_seed |= is_kept
        return is_kept

    def open_seeded(self, owner: Any, address: int, kind: int, family: str, seed: Any) -> None:
        """Open the stream that a seed stands for in this trial. None is unlike every other seed.

        Families are kept apart, as `random.seed(1)` and `default_rng(1)` usually are unrelated.
        """
        key = object() if seed is None else (family, _hashable(seed))
        number = FIRST_SEEDED + self._seeds.setdefault(key, len(self._seeds))
        if self._vary_seeds != "one" and seed is not None and site_of(seed).is_stated:
            stated = repr(key).encode()  # so its place in the order does not matter
            number = FIRST_BY_VALUE + int.from_bytes(hashlib.sha256(stated).digest()[:7])
        rng_calls.open_one.call(address, kind, self._trial.seed, self._trial.trial, number)
        if self.watch and seed is None:
            self.watch.opened(address, owner)


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def _playing() -> TrialStreams | None:
    """The streams of the trial, if it is the trial that asks."""
    if not isinstance(_current, TrialStreams):
        return None
    for frame in _callers():
        if frame.f_globals.get("__name__") in _ONCE_A_PROCESS:
            return None
    return _current


def _hashable(seed: Any) -> Hashable:
    if isinstance(seed, SeedSequence):
        return _hashable([seed.entropy, *seed.spawn_key] if seed.spawn_key else seed.entropy)
    if isinstance(seed, np.ndarray):
        return _hashable(seed.tolist())
    if isinstance(seed, dict):
        return _hashable(list(seed.items()))
    if isinstance(seed, list | tuple | range | bytearray):
        return tuple(map(_hashable, seed))
    return seed if isinstance(seed, Hashable) else repr(seed)


def _twister_address(generator: random.Random) -> int:
    """CPython keeps `int index; uint32_t state[624];` right after the object's header."""
    return id(generator) + object.__basicsize__


def _check_twister_layout() -> None:
    probe = random.Random()
    probe.random()
    *state, index = probe.getstate()[1]
    memory = (ctypes.c_uint32 * (TWISTER_LENGTH + 1)).from_address(_twister_address(probe))
    if sys.implementation.name != "cpython" or list(memory) != [index, *state]:
        raise PlayoutError("Playout cannot seed this Python's `random` module. Use CPython.")


@functools.wraps(_python_seed)
def _seed_python(self: Any, a: Any = None, version: int = 2) -> None:
    if streams := _playing():
        is_new, address = not hasattr(self, "gauss_next"), _twister_address(self)
        if a is None and not (is_new or streams.has_kept_seed):
            return
        if streams.keeps(a, address):
            _python_seed(self, a, version)
        else:
            streams.open_seeded(self, address, TWISTER, "Random", a)
            self.gauss_next = None
    elif isinstance(_current, ModuleLoad):
        set_seed = functools.partial(_python_seed, self, version=version)
        if self is _PYTHON_GLOBAL:
            _current.seed_global("python", a, set_seed, self.getstate)
        else:
            set_seed(_current.entropy(128) if a is None else a)
    elif _current is None or self is not _PYTHON_GLOBAL:
        _python_seed(self, a, version)


_seed_python_global = MethodType(_seed_python, _PYTHON_GLOBAL)


@functools.wraps(_python_getstate)
def _get_state(self: Any) -> Any:
    state = _python_getstate(self)
    if streams := _playing():
        streams.saved_states.add(hash(state[1]))
    return state


@functools.wraps(_python_setstate)
def _set_state(self: Any, state: Any) -> None:
    if (streams := _playing()) and hash(state[1]) not in streams.saved_states:
        stack = traceback.walk_stack(sys._getframe())
        streams.foreign_state = place_of((frame.f_code.co_filename, line) for frame, line in stack)
    _python_setstate(self, state)


def _give(owner: RandomState, bits: BitGenerator) -> None:
    if owner is _NUMPY_GLOBAL:
        _set_global_bits(bits)
    else:
        RandomState.__init__(owner, bits)


def _reseed(bits: Any, seed: Any) -> None:
    """What `RandomState.seed` asks of its bits. They give way to others if the seed needs that."""
    streams, is_stream = _playing(), isinstance(bits, Xoshiro)
    if not streams or (seed is None and is_stream):
        return
    if bits.owner is not None and streams.keeps(seed, bits.address if is_stream else 0):
        _give(bits.owner, _kept_bits(bits.owner, seed))
        return
    if not is_stream:
        _give(bits.owner, bits := _LegacyBits.of(bits.owner))
    _seeded(bits, streams, "RandomState", seed)


class _LegacyBits(Xoshiro, MT19937):
    """A stream for a `RandomState`, whose `seed` method takes nothing but an MT19937."""

    owner: RandomState | None = None
    _legacy_seeding = _reseed

    @classmethod
    def of(cls, owner: RandomState) -> "_LegacyBits":
        bits = cls()
        bits.owner = owner
        return bits


# NumPy writes the class's name into a state, and checks it.
_KeptBits = type(
    "MT19937", (MT19937,), {"_legacy_seeding": _reseed, "__module__": "numpy.random._mt19937"}
)


def _kept_bits(owner: RandomState, seed: Any) -> Any:
    """NumPy's own, as `seed` leaves them."""
    bits = _KeptBits(0)
    bits.owner = owner
    MT19937._legacy_seeding(bits, seed)
    return bits


def _seeded(bits: Xoshiro, streams: TrialStreams, family: str, seed: Any) -> Xoshiro:
    streams.open_seeded(bits, bits.address, XOSHIRO, family, seed)
    return bits


@functools.wraps(_default_rng)
def _trial_default_rng(seed: Any = None) -> Generator:
    is_seed = not isinstance(seed, Generator | BitGenerator | RandomState)
    if is_seed and (streams := _playing()) and not streams.keeps(seed):
        seed = _seeded(Xoshiro(), streams, "PCG64", seed)
    return _default_rng(seed)


def _new_random_state(seed: Any = None) -> RandomState:
    if isinstance(seed, BitGenerator) or not (streams := _playing()):
        return RandomState(seed)
    made = RandomState(bits := _LegacyBits())
    bits.owner = made
    if streams.keeps(seed):
        _give(made, _kept_bits(made, seed))
    else:
        _seeded(bits, streams, "RandomState", seed)
    return made


def _new_bits(kind: type, seed: Any = None, *arguments: Any, **keywords: Any) -> Any:
    whole = (seed, arguments, keywords) if arguments or keywords else seed  # as Philox's key
    if not (streams := _playing()) or streams.keeps(whole):
        return kind(seed, *arguments, **keywords)
    return _seeded(_LegacyBits() if kind is MT19937 else Xoshiro(), streams, kind.__name__, whole)


def _stand_in(original: type, make: Callable[..., Any]) -> type:
    """NumPy's classes cannot be changed. This one passes for `original`, but a call is `make`'s."""

    class StandIn(type(original)):  # type: ignore[misc]
        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            return (make if cls is stand_in else super().__call__)(*arguments, **keywords)

        def __instancecheck__(cls, instance: Any) -> bool:
            return issubclass(type(instance), cls)

        def __subclasscheck__(cls, other: type) -> bool:
            return type.__subclasscheck__(original if cls is stand_in else cls, other)

    stand_in: type = StandIn(original.__name__, (original,), {"__module__": "numpy.random"})
    return stand_in


@functools.cache
def _patch() -> dict[int, tuple[Any, Any]]:
    """Replace all that takes a seed. Gives each original with its stand-in, by the former's id."""
    patches: list[tuple[Any, str, Any]] = [
        (random.Random, "seed", _seed_python),
        (random, "seed", _seed_python_global),
        (random.Random, "getstate", _get_state),
        (random, "getstate", MethodType(_get_state, _PYTHON_GLOBAL)),
        (random.Random, "setstate", _set_state),
        (random, "setstate", MethodType(_set_state, _PYTHON_GLOBAL)),
        (np.random, "default_rng", _trial_default_rng),
        (np.random, "RandomState", _stand_in(RandomState, _new_random_state)),
    ]
    for name in _BIT_GENERATORS:
        kind = getattr(np.random, name)
        patches.append((np.random, name, _stand_in(kind, functools.partial(_new_bits, kind))))
    stand_ins = {}
    for owner, name, stand_in in patches:
        original = getattr(owner, name)
        stand_ins[id(original)] = original, stand_in
        setattr(owner, name, stand_in)
    return stand_ins
