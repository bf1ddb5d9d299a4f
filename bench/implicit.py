#!/usr/bin/env python3
"""Time generalized Born dynamics on DHFR without its water: one copy (2,489 atoms) and ten (24,890).

Each is run over all pairs and with a 20 A cutoff, with 2 fs Langevin steps and rigid bonds to hydrogen.
OpenMM is timed on the same model (OBC II, no salt, no surface term) if Python can import it.
"""

import argparse
import importlib
import importlib.util
import json
import lzma
import math
import re
import subprocess
import tempfile
import time
from pathlib import Path

DHFR = Path(__file__).resolve().parent / "systems" / "dhfr"
ALL_PAIRS = 999
# Radius in A and scale, by element, as GBIS has them.
BORN = {"H": (1.2, 0.85), "C": (1.7, 0.72), "N": (1.55, 0.79), "O": (1.5, 0.85), "S": (1.8, 0.96)}

PER_ATOM = [
    "ATOM_NAME",
    "CHARGE",
    "ATOMIC_NUMBER",
    "MASS",
    "ATOM_TYPE_INDEX",
    "NUMBER_EXCLUDED_ATOMS",
    "AMBER_ATOM_TYPE",
    "TREE_CHAIN_CLASSIFICATION",
    "JOIN_ARRAY",
    "IROTAT",
    "RADII",
    "SCREEN",
]
# A term's atoms, and the places of its count among the pointers.
TERMS = {
    "BONDS_INC_HYDROGEN": (2, [2]),
    "BONDS_WITHOUT_HYDROGEN": (2, [3, 12]),
    "ANGLES_INC_HYDROGEN": (3, [4]),
    "ANGLES_WITHOUT_HYDROGEN": (3, [5, 13]),
    "DIHEDRALS_INC_HYDROGEN": (4, [6]),
    "DIHEDRALS_WITHOUT_HYDROGEN": (4, [7, 14]),
}
ATOM_COUNT, EXCLUSION_COUNT, RESIDUE_COUNT, HAS_BOX = 0, 10, 11, 27

SCRIPT = """amber on; parmfile system.prmtop; ambercoor system.rst7; temperature 300; seed 1
exclude scaled1-4; 1-4scaling 0.833333333; switching off; cutoff {cutoff}
GBIS on; alphaCutoff {cutoff}; ionConcentration 0
timestep 2; rigidBonds all; langevin on; langevinTemp 300; langevinDamping 1
outputName out; outputEnergies 1000
run {steps}
"""


class Prmtop:
    """The sections of a topology, as the text of their fields."""

    def __init__(self, text: str) -> None:
        self.layout: dict[str, tuple[str, int, int]] = {}
        self.fields: dict[str, list[str]] = {}
        for section in text.split("%FLAG ")[1:]:
            name, form, *lines = section.splitlines()
            per_line, width = map(int, re.findall(r"\d+", form)[:2])
            self.layout[name.strip()] = (form, per_line, width)
            self.fields[name.strip()] = [line[i : i + width] for line in lines for i in range(0, len(line), width)]

    def integers(self, name: str) -> list[int]:
        return [int(field) for field in self.fields[name] if field.strip()]

    def set_integers(self, name: str, values: list[int]) -> None:
        self.fields[name] = [f"{value:8d}" for value in values]

    def text(self) -> str:
        lines = ["%VERSION  VERSION_STAMP = V0001.000"]
        for name, fields in self.fields.items():
            form, per_line, width = self.layout[name]
            rows = [fields[i : i + per_line] for i in range(0, len(fields), per_line)] or [[]]
            lines += [f"%FLAG {name}", form, *("".join(field.ljust(width) for field in row) for row in rows)]
        return "\n".join(lines) + "\n"


def tile_topology(top: Prmtop, copies: int) -> int:
    """Keep the first molecule, in so many copies and without a box. Return its number of atoms."""
    atoms, pointers = top.integers("ATOMS_PER_MOLECULE")[0], top.integers("POINTERS")
    shifts = [copy * atoms for copy in range(copies)]
    excluded = top.integers("EXCLUDED_ATOMS_LIST")[: sum(top.integers("NUMBER_EXCLUDED_ATOMS")[:atoms])]
    top.set_integers("EXCLUDED_ATOMS_LIST", [atom and atom + shift for shift in shifts for atom in excluded])
    starts = [atom for atom in top.integers("RESIDUE_POINTER") if atom <= atoms]
    top.set_integers("RESIDUE_POINTER", [atom + shift for shift in shifts for atom in starts])
    top.fields["RESIDUE_LABEL"] = top.fields["RESIDUE_LABEL"][: len(starts)] * copies
    for name in PER_ATOM:
        top.fields[name] = top.fields[name][:atoms] * copies
    for name, (size, places) in TERMS.items():
        values = top.integers(name)
        terms = [values[i : i + size + 1] for i in range(0, len(values), size + 1) if values[i] < 3 * atoms]
        tiled = []
        for shift in shifts:
            for *members, kind in terms:
                tiled += [index - 3 * shift if index < 0 else index + 3 * shift for index in members] + [kind]
        top.set_integers(name, tiled)
        for place in places:
            pointers[place] = copies * len(terms)
    for name in ("SOLVENT_POINTERS", "ATOMS_PER_MOLECULE", "BOX_DIMENSIONS"):
        del top.fields[name]
    pointers[ATOM_COUNT], pointers[HAS_BOX] = copies * atoms, 0
    pointers[EXCLUSION_COUNT], pointers[RESIDUE_COUNT] = copies * len(excluded), copies * len(starts)
    top.set_integers("POINTERS", pointers)
    return atoms


def tile_positions(rst7: str, atoms: int, copies: int) -> str:
    """Stack the copies with 3 A between their bounding boxes."""
    lines = rst7.splitlines()[2 : 2 + (atoms + 1) // 2]
    x = [float(line[i : i + 12]) for line in lines for i in range(0, len(line), 12)][: 3 * atoms]
    pitch = [max(x[d::3]) - min(x[d::3]) + 3 for d in range(3)]
    side = math.floor(copies ** (1 / 3))
    places = [(copy % side, copy // side % side, copy // side**2) for copy in range(copies)]
    fields = [f"{value + place[i % 3] * pitch[i % 3]:12.7f}" for place in places for i, value in enumerate(x)]
    rows = ["".join(fields[i : i + 6]) for i in range(0, len(fields), 6)]
    return "\n".join(["without water", f"{copies * atoms:6d}", *rows]) + "\n"


def write_solute(prmtop: str, rst7: str, copies: int, folder: Path) -> int:
    top = Prmtop(prmtop)
    atoms = tile_topology(top, copies)
    (folder / "system.prmtop").write_text(top.text())
    (folder / "system.rst7").write_text(tile_positions(rst7, atoms, copies))
    return copies * atoms


def time_anymd(command: list[str], folder: Path, cutoff: int, steps: int) -> tuple[float, float]:
    """Return the starting potential energy in kcal/mol, and microseconds a step."""
    script, result = folder / "run.namd", folder / "result.json"
    script.write_text(SCRIPT.format(cutoff=cutoff, steps=steps))
    figures = []
    for option, key in (("--single-point", "potential"), ("--report", "us_per_step")):
        words = [command[0], "namd", str(script), option, str(result), *command[1:]]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        report = json.loads(result.read_text())
        figures.append(float(report[key]))
    return figures[0], figures[1]


def time_openmm(platform: str, folder: Path, cutoff: int, steps: int) -> tuple[float, float]:
    openmm, app = importlib.import_module("openmm"), importlib.import_module("openmm.app")
    prmtop = app.AmberPrmtopFile(str(folder / "system.prmtop"))
    method = app.NoCutoff if cutoff == ALL_PAIRS else app.CutoffNonPeriodic
    system = prmtop.createSystem(method, cutoff / 10, app.HBonds, removeCMMotion=False)
    pairs = next(force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
    pairs.setReactionFieldDielectric(1)
    solvent = openmm.GBSAOBCForce()
    solvent.setNonbondedMethod(pairs.getNonbondedMethod())
    solvent.setCutoffDistance(pairs.getCutoffDistance())
    solvent.setSolventDielectric(78.5)
    solvent.setSurfaceAreaEnergy(0)
    for atom in prmtop.topology.atoms():
        radius, scale = BORN[atom.element.symbol]
        solvent.addParticle(pairs.getParticleParameters(atom.index)[0], radius / 10, scale)
    system.addForce(solvent)
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(app.AmberInpcrdFile(str(folder / "system.rst7")).positions)
    context.applyConstraints(1e-6)
    context.setVelocitiesToTemperature(300)
    energy = context.getState(energy=True).getPotentialEnergy().value_in_unit(openmm.unit.kilocalorie_per_mole)
    for count in (steps // 10, steps):
        began = time.perf_counter()
        integrator.step(count)
        context.getState(energy=True)
    return energy, (time.perf_counter() - began) / steps * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--steps", type=int, default=10000, help="for one copy; more copies take fewer")
    parser.add_argument("--platform", default="CUDA", help="OpenMM's; it runs in single precision")
    parser.add_argument("anymd", nargs=argparse.REMAINDER, help="the program, and options for it")
    args = parser.parse_args()
    if not args.anymd:
        parser.error("name the anymd program")
    prmtop, rst7 = (lzma.decompress((DHFR / f"system.{kind}.xz").read_bytes()).decode() for kind in ("prmtop", "rst7"))
    print(f"{'atoms':>6} {'cutoff':>6} {'program':8} {'kcal/mol':>12} {'us/step':>10}")
    with tempfile.TemporaryDirectory() as name:
        for copies in args.copies:
            atoms, steps = write_solute(prmtop, rst7, copies, Path(name)), max(1, args.steps // copies)
            for cutoff in (ALL_PAIRS, 20):
                rows = {"anymd": time_anymd(args.anymd, Path(name), cutoff, steps)}
                if importlib.util.find_spec("openmm"):
                    rows["OpenMM"] = time_openmm(args.platform, Path(name), cutoff, steps)
                for program, (energy, microseconds) in rows.items():
                    print(f"{atoms:6} {cutoff:6} {program:8} {energy:12.2f} {microseconds:10.1f}", flush=True)


if __name__ == "__main__":
    main()
