import numpy as np

LEVEL = "subgroup"
GRID = (3, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (3, 9, 21)).astype(np.float16)
    b = rng.integers(-4, 5, (21, 40)).astype(np.float16)
    shift = np.int64(3)
    c = rng.integers(-4, 5, (3, 9, 13)).astype(np.float32)
    return [a, b, shift, c]


def expected(a, b, shift, c):
    return {3: a.astype(np.float32) @ b[:, shift : shift + 13].astype(np.float32)}
