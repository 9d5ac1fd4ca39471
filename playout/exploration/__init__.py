"""Many cells chosen by a method instead of a grid: searches and sensitivity analyses."""
