"""What every experiment is, and the kinds of result that it may give."""
