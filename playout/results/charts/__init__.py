"""Charts, drawn with matplotlib from a run folder or from plain tables."""
