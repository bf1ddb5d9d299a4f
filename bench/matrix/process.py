"""What the engines' drivers share: where a job runs, running a program, and what a timing holds."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# "time" is in microseconds, for a step or for the whole start. "energy" is the potential at the start, in kcal/mol.
Timing = dict[str, Any]


class Failure(Exception):
    """One engine failed on one row."""


@dataclass(frozen=True)
class Machine:
    host: bool  # no GPU
    threads: int
    timeout: float  # seconds for one run of a program

    def run(self, command: list[str], folder: Path, **environment: str) -> float:
        """Return the seconds that the command took. What it prints is left in the folder."""
        output = folder / f"{Path(command[0]).name}.out"
        began = time.perf_counter()
        with output.open("w") as file:
            process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=file, env=os.environ | environment)
            with deadline(process, self.timeout):
                status = process.wait()
        seconds = time.perf_counter() - began
        if status:
            raise Failure(f"status {status} after {seconds:.0f} s: {last_words(output)}")
        return seconds


@contextmanager
def deadline(process: "subprocess.Popen[Any]", seconds: float) -> Iterator[None]:
    """Kill the process if the block takes too long. Popen.wait's own timeout polls, which would blur the times."""
    timer = threading.Timer(seconds, process.kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def last_words(output: Path) -> str:
    return " ".join(output.read_text(errors="replace").split())[-500:]


def find(pattern: str, path: Path) -> str:
    found = re.search(pattern, path.read_text(errors="replace"), re.MULTILINE)
    if not found:
        raise Failure(f"{path} has nothing like {pattern}")
    return found[1]


def time_minimisation(run: Callable[[int], float], steps: int, log: Path) -> float:
    """GROMACS's minimisers report no times, so take a run of one step from a whole one."""
    overhead = run(1)
    seconds = run(steps)
    if seconds <= overhead:
        raise Failure(f"{steps} steps are too few to time")
    return 1e6 * (seconds - overhead) / max(1, int(find(r"converge.* in (\d+) steps", log)) - 1)
