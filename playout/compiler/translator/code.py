"""The lines of one routine, with jumps out of blocks, and their rendering as Python."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias


class Unreachable(Exception):
    """Nothing runs after the last line that was written."""


@dataclass(eq=False)
class JumpTarget:
    """The end of a block or a loop."""

    name: str
    arrivals: list[set[Hashable]] = field(default_factory=list)  # what is surely set at each jump


@dataclass
class Line:
    text: str
    place: int  # its number, or 0


@dataclass
class _Branch:
    condition: str
    then: list["_Node"]
    otherwise: list["_Node"]


@dataclass
class _Block:
    label: JumpTarget
    is_loop: bool
    body: list["_Node"]


_Node: TypeAlias = Line | JumpTarget | _Branch | _Block  # a label stands for a jump to it


class Code:
    def __init__(self) -> None:
        self.nodes: list[_Node] = []  # where lines go now
        self.surely_set: set[Hashable] = set()
        self.depth = 0  # of loops
        self.place_number = 0
        self.variables: dict[str, str] = {}  # with their values at the start
        self._numbers = itertools.count()

    def name(self, hint: str = "t") -> str:
        return f"{hint}_{next(self._numbers)}"

    def line(self, text: str) -> Line:
        self.nodes.append(line := Line(text, self.place_number))
        return line

    def _write(self, nodes: list[_Node], write: Callable[[], object]) -> list[set[Hashable]]:
        """Gives what is surely set at the end, if that is reached."""
        outer = self.nodes, self.surely_set
        self.nodes, self.surely_set = nodes, set(self.surely_set)
        try:
            write()
            return [self.surely_set]
        except Unreachable:
            return []
        finally:
            self.nodes, self.surely_set = outer

    def _join(self, arrivals: list[set[Hashable]]) -> None:
        if not arrivals:
            raise Unreachable
        self.surely_set = set.intersection(*arrivals)

    def branch(
        self,
        condition: str | bool,
        then: Callable[[], object],
        otherwise: Callable[[], object] = tuple,
    ) -> None:
        if isinstance(condition, bool):
            (then if condition else otherwise)()
            return
        self.nodes.append(node := _Branch(condition, [], []))
        self._join(self._write(node.then, then) + self._write(node.otherwise, otherwise))

    def block(self, write: Callable[[JumpTarget], object]) -> None:
        self.nodes.append(node := _Block(JumpTarget(self.name("leaving")), False, []))
        self._join(self._write(node.body, lambda: write(node.label)) + node.label.arrivals)

    def loop(self, write: Callable[[JumpTarget], object]) -> None:
        """It goes on until something jumps out of it."""
        self.nodes.append(node := _Block(JumpTarget(self.name("leaving")), True, []))
        self.depth += 1
        self._write(node.body, lambda: write(node.label))
        self.depth -= 1
        self._join(node.label.arrivals)

    def jump(self, label: JumpTarget) -> None:
        self.nodes.append(label)
        label.arrivals.append(self.surely_set)
        raise Unreachable

    def leave_unless(self, condition: str | bool, label: JumpTarget) -> None:
        self.branch(condition, tuple, lambda: self.jump(label))

    def rendered(self) -> list[str]:
        body = list(_Renderer(self.variables).lines(self.nodes, _Context({}, set())))
        return [*(f"{name} = {value}" for name, value in self.variables.items()), *body]


def _jumps_to(node: _Node, label: JumpTarget) -> bool:
    if isinstance(node, _Branch):
        return any(_jumps_to(each, label) for each in (*node.then, *node.otherwise))
    return node is label or (
        isinstance(node, _Block) and any(_jumps_to(n, label) for n in node.body)
    )


def _skips_lines(nodes: Sequence[_Node], label: JumpTarget) -> bool:
    """Whether a jump to their end passes over more than the rest of a loop."""
    if any(_jumps_to(each, label) for each in nodes[:-1]):
        return True
    match nodes[-1:]:
        case [_Branch(_, then, otherwise)]:
            return _skips_lines(then, label) or _skips_lines(otherwise, label)
        case [_Block(_, False, body)]:
            return _skips_lines(body, label)
    return False


@dataclass
class _Context:
    words: dict[
        JumpTarget, str
    ]  # `break` or `continue`, for the labels that the innermost loop reaches
    ends: set[JumpTarget]  # the labels that are reached by running off the end
    ends_loop: bool = False
    escapes: list[JumpTarget] = field(default_factory=list)  # that lie beyond the innermost loop


class _Renderer:
    """Python has no jump out of several loops, so that sets a flag. LLVM makes it a jump again."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._variables = variables

    def lines(self, nodes: Sequence[_Node], context: _Context) -> Iterator[str]:
        early = _Context(context.words, set(), False, context.escapes)
        for node in nodes:
            yield from self._node(node, context if node is nodes[-1] else early)

    def _suite(self, head: str, lines: Iterator[str]) -> Iterator[str]:
        yield head
        yield from (f"    {line}" for line in list(lines) or ["pass"])

    def _node(self, node: _Node, context: _Context) -> Iterator[str]:
        if isinstance(node, Line):
            yield f"{node.text}  # {node.place}" if node.place else node.text
        elif isinstance(node, _Branch):
            yield from self._suite(f"if {node.condition}:", self.lines(node.then, context))
            if node.otherwise:
                yield from self._suite("else:", self.lines(node.otherwise, context))
        elif isinstance(node, _Block):
            yield from self._block(node, context)
        elif node in context.ends:
            pass
        elif node in context.words:
            yield context.words[node]
        else:
            self._variables[node.name] = "False"
            context.escapes.append(node)
            yield from (f"{node.name} = True", "break")

    def _block(self, node: _Block, context: _Context) -> Iterator[str]:
        ends = context.ends | {node.label}
        if not node.is_loop and (context.ends_loop or not _skips_lines(node.body, node.label)):
            words = context.words | ({node.label: "continue"} if context.ends_loop else {})
            yield from self.lines(
                node.body, _Context(words, ends, context.ends_loop, context.escapes)
            )
            return
        inner = _Context(
            dict.fromkeys(ends, "break"), set() if node.is_loop else ends, node.is_loop
        )
        ending = () if node.is_loop else ["break"]
        yield from self._suite("while True:", itertools.chain(self.lines(node.body, inner), ending))
        onward = _Context(context.words, set(), False, context.escapes)
        for label in dict.fromkeys(inner.escapes):
            jump = itertools.chain([f"{label.name} = False"], self._node(label, onward))
            yield from self._suite(f"if {label.name}:", jump)
