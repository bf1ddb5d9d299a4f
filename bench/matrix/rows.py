"""The rows of the matrix. Each is one job, described without any engine's words."""

from dataclasses import dataclass, replace
from typing import Literal

TEMPERATURE = 300  # K
ENERGY_INTERVAL, FRAME_INTERVAL = 1000, 500  # steps
SWITCH_WIDTH = 2  # A
RESTRAINT = 1.0  # kcal/mol/A^2 on the heavy atoms of the first molecule, without a factor of one half
KJ_PER_KCAL = 4.184
ALL_PAIRS = 999  # A
DRUDE_TEMPERATURE, DRUDE_FRICTION, DRUDE_WALL = 1, 20, 0.2  # K, 1/ps, A

HAVE_SITES = {"villin-opc", "beads"}


@dataclass(frozen=True)
class Job:
    system: str  # a folder of bench/systems
    dialect: Literal["namd", "amber", "gromacs"]
    steps: int  # about half a second of anymd on a large GPU
    copies: tuple[int, int, int] = (1, 1, 1)
    task: Literal["dynamics", "minimise", "start"] = "dynamics"
    cutoff: int = 9  # A
    lj: Literal["cut", "shifted", "force-switch"] = "cut"
    timestep: int = 2  # fs; at 4, hydrogens are three times as heavy
    thermostat: Literal["none", "rescale", "langevin"] = "rescale"
    barostat: Literal["none", "isotropic", "semiisotropic"] = "none"
    dispersion_mesh: bool = False
    coarse: bool = False  # beads, under a reaction field
    all_bonds: bool = False  # rigid, and not only those to hydrogen
    restrained: bool = False
    frames: bool = False
    implicit: bool = False  # the first molecule alone, in generalized Born solvent
    surface: bool = False  # with the LCPO term
    drude: bool = False
    double: bool = False

    def describe(self) -> str:
        reach = "all pairs" if self.cutoff == ALL_PAIRS else f"{self.cutoff} Å"
        thermostat = {"none": "NVE", "rescale": "rescaling", "langevin": "Langevin"}[self.thermostat]
        dynamics = self.task == "dynamics"
        parts = {
            "minimisation": self.task == "minimise",
            "from the files to the first step": self.task == "start",
            "GB": self.implicit,
            "beads, reaction field": self.coarse,
            "LJ-PME": self.dispersion_mesh,
            "surface": self.surface,
            "Drude": self.drude,
            f"{reach} switched" if self.lj == "force-switch" else reach: True,
            f"{self.timestep} fs": dynamics,
            thermostat: dynamics,
            "NPT": self.barostat != "none",
            "all bonds rigid": self.all_bonds,
            "restraints": self.restrained,
            "frames": self.frames,
            "double precision": self.double,
        }
        return ", ".join(part for part, present in parts.items() if present)


def charmm(system: str, dialect: Literal["namd", "gromacs"], steps: int) -> Job:
    return Job(system, dialect, steps, cutoff=12, lj="force-switch")


ROWS = {
    "dhfr": Job("dhfr", "gromacs", 12000, lj="shifted"),
    "apoa1": Job("apoa1", "gromacs", 5200, lj="shifted"),
    "apoa1-npt12": replace(charmm("apoa1", "gromacs", 3200), barostat="semiisotropic"),
    "apoa1x12": Job("apoa1", "gromacs", 800, (2, 2, 3), lj="shifted"),
    "dhfr-rigid": Job("dhfr", "gromacs", 9000, lj="shifted", all_bonds=True),
    "dhfr-ljpme": Job("dhfr", "gromacs", 8000, lj="shifted", dispersion_mesh=True),
    "water": Job("water", "gromacs", 16000),
    "trpcage": Job("trpcage", "amber", 12000, thermostat="langevin", barostat="isotropic", frames=True),
    "trpcage-nve": Job("trpcage", "amber", 8000, (2, 2, 2), cutoff=8, thermostat="none"),
    "trpcage-held": Job("trpcage", "namd", 10000, (2, 2, 1), barostat="isotropic", restrained=True),
    "trpcage-4fs": Job("trpcage", "gromacs", 2000, (3, 3, 3), cutoff=10, timestep=4, barostat="isotropic", frames=True),
    "trpcage-million": Job("trpcage", "amber", 800, (6, 6, 5), barostat="isotropic"),
    "opc-4fs": Job("villin-opc", "amber", 10000, timestep=4, thermostat="langevin", barostat="isotropic"),
    "opc": Job("villin-opc", "gromacs", 4000, (2, 2, 2), cutoff=10, frames=True),
    "charmm": replace(charmm("villin-charmm", "gromacs", 10000), barostat="isotropic"),
    "charmm-held": replace(
        charmm("villin-charmm", "namd", 4000), copies=(2, 2, 2), thermostat="langevin", restrained=True, frames=True
    ),
    "charmm-4fs": replace(charmm("villin-charmm", "gromacs", 1200), copies=(3, 3, 3), timestep=4),
    "bilayer": replace(charmm("popc", "gromacs", 6000), barostat="semiisotropic", frames=True),
    "bilayer-piston": replace(
        charmm("popc", "namd", 2000), copies=(2, 2, 1), thermostat="langevin", barostat="semiisotropic"
    ),
    "beads": Job(
        "beads", "gromacs", 7000, (2, 2, 1), cutoff=11, lj="shifted", timestep=20, barostat="semiisotropic", coarse=True
    ),
    "minimise": Job("trpcage", "gromacs", 4000, (3, 2, 2), "minimise", thermostat="none"),
    "gb": Job("trpcage", "amber", 4000, (2, 2, 3), cutoff=ALL_PAIRS, thermostat="langevin", implicit=True),
    "gb-cutoff": Job("dhfr", "namd", 1200, (2, 2, 2), cutoff=20, thermostat="langevin", implicit=True),
    "gb-surface": Job(
        "trpcage", "amber", 4000, (2, 2, 3), cutoff=ALL_PAIRS, thermostat="langevin", implicit=True, surface=True
    ),
    "drude": Job("dhfr-drude", "namd", 4000, cutoff=10, timestep=1, thermostat="langevin", drude=True),
    "double": Job("trpcage", "namd", 2400, (2, 2, 2), thermostat="langevin", double=True),
    "start": Job("apoa1", "gromacs", 1, task="start", lj="shifted"),
}
