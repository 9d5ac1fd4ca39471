"""The compiled loop that plays a user's function for many trials."""

import collections
import functools
import threading
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from playout.errors import InputError
from playout.experiments.contract import Metric
from playout.experiments.user import compiler
from playout.experiments.user.code import UserCode
from playout.kernels import rng_type
from playout.kernels.jit import checked, routine
from playout.kernels.lanes import WIDTH, padded

_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}
_drivers: dict[Any, Any] = {}
_lock = threading.Lock()


def _converter(metric: Metric) -> Any:
    """Widen a value to the metric's type, but never round one."""
    target = _TYPES[metric.type]
    fitting = (types.Boolean, types.Integer, *([types.Float] if metric.type is float else []))

    def convert(typing: Any, value: Any) -> Any:
        if not isinstance(value, fitting):
            problem = f"{metric.name} is declared as {metric.type.__name__} but is given {value}"
            raise numba.TypingError(f"Playout: {problem}. Change the type or convert the value")

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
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
    return checked(eval(f"lambda rng, v: function(rng{values})", {"function": function}))


def _build(
    code: UserCode, result: Any, metrics: Sequence[Metric], arguments: Any, lists: Sequence[bool]
) -> Any:
    construct = _constructor(result, metrics)
    is_tuple = hasattr(result, "_fields")
    with compiler.compiling(code):
        function = _caller(compiler.jitted(code, {result: construct} if is_tuple else None), lists)
        returned = compiler.result_type(function, [rng_type.RNG, arguments])
        if is_tuple and not (
            isinstance(returned, types.BaseTuple) and len(returned) == len(metrics)
        ):
            raise InputError(f"{code.name} must return a {result.__name__} on every path.")
        as_row: Any = routine((lambda r: construct(*r)) if is_tuple else (lambda r: construct(r)))

        def drive(pool: Any, streams: Any, first: int, out: Any, values: Any) -> None:
            for row in range(out.shape[1]):
                rng = rng_type.start_trial(pool, streams, row, first + row)
                rng_type.store_metrics(out, row, as_row(function(rng, values)))

        driver = checked(drive)
        arrays = types.uint64[::1], types.uint64[:, ::1], types.int64, types.int64[:, ::1]
        driver.compile((*arrays, arguments))
    return driver.overloads[*arrays, arguments].entry_point


def driver_for(
    code: UserCode, result: Any, metrics: Sequence[Metric], values: Any, lists: tuple[bool, ...]
) -> Any:
    """Compile once in each process, for each combination of argument types."""
    arguments = numba.typeof(values)
    key = code, tuple(metrics), arguments, lists
    with _lock:
        if key not in _drivers:
            _drivers[key] = _build(code, result, metrics, arguments, lists)
    return functools.partial(_play, _drivers[key], values, len(metrics))


def _play(drive: Any, values: Any, width: int, pool: Any, seed: int, first: int, count: int) -> Any:
    streams = padded(4, count, WIDTH, np.uint64)
    rng_type.open_streams(seed, first, streams)
    out = np.empty((width, count), np.int64)
    drive(pool, streams, first, out, values)
    return out
