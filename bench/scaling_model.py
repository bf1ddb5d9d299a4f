#!/usr/bin/env python3
"""Print the table of docs/mpi.md that predicts steps on several GPUs. It is a model, and measures nothing."""

# Microseconds for each atom on one H100: the phases of apoa1x12 in docs/performance.md.
MEASURED_ATOMS = 1_106_688
WHOLE_STEP = 1133 / MEASURED_ATOMS
SORTING = 22 / MEASURED_ATOMS
TRANSFORMS = 113 / MEASURED_ATOMS
OTHER_PHASES = (140 + 133 + 69 + 72 + 584 + 60) / MEASURED_ATOMS

# From the reports of apoa1 on the host's ranks, with the wider margin that a GPU has.
DENSITY = 0.1  # atoms in a cubic A
HALO_DEPTH = 36  # A
HALO_BYTES = 36  # for each copy: a position out, and a force back
SHARED_PLANES = 14  # A of the mesh beyond the domain
MODE_BYTES = 12  # for each atom, each way
DEAL = 0.3  # us for each atom or copy that rank 0 deals
STEPS_BETWEEN_DEALS = 1600

# Assumed.
CALLS = 35 * 12  # us for a step's regions and copies
BYTES_PER_US = 12_000  # from GPU to GPU, through the hosts' memory


def growth(atoms: float) -> float:
    """A GPU's transform is a product of matrices, so its cost for each atom grows with the edge."""
    return float((atoms / MEASURED_ATOMS) ** (1 / 3))


def alone(atoms: float) -> float:
    return atoms * (WHOLE_STEP + TRANSFORMS * (growth(atoms) - 1))


def split(atoms: float, gpus: int) -> tuple[float, float, float, float]:
    """Microseconds of a step in a cubic cell: kernels, calls, messages and deals."""
    own, width = atoms / gpus, float((atoms / DENSITY) ** (1 / 3)) / gpus
    copies = min(HALO_DEPTH / width, gpus - 1)
    planes = min(1 + SHARED_PLANES / width, gpus)
    return (
        own * (OTHER_PHASES + SORTING * (1 + copies) + TRANSFORMS * growth(atoms) * planes),
        CALLS,
        own * (HALO_BYTES * copies + 2 * MODE_BYTES * planes) / BYTES_PER_US,
        atoms * (1 + copies) * DEAL / STEPS_BETWEEN_DEALS,
    )


def main() -> None:
    counts = (4, 8, 16, 64, 256)
    print("| Atoms | 1 GPU |", " | ".join(map(str, counts)), "|")
    print("|---" * (len(counts) + 2) + "|")
    for millions in (1, 10, 100):
        times = [alone(millions * 1e6), *(sum(split(millions * 1e6, gpus)) for gpus in counts)]
        print(f"| {millions} million |", " | ".join(f"{us / 1000:.1f}" for us in times), "|")
    parts = split(2e6, 8)
    print(f"\n2 million atoms on 8 GPUs: {alone(2e6) / 8 / sum(parts):.0%} efficient; us:", *map(round, parts))


if __name__ == "__main__":
    main()
