"""The groups into which `--by` sorts a cell's rows."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import polars as pl

from playout.contract.compounds import natural
from playout.errors import InputError, shorten
from playout.results.analysis import names, records
from playout.results.store.folder import Folder

MOST_FIELDS = 4
MOST_GROUPS, MOST_IN_ALL = 1_000, 1_000_000  # in a cell, and over all cells

By: TypeAlias = str | Sequence[str] | None
Key: TypeAlias = tuple[Any, ...]  # a group's value of each field


def in_order(key: Key) -> list[Any]:
    """Sort groups by their values, 2 before 10, with nan and then None last."""
    return [
        (2, 0) if v is None else (1, 0) if v != v else (0, natural(v) if isinstance(v, str) else v)
        for v in key
    ]


def _unshadowed(folder: Folder, text: str) -> str:
    """A parameter tells no rows of a cell apart, so a record's field of that name is meant."""
    field = records.field_named(folder.manifest.fields, text)
    return f"{field.owner}.{text}" if field and names.is_parameter(folder, text) else text


class Grouping:
    """The fields to group by. With none, all rows are one group, whose key is empty."""

    def __init__(self, folder: Folder, by: By) -> None:
        given: list[Any] = [*by] if isinstance(by, list | tuple) else [] if by is None else [by]
        if len(given) > MOST_FIELDS:
            raise InputError(f"Group by at most {MOST_FIELDS} fields, not {len(given):,}.")
        if not all(isinstance(each, str) for each in given):
            raise InputError('Name what to group by as text, such as by="players.faction".')
        texts = (_unshadowed(folder, each.strip()) for each in given)
        # Cells are never pooled, so the table is by every parameter already.
        found = {
            text: names.row_value(text, folder, "Grouping")
            for text in texts
            if not names.is_parameter(folder, text)
        }
        self._folder, self._trees = folder, [tree for tree, _ in found.values()]
        self.schema = {text: dtype for text, (_, dtype) in found.items()}
        self.columns = [f"#by{place}" for place in range(len(found))]
        self.names = [name for tree in self._trees for name in names.names_of(tree)]

    def keys(self, cell: int) -> list[pl.Expr]:
        """Give the `columns` that `split` needs."""
        values = (names.values_of(self._folder, tree, cell) for tree in self._trees)
        return list(map(pl.Expr.alias, values, self.columns))

    def split(self, rows: pl.DataFrame) -> Iterator[tuple[Key, pl.DataFrame]]:
        """Give the groups that these rows have, each with its rows in order."""
        if not self.columns:
            yield from [((), rows)] if len(rows) else []
            return
        self.check_count(rows.n_unique(self.columns))
        for key, part in rows.partition_by(self.columns, as_dict=True, include_key=False).items():
            # Keys with nan are equal only if they hold the very same object.
            yield tuple(math.nan if value != value else value for value in key), part

    def check_count(self, groups: int) -> None:
        most = min(MOST_GROUPS, MOST_IN_ALL // len(self._folder.values))
        if groups > most:
            raise InputError(
                f"{shorten(', '.join(self.schema))} makes over {most:,} groups in a cell, which is "
                'the limit. Group by something coarser, such as "floor(x/10)*10".'
            )
