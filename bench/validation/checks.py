"""What is checked, and on which runs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dialects import DIALECTS, Run
from fluids import CHAINS, LENNARD_JONES, WATER

SHORT_THERMOSTATS = "v-rescale", "berendsen"
SHORT_BAROSTATS = "langevinPiston", "C-rescale"


@dataclass(frozen=True)
class Check:
    test: str  # its name in analyse.py
    name: str
    runs: tuple[Run, ...]
    passes: bool = True  # if not, it shows that the test can fail
    short: bool = False  # whether it is part of the short form


def describe(run: Run, *more: str) -> str:
    words = run.fluid.title, run.dialect, run.thermostat, run.barostat, *more
    return ", ".join(word for word in words if word)


def conservation() -> Iterator[Check]:
    def halvings(run: Run) -> tuple[Run, ...]:
        return tuple(
            replace(run, steps=n * run.steps, interval=n, step_scale=1 / n)
            for n in (1, 2, 4)
        )

    for dialect in DIALECTS:
        run = Run(dialect, WATER, 150, 1)
        yield Check("order", describe(run), halvings(run), short=True)
        run = replace(run, steps=25000, interval=100)
        yield Check("conservation", describe(run), (run,))
    run = Run("gromacs", CHAINS, 150, 1)
    yield Check("order", describe(run), halvings(run), short=True)
    run = Run("namd", LENNARD_JONES, 150, 1, switched=False)
    yield Check("order", describe(run, "abrupt cutoff"), halvings(run), False, True)
    run = Run("namd", WATER, 500, 20, barostat="BerendsenPressure", pressure=5000)
    yield Check("conservation", describe(run, "work left out"), (run,), False, True)
    for fluid in WATER, CHAINS:
        run = Run("gromacs", fluid, 2000, 20, "v-rescale", "C-rescale", 300, 5000, 0.5)
        yield Check("conservation", describe(run, "squeezed"), (run,), short=True)


def pressure(on_host: bool) -> Iterator[Check]:
    def on(run: Run, *options: str) -> Run:
        return replace(run, options=(*run.options, *options))

    smooth = Run("namd", WATER, 60, 1, options=("--exact-mesh",))
    # With an abrupt cutoff, one missed pair shows.
    sharp = on(replace(smooth, switched=False), "--precision", "double")
    host = on(smooth, "--device", "host", "--precision", "double")
    shorter = replace(sharp, fluid=replace(WATER, cutoff=WATER.cutoff - 0.001))
    same = {
        "a new list at every step": (sharp, replace(sharp, fresh_lists=True)),
        "staged schedule": (smooth, on(smooth, "--schedule", "staged")),
        "sequential schedule": (smooth, on(smooth, "--schedule", "sequential")),
    }
    if not on_host:
        same["double precision and the host's"] = host, on(smooth, "--precision=double")
    for name, runs in same.items():
        yield Check("same pressure", name, runs, short=True)
    yield Check("same pressure", "0.001 A less cutoff", (sharp, shorter), False, True)
    name = "mixed precision and the host's double"
    yield Check("near pressure", name, (host, smooth), short=True)
    runs = host, replace(host, switched=False)
    yield Check("near pressure", "no switch", runs, False, True)


def thermostats(length: float) -> Iterator[Check]:
    canonical = {
        "namd": ("langevin", "stochRescale", "reassignFreq"),
        "amber": ("ntt=2", "ntt=3", "ntt=11"),
        "gromacs": ("sd", "v-rescale"),
    }
    weak = {"namd": "rescaleFreq", "amber": "ntt=1", "gromacs": "berendsen"}
    for dialect, names in canonical.items():
        for name in *names, weak[dialect]:
            passes, short = name in names, name in SHORT_THERMOSTATS
            run = Run(dialect, LENNARD_JONES, int(length * 2e5), 25, name)
            # Narrow distributions must be closer to overlap.
            hotter = replace(run, temperature=345 if passes else 308)
            yield Check("kinetic energy", describe(run), (run,), passes, short)
            yield Check("energy", describe(run), (run, hotter), passes, short)
    run = Run("amber", WATER, int(length * 5e4), 50, "ntt=3")
    yield Check("kinetic energy", describe(run), (run,))


def barostats(length: float) -> Iterator[Check]:
    def fluid(dialect: str, thermostat: str, barostat: str, steps: float) -> Run:
        count = int(length * steps)
        return Run(dialect, LENNARD_JONES, count, 100, thermostat, barostat, 300, 5000)

    water = Run("gromacs", WATER, int(length * 1.5e5), 100, "v-rescale", "C-rescale")
    chains = replace(water, fluid=CHAINS, thermostat="sd", pressure=2000)
    # Each with the steps in temperature and in pressure to its other two states.
    isobaric = [
        (fluid("namd", "langevin", "langevinPiston", 4e5), 35, 1100),
        (fluid("namd", "stochRescale", "MonteCarloPressure", 4e5), 35, 1100),
        (fluid("amber", "ntt=3", "barostat=2", 4e5), 35, 1100),
        (fluid("gromacs", "v-rescale", "C-rescale", 4e5), 35, 1100),
        (fluid("gromacs", "sd", "C-rescale semiisotropic", 4e5), 35, 1100),
        (water, 15, 700),
        (
            replace(
                water, dialect="namd", thermostat="langevin", barostat="langevinPiston"
            ),
            15,
            700,
        ),
        (chains, 20, 450),
    ]
    for run, warming, squeezing in isobaric:
        short = run.fluid == LENNARD_JONES and run.barostat in SHORT_BAROSTATS
        hotter = replace(run, temperature=run.temperature + warming)
        denser = replace(run, pressure=run.pressure + squeezing)
        if run.dialect == "gromacs":
            yield Check("kinetic energy", describe(run), (run,))
        yield Check("enthalpy", describe(run), (run, hotter))
        yield Check("volume", describe(run), (run, denser), short=short)
    for run in (
        fluid("namd", "stochRescale", "BerendsenPressure", 1e5),
        fluid("amber", "ntt=11", "barostat=1", 1e5),
        fluid("gromacs", "v-rescale", "Berendsen", 4e5),
    ):
        runs = run, replace(run, pressure=run.pressure + 400)
        yield Check("volume", describe(run), runs, False)


def all_checks(length: float, on_host: bool) -> list[Check]:
    """`length` scales the runs that sample an ensemble."""
    return [
        *conservation(),
        *pressure(on_host),
        *thermostats(length),
        *barostats(length),
    ]


def replica_checks(length: float) -> Iterator[Check]:
    """Four replicas in each dialect, which try to exchange at every sample."""
    steps, wide, close = int(length * 1e5), (300, 335, 374, 418), (300, 325, 352, 381)
    for run in (
        Run("amber", LENNARD_JONES, steps, 50, "ntt=11", ladder=wide),
        Run(
            "namd",
            LENNARD_JONES,
            steps,
            50,
            "langevin",
            "langevinPiston",
            300,
            5000,
            ladder=close,
        ),
        Run(
            "gromacs",
            LENNARD_JONES,
            steps,
            50,
            "v-rescale",
            "C-rescale",
            300,
            5000,
            ladder=close,
        ),
    ):
        replicas = [replace(run, temperature=each) for each in run.ladder]
        for each in replicas:
            yield Check(
                "kinetic energy", describe(run, f"{each.temperature} K"), (each,)
            )
        for pair in itertools.pairwise(replicas):
            name = describe(run, f"{pair[0].temperature} and {pair[1].temperature} K")
            yield Check("enthalpy" if run.barostat else "energy", name, pair)
            yield Check("acceptance", name, pair)
        name, pair = describe(run), (replicas[0], replicas[1])
        if run.barostat:
            yield Check("acceptance without the volume", name, pair, False)
