"""What a user's model rests on beside its code: the files that it reads, and installed packages."""

import contextlib
import hashlib
import importlib.metadata
import os
from collections.abc import Iterable
from pathlib import Path

from playout.contract.abilities import Adaptable
from playout.contract.experiment import Cell, Experiment
from playout.results.store.manifest import Manifest
from playout.support import git
from playout.support.blame import short_path


def _digest(path: str) -> str:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return "missing"


def _version(package: str) -> str:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return "missing"


def _name(path: str) -> str:
    """The same on another machine, and with no word of this one's folders."""
    short = short_path(path)
    return os.path.basename(short) if os.path.isabs(short) else short.replace(os.sep, "/")


def files_of(experiment: Experiment) -> dict[str, str]:
    paths: Iterable[str] = experiment.files if isinstance(experiment, Adaptable) else ()
    return {_name(path): _digest(path) for path in paths}


def packages_of(experiment: Experiment) -> dict[str, str]:
    names: Iterable[str] = experiment.packages if isinstance(experiment, Adaptable) else ()
    return {name: _version(name) for name in names}


def commit_of(experiment: Experiment, cells: Iterable[Cell]) -> str | None:
    """The git commit of the user's experiment, or else of their first function in a cell."""
    code = experiment.code or next((each for cell in cells for each in cell.code.values()), None)
    return git.commit_of(Path(code.filename).resolve()) if code and code.filename else None


def changed_files(stored: Manifest, experiment: Experiment) -> list[str]:
    now = files_of(experiment)
    return [name for name, digest in stored.files.items() if now.get(name, digest) != digest]


def upgrades(stored: Manifest, experiment: Experiment) -> list[str]:
    """The packages that have changed, each as "numpy went from 2.4.6 to 2.5.0"."""
    then = stored.versions | stored.packages
    return [
        f"{name} went from {then[name]} to {version}"
        for name, version in packages_of(experiment).items()
        if then.get(name, version) != version
    ]


def likely_cause(stored: Manifest, experiment: Experiment) -> str:
    """Why code with the stored fingerprint may give other rows than the stored ones."""
    causes = [f"{name} has changed" for name in changed_files(stored, experiment)]
    causes += upgrades(stored, experiment)
    if isinstance(experiment, Adaptable) and not causes:
        if stored.vary_seeds is None:
            return (
                "an earlier release made it, which read a script's set-up, state and seeds in "
                "another way. See the changelog"
            )
        if stored.vary_seeds != experiment.reading.vary_seeds:
            return "--vary-seeds has changed"
    return ", and ".join(causes) or "its seed, its code or something that the code uses has changed"
