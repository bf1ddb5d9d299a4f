#!/usr/bin/env python3
"""Takes one water out of a small box, with and without exchange between the lambda states.

Exits with 1 unless the free energies agree, and pairs trade as often as the run without exchange predicts.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import fluids
from dialects import DIALECTS, Run, exchanges
from molecules import gromacs_system, read_gro

HEAT = 0.00831446 * 300  # kJ/mol
INTERVAL = 50  # steps between samples, and between attempts
BLOCKS = 15  # one more is left out at the start
MOST_ERRORS = 4  # standard errors
COULOMB = "0 0.25 0.55 1 1    1   1    1   1"
VDW = "    0 0    0    0 0.25 0.5 0.65 0.8 1"
STATES = len(VDW.split())
ALCHEMY = f"""free-energy = yes
couple-moltype = ONE
couple-lambda0 = vdw-q
couple-lambda1 = none
coul-lambdas = {COULOMB}
vdw-lambdas = {VDW}
init-lambda-state = 0
sc-alpha = 0.5
nstdhdl = {INTERVAL}
calc-lambda-neighbors = -1
dhdl-derivatives = no
"""
METHODS = {
    "no exchange": [],
    "neighbours": ["-replex", str(INTERVAL)],
    "any two": ["-replex", str(INTERVAL), "-nex", "1000"],
}


@dataclass
class Estimate:
    mean: float
    error: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} +- {self.error:.3f}"

    def agrees_with(self, other: "Estimate") -> bool:
        return abs(self.mean - other.mean) < MOST_ERRORS * math.hypot(self.error, other.error)


def from_blocks(values: list[float]) -> Estimate:
    return Estimate(statistics.mean(values), statistics.stdev(values) / math.sqrt(len(values)))


def blocks(series: list[float]) -> list[list[float]]:
    size = len(series) // (BLOCKS + 1)
    return [series[size * b : size * (b + 1)] for b in range(1, BLOCKS + 1)]


def works(folder: Path, state: int, toward: int) -> list[list[float]]:
    """Blocks of the change of energy from one state to another, in kT."""
    lines = (folder / f"lambda-{state:02}/dhdl.xvg").read_text().splitlines()
    return blocks([float(line.split()[1 + toward]) / HEAT for line in lines if line[0] not in "#@"])


def bennett(forth: list[float], back: list[float]) -> float:
    low, high = -50.0, 50.0
    while high - low > 1e-6:
        guess = (low + high) / 2
        surplus = sum(math.tanh((w - guess) / 2) for w in forth) - sum(math.tanh((w + guess) / 2) for w in back)
        low, high = (guess, high) if surplus > 0 else (low, guess)
    return low


def hydration(folder: Path) -> Estimate:
    """In kJ/mol. Short blocks would bias the estimate, so they give only its error."""
    pairs = [(works(folder, s, s + 1), works(folder, s + 1, s)) for s in range(STATES - 1)]
    whole = sum(bennett(*([w for block in side for w in block] for side in pair)) for pair in pairs)
    parts = [sum(bennett(forth[b], back[b]) for forth, back in pairs) for b in range(BLOCKS)]
    return Estimate(-HEAT * whole, HEAT * from_blocks(parts).error)


def predicted_share(folder: Path, pair: int) -> Estimate:
    return from_blocks(
        [
            statistics.fmean(math.exp(-max(a + b, 0)) for a in forth for b in back)
            for forth, back in zip(works(folder, pair, pair + 1), works(folder, pair + 1, pair))
        ]
    )


def accepted_share(folder: Path, pair: int) -> Estimate:
    marks = exchanges((folder / "lambda-00/md.log").read_text(), pair)
    return from_blocks([statistics.fmean(block) for block in blocks(marks)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", default="host")
    parser.add_argument("--steps", type=int, default=40000, help="for each state")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    command = [str(options.program.resolve()), "gromacs", "--threads=1", f"--device={options.device}"]
    water = fluids.WATER
    molecules = (replace(fluids.TIP3P, name="ONE"), *water.molecules[1:])
    with tempfile.TemporaryDirectory() as scratch:
        root, start = Path(scratch), fluids.lattice(water)
        for method, steps in ("steep", 50), ("sd", 1500):
            DIALECTS["gromacs"].write(root / method, Run("gromacs", water, steps, steps, method), start)
            subprocess.run([*command, "--seed=1"], cwd=root / method, capture_output=True, check=True)
            start = read_gro((root / method / "confout.gro").read_text())
        files = DIALECTS["gromacs"].files(Run("gromacs", water, options.steps, 1000, "sd", "C-rescale"), start)
        files |= gromacs_system(molecules, start) | {"grompp.mdp": files["grompp.mdp"] + ALCHEMY}
        energies = []
        for number, (method, words) in enumerate(METHODS.items()):
            (root / method).mkdir()
            for name, text in files.items():
                (root / method / name).write_text(text)
            seed = f"--seed={len(METHODS) * options.seed + number}"
            subprocess.run([*command, seed, "--windows", *words], cwd=root / method, check=True)
            energies.append(hydration(root / method))
            print(f"{method}: {energies[-1]} kJ/mol", flush=True)
        right = all(energy.agrees_with(energies[0]) for energy in energies)
        for pair in range(STATES - 1):
            seen, predicted = accepted_share(root / "neighbours", pair), predicted_share(root / "no exchange", pair)
            print(f"states {pair} and {pair + 1}: accepted {seen}, predicted {predicted}")
            right &= seen.agrees_with(predicted)
    print("All agree." if right else "DIFFERENT")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
