"""Small blocks are joined into parts, which helper threads encode while the writer goes on."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from playout.results.store.parts import EncodedPart, Encoder, Layout, RowBlock
from playout.support.arrays import size_of

PART_BYTES = 16_000_000  # before encoding
HELPERS = 4
_BLOCK_BYTES = 1000  # of the objects around a block's values


def _encoded(layout: Layout, blocks: list[RowBlock]) -> EncodedPart:
    encoder = Encoder(layout)
    for block in blocks:
        encoder.add(block)
    return encoder.finish()


class Gatherer:
    """Parts come out in the order in which their rows went in."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._blocks: list[RowBlock] = []
        self._bytes = 0
        self._line: deque[Future[EncodedPart]] = deque()
        self._helpers = ThreadPoolExecutor(HELPERS, "playout-encoder")

    def add(self, rows: EncodedPart | Iterable[RowBlock]) -> None:
        if isinstance(rows, EncodedPart):
            self._end_part()
            self._line.append(Future())
            self._line[-1].set_result(rows)
            return
        for block in rows:
            self._blocks.append(block)
            self._bytes += size_of(block.fields) + _BLOCK_BYTES
        if self._bytes >= PART_BYTES:
            self._end_part()

    def ready(self) -> Iterator[EncodedPart]:
        """Give the encoded parts. It waits if the helpers are behind, which bounds the memory."""
        while self._line and (self._line[0].done() or len(self._line) > HELPERS):
            yield self._line.popleft().result()

    def rest(self) -> Iterator[EncodedPart]:
        """All that was added and has not come out yet."""
        self._end_part()
        while self._line:
            yield self._line.popleft().result()

    def _end_part(self) -> None:
        if self._blocks:
            self._line.append(self._helpers.submit(_encoded, self._layout, self._blocks))
            self._blocks, self._bytes = [], 0
