"""Values in their less common forms: list parameters, nested numbers, text and mappings."""

import json
import math
from types import MappingProxyType

import polars as pl
import pytest

import playout
from playout.results.display import text


def battles(defenders):
    return playout.run("risk", {"defenders": defenders}, trials=40, seed=1, keep=False)


def test_a_statistic_sees_a_list_of_one_item_as_a_number():
    assert battles([3, 7]).estimate("avg(defenders)")["estimate"].to_list() == [3, 7]


def test_a_statistic_sees_a_longer_list_as_text():
    found = battles([(3, 2), 7]).estimate("avg(defenders = '3+2')")
    assert found["estimate"].to_list() == [1, 0]


def test_one_quantile_may_be_text():
    assert battles(3).quantiles("rounds", "0.5")["quantile"].to_list() == [0.5]


def test_any_mapping_names_a_cell():
    comparison = battles([3, 7]).compare(baseline=MappingProxyType({"defenders": 7}))
    assert comparison.table["defenders"].to_list() == [3]


def test_json_has_no_nan_within_a_list_or_a_dict():
    table = pl.DataFrame({"series": [[1.0, math.nan]], "card": [{"ones": math.inf}]})
    rows = json.loads(text.as_json(table), parse_constant=pytest.fail)
    assert rows == [{"series": [1.0, None], "card": {"ones": None}}]
