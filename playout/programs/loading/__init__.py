"""Read a script without running it: its constants, its driver, and what to load of it."""
