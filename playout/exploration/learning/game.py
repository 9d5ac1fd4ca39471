"""One cell of a user's game, played with other bots in the place of its own."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.contract import shapes
from playout.contract.experiment import Cell
from playout.contract.kinds import Field
from playout.exploration.learning.bots import Bot
from playout.inputs.files import Files
from playout.programs.columns import columns_of
from playout.programs.experiment import PackedCell, UserExperiment
from playout.programs.interpreter.program import Batch, Order
from playout.programs.parameters import values
from playout.programs.reach.code import UserCode
from playout.results.stats.fields import Fields
from playout.support import visits


class Aim(NamedTuple):
    metric: str
    sign: int  # 1 if more is better, and else -1

    def rewards(self, columns: dict[str, Any], shape: shapes.Shape) -> Any:
        """Give the metric in each row, with the sign by which more is better, or nan."""
        fields = Fields(shape)
        if (name := fields.source(self.metric)) is None:
            return np.full(len(next(iter(columns.values()), ())), np.nan)
        column = columns[name]
        if name != self.metric or not isinstance(column, np.ndarray):
            table = pl.DataFrame({name: column}).select(fields.expression(self.metric))
            column = table.to_series().cast(pl.Float64).to_numpy()
        return self.sign * column.astype(np.float64)


class NotedTrials(NamedTuple):
    """Some trials, with what a bot noted in them."""

    fields: dict[str, Field]
    size: int

    def lists(self, name: str) -> tuple[Any, Any]:
        """Give the length of each trial's list, and all their items."""
        field = self.fields.get(name)
        if field is None or field.lengths is None or not field.lengths.any():
            return np.zeros(self.size, np.int64), None
        return field.lengths.astype(np.int64, copy=False), field.values.values

    def texts(self) -> Any:
        return self.lists(visits.TEXTS_FIELD)[1]

    def choices(self) -> tuple[Any, Any]:
        lengths, items = self.lists(visits.CHOICES_FIELD)
        return lengths, np.asarray(() if items is None else items, np.int64)

    def rewards(self, aim: Aim, usual: shapes.Shape) -> Any:
        own = {name: field for name, field in self.fields.items() if name not in visits.FIELDS}
        shape = shapes.joined(usual, shapes.shape_of(own))
        if (name := Fields(shape).source(aim.metric)) is None:
            return np.full(self.size, np.nan)
        wanted = {name: shape[name]}
        return aim.rewards(
            columns_of({n: own[n] for n in own.keys() & {name}}, wanted, self.size), wanted
        )


@dataclasses.dataclass
class Game:
    experiment: UserExperiment  # which is ready
    cell: Cell
    bot: Bot

    @functools.cached_property
    def watched(self) -> UserExperiment:
        """The experiment whose rows also hold what the bot notes."""
        watched = self.experiment.copy()
        watched.program = dataclasses.replace(
            watched.program, notes_visits=True, allows_writes=False
        )
        return watched

    def with_bot(self, label: str, function: Any) -> Cell:
        return with_bot(self.cell, self.bot.name, label, function)

    def packed(self, cell: Cell) -> PackedCell:
        return PackedCell(self.cell.values, packed=self.experiment.packed(cell))

    def interpreted(
        self, cell: PackedCell, seed: int, trials: Sequence[int], stop: Any
    ) -> Iterator[tuple[NotedTrials, Batch]]:
        for batch in self.watched.batches(cell, Order(cell.packed, seed, trials, True), stop):
            yield NotedTrials(batch.fields, batch.size), batch


def with_bot(cell: Cell, name: str, label: str, function: Any) -> Cell:
    given = values.Labelled(label, function, code=[UserCode.of(function)])
    return values.cell_of(cell.values | {name: given}, Files())
