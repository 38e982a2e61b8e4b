"""The figure of a drift."""

import math
from typing import Any

import xarray as xr

from evostats.log.names import as_dataset, counts_records, factors
from evostats.present.plots.canvas import Drawn, Target
from evostats.present.plots.convergence import convergence
from evostats.present.plots.inputs import colour_dim
from evostats.present.plots.page import on_a_page


def movement(values: xr.DataArray, /, *, ax: Target = None, **options: Any) -> Drawn:
    """Draw a drift over the generations, in which its sentences give its pace."""
    if not counts_records(as_dataset(values)) and "anytime" not in options:
        options.setdefault("x", "generation")
    colours = options.get("by") or colour_dim(values, None)
    panels = math.prod(values.sizes[dim] for dim in factors(values) if dim != colours)
    return convergence(values, ax=on_a_page(ax, panels), **options)
