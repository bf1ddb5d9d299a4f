"""Ordinary GROMACS jobs for differential.py. Each runs in gmx, in anymd gromacs and in anymd mdrun."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from dialects import read_edr
from varied import (
    INPUTS,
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
    single_cases,
)

PROGRAM = "gmx"
# The options of pdb2gmx, and the shape of the box.
SYSTEMS = {
    "amber": ("-ff amber99sb-ildn -water tip3p", "cubic"),
    "charmm": ("-ff charmm27 -water tips3p", "dodecahedron"),
    "opls": ("-ff oplsaa -water tip4p", "octahedron"),
    "gromos": ("-ff gromos54a7 -water spc", "cubic"),
    "sites": ("-ff amber03 -water spce -vsite hydrogens", "cubic"),
}
# GROMACS's constraints and pair list are made as exact as anymd's.
BASE = (
    "SYSTEM = amber; nsteps = 8; dt = 0.001; nstenergy = 8; nstcalcenergy = 4; coulombtype = pme; rcoulomb = 0.8;"
    "rvdw = 0.8; constraints = h-bonds; lincs-order = 12; lincs-iter = 4; shake-tol = 1e-6; nstlist = 1; ld-seed = 1;"
    "tc-grps = System; tau-t = 0.5; ref-t = 310; compressibility = 4.5e-5; ref-p = 1"
)
HEAT = "tcoupl = berendsen; nsttcouple = 1"
TWO_BATHS = "tc-grps = Protein non-Protein; tau-t = 0.1 0.2; ref-t = 250 330"
DIALS: Dials = [
    [f"SYSTEM = {name}" for name in SYSTEMS if name != "amber"],
    ["integrator = md-vv", "integrator = sd"],
    ["dt = 0.002", "dt = 5e-4; tinit = 3.5", "init-step = 1001", "continuation = yes; FROM = start.trr",
     "gen-vel = yes; gen-seed = 5"],
    [
        "coulombtype = cut-off", "coulomb-modifier = none",
        "coulombtype = reaction-field", "coulombtype = reaction-field; epsilon-rf = 61; epsilon-r = 1.5",
        "coulombtype = P3M-AD", "coulombtype = P3M-AD; pme-order = 5", "rcoulomb = 0.95", "epsilon-r = 2",
        "coulombtype = Ewald; fourierspacing = 0.3; SHAPE = rectangular", "pme-order = 6; fourierspacing = 0.16",
        "fourier-nx = 20; fourier-ny = 25; fourier-nz = 28", "ewald-rtol = 1e-4",
    ],
    [
        "vdw-modifier = none", "vdw-modifier = force-switch; rvdw-switch = 0.6", "vdwtype = shift; rvdw-switch = 0.5",
        "vdw-modifier = potential-switch; rvdw-switch = 0.7", "vdwtype = switch; rvdw-switch = 0.65",
    ],
    ["DispCorr = Ener", "DispCorr = EnerPres", "DispCorr = AllEnerPres"],
    [
        "constraints = none", "constraints = all-bonds", "constraints = h-angles; constraint-algorithm = shake",
        "constraint-algorithm = shake", "constraints = none; morse = yes", "mass-repartition-factor = 3",
    ],
    [
        HEAT, f"{HEAT}; {TWO_BATHS}", "tcoupl = v-rescale", f"tcoupl = v-rescale; {TWO_BATHS}", TWO_BATHS,
        "tcoupl = nose-hoover; nsttcouple = 1", f"{HEAT}; tc-grps = Protein SOL; tau-t = -1 0.1; ref-t = 300 400",
        "tcoupl = nose-hoover; nsttcouple = 1; print-nose-hoover-chain-variables = yes; nh-chain-length = 3",
        (f"{HEAT}; annealing = single; annealing-npoints = 2; annealing-time = 0 0.02;"
        "annealing-temp = 300 900"),
    ],
    [
        "pcoupl = berendsen", "pcoupl = C-rescale; tcoupl = v-rescale", "pcoupl = Parrinello-Rahman",
        "pcoupl = berendsen; pcoupltype = semiisotropic; compressibility = 4.5e-5 0; ref-p = 1 1",
        "pcoupl = berendsen; pcoupltype = surface-tension; compressibility = 4.5e-5 4.5e-5; ref-p = 200 1",
        ("pcoupl = Parrinello-Rahman; pcoupltype = anisotropic; compressibility = 4e-5 4e-5 4e-5 1e-5 1e-5 1e-5;"
        "ref-p = 1 1 1 0 0 0"),
    ],
    ["comm-mode = none", "nstcomm = 4", "nstcomm = 4; comm-grps = Protein Water", "comm-grps = Protein"],
    [
        "define = -DPOSRES", "define = -DPOSRES -DPOSRES_WATER; refcoord-scaling = all", "define = -DFLEXIBLE",
        "define = -DPOSRES; refcoord-scaling = com",
    ],
    [
        "freezegrps = C-alpha; freezedim = Y Y Y", "freezegrps = Protein; freezedim = N N N",
        "freezegrps = Protein; freezedim = N N Y; constraints = none; continuation = no",
    ],
    [
        "electric-field-z = 0.5 0 0 0", "electric-field-x = 2 150 0 0",
        "electric-field-x = 1 0 0 0; electric-field-y = -3 300 0.005 0.004",
    ],
    ["energygrps = Protein", "energygrps = Backbone SOL", "nstxout = 4; nstvout = 4; nstfout = 8",
     "nstxout-compressed = 2; compressed-x-grps = Protein", "nstcalcenergy = 1; nstlog = 1"],
    ["title = a job; cpp = /lib/cpp", "ns-type = grid; optimize-fft = yes", "nstxtcout = 4; xtc-precision = 100",
     "sc-alpha = 0.5; pull-ngroups = 2; wall-type = 9-3", "rlist = 1.0; verlet-buffer-tolerance = -1"],
    ["START = pdb", "START = g96", "FROM = start.trr", "FROM = start.cpt"],
    # Each minimiser imposes constraints on its start in its own way.
    [f"integrator = {name}; constraints = none; define = -DFLEXIBLE" for name in ("steep", "cg")],
]
# These are not mixed with others. In the first, rounding decides whether a pair at the cutoff adds a large energy.
# GROMACS begins the rest in ways of its own under some other settings.
ALONE = [
    "coulombtype = cut-off; coulomb-modifier = none; nsteps = 0",
    "integrator = md-vv-avek; nsttcouple = 1; nstpcouple = 1", "freezegrps = Protein; freezedim = N N Y",
    "freezegrps = C-alpha SOL; freezedim = Y N Y N Y N", "freezegrps = Protein; freezedim = N N Y; constraints = all-bonds",
]
LACKING = re.compile(
    r"(?i)(integrator = (bd|nm|tpi|mimic)|andersen|\bmts\b|awh|rotation|expanded|tempering|swapcoords|pbc = (no|screw)|"
    r"epsilon-surface|acceleration|deform|-active|qmmm|fmm|ensemble).* not supported"
)
KINETIC = re.compile(r"Kinetic|Total|Conserved|Temperature|T-|Pres[s-]|Vir-|#Surf|Enthalpy")
NOT_COMPARED = re.compile(r"Constr\.|Conserved|Lamb-|v?Xi-|Box-Vel")


def gmx(line: str) -> list[str]:
    return [PROGRAM, *line.split()]


def mdp_text(settings: Settings, style: int = 0) -> str:
    """In one of the ways in which people write such a file."""
    random = Random(style)
    lines = []
    for key, value in settings.items():
        if key.isupper():
            continue
        if not style:
            lines.append(f"{key} = {value}")
            continue
        spelt = random.choice([key, key.upper(), key.replace("-", "_"), key.title()])
        equals = random.choice(["=", " = ", "\t=\t", "   =  "])
        lines.append(random.choice(["", " ", "\n", "; a = b\n"]) + spelt + equals + value + random.choice(["", " ", " ; a"]))
    if style:
        random.shuffle(lines)
    return "\n".join([*lines, ""]).replace("\n", "\r\n" if style % 2 else "\n")


def build_system(folder: Path, name: str) -> None:
    """Four residues in water, after a short run."""
    options, shape = SYSTEMS[name]
    folder.mkdir()
    lines = (INPUTS / "protein" / "trpcage.pdb").read_text().splitlines(keepends=True)
    atoms = [line for line in lines if line.startswith("ATOM") and int(line[22:26]) in range(10, 14)]
    (folder / "peptide.pdb").write_text("".join(atoms))
    must_run(gmx(f"pdb2gmx -f peptide.pdb -o peptide.gro -ignh -missing {options}"), folder)
    must_run(gmx(f"editconf -f peptide.gro -o box.gro -c -box {2.2 if shape == 'cubic' else 2.5} -bt {shape}"), folder)
    must_run(gmx(f"solvate -cp box.gro -cs {'tip4p' if 'tip4p' in options else 'spc216'} -o start.gro -p topol.top"), folder)
    shutil.copy(folder / "start.gro", folder / "references.gro")
    for choice in ("integrator = steep; nsteps = 60", "nsteps = 100; gen-vel = yes; gen-seed = 1; nstxout = 50; nstvout = 50"):
        (folder / "start.mdp").write_text(mdp_text(Case((choice,)).settings(BASE)))
        must_run(gmx("grompp -f start -c start.gro -o start -maxwarn 9"), folder)
        must_run(gmx("mdrun -nt 1 -deffnm start"), folder)


def listed_cases(work: Path) -> Iterator[Case]:
    """Those that stand alone, and from grompp's own list of keys: all of them at their defaults, each number changed, and each choice."""
    yield from single_cases([ALONE])
    folder = system_folder(work, "amber")
    pairs = (line.partition("=") for line in (folder / "mdout.mdp").read_text().splitlines() if not line.startswith(";"))
    defaults = {key.strip(): value.strip() for key, _, value in pairs if key.strip()}
    base = Case(()).settings(BASE)
    yield Case(tuple(f"{key} = {value}" for key, value in defaults.items() if key not in base and key != "gen-vel"))
    numbers = {key: value for key, value in defaults.items() if re.fullmatch(r"-?[.\d]+(e[-+]?\d+)?", value)}
    for key, value in numbers.items():
        yield Case((f"{key} = {int(value) + 2 if value.lstrip('-').isdigit() else 0.9 * float(value)}",))
    (folder / "odd.mdp").write_text(mdp_text({key: "odd" for key, value in defaults.items() if value[:1].isalpha()
                                              and not key.endswith(("-grps", "-group")) and value not in ("false", "true")}))
    text = " ".join(run(gmx("grompp -f odd -c start.gro -o odd -po odd-out"), folder)[1].split())
    for key, choices in re.findall(r"for variable (\S+), using \S+ Next time use one of:((?: '[^']+')+)", text):
        yield from (Case((f"{key} = {choice}",)) for choice in re.findall(r"'([^']+)'", choices))


def system_folder(work: Path, name: str) -> Path:
    if not (work / name).exists():
        build_system(work / name, name)
    return work / name


def tolerance(terms: Terms, slack: float, drawn: bool, name: str) -> float | None:
    """For the rounding of a GROMACS in single precision, which grows with the largest parts of each sum."""
    def largest(pattern: str) -> float:
        return max((abs(value) for key, value in terms.items() if re.match(pattern, key)), default=0)

    if NOT_COMPARED.match(name) or (drawn and KINETIC.match(name)):
        return None
    if re.match(r"Pres[s-]|#Surf", name):
        return slack * (0.005 * largest("Pres-") + 3) * (3 if name[0] == "#" else 1)
    if name.startswith("Vir-"):
        return slack * (0.005 * largest("Vir-") + 1)
    if re.match(r"Coul|Potential|Total|Enthalpy", name):
        by_groups = any(":" in key for key in terms)  # for which GROMACS has a less exact kernel
        return slack * (1e-4 if by_groups else 3e-5) * largest(r"Coul|Potential")
    return slack * ((2e-2 if name == "Pres. DC" else 2e-4) * abs(terms[name]) + 0.004)


def compare(settings: Settings, folder: Path, name: str) -> list[str]:
    """The first step, and the last if both engines should take the same path."""
    chosen = {key: value.lower() for key, value in settings.items()}
    integrator, thermostat = chosen.get("integrator", "md"), chosen.get("tcoupl", "no")
    # The first pressure of md-vv already feels the thermostat's noise.
    drawn = chosen.get("gen-vel") == "yes" or not integrator.startswith("md") or (
        integrator != "md" and thermostat == "v-rescale")
    # With a bare cutoff, rounding decides on which side of it a pair falls, and that is worth 60 kJ/mol in water.
    bare = chosen.get("coulombtype") == "cut-off" and chosen.get("coulomb-modifier") == "none"
    same_path = not drawn and not bare and thermostat != "v-rescale" and chosen.get("pcoupl", "no") == "no"
    theirs, ours = (read_edr((folder / f"{stem}.edr").read_bytes()) for stem in ("gmx", name))
    problems = [] if list(theirs) == list(ours) or not integrator.startswith(("md", "sd")) else [
        f"{name}: other terms: {sorted(set(theirs) ^ set(ours))}"]
    for frame, slack in [(0, 1.0)] + [(-1, 4.0)] * same_path:
        expected, got = ({key: values[frame] for key, values in series.items()} for series in (theirs, ours))
        if chosen.get("pcoupltype") == "surface-tension":  # GROMACS takes the tension for a pressure in these
            expected = {key: value for key, value in expected.items() if key not in ("pV", "Enthalpy")}
        problems += differences(f"{name} frame {frame}", expected, got, partial(tolerance, expected, slack, drawn))
    return problems


def judge(anymd: str, work: Path, case: Case, folder: Path) -> Verdict:
    """START is the format of the coordinates, FROM the file of -t, and SHAPE a kind of box that the case needs."""
    settings = case.settings(BASE)
    if "SHAPE" in settings and SYSTEMS[settings["SYSTEM"]][1] != "cubic":
        return Verdict("skipped", "GROMACS's Ewald sum takes every box for rectangular")
    shutil.copytree(system_folder(work, settings["SYSTEM"]), folder)
    (folder / "run.mdp").write_text(mdp_text(settings, case.style), newline="")
    start = f"start.{settings.get('START', 'gro')}"
    if "START" in settings:
        must_run(gmx(f"editconf -f start.gro -o {start}"), folder)
    inputs = f"-f run.mdp -c {start} -r references.gro -p topol.top -maxwarn 99"
    inputs += f" -t {settings['FROM']}" if "FROM" in settings else ""
    for line in (f"grompp {inputs} -o run.tpr", "mdrun -nt 1 -s run.tpr -deffnm gmx"):
        status, text = run(gmx(line), folder)
        if status:
            cause = re.search(r"(?s)(?:ERROR 1 \[.*?\]|error|user input|not implemented):\s*(.*?)\n\n", text)
            return Verdict("skipped", " ".join((cause[1] if cause else text[-100:]).split())[:100])
    if not max(read_edr((folder / "gmx.edr").read_bytes()).get("Temperature", [0])) < 5000:
        return Verdict("skipped", "the system blows up in GROMACS")
    problems = []
    for name, arguments in (("gromacs", inputs), ("mdrun", "-s run.tpr")):
        status, text = run([anymd, name, *arguments.split(), "-deffnm", name, *ON_HOST], folder)
        if status:
            return judge_failure(status, text, LACKING.search)
        problems += compare(settings, folder, name)
    return Verdict("WRONG" if problems else "agrees", "; ".join(problems[:4]))
