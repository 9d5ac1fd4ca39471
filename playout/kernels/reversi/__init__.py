"""Reversi on two 64-bit boards: the mover's discs and the other side's. Bit 0 is a1, bit 7 h1."""
