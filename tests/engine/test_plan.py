from playout.contract.tally import Tally
from playout.engine.plan import Plan
from playout.engine.worker import TaskOutcome
from playout.results.store.ledger import Span


def tasks_for(trials, metrics, seconds):
    """If every task takes the same time, whatever its size."""
    plan, tasks = Plan(1, 1, 10**9, take_turns=False), 0
    plan.add([Span(0, 0, trials)])
    while task := plan.start_task():
        tallies = [(span, Tally(span.size, dict.fromkeys(range(metrics)))) for span in task.spans]
        plan.finish(task, TaskOutcome(tallies, [seconds], []))
        plan.next_outcome(0)
        tasks += 1
    assert plan.played == trials
    return tasks


def test_tasks_stay_large_when_tallying_many_metrics_is_what_takes_the_time():
    assert tasks_for(1000, metrics=10_000, seconds=3) < 10
    assert tasks_for(1000, metrics=1, seconds=3) > 500
