"""Which thermostats and barostats are compared on which materials, and their input."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from materials import (
    CRYSTAL,
    DAMPED_WATER,
    FILM,
    GAS,
    LARGE_CRYSTAL,
    MELT,
    SOLID,
    WATER,
    Material,
)
from molecules import amber_system, columns, gromacs_system

# Names in braces stand for the material's numbers; see `settings`. Rows "as water" give
# water's compressibility in place of the true one, as users do.
BATH = "tc-grps = System; ref-t = {T}; tau-t = {tau}"
# Nose-Hoover's tau-t is a period. A solid does not damp that swing, which grows in GROMACS
# unless it couples at every step.
NOSE_HOOVER = "tcoupl = nose-hoover; tc-grps = System; ref-t = {T}; tau-t = {slow}"
GROMACS = {
    "no thermostat": "",
    "berendsen": f"tcoupl = berendsen; {BATH}",
    "v-rescale": f"tcoupl = v-rescale; {BATH}",
    "v-rescale, first group free": "tcoupl = v-rescale; tc-grps = First Rest;"
    "ref-t = 0 {T}; tau-t = -1 {tau}",
    "nose-hoover": NOSE_HOOVER,
    "nose-hoover at every step": f"{NOSE_HOOVER}; nsttcouple = 1",
    "md-vv chains": f"integrator = md-vv; {NOSE_HOOVER}",
    "md-vv v-rescale": f"integrator = md-vv; tcoupl = v-rescale; {BATH}",
    "sd": f"integrator = sd; {BATH}",
    "Berendsen": "pcoupl = Berendsen; tau-p = {slow}",
    "C-rescale": "pcoupl = C-rescale; tau-p = {slow}",
    "Parrinello-Rahman": "pcoupl = Parrinello-Rahman; tau-p = {period}",
    "MTTK": "pcoupl = MTTK; tau-p = {period}",
    "isotropic": "ref-p = {P}; compressibility = {beta}",
    # With constraints, GROMACS's pressure jumps in the step after C-rescale has acted.
    "in step with the samples": "ref-p = {P}; compressibility = {beta}; nstpcouple = 5",
    "as water": "ref-p = {P}; compressibility = 4.5e-5; nstpcouple = 5",
    "semi-isotropic": "pcoupltype = semiisotropic; ref-p = {P} {P};"
    "compressibility = {beta} {beta}",
    "area only": "pcoupltype = semiisotropic; ref-p = -30 {P};compressibility = 3e-6 0",
    "tension": "pcoupltype = surface-tension; ref-p = 150 {P};"
    "compressibility = 1e-4 1e-4",
    "unequal": "pcoupltype = anisotropic; ref-p = 2000 {P} -1000 0 0 0;"
    "compressibility = {beta} {beta} {beta} 0 0 0",
    "shear": "pcoupltype = anisotropic; ref-p = {P} {P} {P} 0 0 0;"
    "compressibility = {beta} {beta} {beta} {beta} {beta} {beta}",
}
AMBER = {
    # sander starts with a drift, whose removal at step 1,000 would show in so quiet a run.
    "ntt=1": "ntt=1, tautp={tau}, nscm=100",
    "ntt=2": "ntt=2, vrand={tau_steps}",
    "ntt=3": "ntt=3, gamma_ln={rate}",
    "ntt=11": "ntt=11, tautp={tau}",
    "ithermostat=1": "ischeme=1, ithermostat=1, therm_par={rate}",
    "ithermostat=2": "ischeme=1, ithermostat=2, therm_par={rate}",
    "barostat=1": "barostat=1, pres0={P}",
    "barostat=2": "barostat=2, pres0={P}, mcbarint=10",
    "isotropic": "ntp=1, comp={micro_beta}, taup={slow}",
    "as water": "ntp=1",
    "anisotropic": "ntp=2, comp={micro_beta}, taup={slow}",
    "tension": "ntp=3, csurften=3, gamma_ten=5, ninterface=2, comp=30, taup={slow}",
    "stretched": "ntp=3, csurften=3, gamma_ten=500, ninterface=2",
}


@dataclass(frozen=True)
class Row:
    dialect: str
    material: Material
    thermostat: str
    barostat: str = ""
    shape: str = ""  # how the cell may change

    @property
    def methods(self) -> list[str]:
        return [name for name in (self.thermostat, self.barostat, self.shape) if name]

    @property
    def name(self) -> str:
        return f"{self.material.name}: {self.dialect} {', '.join(self.methods)}"

    @property
    def quantities(self) -> list[str]:
        """The series that are compared."""
        names = ["temperature", "potential", "total"]
        if self.barostat or self.dialect == "gromacs":
            names.append("pressure")
        if self.barostat:
            names.append("volume")
        if self.shape in (
            "semi-isotropic",
            "anisotropic",
            "unequal",
            "shear",
            "tension",
            "stretched",
        ):
            names.append("pressure along z")
            if self.barostat != "barostat=2":  # sander's mden keeps the first edges
                names.append("height")
        if self.shape == "shear":
            names.append("shear")
        if self.material == FILM and self.dialect == "gromacs":
            names.append("tension")
        return names

    def trusts_peer(self, key: str) -> bool:
        """Under ntt=11, sander 26 draws kinetic energies that scatter 14% too little.

        run.py holds anymd's to the canonical distribution instead.
        """
        return self.thermostat != "ntt=11" or key.endswith(("mean", "total: half-life"))


PR = "Parrinello-Rahman"
ROWS = (
    Row("gromacs", SOLID, "berendsen", "Berendsen", "shear"),
    Row("gromacs", SOLID, "v-rescale", "C-rescale", "isotropic"),
    Row("gromacs", SOLID, "v-rescale", PR, "as water"),
    Row("gromacs", SOLID, "nose-hoover at every step", PR, "shear"),
    Row("gromacs", SOLID, "sd", PR, "semi-isotropic"),
    Row("gromacs", SOLID, "no thermostat", PR, "isotropic"),
    Row("gromacs", SOLID, "md-vv chains", "MTTK", "isotropic"),
    Row("amber", SOLID, "ntt=3", "barostat=1", "as water"),
    Row("amber", SOLID, "ntt=3", "barostat=2", "as water"),
    Row("amber", SOLID, "ntt=1", "barostat=1", "anisotropic"),
    Row("amber", SOLID, "ithermostat=1", "barostat=2", "anisotropic"),
    Row("amber", SOLID, "ntt=11", "barostat=2", "stretched"),
    Row("amber", SOLID, "ntt=1"),
    Row("amber", SOLID, "ntt=2"),
    Row("amber", SOLID, "ithermostat=2"),
    Row("gromacs", LARGE_CRYSTAL, "v-rescale"),
    Row("gromacs", CRYSTAL, "sd", "C-rescale", "semi-isotropic"),
    Row("gromacs", CRYSTAL, "berendsen", "Berendsen", "semi-isotropic"),
    Row("gromacs", CRYSTAL, "nose-hoover at every step", PR, "unequal"),
    Row("gromacs", CRYSTAL, "v-rescale", PR, "shear"),
    Row("gromacs", CRYSTAL, "v-rescale, first group free", PR, "isotropic"),
    Row("gromacs", CRYSTAL, "md-vv chains", "MTTK", "isotropic"),
    Row("amber", CRYSTAL, "ntt=11", "barostat=1", "anisotropic"),
    Row("amber", CRYSTAL, "ntt=2", "barostat=2", "anisotropic"),
    Row("gromacs", GAS, "berendsen", "Berendsen", "isotropic"),
    Row("gromacs", GAS, "sd", "C-rescale", "isotropic"),
    Row("gromacs", GAS, "v-rescale", PR, "as water"),
    Row("gromacs", GAS, "nose-hoover", PR, "as water"),
    Row("gromacs", GAS, "md-vv v-rescale"),
    Row("gromacs", GAS, "no thermostat", PR, "as water"),
    Row("gromacs", GAS, "md-vv chains", "MTTK", "as water"),
    Row("amber", GAS, "ntt=3", "barostat=2", "as water"),
    Row("amber", GAS, "ntt=1", "barostat=1", "isotropic"),
    Row("amber", GAS, "ntt=2"),
    Row("amber", GAS, "ithermostat=1"),
    Row("amber", GAS, "ithermostat=2"),
    Row("gromacs", FILM, "nose-hoover"),
    Row("gromacs", FILM, "md-vv chains"),
    Row("gromacs", FILM, "md-vv v-rescale"),
    Row("gromacs", FILM, "berendsen", "Berendsen", "tension"),
    Row("gromacs", FILM, "v-rescale", "C-rescale", "tension"),
    Row("gromacs", FILM, "sd", "C-rescale", "area only"),
    Row("gromacs", FILM, "v-rescale", PR, "area only"),
    Row("amber", FILM, "ntt=1"),
    Row("amber", FILM, "ntt=11"),
    Row("amber", FILM, "ithermostat=1"),
    Row("amber", FILM, "ntt=3", "barostat=1", "tension"),
    Row("gromacs", MELT, "berendsen"),
    Row("gromacs", MELT, "v-rescale"),
    Row("gromacs", MELT, "nose-hoover"),
    Row("gromacs", MELT, "md-vv chains"),
    Row("gromacs", MELT, "md-vv v-rescale"),
    Row("gromacs", MELT, "sd", "C-rescale", "isotropic"),
    Row("gromacs", MELT, "nose-hoover", PR, "isotropic"),
    Row("gromacs", WATER, "nose-hoover", PR, "isotropic"),
    Row("gromacs", WATER, "md-vv chains"),
    Row("gromacs", WATER, "md-vv v-rescale", "C-rescale", "in step with the samples"),
    Row("gromacs", WATER, "sd"),
    Row("amber", WATER, "ntt=1"),
    Row("amber", WATER, "ntt=11"),
    Row("amber", WATER, "ithermostat=2"),
    Row("amber", WATER, "ntt=3", "barostat=1", "isotropic"),
    Row("amber", WATER, "ithermostat=1", "barostat=2", "isotropic"),
    Row("amber", DAMPED_WATER, "ntt=3"),
    Row("amber", DAMPED_WATER, "ntt=11"),
    Row("amber", DAMPED_WATER, "ithermostat=1"),
)


@dataclass(frozen=True)
class Control:
    """A row that is run wrongly on purpose. One comparison must show it."""

    row: Row
    mistake: str
    wrong: Row
    shown_by: str


def controls() -> Iterator[Control]:
    row = Row("gromacs", SOLID, "v-rescale", "C-rescale", "isotropic")
    wrong = replace(row, barostat="Berendsen")
    yield Control(row, "Berendsen's barostat", wrong, "volume: fluctuation")
    row = Row("gromacs", SOLID, "v-rescale", PR, "as water")
    wrong = replace(row, material=replace(SOLID, period=1.15 * SOLID.period))
    yield Control(row, "15% more tau-p", wrong, "volume: half-life")
    row = Row("gromacs", MELT, "nose-hoover")
    wrong = replace(row, thermostat="v-rescale")
    yield Control(row, "v-rescale", wrong, "temperature: mean")
    row = Row("amber", GAS, "ithermostat=1")
    wrong = replace(row, material=replace(GAS, relaxation=1.5 * GAS.relaxation))
    yield Control(row, "a third less friction", wrong, "temperature: half-life")
    row = Row("amber", DAMPED_WATER, "ithermostat=1")
    wrong = replace(row, thermostat="ntt=3")
    yield Control(row, "ntt=3", wrong, "temperature: mean")


def settings(row: Row, methods: dict[str, str]) -> list[str]:
    material = row.material
    numbers = {
        "T": material.temperature,
        "P": material.pressure,
        "beta": material.compressibility,
        "micro_beta": 1e6 * material.compressibility,
        "tau": material.relaxation,
        "tau_steps": round(material.relaxation / material.timestep),
        "rate": 1 / material.relaxation,
        "slow": 2.5 * material.relaxation,
        "period": material.period,
    }
    words = {name: f"{number:g}" for name, number in numbers.items()}
    return [methods[name].format_map(words) for name in row.methods]


def gromacs_files(row: Row, seed: int) -> dict[str, str]:
    material = row.material
    cutoff, reach = material.cutoff / 10, (material.cutoff + material.skin) / 10
    lines = [
        f"dt = {material.timestep}; nsteps = {material.steps}; nstlog = 0",
        f"nstenergy = {material.interval}; nstcalcenergy = {material.interval}",
        f"gen-vel = yes; gen-temp = {material.first_temperature}",
        f"gen-seed = {seed}; ld-seed = {seed}",
        f"rcoulomb = {cutoff:g}; rvdw = {cutoff:g}",
        f"rlist = {reach:g}; nstlist = 10; verlet-buffer-tolerance = -1",
        *settings(row, GROMACS),
    ]
    if material.grid:
        # At order 4, GROMACS's mesh lowers the energy of this water by 0.4%. sander's does not.
        order = 6 if material == WATER else material.order
        lines += [f"coulombtype = pme; pme-order = {order}"]
        lines += [f"fourier-n{axis} = {material.grid}" for axis in "xyz"]
    if material.field:
        lines.append(f"electric-field-z = {material.field} 0 0 0")
    atoms = range(1, len(material.start.positions) + 1)
    groups = {"System": atoms, "First": atoms[:12], "Rest": atoms[12:]}
    return {
        "grompp.mdp": "".join(f"{s.strip()}\n" for s in ";".join(lines).split(";")),
        "index.ndx": "".join(
            f"[ {name} ]\n{columns(members, 15, '5')}"
            for name, members in groups.items()
        ),
    } | gromacs_system(material.molecules, material.start)


def amber_files(row: Row, seed: int) -> dict[str, str]:
    material = row.material
    steps = material.steps
    # sander computes a mesh even without charges.
    grid, order = (material.grid, material.order) if material.grid else (6, 4)
    lines = [
        f"{material.name}\n&cntrl",
        f"nstlim={steps}, dt={material.timestep}, cut={material.cutoff}, ig={seed}",
        f"tempi={material.first_temperature}, temp0={material.temperature}",
        f"ntb={1 + bool(row.barostat)}",
        f"ntpr={steps}, ntwr={steps}, ntwe={material.interval}, ntxo=1",
        "ntc=2, ntf=2" if material.molecules[0].rigid else "ntc=1",
        *settings(row, AMBER),
        "/\n&ewald",
        f"skinnb={material.skin}, order={order}, nfft1={grid}, nfft2={grid}, nfft3={grid}",
        f"vdwmeth={int(material != FILM)}",  # the correction is for even densities
        "/\n",
    ]
    return {"mdin": "\n".join(lines)} | amber_system(material.molecules, material.start)


def files(row: Row, seed: int) -> dict[str, str]:
    return (gromacs_files if row.dialect == "gromacs" else amber_files)(row, seed)
