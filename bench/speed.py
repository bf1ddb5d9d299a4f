#!/usr/bin/env python3
"""Time anymd, and with --gmx GROMACS, on the same files; or with --accuracy, measure the force error.

A case is a name from the table, or NAME=FOLDER to give that row's settings to the folder's conf.gro and topol.top.
"""

import argparse
import json
import lzma
import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SYSTEMS = Path(__file__).resolve().parent / "systems"


@dataclass
class Case:
    system: str
    steps: int  # on a GPU
    mdp: str = "nvt.mdp"
    changes: dict[str, str] = field(default_factory=dict)
    copies: tuple[int, int, int] = (1, 1, 1)


SWITCHED = {
    "rcoulomb": "1.2",
    "rvdw": "1.2",
    "vdw-modifier": "force-switch",
    "rvdw-switch": "1.0",
}
CASES = {
    "dhfr": Case("dhfr", 20000),
    "apoa1": Case("apoa1", 10000),
    "apoa1-npt12": Case("apoa1", 6000, "npt12.mdp"),
    "apoa1x12": Case("apoa1", 2000, copies=(2, 2, 3)),
    "water": Case("water", 20000),
    "switch12": Case("dhfr", 10000, changes=SWITCHED),
    "langevin4": Case(
        "dhfr",
        6000,
        changes={
            "integrator": "sd",
            "tcoupl": "no",
            "dt": "0.004",
            "mass-repartition-factor": "3",
        },
    ),
    "energies": Case("dhfr", 4000, changes={"nstcalcenergy": "1", "nstenergy": "1"}),
}


def call(command: list[str], folder: Path, **environment: str) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stderr[-1500:]}")


def unpack(system: str, folder: Path) -> None:
    for source in (SYSTEMS / system).iterdir():
        data = source.read_bytes()
        packed = source.suffix == ".xz"
        (folder / (source.stem if packed else source.name)).write_bytes(
            lzma.decompress(data) if packed else data
        )


def prepare(case: Case, job: str, steps: int, folder: Path) -> None:
    if job:
        shutil.copytree(job, folder, dirs_exist_ok=True)
    else:
        unpack(case.system, folder)
        (folder / "system.gro").rename(folder / "conf.gro")
        (folder / "system.top").rename(folder / "topol.top")
    lines = (
        line.split("=")
        for line in (SYSTEMS / case.mdp).read_text().splitlines()
        if "=" in line
    )
    settings = (
        {key.strip(): value.strip() for key, value in lines}
        | case.changes
        | {"nsteps": str(steps)}
    )
    (folder / "run.mdp").write_text(
        "".join(f"{key} = {value}\n" for key, value in settings.items())
    )


def time_anymd(anymd: list[str], case: Case, folder: Path) -> tuple[int, float]:
    files = [
        "-f",
        "run.mdp",
        "-c",
        "conf.gro",
        "-p",
        "topol.top",
        "-deffnm",
        "own",
        "-maxwarn",
        "9",
    ]
    call(
        [
            anymd[0],
            "gromacs",
            *files,
            "--replicate",
            *map(str, case.copies),
            "--report",
            "own.json",
            *anymd[1:],
        ],
        folder,
    )
    report = json.loads((folder / "own.json").read_text())
    return int(report["atoms"]), float(report["us_per_step"])


def time_gromacs(gmx: str, case: Case, steps: int, host: bool, folder: Path) -> float:
    """The faster of two list intervals, with everything on the GPU that GROMACS allows there."""
    call(
        [
            gmx,
            "genconf",
            "-f",
            "conf.gro",
            "-nbox",
            *map(str, case.copies),
            "-o",
            "peer.gro",
        ],
        folder,
    )
    top = (folder / "topol.top").read_text()
    molecules = re.split(r"\[ *molecules *\]", top)[-1]
    (folder / "peer.top").write_text(top + molecules * (math.prod(case.copies) - 1))
    call(
        [
            gmx,
            "grompp",
            "-f",
            "run.mdp",
            "-c",
            "peer.gro",
            "-p",
            "peer.top",
            "-o",
            "peer.tpr",
            "-maxwarn",
            "9",
        ],
        folder,
    )
    update = "cpu" if case.changes.get("integrator") == "sd" else "gpu"
    place = (
        "-nb cpu -pme cpu" if host else f"-nb gpu -pme gpu -update {update} -notunepme"
    )
    if not host and re.search(r"\[ *dihedrals *\]|\.itp", top):
        place += " -bonded gpu"
    times: list[float] = []
    for interval in (25, 50) if host else (100, 200):
        options = f"-deffnm peer -noconfout -ntmpi 1 -pin on -resetstep {min(600, steps // 2)} -nstlist {interval} {place}"
        try:
            call(
                [gmx, "-nobackup", "mdrun", *options.split()],
                folder,
                GMX_CUDA_GRAPH="1",
            )
        except SystemExit:  # a long interval's buffer may not fit a small cell
            if times:
                break
            raise
        found = re.findall(r"Performance: +(\S+)", (folder / "peer.log").read_text())
        times.append(float(case.changes.get("dt", 0.002)) * 864e5 / float(found[-1]))
    return min(times)


def force_error(anymd: list[str], system: str, folder: Path) -> float:
    """RMS over atoms, in kcal/mol/A, against a converged sum with every bond flexible."""
    unpack(system, folder)
    job = re.sub(
        r"rigidBonds +all", "rigidBonds none", (folder / "nvt.namd").read_text()
    )
    (folder / "flexible.namd").write_text(job)
    call(
        [anymd[0], "namd", "flexible.namd", "--single-point", "point.json", *anymd[1:]],
        folder,
    )
    forces = json.loads((folder / "point.json").read_text())["forces"]
    wanted = [
        [float(word) for word in line.split()]
        for line in (folder / "forces.txt").read_text().splitlines()
    ]
    return math.sqrt(
        sum(math.dist(a, b) ** 2 for a, b in zip(forces, wanted, strict=True))
        / len(wanted)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("anymd", type=Path)
    parser.add_argument(
        "cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES)
    )
    parser.add_argument(
        "--gmx", type=lambda name: str(Path(shutil.which(name) or name).resolve())
    )
    parser.add_argument("--host", action="store_true", help="all cores and no GPU")
    parser.add_argument("--accuracy", action="store_true")
    args = parser.parse_intermixed_args()
    anymd = [str(args.anymd.resolve()), "--device", "host" if args.host else "gpu"]
    for word in ("dhfr", "apoa1") if args.accuracy else args.cases:
        name, _, job = word.partition("=")
        case = CASES[name]
        steps = (
            max(200, case.steps * len(os.sched_getaffinity(0)) // 200)
            if args.host
            else case.steps
        )
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if args.accuracy:
                print(
                    f"{name:12} RMS force error {force_error(anymd, case.system, folder):.4f} kcal/mol/A"
                )
                continue
            prepare(case, job, steps, folder)
            atoms, own = time_anymd(anymd, case, folder)
            line = f"{name:12} {Path(job).name:24} {atoms:8} atoms  anymd {own:8.1f} us/step"
            if args.gmx:
                peer = time_gromacs(args.gmx, case, steps, args.host, folder)
                line += f"  GROMACS {peer:8.1f}  ratio {peer / own:.2f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
