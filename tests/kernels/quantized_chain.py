import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (16, 64)).astype(np.int8)
    w = rng.integers(-4, 5, (32, 64)).astype(np.int8)
    v = rng.integers(-4, 5, (32, 64)).astype(np.int8)
    out = rng.integers(-4, 5, (16, 64)).astype(np.int8)
    return [a, w, v, out]


def expected(a, w, v, out):
    hidden = np.clip(a.astype(np.int32) @ w.T >> 2, -128, 127)
    return {3: np.clip(hidden @ v >> 2, -128, 127).astype(np.int8)}
