import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (16, 32)).astype(np.float16)
    b = rng.integers(-4, 5, (32, 32)).astype(np.float16)
    c = rng.integers(-4, 5, (16, 32)).astype(np.float32)
    return [a, b, c]


def expected(a, b, c):
    return {2: c + a.astype(np.float32) @ b.astype(np.float32)}
