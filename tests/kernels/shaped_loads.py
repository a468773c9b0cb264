import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (8, 32)).astype(np.float16)
    b = rng.integers(-4, 5, (32, 32)).astype(np.float16)
    x = rng.integers(-4, 5, (16, 16)).astype(np.float32)
    c = rng.integers(-4, 5, (8, 32)).astype(np.float32)
    return [a, b, x, c]


def expected(a, b, x, c):
    a, b = a.astype(np.float32), b.astype(np.float32)
    left = x[:, 8:].T + a[:, :16] @ b[:16, :16] + a[:, 16:] @ b[16:, 16:].T
    return {3: np.hstack([left, a[:, :16] @ b[16:, 16:]])}
