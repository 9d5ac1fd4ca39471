"""The numbers of a trial's streams. Stream 0 is its `Rng`, and stream i + 1 is substream i."""

SUBSTREAMS = 65_536
PYTHON_STREAM, NUMPY_STREAM = 2**20, 2**20 + 1  # of `random` and of `np.random`
FIRST_ADOPTED = 2**21  # of the generators that a script makes while it loads
FIRST_SEEDED = 2**22  # of the seeds in a trial, in their order
FIRST_BY_VALUE = 2**62  # of the seeds in a trial, by a hash of each
