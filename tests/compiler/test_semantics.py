"""Each snippet gives the interpreter's value, or is handed over, as its table says."""

import pytest

from tests.compiler.cases import Cases, spelt
from tests.compiler.snippets import FINISHED, HANDED_OVER, INPUTS, PRELUDE

VALUES = {name: value for name, (value,) in INPUTS.items()}


def each_of(table):
    return [body for bodies in table.values() for body in bodies]


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    bodies = each_of(FINISHED) + each_of(HANDED_OVER)
    cases = Cases(tmp_path_factory.mktemp("snippets"), PRELUDE, bodies, INPUTS)

    def play_body(body):
        number = bodies.index(body)
        assert cases.obstacles.get(number) is None
        cases.play(number, **VALUES)  # which must leave no trace
        return cases.play(number, **VALUES)

    return play_body


@pytest.mark.parametrize("body", each_of(FINISHED))
def test_compiled_code_gives_pythons_value(play, body):
    outcome = play(body)
    assert not outcome.reason
    assert spelt(outcome.compiled) == spelt(outcome.interpreted)


@pytest.mark.parametrize("body", each_of(HANDED_OVER))
def test_compiled_code_hands_over(play, body):
    assert play(body).reason
