"""Analyses and rewritings of the IR, each of which changes a procedure in place."""
