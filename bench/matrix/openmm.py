"""Time OpenMM on a prepared job, through one openmm_worker for each row."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .gromacs import stays_on_gpu
from .process import Failure, Machine, Timing, deadline, last_words
from .rows import ROWS, Job


@dataclass
class Openmm:
    python: str
    machine: Machine
    workers: dict[Path, tuple["subprocess.Popen[str]", float]] = field(default_factory=dict)

    def can_run(self, job: Job) -> bool:
        """It cannot shift Lennard-Jones, and only its slow reference code has double precision on a CPU."""
        repartitions = job.timestep > 2 and job.dialect == "gromacs"
        return (
            job.task != "start" and job.lj != "shifted" and not repartitions and not (job.double and self.machine.host)
        )

    def may_win(self, job: Job) -> bool:
        """GROMACS is far ahead on a CPU, and whenever the whole step stays on the GPU."""
        alone = job.implicit or job.drude
        return alone or not self.machine.host and (job.double or job.restrained or not stays_on_gpu(job))

    def answer(self, worker: "subprocess.Popen[str]", folder: Path) -> float:
        assert worker.stdout
        with deadline(worker, self.machine.timeout):
            line = worker.stdout.readline()
        if not line:
            raise Failure(f"status {worker.wait()}: {last_words(folder / 'openmm.out')}")
        return float(line)

    def prepare(self, job: Job, folder: Path) -> None:
        row = next(name for name in ROWS if ROWS[name] == job)
        with (folder / "openmm.out").open("w") as errors:
            worker = subprocess.Popen(
                [self.python, "-m", "matrix.openmm_worker", row, "CPU" if self.machine.host else "CUDA", str(folder)],
                cwd=Path(__file__).resolve().parent.parent,
                env=os.environ | {"OPENMM_CPU_THREADS": str(self.machine.threads), "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.workers[folder] = worker, self.answer(worker, folder)

    def time(self, _job: Job, steps: int, folder: Path) -> Timing:
        worker, energy = self.workers.pop(folder)
        with worker:
            print(steps, file=worker.stdin, flush=True)
            return {"time": self.answer(worker, folder), "energy": energy}
