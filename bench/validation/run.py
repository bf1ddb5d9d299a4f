#!/usr/bin/env python3
"""Runs the validation jobs, and packs their results into one file for analyse.py.

It needs only Python's standard library.
"""

import argparse
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import fluids
from checks import all_checks, replica_checks
from dialects import DIALECTS, LOG, MPIRUN, Run, exchanges
from molecules import Start, read_gro

SHORT_LENGTH = 0.25
MELTING_STEPS = 1500


@dataclass(frozen=True)
class Runner:
    program: str
    device: str
    seed: int
    scratch: Path

    def launch(self, runs: list[Run], start: Start) -> list[Path]:
        """Does one run, or several that exchange. Returns their folders."""
        run, parent = runs[0], Path(tempfile.mkdtemp(dir=self.scratch))
        dialect = DIALECTS[run.dialect]
        folders = [parent / f"{each.temperature}" for each in runs]
        for folder, each in zip(folders, runs):
            dialect.write(folder, each, start)
        # Runs that are compared step by step must draw the same velocities.
        state = run.thermostat, run.barostat, run.temperature, run.pressure
        seed = zlib.crc32(repr((self.seed, run.dialect, state)).encode())
        words = [self.program, *dialect.arguments, "--device", self.device]
        words += ["--threads=1", f"--seed={seed}", "--report=report.json", *run.options]
        if run.ladder:
            words = [
                *MPIRUN,
                "-n",
                str(len(runs)),
                *words,
                f"--exchange={run.interval}",
            ]
            words += ["--multidir", *map(str, folders)]
        with (folders[0] / LOG).open("w") as log:
            if subprocess.run(
                words, cwd=folders[0], stdout=log, check=False
            ).returncode:
                sys.exit(f"this run failed: {run}")
        for folder in folders if run.ladder else []:
            (folder / "replica.log").rename(folder / LOG)
        return folders

    def melt(self, fluid: fluids.Fluid) -> Start:
        start = fluids.lattice(fluid)
        for method, steps in ("steep", 50), ("sd", MELTING_STEPS):
            run = Run("gromacs", fluid, steps, steps, method)
            (folder,) = replace(self, device="host").launch([run], start)
            start = read_gro((folder / "confout.gro").read_text())
        return start

    def measure(self, run: Run, start: Start) -> dict[Run, object]:
        """The results of a run and of its fellow replicas."""
        runs = [replace(run, temperature=each) for each in run.ladder] or [run]
        return dict(zip(runs, map(read_result, runs, self.launch(runs, start))))


def read_result(run: Run, folder: Path) -> dict[str, object]:
    dialect = DIALECTS[run.dialect]
    series = dialect.series(folder)
    if run.interval > 1:
        series.pop("tensor", None)
    if run.ladder:
        log = (folder / dialect.log).read_text()
        series["exchanges"] = exchanges(log, run.ladder.index(run.temperature))
    return {
        "timestep": run.timestep,
        "temperature": run.temperature,
        "pressure": run.pressure if run.barostat else None,
        "report": json.loads((folder / "report.json").read_text()),
        "series": series,
    }


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="anymd")
    parser.add_argument("results", type=Path, help="the file to write, as .json.xz")
    parser.add_argument("--device", default="host")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--short", action="store_true", help="fewer and shorter runs")
    parser.add_argument(
        "--replicas", action="store_true", help="check replica exchange instead"
    )
    parser.add_argument("--length", type=float, help="scales the sampling runs")
    parser.add_argument("--only", default="", help='a pattern for "test: name"')
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    length = args.length or (SHORT_LENGTH if args.short else 1)
    offered = (
        replica_checks(length)
        if args.replicas
        else all_checks(length, args.device == "host")
    )
    checks = [
        check
        for check in offered
        if (check.short or not args.short)
        and re.search(args.only, f"{check.test}: {check.name}")
    ]
    program = shutil.which(args.program)
    if not program or not checks:
        sys.exit("no check matches" if program else f"cannot run {args.program}")
    runs = list(dict.fromkeys(run for check in checks for run in check.runs))
    runs.sort(key=lambda run: -run.steps * len(run.fluid.molecule.atoms))
    kinds = {run.fluid.title: run.fluid for run in reversed(runs)}
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(args.jobs) as pool,
    ):
        runner = Runner(os.path.abspath(program), args.device, args.seed, Path(scratch))
        starts = dict(zip(kinds, pool.map(runner.melt, kinds.values())))
        firsts = dict.fromkeys(
            replace(r, temperature=r.ladder[0]) if r.ladder else r for r in runs
        )
        results = ChainMap(
            *pool.map(lambda r: runner.measure(r, starts[r.fluid.title]), firsts)
        )
    listed = [
        asdict(check) | {"runs": [runs.index(run) for run in check.runs]}
        for check in checks
    ]
    packed = json.dumps({"checks": listed, "runs": [results[run] for run in runs]})
    args.results.write_bytes(lzma.compress(packed.encode(), preset=1))
    print(f"{len(runs)} runs for {len(checks)} checks are in {args.results}")


if __name__ == "__main__":
    main()
