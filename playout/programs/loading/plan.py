"""Cut a script down to what puts it in the state of its last call of a function.

What the driver does outside its loops is set-up, and runs once. What it does inside them runs
before each trial. A statement is kept only if it may change something that the function reaches.
"""

import ast
import enum
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playout.programs.loading import constants, outline
from playout.programs.loading.effects import SEEDS, Effects, aliases_in
from playout.programs.loading.outline import DEFINITIONS, bound, now
from playout.programs.loading.steps import Opener, ScriptStep, starts_run

BEFORE = "_playout_before"  # the function that does what the loop does before a call
TURNS = "_playout_turns"  # a generator that goes through the loop, and yields these marks:
NEW_TURN, EARLIER_CALL, LAST_CALL = range(3)

_IMPORTS = ast.Import, ast.ImportFrom
_MAKES_GENERATOR = re.compile(r"default_rng|Random|RandomState")


class Cause(enum.Enum):
    INPUT = enum.auto()
    LOOP = enum.auto()  # it differs from one turn of a loop to the next
    RESULT = enum.auto()  # of an earlier call


class Doubt(NamedTuple):
    """Why a name has no one value when the function is called."""

    cause: Cause
    origin: str  # the variable from which the doubt spread
    node: ast.stmt  # that set it


@dataclass
class ScriptPlan:
    tree: ast.Module
    doubts: dict[str, Doubt] = field(default_factory=dict)  # of names that bear on the result
    constants: set[str] = field(default_factory=set)  # the names that can be given a value
    call_line: int = 0  # of the last call, if the script makes more than one
    calls: int = 1000  # that its loop makes, as far as that is written out
    has_loop: bool = False  # that does something which the function can see


def _definition(name: str, body: list[ast.stmt], place: ast.AST) -> ast.stmt:
    """A function whose variables are all global."""
    names = sorted({each for node in body for each in bound(node)})
    (function,) = ast.parse(
        f"def {name}(): " + (f"global {','.join(names)}" if names else "pass")
    ).body
    assert isinstance(function, ast.FunctionDef)
    for node in ast.walk(function):
        ast.copy_location(node, place)
    function.body += body
    return ast.fix_missing_locations(function)


def _as_assignment(node: ast.stmt) -> ast.stmt:
    """A global cannot be annotated inside a function."""
    if isinstance(node, ast.AnnAssign):
        return ast.copy_location(
            ast.Assign([node.target], node.value) if node.value else ast.Pass(), node
        )
    return node


def _hoisted(step: ScriptStep) -> ScriptStep:
    """Move a step out of its loops, if once is enough. A seed there only names a call's stream."""
    node = step.node
    value = node.value if isinstance(node, ast.Assign) else None
    call = value if step.loops and isinstance(value, ast.Call) else None
    if call and _MAKES_GENERATOR.fullmatch(outline.last_name(call.func)):
        call.args, call.keywords = [], []
        return step._replace(loops=())
    if isinstance(node, (*_IMPORTS, *DEFINITIONS)):
        return step._replace(loops=())
    return step._replace(node=_as_assignment(node)) if step.loops else step


class _Planner:
    def __init__(
        self, tree: ast.Module, name: str, siblings: Collection[str], also: Collection[str]
    ) -> None:
        self._tree, self._name, self._effects = tree, name, Effects(tree, siblings, name)
        self._callers = outline.callers(tree, name)
        self._bearing = self._effects.bearing_on([name, *also])
        self._constants = outline.constants(tree)
        # A function that the driver does not call may be named as a parameter, such as a bot.
        called = {outline.last_name(n.func) for n in ast.walk(tree) if isinstance(n, ast.Call)}
        spare = outline.code_names(tree) - self._callers - called
        self._needed = self._effects.needed_by([name, *also, *spare])

    def plan(self, edited: Collection[str], running_line: int) -> ScriptPlan:
        editor = constants.Editor(self._tree, edited)
        steps = Opener(self._tree, self._name, self._bearing).steps()
        variables = {n for s in steps if s.is_driver for n in bound(s.node)}
        steps = [_hoisted(step) for step in self._edited(steps, editor)]
        self._aliases = aliases_in(n for step in steps for n in now(step.node))

        uses = [n for n, step in enumerate(steps) if step.calls]
        running = [n for n in uses if _spans(steps[n].node, running_line)]
        last = max(running or uses, default=None)
        loops: tuple[ast.AST, ...] = ()
        if last is None:
            before = [step for step in steps if not step.is_driver]
            later = [step for step in steps if step.is_driver]
        else:
            handed = outline.read(ast.walk(steps[last].node)) & outline.code_names(self._tree)
            self._bearing |= self._effects.bearing_on(handed - self._callers)
            loops = () if starts_run(steps[last].node) else steps[last].loops
            end = max(
                [last, *(n for n, s in enumerate(steps) if loops and s.loops[:1] == loops[:1])]
            )
            before, later = steps[: end + 1], steps[end + 1 :]

        usable, doubts = self._usable(before, loops, last)
        kept = self._sliced(usable, loops)
        body = [s.node for s in kept if not s.calls and not _is_within(s, loops)]
        known = {name for step in kept for name in bound(step.node)}
        body += self._definitions(later, known, set(doubts))
        if last is not None and loops:
            body += self._loop([s for s in kept if _is_within(s, loops)], steps[last])
        plan = ScriptPlan(ast.Module(body, []))
        outline.put_first(plan.tree, list(editor.first_statements(ast.parse("0").body[0])))

        unset = {n for n in self._needed - known if n in doubts and doubts[n].cause != Cause.RESULT}
        plan.doubts = {n: doubts[n] for n in sorted(doubts) if n in self._bearing | unset}
        plan.constants = self._constants | {d.origin for d in doubts.values()} & variables
        own = [steps[n] for n in uses if not starts_run(steps[n].node)]
        if len(own) > 1 or any(step.loops for step in own):
            plan.call_line = own[-1].node.lineno
            plan.calls = self._count(own[-1].loops) or plan.calls
        plan.has_loop = TURNS in outline.code_names(plan.tree)
        return plan

    def _count(self, loops: tuple[ast.AST, ...]) -> int | None:
        """How often the innermost loop turns, if it is over a `range` that is written out."""
        loop: Any = loops[-1] if loops else None
        match getattr(getattr(loop, "generators", [loop])[0], "iter", None):
            case ast.Call(ast.Name("range"), [ast.Constant(int(count))]):
                return count
            case ast.Call(ast.Name("range"), [ast.Name(name)]):
                count = outline.literal(self._tree, name, None)
                return count if isinstance(count, int) else None
        return None

    def _edited(self, steps: list[ScriptStep], editor: constants.Editor) -> Iterator[ScriptStep]:
        """An update stays where it converts the given value, or carries it from call to call."""
        turning = {step.loops for step in steps if step.calls and step.loops}
        for step in steps:
            if step.calls:
                yield step
                continue
            if step.is_loop_variable and (given := editor.for_loop(step.node)):
                yield from [step, *(ScriptStep(node, step.loops) for node in given)]
                continue
            keeps_updates = not step.is_driver or step.loops in turning
            is_late = bool(step.loops)
            for node in editor.edited(
                step.node, is_set_up=True, keeps_updates=keeps_updates, is_late=is_late
            ):
                yield (
                    step
                    if node is step.node
                    else ScriptStep(node, step.loops, is_driver=step.is_driver)
                )

    def _doubt_of(
        self, step: ScriptStep, doubts: dict[str, Doubt], loops: tuple[ast.AST, ...]
    ) -> Doubt | None:
        node, origin = step.node, min(bound(step.node), default="")
        if step.is_result or step.calls:
            return Doubt(Cause.RESULT, origin, node)
        if outline.asks(node):
            return Doubt(Cause.INPUT, origin, node)
        is_stepped = step.loops and step.loops != loops and constants.is_update(node, origin)
        if step.is_loop_variable or is_stepped:
            return Doubt(Cause.LOOP, origin, node)
        return next((doubts[n] for n in sorted(self._effects.reads(node)) if n in doubts), None)

    def _usable(
        self, steps: list[ScriptStep], loops: tuple[ast.AST, ...], last: int | None
    ) -> tuple[list[ScriptStep], dict[str, Doubt]]:
        """The steps that can run without the rest, and the doubts that stand at the last call."""
        doubts: dict[str, Doubt] = {}
        dropped: set[int] = set()
        numbers = list(range(len(steps)))
        numbers += [n for n in numbers[:last] if _is_within(steps[n], loops)]  # the next turn
        for number in numbers:
            step = steps[number]
            names = self._effects.writes(step.node, self._aliases)
            if doubt := self._doubt_of(step, doubts, loops):
                doubts |= dict.fromkeys(names - {SEEDS}, doubt)
                dropped |= set() if step.calls else {number}
            elif step.loops and names == {SEEDS}:
                dropped.add(number)
            elif isinstance(step.node, (*outline.ASSIGNMENTS, *DEFINITIONS, *_IMPORTS)):
                doubts = {name: d for name, d in doubts.items() if name not in bound(step.node)}
        return [step for n, step in enumerate(steps) if n not in dropped], doubts

    def _sliced(self, steps: list[ScriptStep], loops: tuple[ast.AST, ...]) -> list[ScriptStep]:
        live, wanted = set(self._needed), set[int]()
        numbers = list(reversed(range(len(steps))))
        for number in [n for n in numbers if _is_within(steps[n], loops)] + numbers:
            node = (step := steps[number]).node
            is_always = not step.is_driver or isinstance(node, DEFINITIONS)
            if step.calls:
                wanted.add(number)
            elif is_always or self._effects.writes(node, self._aliases) & live:
                wanted.add(number)
                live |= self._effects.reads(node)
        return [steps[number] for number in sorted(wanted)]

    def _definitions(
        self, steps: Sequence[ScriptStep], known: set[str], missing: set[str]
    ) -> list[ast.stmt]:
        """Give the steps after the last call that define something new without its help."""
        needed, wanted = (
            outline.globals_read(self._tree, self._callers - {self._name}) | self._needed,
            [],
        )
        steps = [s for s in steps if not s.calls]
        for step in reversed(steps):
            is_value = isinstance(step.node, (*outline.ASSIGNMENTS, *_IMPORTS)) and not step.loops
            if isinstance(step.node, DEFINITIONS) or (is_value and bound(step.node) & needed):
                wanted.append(step)
                needed |= outline.read(ast.walk(step.node))
        kept, known, missing = [], set(known), missing - known
        for step in steps:
            node = step.node
            is_cut_off = step.is_result or outline.asks(node) or outline.read(now(node)) & missing
            if step in wanted and not is_cut_off and not bound(node) & known:
                kept.append(node)
                known |= bound(node)
            missing = (missing | bound(node)) - known
        return kept

    def _loop(self, steps: list[ScriptStep], use: ScriptStep) -> list[ast.stmt]:
        """The functions BEFORE and TURNS, if the loop does anything that the function can see."""
        place = steps.index(use)
        ahead = [step for step in steps[:place] if not step.calls]
        outer = [step.node for step in ahead if step.loops != use.loops]
        turn = [
            _mark(LAST_CALL if step is use else EARLIER_CALL) if step.calls else step.node
            for step in steps
            if step.loops == use.loops
        ]
        forever = ast.copy_location(
            ast.While(ast.Constant(True), [_mark(NEW_TURN), *turn], []), use.node
        )
        made = [_definition(TURNS, [*outer, forever], use.node)] * (len(steps) > 1)
        return made + ([_definition(BEFORE, [s.node for s in ahead], use.node)] if ahead else [])


def _mark(mark: int) -> ast.stmt:
    return ast.Expr(ast.Yield(ast.Constant(mark)))


def _is_within(step: ScriptStep, loops: tuple[ast.AST, ...]) -> bool:
    return bool(loops) and step.loops[:1] == loops[:1]


def _spans(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def plan_for(
    tree: ast.Module,
    name: str,
    siblings: Collection[str] = (),
    edited: Collection[str] = (),
    running_line: int = 0,
    also: Collection[str] = (),
) -> ScriptPlan:
    """`edited` are the constants that are given. `running_line` picks an earlier call.

    `also` are further names that a trial reads.
    """
    return _Planner(tree, name, siblings, also).plan(edited, running_line)
