import numpy as np

LEVEL = "workgroup"
GRID = (1, 1, 1)
SUBGROUPS = 4
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (512,)).astype(np.int32)
    out = rng.integers(-4, 5, (16, 32)).astype(np.int32)
    counts = rng.integers(-4, 5, (5,)).astype(np.int32)
    return [x, out, counts]


def expected(x, out, counts):
    tile = x.reshape(32, 16).T
    return {1: tile, 2: counts + np.bincount(tile[3][tile[3] >= 0], minlength=5).astype(np.int32)}
