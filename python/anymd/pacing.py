"""Cuts a run into calls that are short enough for Ctrl-C and a progress line. No cut changes a bit."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

CALL_SECONDS = 0.2
PROGRESS_SECONDS = 1


@contextmanager
def interrupt_afterwards() -> Iterator[list[int]]:
    """Holds Ctrl-C back, since it would fail a function that the library calls. Gives the signals that wait."""
    held: list[int] = []
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield held
        return
    usual = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield held
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        signal.raise_signal(signal.SIGINT)


class Pace:
    def __init__(self) -> None:
        self.steps = 1

    def learn(self, steps: int, seconds: float) -> None:
        if steps == self.steps or seconds > CALL_SECONDS:
            self.steps = max(1, min(8 * steps, int(steps * CALL_SECONDS / max(seconds, 1e-9))))


class Progress:
    """One line that is rewritten in place. By default only a notebook has it."""

    def __init__(self, wanted: bool | None, steps: int, timestep: float) -> None:
        self.wanted = "ipykernel" in sys.modules if wanted is None else wanted
        self.steps, self.timestep = steps, timestep
        self.began = self.shown = time.monotonic()

    def show(self, done: int) -> None:
        now, last = time.monotonic(), done == self.steps
        if self.wanted and (now - self.shown >= PROGRESS_SECONDS or (last and self.shown > self.began)):
            self.shown = now
            speed = done * self.timestep * 86.4 / max(now - self.began, 1e-9)
            print(f"\r{done} of {self.steps} steps, {speed:.1f} ns/day ", end="\n" if last else "", flush=True)
