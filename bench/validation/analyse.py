#!/usr/bin/env python3
"""Judges the results of run.py with physical_validation (see requirements.txt).

The exit status is 1 unless every check ends as it should; some should fail.
"""

import argparse
import contextlib
import importlib
import io
import itertools
import json
import logging
import lzma
import math
import re
import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from molecules import KJ_PER_KCAL

logging.disable(logging.WARNING)  # pymbar's advice on being imported
# Imported by name, so that type checking needs neither.
np = importlib.import_module("numpy")
pv = importlib.import_module("physical_validation")

BOLTZMANN = 0.0019872043  # kcal/mol/K
BAR = 69476.95  # in a kcal/mol/A^3
BLOCKS = 30
MOST_ERRORS = 4  # standard errors; a right method exceeds this once in 16,000 tests
SETTLING = 0.05  # the share of a sampling run that is left out


@dataclass
class Result:
    timestep: float
    temperature: float
    pressure: float | None
    report: dict[str, Any]
    series: dict[str, list[float]]

    def settled(self, name: str) -> list[float]:
        values = self.series[name]
        return values[math.ceil(SETTLING * len(values)) :]

    def total(self) -> list[float]:
        return [
            u + k for u, k in zip(self.settled("potential"), self.settled("kinetic"))
        ]

    def conserved(self) -> list[float]:
        return self.settled("conserved") if "conserved" in self.series else self.total()

    def degrees_of_freedom(self) -> int:
        """As the program counts them."""
        kinetic, temperature = self.series["kinetic"][0], self.series["temperature"][0]
        return round(2 * kinetic / (BOLTZMANN * temperature))

    def data(self) -> Any:
        """In physical_validation's terms."""
        atoms = self.report["atoms"]
        isobaric = self.pressure is not None
        return pv.data.SimulationData(
            dt=self.timestep / 1000,
            units=pv.data.UnitData(BOLTZMANN, KJ_PER_KCAL, 0.1, 1e-3, 1, 1, 1),
            system=pv.data.SystemData(
                natoms=atoms,
                nconstraints=3 * atoms - self.degrees_of_freedom(),
                ndof_reduction_tra=0,
                ndof_reduction_rot=0,
            ),
            ensemble=pv.data.EnsembleData(
                "NPT" if isobaric else "NVT",
                natoms=atoms,
                volume=None if isobaric else 1,
                pressure=self.pressure,
                temperature=self.temperature,
            ),
            observables=pv.data.ObservableData(
                kinetic_energy=self.settled("kinetic"),
                potential_energy=self.settled("potential"),
                total_energy=self.total(),
                volume=self.settled("volume") if isobaric else None,
                constant_of_motion=self.conserved(),
            ),
        )


Verdict = tuple[bool, str]


def order(*runs: Result) -> Verdict:
    """The energy's fluctuation falls to a quarter when the time step is halved."""
    deviation = pv.integrator.convergence([run.data() for run in runs], verbose=False)
    spread = [statistics.pstdev(run.conserved()) for run in runs]
    ratios = " and ".join(f"{a / b:.2f}" for a, b in itertools.pairwise(spread))
    return deviation < 0.15, f"fluctuation falls by {ratios}"


def conservation(run: Result) -> Verdict:
    """The first and the last tenth of the run differ by less than kT."""
    total = run.conserved()
    tenth = len(total) // 10
    change = statistics.fmean(total[-tenth:]) - statistics.fmean(total[:tenth])
    change /= BOLTZMANN * run.temperature
    text = f"{change:+.2f} kT in {run.report['steps'] * run.timestep / 1000:g} ps"
    if run.pressure is not None:
        volume = run.series["volume"]
        text += f", as the volume changes by {volume[-1] / volume[0] - 1:+.0%}"
    return abs(change) < 1, text


def pressure_within(bar: float) -> Callable[[Result, Result], Verdict]:
    def compare(a: Result, b: Result) -> Verdict:
        pairs = zip(a.series["tensor"], b.series["tensor"], strict=True)
        worst = max(abs(x - y) for x, y in pairs)
        builds = " and ".join(str(run.report["list_builds"]) for run in (a, b))
        return worst <= bar, f"at most {worst:.3f} bar apart; {builds} list builds"

    return compare


def printed(call: Callable[[], Any], pattern: str) -> tuple[Any, list[float]]:
    """What a test returns, and the estimates that it only prints."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        returned = call()
    found = re.search(
        pattern.replace("#", r"\s*(-?[\d.]+)\s*"), out.getvalue(), re.DOTALL
    )
    if not found:
        sys.exit(f"physical_validation printed something else:\n{out.getvalue()}")
    return returned, [float(number) for number in found.groups()]


def kinetic_energy(run: Result) -> Verdict:
    """The mean and the width of the distribution each imply a temperature."""
    errors, (mean, off, width, spread) = printed(
        lambda: pv.kinetic_energy.distribution(run.data(), bootstrap_seed=1),
        r"T\(mu\) =#\+-#.*T\(sigma\) =#\+-#",
    )
    return max(errors) < MOST_ERRORS, (
        f"mean {mean:.1f} +- {off:.1f} K, width {width:.0f} +- {spread:.0f} K"
    )


def ensemble(a: Result, b: Result) -> Verdict:
    """The log of the ratio of two states' distributions has a known slope."""
    (errors,), (slope, error, true) = printed(
        lambda: pv.ensemble.check(a.data(), b.data(), total_energy=a.pressure is None),
        r"True slope#\+/-#\|#",
    )
    text = f"slope {slope / true:.3f} +- {abs(error / true):.3f} of the true one"
    if errors < MOST_ERRORS and MOST_ERRORS * error > abs(true):
        raise ValueError(f"{text}, which is too loose to tell")
    return errors < MOST_ERRORS, text


def acceptance(cold: Result, warm: Result, with_volume: bool = True) -> Verdict:
    """Exchanges are accepted as often as independent draws from both runs would be."""

    def enthalpies(run: Result) -> list[float]:
        energies = run.settled("potential")
        if run.pressure is None or not with_volume:
            return energies
        return [
            u + run.pressure / BAR * v for u, v in zip(energies, run.settled("volume"))
        ]

    def blocks(values: list[float]) -> Any:
        return np.array_split(np.array(values), BLOCKS)

    gap = (1 / cold.temperature - 1 / warm.temperature) / BOLTZMANN
    colds, warms = blocks(enthalpies(cold)), blocks(enthalpies(warm))
    chance = np.array(
        [
            [np.exp(np.minimum(0, gap * np.subtract.outer(c, w))).mean() for w in warms]
            for c in colds
        ]
    )
    seen = np.array([block.mean() for block in blocks(cold.settled("exchanges"))])
    # To first order, a block moves the prediction through its row and through its column.
    error = (seen - chance.mean(0) - chance.mean(1)).std(ddof=1) / math.sqrt(BLOCKS)
    return abs(seen.mean() - chance.mean()) < MOST_ERRORS * error, (
        f"{seen.mean():.3f} +- {error:.3f}, predicted {chance.mean():.3f}"
    )


TESTS: dict[str, Callable[..., Verdict]] = {
    "order": order,
    "conservation": conservation,
    "same pressure": pressure_within(0.02),  # the log has six digits
    "near pressure": pressure_within(1),
    "kinetic energy": kinetic_energy,
    "energy": ensemble,
    "enthalpy": ensemble,
    "volume": ensemble,
    "acceptance": acceptance,
    "acceptance without the volume": lambda a, b: acceptance(a, b, with_volume=False),
}


def judge(check: dict[str, Any], runs: list[Result]) -> bool:
    try:
        passed, text = TESTS[check["test"]](*(runs[r] for r in check["runs"]))
        right = passed == bool(check["passes"])
        outcome = "passes" if passed else "fails"
    except (ValueError, pv.util.error.PhysicalValidationError) as error:
        right, outcome, text = False, "undecided", str(error)
    mark = "ok   " if right else "WRONG"
    print(f"{mark} {check['test']}: {check['name']}: {outcome}; {text}", flush=True)
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    packed = json.loads(lzma.decompress(parser.parse_args().results.read_bytes()))
    runs = [Result(**run) for run in packed["runs"]]
    print("On", " and ".join(sorted({run.report["device"] for run in runs})))
    warnings.simplefilter("ignore")
    wrong = sum(not judge(check, runs) for check in packed["checks"])
    print(
        f"{len(packed['checks']) - wrong} checks ended as they should, {wrong} did not"
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
