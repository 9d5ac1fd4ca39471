"""From generated source to machine code, and running that."""
