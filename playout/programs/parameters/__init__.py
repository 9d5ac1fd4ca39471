"""A user's parameters, of any ordinary kind."""
