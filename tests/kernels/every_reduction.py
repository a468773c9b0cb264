import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (12, 24)).astype(np.int32)
    y = rng.integers(-4, 5, (12, 24)).astype(np.float32)
    rows = rng.integers(-4, 5, (9, 12)).astype(np.int32)
    columns = rng.integers(-4, 5, (6, 24)).astype(np.float32)
    totals = rng.integers(-4, 5, (3,)).astype(np.float32)
    middle = rng.integers(-4, 5, (3, 24)).astype(np.float32)
    return [x, y, rows, columns, totals, middle]


def expected(x, y, rows, columns, totals, middle):
    u = x.view(np.uint32)
    rows = [x.sum(1) + 1, x.prod(1, np.int32), x.min(1, initial=0), x.max(1, initial=0), u.min(1), u.max(1)]
    rows += [np.bitwise_and.reduce(x, 1), np.bitwise_or.reduce(x, 1), np.bitwise_xor.reduce(x, 1) ^ 5]
    columns = [y.sum(0) + 1, y.prod(0)] + [y.min(0, initial=1), y.max(0, initial=1)] * 2
    totals = np.float32([y.sum(), y.max(0).min(), totals[2] + y.sum()])
    return {2: np.array(rows).astype(np.int32), 3: np.array(columns), 4: totals, 5: y.reshape(3, 4, 24).sum(1)}
