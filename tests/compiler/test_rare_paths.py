"""Programs that are right on a rare path because of the compiler, and not because of the check."""

import pytest

import playout
from tests.compiler.cases import Cases, spelt
from tests.compiler.twin import compare
from tests.support import ROOT

FOLDER = ROOT / "tests/models/compiler"
RARE = sorted(path.stem for path in FOLDER.glob("*.py") if "def rare():" in path.read_text())


def test_each_rare_path_gives_pythons_value_with_no_hand_over(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    cases = Cases(
        tmp_path, f"import {', '.join(RARE)}", [f"return {m}.rare()" for m in RARE], {"n": [0]}
    )
    outcomes = {name: cases.play(number, n=0) for number, name in enumerate(RARE)}
    assert len(outcomes) == 20
    assert not {k: v for k, v in outcomes.items() if spelt(v.compiled) != spelt(v.interpreted)}


@pytest.mark.parametrize("name", ["equal_values", "numpy_sum"])
def test_exact_sums_give_the_interpreters_rows(name):
    assert not compare(f"{FOLDER}/{name}.py:trial", trials=2000).handed_over


def test_a_default_is_worked_out_where_the_script_defines_its_function():
    run = playout.run(f"{FOLDER}/script_hoisting.py", results="value", trials=2000, seed=1)
    assert run.mode == "python"
    assert set(run.trials().collect()["value"]) == {0, 3}
