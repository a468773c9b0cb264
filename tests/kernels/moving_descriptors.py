import numpy as np

LEVEL = "subgroup"
GRID = (2, 2, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    a = rng.integers(-4, 5, (20, 48)).astype(np.float16)
    b = rng.integers(-4, 5, (80, 40)).astype(np.float16)
    even = rng.integers(-4, 5, (20, 40)).astype(np.float32)
    odd = rng.integers(-4, 5, (20, 40)).astype(np.float32)
    return [a, b, even, odd]


def expected(a, b, even, odd):
    c = a.astype(np.float32) @ np.vstack([b[:32], b[48:64]]).astype(np.float32)
    return {2: np.vstack([c[:16], even[16:]]), 3: np.vstack([odd[:16], c[16:]])}
