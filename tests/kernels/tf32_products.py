import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 1e-05


def arguments(rng):
    a = rng.standard_normal((16, 16)).astype(np.float32)
    b = rng.standard_normal((16, 24)).astype(np.float32)
    c = rng.standard_normal((17, 24)).astype(np.float32)
    rounded = rng.standard_normal((16, 16)).astype(np.float32)
    return [a, b, c, rounded]


def expected(a, b, c, rounded):
    def tf32(x):
        bits = x.view(np.uint32)
        return ((bits + 0xFFF + (bits >> 13 & 1)) & 0xFFFFE000).view(np.float32)
    
    product = tf32(a) @ tf32(b)
    return {2: np.vstack([product, product[3]]), 3: tf32(a)}
