"""Functions that Numba compiles as they stand."""
