#!/usr/bin/env python3
"""Varies ordinary GROMACS and Amber jobs, and runs each in the real engine and in anymd.

What the real engine accepts, anymd must run with the same numbers, or refuse by naming physics that it lacks. The
cases are every choice alone, every key and value that grompp lists, and then random mixtures in random spellings.
It tests the engines that are on the PATH: gmx, and sander with tleap.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import varied_amber
import varied_gromacs
from varied import random_case, single_cases

ENGINES = {"gromacs": varied_gromacs, "amber": varied_amber}
SHORT_MIXTURES = 20


def try_engine(name: str, options: argparse.Namespace, work: Path) -> Counter[str]:
    engine, random = ENGINES[name], Random(options.seed)
    work.mkdir()
    cases = [] if options.short else [*single_cases(engine.DIALS), *engine.listed_cases(work)]
    cases += [random_case(engine.DIALS, random) for _ in range(SHORT_MIXTURES if options.short else options.mixtures)]
    count: Counter[str] = Counter()
    for number, case in enumerate(cases):
        if not re.search(options.only, f"{name}-{number}: {case}"):
            continue
        folder = work / str(number)
        verdict = engine.judge(options.anymd, work, case, folder)
        count[verdict.status] += 1
        if verdict.status == "WRONG" or options.verbose:
            print(f"{verdict.status:8}{name}-{number}: {str(case)[:400]}" + f"\n{'':10}{verdict.note}" * bool(verdict.note),
                  flush=True)
        if verdict.status != "WRONG":
            shutil.rmtree(folder, ignore_errors=True)
    print(f"{name}: {count['agrees']} agree, {count['lacking']} name what anymd lacks, {count['WRONG']} are wrong; "
          f"{engine.PROGRAM} refuses {count['skipped']}")
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("anymd", type=os.path.abspath)
    parser.add_argument("--short", action="store_true", help=f"only {SHORT_MIXTURES} mixtures for each engine")
    parser.add_argument("--mixtures", type=int, default=200, help="for each engine")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose line matches")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder, and leave the wrong cases")
    parser.add_argument("--verbose", action="store_true", help="print every case")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        work.mkdir(exist_ok=not options.keep)
        for name, engine in ENGINES.items():
            if shutil.which(engine.PROGRAM):
                total += try_engine(name, options, work.resolve() / name)
            else:
                print(f"{name}: skipped, since {engine.PROGRAM} is not on the PATH")
    return 0 if total["agrees"] and not total["WRONG"] else 1


if __name__ == "__main__":
    sys.exit(main())
