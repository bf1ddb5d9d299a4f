"""What the two halves of differential.py share: cases, verdicts, and the comparison of two runs."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
ON_HOST = ["--device", "host", "--threads", "1", "--exact-mesh"]
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1", "GMX_MAXBACKUP": "-1", "GMX_DISABLE_GPU_DETECTION": "1"}

Settings = dict[str, str]
Terms = dict[str, float]
# Each dial is a list of choices, and each choice is "key = value" pairs between semicolons. Keys in capitals are not
# settings: SYSTEM picks the molecules, and the others are explained where they are read.
Dials = list[list[str]]


@dataclass(frozen=True)
class Case:
    choices: tuple[str, ...]
    style: int = 0  # seeds the spelling and layout of the run file; 0 for a clean one

    def settings(self, base: str) -> Settings:
        pairs = (pair.partition("=") for choice in (base, *self.choices) for pair in choice.split(";"))
        return {key.strip(): value.strip() for key, _, value in pairs if key.strip()}

    def __str__(self) -> str:
        return "; ".join(self.choices) + (f" (style {self.style})" if self.style else "")


@dataclass(frozen=True)
class Verdict:
    status: str  # "agrees", "lacking", "WRONG", or "skipped" if the real engine refuses the case
    note: str = ""


def single_cases(dials: Dials) -> Iterator[Case]:
    return (Case((choice,)) for dial in dials for choice in dial)


def random_case(dials: Dials, random: Random) -> Case:
    return Case(tuple(random.choice(dial) for dial in dials if random.random() < 0.3), random.randrange(1, 1000))


def run(command: list[str], folder: Path) -> tuple[int, str]:
    """The exit status, and all that was printed."""
    try:
        done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace", timeout=60, check=False)
    except subprocess.TimeoutExpired:
        return 124, "no end within 60 s"
    return done.returncode, done.stdout


def must_run(command: list[str], folder: Path) -> None:
    status, text = run(command, folder)
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{text[-2000:]}")


def judge_failure(status: int, text: str, lacking: Callable[[str], object]) -> Verdict:
    """A refusal is right only if it comes before the first step, and names physics that anymd lacks."""
    message = " ".join(text.rpartition("anymd: ")[2].split())[:240]
    return Verdict("lacking" if status == 2 and lacking(message) else "WRONG", message)


def differences(label: str, theirs: Terms, ours: Terms, tolerance: Callable[[str], float | None]) -> list[str]:
    """A term whose tolerance is None is not compared. One that anymd leaves out counts as zero."""
    return [
        f"{label} {name} {ours.get(name, 0):.7g}, not {value:.7g}"
        for name, value in theirs.items()
        if (allowed := tolerance(name)) is not None and not abs(ours.get(name, 0) - value) <= allowed
    ]
