"""A query's table shows the columns that it selected, and claims no level for them."""

import polars as pl
import pytest

import playout
from playout.results.display import document
from playout.study.file import paragraphs


def report_of(query, write):
    study = f'step = [{{ name = "a", exact = "risk", show = false }}, {{ query = "{query}" }}]'
    return playout.run_study(write("study.toml", study)).read_text("utf-8")


@pytest.mark.parametrize("name", ["low", "high", "cell", "caveat"])
def test_a_column_shows_whatever_its_name(name, write):
    assert f"<th>{name}</th>" in report_of(f"SELECT mean AS {name} FROM a", write)


def test_an_interval_from_a_query_has_no_level(write):
    page = report_of("SELECT mean - 1 AS low, mean + 1 AS high FROM a", write)
    assert "<th>interval</th>" in page


def test_text_is_no_interval():
    [grid] = document.of_frame(pl.DataFrame({"low": ["a"], "high": ["b"]}))
    assert (grid.header, grid.rows) == (["low", "high"], [["a", "b"]])


def test_a_format_that_does_not_suit_a_list_is_refused():
    with pytest.raises(playout.InputError, match="bad format"):
        paragraphs("{a.x|.2f}", {"a": pl.DataFrame({"x": [[1.0]]})})
