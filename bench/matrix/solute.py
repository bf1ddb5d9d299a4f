"""Systems for implicit solvent: copies of the first molecule of an Amber topology, without water or box."""

import itertools
import math
import re
from pathlib import Path

from .structure import Structure

GAP = 3  # A between the bounding boxes of two copies
# Radius in A and scale, by atomic number, as GBIS has them.
BORN = {1: (1.2, 0.85), 6: (1.7, 0.72), 7: (1.55, 0.79), 8: (1.5, 0.85), 16: (1.8, 0.96)}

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
    for column, name in enumerate(("RADII", "SCREEN")):
        top.fields[name] = [f"{BORN[element][column]:16.8E}" for element in top.integers("ATOMIC_NUMBER")]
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


def extract_solute(prmtop: Path, solvated: Structure, copies: tuple[int, int, int]) -> Structure:
    """Rewrite the topology, and return the coordinates that go with it."""
    top = Prmtop(prmtop.read_text())
    atoms = tile_topology(top, math.prod(copies))
    prmtop.write_text(top.text())
    molecule = solvated.positions[:atoms]
    pitch = [max(axis) - min(axis) + GAP for axis in zip(*molecule, strict=True)]
    positions = [
        tuple(position[d] + place[d] * pitch[d] for d in range(3))
        for place in itertools.product(*map(range, copies))
        for position in molecule
    ]
    return Structure(solvated.names[:atoms] * math.prod(copies), positions, [])
