import numpy as np

LEVEL = "workgroup"
GRID = (1, 1, 1)
SUBGROUPS = 6
TOLERANCE = 1e-05


def arguments(rng):
    x = rng.standard_normal((16, 96)).astype(np.float32)
    length = np.int64(70)
    out = rng.standard_normal((16, 96)).astype(np.float32)
    return [x, length, out]


def expected(x, length, out):
    weights = np.exp(x) * (np.arange(96) < length)
    return {2: weights / weights.sum(1, keepdims=True)}
