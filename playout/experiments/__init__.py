"""The built-in experiments, a folder each, and their catalogue."""
