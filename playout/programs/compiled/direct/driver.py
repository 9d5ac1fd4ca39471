"""The compiled loop that plays a user's function for many trials."""

import collections
import functools
import inspect
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from playout.compiler import reasons
from playout.contract.experiment import Cell, Metric
from playout.contract.kinds import SCALARS, Field
from playout.errors import InputError
from playout.kernels.jit import checked, routine
from playout.kernels.lanes import WIDTH, padded
from playout.programs.compiled.direct import compiler, screening
from playout.programs.compiled.direct.guards import HandOver
from playout.programs.compiled.direct.pipeline import guarded
from playout.programs.compiled.kernel import Played
from playout.programs.parameters import values
from playout.programs.parameters.signature import hints_of
from playout.programs.reach.code import UserCode
from playout.streams import rng_type
from playout.support.blame import short_path

if TYPE_CHECKING:
    from playout.programs.experiment import UserExperiment

_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}
_DECODERS: dict[type, Callable[[Any], Any]] = {
    bool: lambda words: words != 0,
    int: lambda words: words,
    float: lambda words: words.view(np.float64),
}
_drivers: dict[Any, Any] = {}
_lock = threading.Lock()


def _converter(metric: Metric) -> Any:
    """Widen a value to the metric's type, but never round one."""
    target = _TYPES[metric.kind.python]
    fitting = (
        types.Boolean,
        types.Integer,
        *([types.Float] if metric.kind.python is float else []),
    )

    def convert(typing: Any, value: Any) -> Any:
        if not isinstance(value, fitting):
            raise numba.TypingError(f"{metric.name} cannot hold {value}")

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if metric.kind.python is bool and isinstance(value, types.Integer):
                with builder.if_then(builder.icmp_unsigned(">", values[0], values[0].type(1))):
                    context.call_conv.return_user_exc(builder, ValueError, ("no bool",))
            if metric.kind.python is int and value == types.uint64:
                with builder.if_then(builder.icmp_signed("<", values[0], values[0].type(0))):
                    context.call_conv.return_user_exc(builder, OverflowError, ("no int64",))
            return context.cast(builder, values[0], value, target)

        return target(value), emit

    return intrinsic(convert)


def _constructor(result: Any, metrics: Sequence[Metric]) -> Any:
    """Stands in for the user's NamedTuple, so that `Result(0)` and `Result(0.5)` are one type."""
    names = [metric.name for metric in metrics]
    scope = {f"_as_{metric.name}": _converter(metric) for metric in metrics}
    scope["_Result"] = collections.namedtuple("Result", names)
    converted = ", ".join(f"_as_{name}({name})" for name in names)
    constructor = eval(f"lambda {', '.join(names)}: _Result({converted})", scope)
    constructor.__defaults__ = tuple(getattr(result, "_field_defaults", {}).values())
    return routine(constructor)


def _caller(function: Any, lists: Sequence[bool]) -> Any:
    """Gives each trial a fresh copy of each list, so that none can change it for the next."""
    values = "".join(f", list(v[{n}])" if copied else f", v[{n}]" for n, copied in enumerate(lists))
    return guarded(eval(f"lambda rng, v: function(rng{values})", {"function": function}))


def _build(
    code: UserCode, result: Any, metrics: Sequence[Metric], arguments: Any, lists: Sequence[bool]
) -> Any:
    construct = _constructor(result, metrics)
    is_tuple = hasattr(result, "_fields")
    with compiler.compiling(code):
        function = _caller(
            compiler.jitted(code, {result: construct} if is_tuple else None, has_guards=True), lists
        )
        returned = compiler.result_type(function, [rng_type.RNG, arguments])
        if is_tuple and not (
            isinstance(returned, types.BaseTuple) and len(returned) == len(metrics)
        ):
            raise InputError(f"{code.name} must return a {result.__name__} on every path.")
        if is_tuple and getattr(returned, "fields", result._fields) != result._fields:
            raise InputError(f"{code.name} returns other fields than those of {result.__name__}.")
        as_row: Any = routine((lambda r: construct(*r)) if is_tuple else (lambda r: construct(r)))

        def drive(pool: Any, streams: Any, first: int, start: int, out: Any, values: Any) -> None:
            for row in range(start, out.shape[1]):
                rng = rng_type.start_trial(pool, streams, row, first + row)
                rng_type.store_metrics(out, row, as_row(function(rng, values)))

        driver = checked(drive)
        arrays = (
            types.uint64[::1],
            types.uint64[:, ::1],
            types.int64,
            types.int64,
            types.int64[:, ::1],
        )
        driver.compile((*arrays, arguments))
    return driver.overloads[*arrays, arguments].entry_point


def _frozen(items: Any) -> Any:
    if isinstance(items[0], str):
        return tuple(items)
    array = np.array(items)
    array.flags.writeable = False
    return array


def suits(experiment: "UserExperiment") -> bool:
    """Whether it has rng and a return type of numbers and flags, as Numba by itself needs."""
    program = experiment.program
    is_plain = bool(program.declared) and set(program.declared.values()) <= {*SCALARS.values()}
    is_wrapped = program.constants or program.is_match or experiment.has_prelude
    return is_plain and program.takes_stream and not is_wrapped


def uses_arrays(experiment: "UserExperiment", cells: Sequence[Cell]) -> bool:
    assert experiment.code
    used = experiment.code.referenced()
    given = values.arguments(cells[0]).values()
    return any(each is np or isinstance(each, np.ndarray) for each in (*used, *given))


class NumbaProgram:
    """A function that Numba compiles as it stands."""

    def __init__(self, experiment: "UserExperiment", cells: Sequence[Cell]) -> None:
        assert experiment.code
        if not screening.may_compile(experiment.code):
            raise InputError(f"{experiment.name} uses what Numba cannot take.")
        self.shape, self._code = experiment.program.declared, experiment.code
        self._result = hints_of(self._code.function, self._code.function)["return"]
        for cell in {tuple(map(_kind, cell.values.values())): cell for cell in cells}.values():
            self._driver(cell)

    def _driver(self, cell: Cell) -> tuple[Any, Any]:
        """A cell's driver and arguments. It is compiled once in each process for their types."""
        call = inspect.signature(self._code.function).bind(None, **values.arguments(cell))
        call.apply_defaults()
        given = list(call.arguments.values())[1:]
        lists = tuple(isinstance(value, list) for value in given)
        try:
            arguments = tuple(
                _frozen(value) if isinstance(value, list) else value for value in given
            )
            kinds = numba.typeof(arguments)
        except (ValueError, IndexError):
            raise InputError(f"A parameter of {self._code.name} has no compiled form.") from None
        metrics = tuple(Metric(*field) for field in self.shape.items())
        with _lock:
            if (key := (self._code, metrics, kinds, lists)) not in _drivers:
                _drivers[key] = _build(self._code, self._result, metrics, kinds, lists)
        return _drivers[key], arguments

    def kernel(self, cell: Cell) -> "DirectKernel":
        return DirectKernel(self, cell)


@dataclass(frozen=True)
class DirectKernel:
    program: NumbaProgram
    cell: Cell

    @property
    def identity(self) -> Any:
        return repr(self.cell.values), self.cell.tables

    def __call__(self, seed: int, trials: range, stop: Any) -> Played:
        drive, arguments = self.program._driver(self.cell)
        shape, first, count = self.program.shape, trials.start, len(trials)
        pool, streams = rng_type.thread_pool(seed), padded(4, count, WIDTH, np.uint64)
        rng_type.open_streams(seed, first, streams)
        out, start = np.empty((len(shape), count), np.int64), 0
        handed: dict[int, str] = {}
        while start < count:
            try:
                drive(pool, streams, first, start, out, arguments)
                break
            except Exception as error:
                trial = rng_type.current_trial(pool)
                if isinstance(error, HandOver):
                    handed[trial] = _why(*error.args)
                else:
                    handed[trial] = _why(reasons.ERROR, self.program._code.filename)
                start = trial - first + 1
        out = np.delete(out, np.array([*handed]) - first, 1) if handed else out
        rows = zip(shape.items(), out, strict=True)
        fields = {name: Field(kind, _DECODERS[kind.python](row)) for (name, kind), row in rows}
        return Played(fields, count, handed)


@functools.lru_cache
def _why(reason: int, filename: str, line: int | None = None) -> str:
    """Numba's own exceptions tell no line."""
    place = short_path(filename) + (f", line {line}" if line else "")
    return f"{place}: {reasons.WORDS[reason]}"


def _kind(value: Any) -> Any:
    """What may tell two values' compiled types apart."""
    return value if isinstance(value, str | tuple) else type(value)
