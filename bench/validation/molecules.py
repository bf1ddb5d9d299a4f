"""Molecules in a rectangular box, as GROMACS and Amber files.

Lengths are in A and energies in kcal/mol.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

KJ_PER_KCAL = 4.184
AMBER_CHARGE = 18.2223


@dataclass(frozen=True)
class Atom:
    name: str
    mass: float
    charge: float = 0
    sigma: float = 0
    epsilon: float = 0
    position: tuple[float, float, float] = (0, 0, 0)


@dataclass(frozen=True)
class Molecule:
    """No two of its atoms interact."""

    name: str
    atoms: tuple[Atom, ...]
    rigid: tuple[tuple[int, int], ...] = ()
    gromacs_terms: str = ""


@dataclass
class Start:
    positions: list[list[float]]
    edges: list[float]


def read_gro(text: str) -> Start:
    lines = text.splitlines()
    positions = [
        [10 * float(line[at : at + 8]) for at in (20, 28, 36)] for line in lines[2:-1]
    ]
    return Start(positions, [10 * float(word) for word in lines[-1].split()])


def gro(molecules: Sequence[Molecule], start: Start) -> str:
    labels = [
        f"{number:5}{molecule.name:5}{atom.name:>5}"
        for number, molecule in enumerate(molecules, 1)
        for atom in molecule.atoms
    ]
    lines = [
        f"{label}{number:5}" + "".join(f"{x / 10:8.3f}" for x in position)
        for number, (label, position) in enumerate(zip(labels, start.positions), 1)
    ]
    box = "".join(f" {edge / 10:.5f}" for edge in start.edges)
    return "\n".join([molecules[0].name, str(len(lines)), *lines, box, ""])


def atom_types(molecules: Sequence[Molecule]) -> list[tuple[float, float]]:
    """Each different pair of sigma and epsilon."""
    return list(dict.fromkeys((a.sigma, a.epsilon) for m in molecules for a in m.atoms))


def top(molecules: Sequence[Molecule]) -> str:
    types = atom_types(molecules)
    text = "[ defaults ]\n1 2\n[ atomtypes ]\n"
    for i, (sigma, epsilon) in enumerate(types):
        text += f"T{i} 1 0 A {sigma / 10:.9g} {epsilon * KJ_PER_KCAL:.9g}\n"
    for molecule in dict.fromkeys(molecules):
        text += f"[ moleculetype ]\n{molecule.name} 3\n[ atoms ]\n"
        for number, atom in enumerate(molecule.atoms, 1):
            text += f"{number} T{types.index((atom.sigma, atom.epsilon))} 1 "
            text += f"{molecule.name} {atom.name} 1 {atom.charge} {atom.mass}\n"
        text += molecule.gromacs_terms
    text += f"[ system ]\n{molecules[0].name}\n[ molecules ]\n"
    for molecule, copies in itertools.groupby(molecules):
        text += f"{molecule.name} {len(list(copies))}\n"
    return text


def gromacs_system(molecules: Sequence[Molecule], start: Start) -> dict[str, str]:
    return {"topol.top": top(molecules), "conf.gro": gro(molecules, start)}


def columns(values: Sequence[object], count: int, form: str) -> str:
    rows = (values[at : at + count] for at in range(0, max(len(values), 1), count))
    return "".join("".join(format(v, form) for v in row) + "\n" for row in rows)


def rst7(start: Start) -> str:
    numbers = [x for position in start.positions for x in position]
    return (
        f"start\n{len(start.positions):6}\n"
        + columns(numbers, 6, "12.7f")
        + columns([*start.edges, 90, 90, 90], 6, "12.7f")
    )


def lennard_jones(types: list[tuple[float, float]], power: int) -> list[float]:
    """The coefficient of one power of the distance, for each pair of types."""
    return [
        4 * math.sqrt(epsilon * other_epsilon) * ((sigma + other_sigma) / 2) ** power
        for i, (sigma, epsilon) in enumerate(types)
        for other_sigma, other_epsilon in types[: i + 1]
    ]


# Sections that sander needs even if they are empty.
EMPTY_INTEGERS = (
    "BONDS_WITHOUT_HYDROGEN",
    *("ANGLES_INC_HYDROGEN", "ANGLES_WITHOUT_HYDROGEN"),
    *("DIHEDRALS_INC_HYDROGEN", "DIHEDRALS_WITHOUT_HYDROGEN"),
)
EMPTY_REALS = (
    *("ANGLE_FORCE_CONSTANT", "ANGLE_EQUIL_VALUE", "SOLTY"),
    *("DIHEDRAL_FORCE_CONSTANT", "DIHEDRAL_PERIODICITY", "DIHEDRAL_PHASE"),
    *("HBOND_ACOEF", "HBOND_BCOEF", "HBCUT"),
)


def prmtop(molecules: Sequence[Molecule], start: Start) -> str:
    atoms = [atom for molecule in molecules for atom in molecule.atoms]
    sizes = [len(molecule.atoms) for molecule in molecules]
    firsts = [0, *itertools.accumulate(sizes[:-1])]
    types = atom_types(molecules)
    excluded = [
        list(range(i + 2, first + size + 1)) or [0]
        for first, size in zip(firsts, sizes)
        for i in range(first, first + size)
    ]
    bonds = {
        (first + a, first + b): math.dist(m.atoms[a].position, m.atoms[b].position)
        for first, m in zip(firsts, molecules)
        for a, b in m.rigid
    }
    lengths = list(dict.fromkeys(bonds.values()))
    pointers = [0] * 31
    pointers[:3] = len(atoms), len(types), len(bonds)
    pointers[10:12] = sum(map(len, excluded)), len(molecules)
    pointers[15] = len(lengths)
    pointers[27:29] = 1, max(sizes)  # a box; the largest residue
    names = {
        "TITLE": [molecules[0].name],
        "ATOM_NAME": [atom.name for atom in atoms],
        "AMBER_ATOM_TYPE": [atom.name[0] for atom in atoms],
        "RESIDUE_LABEL": [molecule.name for molecule in molecules],
        "TREE_CHAIN_CLASSIFICATION": ["BLA"] * len(atoms),
    }
    integers: dict[str, list[int]] = {
        "POINTERS": pointers,
        "ATOM_TYPE_INDEX": [1 + types.index((a.sigma, a.epsilon)) for a in atoms],
        "NONBONDED_PARM_INDEX": [
            math.comb(max(pair) + 1, 2) + min(pair) + 1
            for pair in itertools.product(range(len(types)), repeat=2)
        ],
        "RESIDUE_POINTER": [first + 1 for first in firsts],
        "SOLVENT_POINTERS": [len(molecules), len(molecules), len(molecules) + 1],
        "ATOMS_PER_MOLECULE": sizes,
        "NUMBER_EXCLUDED_ATOMS": [len(partners) for partners in excluded],
        "EXCLUDED_ATOMS_LIST": [atom for partners in excluded for atom in partners],
        "BONDS_INC_HYDROGEN": [
            word
            for (a, b), length in bonds.items()
            for word in (3 * a, 3 * b, 1 + lengths.index(length))
        ],
        "JOIN_ARRAY": [0] * len(atoms),
        "IROTAT": [0] * len(atoms),
        **{flag: [] for flag in EMPTY_INTEGERS},
    }
    reals: dict[str, list[float]] = {
        "CHARGE": [atom.charge * AMBER_CHARGE for atom in atoms],
        "MASS": [atom.mass for atom in atoms],
        "LENNARD_JONES_ACOEF": lennard_jones(types, 12),
        "LENNARD_JONES_BCOEF": lennard_jones(types, 6),
        "BOND_FORCE_CONSTANT": [553] * len(lengths),
        "BOND_EQUIL_VALUE": lengths,
        "BOX_DIMENSIONS": [90, *start.edges],
        **{flag: [] for flag in EMPTY_REALS},
    }
    text = "%VERSION  VERSION_STAMP = V0001.000\n"
    for flag, words in names.items():
        text += f"%FLAG {flag}\n%FORMAT(20a4)\n" + columns(words, 20, "4")
    for flag, counts in integers.items():
        text += f"%FLAG {flag}\n%FORMAT(10I8)\n" + columns(counts, 10, "8")
    for flag, values in reals.items():
        text += f"%FLAG {flag}\n%FORMAT(5E16.8)\n" + columns(values, 5, "16.8E")
    return text


def amber_system(molecules: Sequence[Molecule], start: Start) -> dict[str, str]:
    return {"prmtop": prmtop(molecules, start), "inpcrd": rst7(start)}
