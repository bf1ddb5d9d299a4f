"""A job in the words of each dialect. All three ask for GROMACS's default mesh: erfc(beta cutoff) = 1e-5, 1.2 A, order 4."""

from .rows import (
    DRUDE_FRICTION,
    DRUDE_TEMPERATURE,
    DRUDE_WALL,
    ENERGY_INTERVAL,
    FRAME_INTERVAL,
    SWITCH_WIDTH,
    TEMPERATURE,
    Job,
)
from .structure import Vector

EWALD_TOLERANCE, GRID_SPACING = 1e-5, 1.2
# The number of steps comes from the command line; no restart file falls due before the last of them.
MOST_STEPS = 10_000_000


def join(sections: list[tuple[bool, str]], separator: str) -> str:
    """One setting to a line, from those sections that apply."""
    return "".join(f"{setting}\n" for applies, text in sections if applies for setting in text.split(separator))


def mdp(job: Job) -> str:
    minimise, sides = job.task == "minimise", 2 if job.barostat == "semiisotropic" else 1
    integrator = "steep" if minimise else "sd" if job.thermostat == "langevin" else "md"
    modifier = {"cut": "none", "shifted": "potential-shift", "force-switch": "force-switch"}[job.lj]
    rigid = "none" if job.coarse else "all-bonds" if job.all_bonds else "h-bonds"
    intervals = "; ".join(f"nst{what} = {ENERGY_INTERVAL}" for what in ("calcenergy", "comm", "energy", "log"))
    # NAMD's and Amber's trajectories are not compressed.
    trajectory = "nstxout-compressed" if job.dialect == "gromacs" else "nstxout"
    sections = [
        (True, f"integrator = {integrator}; nsteps = {job.steps}; {intervals}"),
        (not job.coarse, "coulombtype = pme"),
        (job.coarse, "coulombtype = reaction-field; epsilon-r = 15; verlet-buffer-tolerance = -1; rlist = 1.35"),
        (job.coarse, "nstlist = 20; nstpcouple = 10; nsttcouple = 10"),
        (job.dispersion_mesh, "vdwtype = pme"),
        (True, f"rcoulomb = {job.cutoff / 10}; rvdw = {job.cutoff / 10}; vdw-modifier = {modifier}"),
        (job.lj == "force-switch", f"rvdw-switch = {(job.cutoff - SWITCH_WIDTH) / 10}"),
        (minimise, "define = -DFLEXIBLE; emtol = 0.001"),
        (not minimise, f"dt = {job.timestep / 1000}; constraints = {rigid}"),
        (not minimise, f"gen-vel = yes; gen-temp = {TEMPERATURE}; gen-seed = 1"),
        (job.timestep == 4 and job.dialect == "gromacs", "mass-repartition-factor = 3"),
        (job.thermostat == "rescale", "tcoupl = v-rescale"),
        (job.thermostat != "none", f"tc-grps = system; tau-t = 1; ref-t = {TEMPERATURE}"),
        (job.barostat != "none", f"pcoupl = c-rescale; pcoupltype = {job.barostat}; tau-p = 5"),
        (job.barostat != "none", f"ref-p ={sides * ' 1'}; compressibility ={sides * ' 4.5e-5'}"),
        (job.restrained, "refcoord-scaling = all"),
        (job.frames, f"{trajectory} = {FRAME_INTERVAL}"),
    ]
    return join(sections, "; ")


def mdin(job: Job) -> str:
    assert job.lj == "cut" and job.barostat != "semiisotropic" and not job.restrained
    thermostat = {"none": "ntt=0", "rescale": "ntt=11, tautp=1", "langevin": "ntt=3, gamma_ln=1"}[job.thermostat]
    sections = [
        (True, f"A row of the matrix\n&cntrl\nnstlim={job.steps}, dt={job.timestep / 1000}"),
        (True, f"ntc=2, ntf=2, cut={job.cutoff}, ntpr={ENERGY_INTERVAL}, ntwr={MOST_STEPS}"),
        (True, f"{thermostat}, tempi={TEMPERATURE}, temp0={TEMPERATURE}"),
        (job.barostat != "none", "ntb=2, ntp=1, barostat=2, taup=5"),
        (job.frames, f"ntwx={FRAME_INTERVAL}"),
        (job.implicit, f"ntb=0, igb=5, rgbmax={job.cutoff}"),
        (job.surface, "gbsa=1"),
        (not job.implicit, f"/\n&ewald\ndsum_tol={EWALD_TOLERANCE / job.cutoff:.4g}, vdwmeth=0"),
        (not job.implicit, f"fft_grids_per_ang={1 / GRID_SPACING:.4f}"),
        (True, "/"),
    ]
    return join(sections, "\n")


def namd_script(job: Job, charmm_files: bool, cell: list[Vector]) -> str:
    edges = "; ".join(f"cellBasisVector{i + 1} " + " ".join(f"{x:.4f}" for x in edge) for i, edge in enumerate(cell))
    sections = [
        (charmm_files, "structure system.psf; paraTypeCharmm on; parameters system.prm; coordinates system.pdb"),
        (not charmm_files, "amber on; parmfile system.prmtop; ambercoor system.rst7; 1-4scaling 0.833333333"),
        (True, f"exclude scaled1-4; cutoff {job.cutoff}; timestep {job.timestep}; rigidBonds all"),
        (job.lj == "force-switch", f"switching on; vdwForceSwitching on; switchdist {job.cutoff - SWITCH_WIDTH}"),
        (job.lj != "force-switch", "switching off"),
        (job.implicit, f"GBIS on; alphaCutoff {job.cutoff}; ionConcentration 0"),
        (not job.implicit, f"{edges}; PME yes; PMEGridSpacing {GRID_SPACING}"),
        (not job.implicit, f"PMETolerance {EWALD_TOLERANCE / job.cutoff:.4g}"),
        (job.thermostat == "rescale", f"stochRescale on; stochRescaleTemp {TEMPERATURE}"),
        (job.thermostat == "rescale", "stochRescalePeriod 1; stochRescaleFreq 100"),
        (job.thermostat == "langevin", f"langevin on; langevinTemp {TEMPERATURE}; langevinDamping 1"),
        (job.drude, f"drude on; drudeTemp {DRUDE_TEMPERATURE}; drudeDamping {DRUDE_FRICTION}"),
        (job.drude, f"drudeBondLen {DRUDE_WALL}"),
        (job.barostat != "none", f"langevinPiston on; langevinPistonTarget 1; langevinPistonTemp {TEMPERATURE}"),
        (job.barostat != "none", "langevinPistonPeriod 200; langevinPistonDecay 100; useGroupPressure yes"),
        (job.barostat == "semiisotropic", "useFlexibleCell yes; useConstantRatio yes"),
        (job.restrained, "constraints on; consref system.pdb; conskfile system.pdb; conskcol B"),
        (job.frames, f"dcdFreq {FRAME_INTERVAL}"),
        (True, f"temperature {TEMPERATURE}; outputName own; outputEnergies {ENERGY_INTERVAL}; numsteps {job.steps}"),
    ]
    return join(sections, "; ")
