"""A user's program as compiled kernels."""
