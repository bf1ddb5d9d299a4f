"""A simulation, and the two ways to get one from a job."""

import ctypes
import itertools
import operator
import os
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native as native
from ._native import Array, Word, library
from .pacing import Pace, Progress, interrupt_afterwards


@dataclass(frozen=True)
class Measurement:
    potential: float
    kinetic: float
    temperature: float
    virial: Array  # the sum of f (x) r, force index first
    pressure: Array


@dataclass
class ForceCall:
    """One call of a function that adds forces. It fills in the last three, which start as zeros."""

    step: int
    positions: Array  # of the atoms that it asked for
    cell: Array
    forces: Array
    virial: Array  # counts only with `own_virial`
    energy: float = 0


def names(kind: str) -> list[str]:
    found = map(getattr(library(), f"anymd_{kind}_name"), itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, found)]


def answer(function: Callable[[ForceCall], None], raw: native.ForceCall) -> None:
    """The function gets copies, which it may keep."""
    shape = (raw.count, 3)
    positions = np.ctypeslib.as_array(raw.position, shape).copy() if raw.count else np.zeros(shape)
    call = ForceCall(raw.step, positions, np.array(raw.cell[:9]).reshape(3, 3), np.zeros(shape), np.zeros((3, 3)))
    if function(call) is not None:  # type: ignore[func-returns-value]
        raise native.BadInput("a function that adds forces sets call.forces, and returns nothing")
    ctypes.memmove(raw.force, native.vectors(call.forces, raw.count, "forces"), positions.nbytes)
    ctypes.memmove(raw.virial, native.vectors(call.virial, 3, "virial"), ctypes.sizeof(raw.virial))
    raw.energy = call.energy


class Simulation:
    """From load, open or build. Arrays are copies: assign a whole one to change the state."""

    def __init__(self, maker: str, *arguments: Any) -> None:
        self._handle = ctypes.c_void_p()
        getattr(library(), f"anymd_{maker}")(ctypes.byref(self._handle), *arguments)
        self._destroy = weakref.finalize(self, library().anymd_destroy, self._handle)
        self._writes = maker == "open"
        self._lock = threading.Lock()
        self._pace = Pace()
        self._force: native.Force | None = None
        self._raised: list[BaseException] = []  # by the function that adds forces

    def _enter(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise native.BadInput("the simulation is in use, by another thread or by the step that called this function")

    def _call(self, name: str, *arguments: Any) -> Any:
        self._enter()
        try:
            if not self._destroy.alive:
                raise native.BadInput("the simulation is closed")
            function = getattr(library(), f"anymd_{name}")
            if not self._force or name == "minimise_until":  # which holds Ctrl-C back itself
                return function(self._handle, *arguments)
            with interrupt_afterwards():
                return function(self._handle, *arguments)
        except native.Error:
            if self._raised:
                raise self._raised.pop() from None
            raise
        finally:
            self._lock.release()

    def _number(self, name: str, *arguments: Any) -> float:
        value = ctypes.c_double()
        self._call(name, *arguments, ctypes.byref(value))
        return value.value

    def _state(self, part: int) -> Array:
        array = np.empty((3 if part == 2 else self.atom_count, 3))
        self._call("get_state", *(array.ctypes if p == part else None for p in range(3)))
        array.flags.writeable = False  # changing one element of a copy would silently do nothing
        return array

    def close(self) -> None:
        """Frees it. A job from `open` that is not finished can be resumed from its last checkpoint."""
        self._enter()
        self._destroy()
        self._lock.release()

    def __enter__(self) -> "Simulation":  # noqa: PYI034 (Self needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def atom_count(self) -> int:
        return int(self._call("atom_count"))

    @property
    def step_number(self) -> int:
        """An Amber job starts at 1."""
        return int(self._call("step_number"))

    @property
    def timestep(self) -> float:
        return float(self._call("timestep"))

    @property
    def log(self) -> str:
        return os.fsdecode(self._call("log"))

    def step(
        self,
        steps: int,
        *,
        call: "Callable[[Simulation], object] | None" = None,
        every: int = 1,
        progress: bool | None = None,
    ) -> None:
        """Calls `call` whenever the step number reaches a multiple of `every`.

        Ctrl-C stops it between two steps, and a job from `open` then writes a checkpoint.
        """
        if operator.index(steps) < 0 or operator.index(every) < 1:
            raise native.BadInput("steps must be 0 or more, and every 1 or more")
        done, line = 0, Progress(progress, steps, self.timestep)
        try:
            while done < steps:
                count = min(steps - done, self._pace.steps)
                if call:
                    ahead = self.steps_ahead() if self._writes else 0  # which may renumber the steps
                    count = min(count, ahead or count, every - self.step_number % every)
                began = time.monotonic()
                self._call("step", count)
                self._pace.learn(count, time.monotonic() - began)
                done += count
                line.show(done)
                if call and self.step_number % every == 0:
                    call(self)
        except KeyboardInterrupt:
            if self._writes:
                self.checkpoint()
            raise

    def minimise(self, steps: int = 1000, largest_force: float = 1) -> None:
        """Until no atom feels more than `largest_force`. Leaves the velocities zero.

        Ctrl-C stops it at the best positions so far.
        """
        with interrupt_afterwards() as waiting:
            self._call("minimise_until", steps, largest_force, native.StopFunction(lambda _: len(waiting)), None)

    def steps_ahead(self) -> int:
        """For a job from `open`: does all that comes before its next step, and gives those left in that run."""
        steps = ctypes.c_int64()
        self._call("steps_ahead", ctypes.byref(steps))
        return steps.value

    def checkpoint(self) -> None:
        self._call("checkpoint")

    def finish(
        self, *, call: "Callable[[Simulation], object] | None" = None, every: int = 1, progress: bool | None = None
    ) -> None:
        """For a job from `open`: takes the steps that are left, and writes its last files."""
        while steps := self.steps_ahead():
            self.step(steps, call=call, every=every, progress=progress)
        self._call("finish")

    def set_state(
        self, positions: ArrayLike | None = None, velocities: ArrayLike | None = None, cell: ArrayLike | None = None
    ) -> None:
        """Leaves alone what is not given. After a failed step it needs both positions and velocities."""
        self._call(
            "set_state",
            native.vectors(positions, self.atom_count, "positions"),
            native.vectors(velocities, self.atom_count, "velocities"),
            native.vectors(cell, 3, "cell"),
        )

    @property
    def positions(self) -> Array:
        """They are not wrapped into the cell."""
        return self._state(0)

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        self.set_state(positions=values)

    @property
    def velocities(self) -> Array:
        """Half a step behind the positions in Amber and GROMACS jobs, as in their files."""
        return self._state(1)

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        self.set_state(velocities=values)

    @property
    def cell(self) -> Array:
        """Each row is an edge, and is zero if that is not periodic."""
        return self._state(2)

    @cell.setter
    def cell(self, values: ArrayLike) -> None:
        self.set_state(cell=values)

    def forces(self) -> Array:
        """Without constraint forces."""
        array = np.empty((self.atom_count, 3))
        self._call("get_forces", array.ctypes)
        return array

    def measure(self) -> Measurement:
        m = native.Measurement()
        self._call("measure", ctypes.byref(m))
        return Measurement(m.potential, m.kinetic, m.temperature, np.array(m.virial), np.array(m.pressure))

    def energies(self) -> dict[str, float]:
        """The parts of the potential energy."""
        return {name: self._number("get_energy", name.encode()) for name in names("energy")}

    def parameters(self) -> dict[str, float]:
        return {name: self._number("get_parameter", name.encode()) for name in names("parameter")}

    def set_parameter(self, name: str, value: float) -> None:
        self._call("set_parameter", name.encode(), value)

    def bias_centres(self) -> list[float]:
        return [self._number("get_bias_centre", bias) for bias in range(self._call("bias_count"))]

    def set_bias_centre(self, bias: int, centre: float) -> None:
        self._call("set_bias_centre", bias, centre)

    def set_force(
        self,
        function: Callable[[ForceCall], None] | None,
        atoms: ArrayLike | None = None,
        *,
        own_virial: bool = False,
        alongside: bool = False,
    ) -> None:
        """Has `function` add forces to these atoms, or to all, at every step. None removes it.

        Call this again whenever the function would answer differently for the present step. With `alongside`, a GPU
        computes the other forces meanwhile, so the function must not use it.
        """
        if function is None:
            self._call("set_force", None)
            self._force = None
            return
        raised = self._raised

        def guarded(_: int, raw: Any) -> int:
            try:
                answer(function, raw.contents)
            except BaseException as error:  # noqa: BLE001 (it is raised again once the C call has returned)
                raised[:] = [error]
                return 1
            return 0

        numbers = native.atom_numbers(np.arange(self.atom_count) if atoms is None else atoms)
        force = native.Force(native.ForceFunction(guarded), None, numbers.size, numbers.ctypes.data, own_virial, alongside)
        self._call("set_force", ctypes.byref(force))
        self._force = force


def load(*words: Word) -> Simulation:
    """A job as the command line takes it, from the dialect's name on. It stands at its start, and writes no files."""
    return Simulation("load", native.word_list(words))


def open(*words: Word) -> Simulation:
    """The same with its own steps, outputs and checkpoints. The words may hold --resume."""
    return Simulation("open", native.word_list(words))
