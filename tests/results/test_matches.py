import math

import numpy as np
import polars as pl
import pytest

import playout
from playout.contract.tally import Tally
from playout.engine.stopping import StopRule
from playout.results.analysis import matches, ratings
from tests import reference
from tests.support import rows_of, words


@pytest.mark.parametrize(("pairs", "elo", "error"), reference.ELO)
def test_elo_matches_fastchess(pairs, elo, error):
    found = matches.elo_of(pairs)
    assert (found.elo, (found.high - found.low) / 2) == pytest.approx((elo, error), rel=0.01)


@pytest.mark.parametrize(("pairs", "elo0", "elo1", "ratio"), reference.LOG_LIKELIHOOD_RATIOS)
def test_the_likelihood_ratio_matches_fastchess(pairs, elo0, elo1, ratio):
    assert matches.log_likelihood_ratio(pairs, elo0, elo1) == pytest.approx(ratio, rel=0.01)


def test_a_clean_sweep_has_a_one_sided_bound(cli):
    won, lost = matches.elo_of([0, 0, 0, 0, 50]), matches.elo_of([50, 0, 0, 0, 0])
    assert (won.elo, won.high, lost.low) == (None, None, None)
    assert won.low == -lost.high == pytest.approx(400 * math.log10(1 / (0.05**-0.02 - 1)))
    output = cli("run reversi player=strong:3 opponent=worst -n 20 --seed 1").stdout
    assert "or more*" in output
    assert "nan" not in output


@pytest.mark.parametrize("pairs", [[0, 0, 9, 0, 0], [0, 1, 0, 0, 0], [0, 0, 0, 1, 99], [1, 0, 1]])
def test_odd_results_still_have_finite_intervals(pairs):
    found = matches.elo_of(pairs)
    assert -math.inf < found.low < found.elo < found.high < math.inf
    assert found.caveat


def test_the_match_table_counts_the_rows():
    run = playout.run("reversi", words("player=book opponent=greedy"), trials=3000, seed=1)
    rows, (row,) = rows_of(run.path), run.match().to_dicts()
    for name, metric in (("wins", "win"), ("draws", "draw"), ("losses", "loss")):
        assert row[name] == rows[metric].sum()
        assert row[f"{name}_first"] == rows.filter("player_first")[metric].sum()
    halves = (2 * rows["win"].cast(int) + rows["draw"]).to_numpy().reshape(-1, 2).sum(axis=1)
    assert row["pair_counts"] == " ".join(map(str, np.bincount(halves)))
    assert row["distinct_games"] == pytest.approx(3000, rel=0.36)


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (30, "H0")])
@pytest.mark.slow
def test_the_sprt_keeps_its_error_rates(elo, wrong):
    rule, rng, tests = StopRule({"sprt": [0, 30]}), np.random.default_rng(1), 700
    game = np.array([0.9 - (won := matches.to_score(elo) - 0.05), 0.1, won])
    verdicts = []
    for _ in range(tests):
        pairs, verdict = np.zeros(5, int), None
        while not verdict:
            games = rule.next_look(2 * pairs.sum(), 10**9)
            pairs += rng.multinomial(games // 2 - pairs.sum(), np.convolve(game, game))
            verdict = rule.verdict(Tally(games, pairs=tuple(pairs)), 10**9, True)
        verdicts.append(verdict)
    assert 0 < verdicts.count(wrong) / tests < 0.05 + 4 * math.sqrt(0.05 * 0.95 / tests)


def test_the_sprt_stops_at_the_same_game_for_any_workers(tiny_tasks):
    duel = words("player=optimal,timid opponent=hold:20")
    runs = [playout.run("pig-duel", duel, seed=1, sprt=(0, 10), jobs=jobs) for jobs in (1, 5)]
    assert rows_of(runs[0].path).equals(rows_of(runs[1].path))
    assert runs[0].match()["decision"].to_list() == ["H1", "H0"]
    assert runs[0].stop_reason == "sprt"
    assert "biased by the SPRT's stop" in repr(runs[0])


def test_the_fit_recovers_known_ratings():
    truth = np.array([-300, 0, 100, 200])
    played = 1e7 * (1 - np.eye(4))
    won = played / (1 + 10 ** ((truth - truth[:, None]) / 400))
    assert ratings.fit(won, played) == pytest.approx(truth, abs=0.01)
    assert np.isfinite(ratings.fit(np.array([[0, 50], [0, 0]]), np.array([[0, 50], [50, 0]]))).all()


def test_rating_intervals_allow_for_cells_that_share_their_luck(monkeypatch):
    """Both cells of a pairing meet the same dice, so their games are not independent."""
    monkeypatch.setattr(ratings, "RESAMPLES", 100)  # enough, as the widths are averaged
    monkeypatch.setattr(ratings, "_FEWEST_BEYOND", 2)
    bots, errors, halves = "hold:10,hold:20,rolls:3", [], []
    sweep = {"player": bots, "opponent": bots, "goal": 30}
    wins = playout.exact("pig-duel", sweep).filter(metric="win")["mean"].to_numpy().reshape(3, 3)
    truth = ratings.fit(1e9 * wins * (1 - np.eye(3)), 1e9 * (1 - np.eye(3)))[0]
    for seed in range(50):
        row = (
            playout.run("pig-duel", sweep, trials=400, seed=seed, jobs=1, keep=False)
            .ratings()
            .filter(bot="hold:10")
        )
        errors.append(row["elo"].item() - truth)
        halves.append((row["high"] - row["low"]).item() / 2)
    assert np.sqrt(np.mean(np.square(errors))) / (np.mean(halves) / 1.96) == pytest.approx(
        1, abs=4 / math.sqrt(100)
    )


def test_a_tournament_shows_a_cross_table(cli):
    bots = "random,book,worst"
    assert (
        "Bradley-Terry"
        in cli(f"run reversi player={bots} opponent={bots} -n 400 --seed 1 --out out").stdout
    )
    run = playout.load("out")
    assert run.ratings()["bot"].to_list() == ["book", "random", "worst"]
    scores = run.cross_table().drop("bot").fill_null(0.5).to_numpy()
    assert scores + scores.T == pytest.approx(np.ones((3, 3)))
    assert pl.read_csv(cli("match out --ratings --format csv").stdout.encode()).height == 3
