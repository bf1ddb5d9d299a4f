"""Small fluids of one kind of molecule. Lengths are in A and energies in kcal/mol."""

import itertools
import random
from dataclasses import dataclass

from molecules import Atom, Molecule, Start


@dataclass(frozen=True)
class Fluid:
    title: str
    molecule: Molecule
    side: int  # molecules along an edge
    edge: float
    cutoff: float
    timestep: float  # fs

    @property
    def molecules(self) -> tuple[Molecule, ...]:
        return (self.molecule,) * (self.side * self.side * self.side)

    @property
    def charged(self) -> bool:
        return any(atom.charge for atom in self.molecule.atoms)


# Its temperature is 1.2 and its density 0.8 in reduced units, at 300 K.
LENNARD_JONES = Fluid(
    "Lennard-Jones", Molecule("LJ", (Atom("C", 40, 0, 3, 0.5),)), 4, 13, 5.25, 5
)
TIP3P = Molecule(
    "WAT",
    (
        Atom("O", 15.9994, -0.834, 3.15061, 0.1521),
        Atom("H1", 1.008, 0.417, position=(0.75695, 0.58588, 0)),
        Atom("H2", 1.008, 0.417, position=(-0.75695, 0.58588, 0)),
    ),
    rigid=((0, 1), (0, 2), (1, 2)),
    gromacs_terms="[ settles ]\n1 1 0.09572 0.15139\n[ exclusions ]\n1 2 3\n2 3\n",
)
WATER = Fluid("water", TIP3P, side=5, edge=15.6, cutoff=7, timestep=2)
# Like butane, with coupled constraints. It is written for GROMACS only.
CHAIN = Molecule(
    "CHN",
    tuple(
        Atom(f"C{i + 1}", 14, 0, 3.5, 0.17, (1.25 * i, 0.9 * (i % 2), 0))
        for i in range(4)
    ),
    gromacs_terms="[ constraints ]\n1 2 1 0.154\n2 3 1 0.154\n3 4 1 0.154\n"
    "[ angles ]\n1 2 3 1 109 200\n2 3 4 1 109 200\n",
)
CHAINS = Fluid("chains", CHAIN, side=4, edge=20, cutoff=7.5, timestep=4)


def lattice(fluid: Fluid) -> Start:
    """Molecules on a cubic lattice, each mirrored at random."""
    stream, atoms = random.Random(1), fluid.molecule.atoms
    center = [sum(atom.position[d] for atom in atoms) / len(atoms) for d in range(3)]
    positions = []
    for cell in itertools.product(range(fluid.side), repeat=3):
        signs = [stream.choice((-1, 1)) for _ in range(3)]
        for atom in atoms:
            positions.append(
                [
                    (cell[d] + 0.5) * fluid.edge / fluid.side
                    + signs[d] * (atom.position[d] - center[d])
                    for d in range(3)
                ]
            )
    return Start(positions, [fluid.edge] * 3)
