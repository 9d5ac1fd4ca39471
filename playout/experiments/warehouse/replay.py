"""One trial of the warehouse in plain Python, event by event, with the kernel's random numbers."""

import math
import struct
from typing import Any

from playout.kernels.warehouse import shop as warehouse
from playout.streams.rng import Rng


def _log(x: float) -> float:
    """`warehouse.natural_log`, step for step, so that a replay agrees to the last bit."""
    power = (struct.unpack("q", struct.pack("d", x))[0] - warehouse.SQRT_HALF_BITS) >> 52
    near_one = math.ldexp(x, -power)
    ratio, series = (near_one - 1) / (near_one + 1), 0.0
    for coefficient in warehouse.SERIES:
        series = series * (ratio * ratio) + coefficient
    return float(ratio * series + power * math.log(2))


class Shop:
    def __init__(self, model: warehouse.Model, demand_cuts: Any, seed: int, trial: int) -> None:
        self.model, self.demand_cuts = model, demand_cuts.tolist()
        self.people = Rng(seed, trial).substream(warehouse.CUSTOMERS - 1)
        self.leads = Rng(seed, trial).substream(warehouse.LEAD_TIMES - 1)
        self.stock = self.received = int(model.initial_stock)
        self.now = self.held = self.owed = self.empty = self.paid = self.invoice = 0.0
        self.orders = self.customers = self.satisfied = self.demanded = self.on_order = 0
        self.delivery = math.inf
        self.lines: list[str] = []
        self.events: list[dict[str, Any]] = []

    def counts(self) -> list[float]:
        """The counts, in the order of the kernel's columns."""
        sold = self.received - max(self.stock, 0)
        people = [self.customers, self.satisfied, self.demanded]
        return [self.held, self.owed, self.empty, self.paid, self.orders, *people, sold]

    def run(self) -> None:
        model, reviews, arrival = self.model, 0, 0.0
        self._note("start", 0, "the shop opens")
        review = 0.0
        while self.now < model.horizon:
            arrival -= _log(1 - self.people.random()) * model.mean_gap
            until = arrival if arrival < model.horizon else model.horizon
            while (moment := min(self.delivery, review)) < until:
                self._wait(moment)
                if self.delivery <= moment * warehouse.SAME_INSTANT:
                    self._receive()
                if review == moment or not model.review:
                    reviews += 1
                    review = reviews * model.review or math.inf
                    self._review()
            self._wait(until)
            if arrival < model.horizon:
                self._serve()
                if not model.review:
                    self._review()
        self._note("end", 0, "the horizon is reached")

    def _note(self, event: str, units: int, words: str) -> None:
        self.events.append({"hours": self.now, "event": event, "units": units, "stock": self.stock})
        self.lines.append(f"{self.now:10.2f} h  stock {self.stock:4}  {words}")

    def _wait(self, until: float) -> None:
        hours, self.now = until - self.now, until
        if self.stock > 0:
            self.held += self.stock * hours
        else:
            self.owed -= self.stock * hours
            self.empty += hours

    def _serve(self) -> None:
        chance = self.people.random()
        wanted = 1 + sum(chance >= cut for cut in self.demand_cuts)
        given = min(wanted, max(self.stock, 0))
        self.customers, self.demanded = self.customers + 1, self.demanded + wanted
        self.satisfied += given == wanted
        self.stock -= wanted if self.model.backlog else given
        rest = "waits for the rest" if self.model.backlog else "the rest is lost"
        short = f", gets {given}, {rest}" if given < wanted else ""
        self._note("customer", wanted, f"a customer wants {wanted}{short}")

    def _lead_time(self) -> float:
        model = self.model
        if not model.lead_normal:
            return model.lead_mean + model.lead_spread * (float(self.leads.random()) - 0.5)
        x = radius = 0.0
        while not 0 < radius < 1:
            x, y = 2 * self.leads.random() - 1, 2 * self.leads.random() - 1
            radius = x * x + y * y
        normal = x * math.sqrt(-2 * _log(radius) / radius)
        return max(model.lead_mean + model.lead_spread * normal, 0.0)

    def _review(self) -> None:
        model = self.model
        if self.stock >= model.reorder_point or self.delivery < math.inf:
            return
        lead, self.on_order = self._lead_time(), int(model.order_up_to) - self.stock
        price = model.bulk_unit_cost if self.on_order >= model.bulk_size else model.unit_cost
        discount = model.late_discount * math.trunc((lead - model.lead_mean) / 3)
        self.invoice = (model.order_cost + price * self.on_order) * max(1 - discount, 0.0)
        self.delivery, self.orders = self.now + lead, self.orders + 1
        self._note("order", self.on_order, f"ORDER {self.on_order}, due in {lead:.2f} h")

    def _receive(self) -> None:
        self.stock, self.received = self.stock + self.on_order, self.received + self.on_order
        self.paid, self.delivery = self.paid + self.invoice, math.inf
        self._note("delivery", self.on_order, f"DELIVERY of {self.on_order} for {self.invoice:.2f}")
