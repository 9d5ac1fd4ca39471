"""The random streams of a trial: `Rng`, its distributions, and the streams' numbers."""
