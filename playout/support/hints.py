"""The types of the arguments that several public functions take."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

if TYPE_CHECKING:
    import polars as pl
    from distributed import Client
    from distributed.deploy.cluster import Cluster

FilePath: TypeAlias = str | os.PathLike[str]
Count: TypeAlias = int | str  # a whole number, or text such as "250k"
ExperimentName: TypeAlias = str | Callable[..., Any]  # "pig", "file.py:function" or a function
Parameters: TypeAlias = Mapping[str, object]
CellTable: TypeAlias = Union[FilePath, Sequence[Parameters], "pl.DataFrame", "pl.LazyFrame"]
CellName: TypeAlias = int | str | Parameters  # its number, "name=value ..." or those as a dict
DaskScheduler: TypeAlias = Union[FilePath, "Client", "Cluster"]  # text may be an address
Code: TypeAlias = FilePath | Callable[..., Any] | Sequence[FilePath | Callable[..., Any]]
