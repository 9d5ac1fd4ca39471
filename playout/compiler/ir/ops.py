"""Operands, operations, blocks and procedures.

An operand's kind says how it is held: INT, FLOAT and BOOL are bare, and all others are words. An
operation that fails leaves a status, and goes to its block's handler or out of the procedure.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Operand:
    kind: int


@dataclass(eq=False, slots=True)
class Register(Operand):
    """A local of a procedure, which starts as zero. Only a variable's register has a name."""

    name: str = ""
    items: tuple[int, ...] = ()  # the type of a container's items, or those of a tuple's places


@dataclass(eq=False, slots=True)
class Literal(Operand):
    value: int | float | bool


@dataclass(eq=False, slots=True)
class Op:
    target: Register | None
    sources: Sequence[Operand]
    place: int = field(default=0, kw_only=True)  # its number among the places in the user's code


@dataclass(eq=False, slots=True)
class Assign(Op):
    """Copy a value, and box, unbox or convert it to suit the target's kind."""


@dataclass(eq=False, slots=True)
class Binary(Op):
    """An instruction of the processor on two operands that are held alike. It cannot fail."""

    sign: str


@dataclass(eq=False, slots=True)
class HasKind(Op):
    """Test whether a word is of one of some kinds."""

    kinds: Sequence[int]


@dataclass(eq=False, slots=True)
class Load(Op):
    """Read a word of an object. The object 0 is the heap itself, with its slots."""

    offset: int


@dataclass(eq=False, slots=True)
class Store(Op):
    """Write a word of an object. One that may be in the image must have been touched."""

    offset: int


@dataclass(eq=False, slots=True)
class Call(Op):
    """Call a routine of the runtime.

    Attributes:
        is_faithful: Whether Python would raise what the routine raises. If not, none can catch it.
    """

    routine: str
    is_faithful: bool = False


@dataclass(eq=False, slots=True)
class Draw(Call):
    """Call a routine that takes from a random stream, which is its first source."""


@dataclass(eq=False, slots=True)
class Invoke(Op):
    """Call a procedure."""

    procedure: str


@dataclass(eq=False, slots=True)
class Require(Op):
    """Fail unless a flag holds."""

    reason: int


@dataclass(eq=False, slots=True)
class Catch(Op):
    """Take the status of the failure that led to this block."""


@dataclass(eq=False, slots=True)
class Safepoint(Op):
    """Mark where garbage may be collected: no place in the heap is held but as a word."""


@dataclass(eq=False, slots=True)
class Exit(Op):
    """The last operation of a block. Its successors are the numbers of blocks."""

    successors: Sequence[int] = ()


@dataclass(eq=False, slots=True)
class Goto(Exit):
    """Go on in another block."""


@dataclass(eq=False, slots=True)
class Branch(Exit):
    """Go on in the first successor if a flag holds, and else in the second.

    Attributes:
        mark: The first of two marks, one for each way, by which the check knows what trials did.
    """

    mark: int | None = None


@dataclass(eq=False, slots=True)
class Return(Exit):
    """Leave the procedure with a value."""


@dataclass(eq=False, slots=True)
class Fail(Exit):
    """Fail with a status."""


@dataclass(eq=False, slots=True)
class Yield(Exit):
    """Give an item, and go on at the next call. `passes.generators` removes it."""


@dataclass(eq=False, slots=True)
class Block:
    ops: list[Op] = field(default_factory=list)
    handler: int | None = None  # the block to which a failure leads

    @property
    def successors(self) -> Sequence[int]:
        last = self.ops[-1] if self.ops else None
        return last.successors if isinstance(last, Exit) else ()


@dataclass(eq=False, slots=True)
class Procedure:
    """A version of a function, for some kinds of arguments. It starts in its first block."""

    name: str
    parameters: list[Register]
    result: int
    blocks: list[Block]


@dataclass(eq=False, slots=True)
class Module:
    """A whole program. A procedure that is named as a routine of the runtime replaces that."""

    procedures: list[Procedure]
    sizes: dict[int, int]  # in words, of the objects of each of its own kinds
