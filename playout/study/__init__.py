"""Several runs, exact tables and charts from one file, ending in one report."""
