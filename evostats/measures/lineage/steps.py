"""What stands for a run where a measure describes each step from one generation to the next."""

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.log.marks import MEASURED
from evostats.log.roles import Role
from evostats.measures.rows import over_rows

# The attribute of such a measure.
PER_STEP = "per_step"


def averaged_so_far(log: xr.Dataset, role: Role) -> xr.Dataset:
    """Replace each step's value by the run's mean up to it, since one step is mostly chance."""
    steps = log.variables[role.name].astype(float)
    is_harmonic = role.attrs.get(MEASURED) == "effective_size" and not role.is_derived
    # A run goes on through steps without a value, as where all its members are equal.
    running = log.variables.get("population_number", steps).notnull()
    weights = steps.notnull().astype(float).where(running)
    with np.errstate(divide="ignore"):
        terms = (1 / steps if is_harmonic else steps).fillna(0).where(running)
        inputs = [(each, ("generation",)) for each in (terms, weights)]
        length = {"generation": steps.sizes["generation"]}
        (means,) = over_rows(kernels.curves.running_mean, inputs, [length])
        means = (1 / means if is_harmonic else means).transpose(*steps.dims)
    means.attrs = {name: value for name, value in role.attrs.items() if name != "measure"}
    means.attrs["averaged"] = f"{'harmonic ' if is_harmonic else ''}mean over the run's steps"
    return log.assign({role.name: means})
