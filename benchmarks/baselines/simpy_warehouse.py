"""The warehouse in SimPy, with every parameter. The tests use it as a twin too."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

import simpy


class Shop:
    def __init__(self, rules: Any, rng: random.Random) -> None:
        self.rules, self.rng, self.clock = rules, rng, simpy.Environment()
        self.stock, self.waiting = max(rules.initial_stock, 0), max(-rules.initial_stock, 0)
        self.pending, self.since = False, 0.0
        self.books: Any = Counter()

    def account(self) -> None:
        hours, self.since = self.clock.now - self.since, self.clock.now
        self.books["holding"] += self.rules.holding_cost * self.stock * hours
        self.books["backlog"] += self.rules.backlog_cost * self.waiting * hours
        self.books["stockout"] += (self.stock == 0) * hours / self.rules.horizon

    def sell(self, wanted: int) -> int:
        sold = min(wanted, self.stock)
        self.stock -= sold
        self.books["sold"] += sold
        return wanted - sold

    def customers(self) -> Iterator[Any]:
        sizes = range(1, len(self.rules.demand) + 1)
        while True:
            yield self.clock.timeout(self.rng.expovariate(self.rules.arrival_rate))
            self.account()
            (wanted,) = self.rng.choices(sizes, self.rules.demand)
            short = self.sell(wanted)
            self.books["customers"] += 1
            self.books["demanded"] += wanted
            self.books["served"] += not short
            self.waiting += short if self.rules.shortage == "backlog" else 0
            if not self.rules.review:
                self.look()

    def reviews(self) -> Iterator[Any]:
        self.look()
        while self.rules.review:
            yield self.clock.timeout(self.rules.review)
            self.look()

    def look(self) -> None:
        if not self.pending and self.stock - self.waiting < self.rules.reorder_point:
            self.pending = True
            self.books["orders"] += 1
            self.clock.process(self.order(self.rules.order_up_to - self.stock + self.waiting))

    def order(self, units: int) -> Iterator[Any]:
        rules = self.rules
        kind, *hours = rules.lead_time.split(":")
        a, b = float(hours[0]), float(hours[-1])
        lead = max(self.rng.gauss(a, b), 0) if kind == "normal" else self.rng.uniform(a, b)
        yield self.clock.timeout(lead)
        self.account()
        late = lead - (a if kind == "normal" else (a + b) / 2)
        price = rules.bulk_unit_cost if units >= rules.bulk_size else rules.unit_cost
        factor = 1 - rules.late_discount * int(late / 3)
        self.books["ordering"] += (rules.order_cost + units * price) * factor
        self.stock, self.pending = self.stock + units, False
        self.waiting = self.sell(self.waiting)
        if not rules.review:
            self.look()

    def run(self) -> dict[str, float]:
        self.clock.process(self.customers())
        self.clock.process(self.reviews())
        self.clock.run(self.rules.horizon)
        self.account()
        books = self.books
        books["revenue"] = self.rules.price * books["sold"]
        books["satisfied"] = books["served"] / books["customers"] if books["customers"] else 1.0
        books["profit"] = books["revenue"] - books["ordering"] - books["holding"] - books["backlog"]
        return books
