"""A warehouse over one horizon, several trials at a time in vector lanes.

Every step brings one customer to each lane. Deliveries and reviews are rarer, and are handled in
an inner loop for whichever lanes have one due. Counts are floats, exact below 2^53.
"""

import math
from typing import NamedTuple

import numpy as np

from playout.kernels.jit import Floats1, Floats2, Ints1, Word, inline, kernel
from playout.kernels.lanes import (
    Lanes,
    any_lane,
    greatest,
    lane_numbers,
    least,
    load,
    spread,
    square_root,
    store,
    truncate,
    view,
    where,
)
from playout.kernels.streams import Stream, draw, draw_where, open_stream, unit

WIDTH = 8
_QUEUE = 32 * WIDTH  # customers
_LOGS = 2 * WIDTH  # taken side by side, as each is one long chain of steps
CUSTOMERS, LEAD_TIMES = 1, 2  # what a user's model calls substreams 0 and 1
SAME_INSTANT = 1 + 1e-12  # a delivery that rounding puts just after a review still comes first
SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ONE_BITS = int(np.float64(1).view(np.int64))
_WHOLE_BITS = int(np.float64(2**52).view(np.int64))  # from here on, the last bit counts 1
SERIES = tuple(2 / n for n in range(19, 0, -2))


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
def natural_log(x: Lanes) -> Lanes:
    """Split x into 2^k m with m near 1, and sum the series of log m = 2 artanh((m-1)/(m+1))."""
    bits = view(x, np.uint64)
    biased_power = (bits + (_ONE_BITS - SQRT_HALF_BITS)) >> 52
    near_one = view(bits - (biased_power << 52) + _ONE_BITS, np.float64)
    power = view(biased_power | _WHOLE_BITS, np.float64) - (2.0**52 + 1023)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square, series = ratio * ratio, spread(SERIES[0], x)
    for coefficient in SERIES[1:]:
        series = series * square + coefficient
    return ratio * series + power * math.log(2)


@inline
def _next_customers(stream: Stream, queue: Floats1, mean_gap: float, last_below: Ints1) -> Stream:
    """Fill the queue with customers' gaps, and after them with the units that each one wants."""
    for place in range(0, _QUEUE, WIDTH):
        gap, stream = draw(stream)
        size, stream = draw(stream)
        chance, wanted = view(size >> 11, np.int64), spread(_WHOLE_BITS + 1, size)
        for cut in range(len(last_below)):
            wanted += chance > last_below[cut]
        store(queue, place, 1.0 - unit(gap))
        store(queue, _QUEUE + place, view(wanted, np.float64) - 2.0**52)
    for place in range(0, len(queue) // 2, _LOGS):  # LLVM would unroll a constant count whole
        store(queue, place, -mean_gap * natural_log(load(queue, place, _LOGS)))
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
def _invoice(model: Model, units: Lanes, lead: Lanes) -> Lanes:
    price = where(units >= model.bulk_size, model.bulk_unit_cost, model.unit_cost)
    discount = model.late_discount * truncate((lead - model.lead_mean) / 3.0)
    return (model.order_cost + price * units) * greatest(1.0 - discount, 0.0)


@inline
def _wait(hours: Lanes, stock: Lanes, areas: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """Add to the unit-hours held, the unit-hours owed and the hours with no stock."""
    held, owed, empty = areas
    stocked, area = stock > 0.0, stock * hours
    return (
        where(stocked, held + area, held),
        where(stocked, owed, owed - area),
        where(stocked, empty, empty + hours),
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
    # In whole numbers, which AVX2 is slow to turn into floats.
    last_below = np.ceil(demand_cuts * 2.0**53).astype(np.int64) - 1
    room = np.empty(2 * _QUEUE + 8)
    aligned = -np.int64(room.ctypes.data) % 64 // 8  # a vector across two cache lines is slow
    queue = room[aligned:][: 2 * _QUEUE]
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        people, leads = open_stream(seed, trials, CUSTOMERS), open_stream(seed, trials, LEAD_TIMES)
        zero = spread(0.0, trials)
        now = arrival = review = reviews = on_order = invoice = zero
        paid = orders = customers = satisfied = demanded = zero
        stock = received = zero + model.initial_stock
        areas, delivery = (zero, zero, zero), zero + np.inf
        place, lead, used = 0, zero, spread(True, trials)  # the next order's lead time
        while any_lane(now < horizon):
            if place == 0:
                people = _next_customers(people, queue, model.mean_gap, last_below)
            arrival += load(queue, place, WIDTH)
            wanted = load(queue, _QUEUE + place, WIDTH)
            place = (place + WIDTH) % _QUEUE
            until = least(arrival, horizon)

            while any_lane(least(delivery, review) < until):
                moment = least(least(delivery, review), until)
                areas, now = _wait(moment - now, stock, areas), moment
                delivers = (moment < until) & (delivery <= moment * SAME_INSTANT)
                stock += where(delivers, on_order, 0.0)
                received += where(delivers, on_order, 0.0)
                paid += where(delivers, invoice, 0.0)
                delivery = where(delivers, np.inf, delivery)
                looks = (moment < until) & ((review == moment) | (not periodic))
                reviews += where(looks, 1.0, 0.0)
                review = where(looks, reviews * model.review if periodic else zero + np.inf, review)
                buys = looks & (stock < model.reorder_point) & (delivery == np.inf)
                if any_lane(buys):
                    if any_lane(buys & used):  # draw ahead for all lanes, which is rarely needed
                        fresh, leads = _lead_time(model, used, leads)
                        lead, used = where(used, fresh, lead), used & False
                    used |= buys
                    on_order = where(buys, model.order_up_to - stock, on_order)
                    invoice = where(buys, _invoice(model, on_order, lead), invoice)
                    delivery = where(buys, now + lead, delivery)
                    orders += where(buys, 1.0, 0.0)

            areas, now = _wait(until - now, stock, areas), until
            came = arrival < horizon
            wanted = where(came, wanted, 0.0)
            customers = where(came, customers + 1.0, customers)
            satisfied = where(came & (stock >= wanted), satisfied + 1.0, satisfied)
            demanded += wanted
            stock = greatest(stock - wanted, lowest_stock)
            if not periodic:  # call for a review at once, if it will lead to an order
                review = where((stock < model.reorder_point) & (delivery == np.inf), now, review)

        sold = received - greatest(stock, 0.0)
        held, owed, empty = areas
        counts = held, owed, empty, paid, orders, customers, satisfied, demanded, sold
        for index, column in enumerate(counts):
            store(out, index * rows + row, column)
