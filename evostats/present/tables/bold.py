"""Which values are bold: the best among rivals, where neither a verdict nor a doubt is against."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.log.labels import position_of
from evostats.present.slices import costs_differ, has_all_pairs
from evostats.present.tables.frames import Tabulated
from evostats.results.records import has_record, record

_RANKED = ("median", "mean", "iqm", "ert", "success_rate", "area", "ecdf")


def sign_of(table: Tabulated, name: Hashable) -> int | None:
    """Return the factor that turns a column into losses; None where it ranks no groups."""
    result = table.result
    if name not in result.data_vars or table.by is None:
        return None
    sense = result[name].attrs.get("sense", record(result, "sense")) if name in _RANKED else None
    if name == "mean_rank":
        ascending = has_record(result, "over") or table.family == "robustness"
        sense = "min" if ascending else record(result, "sense")
    # Values that are only listed may come from runs of unequal cost, cut ones, or single ones.
    doubtful = costs_differ(result) or "stopped_short" in table.frame
    doubtful |= has_record(result, "absent_runs") or has_record(result, "few_digits")
    unfair = (table.family == "medians" and doubtful) or "run" in table.frame.index.names
    if unfair or has_record(result, "beside_verdicts"):
        return None
    return {"min": 1, "max": -1}.get(sense or "")


def best_as_printed(losses: Array, texts: Sequence[str], beaten: Array) -> Array:
    """Mark the best of some rivals and all that print like it, unless one of those is beaten."""
    known = ~np.isnan(losses)
    if not known.any():
        return np.zeros(len(losses), bool)
    alike: Array = np.array(texts) == texts[int(np.nanargmin(losses))]
    return np.asarray(alike & (alike != known).any() & ~beaten[alike].any())


def beaten_rows(table: Tabulated) -> Any:
    """Mark the rows whose group a verdict puts behind another."""
    result, frame, by = table.result, table.frame, table.by
    if "verdict" in frame and has_record(result, "control"):
        labels = np.ravel(result[by].values).tolist()
        marks = frame.get("textbook_verdict", frame["verdict"]).to_numpy()
        marks = np.where(frame["verdict"].isin(["+", "-"]), frame["verdict"], marks)
        marks = marks.reshape(-1, len(labels))
        is_control = np.array([label == record(result, "control") for label in labels])
        return ((marks == "-") | (is_control & (marks == "+").any(axis=1)[:, None])).ravel()
    if "pair_verdict" not in result.data_vars or not has_all_pairs(result):
        return np.zeros(len(frame), bool)
    places = [position_of(label, result["a"].values) for label in result[by].values]
    beaten = (result.variables["pair_verdict"] < 0).any("b").isel(a=places)
    return beaten.transpose(*frame.index.names[:-1], ..., "a").values.ravel()
