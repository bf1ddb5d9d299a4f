"""Molecular dynamics: load a NAMD, Amber or GROMACS job or build a system, step it, and read or set its state.

Units are Angstrom, picosecond, kcal/mol, amu, e, kelvin, bar and radian. Atoms are numbered from zero.
"""

from ._native import BadInput, Error, version
from .command import run
from .model import build
from .simulation import ForceCall, Measurement, Simulation, load, open

__all__ = ["BadInput", "Error", "ForceCall", "Measurement", "Simulation", "build", "load", "open", "run", "version"]
