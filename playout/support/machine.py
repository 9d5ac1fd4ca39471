"""What this machine lets a run use."""

# For the environment of worker processes, as there is one for every core.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
    + ["VECLIB_MAXIMUM_THREADS"],
    "1",
)
