"""Programs that `playout.compiler` takes."""
