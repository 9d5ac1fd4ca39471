"""The run folder: its files, how they are read, and how they are written."""
