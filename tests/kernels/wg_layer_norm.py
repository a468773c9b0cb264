import numpy as np

LEVEL = "workgroup"
GRID = (1, 1, 1)
SUBGROUPS = 4
TOLERANCE = 0.0001


def arguments(rng):
    x = rng.standard_normal((8, 128)).astype(np.float32)
    gain = rng.standard_normal((128,)).astype(np.float32)
    out = rng.standard_normal((8, 128)).astype(np.float32)
    total = rng.standard_normal((1,)).astype(np.float32)
    return [x, gain, out, total]


def expected(x, gain, out, total):
    return {2: (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) * gain, 3: total + x.sum()}
