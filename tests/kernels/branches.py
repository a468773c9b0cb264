import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (16, 32)).astype(np.float16)
    count = np.int64(3)
    out = rng.integers(-4, 5, (16, 16)).astype(np.float32)
    return [x, count, out]


def expected(x, count, out):
    square = x[:, :16].astype(np.float32) @ x[:, :16].astype(np.float32)
    return {2: (out + square).T + square}
