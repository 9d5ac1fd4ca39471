import shutil
import zlib
from pathlib import Path

import polars as pl
import pytest

import playout
from tests.support import rows_of, tamper

PART = Path("out/trials.parquet/part-000001.parquet")


@pytest.fixture
def rows(cli):
    cli("run pig bot=timid,brave -n 2000 --seed 1 --out out")
    assert "recomputed 200. All is well" in cli("verify out").stdout
    return rows_of("out")


def flip_a_bit():
    data = bytearray(PART.read_bytes())
    data[len(data) // 2] ^= 4
    PART.write_bytes(data)


def miscount():
    tamper("out/ledger.json", lambda ledger: ledger["cells"][1]["metrics"]["turns"].update(sum="7"))


def rewrite(change):
    """Tamper with the rows, and make the ledger's checksum fit."""
    change(pl.read_parquet(PART)).write_parquet(PART)
    record = {"size": PART.stat().st_size, "crc32": zlib.crc32(PART.read_bytes())}
    tamper("out/ledger.json", lambda ledger: ledger["parts"][1].update(record))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "fails its checksum"),
        (PART.unlink, "is missing"),
        (Path("out/cells.parquet").unlink, "cells.parquet is missing"),
        (miscount, "do not fit its rows"),
        (lambda: shutil.rmtree(PART.parent), "is missing"),
        (lambda: PART.write_bytes(PART.read_bytes()[:-1]), "bytes instead of"),
        (lambda: shutil.copy(PART, PART.with_name("part-000099.parquet")), "no part of the run"),
        (
            lambda: rewrite(lambda t: t.with_columns(pl.col("trial") // 2)),
            "each of its trials once",
        ),
        (lambda: rewrite(lambda t: t.with_columns(pl.col("turns") + 1)), "wrong row"),
    ],
)
def test_damage_is_found_and_repaired(cli, rows, damage, message):
    damage()
    assert message in cli("verify out", 1).stdout
    assert "Repaired" in cli("verify out --repair").stdout
    assert rows_of("out").equals(rows)
    assert playout.verify("out").ok
    assert pl.read_parquet("out/summary.parquet")["mean"][2] == rows.filter(cell=1)["turns"].mean()


def test_commands_that_read_rows_check_checksums_and_summary_checks_sizes(cli, rows):
    flip_a_bit()
    for command in ("compare", "distribution", "report", "plot --kind distribution"):
        assert "--repair" in cli(f"{command} out", 1).stderr
    cli("summary out")
    PART.unlink()
    for command in (
        "summary out",
        "summary out --format json",
        "run pig bot=timid -n 9000 --out out",
    ):
        assert "is missing" in cli(command, 1).stderr


def test_a_folder_cannot_lead_a_kernel_astray(cli, write):
    write("bot.py", "def go(points, pot): return points + pot < 20 or pot < 9")
    cli("run pig bot=bot.py:go goal=30 -n 10 --out out")
    tamper("out/manifest.json", lambda data: data["cells"][0]["parameters"].update(goal=900))
    assert "damaged" in cli("replay out --trial 0", 1).stderr
    next(Path("out/tables").iterdir()).write_bytes(b"")
    assert "missing or damaged" in cli("replay out --trial 0", 1).stderr
