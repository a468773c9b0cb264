import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 2
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (48, 16)).astype(np.float32)
    out = rng.integers(-4, 5, (16, 16)).astype(np.float32)
    return [x, out]


def expected(x, out):
    return {1: x.reshape(3, 16, 16).sum(0).T}
