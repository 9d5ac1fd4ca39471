import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import playout
from playout.experiments.risk import rules
from playout.kernels.risk.battle import pairing
from tests.support import assert_fits, assert_mean, checked, play, words


def twin(battle, rng):
    """Rolls and sorts real dice."""
    army, taken, fallen, killed, rounds = battle["attackers"], 0, 0, 0, 0
    for t, guard in enumerate(battle["defenders"]):
        while guard and army > battle["stop_at"]:
            sides = battle["defender_sides"][t]
            attack = [
                rng.randint(1, battle["attacker_sides"])
                for _ in range(min(army, battle["attacker_dice"]))
            ]
            defence = [rng.randint(1, sides) for _ in range(min(guard, battle["defender_dice"][t]))]
            bonuses = (battle["high_bonus"][t], battle["low_bonus"][t], 0, 0)
            for a, d, bonus in zip(
                sorted(attack)[::-1], sorted(defence)[::-1], bonuses, strict=False
            ):
                d = max(1, min(sides, d + bonus))
                if a > d or (a == d and battle["ties"] == "attacker"):
                    guard, killed = guard - 1, killed + 1
                else:
                    army, fallen = army - 1, fallen + 1
            rounds += 1
        if guard:
            break
        taken, army = taken + 1, army - 1
    return taken == len(battle["defenders"]), taken, fallen, killed, rounds


@st.composite
def battles(draw):
    length = draw(st.integers(1, 3))

    def each(values):
        return tuple(draw(values) for _ in range(length))

    return {
        "attackers": draw(st.integers(1, 25)),
        "defenders": each(st.integers(1, 9)),
        "stop_at": draw(st.sampled_from([0, 0, 1, 4])),
        "attacker_dice": draw(st.integers(1, 4)),
        "defender_dice": each(st.integers(1, 4)),
        "attacker_sides": draw(st.sampled_from([2, 6, 8])),
        "defender_sides": each(st.sampled_from([3, 6, 8])),
        "high_bonus": each(st.integers(-2, 2)),
        "low_bonus": each(st.integers(-2, 2)),
        "ties": draw(st.sampled_from(["defender", "attacker"])),
    }


def assert_plausible(values, table):
    """Every outcome's count lies within its binomial's range, at five standard errors."""
    assert set(values.tolist()) <= set(table.filter(pl.col("probability") > 0)["value"])
    counts, chances = [np.sum(values == v) for v in table["value"]], table["probability"].clip(0, 1)
    low, high = stats.binom.interval(1 - 2 * stats.norm.sf(5), len(values), chances)
    assert ((low <= counts) & (counts <= high)).all()


@given(battles())
def test_kernel_twin_and_solvers_agree_on_any_variant(battle):
    kernel, rng = play("risk", battle, 20_000), random.Random(1)
    by_hand = np.array([twin(battle, rng) for _ in range(1500)]).T
    means = dict(playout.exact("risk", battle)["metric", "mean"].rows())
    for (metric, values), rolled in zip(kernel.items(), by_hand, strict=True):
        table = playout.exact("risk", battle, distribution=metric)
        assert table["probability"].sum() == pytest.approx(1, abs=1e-12)
        assert (table["value"] * table["probability"]).sum() == pytest.approx(
            means[metric], abs=1e-10
        )
        assert_plausible(values, table)
        assert_plausible(rolled, table)

    rows, borders = pl.DataFrame(kernel), np.cumsum([0, *battle["defenders"], 1])
    assert (borders[kernel["territories"]] <= kernel["defender_losses"]).all()
    assert (borders[kernel["territories"] + 1] > kernel["defender_losses"]).all()
    left = battle["attackers"] - rows["attacker_losses"] - rows["territories"]
    assert (left >= 0).all()
    assert (left.filter(~rows["conquered"]) <= battle["stop_at"]).all()
    found, cell = checked("risk", battle)
    assert [found.replay(cell, 1, trial).row for trial in range(20)] == rows[:20].to_dicts()


@pytest.mark.parametrize(
    ("attack", "defence", "counts"),
    [(3, 2, [2275, 2611, 2890]), (2, 2, [581, 420, 295]), (3, 3, [17871, 12348, 10017, 6420])],
)
def test_published_counts_of_throws(attack, defence, counts):
    table = rules.throw_counts(rules.Rules(3, 6, 3, 6, 0, 0, "defender"))
    assert table[pairing(attack, defence), : len(counts)].tolist() == counts


def test_a_replay_shows_fair_dice():
    found, cell = checked("risk", "attackers=9000 defenders=9000")
    rounds = found.replay(cell, 1, 0).steps[:-100]
    highest = np.array([int(each["attack"][0]) for each in rounds])
    assert_fits(highest, np.arange(1, 7), np.diff(np.arange(7) ** 3) / 216)


@pytest.mark.parametrize(
    "parameters", ["attackers=1 defenders=5", "attackers=9 defenders=9 defender_dice=3 low_bonus=2"]
)
def test_one_round(parameters):
    columns = play("risk-roll", parameters, 100_000)
    for metric, values in columns.items():
        table = playout.exact("risk-roll", words(parameters), distribution=metric)
        assert_fits(values, table["value"], table["probability"])
    assert len(set(columns["attacker_losses"] + columns["defender_losses"])) == 1


def test_long_chains_and_large_armies():
    chain = {"attackers": 150, "defenders": (3,) * 42}
    assert_mean(play("risk", chain, 50_000)["territories"], playout.exact("risk", chain)["mean"][1])
    losses = play("risk", "attackers=1M defenders=1M", 200)["attacker_losses"]
    assert_mean(losses, 1e6 * (2 * 2275 + 2611) / (2 * 2890 + 2611), slack=3)
    assert playout.exact("risk", words("attackers=8500 defenders=10000"))["mean"][
        0
    ] == pytest.approx(0.39, abs=0.05)


def test_a_shared_solve_equals_single_ones():
    together = playout.exact("risk", {"attackers": [9, 2, 30], "defenders": [(4, 2), 7, (1, 2), 3]})
    for row in together.filter(metric="rounds").iter_rows(named=True):
        alone = playout.exact("risk", {name: row[name] for name in ("attackers", "defenders")})
        assert alone["mean"][-1] == row["mean"]


def test_odds_by_territory_match_simulation():
    battle = words("attackers=10 defenders=3+2+4 stop_at=1")
    odds, rows = playout.risk.odds(battle), pl.DataFrame(play("risk", battle, 400_000))
    for territory, (attacked, taken) in enumerate(odds["attacked", "taken"].rows(), 1):
        assert_mean((rows["territories"] >= territory).to_numpy(), taken)
        before = play("risk", battle | {"defenders": (3, 2, 4)[: max(territory - 1, 1)]}, 400_000)
        able = before["conquered"] & (10 - before["attacker_losses"] - (territory - 1) > 1)
        assert_mean(able | (territory == 1), attacked)
    assert_mean(10 - rows.filter("conquered")["attacker_losses"].to_numpy(), odds["survivors"][-1])


def test_fewest_attackers():
    needed = playout.risk.needed({"defenders": (3, 2, 1)}, chance="90%")["attackers"].item()
    table = playout.exact("risk", {"attackers": [needed - 1, needed], "defenders": (3, 2, 1)})
    below, above = table.filter(metric="conquered")["mean"]
    assert below < 0.9 <= above
    with pytest.raises(playout.InputError, match="No army"):
        playout.risk.needed({"high_bonus": 6, "low_bonus": 6})


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("attackers=0", "attackers must be a whole number from 1"),
        ("defenders=3+-2", "defenders must be"),
        ("defenders=3+2+1 defender_sides=6+8", "has 2 values"),
        ("attacker_dice=5", "1 to 4"),
        ("attacker_sides=100 defender_sides=100", "too many throws"),
        ("attackers=1M defenders=1M", "past the limit for exact odds"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(playout.InputError, match=message):
        playout.exact("risk", words(parameters))
