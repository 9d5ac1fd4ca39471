"""Python mode: the child interpreter, and what passes between it and its parent."""
