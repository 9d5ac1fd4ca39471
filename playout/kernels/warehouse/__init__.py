"""The warehouse's kernel."""
