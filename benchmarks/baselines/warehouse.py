"""The default warehouse, as an event loop."""

import numba
import numpy as np


@numba.njit
def plain_numba(runs: int) -> float:
    profit, horizon = 0.0, 3600.0
    for _ in range(runs):
        now, stock, ordered, invoice = 0.0, 70, 0, 0.0
        arrival, delivery = np.random.exponential(2.0), np.inf
        while True:
            moment = min(arrival, delivery, horizon)
            profit -= 0.1 * stock * (moment - now)
            now = moment
            if now == horizon:
                break
            if now == delivery:
                stock, profit, delivery = stock + ordered, profit - invoice, np.inf
            else:
                chance = np.random.random()
                sold = min(stock, 1 + (chance >= 0.3) + (chance >= 0.7) + (chance >= 0.9))
                stock, profit = stock - sold, profit + 2 * sold
                arrival = now + np.random.exponential(2.0)
            if stock < 30 and delivery == np.inf:
                ordered, lead = 100 - stock, max(np.random.normal(48, 0.8), 0.0)
                invoice = 10 + ordered * (0.75 if ordered >= 50 else 1.0)
                invoice *= 1 - 0.0001 * int((lead - 48) / 3)
                delivery = now + lead
    return profit / runs
