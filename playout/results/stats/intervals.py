"""Estimates with their intervals, and when not to trust them."""

import functools
import math
from fractions import Fraction
from statistics import NormalDist
from typing import NamedTuple

from playout.contract.kinds import Scalar
from playout.contract.tally import Exact, Sums
from playout.errors import InputError, shorten
from playout.support import units

LEVEL = 0.95
FEWEST_TRIALS = 30
FEWEST_EVENTS = 10
_FEWEST_SHARING = 15  # values that a skewed mean must in effect rest on

NO_TRIALS = "no trials yet"
FEW_TRIALS = "too few trials"
NO_VARIANCE = "no variance yet"
RARE_EVENT = "a rare event"
NOT_FINITE = "nan or infinite in some trials"


class Estimate(NamedTuple):
    mean: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    caveat: str | None = None  # why the sample is too thin to trust the interval

    @property
    def ends(self) -> tuple[float | None, float | None]:
        return self.low, self.high


def checked_level(given: float | str) -> float:
    """A confidence level, given as 0.99 or as `99%`."""
    try:
        return units.share("The level", given, 0.5, 0.999999)
    except InputError:
        raise InputError(
            "The level must be from 50% to 99.9999%, as in 0.99 or 99%, "
            f"not {shorten(str(given))!r}."
        ) from None


def percent(level: float) -> str:
    """A level as people read it.

    >>> percent(0.95), percent(0.999)
    ('95%', '99.9%')
    """
    return f"{100 * level:.10g}%"


@functools.lru_cache(maxsize=1024)
def normal_quantile(level: float = LEVEL) -> float:
    """The z of a two-sided interval."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)), by the finite series of Abramowitz and Stegun 26.7."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, series = cosine if odd else 1.0, 0.0
    for k in range(1 + odd, freedom, 2):
        series += term
        term *= cosine * cosine * k / (k + 1)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series


@functools.lru_cache(maxsize=1024)
def t_quantile(freedom: int, level: float = LEVEL) -> float:
    """Student's t of a two-sided interval. SciPy would double a short run's time to import."""
    if freedom > 300:  # the Cornish-Fisher expansion
        z = normal_quantile(level)
        second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
        third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
        return z + ((z**3 + z) / 4 + (second + third / freedom) / freedom) / freedom
    low, high = 0.0, math.pi / 2
    for _ in range(55):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_coverage(middle, freedom) < level else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def wilson(share: float, count: float, level: float = LEVEL) -> tuple[float, float]:
    pull = normal_quantile(level) ** 2 / count
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4)
    low, high = (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)
    return low if share > 0 else 0.0, high if share < 1 else 1.0


def proportion(share: float, count: int, level: float = LEVEL) -> Estimate:
    caveat = RARE_EVENT if round(min(share, 1 - share) * count) < FEWEST_EVENTS else None
    caveat = FEW_TRIALS if count < FEWEST_TRIALS else caveat
    se = math.sqrt(share * (1 - share) / (count - 1)) if count > 1 else None
    return Estimate(share, se, *wilson(share, count, level), "Wilson", caveat)


def _has_ordinary_tail(count: int, near: float, far: float) -> bool:
    """Whether a sample trails off no more slowly than waiting times do, over enough values.

    Its two ends lie `near` and `far` standard deviations from its mean. Measured from the near
    end, it is matched by two moments with values that are zero or else exponential. The largest
    of k exponentials is about log(k) times their mean, and seldom over log(k) + 2 times.
    """
    mean_square = near * near + 1
    sharing = count * near * near / mean_square  # Kish's effective size, which is k / 2
    if sharing < _FEWEST_SHARING:
        return False
    return near + far <= mean_square / (2 * near) * (math.log(2 * sharing) + 2)


def student(
    mean: float,
    spread: float,
    count: int,
    reach: float,
    *,
    whole: bool,
    level: float = LEVEL,
    short_reach: float = 0.0,
) -> Estimate:
    """`spread` is the standard deviation, and `reach` how far the farthest value is from the mean.

    `short_reach` is the same on the other side. Without it, no far value counts as ordinary.
    """
    if count < 2:
        return Estimate(mean, caveat=FEW_TRIALS)
    if spread == 0 and not whole:
        return Estimate(mean, 0.0, caveat=FEW_TRIALS if count < FEWEST_TRIALS else NO_VARIANCE)
    if spread == 0:  # as many trials as Wilson's bound allows may yet be off by one
        unseen = wilson(0.0, count, level)[1]
        return Estimate(mean, 0.0, mean - unseen, mean + unseen, "Wilson, one unit", NO_VARIANCE)
    # For a yes/no metric this is the same as having fewer than FEWEST_EVENTS events. The bar is
    # higher in a small sample, where even normal values would cross it.
    dominated = (reach / spread) ** 2 > max(count / FEWEST_EVENTS, 16)
    is_rare = dominated and not _has_ordinary_tail(count, short_reach / spread, reach / spread)
    caveat = FEW_TRIALS if count < FEWEST_TRIALS else RARE_EVENT if is_rare else None
    se = spread / math.sqrt(count)
    half = t_quantile(count - 1, level) * se
    return Estimate(mean, se, mean - half, mean + half, "Student's t", caveat)


def deviation(total: Exact, squares: Exact, count: int) -> float:
    """The sample standard deviation. The subtraction is exact, so nothing cancels."""
    if count < 2:
        return 0.0
    scatter = count * squares - total * total
    if isinstance(scatter, int):  # the common case, which a Fraction would make slow
        return math.sqrt(scatter / (count * (count - 1)))
    variance = Fraction(scatter, count * (count - 1))
    halves = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2
    if abs(halves) < 500:
        return math.sqrt(variance)
    scaled = math.sqrt(variance / Fraction(4) ** halves)  # the variance itself is no float
    return scaled * 2.0 ** (halves // 2) * 2.0 ** (halves - halves // 2)


def mean_of(
    kind: Scalar, sums: Sums, trials: int, paired: bool, level: float = LEVEL, *, wary: bool = False
) -> Estimate:
    """A metric's mean, with its interval.

    A stop rule is `wary` even of an ordinary tail, since it looks often and takes the first pass.
    """
    whole, flag = kind.is_whole, kind.is_flag
    if any(sums.nonfinite):
        values = zip((math.nan, math.inf, -math.inf), sums.nonfinite, strict=True)
        return Estimate(sum(value for value, seen in values if seen), caveat=NOT_FINITE)
    if sums.least is None or sums.greatest is None:
        return Estimate(caveat=NO_TRIALS)
    mean = float(sums.total / trials)
    short, reach = sorted((sums.greatest - mean, mean - sums.least))
    if not paired:
        if flag:
            return proportion(mean, trials, level)
        spread = deviation(sums.total, sums.squares, trials)
        short = 0.0 if wary else short
        return student(mean, spread, trials, reach, whole=whole, level=level, short_reach=short)

    pairs = trials // 2
    spread = deviation(sums.total, sums.pair_squares, pairs) / 2
    if flag and spread == 0:
        why = NO_VARIANCE if pairs >= FEWEST_TRIALS else FEW_TRIALS
        return Estimate(mean, 0.0, *wilson(mean, pairs, level), "Wilson on pairs", why)
    result = student(mean, spread, pairs, reach / 2, whole=whole, level=level)
    low, high = result.ends
    if low is None or high is None or not spread:
        return result
    result = result._replace(method="Student's t on pairs")
    if not flag:
        return result
    caveat = result.caveat or proportion(mean, trials).caveat
    return result._replace(low=max(low, 0.0), high=min(high, 1.0), caveat=caveat)
