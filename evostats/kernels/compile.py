"""How every kernel is compiled. Importing this module loads Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first call, release the GIL, and give NaN or infinity for division by zero."""
    return _compile(function)


def summing_kernel(function: _F) -> _F:
    """Compile as `kernel`, with sums free to be reordered so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def _compile(function: _F, **options: Any) -> _F:
    # No kernel is called from C, so that wrapper would only take time to compile.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(_F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the home folder can be written to
        return cast(_F, numba.njit(**options)(function))
