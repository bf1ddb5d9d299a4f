#!/usr/bin/env python3
"""Density and compressibility of TIP3P water at 300 K and 1 bar, under each barostat.

The box is built here, and the same one goes to anymd and, with --gmx, to GROMACS.
The compressibility comes from the fluctuation of the volume, so Berendsen's is too small.
"""

import argparse
import math
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Vector = tuple[float, float, float]

TEMPERATURE = 300
BOLTZMANN = 138.0649  # bar A^3/K
WATER_MASS = 29.9150  # g/cm^3 times A^3
SPACING = 3.12  # A between molecules at the start
BOND, ANGLE = 0.9572, math.radians(104.52)
STEPS_PER_PS, SAMPLE_STEPS, SETTLING_PS = 500, 100, 20
BLOCKS = 10

RESCALE = (
    f"stochRescale on; stochRescaleTemp {TEMPERATURE}\n"
    "stochRescalePeriod 0.5; stochRescaleFreq 20\n"
)
BAROSTATS = {
    "piston": f"langevin on; langevinTemp {TEMPERATURE}; langevinDamping 1\n"
    f"langevinPiston on; langevinPistonTarget 1; langevinPistonTemp {TEMPERATURE}\n"
    "langevinPistonPeriod 50; langevinPistonDecay 25\n",
    "c-rescale": RESCALE + "MonteCarloPressure on; MonteCarloPressureTarget 1\n"
    f"MonteCarloTemp {TEMPERATURE}\n",
    "berendsen": RESCALE + "BerendsenPressure on; BerendsenPressureTarget 1\n"
    "BerendsenPressureCompressibility 4.5e-5; BerendsenPressureRelaxationTime 2000\n",
}

PARAMETERS = """BONDS
OW HW 450 0.9572
ANGLES
HW OW HW 55 104.52
NONBONDED
OW 0 -0.1521 1.76823
HW 0 0 0
END
"""

TOPOLOGY = """[ defaults ]
1 2
[ atomtypes ]
OW 8 15.9994 0 A 0.315061 0.636386
HW 1 1.008 0 A 0 0
[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW 1 -0.834
2 HW 1 SOL HW1 1 0.417
3 HW 1 SOL HW2 1 0.417
[ settles ]
1 1 0.09572 0.15139
[ exclusions ]
1 2 3
2 1 3
3 1 2
[ system ]
TIP3P
[ molecules ]
"""


@dataclass
class Box:
    folder: Path
    atoms: list[Vector]
    edge: float

    @property
    def cutoff(self) -> float:
        return min(9, math.floor(0.42 * self.edge))


def direction(stream: random.Random, across: Sequence[float]) -> list[float]:
    """A random unit vector at right angles to `across`, which may be zero."""
    drawn = [stream.gauss(0, 1) for _ in range(3)]
    along = sum(a * b for a, b in zip(drawn, across))
    rest = [a - along * b for a, b in zip(drawn, across)]
    return [a / math.hypot(*rest) for a in rest]


def build_box(folder: Path, side: int) -> Box:
    stream = random.Random(1)
    atoms = []
    for place in range(side**3):
        oxygen = [SPACING * (place // side**d % side + 0.5) for d in range(3)]
        u = direction(stream, (0, 0, 0))
        v = direction(stream, u)
        for length, turn in (0.0, 0.0), (BOND, 0.0), (BOND, ANGLE):
            x, y, z = (
                o + length * (a * math.cos(turn) + b * math.sin(turn))
                for o, a, b in zip(oxygen, u, v)
            )
            atoms.append((x, y, z))
    return Box(folder, atoms, SPACING * side)


def run(box: Box, words: list[str], typed: str = "") -> None:
    done = subprocess.run(
        words, cwd=box.folder, input=typed, text=True, capture_output=True, check=False
    )
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr[-2000:]}")


def read_rows(path: Path) -> list[list[float]]:
    lines = path.read_text().splitlines()
    return [list(map(float, line.split())) for line in lines if line[0] not in "#@"]


def write_charmm_files(box: Box) -> None:
    count = len(box.atoms)
    oxygens = range(1, count, 3)
    kinds = ["O OW -0.834 15.9994", "H1 HW 0.417 1.008", "H2 HW 0.417 1.008"]
    psf = [f"PSF\n\n0 !NTITLE\n\n{count} !NATOM"]
    psf += [f"{i + 1} W {i // 3 + 1} WAT {kinds[i % 3]} 0" for i in range(count)]
    psf += [f"\n{2 * len(oxygens)} !NBOND"]
    psf += [f"{o} {o + 1} {o} {o + 2}" for o in oxygens]
    psf += [f"\n{len(oxygens)} !NTHETA"] + [f"{o + 1} {o} {o + 2}" for o in oxygens]
    psf += ["\n0 !NPHI\n\n0 !NIMPHI\n"]
    pdb = [
        f"ATOM  {i % 99999 + 1:5}  {kinds[i % 3][:2]}  WAT  {i // 3 % 9999 + 1:4}    "
        f"{x:8.3f}{y:8.3f}{z:8.3f}  0.00  0.00\n"
        for i, (x, y, z) in enumerate(box.atoms)
    ]
    (box.folder / "water.psf").write_text("\n".join(psf))
    (box.folder / "water.pdb").write_text("".join(pdb))
    (box.folder / "water.prm").write_text(PARAMETERS)


def anymd_volumes(box: Box, barostat: str, steps: int, words: list[str]) -> list[float]:
    write_charmm_files(box)
    (box.folder / f"{barostat}.namd").write_text(
        "structure water.psf; coordinates water.pdb\n"
        f"paraTypeCharmm on; parameters water.prm; temperature {TEMPERATURE}\n"
        f"cellBasisVector1 {box.edge} 0 0; cellBasisVector2 0 {box.edge} 0\n"
        f"cellBasisVector3 0 0 {box.edge}\n"
        f"exclude scaled1-4; switching off; cutoff {box.cutoff}; LJcorrection on\n"
        "PME on; PMEGridSpacing 1; timestep 2; rigidBonds all\n"
        f"outputName {barostat}; outputEnergies 5000; xstFreq {SAMPLE_STEPS}\n"
        f"{BAROSTATS[barostat]}run {steps}\n"
    )
    run(box, [words[0], "namd", f"{barostat}.namd", *words[1:]])
    return [r[1] * r[5] * r[9] for r in read_rows(box.folder / f"{barostat}.xst")]


def gromacs_volumes(box: Box, steps: int, words: list[str]) -> list[float]:
    names = ["OW", "HW1", "HW2"]
    gro = [f"TIP3P\n{len(box.atoms)}"]
    gro += [
        f"{i // 3 % 99999 + 1:5}SOL  {names[i % 3]:>5}{i % 99999 + 1:5}"
        f"{x / 10:8.3f}{y / 10:8.3f}{z / 10:8.3f}"
        for i, (x, y, z) in enumerate(box.atoms)
    ]
    gro += [f" {box.edge / 10:.5f}" * 3 + "\n"]
    (box.folder / "conf.gro").write_text("\n".join(gro))
    (box.folder / "topol.top").write_text(f"{TOPOLOGY}SOL {len(box.atoms) // 3}\n")
    (box.folder / "grompp.mdp").write_text(
        f"dt = 0.002\nnsteps = {steps}\nnstenergy = {SAMPLE_STEPS}\n"
        f"gen-vel = yes\ngen-temp = {TEMPERATURE}\n"
        "coulombtype = pme\nfourierspacing = 0.1\nDispCorr = EnerPres\n"
        f"rcoulomb = {box.cutoff / 10}\nrvdw = {box.cutoff / 10}\n"
        f"tcoupl = v-rescale\ntc-grps = system\ntau-t = 0.5\nref-t = {TEMPERATURE}\n"
        "pcoupl = c-rescale\ntau-p = 2\nnstpcouple = 10\nref-p = 1\n"
        "compressibility = 4.5e-5\nverlet-buffer-tolerance = 1e-4\n"
    )
    gmx = [words[0], "-quiet", "-nobackup"]
    run(box, [*gmx, "grompp"])
    run(box, [*gmx, "mdrun", "-ntmpi", "1", *words[1:]])
    run(box, [*gmx, "energy"], "Volume\n")
    return [1000 * row[1] for row in read_rows(box.folder / "energy.xvg")]


def jackknife(
    samples: list[float], estimate: Callable[[list[float]], float]
) -> tuple[float, float]:
    """The estimate and its standard error, leaving out one block at a time."""
    size = len(samples) // BLOCKS
    parts = [
        estimate(samples[: b * size] + samples[(b + 1) * size :]) for b in range(BLOCKS)
    ]
    return estimate(samples), statistics.pstdev(parts) * math.sqrt(BLOCKS - 1)


def report(name: str, box: Box, volumes: list[float]) -> None:
    kept = volumes[SETTLING_PS * STEPS_PER_PS // SAMPLE_STEPS :]
    mass = WATER_MASS * len(box.atoms) / 3
    heat = BOLTZMANN * TEMPERATURE
    density, off = jackknife(kept, lambda v: mass / statistics.fmean(v))
    softness, spread = jackknife(
        kept, lambda v: 1e6 * statistics.pvariance(v) / (heat * statistics.fmean(v))
    )
    print(
        f"{name:18} {density:.4f} +- {off:.4f} g/cm^3"
        f"  {softness:5.1f} +- {spread:4.1f} 1e-6/bar",
        flush=True,
    )


def command(text: str) -> list[str]:
    """A program and its options. A path stays valid in another folder."""
    program, *options = shlex.split(text)
    return [str(Path(program).absolute()) if "/" in program else program, *options]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anymd", type=command, help="the program, with any options")
    parser.add_argument("--gmx", type=command, help="the same, with options for mdrun")
    parser.add_argument("--barostat", choices=BAROSTATS, action="append")
    parser.add_argument("--ps", type=int, default=350, help="sampled in each run")
    parser.add_argument("--side", type=int, default=10, help="molecules along an edge")
    args = parser.parse_args()
    if not (args.anymd or args.gmx) or args.ps < 10 or args.side < 6:
        parser.error("give --anymd or --gmx, at least 10 ps and a side of at least 6")
    steps = (SETTLING_PS + args.ps) * STEPS_PER_PS
    with tempfile.TemporaryDirectory() as folder:
        box = build_box(Path(folder), args.side)
        for barostat in (args.barostat or BAROSTATS) if args.anymd else []:
            volumes = anymd_volumes(box, barostat, steps, args.anymd)
            report(f"anymd {barostat}", box, volumes)
        if args.gmx:
            report("GROMACS c-rescale", box, gromacs_volumes(box, steps, args.gmx))


if __name__ == "__main__":
    main()
