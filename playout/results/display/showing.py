"""Results that a notebook shows as documents, while they stay what they are for programs."""

import copy
import functools
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import polars as pl

from playout.results.display import page
from playout.results.display.document import Document

T = TypeVar("T")


def _html(result: Any, document: Callable[[Any], Document]) -> str:
    return page.for_notebook(document(result))


def _html_of_frame(
    frame: weakref.ref[pl.DataFrame], as_given: pl.DataFrame, document: Callable[[Any], Document]
) -> str:
    """Polars shows a frame that is empty, or has been changed in place."""
    now = as_given if (alive := frame()) is None else alive
    if now.is_empty() or not now.equals(as_given):
        return pl.DataFrame._repr_html_(now)
    names = f"Columns of this Polars table: {', '.join(now.columns)}."
    return page.for_notebook([*document(now), names])


def shown(result: T, document: Callable[[T], Document]) -> T:
    """Have a notebook show a result as `document` lays it out, and return that same result.

    Only this one object gains the method, so a frame stays a plain Polars frame, and what is
    filtered or joined from it looks as Polars has it look.
    """
    # The method holds a copy, since the result itself would make a cycle, and be freed late.
    if isinstance(result, pl.DataFrame):
        html = functools.partial(_html_of_frame, weakref.ref(result), result.clone(), document)
    else:
        html = functools.partial(_html, copy.copy(result), document)
    vars(result)["_repr_html_"] = html
    return result
