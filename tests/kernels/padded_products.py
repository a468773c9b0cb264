import numpy as np
from ml_dtypes import bfloat16

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (5, 20)).astype(bfloat16)
    b = rng.integers(-4, 5, (20, 7)).astype(bfloat16)
    c = rng.integers(-4, 5, (5, 7)).astype(np.float32)
    p = rng.integers(-4, 5, (8, 8)).astype(np.float16)
    q = rng.integers(-4, 5, (3, 8)).astype(np.float16)
    return [a, b, c, p, q]


def expected(a, b, c, p, q):
    return {2: c + a.astype(np.float32) @ b.astype(np.float32), 4: q + q @ p}
