"""The public functions that need both a run and its experiment."""
