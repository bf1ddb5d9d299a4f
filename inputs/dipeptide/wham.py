#!/usr/bin/env python3
"""The free energy along phi from the trajectory of umbrella.namd, by the weighted histogram analysis method."""

import math
import sys
from collections import defaultdict

KT = 0.0019872 * 300  # kcal/mol
FORCE_CONSTANT = 0.04  # kcal/mol per square degree
BINS, GROUP = 360, 5  # one degree each; five are printed as one


def main() -> None:
    windows = defaultdict(list)
    with open(sys.argv[1]) as trajectory:
        for line in trajectory:
            if not line.startswith("#"):
                _, phi, centre = map(float, line.split())
                windows[round(centre)].append(phi)
    counts, sizes, factors = [0] * BINS, [], []
    for centre, samples in windows.items():
        settled = samples[len(samples) // 20 :]
        for phi in settled:
            counts[math.floor(phi + 180) % BINS] += 1
        sizes.append(len(settled))
        offsets = (math.remainder(b - 179.5 - centre, 360) for b in range(BINS))
        factors.append([math.exp(-FORCE_CONSTANT * offset**2 / (2 * KT)) for offset in offsets])
    columns, weights = list(zip(*factors)), [float(size) for size in sizes]
    for _ in range(4000):
        density = [count / sum(w * f for w, f in zip(weights, column)) for count, column in zip(counts, columns)]
        weights = [size / sum(p * f for p, f in zip(density, row)) for size, row in zip(sizes, factors)]
    sums = [sum(density[b : b + GROUP]) for b in range(0, BINS, GROUP)]
    for place, own in enumerate(sums):
        if own:
            print(f"{(place + 0.5) * GROUP - 180:8.1f} {KT * math.log(max(sums) / own):8.3f}")


if __name__ == "__main__":
    main()
