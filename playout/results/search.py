"""The results of a search."""

from functools import partial
from typing import Any

import polars as pl

from playout.errors import PlayoutError
from playout.results.display import frames
from playout.results.display.showing import shown
from playout.results.run import Level, Run, load
from playout.results.store.manifest import SearchRecord
from playout.results.store.names import FRESH


class Search(Run):
    """The cells that a search tried. Its summary flatters the winner, and `result` does not."""

    @property
    def _record(self) -> SearchRecord:
        record = self._folder.manifest.search
        if not record or not record.conclusion:
            raise PlayoutError(
                f"The search in {self.path} is not finished. Run it again to resume it."
            )
        return record

    @property
    def winner(self) -> dict[str, Any]:
        """The parameters of the best cell that was found."""
        return dict(self._folder.values[self._record.ranked[0]])

    @property
    def rivals(self) -> pl.DataFrame:
        """The cells that could not be told from the winner."""
        return self.cells()[self._record.ranked[1:]]

    @property
    def conclusion(self) -> str:
        """What was found and what was shown, in words."""
        return "\n".join(self._record.conclusion)

    def result(self, *, level: Level = None) -> pl.DataFrame:
        """The winner's summary, from trials that took no part in choosing it."""
        cell = pl.lit(self._record.ranked[0], pl.Int64)
        fresh = load(self.path / FRESH).summary(level=self.level if level is None else level)
        document = partial(frames.of_summary, self._folder.at_level(level))
        return shown(fresh.with_columns(cell=cell), document)
