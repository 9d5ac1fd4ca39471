"""Throughput over time: measure it, keep a history, and notice when it falls."""
