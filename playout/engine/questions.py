"""Put one of a game's own questions to it."""

from typing import Any

import polars as pl

from playout.contract.abilities import GameQuestion, WithQuestions
from playout.errors import unknown
from playout.experiments import catalogue
from playout.results.store.columns import with_parameters
from playout.support.signals import interruptibly


def questions_of(name: str) -> dict[str, GameQuestion]:
    """The questions that a built-in experiment answers."""
    experiment = catalogue.built_in(name)
    return dict(experiment.questions) if isinstance(experiment, WithQuestions) else {}


def ask(name: str, question: str, parameters: Any, **options: Any) -> pl.DataFrame:
    """The answer as a table. Options that only other questions take are passed over."""
    questions = questions_of(name)
    if question not in questions:
        raise unknown(f"question for {name}:", question, questions)
    answer, known = questions[question]
    wanted = {option: value for option, value in options.items() if option in known}

    def table() -> pl.DataFrame:
        cells, columns, rows = answer(catalogue.built_in(name), parameters, **wanted)
        return with_parameters(cells, rows, columns)

    return interruptibly(table)


def leading_parameters(name: str, table: pl.DataFrame) -> int:
    """How many of an answer's first columns are the experiment's parameters."""
    return table.columns.index(catalogue.built_in(name).parameters[-1].name) + 1
