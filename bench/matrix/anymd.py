"""Time anymd on a prepared job, or measure its force error."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from .gromacs import first_potential
from .prepare import unpack
from .process import Machine, Timing, find
from .rows import Job

ARGUMENTS = {
    "namd": "run.namd",
    "amber": "-O -i run.mdin -p system.prmtop -c system.rst7 -o stdout",
    "gromacs": "-f run.mdp -c system.gro -r system.gro -p system.top -deffnm own -maxwarn 1 -nobackup",
}
POTENTIAL = {"namd": r"^ENERGY:(?: +\S+){12} +(\S+)", "amber": r"EPtot += *(\S+)"}


@dataclass
class Anymd:
    program: Path
    options: list[str]
    machine: Machine

    def run(self, dialect: str, arguments: str, folder: Path) -> float:
        place = f"--device {'host' if self.machine.host else 'gpu'} --threads {self.machine.threads} --seed 1"
        return self.machine.run([str(self.program), dialect, *f"{arguments} {place}".split(), *self.options], folder)

    def time(self, job: Job, steps: int, folder: Path) -> Timing:
        arguments = f"{ARGUMENTS[job.dialect]} --report own.json --precision {'double' if job.double else 'mixed'}"
        if not job.implicit:
            arguments += " --replicate {} {} {}".format(*job.copies)
        log = folder / ("own.log" if job.dialect == "gromacs" else f"{self.program.name}.out")
        length = f"-nsteps {steps}" if job.task == "minimise" else f"--steps {steps}"
        whole = 1e6 * self.run(job.dialect, f"{arguments} {length}", folder)
        report: Timing = json.loads((folder / "own.json").read_text())
        mesh = re.search(r"Mesh: (.*?order \d)", log.read_text())
        return report | {
            "time": whole if job.task == "start" else report["us_per_minimiser_step"] or report["us_per_step"],
            "energy": first_potential(log) if job.dialect == "gromacs" else float(find(POTENTIAL[job.dialect], log)),
            "mesh": mesh and mesh[1],
        }

    def force_error(self, system: str, folder: Path) -> float:
        """RMS over atoms, in kcal/mol/A, against a converged sum with every bond flexible."""
        folder.mkdir(parents=True, exist_ok=True)
        unpack(system, folder)
        script = re.sub(r"rigidBonds +all", "rigidBonds none", (folder / "nvt.namd").read_text())
        (folder / "flexible.namd").write_text(script)
        self.run("namd", "flexible.namd --single-point point.json", folder)
        forces = json.loads((folder / "point.json").read_text())["forces"]
        wanted = [list(map(float, line.split())) for line in (folder / "forces.txt").read_text().splitlines()]
        return math.sqrt(sum(math.dist(a, b) ** 2 for a, b in zip(forces, wanted, strict=True)) / len(wanted))
