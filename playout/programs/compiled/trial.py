"""A user's program in the form that the compiler takes: one function, with its streams."""

import ast
import contextlib
import functools
import inspect
import io
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from playout.compiler import scripts
from playout.compiler.facts import CompileOptions
from playout.compiler.functions import Function
from playout.compiler.library.nesting import flattened
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime.heap import trial_number
from playout.inputs.script import VALUE_OF
from playout.programs.interpreter import seats, streams
from playout.programs.interpreter.loading import loader
from playout.programs.interpreter.printout import MOST_VALUES, Recorder
from playout.programs.interpreter.program import Program
from playout.programs.loading import expressions, options, outline
from playout.programs.loading.plan import BEFORE
from playout.programs.loading.printing import SEEN, SHOWN
from playout.programs.reach.anatomy import Nature, is_cache
from playout.programs.reach.helpers import plain
from playout.programs.reach.impurity import draws
from playout.programs.reach.state import is_kernel
from playout.programs.reach.walk import Reach
from playout.streams.numbering import FIRST_SEEDED

# Its own names have underscores, to keep clear of the game's parameters.
_SEATED = """
def seated({stream}{names}):
    _is_first = start == "player" or (start == "alternate" and _trial_number() % 2 == 0)
    _first, _second = (player, opponent) if _is_first else (opponent, player)
    _result = _game({stream}_first, _second, {rules})
    if isinstance(_result, bool) or _result != _result:
        raise TypeError
    _lead = _result * (1.0 if _is_first else -1.0)
    return {{"win": _lead > 0, "draw": _lead == 0, "loss": _lead < 0, "player_first": _is_first}}
"""
_PREPARED = """
def prepared({stream}{names}):
    {before}
    return {flattened}(_game({stream}{passed}))
"""
# The compiled twin of `Recorder.seen`.
_SEEN = """
def seen(line, slot, value):
    counts[line, slot] = counts.get((line, slot), 0) + 1
    if counts[line, slot] <= MOST_VALUES:
        shown.append((line, slot, value.copy() if hasattr(value, "copy") else value))
    return value
"""
_FLATTENED = "_playout_flattened"


class LoadedProgram(NamedTuple):
    function: Any
    root: Any  # of all that the function can reach: itself, or the module of a whole script
    names: dict[str, Any]  # its globals
    modules: Mapping[str, Any]  # in which what went by name is found


class _ConstantsAsNames(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) != VALUE_OF:
            return self.generic_visit(node)
        name = ast.Name(f"{VALUE_OF}{ast.literal_eval(node.args[0])}", ast.Load())
        return ast.copy_location(name, node)


def _command_line(program: Program, values: Mapping[str, Any]) -> dict[str, Any]:
    """The globals that stand for `sys.argv` and for what `argparse` makes of it."""
    assert program.script
    words, parser = (
        options.command_words(program.options, values),
        options.parser_of(program.script),
    )
    names: dict[str, Any] = {options.GIVEN_WORDS: [program.script.source.path, *words]}
    if options.ANSWERS in values:
        raise Obstacle("it asks questions with input()")
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            parsed = vars(parser.parse_args(words)) if parser else {}
    except SystemExit:
        raise Obstacle("its parser refuses these options") from None
    return names | {
        options.GIVEN_OPTIONS: namedtuple(
            "Options", parsed, rename=True, module=program.script.module_name
        )(*parsed.values())
    }


def _split(program: Program) -> scripts.SplitScript:
    assert program.script
    source, tree = program.script.source, program.tree()
    script = scripts.split(
        _ConstantsAsNames().visit(options.WithoutParser(tree).visit(tree)), source.path
    )
    own = [name for name in program.constants if "." not in name]
    given = "\n".join(f"{VALUE_OF}{name} = {VALUE_OF}({name!r})" for name in own)
    outline.put_first(script.module, ast.parse(given).body)
    return script


def _whole_script(
    program: Program, script: scripts.SplitScript, values: Mapping[str, Any]
) -> LoadedProgram:
    assert program.script
    names = _command_line(program, values) | {VALUE_OF: values.__getitem__, SEEN: Recorder().seen}
    with streams.loading():
        module = program.script.run(
            script.module, program.edits(program.constants, names), is_muted=True
        )
    kept: dict[str, Any] = {"counts": {}, "shown": [], "MOST_VALUES": MOST_VALUES}
    compiled = {SEEN: Function.written(_SEEN, kept), SHOWN: kept["shown"], _FLATTENED: flattened}
    for each in (module, *program.script.imported(module).values()):
        vars(each).update(compiled)
    result = expressions.row_text(program.results) if program.results else SHOWN
    is_flattened = program.is_nested or not program.results
    path, returned = program.script.source.path, f"{_FLATTENED * is_flattened}({result})"
    function = script.function(vars(module), path, returned)
    return LoadedProgram(function, module, vars(module), program.script.modules(module))


@contextlib.contextmanager
def modules_kept(program: Program) -> Iterator[None]:
    """Another load of a script takes its place among the modules only for a while."""
    names = [program.script.module_name, *program.script.siblings] if program.script else []
    before = {name: sys.modules[name] for name in names if name in sys.modules}
    try:
        yield
    finally:
        sys.modules.update(before)


def loader_of(
    program: Program, loaded: Any, modules: Mapping[str, Any]
) -> Callable[[Mapping[str, Any]], LoadedProgram]:
    """Give what loads a program with some constants. The rest is its load with none edited."""
    if program.is_whole:
        return functools.partial(_whole_script, program, _split(program))
    if program.script and outline.orders_sets(program.tree(())):
        raise Obstacle(
            "its file goes through a set while it loads, whose order sorted() would settle"
        )
    if not program.set_by_loading:
        return lambda constants: LoadedProgram(loaded, loaded, {}, modules)
    if not (script := program.script):
        return functools.partial(_unpacked, program)
    load_script = loader(program, program.constants)

    def load(constants: Mapping[str, Any]) -> LoadedProgram:
        module = load_script(constants).module
        function = plain(getattr(module, program.function_name))
        return LoadedProgram(function, function, vars(module), script.modules(module))

    return load


def _unpacked(program: Program, constants: Mapping[str, Any]) -> LoadedProgram:
    function = plain(program.unpacked(constants))
    return LoadedProgram(function, function, inspect.unwrap(function).__globals__, {})


def before_of(function: Any) -> Any:
    """What the script's loop does before each call of the function, if anything."""
    return getattr(inspect.unwrap(function), "__globals__", {}).get(BEFORE)


def prepared(before: Any, game: Any, program: Program, names: list[str]) -> Function:
    """The function after what its script's loop does first, and with a nested result flattened."""
    text = _PREPARED.format(
        stream="_stream, " * program.takes_stream,
        names=", ".join(names),
        passed=", ".join(f"{name}={name}" for name in names),
        before="_before()" * bool(before),
        flattened=_FLATTENED * program.is_nested,
    )
    return Function.written(text, {"_before": before, "_game": game, _FLATTENED: flattened})


def seated(game: Any, takes_stream: bool, names: list[str]) -> Function:
    """The compiled twin of `seats.seated`."""
    rules = ", ".join(f"{name}={name}" for name in names if name not in seats.PARAMETERS)
    stream = "_stream, " if takes_stream else ""
    text = _SEATED.format(stream=stream, names=", ".join(names), rules=rules)
    namespace = {"_game": game, "_trial_number": trial_number}
    return Function.written(text, namespace | seats.defaults(game, takes_stream))


def settings_for(function: Any, before: Any, home: str, **options: Any) -> CompileOptions:
    """Give the compiler's options, with the streams that `TrialStreams` gives the interpreter."""
    nodes = () if isinstance(function, Function) else Reach([function, before]).nodes
    found = [node.value for node in nodes if node.kind is Nature.GENERATOR]
    drawing = frozenset(id(n.value) for n in nodes if is_cache(n.value) and draws(n.value))
    helpers = frozenset(id(n.value) for n in nodes if is_kernel(n) and draws(n.value))
    return CompileOptions(
        home, streams.numbers_of(found), FIRST_SEEDED, drawing, helpers, **options
    )
