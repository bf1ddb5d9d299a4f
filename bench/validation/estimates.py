"""What is estimated from a series, and whether two programs' estimates agree.

Each independent run is one block, so errors hold however long a run remembers its past.
"""

import itertools
import math
import operator
import statistics
from collections.abc import Sequence
from typing import NamedTuple

SETTLING = 0.2  # the share of each run that is left out


class Estimate(NamedTuple):
    """The mean and the standard deviation over several runs."""

    value: float
    scatter: float
    runs: int

    @property
    def error(self) -> float:
        return self.scatter / math.sqrt(self.runs)


def half_life(deviations: Sequence[float]) -> float:
    """The lag, in samples, at which the autocorrelation first falls to a half.

    That is 0.69 of an exponential's relaxation time, or a sixth of a cosine's period.
    """
    products = (
        sum(map(operator.mul, deviations, deviations[lag:]))
        for lag in itertools.count()
    )
    before = next(products)
    half = before / 2
    for lag, after in enumerate(products):
        if after <= half:
            return lag + (before - half) / (before - after)
        before = after
    raise AssertionError("the products are zero beyond the last sample")


def describe(series: Sequence[float]) -> dict[str, float]:
    """Fluctuation and half-life are logarithms, which scatter more nearly normally."""
    kept = series[int(SETTLING * len(series)) :]
    if not all(map(math.isfinite, kept)) or len(set(kept)) < 2:
        raise ValueError("is missing, constant or not finite")
    mean = statistics.fmean(kept)
    deviations = [value - mean for value in kept]
    return {
        "mean": mean,
        "fluctuation": math.log(math.hypot(*deviations) / math.sqrt(len(kept))),
        "half-life": math.log(half_life(deviations)),
    }


def resolves(log_half_life: float, samples: int) -> bool:
    """Whether a half-life spans more than a sample, and a run holds ten of them."""
    return 1 < math.exp(log_half_life) < (1 - SETTLING) * samples / 10


def combine(values: Sequence[float]) -> Estimate:
    return Estimate(statistics.fmean(values), statistics.stdev(values), len(values))


def distance(ours: Estimate, peer: Estimate) -> float:
    """Student's t. Programs that agree have one scatter, so the two are pooled.

    It counts as twice the peer's at most, or erratic runs would excuse themselves.
    """
    squares = sum((each.runs - 1) * each.scatter**2 for each in (ours, peer))
    scatter = min(math.sqrt(squares / (ours.runs + peer.runs - 2)), 2 * peer.scatter)
    return (
        (ours.value - peer.value) / scatter / math.sqrt(1 / ours.runs + 1 / peer.runs)
    )


def limit(chance: float, freedom: int) -> float:
    """The distance that is exceeded, either way, with this chance.

    With t = sqrt(freedom) cot(angle), the angle's density is sin(angle)^(freedom - 1).
    """
    count = 20000
    angles = [math.pi / 2 * (i + 0.5) / count for i in range(count)]
    tails = list(itertools.accumulate(math.sin(a) ** (freedom - 1) for a in angles))
    angle = next(a for a, tail in zip(angles, tails) if tail >= chance * tails[-1])
    return math.sqrt(freedom) / math.tan(angle)
