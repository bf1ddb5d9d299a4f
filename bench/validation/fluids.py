"""Small fluids of one kind of molecule, as GROMACS and Amber files.

Lengths are in A and energies in kcal/mol.
"""

import itertools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

KJ_PER_KCAL = 4.184
AMBER_CHARGE = 18.2223


@dataclass(frozen=True)
class Atom:
    name: str
    mass: float
    charge: float
    position: tuple[float, float, float]


@dataclass(frozen=True)
class Fluid:
    """No two atoms of a molecule interact. Hydrogens have no Lennard-Jones term."""

    title: str
    name: str
    atoms: tuple[Atom, ...]
    sigma: float
    epsilon: float
    side: int  # molecules along an edge
    edge: float
    cutoff: float
    timestep: float  # fs
    rigid: tuple[tuple[int, int], ...] = ()
    gromacs_terms: str = ""

    @property
    def molecules(self) -> int:
        return self.side * self.side * self.side

    @property
    def charged(self) -> bool:
        return any(atom.charge for atom in self.atoms)


# Its temperature is 1.2 and its density 0.8 in reduced units, at 300 K.
LENNARD_JONES = Fluid(
    "Lennard-Jones", "LJ", (Atom("C", 40, 0, (0, 0, 0)),), 3, 0.5, 4, 13, 5.25, 5
)
# TIP3P.
WATER = Fluid(
    "water",
    "WAT",
    (
        Atom("O", 15.9994, -0.834, (0, 0, 0)),
        Atom("H1", 1.008, 0.417, (0.75695, 0.58588, 0)),
        Atom("H2", 1.008, 0.417, (-0.75695, 0.58588, 0)),
    ),
    3.15061,
    0.1521,
    side=5,
    edge=15.6,
    cutoff=7,
    timestep=2,
    rigid=((0, 1), (0, 2), (1, 2)),
    gromacs_terms="[ settles ]\n1 1 0.09572 0.15139\n[ exclusions ]\n1 2 3\n2 3\n",
)
# Like butane, with coupled constraints. It is written for GROMACS only.
CHAINS = Fluid(
    "chains",
    "CHN",
    tuple(Atom(f"C{i + 1}", 14, 0, (1.25 * i, 0.9 * (i % 2), 0)) for i in range(4)),
    3.5,
    0.17,
    side=4,
    edge=20,
    cutoff=7.5,
    timestep=4,
    rigid=((0, 1), (1, 2), (2, 3)),
    gromacs_terms="[ constraints ]\n1 2 1 0.154\n2 3 1 0.154\n3 4 1 0.154\n"
    "[ angles ]\n1 2 3 1 109 200\n2 3 4 1 109 200\n",
)


@dataclass
class Start:
    positions: list[list[float]]
    edge: float


def lattice(fluid: Fluid) -> Start:
    """Molecules on a cubic lattice, each mirrored at random."""
    stream = random.Random(1)
    center = [
        sum(atom.position[d] for atom in fluid.atoms) / len(fluid.atoms)
        for d in range(3)
    ]
    positions = []
    for cell in itertools.product(range(fluid.side), repeat=3):
        signs = [stream.choice((-1, 1)) for _ in range(3)]
        for atom in fluid.atoms:
            positions.append(
                [
                    (cell[d] + 0.5) * fluid.edge / fluid.side
                    + signs[d] * (atom.position[d] - center[d])
                    for d in range(3)
                ]
            )
    return Start(positions, fluid.edge)


def read_gro(text: str) -> Start:
    lines = text.splitlines()
    positions = [
        [10 * float(line[at : at + 8]) for at in (20, 28, 36)] for line in lines[2:-1]
    ]
    return Start(positions, 10 * float(lines[-1].split()[0]))


def gro(fluid: Fluid, start: Start) -> str:
    size = len(fluid.atoms)
    lines = [fluid.name, str(len(start.positions))]
    for i, position in enumerate(start.positions):
        lines.append(
            f"{i // size + 1:5}{fluid.name:5}{fluid.atoms[i % size].name:>5}{i + 1:5}"
            + "".join(f"{x / 10:8.3f}" for x in position)
        )
    return "\n".join([*lines, f" {start.edge / 10:.5f}" * 3, ""])


def top(fluid: Fluid) -> str:
    atoms = "".join(
        f"{i + 1} {'H' if atom.name[0] == 'H' else 'X'} 1 {fluid.name} {atom.name} 1"
        f" {atom.charge} {atom.mass}\n"
        for i, atom in enumerate(fluid.atoms)
    )
    return (
        "[ defaults ]\n1 2\n[ atomtypes ]\nH 1 0 A 0 0\n"
        f"X 1 0 A {fluid.sigma / 10} {fluid.epsilon * KJ_PER_KCAL}\n"
        f"[ moleculetype ]\n{fluid.name} 3\n[ atoms ]\n{atoms}{fluid.gromacs_terms}"
        f"[ system ]\n{fluid.name}\n[ molecules ]\n{fluid.name} {fluid.molecules}\n"
    )


def columns(values: Sequence[object], count: int, form: str) -> str:
    rows = (values[at : at + count] for at in range(0, max(len(values), 1), count))
    return "".join("".join(format(v, form) for v in row) + "\n" for row in rows)


def rst7(fluid: Fluid, start: Start) -> str:
    numbers = [x for position in start.positions for x in position]
    return (
        f"{fluid.name}\n{len(start.positions):6}\n"
        + columns(numbers, 6, "12.7f")
        + columns([start.edge] * 3 + [90] * 3, 6, "12.7f")
    )


def prmtop(fluid: Fluid) -> str:
    size, copies = len(fluid.atoms), fluid.molecules
    atoms = fluid.atoms * copies
    firsts = range(0, len(atoms), size)
    excluded = [
        list(range(i + 2, i - i % size + size + 1)) or [0] for i in range(len(atoms))
    ]
    bonds = [
        word
        for first in firsts
        for kind, (a, b) in enumerate(fluid.rigid)
        for word in (3 * (first + a), 3 * (first + b), kind + 1)
    ]
    pointers = [0] * 31
    pointers[:3] = len(atoms), 2, len(bonds) // 3
    pointers[10:12] = sum(map(len, excluded)), copies
    pointers[15], pointers[27] = len(fluid.rigid), 1  # kinds of bond; a box
    names = {
        "ATOM_NAME": [atom.name for atom in atoms],
        "AMBER_ATOM_TYPE": [atom.name[0] for atom in atoms],
        "RESIDUE_LABEL": [fluid.name] * copies,
    }
    integers: dict[str, list[int]] = {
        "POINTERS": pointers,
        "ATOM_TYPE_INDEX": [1 + (atom.name[0] == "H") for atom in atoms],
        "NONBONDED_PARM_INDEX": [1, 2, 2, 3],
        "RESIDUE_POINTER": [first + 1 for first in firsts],
        "ATOMS_PER_MOLECULE": [size] * copies,
        "NUMBER_EXCLUDED_ATOMS": [len(partners) for partners in excluded],
        "EXCLUDED_ATOMS_LIST": [atom for partners in excluded for atom in partners],
        "BONDS_INC_HYDROGEN": bonds,
    }
    reals: dict[str, list[float]] = {
        "CHARGE": [atom.charge * AMBER_CHARGE for atom in atoms],
        "MASS": [atom.mass for atom in atoms],
        "LENNARD_JONES_ACOEF": [4 * fluid.epsilon * fluid.sigma**12, 0, 0],
        "LENNARD_JONES_BCOEF": [4 * fluid.epsilon * fluid.sigma**6, 0, 0],
        "BOND_FORCE_CONSTANT": [553] * len(fluid.rigid),
        "BOND_EQUIL_VALUE": [
            math.dist(atoms[a].position, atoms[b].position) for a, b in fluid.rigid
        ],
    }
    text = "%VERSION\n"
    for flag, words in names.items():
        text += f"%FLAG {flag}\n%FORMAT(20a4)\n" + columns(words, 20, "4")
    for flag, counts in integers.items():
        text += f"%FLAG {flag}\n%FORMAT(10I8)\n" + columns(counts, 10, "8")
    for flag, values in reals.items():
        text += f"%FLAG {flag}\n%FORMAT(5E16.8)\n" + columns(values, 5, "16.8E")
    return text
