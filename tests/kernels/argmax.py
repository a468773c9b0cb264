import numpy as np
from ml_dtypes import bfloat16

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (8, 48)).astype(bfloat16)
    best = rng.integers(-4, 5, (8,)).astype(np.int64)
    negative = rng.integers(-4, 5, (8,)).astype(np.int8)
    return [x, best, negative]


def expected(x, best, negative):
    x = x.astype(np.float32)
    return {1: x.argmax(1), 2: (x[:, :2] < 0).any(1).astype(np.int8)}
