"""Pig's kernels."""
