"""A few of the random programs. `differential` tries more."""

import pytest

from tests.compiler.differential import try_programs


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seeds", [range(12), range(40, 48)], ids=["objects", "arrays"])
def test_random_programs_give_the_interpreters_values(tmp_path, seeds):
    counts, faults = try_programs(tmp_path, seeds)
    assert not faults
    assert counts["finished"] > 2 * counts["handed over"]
