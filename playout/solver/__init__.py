"""Exact answers for a compiled program: its states and their draws, as a Markov chain."""
