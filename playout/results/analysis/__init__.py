"""The questions that a run can answer."""
