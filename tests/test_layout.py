"""The package's shape, and its one-page reference."""

import inspect
import re

import pytest

import playout
from tests.support import ROOT

GAMES = ("pig", "risk", "reversi")
PUBLIC = {name: getattr(playout, name) for name in playout.__all__ if name not in GAMES} | {
    f"{game}.{name}": getattr(getattr(playout, game), name)
    for game in GAMES
    for name in getattr(playout, game).__all__
}
FUNCTIONS = {name: item for name, item in PUBLIC.items() if inspect.isfunction(item)}


def test_the_reference_lists_exactly_what_is_public():
    listed = set(
        re.findall(r"`((?:playout|run)\.[\w.]+)", (ROOT / "docs/api.md").read_text("utf-8"))
    )
    members = {f"run.{name}" for name in vars(playout.Run) if not name.startswith("_")}
    assert listed == {f"playout.{name}" for name in PUBLIC} | members


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_states_its_arguments_its_result_and_an_example(name):
    text, signature = inspect.getdoc(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    assert [each for each in signature.parameters if f"\n    {each}: " not in text] == []
    assert "Returns:" in text
    assert ">>> " in text
    loose = [p.name for p in signature.parameters.values() if str(p.annotation) == "typing.Any"]
    assert loose == []


@pytest.mark.parametrize("package", ["api", "engine", "results", "study", "support"])
def test_generic_layers_name_no_game(package):
    def code(path):
        return re.sub(r'(?s)""".*?"""|#[^\n]*', "", path.read_text("utf-8"))

    paths = list((ROOT / "playout" / package).rglob("*.py"))
    assert paths
    games = r"\b(pig|piglet|risk|reversi|warehouse)\b"
    assert [path.name for path in paths if re.search(games, code(path))] == []
