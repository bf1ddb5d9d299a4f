"""Results as a Markdown table."""

from .process import Timing
from .rows import ALL_PAIRS, ROWS

PEERS = ("GROMACS", "OpenMM")
HEADER = "| Row | Dialect | Atoms | Job | anymd | GROMACS | OpenMM | Ratio |\n" + 8 * "|---" + "|"
# Engines that start further apart than this share of the energy are not running one job. They differ a little in
# their meshes, their force switches and whether they impose rigid bonds first.
ENERGY_TOLERANCE = 0.003
# GROMACS sums in single precision: on one thread, its energy of 180 copies is 1% off 180 times that of one.
MOST_ATOMS_FOR_A_FLOAT_SUM = 500_000


def cell(timing: Timing | None, start: bool) -> str:
    if timing is None or "error" in timing:
        return "failed" if timing else ""
    time = timing["time"]
    text = f"{time / 1e6:.2f} s" if start else f"{time:.1f}" if time < 100 else f"{time:,.0f}"
    return text + (" (earlier run)" if timing.get("reused") else "")


def ratio(result: dict[str, Timing]) -> float | None:
    """The faster peer's time over anymd's."""
    peers = [result[peer]["time"] for peer in PEERS if "time" in result.get(peer, {})]
    return min(peers) / result["anymd"]["time"] if peers and "time" in result["anymd"] else None


def line(row: str, result: dict[str, Timing]) -> str:
    job, gain, atoms = ROWS[row], ratio(result), result["anymd"].get("atoms")
    cells = [f"`{row}`", job.dialect, f"{atoms:,}" if atoms else "", job.describe()]
    cells += [cell(result.get(engine), job.task == "start") for engine in ("anymd", *PEERS)]
    return "| " + " | ".join([*cells, f"{gain:.2f}" if gain else ""]) + " |"


def complaints(row: str, result: dict[str, Timing]) -> list[str]:
    found = [f"{row}: {engine} failed: {timing['error']}" for engine, timing in result.items() if "error" in timing]
    energies = {engine: timing["energy"] for engine, timing in result.items() if "energy" in timing}
    if result["anymd"].get("atoms", 0) > MOST_ATOMS_FOR_A_FLOAT_SUM:
        energies.pop("GROMACS", None)
    if ROWS[row].implicit and ROWS[row].cutoff != ALL_PAIRS:  # each engine ends the solvent's terms in its own way
        return found
    if energies and max(energies.values()) - min(energies.values()) > ENERGY_TOLERANCE * -min(energies.values()):
        found.append(f"{row}: the starting energies differ: {energies}")
    return found


def profile(row: str, own: Timing) -> str:
    phases = ", ".join(f"{name} {time:.1f}" for name, time in own["phases"].items() if time >= 0.05)
    facts = [phases, own["mesh"], f"{own['list_builds']} lists in {own['steps']} steps"]
    return f"- `{row}`: " + "; ".join(filter(None, facts)) + f"; start {own['startup_seconds']:.2f} s"
