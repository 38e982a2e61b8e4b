"""Spearman angles in words, for one slice."""

import numpy as np
import xarray as xr

from evostats.present.captions import opening
from evostats.present.slices import tested_pairs
from evostats.present.wording import level_name
from evostats.results.records import record


def angles(part: xr.Dataset) -> str:
    """Word Spearman angles."""
    by, sentences = record(part, "by"), []
    for row, column in tested_pairs(part):
        cell = part.isel(a=row, b=column)
        a, b = (level_name(by, cell[side].item()) for side in "ab")
        if np.isnan(cell["angle"]):
            sentences.append(f"{a} and {b} have no angle, since one has no run with a rho.")
            continue
        evidence = f"{cell['angle']:.1f}°"
        if not np.isnan(cell["low"]):
            evidence += (
                f"; 90% interval of the difference {cell['low']:.1f}° to {cell['high']:.1f}°"
            )
        verdict = "similar" if cell["similar"] else "different"
        if cell["saturated"]:
            claim = f"This measure cannot tell {a} and {b} apart, since both have |rho| > 0.9"
        elif cell["conclusive"]:
            claim = f"{a} and {b} are {verdict} in how they search"
        else:
            claim = f"{a} and {b} are {verdict} by the threshold, but not conclusively"
        sentences.append(f"{claim} ({evidence}).")
    return " ".join(opening(sentence, part) for sentence in sentences)
