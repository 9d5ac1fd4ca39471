"""A few of the random programs. `differential` tries more."""

from tests.compiler.differential import try_programs


def test_random_programs_give_the_interpreters_values(tmp_path):
    counts, faults = try_programs(tmp_path, range(24))
    assert not faults
    assert counts["finished"] > counts.total() / 2
