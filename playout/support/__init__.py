"""Plumbing that knows nothing of runs or experiments."""
