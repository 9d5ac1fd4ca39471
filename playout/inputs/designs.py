"""A few cells spread evenly over ranges, by SciPy's quasi-random sequences."""

from typing import Any, NamedTuple

from playout.contract.experiment import Experiment
from playout.errors import InputError, shorten
from playout.inputs import sweeps
from playout.inputs.files import Files
from playout.inputs.spaces import Space
from playout.support import units
from playout.support.hints import Parameters

SAMPLED_DIGITS = 7  # so that rounding hardly ever moves a point out of its stratum
_METHODS = ("sobol", "lhs")


def sobol_shares(count: int, dimensions: int, rng: Any) -> Any:
    """The start of one scrambled sequence, so a larger count only adds points."""
    from scipy.stats import qmc

    return qmc.Sobol(dimensions, rng=rng).random_base2((count - 1).bit_length())[:count]


def latin_shares(count: int, dimensions: int, rng: Any) -> Any:
    from scipy.stats import qmc

    return qmc.LatinHypercube(dimensions, rng=rng).random(count)


class Design(NamedTuple):
    method: str
    size: int

    @classmethod
    def parse(cls, given: object) -> "Design":
        method, colon, size = str(given).strip().lower().partition(":")
        if method not in _METHODS or not colon:
            raise InputError(f"Write --design as sobol:N or lhs:N, not {shorten(str(given))!r}.")
        return cls(method, units.whole("The size of a design", size, 2, sweeps.MAX_CELLS))

    def sweep(
        self, parameters: Parameters | None, files: Files, experiment: Experiment, seed: int
    ) -> sweeps.Sweep:
        space = Space(experiment, parameters, files, SAMPLED_DIGITS)
        sample = sobol_shares if self.method == "sobol" else latin_shares
        points = dict.fromkeys(map(space.point_at, sample(self.size, len(space.dimensions), seed)))
        if repeats := self.size - len(points):
            files.warn(
                f"Merged {repeats:,} of the design's {self.size:,} cells, which repeat others."
            )
        cells = sweeps.valid_cells(experiment, map(space.values, points), files)
        return space.sweep(cells, "--design", f"{self.method}:{self.size}")
