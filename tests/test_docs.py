"""Every `sh` and `python` block of the docs is run, page by page, as a reader would.

An `output` block must be part of what the commands above it have printed.
"""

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
    return re.findall(
        r"^```(sh|python|toml|csv|output)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_commands_work(page, cli):
    for folder in ("examples", "studies"):
        shutil.copytree(ROOT / folder, folder)
    script = printed = ""
    for language, text in blocks(page):
        if named := re.match(r"# (\w+\.(?:py|toml|csv))\n", text):
            Path(named[1]).write_text(text, "utf-8")
        elif language == "python":
            script += text
        elif language == "output":
            assert text in printed
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "playout":
                    printed += cli(shlex.join(arguments), keys="").stdout
                else:
                    assert program == "python"
                    subprocess.run([sys.executable, *arguments], check=True)
    Path("page.py").write_text(script, "utf-8")
    assert subprocess.run([sys.executable, "page.py"], env=os.environ).returncode == 0


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', prose(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name})" not in prose(readme)] == []


def test_the_readme_shows_real_output(cli):
    shutil.copytree(ROOT / "examples", "examples")
    command = re.search(r"playout (run .*)", (ROOT / "Makefile").read_text("utf-8"))[1]
    table = cli(command).stdout.partition("\n\n95%")[0]
    assert len(table.splitlines()) > 2
    assert table in (ROOT / "README.md").read_text("utf-8")
