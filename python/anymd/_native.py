"""anymd.h as ctypes sees it."""

import ctypes
import functools
import os
from collections.abc import Iterable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

INTERFACE = "0.2."  # before 1.0, each minor version may have another

Array = NDArray[np.float64]
Word = str | int | float | os.PathLike[str]


class Error(RuntimeError):
    """A call failed, as when a system blows up."""


class BadInput(Error, ValueError):
    """A job or an argument is wrong, or is not supported."""


ERRORS: dict[int, type[Error]] = {1: Error, 2: BadInput}

ATOM = np.dtype([(name, "f8") for name in ("mass", "charge", "sigma", "epsilon")])
BOND = np.dtype([("atom", "i4", 2), ("k", "f8"), ("length", "f8")], align=True)
ANGLE = np.dtype([("atom", "i4", 3), ("k", "f8"), ("angle", "f8")], align=True)
TORSION = np.dtype([("atom", "i4", 4), ("n", "i4"), ("k", "f8"), ("phase", "f8")], align=True)


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Model(ctypes.Structure):
    _fields_ = (
        *fields(c_size_t, "atom_count bond_count angle_count torsion_count"),
        *fields(c_void_p, "atoms bonds angles torsions"),
        *fields(c_double, "lj_14_scale coulomb_14_scale"),
        ("rigidity", c_int),
        *fields(c_double, "cutoff timestep temperature friction pressure"),
    )


class ForceCall(ctypes.Structure):
    _fields_ = (
        ("step", c_int64),
        ("count", c_size_t),
        *fields(POINTER(c_double), "position cell force"),
        ("energy", c_double),
        ("virial", c_double * 3 * 3),
    )


StopFunction = ctypes.CFUNCTYPE(c_int, c_void_p)
ForceFunction = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(ForceCall))


class Force(ctypes.Structure):
    _fields_ = (
        ("function", ForceFunction),
        ("context", c_void_p),
        ("count", c_size_t),
        ("atoms", c_void_p),
        *fields(c_int, "own_virial alongside"),
    )


class Measurement(ctypes.Structure):
    _fields_ = (*fields(c_double, "potential kinetic temperature"), *fields(c_double * 3 * 3, "virial pressure"))


# Each function's result and arguments. The result s is a status.
KINDS = {"s": c_int, "i": c_int, "l": c_int64, "z": c_size_t, "d": c_double, "t": c_char_p, "p": c_void_p, "v": None}
FUNCTIONS = {
    "message": "t",
    "main": "iip",
    "load": "spp",
    "open": "spp",
    "steps_ahead": "spp",
    "checkpoint": "sp",
    "finish": "sp",
    "build": "sppppp",
    "destroy": "vp",
    "atom_count": "zp",
    "step_number": "lp",
    "timestep": "dp",
    "log": "tp",
    "step": "spl",
    "minimise": "spld",
    "minimise_until": "spldpp",
    "get_state": "spppp",
    "set_state": "spppp",
    "parameter_name": "ti",
    "get_parameter": "sptp",
    "set_parameter": "sptd",
    "bias_count": "zp",
    "get_bias_centre": "spzp",
    "set_bias_centre": "spzd",
    "set_force": "spp",
    "measure": "spp",
    "energy_name": "ti",
    "get_energy": "sptp",
    "get_forces": "spp",
}


def find_library() -> str:
    """The one that the user names, that of the tree which this package is in, or else the system's."""
    name, package = "libanymd.so.0", Path(__file__).resolve().parent
    near = [package / "lib" / name, package.parents[1] / "build" / name, package / "../../../../lib" / name]
    return os.environ.get("ANYMD_LIBRARY") or next((str(path) for path in near if path.exists()), name)


def raise_if_failed(status: Any, *_: Any) -> Any:
    if status:
        raise ERRORS[status](os.fsdecode(library().anymd_message()))
    return status


@functools.cache
def library() -> ctypes.CDLL:
    # NumPy and others may bring an OpenMP runtime of their own, and LLVM's aborts on finding a second.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    try:
        loaded = ctypes.CDLL(find_library())
    except OSError as error:
        raise Error(f"{error}; set ANYMD_LIBRARY to the path of libanymd.so") from None
    loaded.anymd_version.restype = c_char_p
    if not (found := loaded.anymd_version().decode()).startswith(INTERFACE):
        raise Error(f"{find_library()} is version {found}, and this package needs {INTERFACE}x")
    for name, signature in FUNCTIONS.items():
        function = getattr(loaded, f"anymd_{name}")
        function.restype, *arguments = (KINDS[kind] for kind in signature)
        function.argtypes = arguments
        if signature[0] == "s":
            function.errcheck = raise_if_failed
    return loaded


def version() -> str:
    """That of the library."""
    return str(library().anymd_version().decode())


def as_bytes(word: Word) -> bytes:
    return os.fsencode(word if isinstance(word, os.PathLike) else str(word))


def word_list(words: Iterable[Word]) -> "ctypes.Array[c_char_p]":
    texts = [as_bytes(word) for word in words]
    return (c_char_p * (len(texts) + 1))(*texts)


def vectors(values: ArrayLike | None, count: int, name: str) -> Any:
    """A pointer that keeps its array alive, or None."""
    if values is None:
        return None
    array = np.ascontiguousarray(values, dtype=np.float64)
    if array.shape != (count, 3):
        raise BadInput(f"{name} must have the shape ({count}, 3), not {array.shape}")
    return array.ctypes


def atom_numbers(values: ArrayLike) -> NDArray[np.int32]:
    given = np.asarray(values)
    if given.dtype == bool or not np.array_equal(numbers := given.astype(np.int32, order="C"), given):
        raise BadInput("atoms are given by their numbers")
    return numbers
