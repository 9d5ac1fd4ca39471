"""Pig: alone to a goal, for a number of turns, or as a duel."""
