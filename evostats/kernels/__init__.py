"""Numba over plain arrays. Reached as ``kernels.ranks``, a module loads Numba on first use."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

_COMPILED = (
    *("curves", "exact", "genomes", "moments", "pairs", "ranks"),
    *("benchmarks", "heredity", "pedigrees", "transposing", "trees"),
    *("attainment", "elites", "fronts"),
)

if TYPE_CHECKING:
    from evostats.kernels import (
        attainment,
        benchmarks,
        curves,
        elites,
        exact,
        fronts,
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
        "attainment",
        "benchmarks",
        "curves",
        "elites",
        "exact",
        "fronts",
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
