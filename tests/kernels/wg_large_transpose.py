import numpy as np

LEVEL = "workgroup"
GRID = (1, 1, 1)
SUBGROUPS = 16
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (128, 128)).astype(np.float32)
    return [x]


def expected(x):
    return {0: 2 * (x + x.T)}
