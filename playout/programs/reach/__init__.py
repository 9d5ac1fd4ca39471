"""All that a trial can reach: its fingerprint, and putting it back as it was."""
