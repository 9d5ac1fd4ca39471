"""Where trials are played: one file for each back end, on one small base."""
