import itertools
import re
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

import playout
from playout.results.stats import numerals
from tests.support import ROOT, band_of


def plane(rng, a: float = 0, b: float = 0, c: float = 0, name: str = "") -> float:
    return a + 10 * b + 100 * c + rng.normal(0, 0.01)


class Shapes(NamedTuple):
    winner: str
    word: str
    walk: list[float]
    late: int | None


def shapes(rng, p: float = 0.5) -> Shapes:
    walk = [step * p + rng.random() for step in range(300)]
    late = rng.die(6) if rng.random() < p else None
    return Shapes("red" if rng.random() < p else "blue", f"w{rng.die(5000)}", walk, late)


def played(function, parameters, trials=40, **options):
    return playout.run(
        function, parameters, trials=trials, seed=1, mode="python", jobs=1, **options
    )


def legend(figure):
    return [text.get_text().strip() for text in figure.legends[0].get_texts()]


def assert_nothing_overlaps(figure):
    figure.draw_without_rendering()
    compared = 0
    for axes in figure.axes:
        upright = [label for label in axes.get_xticklabels() if label.get_rotation() in (0, 90)]
        for texts in (upright, axes.get_yticklabels(), axes.texts):
            boxes = [text.get_window_extent() for text in texts if text.get_text()]
            assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
            compared += len(boxes) > 1
    assert compared


@pytest.mark.slow
def test_three_parameters_go_across_into_colours_and_into_panels(cli):
    run = played(plane, {"c": [1, 0], "b": [2, 0, 1], "a": [3, 0, 1, 2]}, out="out")
    figure = playout.plot(run)
    assert [axes.get_title() for axes in figure.axes] == ["c=0", "c=1"]
    assert legend(figure) == ["b=0", "b=1", "b=2"]
    assert figure.axes[1].lines[2].get_ydata() == pytest.approx([120, 121, 122, 123], abs=0.01)

    figure = playout.plot(run, x="b", color="c", facet="a", where="a>=2 and not b=1")
    assert [axes.get_title() for axes in figure.axes] == ["a=2", "a=3"]
    assert figure.axes[0].lines[1].get_ydata() == pytest.approx([102, 122], abs=0.01)
    assert playout.plot(run, where="value>99").axes[0].images[0].get_array().min() > 99

    cli("plot out --x b --color c --facet a --where a>0 --level 99%")
    for wrong, message in {
        "--x name": "swept parameter",
        "--x a --facet a": "only one of",
        "--where a>9": "No cell has",
        "--kind heatmap --colour a": "takes no --colour",
        "--kind distribution --facet a": "takes no --facet",
        "--kind line --contour 1": "Only a heat map",
        "--contour half": "The contour",
        "--level 2": "The level",
        "--out a.gif": "Only a path",
    }.items():
        assert message in cli(f"plot out {wrong}", 2).stderr


def test_scattered_cells_get_a_panel_for_each_parameter():
    cells = [dict(zip("abc", row, strict=True)) for row in np.random.default_rng(1).random((20, 3))]
    figure = playout.plot(run := played(plane, cells))
    assert [axes.get_xlabel() for axes in figure.axes] == ["a", "b", "c"]
    ends = np.array(figure.axes[2].collections[0].get_segments())[:, :, 1]
    assert ends.tolist() == run.summary()["low", "high"].to_numpy().tolist()
    x, y = figure.axes[2].collections[1].get_offsets().T
    assert x.tolist() == [cell["c"] for cell in cells]
    assert y.tolist() == pytest.approx(
        [c["a"] + 10 * c["b"] + 100 * c["c"] for c in cells], abs=0.01
    )


def test_a_contour_lies_where_the_mean_passes_it_and_the_table_has_the_same_order():
    run = played(plane, {"b": [3, 0, 1, 2], "a": [7, 6, 5, 4, 3, 2, 1, 0]})
    axes = playout.plot(run, contour=15).axes[0]
    b, a = axes.collections[0].get_paths()[0].vertices.T
    assert a + 10 * b == pytest.approx(np.full(len(a), 15), abs=0.01)
    assert "never crossed" in legend(playout.plot(run, contour="9900%"))[0]
    rows = re.findall(r"^(?:value)? +(\d) +(\d) ", repr(run), re.M)
    down, across = (
        [t.get_text() for t in ts] for ts in (axes.get_yticklabels(), axes.get_xticklabels())
    )
    assert rows == list(itertools.product(down, across))


@pytest.mark.slow
def test_awkward_sweeps_have_a_default_chart_whose_labels_do_not_overlap():
    names = [f"a rather long name {n}" for n in range(26)]
    for parameters in (
        {"a": [0, 1, 2], "b": [0, 1], "name": names},
        {"b": [1e5, 2e5], "a": [1234.5678 + n / 7 for n in range(14)]},
    ):
        assert_nothing_overlaps(playout.plot(played(plane, parameters, trials=2)))


def test_labels_series_and_missing_values_read_and_draw_well(cli):
    run = played(shapes, {"p": [0.7, 0.3]}, trials=200, out="out")
    summary, text = run.summary().sort("p"), repr(run)
    assert len(text.splitlines()) < 50
    assert "walk: showing 6 of 300 items" in text
    assert "the 20 commonest of" in text
    assert f"late is missing in {summary.filter(metric='late')['missing'].sum()} of 400" in text
    assert "missing" in cli("summary out --metric late").stdout.splitlines()[2]
    assert len(cli("summary out --metric walk --format csv").stdout.splitlines()) == 601

    shares = [summary.filter(metric=f"winner:{side}")["mean"] for side in ("blue", "red")]
    assert [bar.get_width() for bar in playout.plot(run).axes[0].patches] == [
        *shares[0],
        *shares[1],
    ]
    assert_nothing_overlaps(playout.plot(run, "word"))
    curve = playout.plot(run, "walk", cell="p=0.7").axes[0].lines[0].get_ydata()
    assert curve == pytest.approx(0.7 * np.arange(300) + 0.5, abs=0.11)

    late = run.trials().filter(cell=0).collect()["late"].drop_nulls().to_numpy()
    counts, means = (
        playout.plot(run, "late", kind="convergence", cell=0).axes[0].lines[0].get_data()
    )
    assert means == pytest.approx(late.cumsum()[counts - 1] / counts)
    assert "such as walk:0" in cli("plot out --metric walk --kind distribution", 2).stderr

    page = playout.report(run, level=0.99).read_text("utf-8")
    for part in ("share of winner", "mean walk", "99% intervals"):
        assert part in page


def test_a_summary_and_a_chart_name_their_level(cli):
    run = played(plane, {"a": [0, 1, 2, 3]}, out="out")
    text = cli("summary out --level 99%").stdout
    assert "99% interval" in text
    assert "95%" not in text
    axes = playout.plot(run, level=0.99).axes[0]
    assert "99% intervals" in axes.get_title()
    ends = run.summary(level=0.99)["low", "high"].to_numpy()
    assert band_of(axes.collections[0], range(4)) == pytest.approx(ends)


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (3.14159e-9, 11, "3.14e-09"),
        (-2.5e-20, 21, "-2.5e-20"),
        (1e-12, 9, "0"),
        (0.5, 8, "0.50000000"),
        (0.00002, 5, "0.00002"),
    ],
)
def test_tiny_numbers_are_scientific(value, decimals, text):
    assert numerals.number(value, decimals) == text


def test_a_spiral_strays_as_geometry_says_and_its_path_moves():
    code = f"{ROOT}/examples/spiral.py"
    run = played(f"{code}:spiral", {"degrees": 10, "wobble": 0}, trials=2)
    sagitta = 4 * (1 - np.cos(np.radians(5)))
    assert run.summary()["mean"][0] == pytest.approx(sagitta, rel=0.01)
    events = playout.replay(run, 0, code=code).events
    trace = playout.plot(run, kind="trace", code=code)
    assert [axes.get_ylabel() for axes in trace.axes] == ["x", "y"]
    path = playout.plot(run, kind="path", code=code, out="spiral.gif").axes[0].lines[0]
    assert path.get_xydata().tolist() == events["x", "y"].to_numpy().tolist()
    with Image.open("spiral.gif") as gif:
        ink = []
        for frame in (0, gif.n_frames // 2, gif.n_frames - 1):
            gif.seek(frame)
            ink.append(int((np.asarray(gif.convert("L")) < 200).sum()))
    assert ink[0] < ink[1] < ink[2]


def test_smooth_balls_keep_their_energy_and_each_gets_a_path():
    code = f"{ROOT}/examples/balls.py"
    run = played(f"{code}:balls", {"grip": 0, "count": 6, "seconds": 2}, trials=2)
    again = playout.replay(run, 0, code=code)
    assert again.row["collisions"] > 0
    places = again.events["x", "y"].to_numpy().reshape(-1, 6, 2)
    energy = ((np.diff(places, axis=0) / 0.005) ** 2).sum(axis=(1, 2))
    assert np.median(energy[-50:]) == pytest.approx(6)
    figure = playout.plot(run, kind="path", colour="ball", code=code)
    assert figure.axes[0].lines[5].get_xydata().tolist() == places[:, 5].tolist()


def test_steps_may_differ_in_their_names_and_types():
    def uneven(rng) -> int:
        for step in range(150):
            playout.trace(phase="early", size=step)
        playout.trace(phase="late", size=0.5, extra=np.float64(2))
        return 1

    run = played(uneven, None, trials=2)
    size, extra = playout.plot(run, kind="trace", code=uneven).axes
    assert size.lines[0].get_ydata()[-2:].tolist() == [149, 0.5]
    assert extra.lines[0].get_xydata().tolist() == [[150, 2]]
    with pytest.raises(playout.InputError, match="traced value"):
        playout.plot(run, kind="path", x="phase", code=uneven)
