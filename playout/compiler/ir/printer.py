"""The IR as text, for people. Nothing reads it back."""

from collections.abc import Iterator, Mapping

from playout.compiler import kinds, reasons
from playout.compiler.containers import Union, is_unknown
from playout.compiler.ir import ops
from playout.compiler.ir.builder import registers_of
from playout.compiler.ir.ops import Literal, Module, Op, Operand, Procedure, Register


class _Printer:
    def __init__(self, procedure: Procedure, kind_names: Mapping[int, str]) -> None:
        self._procedure, self._kind_names = procedure, kind_names
        registers = dict.fromkeys([*procedure.parameters, *registers_of(procedure.blocks)])
        self._names: dict[Operand, str] = {}
        taken: set[str] = set()
        for number, each in enumerate(registers):
            name = (
                each.name if each.name and each.name not in taken else f"{each.name or 'r'}{number}"
            )
            self._names[each] = name
            taken.add(name)

    def _kind(self, kind: int) -> str:
        if isinstance(kind, Union):
            return " | ".join(map(self._kind, kind.kinds))
        return self._kind_names.get(kind) or kinds.NAMES.get(kind) or str(kind)

    def _operand(self, operand: Operand) -> str:
        if not isinstance(operand, Literal):
            return self._names[operand]
        is_number = operand.kind in kinds.SCALARS or abs(operand.value) < kinds.SMALL
        return repr(operand.value) if is_number else f"<{self._kind(int(operand.value) >> 32)}>"

    def _typed(self, register: Register) -> str:
        is_told = not all(map(is_unknown, register.items))
        items = f"[{', '.join(map(self._kind, register.items))}]" if is_told else ""
        return f"{self._names[register]}: {self._kind(register.kind)}{items}"

    def _action(self, op: Op) -> str:
        words = [*map(self._operand, op.sources)]
        listed = ", ".join(words)
        match op:
            case ops.Assign():
                return listed
            case ops.Binary():
                return f" {op.sign} ".join(words)
            case ops.HasKind():
                return f"{listed} is {' | '.join(map(self._kind, op.kinds))}"
            case ops.Load() | ops.Store():
                return " = ".join(
                    [f"{words[0].replace('0', 'heap', words[0] == '0')}[{op.offset}]", *words[1:]]
                )
            case ops.Call():
                return f"{'draw ' * isinstance(op, ops.Draw)}{op.routine}({listed})"
            case ops.Invoke():
                return f"invoke {op.procedure}({listed})"
            case ops.Require():
                return f"require {listed} else {reasons.name_of(op.reason)}"
            case ops.Fail(sources=[Literal(value=int(reason))]):
                return f"fail {reasons.name_of(reason)}"
            case ops.Branch(successors=[then, otherwise]):
                return f"if {listed} goto L{then} else L{otherwise}"
        labels = [f"L{each}" for each in getattr(op, "successors", ())]
        return " ".join([type(op).__name__.lower(), *words, *labels])

    def lines(self) -> Iterator[str]:
        procedure = self._procedure
        parameters = ", ".join(map(self._typed, procedure.parameters))
        yield f"def {procedure.name}({parameters}) -> {self._kind(procedure.result)}:"
        for number, block in enumerate(procedure.blocks):
            yield f"L{number}:" + (f" on failure L{block.handler}" if block.handler else "")
            for op in block.ops:
                yield f"    {self._typed(op.target) + ' = ' if op.target else ''}{self._action(op)}"


def listing(module: Module, kind_names: Mapping[int, str]) -> str:
    """Write out a module. `kind_names` names the kinds that are the program's own."""
    return "\n\n".join("\n".join(_Printer(each, kind_names).lines()) for each in module.procedures)
