"""Problems that are one function in several dimensions, and so no independent evidence."""

import re

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.samples.groups import label_codes

_DIMENSION = re.compile(r"[ _-]\(?(d(im)?[ =_]?\d+|\d+[ _-]?d)\)?$", re.IGNORECASE)


def labels_problems(log: xr.Dataset, name: str | None) -> bool:
    """Tell whether a name is that of a label along ``problem``."""
    return name != "problem" and name in log.coords and log.variables[name].dims == ("problem",)


def blocks_of(log: xr.Dataset, problems: Array, over: str | None) -> tuple[str, Array] | None:
    """Return what joins the problems into blocks, and each one's block; None if nothing does.

    By default that is the label ``function``, else the problem's name without an ending like
    "_D10".
    """
    name = over or "function"
    if labels_problems(log, name):
        labels = log.variables[name].values
    elif over is None and problems.dtype.kind in "UOT":
        labels = np.array([_DIMENSION.sub("", str(label)) for label in problems], object)
    else:
        return None
    codes = label_codes(labels)[0]
    lacking = codes < 0
    codes[lacking] = codes.max() + 1 + np.arange(lacking.sum())
    return (name, codes) if codes.max() + 1 < len(codes) else None


def dimensions_of(log: xr.Dataset) -> xr.Variable | None:
    """Return the problems' numbers of variables: a label, else from names such as "F1_D10"."""
    if "dimension" in log.coords:
        return log.variables["dimension"].to_base_variable().astype(float)
    endings = [_DIMENSION.search(str(label)) for label in log["problem"].values]
    if not any(endings):
        return None
    sizes = [float(re.sub(r"\D", "", ending[0])) if ending else np.nan for ending in endings]
    return xr.Variable("problem", sizes)


def block_means(values: Array, blocks: Array, axis: int) -> Array:
    """Average the values of each block's problems, as far as it has them."""
    order = np.argsort(blocks, kind="stable")
    starts = np.flatnonzero(np.diff(blocks[order], prepend=-1))
    values = values.take(order, axis)
    known = ~np.isnan(values)
    counts = np.add.reduceat(known.astype(int), starts, axis)
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(np.where(known, values, 0), starts, axis)
    sums[np.isnan(sums)] = 0  # an infinite win and an infinite loss
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
