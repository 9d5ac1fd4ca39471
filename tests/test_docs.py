"""Every `sh` and `python` block of the docs is run, page by page, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|toml|csv)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_commands_work(page, cli):
    for folder in ("examples", "studies"):
        shutil.copytree(ROOT / folder, folder)
    script = ""
    for language, text in blocks(page):
        if named := re.match(r"# (\w+\.(?:py|toml|csv))\n", text):
            Path(named[1]).write_text(text, "utf-8")
        elif language == "python":
            script += text
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "playout":
                    cli(shlex.join(arguments), keys="")
                else:
                    assert program == "python"
                    subprocess.run([sys.executable, *arguments], check=True)
    Path("page.py").write_text(script, "utf-8")
    assert subprocess.run([sys.executable, "page.py"], env=os.environ).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_real_output(cli):
    shutil.copytree(ROOT / "examples", "examples")
    command = re.search(r"playout (run .*)", (ROOT / "Makefile").read_text("utf-8"))[1]
    table = cli(command).stdout.partition("\n\n95%")[0]
    assert len(table.splitlines()) > 2
    assert table in (ROOT / "README.md").read_text("utf-8")
