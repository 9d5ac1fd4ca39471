import io
import threading

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import playout
from playout.contract.kinds import FLOAT, INT, TEXT
from playout.results.stats.fields import Fields
from playout.results.store import gathering
from playout.results.store.ledger import Span
from playout.results.store.parts import Layout, RowBlock

LAYOUT = Layout({"rate": FLOAT, "bot": TEXT}, Fields({"value": INT}))


def block(cell, size):
    return RowBlock(
        Span(cell, 5, 5 + size), (cell / 2, f"b{cell}"), {"value": np.arange(size) * cell}
    )


@pytest.mark.parametrize("size", [3, 2000])
def test_parts_keep_the_order_of_blocks_and_of_parts_among_them(monkeypatch, size):
    monkeypatch.setattr(gathering, "PART_BYTES", 3 * (8 * size + 1000))
    gatherer, parts = gathering.Gatherer(LAYOUT), []
    for cell in range(30):
        blocks = [block(cell, size)]
        gatherer.add(gathering._encoded(LAYOUT, blocks) if cell == 10 else blocks)
        parts += gatherer.ready()
    parts += gatherer.rest()
    assert [len(part.record.spans) for part in parts] == [3, 3, 3, 1, 1, 3, 3, 3, 3, 3, 3, 1]
    assert pl.concat(pl.read_parquet(io.BytesIO(part.data)) for part in parts).rows() == [
        (cell, 5 + n, cell / 2, f"b{cell}", n * cell) for cell in range(30) for n in range(size)
    ]


def test_the_caller_encodes_nothing_and_waits_only_when_all_helpers_are_behind(monkeypatch):
    go = threading.Event()
    monkeypatch.setattr(gathering, "PART_BYTES", 1)
    monkeypatch.setattr(gathering, "_encoded", lambda *_: go.wait(30) and threading.get_ident())
    gatherer = gathering.Gatherer(LAYOUT)
    for cell in range(gathering.HELPERS):
        gatherer.add([block(cell, 1)])
        assert list(gatherer.ready()) == []
    gatherer.add([block(99, 1)])
    threading.Timer(0.1, go.set).start()
    assert next(gatherer.ready()) not in (False, threading.get_ident())


@pytest.mark.parametrize("bots", [["timid"], ["timid", "optimal"]])
def test_the_cell_column_takes_next_to_no_room(bots):
    run = playout.run("pig", {"bot": bots}, trials=500_000)
    files = [pq.read_metadata(path) for path in (run.path / "trials.parquet").iterdir()]
    groups = [file.row_group(n) for file in files for n in range(file.num_row_groups)]
    assert sum(group.column(0).total_compressed_size for group in groups) < 5000
