"""The types of lists, tuples and dicts whose items are known.

Containers that may be the same object share a site (Steensgaard, 1996), which has the type of all
that is ever put into them. One that reaches code which does not know its site may hold anything.
"""

from collections.abc import Hashable
from typing import Self

from playout.compiler.kinds import DICT, LIST, TUPLE

TYPED = LIST, TUPLE, DICT  # A dict's items are its values.


class Container(int):
    """A kind, and equal to it, with the site of the containers that it stands for."""

    site: Hashable

    def __new__(cls, kind: int, site: Hashable) -> Self:
        own = super().__new__(cls, kind)
        own.site = site
        return own
