import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-1, 2, (16, 32)).astype(np.float16)
    out = rng.integers(-4, 5, (16, 32)).astype(np.float16)
    steps = rng.integers(-4, 5, (1,)).astype(np.int32)
    return [x, out, steps]


def expected(x, out, steps):
    m, count = x[:, :16].astype(np.float32), 0
    while np.abs(m @ m.T).max() < 2000:
        m, count = m @ m.T, count + 1
    return {1: np.hstack([m.astype(np.float16), out[:, 16:]]), 2: np.int32([count])}
