"""A fixed amount of work, which tells a slow machine from slow code. Histories rely on it."""

from playout.kernels.jit import kernel


@kernel
def spin(steps: int) -> int:
    """Several independent chains, so that it feels a busy sibling thread as kernels do."""
    a, b, c, d = 1, 2, 3, 4
    for step in range(steps):
        a, b = (a ^ (a >> 7)) + step, (b ^ (b << 9)) + step
        c, d = (c ^ (c >> 11)) + step, (d ^ (d << 5)) + step
    return a ^ b ^ c ^ d
