#!/usr/bin/env python3
"""Kills runs with SIGKILL at random moments, resumes them, and compares every output with an unbroken run's.

A kill counts only if the run had begun to write and had not yet finished. Exits with 1 on any difference.
"""

import argparse
import random
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent.parent / "inputs"
CONSOLE = "console"
STATE_SECTIONS = (b"clock", b"cell", b"positions", b"velocities", b"coupling")
NOT_RESULTS = re.compile(r"^#|^console|^mdinfo|\.(BAK|old|lock|part)$|_prev\.cpt$")

NAMD_WATER = """structure in/water/water.psf; coordinates in/water/water.pdb
paraTypeCharmm on; parameters in/water/tip3p.prm; exclude scaled1-4
{cell}
PME yes; PMEGridSpacing 1.2; cutoff 7; switchdist 6; rigidBonds all; timestep 2; fullElectFrequency 2
temperature 300; outputName out; wrapAll on
outputEnergies 30; outputPressure 60; DCDfreq 10; velDCDfreq 30; XSTfreq 10; restartFreq 20
langevin on; langevinTemp 300; langevinDamping 5
minimize {one}; reinitvels 300
langevinPiston on; langevinPistonTarget 1; langevinPistonTemp 300
langevinPistonPeriod 100; langevinPistonDecay 50
run {two}; checkpoint
foreach t {{320 340}} {{ langevinTemp $t; DCDfile at$t.dcd; run {one}; output at$t }}
revert; langevinPiston off; MonteCarloPressure on; MonteCarloPressureTarget 1; MonteCarloTemp 300
run {two}
"""
NAMD_IMPLICIT = """amber on; parmfile in/implicit/trpcage.prmtop; ambercoor in/implicit/trpcage.rst7
exclude scaled1-4; switchdist 11; cutoff 12; GBIS on; alphaCutoff 10; rigidBonds all; timestep 2
colvars on; colvarsConfig pull.colvars
temperature 300; outputName out; outputEnergies 50; DCDfreq 25; restartFreq 50
reassignFreq 70; reassignTemp 300; run {five}
reassignFreq 0; rescaleFreq 30; rescaleTemp 320; run {five}
"""
AMBER_PROTEIN = """ramp at constant pressure
 &cntrl nstlim={three}, dt=0.002, ntc=2, ntf=2, cut=7, ntt=3, gamma_ln=5, tempi=200, ntb=2, ntp=1, barostat=2,
  ntpr=30, ntave=40, ntwx=10, ntwv=-1, ntwe=20, ntwr=20, iwrap=1, nmropt=1 /
 &wt type='TEMP0', istep1=0, istep2={two}, value1=200, value2=300 /
 &wt type='END' /
"""
AMBER_PEPTIDE = """collisions in vacuum
 &cntrl nstlim={hundred}, dt=0.001, ntb=0, cut=99, ntt=2, vrand=300, tempi=300, nscm=250, nrespa=2,
  ntpr=200, ntwx=100, ioutfm=0, ntwr=500, ntxo=1 /
"""
GROMACS_NPT = """dt = 0.002
nsteps = {seven}
gen-vel = yes
nstenergy = 10
nstlog = 50
nstxout-compressed = 10
nstvout = 40
nstfout = 80
coulombtype = PME
rcoulomb = 0.7
rvdw = 0.7
tcoupl = v-rescale
tc-grps = BUT Water
tau-t = 0.1 0.1
ref-t = 298 298
pcoupl = C-rescale
tau-p = 0.5
ref-p = 1
compressibility = 4.5e-5
"""
GROMACS_MINIMISE = """integrator = steep
nsteps = {five}
emtol = 0
nstlog = 20
nstxout = 20
rcoulomb = 0.7
rvdw = 0.7
"""
GROMACS_ALCHEMY = """free-energy = yes
couple-moltype = BUT
couple-lambda0 = vdw-q
couple-lambda1 = none
fep-lambdas = 0.3 0.31 0.32
init-lambda-state = 1
sc-alpha = 0.5
nstdhdl = 10
calc-lambda-neighbors = -1
"""
GROMACS_PULL = """pull = yes
pull-ngroups = 2
pull-group1-name = one
pull-group2-name = other
pull-coord1-groups = 1 2
pull-coord1-k = 500
pull-nstxout = 10
pull-nstfout = 20
pull-fout-average = yes
"""
PULL_GROUPS = {"one": range(1, 3), "other": range(5, 7), "BUT": range(1, 49), "Water": range(49, 1841)}
NAMD_DIPEPTIDE = """amber on; parmfile {up}in/dipeptide/ala2.prmtop; ambercoor {up}in/dipeptide/ala2.rst7
exclude scaled1-4; switching off; cutoff 30; rigidBonds all; timestep 2; temperature 300
langevin on; langevinTemp 300; langevinDamping 5
outputName out; outputEnergies 200; DCDfreq 100; restartFreq 300
{method}
run {hundred}
"""
PHI = "colvars on; cv configfile {up}in/dipeptide/phi.colvars; cv config {{\n{bias}\n}}"
LEARNING_BIASES = """metadynamics {
colvars phi
hillWeight 0.1
hillWidth 3
newHillFrequency 50
}
abf {
colvars phi
fullSamples 20
}"""
NAMD_BOOST = """accelMD on; accelMDdual on; accelMDG on; accelMDOutFreq 200
accelMDGcMDPrepSteps {five}; accelMDGcMDSteps {twenty}; accelMDGEquiPrepSteps {five}; accelMDGEquiSteps {twenty}"""
NAMD_DRUDE = """structure {seeds}/drude.psf; coordinates {seeds}/drude.pdb; paraTypeCharmm on
parameters {seeds}/drude.prm; exclude scaled1-4; cutoff 50; switching off; rigidBonds all; timestep 0.5
drude on; waterModel swm4; drudeTemp 1; langevin on; langevinTemp 300; langevinDamping 5; temperature 300
outputName out; outputEnergies 200; DCDfreq 100; restartFreq 300
minimize {one}; reinitvels 300; run {hundred}
"""
AMBER_VACUUM = """Langevin dynamics in vacuum
 &cntrl dt=0.002, ntc=2, ntf=2, ntb=0, cut=99, ntt=3, gamma_ln=5, tempi=300, ntpr=200, ntwx=100, ntwr=300,
  {method} /
"""
AMBER_BOOST = "nstlim={hundred}, igamd=3, ntave={five}, ntcmdprep={five}, ntcmd={twenty}, ntebprep={five}, nteb={twenty}"
PEPTIDE = "-p in/peptide/ala3.prmtop -c in/peptide/ala3.rst7"


@dataclass
class Job:
    name: str
    arguments: str
    files: dict[str, str]


START = Job(
    "start", "gromacs -f in/butanol/em.mdp -c in/butanol/conf.gro -p in/butanol/topol.top --device host -nt 1", {}
)


BUTANOL = "gromacs -f run.mdp -p in/butanol/topol.top -deffnm out -c "
RELAXED = BUTANOL + "../start/confout.gro"
INDEX = "".join(f"[ {name} ]\n{' '.join(map(str, atoms))}\n" for name, atoms in PULL_GROUPS.items())


def plain_jobs(steps: dict[str, int]) -> list[Job]:
    script = (INPUTS / "water/run.namd").read_text()
    cell = "\n".join(re.findall(r"(?m)^cell.*$", script))
    colvars = (INPUTS / "implicit/pull.colvars").read_text().replace("Frequency 500", "Frequency 20")
    return [
        Job("namd-water", "namd run.namd", {"run.namd": NAMD_WATER.format(cell=cell, **steps)}),
        Job(
            "amber-protein",
            "amber -p in/protein/trpcage.prmtop -c in/protein/trpcage.rst7",
            {"mdin": AMBER_PROTEIN.format(**steps)},
        ),
        Job("gromacs-npt", RELAXED, {"run.mdp": GROMACS_NPT.format(**steps)}),
        Job("namd-implicit", "namd run.namd", {"run.namd": NAMD_IMPLICIT.format(**steps), "pull.colvars": colvars}),
        Job("amber-peptide", f"amber {PEPTIDE}", {"mdin": AMBER_PEPTIDE.format(**steps)}),
        Job("gromacs-minimise", BUTANOL + "in/butanol/conf.gro", {"run.mdp": GROMACS_MINIMISE.format(**steps)}),
    ]


def method_jobs(steps: dict[str, int]) -> list[Job]:
    npt = GROMACS_NPT.format(**steps)
    steering = npt + GROMACS_PULL + "pull-coord1-start = yes\npull-coord1-rate = 0.1\n"
    learning = NAMD_DIPEPTIDE.format(up="", method=PHI.format(up="", bias=LEARNING_BIASES), **steps)
    boosted = NAMD_DIPEPTIDE.format(up="", method=NAMD_BOOST.format(**steps), **steps)
    return [
        Job("gromacs-alchemy", RELAXED, {"run.mdp": npt + GROMACS_ALCHEMY}),
        Job("gromacs-pull", RELAXED + " -n index.ndx", {"run.mdp": steering, "index.ndx": INDEX}),
        Job("namd-colvars", "namd run.namd", {"run.namd": learning}),
        Job("namd-gamd", "namd run.namd", {"run.namd": boosted}),
        Job("amber-gamd", f"amber {PEPTIDE}", {"mdin": AMBER_VACUUM.format(method=AMBER_BOOST.format(**steps))}),
        Job("namd-drude", "namd run.namd", {"run.namd": NAMD_DRUDE.format(seeds="in/../tests/fuzz/seeds", **steps)}),
    ]


def batches(steps: dict[str, int]) -> list[Job]:
    windows = {"run.mdp": GROMACS_NPT.format(seven=steps["seven"]) + GROMACS_ALCHEMY}
    springs = {"a": -80, "b": -70, "c": -60}
    umbrellas = {
        f"{folder}/run.namd": NAMD_DIPEPTIDE.format(
            up="../",
            method=PHI.format(up="../", bias=f"harmonic {{\ncolvars phi\nforceConstant 0.5\ncenters {centre}\n}}"),
            **steps,
        )
        for folder, centre in springs.items()
    }
    ladder = {
        f"{kelvin}.in": AMBER_VACUUM.format(method=f"nstlim=50, numexchg={steps['two']}, temp0={kelvin}")
        for kelvin in (300, 320, 340, 360)
    }
    ladder["groups"] = "".join(f"-i {name} {PEPTIDE}\n" for name in ladder)
    return [
        Job("windows", RELAXED + " --windows", windows),
        Job("windows-swaps", RELAXED + " --windows -replex 10 -nex 20", windows),
        Job("umbrellas", "namd run.namd --multidir a b c", umbrellas),
        Job("umbrellas-exchange", "namd run.namd --exchange 50 --multidir a b c", umbrellas),
        Job("amber-rem", "amber -ng 4 -groupfile groups -rem 1", ladder),
    ]


def jobs(unit: int) -> list[Job]:
    """Every job takes a few times `unit` steps."""
    words = {"one": 1, "two": 2, "three": 3, "five": 5, "seven": 7, "twenty": 20, "hundred": 100}
    steps = {word: count * unit for word, count in words.items()}
    return plain_jobs(steps) + method_jobs(steps) + batches(steps)


def prepare(job: Job, folder: Path) -> Path:
    folder.mkdir()
    (folder / "in").symlink_to(INPUTS)
    for name, text in job.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def files_in(folder: Path) -> list[Path]:
    """With those of its replicas."""
    found = [path for path in folder.iterdir() if path.name != "in"]
    return [file for path in found for file in (path.iterdir() if path.is_dir() else [path])]


def written(folder: Path) -> set[tuple[str, int, int]]:
    found = set()
    for path in files_in(folder):
        try:
            about = path.lstat()
        except FileNotFoundError:  # renamed meanwhile
            continue
        if about.st_size and path.name != CONSOLE:
            found.add((str(path), about.st_size, about.st_mtime_ns))
    return found


def run(command: list[str], folder: Path, kill_after: float | None) -> tuple[bool, str, float]:
    """Returns whether the run was killed, what it printed, and the seconds since it began to write."""
    before = written(folder)
    with (folder / CONSOLE).open("w") as console:
        process = subprocess.Popen(command, cwd=folder, stdout=console, stderr=subprocess.STDOUT)
    while process.poll() is None and written(folder) == before:
        time.sleep(0.001)
    began = time.monotonic()
    if kill_after is not None:
        time.sleep(kill_after)
        process.kill()
    status = process.wait()
    text = (folder / CONSOLE).read_text()
    if status not in (0, -signal.SIGKILL) or "not bit for bit" in text:
        sys.exit(f"{' '.join(command)} ended with status {status}:\n{text[-2000:]}")
    return status != 0, text, time.monotonic() - began


def state_of(checkpoint: bytes) -> bytes:
    at, state = 24, b""
    while at < len(checkpoint):
        name, size = struct.unpack_from("<16sQ", checkpoint, at)
        at += 32 + size
        if name.rstrip(b"\0") in STATE_SECTIONS:
            state += checkpoint[at - size : at]
    return state


def results(folder: Path) -> dict[str, bytes]:
    """Every output, less the lines of logs that tell of timing and resuming."""
    found = {}
    for path in files_in(folder):
        if NOT_RESULTS.search(path.name):
            continue
        data = path.read_bytes()
        if path.suffix == ".cpt":
            data = state_of(data)
        elif path.name.startswith(("out.log", "replica.log")):
            data = b"".join(re.findall(rb"(?m)^(?: +-?\d[-+.e\d ]*|ENERGY:.*|.*(?:Repl ex|Exchanges:).*)\n", data))
        elif path.name.startswith("mdout"):
            data = re.sub(rb"(?m)^\|(?! +-?\d).*\n", b"", data)
        found[str(path.relative_to(folder))] = data
    return found


def energy_lines(text: str) -> list[str]:
    return re.findall(r"(?m)^(?:ENERGY|G?PRESSURE|G?PRESSAVG):.*\n", text)


def consoles_agree(pieces: list[str], whole: str) -> bool:
    """NAMD logs to standard output, which cannot be cut back. Pieces may overlap, but leave nothing out."""
    expected, covered = energy_lines(whole), 0
    for lines in map(energy_lines, pieces):
        starts = [at for at in range(covered + 1) if expected[at : at + len(lines)] == lines]
        if not starts:
            return False
        covered = max(covered, starts[-1] + len(lines))
    return covered == len(expected)


@dataclass
class Reference:
    files: dict[str, bytes]
    console: str
    seconds: float


def trial(command: list[str], folder: Path, whole: Reference, kills: int, draw: random.Random) -> Counter[str]:
    """One job from start to end, with up to this many kills."""
    count: Counter[str] = Counter()
    pieces: list[str] = []
    killed = True
    while killed:
        delay = draw.uniform(0, 1.5 * whole.seconds / (kills + 0.5)) if len(pieces) < kills else None
        killed, text, _ = run(command + ["--resume"] * bool(pieces), folder, delay)
        files = results(folder)
        if killed and files != whole.files:
            suffixes = {path.suffix for path in files_in(folder)}
            count["kills"] += 1
            count["before the first checkpoint"] += ".cpt" not in suffixes
            count["while replacing a file"] += ".part" in suffixes
        pieces.append(text)
    wrong = [name for name in files.keys() | whole.files.keys() if files.get(name) != whole.files.get(name)]
    wrong += [] if consoles_agree(pieces, whole.console) else ["standard output"]
    if wrong:
        print(f"DIFFERENT in {folder.name}: {', '.join(sorted(wrong))}")
    count["runs"] += 1
    count["different"] += bool(wrong)
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", default="host")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=int, default=2, help="lengthens the jobs; a GPU needs about 30")
    parser.add_argument("--jobs", type=int, help="use only the first so many; three cover the dialects")
    parser.add_argument("--only", default="", help="use only those whose names match this regular expression")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    options = parser.parse_args()
    draw = random.Random(options.seed)
    chosen = [job for job in jobs(20 * options.scale) if re.search(options.only, job.name)][: options.jobs]
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        root.mkdir(exist_ok=True)
        program = str(options.program.resolve())
        run([program, *START.arguments.split()], prepare(START, root / START.name), None)
        for number, job in enumerate(chosen):
            command = [program, *job.arguments.split(), "--seed", "1"]
            command += ["--device", options.device, "--threads", options.threads]
            _, console, seconds = run(command, prepare(job, root / job.name), None)
            whole = Reference(results(root / job.name), console, seconds)
            wanted = (options.kills - total["kills"]) // (len(chosen) - number)
            count: Counter[str] = Counter()
            while count["kills"] < wanted:
                if count["runs"] > 10 * wanted:
                    sys.exit(f"{job.name} ends too soon to be killed; raise --scale")
                # Checkpoints that follow the clock fall on other steps than the restart interval's.
                often = ["--checkpoint-minutes", f"{seconds / 60 / draw.choice([10, 40]):.8f}"]
                folder = prepare(job, root / f"{job.name}-{count['runs']}")
                kills = min(wanted - count["kills"], draw.randint(2, 4))
                count += trial(command + often * (count["runs"] % 3 != 2), folder, whole, kills, draw)
            print(f"{job.name}: {count['kills']} kills in {count['runs']} runs, {len(whole.files)} files each")
            total += count
    print(
        f"{total['kills']} kills, {total['before the first checkpoint']} before the first checkpoint and "
        f"{total['while replacing a file']} while replacing a file; "
        f"{total['different']} of {total['runs']} runs differ from the unbroken one"
    )
    return 1 if total["different"] else 0


if __name__ == "__main__":
    sys.exit(main())
