"""A script's driver, read without running it: the state in which it calls a function."""
