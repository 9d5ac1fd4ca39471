"""The routines that generated code calls. Each works on words, and on the heap `h`."""
