"""The systems on which anymd is compared with GROMACS and sander.

Each starts on a lattice, so that no program has a hand in the input.
Lengths are in A, energies in kcal/mol and times in ps.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import fluids
from molecules import Atom, Molecule, Start

FACE_CENTRES = (0, 0, 0), (0, 0.5, 0.5), (0.5, 0, 0.5), (0.5, 0.5, 0)


@dataclass(frozen=True)
class Material:
    name: str
    molecules: tuple[Molecule, ...]
    start: Start
    temperature: float
    pressure: float  # bar
    compressibility: float  # 1/bar, roughly the true one
    cutoff: float
    skin: float  # of the peers' pair lists
    timestep: float
    steps: int  # of one run
    interval: int  # steps between samples
    relaxation: float  # the thermostats' time constant
    period: float = 5  # tau-p of barostats with a mass
    grid: int = 0  # mesh points along an edge, if there are charges
    order: int = 6  # of the mesh: high, or the peer's own error would show
    field: float = 0  # V/nm, along z
    stays_solid: bool = False

    @property
    def first_temperature(self) -> float:
        """A perfect lattice takes up half of the kinetic energy."""
        return self.temperature * (2 if self.stays_solid else 1)

    @property
    def samples(self) -> int:
        return self.steps // self.interval


def single(atom: Atom) -> Molecule:
    return Molecule(atom.name, (atom,))


def face_centred(
    species: Sequence[Molecule], cells: Sequence[int], spacing: float, gap: float = 0
) -> tuple[tuple[Molecule, ...], Start]:
    """A second species lies half a cell along x from the first. The gap is along z.

    No atom lies on a face of the box, where it can crash sander.
    """
    positions = [
        [spacing * (cell[d] + site[d] + (d == 0) * kind / 2 + 0.25) for d in range(3)]
        for kind in range(len(species))
        for cell in itertools.product(*map(range, cells))
        for site in FACE_CENTRES
    ]
    x, y, z = (spacing * count for count in cells)
    copies = len(positions) // len(species)
    molecules = tuple(molecule for molecule in species for _ in range(copies))
    return molecules, Start(positions, [x, y, z + gap])


GOLD = single(Atom("AU", 196.97, 0, 2.629, 5.29))
ARGON = single(Atom("AR", 39.948, 0, 3.405, 0.238))
# Joung and Cheatham (2008).
IONS = (
    single(Atom("NA", 22.99, 1, 2.16, 0.3526)),
    single(Atom("CL", 35.45, -1, 4.83, 0.0128)),
)

# A hundred times as stiff as water. The cutoff lies between two shells of neighbours.
SOLID = Material(
    "gold",
    *face_centred([GOLD], (3, 3, 3), 4.11),
    temperature=300,
    pressure=1,
    compressibility=5e-7,
    cutoff=5.4,
    skin=0.5,
    timestep=0.008,
    steps=6000,
    interval=5,
    relaxation=0.4,
    stays_solid=True,
)
CRYSTAL = Material(
    "rock salt",
    *face_centred(IONS, (3, 3, 3), 5.78),
    temperature=300,
    pressure=1,
    compressibility=4e-6,
    cutoff=7.6,
    skin=0.6,
    timestep=0.008,
    steps=2500,
    interval=5,
    relaxation=0.4,
    grid=20,
    stays_solid=True,
)
# With the usual cutoff and mesh, which leave anymd room to choose a plan of its own.
LARGE_CRYSTAL = Material(
    "large rock salt",
    *face_centred(IONS, (5, 5, 5), 5.64),
    temperature=300,
    pressure=1,
    compressibility=4e-6,
    cutoff=10,
    skin=0.6,
    timestep=0.008,
    steps=500,
    interval=5,
    relaxation=0.1,
    grid=24,
    order=4,
    stays_solid=True,
)
# It starts at half its target pressure.
GAS = Material(
    "argon gas",
    *face_centred([ARGON], (2, 2, 2), 32),
    temperature=300,
    pressure=10,
    compressibility=0.1,
    cutoff=8,
    skin=4,
    timestep=0.02,
    steps=20000,
    interval=20,
    relaxation=2,
    period=2,
)
# The lattice is loose enough to melt at once.
FILM = Material(
    "argon film",
    *face_centred([ARGON], (3, 3, 3), 5.9, gap=18),
    temperature=85,
    pressure=1,
    compressibility=2e-4,
    cutoff=7,
    skin=0.8,
    timestep=0.02,
    steps=8000,
    interval=10,
    relaxation=1,
)
# The current heats it. sander has no electric field.
MELT = Material(
    "driven melt",
    *face_centred(IONS, (2, 2, 2), 7.2),
    temperature=1500,
    pressure=1,
    compressibility=4e-5,
    cutoff=6,
    skin=0.8,
    timestep=0.005,
    steps=6000,
    interval=10,
    relaxation=0.5,
    grid=20,
    field=1,
)
SMALL_WATER = replace(fluids.WATER, side=4, edge=12.6)
# For molecules and constraints. The long step brings out how a method is discretised.
WATER = Material(
    "water",
    SMALL_WATER.molecules,
    fluids.lattice(SMALL_WATER),
    temperature=300,
    pressure=1,
    compressibility=5e-5,
    cutoff=5.2,
    skin=0.5,
    timestep=0.004,
    steps=4000,
    interval=5,
    relaxation=0.16,
    period=1.5,
    grid=16,
    order=4,
)
# At the usual step those effects are about 1%, which only a strong bath resolves.
DAMPED_WATER = replace(WATER, name="damped water", timestep=0.002, relaxation=0.02)
