"""Systems from arrays."""

import ctypes
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native as native
from .simulation import Simulation

RIGIDITIES = (None, "water", "hydrogens")


def records(rows: ArrayLike, kind: np.dtype[Any], name: str) -> NDArray[Any]:
    names = kind.names or ()
    widths = [int(np.prod(kind[field].shape)) for field in names]
    table = np.asarray(rows, dtype=np.float64)
    if table.size and table.shape[1:] != (sum(widths),):
        raise native.BadInput(f"each row of {name} must have {sum(widths)} numbers")
    table = table.reshape(-1, sum(widths))
    result = np.zeros(len(table), kind)
    for field, columns in zip(names, np.split(table, np.cumsum(widths), axis=1)):
        values = native.atom_numbers(columns) if kind[field].base == np.int32 else columns
        result[field] = values.reshape(result[field].shape)
    return result


def build(
    atoms: ArrayLike,
    positions: ArrayLike,
    *,
    cutoff: float,
    timestep: float,
    cell: ArrayLike | None = None,
    bonds: ArrayLike = (),
    angles: ArrayLike = (),
    torsions: ArrayLike = (),
    lj_14_scale: float = 0,
    coulomb_14_scale: float = 0,
    rigid: Literal["water", "hydrogens"] | None = None,
    temperature: float = 0,
    friction: float = 0,
    pressure: float = 0,
    options: Sequence[native.Word] = (),
) -> Simulation:
    """As anymd_build. The rows of the tables are

    atoms     mass, charge, sigma, epsilon
    bonds     two atoms, k, length           for k (r - length)^2
    angles    three atoms, k, angle          for k (theta - angle)^2
    torsions  four atoms, n, k, phase        for k (1 + cos(n phi - phase))
    """
    if rigid not in RIGIDITIES:
        raise native.BadInput(f"rigid must be one of {RIGIDITIES}")
    tables = [
        records(atoms, native.ATOM, "atoms"),
        records(bonds, native.BOND, "bonds"),
        records(angles, native.ANGLE, "angles"),
        records(torsions, native.TORSION, "torsions"),
    ]
    model = native.Model(
        *map(len, tables),
        *(table.ctypes.data for table in tables),
        lj_14_scale=lj_14_scale,
        coulomb_14_scale=coulomb_14_scale,
        rigidity=RIGIDITIES.index(rigid),
        cutoff=cutoff,
        timestep=timestep,
        temperature=temperature,
        friction=friction,
        pressure=pressure,
    )
    return Simulation(
        "build",
        ctypes.byref(model),
        native.vectors(positions, len(tables[0]), "positions"),
        native.vectors(cell, 3, "cell"),
        native.word_list(options),
    )
