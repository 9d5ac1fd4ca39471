"""From NumPy columns to the bytes of a Parquet part."""

import io
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playout.results.stats.kinds import INT, TEXT, Kind, Scalar
from playout.results.store.ledger import Part, Span

ROW_GROUP = 1 << 17


class Block(NamedTuple):
    """Rows that are not encoded yet."""

    span: Span
    parameters: tuple[Any, ...]  # the values of the layout's parameter columns
    metrics: Mapping[str, Any]


class EncodedPart(NamedTuple):
    record: Part
    data: bytes


@dataclass(frozen=True)
class Layout:
    """The columns after `cell` and `trial`, each with its kind."""

    parameters: dict[str, Kind]
    metrics: dict[str, Scalar]
    first_trial: int = 0

    @property
    def kinds(self) -> dict[str, Kind]:
        return {"cell": INT, "trial": INT, **self.parameters, **self.metrics}


def _array(values: Any) -> Any:
    """Wrap the memory as it is. `pa.array` would import pandas, which takes longer than a run."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffer = pa.py_buffer(np.ascontiguousarray(data))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def _repeated(values: Sequence[Any], kind: Kind, sizes: Sequence[int]) -> Any:
    if kind is not TEXT:
        return _array(np.repeat(values, sizes))
    numbers = {text: number for number, text in enumerate(dict.fromkeys(values))}
    encoded = [text.encode(errors="replace") for text in numbers]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    texts = pa.StringArray.from_buffers(
        len(encoded), *map(pa.py_buffer, (offsets, b"".join(encoded)))
    )
    indices = np.repeat(np.array([numbers[text] for text in values], np.int32), sizes)
    return pa.DictionaryArray.from_arrays(_array(indices), texts, safe=False)


def _trials(spans: Sequence[Span], start: int) -> Any:
    if len(spans) == 1:
        return np.arange(start + spans[0].first, start + spans[0].stop)
    _, firsts, stops = np.transpose(spans)
    ends = np.cumsum(stops - firsts)
    return np.arange(ends[-1]) + np.repeat(start + stops - ends, stops - firsts)


def joined(arrays: Sequence[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class Encoder:
    """Gathers blocks, and encodes them a row group at a time."""

    def __init__(self, layout: Layout) -> None:
        self.rows = 0
        self.waiting: list[Block] = []
        self._layout, self._waiting_rows = layout, 0
        self._spans: list[Span] = []
        self._sink: Any = None
        self._writer: Any = None

    def add(self, block: Block) -> None:
        span = block.span
        if self._spans and (last := self._spans[-1]).cell == span.cell and last.stop == span.first:
            span = self._spans.pop()._replace(stop=span.stop)
        self._spans.append(span)
        self.waiting.append(block)
        self.rows += block.span.size
        self._waiting_rows += block.span.size
        if self._waiting_rows >= ROW_GROUP:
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
        self._sink = io.BytesIO()
        self._writer = pq.ParquetWriter(
            self._sink,
            pa.schema(pa.field(name, kind.arrow, nullable=False) for name, kind in kinds.items()),
            use_dictionary=[name for name, kind in kinds.items() if kind is TEXT],
            column_encoding={name: k.encoding for name, k in kinds.items() if k.encoding},
            compression="zstd",
            compression_level=1,
            write_statistics=["cell"],
            max_rows_per_page=ROW_GROUP,
            write_page_checksum=True,
            write_batch_size=8192,
            store_schema=False,
        )

    def _write_waiting(self) -> None:
        if not self.started:
            self._start()
        blocks, self.waiting, self._waiting_rows = self.waiting, [], 0
        if not blocks:
            return
        sizes = [block.span.size for block in blocks]
        columns = [
            _repeated([block.span.cell for block in blocks], INT, sizes),
            _array(_trials([block.span for block in blocks], self._layout.first_trial)),
        ]
        for place, kind in enumerate(self._layout.parameters.values()):
            columns.append(_repeated([block.parameters[place] for block in blocks], kind, sizes))
        columns += [
            _array(joined([b.metrics[name] for b in blocks])) for name in self._layout.metrics
        ]
        self._writer.write_table(pa.Table.from_arrays(columns, schema=self._writer.schema))
