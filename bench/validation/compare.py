#!/usr/bin/env python3
"""Compares anymd's thermostats and barostats with those of GROMACS and sander.

The peers' statistics are in peers.json. Only --peers and --measure need gmx and sander.
"""

import argparse
import itertools
import json
import math
import operator
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import estimates
from couplings import ROWS, Control, Row, controls, files
from dialects import DIALECTS, LOG
from estimates import Estimate

RECORD = Path(__file__).with_name("peers.json")
RUNS, SHORT_RUNS = 16, 6
FALSE_ALARM = 0.01  # the chance that a right program fails any comparison
# grompp warns of Berendsen's methods, and of Parrinello-Rahman with new velocities.
GROMPP = ["-n", "index.ndx", "-maxwarn", "3"]

# By quantity and statistic, as in "volume: mean".
Estimates = dict[str, Estimate]


class Failure(Exception):
    """A run gave no usable series."""


class Crash(Failure):
    """A signal ended a run."""


@dataclass(frozen=True)
class Outcome:
    found: Estimates
    seconds: float  # of CPU time
    failure: str = ""


@dataclass(frozen=True)
class Runner:
    anymd: list[str]  # the program and its options; empty for the peers
    runs: int
    seed: int

    def commands(self, dialect: str) -> list[list[str]]:
        if self.anymd:
            program, *options = self.anymd
            words = [program, *DIALECTS[dialect].arguments, "--threads=1", *options]
            return [words + GROMPP if dialect == "gromacs" else words]
        if dialect == "gromacs":
            return [["gmx", "grompp", *GROMPP], ["gmx", "mdrun", "-nt", "1"]]
        return [["sander", "-e", "mden"]]

    def launch(self, row: Row, number: int, folder: Path) -> None:
        seed = zlib.crc32(f"{row.name} {self.seed} {number}".encode()) % 10**8 + 1
        for name, text in files(row, seed).items():
            (folder / name).write_text(text)
        for words in self.commands(row.dialect):
            with (folder / LOG).open("w") as log:
                status = subprocess.call(words, cwd=folder, stdout=log, stderr=log)
            if status:
                said = (folder / LOG).read_text(errors="replace").strip().splitlines()
                last = said[-1:] if self.anymd else said[-12:]
                kind = Crash if status < 0 else Failure
                raise kind(f"status {status} with seed {seed}: {' '.join(last)}")

    def sample(self, row: Row, number: int) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            self.launch(row, number, Path(folder))
            series = DIALECTS[row.dialect].series(Path(folder))
        if len(series["potential"]) < row.material.samples:
            raise Failure(f"only {len(series['potential'])} samples were written")
        series["total"] = list(
            map(operator.add, series["potential"], series["kinetic"])
        )
        found: dict[str, float] = {}
        for quantity in row.quantities:
            try:
                described = estimates.describe(series.get(quantity, []))
            except ValueError as error:
                raise Failure(f"the {quantity} {error}") from error
            found |= {f"{quantity}: {name}": v for name, v in described.items()}
        return found

    def samples(self, row: Row) -> Iterator[dict[str, float]]:
        # Under ntt=11, sander 26 crashes at a random step in about every third run.
        spare = 2 * self.runs if not self.anymd and row.thermostat == "ntt=11" else 0
        for number in itertools.count():
            try:
                yield self.sample(row, number)
            except Crash:
                spare -= 1
                if spare < 0:
                    raise

    def measure(self, row: Row) -> Outcome:
        began = sum(os.times()[:4])
        try:
            samples = list(itertools.islice(self.samples(row), self.runs))
        except (Failure, OSError) as error:
            return Outcome({}, 0, str(error))
        found = {
            key: estimates.combine([s[key] for s in samples]) for key in samples[0]
        }
        return Outcome(found, sum(os.times()[:4]) - began)

    def outcomes(self, rows: list[Row], jobs: int) -> Iterator[Outcome]:
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(self.measure, rows)


def fingerprint(row: Row) -> int:
    return zlib.crc32(json.dumps([files(row, 0), estimates.SETTLING]).encode())


def peer_version(dialect: str) -> str:
    program = "gmx" if dialect == "gromacs" else "sander"
    text = subprocess.check_output([program, "--version"], text=True)
    return f"{program} {re.findall(r'(?i)version:? +([0-9][0-9.]*)', text)[0]}"


def record(runner: Runner, rows: list[Row], jobs: int) -> bool:
    """Replaces these rows in the record, which has one line for each."""
    entries: dict[str, Any] = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    complete = True
    for row, outcome in zip(rows, runner.outcomes(rows, jobs)):
        print(f"{outcome.seconds:5.1f} s  {row.name}  {outcome.failure}", flush=True)
        if outcome.failure:
            complete = False
            continue
        entries[row.name] = {
            "peer": peer_version(row.dialect),
            "input": fingerprint(row),
            "estimates": {
                key: [float(f"{value:.8g}"), float(f"{scatter:.3g}"), runs]
                for key, (value, scatter, runs) in outcome.found.items()
                if not key.endswith("half-life")
                or estimates.resolves(value, row.material.samples)
            },
        }
        names = [each.name for each in ROWS if each.name in entries]
        lines = (f"{json.dumps(name)}: {json.dumps(entries[name])}" for name in names)
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return complete


def recorded() -> dict[str, Estimates]:
    entries = json.loads(RECORD.read_text())
    for row in ROWS:
        if entries.get(row.name, {}).get("input") != fingerprint(row):
            sys.exit(f'the input of "{row.name}" has changed: run it with --measure')
    return {
        row.name: {
            k: Estimate(*v)
            for k, v in entries[row.name]["estimates"].items()
            if row.trusts_peer(k)
        }
        for row in ROWS
    }


def show(row: Row, key: str, estimate: Estimate) -> str:
    value, error = estimate.value, estimate.error
    if not key.endswith("mean"):
        value = math.exp(value)
        if key.endswith("half-life"):
            value *= row.material.interval * row.material.timestep
        error *= value
    decimals = max(0, 1 - math.floor(math.log10(error or 1)))
    return f"{value:.{decimals}f} +- {error:.{decimals}f}"


@dataclass(frozen=True)
class Judge:
    peers: dict[str, Estimates]
    limit: float  # standard errors
    verbose: bool

    def distances(self, row: Row, outcome: Outcome) -> dict[str, float]:
        theirs = self.peers[row.name]
        return {k: estimates.distance(outcome.found[k], theirs[k]) for k in theirs}

    def detail(self, row: Row, outcome: Outcome, key: str) -> str:
        both = (show(row, key, e[key]) for e in (outcome.found, self.peers[row.name]))
        distance = self.distances(row, outcome)[key]
        return f"{distance:+12.1f}  {key:31}{' against '.join(both)}"

    def agrees(self, row: Row, outcome: Outcome) -> bool:
        if outcome.failure:
            return announce(False, row.name, outcome, [])
        distances = self.distances(row, outcome)
        beyond = [key for key in distances if abs(distances[key]) > self.limit]
        shown = distances if self.verbose else beyond
        details = [self.detail(row, outcome, key) for key in shown]
        return announce(not beyond, row.name, outcome, details)

    def catches(self, control: Control, outcome: Outcome) -> bool:
        row, key = control.row, control.shown_by
        title = f"control with {control.mistake} must differ from {row.name}"
        if outcome.failure:
            return announce(False, title, outcome, [])
        caught = abs(self.distances(row, outcome)[key]) > self.limit
        return announce(caught, title, outcome, [self.detail(row, outcome, key)])


def announce(right: bool, title: str, outcome: Outcome, details: list[str]) -> bool:
    print(f"{'ok' if right else 'FAIL':4} {outcome.seconds:5.1f} s  {title}")
    for line in [f"{'':14}{outcome.failure}"] if outcome.failure else details:
        print(line)
    sys.stdout.flush()
    return right


def compare(runner: Runner, rows: list[Row], jobs: int, verbose: bool) -> bool:
    peers = recorded()
    count = sum(map(len, peers.values()))
    limit = estimates.limit(FALSE_ALARM / count, runner.runs + RUNS - 2)
    print(f"Each of {count} comparisons fails beyond {limit:.1f} standard errors.")
    print("Units are K, kcal/mol, bar, A and ps. The last figure is the peer's.")
    judge, agreeing = Judge(peers, limit, verbose), 0
    distances: list[float] = []
    for row, outcome in zip(rows, runner.outcomes(rows, jobs)):
        agreeing += judge.agrees(row, outcome)
        if not outcome.failure:
            distances += judge.distances(row, outcome).values()
    chosen = [control for control in controls() if control.row in rows]
    outcomes = runner.outcomes([control.wrong for control in chosen], jobs)
    caught = sum(map(judge.catches, chosen, outcomes))
    print(
        f"{agreeing} of {len(rows)} rows agree; {caught} of {len(chosen)} controls differ."
    )
    if distances:
        spread = math.hypot(*distances) / math.sqrt(len(distances))
        print(
            f"Distances: root mean square {spread:.2f}, largest {max(map(abs, distances)):.1f}."
        )
    return agreeing == len(rows) and caught == len(chosen)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("program", nargs="?", help="anymd")
    action.add_argument(
        "--peers", action="store_true", help="compare the peers with their own record"
    )
    action.add_argument("--measure", action="store_true", help="rewrite the record")
    action.add_argument("--list", action="store_true", help="name the rows")
    parser.add_argument("--only", default="", help="a pattern for the rows' names")
    parser.add_argument("--short", action="store_true", help="fewer runs of each row")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seed", type=int, default=1, help="the record's is 0")
    parser.add_argument("--device", default="host")
    parser.add_argument(
        "--options", default="", help="for anymd: --options=--exact-mesh"
    )
    parser.add_argument("--verbose", action="store_true", help="show all comparisons")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    rows = [row for row in ROWS if re.search(args.only, row.name)]
    if not rows:
        sys.exit("no row matches")
    if args.list:
        print(*(row.name for row in rows), sep="\n")
    elif args.measure:
        sys.exit(not record(Runner([], RUNS, 0), rows, args.jobs))
    else:
        anymd = []
        if args.program:
            program = shutil.which(args.program) or sys.exit(
                f"cannot run {args.program}"
            )
            anymd = [os.path.abspath(program), f"--device={args.device}"]
            anymd += shlex.split(args.options)
        runner = Runner(anymd, SHORT_RUNS if args.short else RUNS, args.seed)
        sys.exit(not compare(runner, rows, args.jobs, args.verbose))


if __name__ == "__main__":
    main()
