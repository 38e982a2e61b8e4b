"""Numba over plain arrays. Reached as ``kernels.ranks``, a module loads Numba on first use."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

_COMPILED = (
    *("curves", "exact", "genomes", "moments", "pairs", "ranks"),
    *("benchmarks", "heredity", "pedigrees", "transposing", "trees"),
)

if TYPE_CHECKING:
    from evostats.kernels import (
        benchmarks,
        curves,
        exact,
        genomes,
        heredity,
        moments,
        pairs,
        pedigrees,
        ranks,
        transposing,
        trees,
    )

    __all__ = [
        "benchmarks",
        "curves",
        "exact",
        "genomes",
        "heredity",
        "moments",
        "pairs",
        "pedigrees",
        "ranks",
        "transposing",
        "trees",
    ]
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in _COMPILED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
