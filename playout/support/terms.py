"""Parameter values that have parts, such as `hold:20` or `normal:48:0.8`."""

from typing import Any, Self

from playout.support import units


class Term(str):
    """A value with parts. As text it is what a row shows, and its parts keep their own types.

    >>> Term("hold", 20), Term("hold", 20).parts
    ('hold:20', ('hold', 20))
    """

    parts: tuple[Any, ...]

    def __new__(cls, *parts: Any) -> Self:
        term = super().__new__(cls, ":".join(map(units.as_text, parts)))
        term.parts = parts
        return term

    @classmethod
    def of(cls, text: str) -> "Term":
        """A term as it is, or one from the text that a run folder keeps of it."""
        if isinstance(text, Term):
            return text
        numbers = [(part, units.decimal(part)) for part in text.split(":")]
        return cls(*(part if number is None else float(number) for part, number in numbers))
