"""Whether Numba may compile."""

from playout.errors import InputError


def require_jit() -> None:
    """The kernels' vector lanes exist only as machine code, so Python cannot stand in for them."""
    import numba

    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, but Playout's kernels run only compiled. "
            "Unset it, or set it to 0, and start again."
        )
