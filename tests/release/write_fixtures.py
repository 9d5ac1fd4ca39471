"""Write tests/fixtures/release-1.0.0 from the models.py and study.toml in it.

What is there stands for files that users have, so never write it again to make a test pass.
With Playout 1.0.0 installed: python tests/release/write_fixtures.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import playout

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures" / "release-1.0.0"
RUNS = {
    "experiment": "models.py:kiosk deliveries=9+4+6,5+5 weather=sun,rain -n 60 --seed 1",
    "bot": "pig bot=models.py:careful,hold:20 -n 100 --seed 2",
    "evaluation": "reversi player=models.py:corners:2 opponent=book opening=4 -n 20 --seed 3",
    "match": "pig-duel player=hold:20,keep-pace opponent=hold:25 -n 100 --seed 4",
    "sprt": "pig-duel player=timid,hold:20 opponent=hold:21 -n 200 --sprt 0,20 --seed 5",
    "stopped": "reversi player=discs:4,book opponent=discs:4 -n 300 --time-limit 0.05 --seed 6",
    "precision": "risk attackers=5,8 defenders=7 -n 2000 --precision conquered=0.04 --seed 7",
    "summary-only": "warehouse reorder_point=20,30 -n 40 --summary-only --seed 9",
}
COMMANDS = [
    *(f"run {line} --out {name}" for name, line in RUNS.items()),
    "study study.toml --out study",
    "bench pig --quick --history history.parquet",
]


def main():
    assert playout.__version__ == "1.0.0"
    with tempfile.TemporaryDirectory() as scratch:

        def python(*arguments):
            subprocess.run([sys.executable, *arguments], cwd=scratch, check=True)

        for name in ("models.py", "study.toml"):
            shutil.copy(FIXTURES / name, scratch)
        for line in COMMANDS:
            python("-m", "playout", *line.split())
        stopped = playout.load(Path(scratch, "stopped"))
        assert stopped.is_partial and stopped.summary()["trials"].min() > 0, "Mend the time limit."
        shutil.rmtree(FIXTURES)
        # Git keeps no empty folder, and neither do many ways of sending a run to someone.
        shutil.copytree(scratch, FIXTURES, ignore=shutil.ignore_patterns("tmp"))
        python(HERE / "surface.py", FIXTURES / "surface.json")


if __name__ == "__main__":
    main()
