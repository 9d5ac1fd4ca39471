"""Exact sums, and the estimates that follow from them."""
