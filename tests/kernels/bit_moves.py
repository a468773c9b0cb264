import numpy as np

LEVEL = "subgroup"
GRID = (1, 1, 1)
SUBGROUPS = 1
TOLERANCE = 0


def arguments(rng):
    x = rng.integers(-4, 5, (8, 64)).astype(np.int8)
    which = np.int64(5)
    words = rng.integers(-4, 5, (8, 16)).astype(np.int32)
    wide = rng.integers(-4, 5, (8, 8)).astype(np.int64)
    out = rng.integers(-4, 5, (8, 32)).astype(np.int16)
    return [x, which, words, wide, out]


def expected(x, which, words, wide, out):
    word, halves = x.view(np.int32), x.view(np.int16)
    words, out = word.copy(), halves.copy()
    words[2:7, 8:15] = word[1:6, 3:10]
    out[0], out[which, 30] = halves[which], halves[7, 17]
    return {2: words, 3: word.T.copy().reshape(8, 16).view(np.int64), 4: out}
