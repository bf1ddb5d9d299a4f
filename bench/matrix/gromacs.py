"""Time GROMACS on a prepared job, with as much on the GPU as it allows there."""

from dataclasses import dataclass
from pathlib import Path

from .process import Failure, Machine, Timing, find, time_minimisation
from .rows import HAVE_SITES, KJ_PER_KCAL, Job

US_PER_STEP_AT_1_FS_AND_1_NS_A_DAY = 86400


def first_potential(log: Path) -> float:
    """In kcal/mol. A log has energies in rows of 15-letter columns, each under its name."""
    names, values = find(r"^(.* Potential(?: .*)?\n.*)", log).split("\n")
    end = names.index("Potential") + len("Potential")
    return float(values[end - 15 : end]) / KJ_PER_KCAL


def stays_on_gpu(job: Job) -> bool:
    return job.task != "minimise" and job.thermostat != "langevin" and job.system not in HAVE_SITES


@dataclass
class Gromacs:
    program: str
    machine: Machine

    @staticmethod
    def can_run(job: Job) -> bool:
        return not (job.implicit or job.double or job.drude)

    def run(self, words: str, folder: Path) -> float:
        return self.machine.run([self.program, "-quiet", "-nobackup", *words.split()], folder, GMX_CUDA_GRAPH="1")

    def grompp(self, folder: Path, mdp: str = "run.mdp") -> float:
        return self.run(f"grompp -f {mdp} -c peer.gro -r peer.gro -p peer.top -o peer.tpr -maxwarn 9", folder)

    def prepare(self, job: Job, folder: Path) -> None:
        if not (folder / "peer.tpr").exists():
            self.run("genconf -f system.gro -nbox {} {} {} -o peer.gro".format(*job.copies), folder)
            self.grompp(folder)

    def placement(self, job: Job, folder: Path) -> str:
        if self.machine.host:
            return "-nb cpu -pme cpu"
        if job.task == "minimise":
            return "-nb gpu -pme cpu"
        bonded = "gpu" if "[ dihedrals ]" in (folder / "system.top").read_text() else "cpu"
        mesh = "cpu" if job.coarse or job.dispersion_mesh else "gpu"
        return f"-nb gpu -pme {mesh} -bonded {bonded} -update {'gpu' if stays_on_gpu(job) else 'cpu'}"

    def list_intervals(self, job: Job) -> list[int]:
        if job.coarse:  # its run file fixes the buffer
            return [20]
        femtoseconds = [50, 100] if self.machine.host else [200, 400] if stays_on_gpu(job) else [200]
        if job.thermostat == "none" and not self.machine.host:  # it then does not prune a long list
            femtoseconds = [80, 200]
        return [time // job.timestep for time in femtoseconds]

    def time(self, job: Job, steps: int, folder: Path) -> Timing:
        log, place = folder / "peer.log", self.placement(job, folder)

        def mdrun(count: int, options: str = "") -> float:
            common = f"mdrun -deffnm peer -noconfout -notunepme -ntmpi 1 -ntomp {self.machine.threads} -pin on"
            return self.run(f"{common} {place} -nsteps {count} {options}", folder)

        timing: Timing = {"placement": place}
        if job.task == "minimise":
            timing["time"] = time_minimisation(mdrun, steps, log)
        elif job.task == "start":
            timing["seconds"] = {"grompp": self.grompp(folder), "mdrun": mdrun(steps)}
            timing["time"] = 1e6 * sum(timing["seconds"].values())
        else:
            warm_up = min(600, steps // 2)
            times: dict[int, float] = {}
            for interval in self.list_intervals(job):
                try:
                    if job.thermostat == "none":  # mdrun then ignores -nstlist
                        (folder / "peer.mdp").write_text(f"{(folder / 'run.mdp').read_text()}nstlist = {interval}\n")
                        self.grompp(folder, "peer.mdp")
                    mdrun(warm_up + steps, f"-resetstep {warm_up}" + ("" if job.coarse else f" -nstlist {interval}"))
                except Failure:  # a longer interval's buffer may not fit a small cell
                    if times:
                        break
                    raise
                ns_per_day = float(find(r"^Performance: +(\S+)", log))
                times[interval] = US_PER_STEP_AT_1_FS_AND_1_NS_A_DAY * job.timestep / ns_per_day
                timing["energy"] = first_potential(log)
            return timing | {"time": min(times.values()), "by_list_interval": times}
        return timing | {"energy": first_potential(log)}
