import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    table = rng.integers(-4, 5, (320,)).astype(np.float16)
    ids = rng.integers(0, 10, 8).astype(np.int32)
    w = rng.integers(-4, 5, (32, 32)).astype(np.float16)
    scale = rng.integers(-4, 5, (4,)).astype(np.float32)
    rows = np.int64(6)
    out = rng.integers(-4, 5, (128,)).astype(np.float32)
    return [table, ids, w, scale, rows, out]


def expected(table, ids, w, scale, rows, out):
    product, out = table.reshape(10, 32)[ids].astype(np.float32) @ w[:, :16].astype(np.float32) * scale[2], out.copy()
    out.reshape(16, 8).T[:rows, :13] = product[:rows, :13]
    return {5: out}
