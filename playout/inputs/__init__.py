"""From what users type and save to checked parameters and cells."""
