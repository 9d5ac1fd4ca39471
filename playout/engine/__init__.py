"""The runner's parts: what to play next, the workers that play it, and when to stop."""
