"""Reversi (Othello) on the standard 8 x 8 board."""
