#!/usr/bin/env python3
"""Runs the protein example, and plots its backbone's RMSD. Needs MDAnalysis and Matplotlib."""

# mypy: disable-error-code="import-not-found"
import sys
from pathlib import Path

import anymd
import matplotlib.pyplot as plt
from MDAnalysis import Universe
from MDAnalysis.analysis.rms import RMSD

folder = Path(__file__).resolve().parents[1] / "protein"
with anymd.open("namd", folder / "run.namd", *sys.argv[1:]) as job:
    job.finish(progress=True)

rmsd = RMSD(Universe(folder / "trpcage.prmtop", folder / "trpcage-out.dcd"), select="backbone").run().results.rmsd
plt.plot(rmsd[:, 1], rmsd[:, 2])
plt.xlabel("Time (ps)")
plt.ylabel("RMSD (Å)")
plt.savefig(folder / "rmsd-out.png")
