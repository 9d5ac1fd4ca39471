"""The experiments: their contract, their inputs, a folder for each game, and users' own."""
