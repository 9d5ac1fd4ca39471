"""Playout beside what a competent user would write instead. Run with `make bench`."""
