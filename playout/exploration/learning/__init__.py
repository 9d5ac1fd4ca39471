"""Learn a table for the function that makes a game's decisions."""
