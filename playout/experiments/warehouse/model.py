"""The warehouse experiment: its parameters, their checks, and money from the kernel's counts."""

import math
from typing import Any

import numpy as np

from playout.contract import parameters
from playout.contract.experiment import (
    Cell,
    Columns,
    Experiment,
    InvalidCell,
    Metric,
    Replay,
    Sampler,
)
from playout.contract.kinds import FLOAT, INT
from playout.errors import InputError, shorten
from playout.experiments.warehouse import replay
from playout.inputs.files import Files
from playout.kernels.lanes import padded
from playout.kernels.warehouse import shop as warehouse
from playout.support import units
from playout.support.terms import Term

MAX_EVENTS = 100_000_000  # expected customers plus reviews in one trial
MAX_REPLAY_EVENTS = 1_000_000
_MOST_UNITS = 10**9
_MOST = 1e12
_LEAD_TIMES = {"normal": 2, "uniform": 2, "fixed": 1}


def _parse_lead_time(value: Any) -> Term:
    kind, *arguments = (part.strip() for part in str(value).lower().split(":"))
    if _LEAD_TIMES.get(kind) != len(arguments):
        raise InputError(
            "lead_time must be normal:MEAN:SD, uniform:LOW:HIGH or fixed:T, "
            f"not {shorten(str(value))!r}."
        )
    hours = [units.real("Each number in lead_time", each, 0, _MOST) for each in arguments]
    return Term(kind, *hours)


def _lead_time(term: Term) -> tuple[float, float, bool]:
    """The mean, the spread, and whether it is normal."""
    kind, first, last = term.parts[0], term.parts[1], term.parts[-1]
    return (first, last, True) if kind == "normal" else ((first + last) / 2, last - first, False)


def _level(name: str, description: str, default: int) -> parameters.Parameter:
    return parameters.whole(name, description, default, -_MOST_UNITS, _MOST_UNITS)


def _amount(name: str, description: str, default: float) -> parameters.Parameter:
    return parameters.real(name, description, float(default), 0, _MOST)


def _events(cell: Cell) -> float:
    reviews = 1 / cell["review"] if cell["review"] else 0
    return float(cell["horizon"] * (cell["arrival_rate"] + reviews))


def _model(cell: Cell) -> tuple[warehouse.Model, Any]:
    """The kernel's arguments."""
    mean, spread, normal = _lead_time(cell["lead_time"])
    model = warehouse.Model(
        **{name: float(cell[name]) for name in warehouse.Model._fields if name in cell.values},
        mean_gap=1 / cell["arrival_rate"] if cell["arrival_rate"] else math.inf,
        lead_mean=mean,
        lead_spread=spread,
        lead_normal=normal,
        backlog=cell["shortage"] == "backlog",
    )
    chances = np.cumsum(cell["demand"])
    return model, chances[:-1] / chances[-1]


def _books(cell: Cell, counts: Any) -> Columns:
    held, owed, empty, paid, orders, customers, satisfied, demanded, sold = counts
    if cell["initial_stock"] < 0:  # the kernel counts a first backlog as negative units received
        sold = sold - cell["initial_stock"]
    revenue = cell["price"] * sold
    holding, backlog = cell["holding_cost"] * held, cell["backlog_cost"] * owed
    whole = {"orders": orders, "customers": customers, "demanded": demanded, "sold": sold}
    return {
        "profit": revenue - paid - holding - backlog,
        "revenue": revenue,
        "ordering": paid,
        "holding": holding,
        "backlog": backlog,
        "satisfied": np.where(customers > 0, satisfied / np.maximum(customers, 1), 1.0),
        "stockout": np.minimum(empty / cell["horizon"], 1.0),
    } | {name: column.astype(np.int64) for name, column in whole.items()}


class Warehouse(Experiment):
    name = "warehouse"
    description = "A shop reorders stock for random customers. One trial is the whole horizon."
    parameters = (
        _level("reorder_point", "order when stock, less any backlog, is below this", 30),
        _level("order_up_to", "the level that an order restores", 100),
        _level("initial_stock", "free units at the start; below 0, a backlog", 70),
        parameters.real("horizon", "hours in a trial", 3600.0, 1e-9, _MOST),
        _amount("arrival_rate", "customers an hour", 0.5),
        parameters.list_of(
            parameters.real("demand", "chances that a customer wants 1, 2, ... units", None, 0, 1),
            1_000,
            (0.3, 0.4, 0.2, 0.1),
        ),
        _amount("price", "paid for each unit sold", 2),
        _amount("holding_cost", "for each unit and hour in stock", 0.1),
        _amount("order_cost", "for each order", 10),
        _amount("unit_cost", "for each unit ordered", 1),
        _amount("bulk_unit_cost", "for every unit of an order of bulk_size or more", 0.75),
        parameters.whole("bulk_size", "the smallest order at the bulk price", 50, 0, _MOST_UNITS),
        parameters.Parameter(
            "lead_time",
            "hours from order to delivery",
            Term("normal", 48.0, 0.8),
            "normal:MEAN:SD, uniform:LOW:HIGH, fixed:T",
            _parse_lead_time,
            holds="numbers",
        ),
        parameters.real("late_discount", "share off the invoice for each 3 hours late", 1e-4, 0, 1),
        _amount("review", "hours between looks at the stock; 0 looks all the time", 0),
        parameters.one_of("shortage", "what becomes of unmet demand", ("lost", "backlog")),
        _amount("backlog_cost", "for each unit and hour owed", 0),
    )
    metrics = (
        Metric("profit", FLOAT, "revenue less ordering, holding and backlog costs"),
        Metric("revenue", FLOAT, "paid by customers"),
        Metric("ordering", FLOAT, "cost of the orders delivered"),
        Metric("holding", FLOAT, "cost of keeping stock"),
        Metric("backlog", FLOAT, "cost of keeping customers waiting"),
        Metric("satisfied", FLOAT, "share of customers served in full at once"),
        Metric("stockout", FLOAT, "share of time with no stock"),
        Metric("orders", INT, "orders placed"),
        Metric("customers", INT, "customers who came"),
        Metric("demanded", INT, "units wanted"),
        Metric("sold", INT, "units handed over"),
    )
    batch = warehouse.WIDTH

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        cell = Cell(values)
        if abs((total := math.fsum(cell["demand"])) - 1) > 1e-9:
            raise InputError(f"The chances in demand sum to {total:.10g}. Make them sum to 1.")
        if _events(cell) > MAX_EVENTS:
            raise InputError(
                f"A trial would have about {_events(cell):.2g} customers and reviews. The limit "
                f"is {MAX_EVENTS:,}. Shorten horizon, lower arrival_rate or lengthen review."
            )
        if _lead_time(cell["lead_time"])[1] < 0:
            raise InvalidCell(f"lead_time={cell['lead_time']} has LOW above HIGH. Swap them.")
        if cell["initial_stock"] < 0 and cell["shortage"] != "backlog":
            raise InvalidCell(
                f"initial_stock={cell['initial_stock']} is a backlog, which shortage=lost rules "
                "out. Give shortage=backlog, or a stock of 0 or more."
            )
        if cell["reorder_point"] > cell["order_up_to"]:
            raise InvalidCell(
                f"reorder_point={cell['reorder_point']} is above "
                f"order_up_to={cell['order_up_to']}. "
                "Lower the one or raise the other."
            )
        return cell

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        model, demand_cuts = _model(cell)

        def play(first: int, count: int) -> Columns:
            out = padded(9, count, warehouse.WIDTH, np.float64)
            warehouse.play(seed, first, out, model, demand_cuts)
            return _books(cell, out[:, :count])

        return play

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        if _events(cell) > MAX_REPLAY_EVENTS:
            raise InputError(f"A replay shows up to {MAX_REPLAY_EVENTS:,} events. Shorten horizon.")
        shop = replay.Shop(*_model(cell), seed, trial)
        shop.run()
        books = _books(cell, np.array(shop.counts())[:, None])
        row = {name: column.item() for name, column in books.items()}
        return Replay(row, shop.lines, shop.events, ("stock",))


EXPERIMENTS = (Warehouse(),)
