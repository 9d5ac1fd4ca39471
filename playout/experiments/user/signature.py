"""Read an experiment's parameters from its signature, and its metrics from its return type."""

import collections.abc
import inspect
import sys
import typing
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from playout.errors import InputError
from playout.experiments.contract import Metric
from playout.experiments.inputs import parameters
from playout.experiments.inputs.parameters import Parameter

MAX_LIST = 10_000
_SCALARS = (bool, int, float)
_LISTS = (list, tuple, collections.abc.Sequence)


def _hints(owner: Any, function: Any) -> dict[str, Any]:
    """Annotations, also those written as strings that name a class local to a function."""
    local = inspect.getclosurevars(function).nonlocals
    scope = vars(sys.modules["playout"]) | function.__globals__
    hints = {}
    for name, annotation in owner.__annotations__.items():
        text = getattr(annotation, "__forward_arg__", annotation)
        try:
            hints[name] = eval(text, scope, dict(local)) if isinstance(text, str) else text
        except NameError as error:
            if name != next(iter(inspect.signature(function).parameters), None):
                raise InputError(
                    f"{function.__name__}: the type of {name} fails: {error}."
                ) from None
    return hints


def _scalar(name: str, kind: Any) -> Parameter | None:
    if kind is bool:
        return parameters.boolean(name, "", None)
    if kind is int:
        return parameters.whole(name, "", None, -(2**63), 2**63 - 1)
    if kind is float:
        return parameters.real(name, "", None)
    if kind is str:
        return Parameter(name, "", None, "text", str)
    choices = typing.get_args(kind)
    if typing.get_origin(kind) is Literal and len({type(choice) for choice in choices}) == 1:
        return replace(parameters.one_of(name, "", choices), default=None)
    return None


def _parameter(given: inspect.Parameter, kind: Any, function: str) -> Parameter:
    default = None if given.default is given.empty else given.default
    kind = kind or type(default)
    if (typing.get_origin(kind) or kind) is np.ndarray:
        parameter: Parameter | None = parameters.list_of(
            parameters.real(given.name, "", None), MAX_LIST
        )
    elif (typing.get_origin(kind) or kind) in _LISTS:
        items = set(typing.get_args(kind)) - {...} or {type(item) for item in default or ()}
        item = _scalar(given.name, float if items == {int, float} else next(iter(items), None))
        parameter = item and parameters.list_of(item, MAX_LIST)
    else:
        parameter = _scalar(given.name, kind)
    if parameter is None or given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
        raise InputError(
            f"The parameter {given.name} of {function} needs one of these types: int, float, bool, "
            'str, Literal["a", "b"], or a list of one of them.'
        )
    return parameter if default is None else replace(parameter, default=parameter.parse(default))


def parameters_of(function: Any) -> list[Parameter]:
    given, hints = list(inspect.signature(function).parameters.values()), _hints(function, function)
    if not given or hints.get(given[0].name) in (*_SCALARS, str):
        raise InputError(f"The first argument of {function.__name__} must be rng: playout.Rng.")
    return [_parameter(each, hints.get(each.name), function.__name__) for each in given[1:]]


def containers_of(function: Any) -> dict[str, Any]:
    """For each parameter, the class of its annotation or else of its default."""
    hints, given = _hints(function, function), inspect.signature(function).parameters
    kinds = {name: hints.get(name, type(each.default)) for name, each in given.items()}
    return {name: typing.get_origin(kind) or kind for name, kind in kinds.items()}


def result_of(function: Any) -> tuple[Any, list[Metric]]:
    """The return type and its metrics. A bare number is one metric, called `value`."""
    result: Any = _hints(function, function).get("return")
    name = function.__name__
    if result in _SCALARS:
        return result, [Metric("value", result)]
    if not getattr(result, "_fields", None) or not hasattr(result, "__annotations__"):
        raise InputError(
            f"{name} needs a return type: a NamedTuple whose fields are the metrics, "
            f"as in `def {name}(rng, ...) -> Result`."
        )
    kinds = _hints(result, function)
    for field in result._fields:
        if kinds.get(field) not in _SCALARS:
            raise InputError(f"The metric {field} of {name} must be a bool, an int or a float.")
        if field in ("cell", "trial"):
            raise InputError(
                f"{name} has a metric called {field}, as every run's rows do. Rename it."
            )
    return result, [Metric(field, kinds[field]) for field in result._fields]
