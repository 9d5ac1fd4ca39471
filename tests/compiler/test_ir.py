"""Source beside its IR, as `python -m playout.compiler` prints it."""

from pathlib import Path

import pytest

from playout.compiler.__main__ import listing_of, main
from playout.compiler.ir import ops
from playout.compiler.ir.ops import Block, Procedure, Register
from playout.compiler.kinds import ANY, BOOL
from playout.compiler.passes.liveness import Liveness

LISTINGS = sorted((Path(__file__).parent / "listings").glob("*.txt"))


@pytest.mark.parametrize("path", LISTINGS, ids=lambda path: path.stem)
def test_a_source_gives_its_listing(path):
    source, wanted = path.read_text().split("---\n")
    Path("game.py").write_text(source)
    own, _, _ = listing_of("game.py", "play").partition("\ndef attempt_trial")
    assert own == wanted


def test_the_printer_names_what_is_wrong():
    Path("game.py").write_text("def play():\n    return open('x')")
    assert "FILE:FUNCTION" in main(["nowhere.py:play"])
    assert main(["game.py:other"]) == "game.py defines no other."
    assert "line 2: " in main(["game.py:play"])


def test_a_register_is_live_where_a_later_block_or_a_handler_reads_it():
    later, on_failure, dead, flag = (Register(kind) for kind in (ANY, ANY, ANY, BOOL))
    call = ops.Invoke(flag, [dead], "other")
    blocks = [
        Block([call, ops.Branch(None, [flag], [0, 1])], handler=2),
        Block([ops.Return(None, [later])]),
        Block([ops.Return(None, [on_failure])]),
    ]
    (live,) = Liveness(Procedure("play", [], ANY, blocks)).across(blocks[0], ops.Invoke).values()
    assert set(live) == {later, on_failure, dead}  # the loop reads `dead` again
    blocks[0].ops[-1] = ops.Goto(None, (), [1])
    (live,) = Liveness(Procedure("play", [], ANY, blocks)).across(blocks[0], ops.Invoke).values()
    assert set(live) == {later, on_failure}
