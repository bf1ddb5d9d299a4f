"""Ordinary Amber jobs for differential.py. Each runs in sander and in anymd amber."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from varied import (
    ENVIRONMENT,
    ON_HOST,
    Case,
    Dials,
    Settings,
    Terms,
    Verdict,
    differences,
    judge_failure,
    must_run,
    run,
)

PROGRAM = "sander"
# The force field, the water, and what tleap does with the peptide.
SYSTEMS = {
    "box": ("ff14SB", "tip3p", "solvateBox m TIP3PBOX 9.5 iso\naddIons m Cl- 0"),
    "octahedron": ("ff19SB", "opc", "solvateOct m OPCBOX 11\naddIons m Cl- 0"),
    "charged": ("ff14SB", "spce", "solvateBox m SPCBOX 9.5 iso"),
    "dry": ("ff14SB", "tip3p", "set default PBRadii mbondi3"),
}
# A key that begins with "ewald." goes into that namelist.
BASE = "SYSTEM = box; nstlim = 6; ntpr = 1; dt = 0.001; ntx = 5; irest = 1; ntc = 2; ntf = 2; tol = 1e-8; cut = 7; ig = 1"
DRY = "SYSTEM = dry; ntb = 0; cut = 999"
DIALS: Dials = [
    [
        "SYSTEM = octahedron", "SYSTEM = charged", f"{DRY}; igb = 1", f"{DRY}; igb = 2; saltcon = 0.15",
        f"{DRY}; igb = 5; extdiel = 40; rgbmax = 10", f"{DRY}; igb = 6", f"{DRY}; igb = 7", f"{DRY}; igb = 8; intdiel = 2",
        f"{DRY}; igb = 5; cut = 12",
    ],
    ["imin = 1; irest = 0; ntx = 1", "imin = 1; irest = 0; ntx = 1; ntmin = 2", "ntx = 1; irest = 0", "irest = 0",
     "ntx = 1; irest = 0; tempi = 200", "dt = 0.002", "t = 12.5; irest = 0"],
    ["ntc = 1; ntf = 1; dt = 0.0005", "ntf = 1", "jfastw = 4", "noshakemask = ':2'; ntf = 1"],
    ["ntt = 1; tautp = 0.1; temp0 = 350", "ntt = 3; gamma_ln = 2", "ntt = 2; vrand = 3", "ntt = 11", "vlimit = -1",
     "ntt = 1; nmropt = 1; LINES = &wt type='TEMP0', istep1=0, istep2=6, value1=100, value2=900 /|&wt type='END' /"],
    ["ntp = 1", "ntp = 1; ntb = 2; taup = 0.2; pres0 = 500; comp = 30", "ntp = 2", "ntp = 1; barostat = 2; mcbarint = 2",
     "ntp = 3; csurften = 3; gamma_ten = 20"],
    ["nscm = 0", "nscm = 2", "iwrap = 1", "ntwx = 2; ntwv = -1; ntwr = 3", "ntwx = 1; ioutfm = 0; ntxo = 1; ntwe = 2"],
    [
        "ntr = 1; restraintmask = '@CA,C,N'; restraint_wt = 10", "ntr = 1; restraintmask = ':1-3 & !@H='; restraint_wt = 2.5",
        "ntr = 1; LINES = held|5.0|RES 1 2|END|END", "ibelly = 1; bellymask = ':1-3'", "ibelly = 1; bellymask = '!:1-5'",
    ],
    [
        "ewald.order = 6", "ewald.nfft1 = 45; ewald.nfft2 = 48; ewald.nfft3 = 54", "ewald.dsum_tol = 1e-6",
        "ewald.ew_coeff = 0.4", "ewald.vdwmeth = 0", "ewald.netfrc = 0", "ewald.skinnb = 1.5; ewald.nbflag = 1",
        "ewald.opt_infl = 0", "fswitch = 6; ewald.vdwmeth = 0", "ewald.order = 5",
    ],
    ["nsnb = 10; ntrx = 1", "ncyc = 5; dx0 = 0.02; maxcyc = 1", "surften = 0.005; clambda = 0.5", "dielc = 1.0d0; ntave = 3"],
]
LACKING = re.compile(r"ibelly.* (generalized Born|igb)")
KINETIC = re.compile(r"TEMP|PRESS|Etot|EKtot|EKCMT|VIRIAL")


def mdin_text(settings: Settings, style: int = 0) -> str:
    """In one of the ways in which people write such a file. LINES follow the namelists, with bars between them."""
    random = Random(style)

    def namelist(name: str, pairs: list[tuple[str, str]]) -> str:
        if not style:
            return f" &{name}\n" + "".join(f"  {key} = {value},\n" for key, value in pairs) + " /\n"
        random.shuffle(pairs)
        words = [random.choice([key, key.upper()]) + random.choice(["=", " = ", "\t= "]) + value +
                 random.choice([", ", ",\n", " ", "\n", ", ! a note\n"]) for key, value in pairs]
        return random.choice([" &", "&"]) + name + "\n " + "".join(words) + random.choice(["\n /\n", "\n &end\n", "\n/\n"])

    ewald = [(key.removeprefix("ewald."), value) for key, value in settings.items() if key.startswith("ewald.")]
    control = [(key, value) for key, value in settings.items() if key.islower() and not key.startswith("ewald.")]
    text = "a job\n" + namelist("cntrl", control) + (namelist("ewald", ewald) if ewald else "")
    return text + "".join(f" {line}\n" if line[0] == "&" else f"{line}\n" for line in settings.get("LINES", "").split("|") if line)


def system_folder(work: Path, name: str) -> Path:
    """A peptide of five residues, after a short run."""
    folder = work / name
    if folder.exists():
        return folder
    folder.mkdir()
    ENVIRONMENT.setdefault("AMBERHOME", str(Path(os.path.realpath(shutil.which(PROGRAM) or PROGRAM)).parents[1]))
    protein, water, last = SYSTEMS[name]
    (folder / "leap.in").write_text(f"source leaprc.protein.{protein}\nsource leaprc.water.{water}\n"
                                    f"m = sequence {{ ACE LYS SER ALA NME }}\n{last}\nsaveAmberParm m prmtop refc\nquit\n")
    must_run(["tleap", "-f", "leap.in"], folder)
    fresh = f"ntx = 1; irest = 0; ntpr = 100; {DRY + '; igb = 1' if name == 'dry' else ''}"
    for start, end, choice in (("refc", "relaxed", "imin = 1; maxcyc = 30"), ("relaxed", "inpcrd", "nstlim = 50; tempi = 300")):
        (folder / "mdin").write_text(mdin_text(Case((fresh, choice)).settings(BASE)))
        must_run([PROGRAM, "-O", "-c", start, "-r", end], folder)
    return folder


def listed_cases(_work: Path) -> Iterator[Case]:
    """sander prints no list of its keys."""
    return iter(())


def read_steps(path: Path) -> list[Terms]:
    results = re.split(r"A V E R A G E S|FINAL RESULTS", path.read_text("latin-1").partition("RESULTS")[2])[0]
    blocks = (block.partition("-----")[0] for block in results.split(" NSTEP")[1:])
    return [{name: float(value) for name, value in re.findall(r"((?:1-4 )?[A-Z][\w()]*) *= *(-?\d+\.\d+)", block)}
            for block in blocks]


def tolerance(terms: Terms, slack: float, drawn: bool, name: str) -> float | None:
    if drawn and KINETIC.match(name):
        return None
    size = max(abs(terms[name]), abs(terms.get("EELEC", 0)) if re.match("E[tP]|VIRIAL", name) else 0)
    return slack * {"PRESS": 1.0, "TEMP(K)": 0.02}.get(name, 0.002 + 2e-5 * size)


def judge(anymd: str, work: Path, case: Case, folder: Path) -> Verdict:
    settings = case.settings(BASE)
    shutil.copytree(system_folder(work, settings["SYSTEM"]), folder)
    (folder / "mdin").write_text(mdin_text(settings, case.style))
    status, text = run([PROGRAM, "-O", "-o", "theirs"], folder)
    theirs = [] if status else read_steps(folder / "theirs")
    if not theirs:
        return Verdict("skipped", " ".join(((folder / "theirs").read_text("latin-1") + text).split())[-100:])
    status, text = run([anymd, "amber", "-O", "-o", "ours", *ON_HOST], folder)
    if status:
        return judge_failure(status, text, LACKING.search)
    ours = read_steps(folder / "ours")
    drawn = "tempi" in settings or settings.get("ntt", "0") not in ("0", "1") or settings.get("barostat") == "2"
    # The weak thermostats are the same to first order in the change of the kinetic energy in one step.
    sudden = settings.get("ntt") == "1" and (settings["ntx"] == "1" or settings["ntc"] == "1")
    if settings["irest"] == "0":  # sander prints these before it has them for the first half step
        theirs[0] = {name: value for name, value in theirs[0].items() if name not in ("EKCMT", "PRESS", "SURFTEN")}
    problems = []
    for step, slack in [(0, 1.0)] + [(-1, 5.0)] * (not drawn and not sudden and "imin" not in settings):
        problems += differences(f"block {step}", theirs[step], ours[step], partial(tolerance, theirs[step], slack, drawn))
    return Verdict("WRONG" if problems else "agrees", "; ".join(problems[:4]))
