"""M/M/c queue, event by event."""
import heapq
import itertools
import logging
import random
import statistics
from collections import deque, namedtuple

log = logging.getLogger(__name__)
Customer = namedtuple("Customer", ["id", "arrived", "started"], defaults=[None])
ARRIVAL, DEPARTURE = range(2)


class Bank:
    def __init__(self, tellers, arrival_rate, service_rate):
        self.free = tellers
        self.lam = arrival_rate
        self.mu = service_rate
        self.clock = 0.0
        self.events = []
        self.line = deque()
        self.served = []
        self.ids = itertools.count(1)
        self.handlers = {ARRIVAL: self.arrive, DEPARTURE: self.depart}

    def schedule(self, delay, kind, who=None):
        heapq.heappush(self.events, (self.clock + delay, kind, who))

    def arrive(self, _):
        self.line.append(Customer(next(self.ids), self.clock))
        self.schedule(random.expovariate(self.lam), ARRIVAL)

    def depart(self, who):
        log.debug("customer %s leaves at %.2f", who.id, self.clock)
        self.served.append(who)
        self.free += 1

    def run(self, until):
        self.schedule(0, ARRIVAL)
        while self.clock < until:
            self.clock, kind, who = heapq.heappop(self.events)
            self.handlers[kind](who)
            while self.free and self.line:
                self.free -= 1
                who = self.line.popleft()._replace(started=self.clock)
                self.schedule(random.expovariate(self.mu), DEPARTURE, who)


def day(tellers=2, arrival_rate=1.5, service_rate=1.0):
    bank = Bank(tellers, arrival_rate, service_rate)
    bank.run(until=60)
    waits = [c.started - c.arrived for c in bank.served]
    return {"mean_wait": statistics.mean(waits), "median_wait": statistics.median(waits), "served": len(waits)}
