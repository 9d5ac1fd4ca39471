"""Risk battles: one round, one territory, or a chain of territories."""
