"""The states that a trial can be in at its draws, and the edges between them, as far as known."""

import functools
import pickle
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import kinds
from playout.compiler.backend.machine import Machine, Output
from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Literal, Module, Procedure
from playout.compiler.passes.pausing import TRIAL, Pauses, make_pausing
from playout.compiler.passes.roots import object_sizes
from playout.compiler.reasons import REASON_MASK, STOPPED, Obstacle
from playout.compiler.runtime import heap, pauses, sequences
from playout.contract.experiment import Abandoned
from playout.programs.compiled.kernel import Kernel
from playout.solver import snapshots, stepping
from playout.solver.stepping import BYTES, EDGES, INDEX, QUEUE, ROOM, STATES, USED

_HEAP_WORDS = 2**23
_FIRST_STATES = 2**12
# What `max_states` allows for each state, on average. All of it is about 350 bytes.
_EDGES_EACH, _WORDS_EACH = 5, 16


class TallyUnfit(Exception):
    """A tally is added to by a negative or a huge number, and so must be a part of the state."""


class _Program(NamedTuple):
    code: bytes
    pauses: Pauses
    holds_stamps: bool


def _takes_stamp(op: ops.Op) -> bool:
    is_stamp = isinstance(op, ops.Call) and op.routine == sequences.stamp.name
    return is_stamp and not kinds.STR <= op.sources[0].kind <= kinds.LIST


@functools.lru_cache(maxsize=16)
def _solvable(code: bytes, sets_tallies_aside: bool) -> _Program:
    """Let a module's trial pause, and put the solver's jobs in its place."""
    module: Module = pickle.loads(code)
    every = [op for each in module.procedures for block in each.blocks for op in block.ops]
    found = make_pausing(module, sets_tallies_aside=sets_tallies_aside)
    next(each for each in module.procedures if each.name == TRIAL).name = stepping.attempt_step.name
    job = [ops.Call(None, (), stepping.do_job.name), ops.Return(None, [Literal(kinds.INT, 0)])]
    module.procedures += [Procedure(TRIAL, [], kinds.INT, [Block(job)]), object_sizes(module.sizes)]
    return _Program(pickle.dumps(module), found, any(map(_takes_stamp, every)))


class _SteadyMachine(Machine):
    """A machine that never loads its heap anew, since snapshots name strings by their places."""

    def _make_way(self) -> None:
        """Leave the strings that have piled up."""

    def _find_room(self, code: bytes) -> bool:
        return False


class Graph:
    """The states and edges that have been found so far. State 0 is the start of the trial.

    Attributes:
        is_full: Whether no more states may be added.
        tally_bits: How many of a step's bits each tally has.
    """

    def __init__(
        self, kernel: Kernel, most_states: int, stop: Any, *, sets_tallies_aside: bool = True
    ) -> None:
        self.kernel, self.most_states, self.stop, self.is_full = kernel, most_states, stop, False
        self._program = _solvable(kernel.code, sets_tallies_aside)
        self.pauses = self._program.pauses
        self.tally_bits = stepping.STEP_BITS // max(self.pauses.tallies, 1)
        words = max(_HEAP_WORDS, 16 * len(kernel.image.words))
        self.machine = _SteadyMachine(words)
        self._book = np.zeros(stepping.BOOK_WORDS, np.int64)
        self._book[stepping.TALLY_COUNT] = self.pauses.tallies
        self._book[snapshots.KEEPS_CHANGES] = self._program.holds_stamps
        self._tables: dict[int, Any] = {}
        self._give(pauses.STACK, np.zeros(pauses.STACK_WORDS, np.int64))
        self._give(snapshots.MET, np.zeros(words, np.int64))
        self._give(snapshots.MADE, np.zeros(snapshots.MOST_BYTES, np.int64))
        self._give(snapshots.CHANGEABLE, kernel.image.changeable)
        self._resize(BYTES, snapshots.MOST_BYTES // 4)
        self._resize(EDGES, _FIRST_STATES, stepping.EDGE_WORDS)
        self._resize_states(min(_FIRST_STATES, most_states))

    def _give(self, word: int, table: Any) -> None:
        self._tables[word], self._book[word] = table, table.ctypes.data

    def _resize(self, word: int, room: int, *width: int) -> None:
        table, used = np.zeros((room, *width), np.int64), self._book[word + USED]
        table[:used] = self._tables.get(word, table)[:used]
        self._give(word, table)
        self._book[word + ROOM] = room

    def _resize_states(self, room: int) -> None:
        self._resize(STATES, room, stepping.STATE_WORDS)
        self._resize(QUEUE, room)
        self._resize(INDEX, 2 << room.bit_length())

    @property
    def states(self) -> Any:
        return self._tables[STATES][: self._book[STATES + USED]]

    @property
    def edges(self) -> Any:
        return self._tables[EDGES][: self._book[EDGES + USED]]

    @property
    def is_open(self) -> Any:
        """For each state, whether the trial goes on from there in ways that are not known yet."""
        sorts, stages = self.states[:, stepping.SORT], self.states[:, stepping.STAGE]
        return (stages != stepping.EXPANDED) & (sorts >= 0) & (sorts != pauses.END)

    def play(self, job: int, trials: range, asked: Any = None) -> Output:
        """Do a job for the first of some rows of `asked`, or for all."""
        self._book[stepping.JOB], self._book[stepping.VERDICT] = job, stepping.DONE
        if asked is not None:
            self._give(stepping.ASKED, asked)
        arguments = self.kernel.arguments | {heap.BOOK: self._book.ctypes.data}
        code, image = self._program.code, self.kernel.image
        output = self.machine.play(code, image, arguments, 0, trials, self.stop)
        if self.stop[0] or STOPPED in output.statuses & REASON_MASK:
            raise Abandoned
        if job != stepping.FINISH and output.statuses.any():
            raise Obstacle("one of its states holds over 1 MB, or objects 900 deep")
        return output

    def _grow(self, word: int) -> bool:
        """Double a table. Gives whether the limit allows that."""
        most = self.most_states
        limits = {
            STATES: most,
            EDGES: _EDGES_EACH * most + 2**20,
            BYTES: _WORDS_EACH * most + 2**20,
        }
        room = min(2 * len(self._tables[word]), limits[word])
        if room <= len(self._tables[word]):
            return False
        if word == STATES:
            self._resize_states(room)
            self.play(stepping.REINDEX, range(1))
        else:
            self._resize(word, room, *self._tables[word].shape[1:])
        return True

    def explore(self, masses: Any, threshold: float, quota: int) -> None:
        """Expand up to so many states: the open ones with this much mass, and then those after."""
        book, states = self._book, self.states
        is_open = self.is_open
        chosen = np.flatnonzero(is_open & (masses >= threshold))
        states[is_open, stepping.STAGE], states[:, stepping.MASS] = (
            stepping.FOUND,
            masses.view(np.int64),
        )
        states[chosen, stepping.STAGE] = stepping.QUEUED
        self._tables[QUEUE][: len(chosen)] = chosen
        book[[QUEUE + USED, stepping.NEXT, stepping.QUOTA]] = len(chosen), 0, quota
        book.view(np.float64)[stepping.THRESHOLD] = threshold
        while not self.is_full:
            self.play(stepping.EXPLORE, range(1))
            if (verdict := book[stepping.VERDICT]) == stepping.BAD_TALLY:
                raise TallyUnfit
            if verdict == stepping.DONE:
                break
            self.is_full = verdict == stepping.TOO_MUCH_TEXT or not self._grow(verdict)
        rests = int(np.count_nonzero(self.states[:, stepping.SORT] == pauses.REST))
        self.is_full |= rests * stepping.REST_COST > max(self.most_states, 10**6)
