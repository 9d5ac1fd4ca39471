"""Snippets on NumPy's arrays and scalars. ` ¦` starts a line."""

from tests.compiler.snippets import tables_of

PRELUDE = """
import numpy as np
GRID = np.arange(12).reshape(3, 4)
COLUMN, WAVE = GRID[:, 1], np.sin(np.arange(300.0))
FIELD = np.cos(np.arange(600.0)).reshape(20, 30)
COVARIANCE = np.array([[4.0, 1.1, 0.3], [1.1, 3.0, 0.2], [0.3, 0.2, 1.7]])
NAMES, ROOT, SMALL = np.array(["heads", "tails"]), np.sqrt(2), np.int8(100)
"""

INPUTS = {"n": [3], "x": [2.5]}

FINISHED, HANDED_OVER = tables_of(
    {
        "views": """
return GRID[:, 0], GRID.T, GRID[::-1, 1::2], GRID[1], GRID[-1, n], GRID[None, 1, :n], GRID[5:]
GRID[:, 1] += n; return COLUMN, GRID
a = np.zeros((n, 4)); a.T[1] = x; a[::2, ::-2] = [7, 8]; a[0][0] = 1; return a
a = np.ones(5, int); a[1:] += a[:-1]; a[::-1] = a; return a
a = np.arange(6); b = a.reshape(-1, n); b[1, 1] = 9; a.ravel()[0] = 5; b.flatten()[0] = 0; return a, b.T.reshape(-1)
return GRID[GRID > 4], GRID[[2, 0]], GRID[[0, 1], [n, 1]], GRID[:, [1, 0]], WAVE[np.where(WAVE > 0.999)]
a = GRID.copy(); a[a % n == 0] = -1; a[[0, 2], [1, 1]] = 50, 60; a[[1]] = x; return a
try: return GRID[n, 0] ¦except IndexError: return [row[0] for row in GRID], list(COLUMN), GRID.tolist()
""",
        "dtypes": """
return np.full(2, 200, np.uint8) + 100, np.ones(n, np.int8) * SMALL * 2, np.arange(n, dtype="int16") / 2
a = WAVE[:n].astype(np.float32); return a * x, a * ROOT, a.sum(), a.mean(), np.exp(a), a[0] + 1
a = (WAVE[:5] * 100).astype(np.float16); return a, a + a, a[1] * n, a.astype(np.int32), np.sqrt(np.int8(n))
return np.array([1, 2], np.uint32).sum(), np.array([True, False]) + np.uint16(n), GRID.astype(np.uint64)[1] // 2
return SMALL + n, SMALL / n, -SMALL, SMALL // 7, SMALL > x, abs(ROOT), ROOT**x, 2 ** GRID[0, n], round(ROOT, n), round(ROOT)
return (ROOT > 1) + (ROOT > 0), (ROOT > 1) * x, ~(ROOT > 1), int(ROOT), float(SMALL), [0] * GRID[0, 2], [n] == GRID[0, n]
return isinstance(ROOT, float), isinstance(SMALL, int), {n: 1}[GRID[0, n]], sorted([ROOT, 1, SMALL]), f"{SMALL}", sum(np.full(10, 0.1))
return np.array([SMALL, n]), np.array([[1, x], COLUMN[:2]]), np.zeros_like(GRID, bool), np.zeros(2, GRID.dtype), (NAMES[[1, 0]] == "heads")
""",
        "known types": """
a = np.full((2, 2), 100, np.int8); i, j = COLUMN[:2] % 2; a[i, j] -= n; a[0, 0] = ROOT; return a, a[i][j] // -7, -a[0, 1] % n, a[1, 0] / n, a[0, 0] ** n, a[1, 1] & 7
total = 0 ¦for item in WAVE[:n]: total += item if item > 0.85 else GRID[0, 1] ¦return total, [ROOT > 1, SMALL][n - 2], (ROOT > 1) ^ (n > 5), np.maximum(SMALL, n), np.exp(n)
a = WAVE[:n] * 2; b = np.exp(a + 1) * (a - 1); c = -(a * np.inf) * x ¦for _ in range(n): b = b + a * a ¦return a, b, c, (FIELD[:n, :2] * x + WAVE[:2]) / FIELD[:n, :2]
return GRID.astype(np.int8).astype(float), (-COLUMN).astype(np.uint8).astype(int), (GRID > n).astype(np.int16), np.count_nonzero(-0.0 * COLUMN), (GRID > n).mean()
""",
        "sums": """
return np.argsort(np.arange(99) % n), np.argsort(WAVE[::-9] > 0), np.argsort(COLUMN % 2, kind="stable"), np.sort(WAVE[::-7]), np.sort((WAVE[:9] * 99).astype(np.int8))
return FIELD.T.argmax(axis=0), (-0.0 * COLUMN).argmin(), FIELD[:n].cumprod(axis=0), GRID.T.min(axis=1), (GRID > n).sum(axis=0), np.cumsum(WAVE[:0])
return WAVE.sum(), WAVE[::-3].sum(), FIELD.sum(), FIELD.T.sum(), FIELD[:, ::2].sum(), (FIELD.T * x).mean()
return FIELD.sum(axis=0), FIELD.sum(axis=1), FIELD.T.sum(axis=0), FIELD.mean(axis=-1), FIELD.max(axis=0), GRID.prod(axis=1)
return WAVE.std(), FIELD.var(axis=0)[:2], GRID.cumsum(axis=0), WAVE.cumsum()[-1], FIELD.argmax(), GRID.argmin(axis=1), (GRID > n).any(axis=1)
return np.median(WAVE), np.percentile(WAVE, 5), np.quantile(GRID, [0.1, 0.5]), np.count_nonzero(GRID), np.argsort(np.arange(40) % 2)
return WAVE[:5] ** 2, abs(WAVE[:5]) ** 0.5, abs(WAVE[:5]) ** x, np.round(WAVE[:5], 2), np.clip(GRID, 2, x * n), np.searchsorted(COLUMN, n)
""",
        "arranging": """
return np.roll(GRID, 1), np.roll(GRID, -n, axis=1), np.roll(GRID, (1, 1), axis=(0, 1)), np.flip(GRID), np.fliplr(GRID), np.flipud(GRID)
return np.stack([COLUMN, COLUMN], axis=1), np.vstack([GRID, GRID[0]]), np.hstack([COLUMN, [x]]), np.column_stack([COLUMN, GRID])
return np.diag(GRID), np.diag(COLUMN, -1), np.eye(n), np.trace(GRID), np.append(COLUMN, x), np.concatenate([GRID, GRID], axis=1)
return np.where(GRID > n, GRID, x), np.nonzero(GRID % 5 == 0), np.unique(GRID % n, return_counts=True), np.tile(COLUMN, 2), np.sort(-GRID)
""",
        "algebra": """
return FIELD @ WAVE[:30], WAVE[:20] @ FIELD, WAVE @ WAVE, (FIELD.T @ FIELD)[n], GRID @ GRID.T, GRID.T @ COVARIANCE
return np.dot(WAVE, WAVE), FIELD.dot(WAVE[:30]), np.dot(WAVE[:20], FIELD), np.dot(FIELD[:n, :n], COVARIANCE), np.dot(x, COLUMN)
return np.linalg.solve(COVARIANCE, COLUMN), np.linalg.inv(COVARIANCE), np.linalg.cholesky(COVARIANCE * x).T, np.linalg.norm(WAVE)
""",
    },
    {
        "warnings": """
return SMALL + SMALL
return abs(-SMALL - 28)
return SMALL + 100 * n
return [1, 2][ROOT > 1]
a = np.ones(2, np.int8); a[0] = 100 * n
return np.exp(WAVE * 1000)
return np.median(np.array([1, np.nan, x]))
nan = np.float64(np.nan); return nan in [nan]
return np.array(["a", "gold"])[1] is "gold"
return ROOT / (n - n)
return np.log(WAVE)
return GRID // (n - n)
return np.ones(2, np.uint8) + 100 * n
return np.linalg.inv(np.zeros((n, n)))
return np.ones(n) + np.ones(2)
a = np.ones(2, int); a += x
np.diag(GRID)[0] = 1
""",
    },
)
