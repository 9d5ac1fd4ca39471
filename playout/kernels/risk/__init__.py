"""Risk's kernels."""
