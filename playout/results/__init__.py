"""Run folders and what their rows mean. Nothing here imports Numba or knows any game."""
