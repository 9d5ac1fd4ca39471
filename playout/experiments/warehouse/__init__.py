"""An inventory model in continuous time."""
