"""The scale that `normalize` leaves on a log, which must hold for all of its runs."""

import xarray as xr

# The coordinates in which a normalised log keeps its scale, in the objectives' first units.
IDEAL, NADIR = "ideal_point", "nadir_point"
JOIN_FIRST = "Join the logs as they were, and then call normalize."


def require_all_scaled(fitness: xr.Variable, scaled: xr.Variable) -> None:
    """Refuse a fitness with runs that are not among those that were ``scaled``.

    ``xr.concat`` keeps a coordinate that only one log has, as if it held for all of them.
    """
    if any(size > 1 for dim, size in fitness.sizes.items() if dim not in scaled.dims):
        raise ValueError(
            f"This log joins normalised runs with others, whose scale is not known. {JOIN_FIRST}"
        )
