"""The same work without Playout. Each function returns the mean of the headline metric."""
