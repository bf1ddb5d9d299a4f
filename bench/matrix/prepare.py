"""Fill a folder with one job's files: those of its dialect and, if it can run the job, GROMACS's for the peers."""

import lzma
import math
import re
import shutil
from pathlib import Path

from . import run_files
from .rows import KJ_PER_KCAL, RESTRAINT, Job
from .solute import extract_solute
from .structure import Structure

SYSTEMS = Path(__file__).resolve().parent.parent / "systems"


def unpack(system: str, folder: Path) -> None:
    for source in (SYSTEMS / system).iterdir():
        if source.suffix == ".xz":
            (folder / source.stem).write_bytes(lzma.decompress(source.read_bytes()))
        else:
            shutil.copyfile(source, folder / source.name)


def restrain_solute(top: Path, structure: Structure) -> list[int]:
    """Add position restraints to the topology's first molecule, and return the atoms that they hold."""
    head, solute, *others = re.split(r"(?=\[ moleculetype \])", top.read_text())
    atoms = solute.split("[ atoms ]")[1].split("[")[0]
    held = structure.heavy_atoms(len(re.findall(r"^ *\d", atoms, re.MULTILINE)))
    constants = 3 * f" {200 * KJ_PER_KCAL * RESTRAINT:g}"
    section = "[ position_restraints ]\n" + "".join(f"{atom + 1} 1{constants}\n" for atom in held)
    top.write_text("".join([head, solute, section, *others]))
    return held


def tile_topology(top: str, copies: int) -> str:
    return top + re.split(r"\[ *molecules *\]", top)[-1] * (copies - 1)


def prepare(job: Job, folder: Path) -> None:
    """A folder that already holds this job is left as it is."""
    label = folder / "job.txt"
    if label.exists() and label.read_text() == repr(job):
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "peer.tpr").unlink(missing_ok=True)
    unpack(job.system, folder)
    structure = Structure.read_gro(folder / "system.gro")
    held = restrain_solute(folder / "system.top", structure) if job.restrained else []
    if job.implicit:
        structure = extract_solute(folder / "system.prmtop", structure, job.copies)
    elif not job.drude:
        (folder / "run.mdp").write_text(run_files.mdp(job))
        (folder / "peer.top").write_text(tile_topology((folder / "system.top").read_text(), math.prod(job.copies)))
        (folder / "restrained.txt").write_text(" ".join(map(str, held)))
    if job.dialect != "gromacs":
        (folder / "system.rst7").write_text(structure.rst7())
    if job.dialect == "amber":
        (folder / "run.mdin").write_text(run_files.mdin(job))
    if job.dialect == "namd":
        (folder / "system.pdb").write_text(structure.pdb(dict.fromkeys(held, RESTRAINT)))
        (folder / "run.namd").write_text(run_files.namd_script(job, (folder / "system.psf").exists(), structure.cell))
    label.write_text(repr(job))
