"""Ordinary Python to machine code. docs/compiler.md has the passes in order.

Every value becomes one 64-bit word, and every object lives in a heap that is dropped with the
trial. Whatever compiled code cannot do exactly as CPython would ends that trial with a reason, for
the caller to play it in the interpreter.
"""
