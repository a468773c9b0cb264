import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (16, 32)).astype(np.float16)
    b = rng.integers(-4, 5, (16, 32)).astype(np.float16)
    out = rng.integers(-4, 5, (16, 32)).astype(np.float32)
    return [a, b, out]


def expected(a, b, out):
    left, right = np.maximum(a[:, :16], 0).astype(np.float32), np.maximum(b[:, 16:], 0).astype(np.float32)
    return {2: np.hstack([left @ right, (right @ left).T])}
