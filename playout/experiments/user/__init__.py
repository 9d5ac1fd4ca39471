"""Experiments and evaluation functions that users write."""
