import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (24, 18)).astype(np.float32)
    v = rng.integers(-4, 5, (7,)).astype(np.int16)
    cube = rng.integers(-4, 5, (12, 6)).astype(np.int32)
    out = rng.integers(-4, 5, (24, 18)).astype(np.float32)
    return [x, v, cube, out]


def expected(x, v, cube, out):
    out, square = np.outer(x[:, 3], x[5]), np.pad(x[:6, 13:], ((2, 0), (0, 3)))
    out[1:9, 1:9] = square + square.T
    return {1: np.concatenate([v[:2], v[1:6] * 3]), 2: cube.T.reshape(12, 6), 3: out}
