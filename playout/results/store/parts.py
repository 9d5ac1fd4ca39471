"""From NumPy columns to the bytes of a Parquet part."""

import functools
import io
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playout.contract.compounds import Series
from playout.contract.kinds import INT, TEXT, Kind
from playout.results.stats.fields import Fields
from playout.results.store.ledger import Part, Span
from playout.support.arrays import joined, size_of, texts_to_arrow, to_arrow

ROW_GROUP = 1 << 17
GROUP_BYTES = 32_000_000  # which wide rows reach first
_LARGE = 1000  # rows of a block that is not worth copying to join it to others
_SAMPLE, _WIDE_QUARTILES = 1000, 3  # values, and how far apart their quartiles are


class RowBlock(NamedTuple):
    """Rows that are not encoded yet."""

    span: Span
    parameters: tuple[Any, ...]  # the values of the layout's parameter columns
    fields: Mapping[str, Any]


class EncodedPart(NamedTuple):
    record: Part
    data: bytes


@dataclass(frozen=True)
class Layout:
    """The columns after `cell` and `trial`, each with its kind."""

    parameters: dict[str, Kind]
    fields: Fields
    nullable: bool = False
    first_trial: int = 0
    has_one_cell: bool = False

    @property
    def kinds(self) -> dict[str, Kind]:
        return {"cell": INT, "trial": INT, **self.parameters, **self.fields}


def _runs(values: Any, sizes: Sequence[int]) -> Any:
    """Repeat values by filling. `np.repeat` would hold the GIL, and copy value by value."""
    if sum(sizes) < _LARGE * len(sizes):
        return np.repeat(values, sizes)
    runs, first = np.empty(sum(sizes), values.dtype), 0
    for value, size in zip(values, sizes, strict=True):
        runs[first : first + size] = value
        first += size
    return runs


def _repeated(values: Sequence[Any], kind: Kind, sizes: Sequence[int]) -> Any:
    if kind != TEXT:
        return to_arrow(_runs(np.array(values), sizes))
    numbers = {text: number for number, text in enumerate(dict.fromkeys(values))}
    texts = texts_to_arrow(numbers)
    indices = _runs(np.array([numbers[text] for text in values], np.int32), sizes)
    return pa.DictionaryArray.from_arrays(to_arrow(indices), texts, safe=False)


@functools.lru_cache(maxsize=1)
def _one_cell(cell: int, rows: int) -> Any:
    """Make the `cell` column of a row group, which the next groups of a long cell can share."""
    return _repeated([cell], INT, [rows])


def _trials(spans: Sequence[Span], start: int) -> Any:
    if len(spans) == 1:
        return np.arange(start + spans[0].first, start + spans[0].stop)
    sizes = [span.size for span in spans]
    ends = np.cumsum(sizes)
    trials = _runs(start + np.array([span.stop for span in spans]) - ends, sizes)
    trials += np.arange(ends[-1])
    return trials


def _zstd_level(values: Any) -> int:
    """Choose -1, which leaves out the Huffman code, for whole numbers that vary widely.

    Their packed differences straddle bytes, so that code saves little, for a fifth of their time.
    """
    if not isinstance(values, np.ndarray) or values.dtype != np.int64 or not len(values):
        return 1
    sample = np.sort(values[:_SAMPLE])
    low, high = int(sample[len(sample) // 4]), int(sample[len(sample) * 3 // 4])
    return -1 if high - low >= _WIDE_QUARTILES else 1


class Encoder:
    """Gathers blocks, and encodes them a row group at a time."""

    def __init__(self, layout: Layout) -> None:
        self.waiting: list[RowBlock] = []
        self._layout, self._waiting_rows, self._waiting_bytes = layout, 0, 0
        self._spans: list[Span] = []
        self._sink: Any = None
        self._writer: Any = None

    def add(self, block: RowBlock) -> None:
        span = block.span
        if self._spans and (last := self._spans[-1]).cell == span.cell and last.stop == span.first:
            span = self._spans.pop()._replace(stop=span.stop)
        self._spans.append(span)
        self.waiting.append(block)
        self._waiting_rows += block.span.size
        self._waiting_bytes += size_of(block.fields)
        if self._waiting_rows >= ROW_GROUP or self._waiting_bytes >= GROUP_BYTES:
            self._write_waiting()

    @property
    def started(self) -> bool:
        return self._writer is not None

    def finish(self) -> EncodedPart:
        self._write_waiting()
        self._writer.close()
        data = self._sink.getvalue()
        return EncodedPart(Part(len(data), zlib.crc32(data), self._spans), data)

    def _start(self) -> None:
        kinds = self._layout.kinds
        encodings = {name: kind.encoding for name, kind in kinds.items() if kind.encoding}
        for name, kind in self._layout.fields.items():
            if isinstance(kind, Series) and kind.element.encoding:
                encodings[f"{name}.list.element"] = kind.element.encoding
        if self._layout.has_one_cell:
            # Plain zeros take a third of the time. Any other small number takes zstd five times
            # as long as its deltas, and a quarter of a byte a row.
            encodings["cell"] = "PLAIN"
        optional = self._layout.fields if self._layout.nullable else {}
        first = self.waiting[0].fields if self.waiting else {}
        levels = {name: _zstd_level(first[name]) for name in self._layout.fields if name in first}
        self._sink = io.BytesIO()
        self._writer = pq.ParquetWriter(
            self._sink,
            pa.schema(
                pa.field(name, kind.arrow, nullable=name in optional)
                for name, kind in kinds.items()
            ),
            use_dictionary=[
                name for name, kind in kinds.items() if kind.arrow in (TEXT.arrow, pa.string())
            ],
            column_encoding=encodings,
            compression="zstd",
            compression_level=dict.fromkeys(kinds, 1) | levels,
            write_statistics=[] if self._layout.has_one_cell else ["cell"],
            max_rows_per_page=ROW_GROUP,
            write_page_checksum=True,
            write_batch_size=8192,
            store_schema=False,
        )

    def _write_waiting(self) -> None:
        if not self.started:
            self._start()
        blocks, self.waiting = self.waiting, []
        self._waiting_rows = self._waiting_bytes = 0
        if not blocks:
            return
        sizes = [block.span.size for block in blocks]
        cells = [block.span.cell for block in blocks]
        is_large = min(sizes) >= _LARGE
        columns = [
            _one_cell(cells[0], sizes[0]) if len(cells) == 1 else _repeated(cells, INT, sizes),
            to_arrow(_trials([block.span for block in blocks], self._layout.first_trial)),
        ]
        for place, kind in enumerate(self._layout.parameters.values()):
            columns.append(_repeated([block.parameters[place] for block in blocks], kind, sizes))
        for name in self._layout.fields:
            pieces = [block.fields[name] for block in blocks]
            columns.append(
                pa.chunked_array(map(to_arrow, pieces if is_large else [joined(pieces)]))
            )
        self._writer.write_table(pa.Table.from_arrays(columns, schema=self._writer.schema))
