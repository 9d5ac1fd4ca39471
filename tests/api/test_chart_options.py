"""Charts on a user's axes and in pyplot, reference lines, fans, and the charts of exact answers."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import playout
from playout.api.plot import chart
from playout.results.charts import exact
from playout.results.run import open_folder
from tests.support import band_of


def walk(rng, step: int = 1) -> list[int]:
    places = [0]
    while len(places) < 12 and places[-1] > -3:
        places.append(places[-1] + step * (rng.die(3) - 2))
        playout.trace(place=places[-1], left=12 - len(places))
        print("The walker moves.")
    return places


@pytest.fixture(scope="module")
def walks():
    return playout.run(walk, {"step": [1, 3]}, trials=300, seed=1, mode="python", keep=False)


@pytest.fixture(scope="module")
def goals():
    return playout.run("pig", {"goal": range(10, 60, 10)}, trials=300, seed=1, keep=False)


def test_pyplot_has_the_figures_that_are_not_saved(goals):
    playout.plot(goals, out="saved.png")
    chart(open_folder(goals))  # as a report draws it
    with pytest.raises(playout.InputError):
        playout.plot(goals, kind="heatmap")
    assert pyplot.get_fignums() == []
    assert playout.plot(goals) is pyplot.gcf()


def test_charts_share_a_users_axes_and_leave_the_rest_alone(goals):
    figure, (left, right) = pyplot.subplots(1, 2)
    notes = [left.annotate("mine", (20, 3)) for _ in range(2)]
    assert playout.plot(goals, ax=left) is playout.plot(goals, "rolls", ax=left) is figure
    means = goals.summary().partition_by("metric")
    assert [list(line.get_ydata()) for line in left.lines] == [list(m["mean"]) for m in means]
    assert len({to_hex(line.get_color()) for line in left.lines}) == 2
    assert "95% intervals" in left.get_title()
    assert (list(left.texts), right.has_data(), figure.get_suptitle()) == (notes, False, "")
    assert pyplot.get_fignums() == [figure.number]


def test_panels_need_as_many_axes(walks):
    _, panels = pyplot.subplots(2)
    with pytest.raises(playout.InputError, match="has 2 panels, and ax has 1"):
        playout.plot(walks, kind="fan", ax=panels[0])
    with pytest.raises(playout.InputError, match="ax takes Matplotlib axes"):
        playout.plot(walks, ax=panels[0].figure)
    assert not panels[0].has_data()
    playout.plot(walks, kind="fan", ax=panels)
    assert panels[1].get_title() == "step=3"


@pytest.mark.parametrize(
    ("options", "axis"), [({}, "y"), ({"kind": "bars"}, "x"), ({"cell": 0}, "x")]
)
def test_a_reference_lies_on_the_metrics_axis_and_within_sight(goals, options, axis):
    axes = playout.plot(goals, reference=["50%", 40], **options).axes[0]
    assert [getattr(line, f"get_{axis}data")()[0] for line in axes.lines[-2:]] == [0.5, 40]
    assert getattr(axes, f"get_{axis}lim")()[1] > 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "high"}, "A reference"),
        ({"reference": float("nan")}, "A reference"),
        ({"reference": range(11)}, "at most 10"),
        ({"reference": 1, "kind": "policy"}, "takes no --reference"),
        ({"kind": "fan"}, "a whole series"),
    ],
)
def test_what_cannot_be_drawn_is_refused(goals, options, message):
    with pytest.raises(playout.InputError, match=message):
        playout.plot(goals, **options)


def test_a_fan_has_the_quantiles_of_the_trials_that_got_so_far(walks):
    figure = playout.plot(walks, kind="fan")
    for cell, axes in enumerate(figure.axes):
        tables = [walks.quantiles(f"value:{n}", [0.05, 0.25, 0.5, 0.75, 0.95]) for n in (1, 11)]
        expected = np.array([table.filter(cell=cell)["value"] for table in tables])
        outer, inner = (band_of(band, [1, 11]) for band in axes.collections[:2])
        assert outer.tolist() == expected[:, [0, 4]].tolist()
        assert inner.tolist() == expected[:, [1, 3]].tolist()
        assert axes.lines[0].get_ydata()[[1, 11]].tolist() == expected[:, 2].tolist()
    note = " ".join(figure.subfigs[0].get_suptitle().split())
    assert "Trials without a value are left out. Too thin" in note


def test_one_cell_gets_its_distribution_with_its_mean(goals):
    mean = goals.summary().filter(goal=50, metric="turns")["mean"].item()
    for options in ({"where": "goal=50"}, {"cell": {"goal": 50}}):
        figure = playout.plot(goals, **options)
        assert figure.get_suptitle() == "pig: distribution of turns"
        assert figure.axes[0].lines[-1].get_xdata()[0] == mean
        assert "95% interval" in figure.axes[0].get_title()


@pytest.mark.slow
def test_one_cell_of_a_flag_gets_no_and_yes():
    flag = playout.plot(playout.run("risk", trials=300, keep=False)).axes[0]
    assert [label.get_text() for label in flag.get_xticklabels()] == ["no", "yes"]


@pytest.mark.slow
def test_nested_lists_are_drawn_by_their_keys():
    def grid(rng):
        return {"heat": [[rng.die(6), 7], [8, 9]]}

    run = playout.run(grid, trials=10, mode="python", keep=False)
    labels = [label.get_text() for label in playout.plot(run).axes[0].get_yticklabels()]
    assert labels == ["0:0", "0:1", "1:0", "1:1"]


def test_a_trace_prints_no_log(walks, capsys):
    assert playout.plot(walks, kind="trace", code=walk).axes[0].has_data()
    assert capsys.readouterr().out == ""
    playout.replay(walks, 0, code=walk)
    assert "The walker moves." in capsys.readouterr().out


def test_an_exact_chart_says_what_it_leaves_out():
    table = playout.exact("risk", {"attackers": range(1, 12), "defenders": range(1, 10)})
    figure = exact.chart(table, table.columns.index("metric"), "risk")
    assert "Showing 7 of 9 lines" in figure.subfigs[0].get_suptitle()
    odds = table.filter(metric="conquered", defenders=9)["mean"]
    assert list(figure.axes[0].lines[-1].get_ydata()) == list(odds)
