"""Verdicts as marks. One that only the textbook test gives stands in brackets."""

import numpy as np
import xarray as xr

from evostats.present.slices import slice_dims, slices
from evostats.present.wording import level_name, slice_name
from evostats.results.findings import lead, unconfirmed
from evostats.results.records import record


def printed_marks(result: xr.Dataset) -> xr.Variable:
    """Return the marks of a comparison with a control."""
    verdict = result.variables["verdict"]
    if "textbook_verdict" not in result.data_vars:
        return verdict
    textbook = result.variables["textbook_verdict"].transpose(*verdict.dims).values
    doubtful = [(verdict.values == "=") & (textbook == mark) for mark in "+-"]
    return xr.Variable(verdict.dims, np.select(doubtful, ["(+)", "(-)"], verdict.values))


def pair_marks(result: xr.Dataset) -> xr.Variable:
    """Return the marks of a pairwise result, for a against b."""
    codes = (lead(result) + 2 * unconfirmed(result)).fillna(3).astype(int)
    return xr.Variable(codes.dims, np.array(["=", "+", "(+)", "", "(-)", "-"])[codes.values])


def against_the_order(result: xr.Dataset) -> list[str]:
    """Word the pairs of which the one with the worse mean rank over problems is the better."""
    if "pair_verdict" not in result.data_vars and "significant" not in result.data_vars:
        return []
    by, upsets = record(result, "by"), []
    for at, part in slices(result, slice_dims(result)):
        ahead = part["pair_verdict"] if "pair_verdict" in part.data_vars else lead(part)
        ranks = dict(zip(part[by].values.tolist(), part["mean_rank"].values, strict=True))
        rows, columns = (part[side].values.tolist() for side in "ab")
        for row, column in np.argwhere(ahead.transpose("a", "b").values > 0):
            a, b = rows[row], columns[column]
            if ranks[a] > ranks[b]:
                where = f" for {slice_name(at)}" if at else ""
                upsets.append(f"{level_name(by, a)} is better than {level_name(by, b)}{where}")
    return upsets
