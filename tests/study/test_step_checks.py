from pathlib import Path

import pytest

import playout

RACE = """
def race(rng):
    return {"winner": "red" if rng.random() < 0.5 else "blue"}
"""
STUDY = """
seed = 1
[[step]]
name = "races"
run = "race.py:race"
trials = 40
mode = "python"
metric = "winner"
[[step]]
plot = "races"
metric = "winner"
"""


def test_a_study_that_shows_a_whole_label_can_be_run_again(write):
    write("race.py", RACE)
    for _ in range(2):
        assert "winner:blue" in Path(playout.run_study(write("races.toml", STUDY))).read_text()


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ('run = "pig", precision = 0.1', "precision must be text in quotes or a table in {}."),
        ('search = "pig", target = 12', "target must be text in quotes or a table in {}."),
        ('best = "a", where = 1', "where must be text in quotes or a list."),
    ],
)
def test_a_key_of_the_wrong_type_is_told_the_types_that_it_takes(write, step, advice):
    with pytest.raises(playout.InputError) as refusal:
        playout.run_study(write("bad.toml", f"step = [{{ {step} }}]"))
    assert str(refusal.value).endswith(advice)
