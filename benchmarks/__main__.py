"""Print the results as a Markdown table. Name suites, such as `pig_games`, to run only those."""

import importlib
import os
import sys

from playout.engine.environment import environment

_MODULES = (
    *("models", "compiler", "python_mode", "starts", "kernels", "solvers", "pipeline", "scaling"),
    *("estimates", "shards", "data_sets", "searches", "scripts", "exact", "learning"),
)
_MET = {None: "", True: "yes", False: "no"}


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed Playout has its bytecode
    modules = [importlib.import_module(f"benchmarks.{name}") for name in _MODULES]
    suites = {suite.__name__: suite for module in modules for suite in module.SUITES}
    if unknown := set(sys.argv[1:]) - suites.keys():
        sys.exit(f"Unknown suite {min(unknown)}. Choose from {', '.join(suites)}.")
    print(*environment(), sep="\n", end="\n\n")
    print("| work | measured | target | met |\n|---|---|---|---|")
    for name in sys.argv[1:] or suites:
        for work, measured, target, met in suites[name]():
            print(f"| {work} | {measured} | {target} | {_MET[met]} |", flush=True)


if __name__ == "__main__":
    main()
