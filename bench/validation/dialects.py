"""One description of a run, as each dialect's files; and each dialect's outputs.

Series are in kcal/mol, A, K and bar.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import fluids
from molecules import KJ_PER_KCAL, Start, amber_system, gromacs_system

Series = dict[str, list[float]]

LOG = "stdout"


@dataclass(frozen=True)
class Run:
    dialect: str
    fluid: fluids.Fluid
    steps: int
    interval: int  # steps between samples
    thermostat: str = ""
    barostat: str = ""
    temperature: float = 300
    pressure: float = 1
    step_scale: float = 1  # of the fluid's time step
    switched: bool = True  # whether the Lennard-Jones force goes smoothly to zero
    fresh_lists: bool = False  # NAMD only: build the pair list at every step
    options: tuple[str, ...] = ()
    ladder: tuple[float, ...] = ()  # all replicas' temperatures, if it is one of them

    @property
    def timestep(self) -> float:
        return self.fluid.timestep * self.step_scale

    @property
    def switch(self) -> float:
        return self.fluid.cutoff - 1.5


# Each dialect's settings for a method. T is the temperature and P the pressure.
METHODS = {
    "namd": {
        "langevin": "langevin on; langevinTemp {T}; langevinDamping 5",
        "stochRescale": "stochRescale on; stochRescaleTemp {T}\n"
        "stochRescalePeriod 0.1; stochRescaleFreq 10",
        "reassignFreq": "reassignFreq 40; reassignTemp {T}",
        "rescaleFreq": "rescaleFreq 10; rescaleTemp {T}",
        "langevinPiston": "langevinPiston on; langevinPistonTarget {P}\n"
        "langevinPistonTemp {T}; langevinPistonPeriod 100; langevinPistonDecay 50",
        "MonteCarloPressure": "MonteCarloPressure on\n"
        "MonteCarloPressureTarget {P}; MonteCarloTemp {T}",
        "BerendsenPressure": "BerendsenPressure on; BerendsenPressureTarget {P}\n"
        "BerendsenPressureCompressibility 4.5e-5; BerendsenPressureRelaxationTime 1000",
    },
    "amber": {
        "ntt=1": "ntt=1, temp0={T}, tautp=0.1",
        "ntt=2": "ntt=2, temp0={T}, vrand=40",
        "ntt=3": "ntt=3, temp0={T}, gamma_ln=5",
        "ntt=11": "ntt=11, temp0={T}, tautp=0.1",
        "barostat=1": "ntp=1, barostat=1, pres0={P}, taup=1",
        "barostat=2": "ntp=1, barostat=2, pres0={P}, taup=1",
    },
    "gromacs": {
        "steep": "integrator = steep\ntau-t = 1",
        "sd": "integrator = sd\ntau-t = 0.2\ncomm-mode = none",
        "v-rescale": "tcoupl = v-rescale\ntau-t = 0.1",
        "berendsen": "tcoupl = berendsen\ntau-t = 0.1",
        "C-rescale": "pcoupl = C-rescale\nref-p = {P}\ncompressibility = 4.5e-5",
        "C-rescale semiisotropic": "pcoupl = C-rescale\npcoupltype = semiisotropic\n"
        "ref-p = {P} {P}\ncompressibility = 0 1.35e-4",
        "Berendsen": "pcoupl = Berendsen\nref-p = {P}\ncompressibility = 4.5e-5",
    },
}


def coupling(run: Run) -> str:
    names = [name for name in (run.thermostat, run.barostat) if name]
    text = "".join(METHODS[run.dialect][name] + "\n" for name in names)
    return text.format(T=run.temperature, P=run.pressure)


def namd_files(run: Run, start: Start) -> dict[str, str]:
    fluid, (x, y, z) = run.fluid, start.edges
    script = (
        "amber on; parmfile prmtop; ambercoor inpcrd; exclude scaled1-4\n"
        f"cellBasisVector1 {x} 0 0; cellBasisVector2 0 {y} 0\n"
        f"cellBasisVector3 0 0 {z}; temperature {run.temperature}\n"
        f"cutoff {fluid.cutoff}; timestep {run.timestep}; rigidBonds all\n"
        f"outputName out; outputEnergies {run.interval}; outputEnergiesPrecision 7\n"
        f"outputPressure {run.interval}\n{coupling(run)}"
    )
    if run.switched:
        script += f"vdwForceSwitching on; switchdist {run.switch}\n"
    script += f"switching {run.switched}\n"
    if fluid.charged:
        script += "PME on; PMEGridSpacing 1\n"
    if run.fresh_lists:
        script += f"for {{set i 0}} {{$i < {run.steps}}} {{incr i}} "
        script += "{run 1; checkpoint; revert}\n"
    else:
        script += f"run {run.steps}\n"
    return {"run.namd": script} | amber_system(fluid.molecules, start)


def namd_series(folder: Path) -> Series:
    rows: dict[str, dict[str, list[str]]] = {}
    for line in (folder / LOG).read_text().splitlines():
        if line.startswith(("ETITLE:", "ENERGY:", "PRESSURE:")):
            tag, step, *words = line.split()
            rows.setdefault(tag, {})[step] = words  # a later run repeats its start
    names = {"potential": "POTENTIAL", "kinetic": "KINETIC", "volume": "VOLUME"}
    titles = rows["ETITLE:"]["TS"]
    series = {
        name: [float(row[titles.index(title)]) for row in rows["ENERGY:"].values()]
        for name, title in names.items()
    }
    series["tensor"] = [float(w) for row in rows["PRESSURE:"].values() for w in row]
    series["temperature"] = [float(rows["ENERGY:"]["0"][titles.index("TEMP")])]
    return series


def amber_files(run: Run, start: Start) -> dict[str, str]:
    fluid = run.fluid
    mdin = (
        f"{fluid.title}\n&cntrl\nnstlim={run.steps}, dt={run.timestep / 1000}\n"
        f"ntc=2, ntf=2, cut={fluid.cutoff}, tempi={run.temperature}\n"
        f"ntb={1 + bool(run.barostat)}, fswitch={run.switch if run.switched else -1}\n"
        f"ntpr={run.steps}, ntwr={run.steps}, ntwe={run.interval}, ntxo=1\n"
        f"{coupling(run)}/\n&ewald\nvdwmeth=0\n"
        + ("" if fluid.charged else "nfft1=4, nfft2=4, nfft3=4\n")
    )
    return {"mdin": mdin + "/\n"} | amber_system(fluid.molecules, start)


def amber_series(folder: Path) -> Series:
    text = (folder / "mden").read_text()
    words = re.sub(r"(?m)^L\d+", "", text).split()
    width = len(words) // text.count("L0")  # the titles are the first record
    names = {
        "potential": "E_pot",
        "kinetic": "EKinetic",
        "volume": "volume",
        "temperature": "Temp",
        "pressure": "Pressure",
        "pressure along z": "pres_Z",
        "height": "BoxZ",
    }
    return {
        name: [float(word) for word in words[width + words.index(title) :: width]]
        for name, title in names.items()
    }


def gromacs_files(run: Run, start: Start) -> dict[str, str]:
    fluid = run.fluid
    mdp = (
        f"dt = {run.timestep / 1000}\nnsteps = {run.steps}\nnstlog = 0\n"
        f"nstenergy = {run.interval}\ngen-vel = yes\ngen-temp = {run.temperature}\n"
        f"rcoulomb = {fluid.cutoff / 10}\nrvdw = {fluid.cutoff / 10}\n{coupling(run)}"
    )
    if run.switched:
        mdp += f"vdw-modifier = force-switch\nrvdw-switch = {run.switch / 10}\n"
    if fluid.charged:
        mdp += "coulombtype = pme\nfourierspacing = 0.1\n"
    if run.thermostat:
        mdp += f"tc-grps = system\nref-t = {run.temperature}\n"
    if run.barostat:
        mdp += "tau-p = 1\n"
    return {"grompp.mdp": mdp} | gromacs_system(fluid.molecules, start)


def read_edr(data: bytes) -> Series:
    """For files in single precision whose frames have no blocks."""
    frame_header, summed_steps_at = 72, 28
    (count,), at, texts = struct.unpack_from(">i", data, 8), 12, []
    for _ in range(2 * count):
        (length,) = struct.unpack_from(">i", data, at)
        texts.append(data[at + 4 : at + 4 + length].decode())
        at += 4 + (length + 3) // 4 * 4
    frames = []
    while at < len(data):
        (summed_steps,) = struct.unpack_from(">i", data, at + summed_steps_at)
        stride = 3 if summed_steps else 1  # two sums follow each value
        frame = struct.Struct(f">{frame_header}x{stride * count}f")
        frames.append(frame.unpack_from(data, at)[::stride])
        at += frame.size
    return dict(zip(texts[::2], map(list, zip(*frames))))


def gromacs_series(folder: Path) -> Series:
    terms = read_edr((folder / "ener.edr").read_bytes())
    names = {
        "potential": ("Potential", 1 / KJ_PER_KCAL),
        "kinetic": ("Kinetic En.", 1 / KJ_PER_KCAL),
        "conserved": ("Conserved En.", 1 / KJ_PER_KCAL),
        "volume": ("Volume", 1000),
        "temperature": ("Temperature", 1),
        "pressure": ("Pressure", 1),
        "pressure along z": ("Pres-ZZ", 1),
        "height": ("Box-ZZ" if "Box-ZZ" in terms else "Box-Z", 10),
        "shear": ("Box-YX", 10),
        "tension": ("#Surf*SurfTen", 10),
    }
    return {
        name: [scale * value for value in terms[title]]
        for name, (title, scale) in names.items()
        if title in terms
    }


def exchanges(log: str, pair: int) -> list[float]:
    """One for each attempt of a pair of replicas that was accepted, else zero."""
    attempts = re.findall(r"Repl ex (.*)\n.*Repl pr (.*)", log)
    return [
        float(f"x {pair + 1:2}" in marks)
        for marks, chances in attempts
        if chances[1 + 5 * pair : 6 + 5 * pair].strip()
    ]


@dataclass(frozen=True)
class Dialect:
    arguments: tuple[str, ...]
    log: str
    files: Callable[[Run, Start], dict[str, str]]
    series: Callable[[Path], Series]

    def write(self, folder: Path, run: Run, start: Start) -> None:
        folder.mkdir()
        for name, text in self.files(run, start).items():
            (folder / name).write_text(text)


DIALECTS = {
    "namd": Dialect(("namd", "run.namd"), LOG, namd_files, namd_series),
    "amber": Dialect(("amber", "-e", "mden"), "mdout", amber_files, amber_series),
    "gromacs": Dialect(("gromacs",), "md.log", gromacs_files, gromacs_series),
}

# Any number of processes, on this machine only.
MPIRUN = (
    *(
        "mpirun",
        "--quiet",
        "--oversubscribe",
        "--allow-run-as-root",
        "--bind-to",
        "none",
    ),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
    *("--mca", "odls_base_sigkill_timeout", "0"),  # or it waits after each failure
    *("--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "1"),
)
