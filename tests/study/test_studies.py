import html
import re
from pathlib import Path

import pytest

import playout
from playout.study import queries
from tests.support import ROOT, snapshot

STUDY = """
title = "Two <bots>"
text = "Timid needs {a.exact metric=turns bot=timid|.3f} turns."
seed = 1
[[step]]
name = "a"
run = "pig"
parameters = { bot = ["timid", "brave"] }
trials = 100
[[step]]
compare = "a"
"""


def text_of(report):
    return html.unescape(re.sub("<[^>]+>", " ", Path(report).read_text("utf-8")))


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        (
            "pig",
            [
                "with chance 0.03125",
                "fewer is 0.000201",
                "exactly 4 with chance 0.1944",
                "threshold is hold:25",
            ],
        ),
        ("risk", ["wins only 29.7%", "4.154 against 4.118", "chain with chance 81.7%"]),
        ("reversi", ["243 to 94", "Bradley-Terry"]),
        ("warehouse", ["at a reorder point of 0,", "changes profit by +3,0"]),
    ],
)
def test_the_shipped_studies_at_a_small_size(name, findings):
    text = text_of(
        playout.run_study(
            ROOT / f"studies/{name}.toml", max_trials=60 if name == "reversi" else 400
        )
    )
    assert [finding for finding in findings if finding not in text] == []
    assert not re.search(r"\{\w+\.\w+", text)


def test_a_study_resumes_and_its_report_can_be_written_again(cli, write):
    write("two.toml", STUDY)
    report = cli("study two.toml --out out").stdout.strip()
    assert "Timid needs 15.525 turns." in text_of(report)
    assert "Two &lt;bots&gt;" in (page := Path(report).read_text("utf-8"))
    before = snapshot("out/a")
    cli("study two.toml --out out")
    assert snapshot("out/a") == before
    write("two.toml", STUDY.replace("brave", "hold:5"))
    assert "no longer lists" in cli("study two.toml --out out", 2).stderr
    Path("two.toml").unlink()
    cli("report out --out again.html")
    assert Path("again.html").read_text("utf-8") == page


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('compare = "a"', 'compare = "b"', "step 2: Unknown earlier run 'b'"),
        ('compare = "a"', 'compare = "a"\nmetric = "turn"', "Did you mean turns"),
        ('compare = "a"', 'compare = "a"\nbaseline = "bot=hold:3"', "fits 0 cells"),
        ('compare = "a"', 'chance = "a"\ncondition = "turns"', "no condition"),
        ('compare = "a"', 'comapre = "a"', "Did you mean compare"),
        (
            'compare = "a"',
            'run = "risk"\nparameters = { attackers = 0 }',
            "step 2: attackers must be",
        ),
        ('compare = "a"', 'run = "risk"\nparameters = "attackers=3"', "must be a table"),
        ('name = "a"', 'name = "../a"', "a name is"),
        ("{a.exact", "{b.exact", "Unknown step in the text"),
        ("seed = 1", "seed = ", "line 4"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, write, old, new, message):
    write("two.toml", STUDY.replace(old, new))
    assert message in cli("study two.toml --out out", 2).stderr
    assert not Path("out").exists()


def querying(query):
    return f"{STUDY}[[step]]\nquery = '''{query} '''\n"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_csv('secret.csv')",
        "SELECT * FROM \"READ_CSV\" /* */ ('secret.csv')",
        "SELECT * FROM `read_csv`('secret.csv')",
        r"SELECT * FROM E'read\_csv'('secret.csv')",
        "SELECT * FROM 'secret.csv'",
        "SELECT * FROM secret.csv",
        'SELECT * FROM a, "secret.csv"',
        "SELECT * FROM a CROSS JOIN read_parquet('secret.csv')",
        "SELECT * FROM a WHERE cell IN (SELECT x FROM read_csv('secret.csv'))",
        "SELECT cell FROM a UNION SELECT x FROM ('secret.csv')",
        'WITH "secret.csv" AS (SELECT * FROM "secret.csv") SELECT * FROM "secret.csv"',
        "WITH read_csv AS (SELECT 1) SELECT * FROM read_csv('secret.csv')",
        "SELECT * FROM step_3",
    ],
)
def test_a_query_sees_earlier_steps_only(cli, write, query):
    write("secret.csv", "x\n1\n")
    write("two.toml", querying(query))
    assert re.search("earlier steps only|not valid SQL", cli("study two.toml --out out", 2).stderr)
    assert not Path("out").exists()


def test_a_query_may_speak_of_files(write):
    query = """-- no read_csv('secret.csv') here
        WITH own AS (SELECT `bot`, 'from read_csv(x.csv)' AS note FROM a WHERE bot != 'brave')
        SELECT DISTINCT bot || ' ' || note AS words FROM own;"""
    report = playout.run_study(write("two.toml", querying(query)))
    assert "timid from read_csv(x.csv)" in text_of(report)


def test_a_plan_that_scans_a_file_is_not_run(write):
    write("secret.csv", "x\n1\n")
    with pytest.raises(playout.InputError, match="earlier steps only"):
        queries.answer("SELECT * FROM read_csv('secret.csv')", {})
