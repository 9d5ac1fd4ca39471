import playout


def race(rng):
    return {"winner": "red" if rng.random() < 0.5 else "blue"}


def claim(rng):
    """One trial in four has a value, and one value in 200 is far out."""
    if rng.random() < 0.75:
        return None
    return rng.random() + (1000.0 if rng.random() < 0.005 else 0.0)


def test_precision_on_a_label_that_never_came_up():
    run = playout.run(race, trials=200, seed=1, precision="winner:green=0.01", mode="python")
    assert "The interval of winner:green could not be trusted: a rare event." in repr(run)


def test_a_skewed_metric_is_counted_by_the_trials_that_have_it():
    rule = {"precision": "value=100", "min_trials": 4000}
    run = playout.run(claim, trials=50_000, seed=1, mode="python", **rule)
    assert "value is skewed, so it needs 40,000 trials or more" in repr(run)
