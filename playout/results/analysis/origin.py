"""Which version of a user's code a run was made with."""

import hashlib

from playout.results.store.manifest import Manifest


def fingerprint_of(manifest: Manifest) -> str | None:
    """Give the fingerprint of the experiment and of any functions among its parameters, as one.

    It is None if the run has no code of the user's.
    """
    codes = [manifest.code, *(code for cell in manifest.cells for code in cell.code.values())]
    found = sorted({code["fingerprint"] for code in codes if code})
    if len(found) > 1:
        return hashlib.sha256(" ".join(found).encode()).hexdigest()[:16]
    return next(iter(found), None)


def commit_of(manifest: Manifest) -> str | None:
    """Give the git commit of that code when the run was begun, if it had one."""
    return manifest.timings[0].get("commit") if manifest.timings else None
