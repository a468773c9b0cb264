import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 2
TOLERANCE = 0


def arguments(rng):
    keys = rng.integers(-4, 5, (48,)).astype(np.int32)
    x = rng.integers(-4, 5, (48,)).astype(np.float32)
    sums = rng.integers(-4, 5, (5,)).astype(np.float32)
    peaks = rng.integers(-4, 5, (5,)).astype(np.float32)
    halves = rng.integers(-4, 5, (6,)).astype(np.float16)
    products = rng.integers(-4, 5, (5,)).astype(np.int32)
    own = rng.integers(-4, 5, (48,)).astype(np.int32)
    seen = rng.integers(-4, 5, (48,)).astype(np.int32)
    return [keys, x, sums, peaks, halves, products, own, seen]


def expected(keys, x, sums, peaks, halves, products, own, seen):
    active, sums, peaks, halves, products = keys >= 0, sums.copy(), peaks.copy(), halves.copy(), products.copy()
    for update, bins, values in (np.add, sums, x), (np.maximum, peaks, x), (np.add, halves, x), (np.multiply, products, keys):
        update.at(bins, keys[active], values[active].astype(bins.dtype))
    return {2: sums, 3: peaks, 4: halves, 5: products, 6: np.maximum(own, keys), 7: own}
