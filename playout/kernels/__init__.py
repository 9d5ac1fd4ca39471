"""Compiled code: numbers in, numbers out.

Kernels check neither bounds nor arguments. The experiments do that, once, before calling them.
"""
