"""A warehouse over one horizon, several trials at a time in vector lanes.

Every step brings one customer to each lane. Deliveries and reviews are rarer, and are handled in
a loop of their own for whichever lanes have one due. Counts are floats, exact below 2^53.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from playout.kernels.hints import hidden, never_inline
from playout.kernels.jit import Floats1, Floats2, Ints1, Word, inline, kernel, routine
from playout.kernels.lane_type import AVX512
from playout.kernels.lanes import (
    Lanes,
    any_lane,
    greatest,
    lane_numbers,
    least,
    load,
    only_where,
    spread,
    square_root,
    store,
    truncate,
    view,
    where,
)
from playout.kernels.memory import float_scratch
from playout.kernels.streams import Stream, draw, draw_where, open_stream, unit

WIDTH = 8 if AVX512 else 4  # one register, as the shop has too many counts to hold two of each
_QUEUE = 32 * WIDTH  # customers, whose gaps fill the first row of the queue
_WANTED, _POWERS, _QUEUE_ITEMS = _QUEUE, 2 * _QUEUE, 3 * _QUEUE  # its other rows, and its end
_LOGS = 8 * WIDTH  # taken side by side, as each is one long chain of steps
CUSTOMERS, LEAD_TIMES = 1, 2  # what a user's model calls substreams 0 and 1
SAME_INSTANT = 1 + 1e-12  # a delivery that rounding puts just after a review still comes first
SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ONE_BITS = int(np.float64(1).view(np.int64))
_WHOLE_BITS = int(np.float64(2**52).view(np.int64))  # from here on, the last bit counts 1
SERIES = tuple(2 / n for n in range(19, 0, -2))
_COEFFICIENTS = np.array(SERIES)


class Model(NamedTuple):
    reorder_point: float
    order_up_to: float
    initial_stock: float
    horizon: float
    mean_gap: float  # hours between customers
    order_cost: float
    unit_cost: float
    bulk_unit_cost: float
    bulk_size: float
    lead_mean: float
    lead_spread: float  # the standard deviation if normal, else the width of a uniform
    lead_normal: bool
    late_discount: float
    review: float
    backlog: bool


@inline
def _split(x: Lanes) -> tuple[Lanes, Lanes]:
    """Write x as 2^k m with m near 1, and give (m-1)/(m+1) and log 2^k."""
    bits = view(x, np.uint64)
    biased_power = (bits + (_ONE_BITS - SQRT_HALF_BITS)) >> 52
    near_one = view(bits - (biased_power << 52) + _ONE_BITS, np.float64)
    power = view(biased_power | _WHOLE_BITS, np.float64) - (2.0**52 + 1023)
    return (near_one - 1.0) / (near_one + 1.0), power * math.log(2)


@inline
def _sum_series(ratio: Lanes, log_of_power: Lanes) -> Lanes:
    """The logarithm of what `_split` was given, by the series of log m = 2 artanh(ratio)."""
    square, series = ratio * ratio, spread(SERIES[0], ratio)
    for term in range(1, hidden(len(SERIES))):  # unrolled, it would run register by register
        series = series * square + _COEFFICIENTS[np.uint64(term)]
    return ratio * series + log_of_power


@inline
def natural_log(x: Lanes) -> Lanes:
    ratio, log_of_power = _split(x)
    return _sum_series(ratio, log_of_power)


@routine
def _next_customers(stream: Stream, queue: Any, mean_gap: float, last_below: Ints1) -> Stream:
    """Fill the queue with customers' gaps, and after them with the units that each one wants.

    Each stage has its own loop, as a short loop's passes overlap and a long chain of steps waits.
    """
    never_inline()
    length = hidden(_QUEUE)
    for place in range(0, length, WIDTH):
        gap, stream = draw(stream)
        size, stream = draw(stream)
        store(queue, place, 1.0 - unit(gap))
        store(queue, _WANTED + place, size >> 11)
    for place in range(0, length, _LOGS):
        chance = view(load(queue, _WANTED + place, _LOGS), np.int64)
        wanted = spread(_WHOLE_BITS + 1, chance)
        for cut in range(len(last_below)):
            wanted += chance > last_below[cut]
        store(queue, _WANTED + place, view(wanted, np.float64) - 2.0**52)
    for place in range(0, length, WIDTH):
        ratio, log_of_power = _split(load(queue, place, WIDTH))
        store(queue, place, ratio)
        store(queue, _POWERS + place, log_of_power)
    for place in range(0, length, _LOGS):
        log = _sum_series(load(queue, place, _LOGS), load(queue, _POWERS + place, _LOGS))
        store(queue, place, -mean_gap * log)
    return stream


@inline
def _lead_time(model: Model, ordering: Lanes, stream: Stream) -> tuple[Lanes, Stream]:
    if not model.lead_normal:
        bits, stream = draw_where(ordering, stream)
        return model.lead_mean + model.lead_spread * (unit(bits) - 0.5), stream
    across = radius = spread(0.5, ordering)
    while any_lane(ordering):  # Marsaglia's polar method
        first, stream = draw_where(ordering, stream)
        second, stream = draw_where(ordering, stream)
        x, y = 2.0 * unit(first) - 1.0, 2.0 * unit(second) - 1.0
        across, radius = where(ordering, x, across), where(ordering, x * x + y * y, radius)
        ordering &= (radius >= 1.0) | (radius == 0.0)
    normal = across * square_root(-2.0 * natural_log(radius) / radius)
    return greatest(model.lead_mean + model.lead_spread * normal, 0.0), stream


@inline
def _refill(
    model: Model, taken: Lanes, spare: Lanes, stream: Stream
) -> tuple[Lanes, Lanes, Stream]:
    """Draw a spare lead time for the lanes that have taken theirs."""
    fresh, stream = _lead_time(model, taken, stream)
    return taken & False, where(taken, fresh, spare), stream


@inline
def _invoice(model: Model, units: Lanes, lead: Lanes) -> Lanes:
    price = where(units >= model.bulk_size, model.bulk_unit_cost, model.unit_cost)
    discount = model.late_discount * truncate((lead - model.lead_mean) / 3.0)
    return (model.order_cost + price * units) * greatest(1.0 - discount, 0.0)


@inline
def _order(
    model: Model, is_low: Lanes, stock: Lanes, due: Lanes, awaited: Lanes, delivery: Lanes
) -> tuple[Lanes, Lanes]:
    """The units on order and their time, once the lanes that are low and await none have bought."""
    buys = is_low & (delivery == np.inf)
    return where(buys, model.order_up_to - stock, awaited), where(buys, due, delivery)


@inline
def _wait(hours: Lanes, stock: Lanes, areas: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """Add to the unit-hours held, the unit-hours owed and the hours with no stock."""
    held, owed, empty = areas
    stocked, area = stock > 0.0, stock * hours
    return (
        held + only_where(stocked, area),
        owed - only_where(~stocked, area),
        empty + only_where(~stocked, hours),
    )


@kernel
def play(seed: Word, first: int, out: Floats2, model: Model, demand_cuts: Floats1) -> None:
    """Fill `out` with unit-hours held and owed, hours empty, invoices paid, orders placed,
    customers, customers satisfied, and units demanded and sold.

    A customer wants one unit, and one more for each cut that a uniform draw reaches. The rows of
    `out` must be a multiple of WIDTH long.
    """
    rows, horizon, periodic = out.shape[1], model.horizon, model.review > 0
    lowest_stock = -np.inf if model.backlog else 0.0
    watched_level = -np.inf if periodic else model.reorder_point  # after each customer
    # In whole numbers, which AVX2 is slow to turn into floats.
    last_below = np.ceil(demand_cuts * 2.0**53).astype(np.int64) - 1
    queue = float_scratch(_QUEUE_ITEMS)
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        people, leads = open_stream(seed, trials, CUSTOMERS), open_stream(seed, trials, LEAD_TIMES)
        zero, never = spread(0.0, trials), spread(np.inf, trials)
        now = arrival = review = reviews = awaited = zero
        paid = delivered = customers = satisfied = demanded = zero
        stock = received = zero + model.initial_stock
        areas, delivery = (zero, zero, zero), never
        taken = spread(True, trials)
        lead, leads = _lead_time(model, taken, leads)  # of the open order, or else the next
        spare = zero
        while any_lane(now < horizon):
            if any_lane(taken):  # ahead of need, when no step has to wait for it
                taken, spare, leads = _refill(model, taken, spare, leads)
            people = _next_customers(people, queue, model.mean_gap, last_below)
            place = 0
            arrival += load(queue, 0, WIDTH)
            while place < _QUEUE:
                until = least(arrival, horizon)

                while any_lane(least(delivery, review) < until):
                    moment = least(least(delivery, review), until)
                    areas, now = _wait(moment - now, stock, areas), moment
                    delivers = (moment < until) & (delivery <= moment * SAME_INSTANT)
                    stock += only_where(delivers, awaited)
                    received += only_where(delivers, awaited)
                    paid += only_where(delivers, _invoice(model, awaited, lead))
                    delivered += only_where(delivers, 1.0)
                    if any_lane(delivers & taken):
                        taken, spare, leads = _refill(model, taken, spare, leads)
                    lead, taken = where(delivers, spare, lead), taken | delivers
                    delivery = where(delivers, np.inf, delivery)
                    looks = (moment < until) & ((review == moment) | (not periodic))
                    reviews += only_where(looks, 1.0)
                    review = where(looks, reviews * model.review if periodic else never, review)
                    is_low = looks & (stock < model.reorder_point)
                    awaited, delivery = _order(model, is_low, stock, now + lead, awaited, delivery)

                while True:  # a loop of nothing but customers keeps its counts in registers
                    areas, now = _wait(until - now, stock, areas), until
                    came = arrival < horizon
                    wanted = only_where(came, load(queue, _WANTED + place, WIDTH))
                    customers += only_where(came, 1.0)
                    satisfied += only_where(came & (stock >= wanted), 1.0)
                    demanded += wanted
                    stock = greatest(stock - wanted, lowest_stock)
                    is_low = stock < watched_level
                    awaited, delivery = _order(model, is_low, stock, now + lead, awaited, delivery)
                    place += WIDTH
                    if place == _QUEUE:
                        break
                    arrival += load(queue, place, WIDTH)
                    until = least(arrival, horizon)
                    if any_lane(least(delivery, review) < until):
                        break

        orders = delivered + only_where(delivery < np.inf, 1.0)
        sold = received - greatest(stock, 0.0)
        held, owed, empty = areas
        counts = held, owed, empty, paid, orders, customers, satisfied, demanded, sold
        for index, column in enumerate(counts):
            store(out, index * rows + row, column)
