import numba
import numpy as np

from playout.kernels.compaction import store_chosen
from playout.kernels.lanes import load
from playout.kernels.memory import scratch


@numba.njit
def packed(values):
    room = scratch(11)
    count = store_chosen(room, 3, load(values, 0, 8) > 0, load(values, 0, 8))
    for place in range(count):
        values[place] = room[3 + place]
    return count


def test_every_choice_of_lanes_is_stored_in_order():
    for choice in range(256):
        signs = np.where(choice >> np.arange(8) & 1, 1, -1)
        values = signs * np.arange(1, 9) * (2**40 + 1)
        expected = values[values > 0].tolist()
        assert values[: packed(values)].tolist() == expected
