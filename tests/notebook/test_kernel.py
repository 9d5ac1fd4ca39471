"""One notebook, executed by a real kernel, and what each of its cells shows."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT

HOSTILE = "<script>$x$ --where"
CELLS = {
    "model": """
import random
import playout

def roll(sides=6, name=""):
    value = random.randint(1, sides)
    return 1 / (value - 7)
""",
    "progress": """
for trials in (100, 600):
    run = playout.run(roll, {"sides": [4, 6]}, trials=trials, seed=1, mode="python", progress=True)
""",
    "run": "run",
    "summary": "run.summary()",
    "compare": "run.compare()",
    "best": "run.best()",
    "two runs": """
playout.compare(*(playout.run("pig", {"goal": goal}, trials=100, seed=1) for goal in (20, 30)))
""",
    "estimate": "run.estimate('stddev(value)')",
    "quantiles": "run.quantiles()",
    "histogram": "run.histogram()",
    "chance": "run.chance('value<-0.2')",
    "match": """
bots = "hold:5,hold:10,hold:20"
duel = playout.run("pig-duel", {"player": bots, "opponent": bots, "goal": 20}, trials=100)
duel.match()
""",
    "ratings": "duel.ratings()",
    "search": "playout.search('pig', {'bot': 'hold:10,hold:20'}, min='turns', budget=5000)",
    "sensitivity": """
playout.sensitivity("pig", {"goal": "10..50", "sides": "4..8"}, points=32, trials=20)
""",
    "exact": "playout.exact('risk', {'attackers': [3, 5]})",
    "verify": "playout.verify(run)",
    "replay": "playout.replay(duel, 0)",
    "describe": "playout.describe('pig')",
    "filtered": "run.summary().filter(sides=4)",
    "hostile": f"""
playout.run(roll, {{"name": [{HOSTILE!r}, "b"]}}, trials=10, mode="python", keep=False).summary()
""",
    "chart": "playout.plot(run)",
    "charts": "for cell in (0, 1):\n    playout.plot(run, cell=cell)",
    "failure": "sweep = {'sides': 8}\nplayout.run(roll, sweep, trials=100, seed=1, mode='python')",
    "refusal": "playout.plot(run, kind='line', cell=0)",
    "notice": "playout.run(roll, trials='1B', seed=1, mode='python', time_limit=0.1, out='a b');",
    "warned": "(twice := playout.run('pig', [{'goal': 20}] * 2, trials=10, keep=False))",
    "warned earlier": "twice",
    "warned in silence": """
import logging
logging.getLogger("playout").addFilter(lambda record: False)
playout.run("pig", [{"goal": 20}] * 2, trials=10, keep=False)
""",
    "warned in a file": """
logging.getLogger("playout").filters.pop()
logging.basicConfig(filename="log.txt")
playout.run("pig", [{"goal": 20}] * 2, trials=10, keep=False)
""",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    cells = [nbformat.v4.new_code_cell(text.strip()) for text in CELLS.values()]
    notebook, folder = nbformat.v4.new_notebook(cells=cells), tmp_path_factory.mktemp("notebook")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        patch.delenv("MPLBACKEND", raising=False)
        NotebookClient(notebook, timeout=600, allow_errors=True).execute(cwd=folder)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def page(outputs):
    assert outputs[-1].output_type == "execute_result", outputs
    return outputs[-1].data["text/html"]


def test_a_cell_has_one_progress_bar(outputs):
    (bar,) = outputs["progress"]
    assert '<progress value="1200" max="1200">' in bar.data["text/html"]


@pytest.mark.parametrize("name", list(CELLS)[2 : list(CELLS).index("exact")])
def test_a_result_is_a_table_with_its_intervals(outputs, name):
    assert re.search(r"<th>95% interval</th>.*\d to -?\d", page(outputs[name]), re.S)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("exact", "risk, exact"),
        ("verify", "with `code=`"),
        ("replay", "Result: "),
        ("describe", "(points, pot[, opponent][, goal])"),
        ("filtered", "shape: (1, "),
    ],
)
def test_other_results_are_tables_too(outputs, name, text):
    assert "<table" in page(outputs[name])
    assert text in page(outputs[name])


@pytest.mark.parametrize("name", [name for name in CELLS if name.startswith("warned")])
def test_a_cell_shows_a_runs_warning_once(outputs, name):
    logged = "".join(each.text for each in outputs[name][:-1])
    assert (logged + page(outputs[name])).count("Merged 1 repeated row") == 1


def test_users_text_stays_text(outputs):
    assert "&lt;script&gt;$x$ --where" in page(outputs["hostile"])
    assert "mathjax_ignore" in page(outputs["hostile"])


@pytest.mark.parametrize(("name", "count"), [("chart", 1), ("charts", 2)])
def test_a_chart_shows_once(outputs, name, count):
    assert ["image/png" in each.data for each in outputs[name]] == [True] * count


def test_an_error_is_short_and_names_the_lines_of_cells(outputs):
    place, message = outputs["failure"][-1].traceback
    number = list(CELLS).index("failure") + 1
    assert place.startswith(f"Cell In[{number}], line 2: playout.run(roll, sweep")
    assert "Cell In[1], line 6: ZeroDivisionError" in message


def test_advice_is_in_python(outputs):
    assert 'use `kind="distribution"`' in outputs["refusal"][-1].evalue
    resume = 'playout.run(roll, mode="python", trials=1000000000, seed=1, out="a b")'
    assert resume in "".join(each.text for each in outputs["notice"])
    said = str([each for name, each in outputs.items() if name != "hostile"])
    assert re.findall(r" --[a-z]+|playout [a-z]+|FILE\.py:roll|ipykernel_", said) == []
