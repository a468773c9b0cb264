import numpy as np
from ml_dtypes import bfloat16

LEVEL = "workgroup"
GRID = (1, 1, 1)
SUBGROUPS = 6
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (28, 96)).astype(bfloat16)
    b = rng.integers(-4, 5, (40, 96)).astype(bfloat16)
    bias = rng.integers(-4, 5, (48,)).astype(np.float32)
    c = rng.integers(-4, 5, (28, 40)).astype(bfloat16)
    return [a, b, bias, c]


def expected(a, b, bias, c):
    return {3: np.maximum(a.astype(np.float32) @ b.astype(np.float32).T + bias[:40], 0).astype(bfloat16)}
