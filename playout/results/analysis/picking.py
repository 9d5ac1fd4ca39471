"""Find the trial that meets a condition, or that has the greatest or the least of some value."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from playout.errors import InputError, shorten
from playout.results.analysis import names, records
from playout.results.analysis.conditions import Where, all_of
from playout.results.analysis.samples import count_trials
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span
from playout.support import units


class Pick(NamedTuple):
    cell: int
    trial: int
    reason: str  # why it was chosen, as a sentence


class Picker:
    """A trial counts if any of its records does. Of trials that tie, the first is chosen."""

    def __init__(
        self, folder: Folder, where: Where, greatest: str | None, least: str | None
    ) -> None:
        self._folder, self._is_least = folder, least is not None
        self._text = least if self._is_least else greatest
        self._condition, self._tree = all_of(where, folder, on_rows=True), None
        used = self._condition.names if self._condition else []
        if self._text is not None:
            self._tree, dtype = names.row_value(self._text, folder, "The greatest or the least")
            if dtype == pl.String:
                raise InputError(
                    f"{shorten(self._text)} is a label, which has no greatest or least. Ask for a "
                    f'trial where "{shorten(self._text)}=LABEL".'
                )
            used += names.names_of(self._tree)
        self._owner = names.list_among(folder, used)
        folder.need_rows("Choosing a trial by its results")

    def _candidates(self, cell: int) -> Iterator[pl.DataFrame]:
        """Give the rows that count, in pieces, with the `value` that ranks them."""
        folder, value = self._folder, pl.lit(0)
        if self._tree is not None:
            value = names.values_of(folder, self._tree, cell)
        for part in folder.slices(Span(cell, 0, folder.ledger.tallies[cell].trials)):
            rows = records.one_row_each(part, self._owner)
            if self._condition:
                rows = rows.filter(self._condition.expression(folder, cell))
            yield rows.select("trial", value=value).drop_nulls().drop_nans().collect()

    def pick(self, cells: Sequence[int]) -> Pick:
        best: tuple[Any, int, int] | None = None  # the value, the cell and the trial
        count, sign = 0, -1 if self._is_least else 1
        for cell, rows in ((c, rows) for c in cells for rows in self._candidates(c) if len(rows)):
            count += count_trials(rows["trial"])
            value: Any = rows["value"].min() if self._is_least else rows["value"].max()
            trial = rows["trial"].filter(rows["value"] == value)[0]
            if best is None or sign * value > sign * best[0]:
                best = value, cell, trial
        total = units.counted(sum(self._folder.ledger.tallies[c].trials for c in cells), "trial")
        if best is None:
            wanted = [str(self._condition or ""), self._text and f"a value for {self._text}"]
            raise InputError(
                f"None of the {total} has {' and '.join(filter(None, wanted))}. Ease the "
                "condition, or play more trials."
            )
        value, cell, trial = best
        among = f"the {units.counted(count, 'trial')}"
        among += f" with {self._condition}, out of {total}" if self._condition else ""
        if self._tree is None:
            return Pick(cell, trial, f"It is the first of {among}.")
        extreme = f"{'least' if self._is_least else 'greatest'} {self._text}"
        return Pick(cell, trial, f"It has the {extreme}, {units.as_text(value)}, of {among}.")
