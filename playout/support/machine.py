"""What this machine, its container or its batch job lets a run use."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from playout.errors import InputError, shorten

# For the environment of worker processes, as there is one for every core.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
    + ["VECLIB_MAXIMUM_THREADS"],
    "1",
)
PROCESS_BYTES = 300_000_000  # about what Playout takes in one process, with room for a trial
# A clock for this thread's work, which others do not disturb. Windows' own ticks too seldom.
busy_seconds = time.perf_counter if sys.platform == "win32" else time.thread_time

_USUAL_SHARE = 0.75  # of what is allowed. The rest is for the system, and for what grows unseen.
_UNITS = {"K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_CONTROL_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _group_limits() -> Iterator[str]:
    """The memory limits of this process's control groups and of those above them."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            for each in (group, *group.parents):
                for file in (each / "memory.max", "memory" / each / "memory.limit_in_bytes"):
                    with contextlib.suppress(OSError):
                        yield (_CONTROL_GROUPS / file).read_text().strip()


def _job_limits() -> Iterator[int]:
    """Slurm states its limits in MiB, and may enforce them without a control group."""
    numbers = {name: int(text) for name, text in os.environ.items() if text.isdecimal()}
    cores = numbers.get("SLURM_CPUS_PER_TASK", 1)
    for size in (numbers.get("SLURM_MEM_PER_NODE"), numbers.get("SLURM_MEM_PER_CPU", 0) * cores):
        if size:
            yield size * 2**20


def memory_limit(given: int | str | None) -> int:
    """The bytes that a run's processes may take in all."""
    if given is None:
        import psutil

        groups = (int(text) for text in _group_limits() if text.isdecimal())
        return int(_USUAL_SHARE * min([psutil.virtual_memory().total, *groups, *_job_limits()]))
    size = re.fullmatch(r"(\d+\.?\d*)\s*(?:([KMGT])(I?))?B?", str(given).strip().upper())
    unit = _UNITS[size[2]] if size and size[2] else 1
    if size and size[3]:
        unit = 1024 ** (1 + list(_UNITS).index(size[2]))
    if not size or float(size[1]) * unit < PROCESS_BYTES:
        raise InputError(
            f"The memory limit must be a size of {as_size(PROCESS_BYTES)} or more, such as 4GB, "
            f"not {shorten(str(given))!r}."
        )
    return int(float(size[1]) * unit)


def as_size(count: float) -> str:
    return f"{count / 1e9:.3g} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def fitting_processes(limit: int) -> int:
    """How many workers have room, beside the process that leads them."""
    return max(limit // PROCESS_BYTES - 1, 1)
