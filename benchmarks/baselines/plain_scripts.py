"""A script or one of its functions in a plain loop, with no printing and no plotting.

`python plain_scripts.py JOB SECONDS` prints the trials, their seconds, and their answers' mean and
standard deviation. JOB is a `benchmarks.scripts.Script` as JSON.
"""

import ast
import functools
import inspect
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class _Nothing:
    """Stands in for Matplotlib, whose time is no part of a trial."""

    def __getattr__(self, name: str) -> Any:
        return self

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self


def _set_constants(tree: ast.Module, values: dict[str, Any]) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(name)]) if name in values:
                node.value = ast.Constant(values[name])


def _drop_driver(tree: ast.Module) -> None:
    """Keep the definitions, and the assignments that come before the script first plays."""
    own = {each.name for each in tree.body if isinstance(each, ast.FunctionDef)}
    kept, has_played = [], False
    for each in tree.body:
        if isinstance(each, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
            kept.append(each)
            continue
        has_played |= any(isinstance(n, ast.Name) and n.id in own for n in ast.walk(each))
        if isinstance(each, ast.Assign) and not has_played:
            kept.append(each)
    tree.body = kept


def trial_of(job: dict[str, Any]) -> Callable[[], Any]:
    path, name, values = Path(job["path"]), job["function"], job["parameters"]
    tree, names = ast.parse(path.read_bytes()), {"__name__": "__main__", "print": _Nothing()}
    sys.modules |= dict.fromkeys(["matplotlib", "matplotlib.pyplot"], _Nothing())
    if not name:
        _set_constants(tree, values)
        code = compile(ast.fix_missing_locations(tree), path.name, "exec")
        answer = compile(job["results"], "results", "eval")
        return lambda: exec(code, names) or eval(answer, names)
    _drop_driver(tree)
    for each in tree.body:
        if isinstance(each, ast.FunctionDef) and each.name == name and job["results"]:
            each.body += ast.parse(f"return {job['results']}").body
    exec(compile(tree, path.name, "exec"), names)
    signature = inspect.signature(names[name])
    stream = {"rng": np.random.default_rng()} if "rng" in signature.parameters else {}
    bound = signature.bind(**stream, **values)
    return functools.partial(names[name], *bound.args, **bound.kwargs)


def main(job: dict[str, Any], seconds: float) -> None:
    trial, answers, count, taken = trial_of(job), [], 1, 0.0
    while taken < seconds:  # the last batch alone counts, so that Python has warmed up
        began = time.perf_counter()
        answers = [trial() for _ in range(count)]
        taken = time.perf_counter() - began
        count = int(count * min(10, 1.2 * seconds / taken)) + 1
    numbers = [float(each if job["field"] is None else each[job["field"]]) for each in answers]
    print(len(numbers), taken, statistics.fmean(numbers), np.std(numbers))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), float(sys.argv[2]))
