from pathlib import Path

import pytest

import playout
from playout.exploration import rounds, track
from playout.exploration.goal import Goal


def test_a_search_is_the_same_with_assertions_off(monkeypatch):
    def search():
        return playout.search("pig", {"bot": "hold:2..20..6"}, min="turns", budget=2000, seed=1)

    usual = search().conclusion
    optimized = {}
    exec(compile(Path(track.__file__).read_text(), track.__file__, "exec", optimize=1), optimized)
    monkeypatch.setattr(rounds, "Track", optimized["Track"])
    assert search().conclusion == usual


@pytest.mark.parametrize("goals", ["10,100", "10..100..30"])
def test_a_search_among_a_few_cells(goals):
    assert playout.search("pig", {"goal": goals}, min="turns", budget=1000).winner["goal"] == 10


def test_a_target_in_percent_is_the_number_that_was_typed():
    assert Goal.parse(None, None, "win=1.1%").words() == ["--target", "win=0.011"]
