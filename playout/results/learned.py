"""The results of learning a bot."""

import polars as pl

from playout.errors import InputError, PlayoutError
from playout.results.run import Level, Run
from playout.results.store.folder import Folder
from playout.results.store.manifest import LearningRecord
from playout.results.store.names import BOT, POLICY
from playout.support import disk
from playout.support.hints import FilePath
from playout.support.paths import local_path

POLICY_COLUMNS = "choice", "original", "changed", "visits", "gain", "se"  # after the situation's
SIGNATURE = "# Learned by Playout"  # how a saved bot starts


def check_target(path: FilePath) -> None:
    """Refuse to save a bot over any file but an earlier one."""
    target = local_path(path)
    if target.suffix != ".py" or target.is_dir():
        raise InputError(f"{target} cannot hold a bot. Name a file that ends in .py.")
    if target.exists() and not target.read_bytes().startswith(SIGNATURE.encode()):
        raise InputError(f"{target} exists, and is no learned bot. Save under another name.")


def record_of(folder: Folder) -> LearningRecord:
    if not (record := folder.manifest.learning) or not record.conclusion:
        raise PlayoutError(f"No bot is learned in {folder.path} yet. Run learn again to resume it.")
    return record


def policy_in(folder: Folder) -> pl.DataFrame:
    record_of(folder)
    try:
        return pl.read_parquet((folder.path / POLICY).read_bytes())
    except (OSError, pl.exceptions.PolarsError):
        raise PlayoutError(f"{folder.path / POLICY} is damaged or gone. Learn again.") from None


class Learned(Run):
    """The fresh trials of two cells: the user's bot, and then the learned one."""

    @property
    def conclusion(self) -> str:
        """What was gained, where, and whether that is the best, in words."""
        return "\n".join(record_of(self._folder).conclusion)

    @property
    def figures(self) -> dict[str, float | None]:
        """The conclusion's numbers, with None for those that are not known.

        They are `gain` with its `se`, `low` and `high`; the shares of decisions `fallback` and
        `doubtful`; the learned bot's `exact` mean; and the `bound` that no bot can beat.
        """
        return dict(record_of(self._folder).figures)

    def policy(self) -> pl.DataFrame:
        """One row for each situation, with the choices of both bots and what the change gains."""
        return policy_in(self._folder)

    def result(self, *, level: Level = None) -> pl.DataFrame:
        """The summary, in which `bot` is original or learned."""
        name, table = record_of(self._folder).decide, self.summary(level=level)
        if name != "bot" and "bot" in table.columns:
            table = table.rename({"bot": "param_bot"})
        labels = pl.Series(["original", "learned"])
        return table.filter(pl.col("cell") < 2).select(
            pl.lit(labels).gather(pl.col("cell")).alias("bot"), pl.exclude("bot", name)
        )

    def save(self, path: FilePath) -> None:
        """Write the learned bot to a Python file, which needs no Playout."""
        check_target(path)
        record_of(self._folder)
        disk.save(path, (self.path / BOT).read_bytes())
