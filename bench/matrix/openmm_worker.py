"""One job in OpenMM, in a process of its own: python -m matrix.openmm_worker ROW PLATFORM FOLDER.

It builds the job and compiles its kernels, prints the starting energy, and waits. Given a number of steps, it takes
them and prints the microseconds that one took. Many workers can so get ready at once, and be timed in turn.
"""

import importlib
import itertools
import sys
import time
from pathlib import Path
from typing import Any

from .rows import (
    ALL_PAIRS,
    DRUDE_FRICTION,
    DRUDE_TEMPERATURE,
    DRUDE_WALL,
    FRAME_INTERVAL,
    KJ_PER_KCAL,
    RESTRAINT,
    ROWS,
    SWITCH_WIDTH,
    TEMPERATURE,
    Job,
)
from .structure import Structure

openmm, app, numpy = map(importlib.import_module, ("openmm", "openmm.app", "numpy"))

BAROSTAT_INTERVAL = 100
WARM_UP = {"CUDA": 300, "CPU": 2}


def switch_lennard_jones(system: Any, cutoff: float) -> None:
    """OpenMM has no force switch, so Lennard-Jones moves to a custom force, in Steinbach and Brooks's form."""
    pairs = next(force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
    on, off = (cutoff - SWITCH_WIDTH) / 10, cutoff / 10
    custom = openmm.CustomNonbondedForce(
        "e1*e2*s6*(s6*twelve - six); s6 = (s1 + s2)^6;"
        f"twelve = select(far, (r6 - {off**-6})^2*{1 / (1 - (on / off) ** 6)}, r6^2 - {(on * off) ** -6});"
        f"six = select(far, (r3 - {off**-3})^2*{1 / (1 - (on / off) ** 3)}, r6 - {(on * off) ** -3});"
        f"far = step(r - {on}); r6 = r3^2; r3 = r^-3"
    )
    custom.addPerParticleParameter("s")
    custom.addPerParticleParameter("e")
    custom.setNonbondedMethod(custom.CutoffPeriodic)
    custom.setCutoffDistance(off)
    for atom in range(pairs.getNumParticles()):
        charge, sigma, epsilon = pairs.getParticleParameters(atom)
        custom.addParticle([sigma._value / 2, 2 * epsilon._value**0.5])
        pairs.setParticleParameters(atom, charge, 1, 0)
    for exception in range(pairs.getNumExceptions()):
        custom.addExclusion(*pairs.getExceptionParameters(exception)[:2])
    system.addForce(custom)


def restrain(system: Any, held: list[int], positions: Any) -> None:
    force = openmm.CustomExternalForce(f"{100 * KJ_PER_KCAL * RESTRAINT}*periodicdistance(x, y, z, x0, y0, z0)^2")
    for name in ("x0", "y0", "z0"):
        force.addPerParticleParameter(name)
    for atom in held:
        force.addParticle(atom, positions[atom].tolist())
    system.addForce(force)


def drop_tail_correction(system: Any) -> None:
    for force in system.getForces():
        if isinstance(force, openmm.NonbondedForce):
            force.setUseDispersionCorrection(False)


def periodic_system(job: Job, folder: Path) -> tuple[Any, Any]:
    structure = Structure.read_gro(folder / "system.gro")
    cell, one = numpy.array(structure.cell) / 10, numpy.array(structure.positions) / 10
    positions = numpy.concatenate([one + place @ cell for place in itertools.product(*map(range, job.copies))])
    edges = [openmm.Vec3(*(count * edge)) for count, edge in zip(job.copies, cell, strict=True)]
    edges = app.internal.unitcell.reducePeriodicBoxVectors(edges)
    rigid = job.task != "minimise"
    top = app.GromacsTopFile(str(folder / "peer.top"), periodicBoxVectors=edges)
    system = top.createSystem(app.PME, job.cutoff / 10, app.HBonds if rigid else None, rigid, removeCMMotion=False)
    drop_tail_correction(system)
    if job.lj == "force-switch":
        switch_lennard_jones(system, job.cutoff)
    if job.restrained:
        held = list(map(int, (folder / "restrained.txt").read_text().split()))
        restrain(system, [first + atom for first in range(0, len(positions), len(one)) for atom in held], positions)
    if job.barostat == "isotropic":
        system.addForce(openmm.MonteCarloBarostat(1, TEMPERATURE, BAROSTAT_INTERVAL))
    if job.barostat == "semiisotropic":
        membrane = openmm.MonteCarloMembraneBarostat
        system.addForce(membrane(1, 0, TEMPERATURE, membrane.XYIsotropic, membrane.ZFree, BAROSTAT_INTERVAL))
    return system, positions


def implicit_system(job: Job, folder: Path) -> tuple[Any, Any]:
    system = app.AmberPrmtopFile(str(folder / "system.prmtop")).createSystem(
        app.NoCutoff if job.cutoff == ALL_PAIRS else app.CutoffNonPeriodic,
        job.cutoff / 10,
        app.HBonds,
        implicitSolvent=app.OBC2,
        sasaMethod="LCPO" if job.surface else None,
        removeCMMotion=False,
    )
    return system, app.AmberInpcrdFile(str(folder / "system.rst7")).positions


def drude_system(job: Job, folder: Path) -> tuple[Any, Any]:
    structure, psf = Structure.read_gro(folder / "system.gro"), app.CharmmPsfFile(str(folder / "system.psf"))
    psf.setBox(*(structure.cell[d][d] / 10 for d in range(3)))
    parameters = app.CharmmParameterSet(str(folder / "system.prm"))
    system = psf.createSystem(parameters, app.PME, job.cutoff / 10, constraints=app.HBonds, removeCMMotion=False)
    drop_tail_correction(system)
    return system, numpy.array(structure.positions) / 10


def start(job: Job, platform: str, folder: Path) -> Any:
    build = implicit_system if job.implicit else drude_system if job.drude else periodic_system
    system, positions = build(job, folder)
    if job.drude:
        integrator = openmm.DrudeLangevinIntegrator(
            TEMPERATURE, 1, DRUDE_TEMPERATURE, DRUDE_FRICTION, job.timestep / 1000
        )
        integrator.setMaxDrudeDistance(DRUDE_WALL / 10)
    elif job.thermostat == "none":
        integrator = openmm.VerletIntegrator(job.timestep / 1000)
    else:
        integrator = openmm.LangevinMiddleIntegrator(TEMPERATURE, 1, job.timestep / 1000)
    properties = {"Precision": "double" if job.double else "single"} if platform == "CUDA" else {}
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
    context.setPositions(positions)
    context.applyConstraints(1e-6)
    context.setVelocitiesToTemperature(TEMPERATURE, 1)
    return context


def potential(context: Any) -> float:
    return float(context.getState(energy=True).getPotentialEnergy()._value / KJ_PER_KCAL)


def advance(job: Job, context: Any, steps: int, folder: Path) -> None:
    """Frames are written as bare floats, which is quicker than any of OpenMM's reporters."""
    if job.task == "minimise":
        openmm.LocalEnergyMinimizer.minimize(context, 1e-3, steps)
        return
    stride = FRAME_INTERVAL if job.frames else steps
    with (folder / "openmm.frames").open("wb") as trajectory:
        for done in range(0, steps, stride):
            context.getIntegrator().step(min(stride, steps - done))
            if job.frames and done + stride <= steps:
                context.getState(positions=True).getPositions(asNumpy=True)._value.astype("f").tofile(trajectory)
    potential(context)


def main() -> None:
    job, platform, folder = ROWS[sys.argv[1]], sys.argv[2], Path(sys.argv[3])
    context = start(job, platform, folder)
    energy = potential(context)
    advance(job, context, 2 if job.task == "minimise" else WARM_UP[platform], folder)
    print(energy, flush=True)
    steps = int(input())
    began = time.perf_counter()
    advance(job, context, steps, folder)
    print(1e6 * (time.perf_counter() - began) / steps, flush=True)


if __name__ == "__main__":
    main()
