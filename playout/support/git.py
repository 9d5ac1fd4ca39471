"""What is asked of git. Nothing here writes to a repository, its index or its work tree."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from playout.errors import InputError, shorten


class _Refused(InputError):
    """git failed. The message is its own."""


def _git(folder: Path, *words: str, index: Path | None = None) -> str:
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}  # or `status` would refresh the index
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    settings = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
    done = subprocess.run(
        ["git", *settings, *words],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        raise _Refused(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return os.fsdecode(done.stdout).removesuffix("\n")


def head(folder: Path) -> str | None:
    """The commit that is checked out, if any, with `-dirty` if a tracked file was changed."""
    try:
        commit = _git(folder, "rev-parse", "--short", "HEAD")
        changes = _git(folder, "status", "--porcelain", "--untracked-files=no")
    except (OSError, _Refused):
        return None
    return f"{commit}-dirty" if changes else commit


def commit_of(file: Path) -> str | None:
    """The `head` of the repository that tracks a file, if one does."""
    try:
        _git(file.parent, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file.name)
    except (OSError, _Refused):
        return None
    return head(file.parent)


@dataclass(frozen=True)
class Checkout:
    """A copy of a commit's files, which stands in for the work tree."""

    ref: str
    commit: str
    work_tree: Path
    copy: Path
    submodules: tuple[str, ...]  # which are left empty

    def twin(self, path: Path) -> Path:
        """A path's place in the copy. What lies outside the work tree is the same for both."""
        path = path.resolve()
        if path.is_relative_to(self.work_tree) and not path.is_relative_to(self.copy):
            return self.copy / path.relative_to(self.work_tree)
        return path

    def file(self, path: Path) -> Path:
        """The twin of a file that the commit must have."""
        twin = self.twin(path)
        if twin.is_relative_to(self.copy) and not twin.is_file():
            raise InputError(
                f"Commit {self.commit} has no file {twin.relative_to(self.copy).as_posix()}. "
                "Choose a commit that has it."
            )
        return twin


def check_out(ref: str, folder: Path, scratch: Path) -> Checkout:
    """Copy a commit of the repository around `folder` into the empty folder `scratch`."""
    if not shutil.which("git"):
        raise InputError("--versus needs git, which is not on the PATH. Install it.")
    try:
        work_tree = Path(_git(folder, "rev-parse", "--show-toplevel")).resolve()
    except _Refused as refusal:
        raise InputError(
            f"--versus needs a git repository, and git finds none that it can use in "
            f"{folder.resolve()} ({refusal}). Commit the experiment to one."
        ) from None
    try:
        # In two steps, since a suffix would become part of the text in `:/text`.
        named = _git(work_tree, "rev-parse", "--verify", "--end-of-options", ref)
        commit = _git(work_tree, "rev-parse", "--verify", "--short", f"{named}^{{commit}}")
    except (_Refused, ValueError):
        commit = ""
    if not commit.isalnum():  # git answers `^main` with `^` and a commit
        raise InputError(
            f"{shorten(ref)!r} names no commit in {work_tree}. Give a branch, a tag or a commit, "
            "such as main or HEAD~1. In a shallow clone, fetch it first."
        )
    copy, index = scratch.resolve() / (work_tree.name or "tree"), scratch.resolve() / ".index"
    copy.mkdir()
    try:
        # Unlike `git archive`, this keeps files marked export-ignore. Unlike `git worktree`, it
        # leaves no record.
        _git(work_tree, "read-tree", commit, index=index)
        _git(work_tree, "checkout-index", "--all", f"--prefix={copy.as_posix()}/", index=index)
        entries = _git(work_tree, "ls-files", "--stage", "-z", index=index).split("\0")
    except _Refused as refusal:
        raise InputError(f"git could not copy the files of {ref}: {refusal}") from None
    submodules = tuple(each.partition("\t")[2] for each in entries if each.startswith("160000"))
    return Checkout(ref, commit, work_tree, copy, submodules)
