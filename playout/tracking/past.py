"""A user's experiment as it was at a commit."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from playout.errors import InputError
from playout.inputs.files import Files
from playout.inputs.references import Reference
from playout.support.git import Checkout
from playout.support.ownership import is_users
from playout.support.paths import local_path
from playout.tracking import workloads
from playout.tracking.process import Process
from playout.tracking.workloads import Choice, Workload

_log = logging.getLogger("playout")


class _FilesThen(Files):
    """A name means what it does in the user's current folder, but gives the commit's file."""

    def __init__(self, checkout: Checkout, folder: Path) -> None:
        super().__init__(folder)
        self._checkout = checkout

    def path(self, name: str) -> Path:
        return super().path(str(self._checkout.file(self.folder / local_path(name))))

    def path_of(self, reference: Reference) -> Path:
        return self._checkout.file(super().path_of(reference))


def _enter(checkout: Checkout) -> None:
    """Make this process, and those that it starts, find the commit's modules and data."""
    # A folder that the commit lacks, such as a virtual environment's, stays on the path.
    twins = {place: checkout.twin(Path(place)) for place in sys.path}
    moved = {
        place: str(twin)
        for place, twin in twins.items()
        if twin.is_relative_to(checkout.copy) and twin.exists()
    }
    sys.path[:] = [moved.get(place, place) for place in sys.path]
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    others = [place for place in map(os.path.abspath, inherited) if place not in moved]
    os.environ["PYTHONPATH"] = os.pathsep.join([*moved.values(), *others])
    folder = checkout.twin(Path.cwd())
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)


@contextlib.contextmanager
def process_in(checkout: Checkout | None) -> Iterator[Process]:
    """A new process that sees this commit's files, or else the work tree's."""
    with Process(f"At {checkout.ref}: " if checkout else "") as process:
        if checkout:
            process.call(_enter, checkout)
        yield process


def _modules_in(copy: Path) -> set[str]:
    """The names of the modules and packages as which a commit's files could be installed."""
    packages = {each.parent for each in copy.rglob("__init__.py")}
    loose = (each for each in copy.rglob("*.py") if each.parent not in packages)
    return {each.stem for each in (*loose, *packages) if each.parent not in packages}


def _prepare(choice: Choice, checkout: Checkout, folder: Path) -> list[Workload]:
    prepared = workloads.of_experiment(choice, _FilesThen(checkout, folder))
    tracked = _modules_in(checkout.copy) - {"playout"}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if not file or Path(file).resolve().is_relative_to(checkout.copy):
            continue
        is_in_work_tree = is_users(file) and checkout.twin(Path(file)) != Path(file).resolve()
        if name.partition(".")[0] in tracked - sys.stdlib_module_names:
            raise InputError(
                f"The module {name} is imported from {Path(file).parent}, so both sides would time "
                "the same code. Put the folder that holds its source on PYTHONPATH."
            )
        if is_in_work_tree:
            _log.warning(
                "The module %s comes from the work tree, and that commit lacks it, so it is not "
                "compared.",
                name,
            )
    return prepared


def workloads_at(checkout: Checkout, choice: Choice) -> list[Workload]:
    if checkout.submodules:
        names = ", ".join(checkout.submodules)
        _log.warning("At %s: Submodules are left empty: %s.", checkout.ref, names)
    with process_in(checkout) as process:
        return process.call(_prepare, choice, checkout, Path.cwd())
