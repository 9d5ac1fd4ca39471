"""A user's own code as an experiment."""
