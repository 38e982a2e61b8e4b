"""Which runs of different groups belong together, such as those on one instance."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.roles import run_labels
from evostats.samples.groups import label_codes
from evostats.samples.layout import Samples

_IDENTITIES = ("instance", "seed", "run_id")


def with_strata(samples: Samples, log: xr.Dataset, paired: bool | None) -> Samples:
    """Give each run its instance. With ``paired``, runs without one go by seed, else by number."""
    if paired is False:
        return samples
    if samples.members != ("run",):
        if paired:
            raise ValueError("paired=True pairs runs, but each group here has only one.")
        return samples
    for name in (
        _identities(log, samples) if paired else {"instance"} & {*_identities(log, samples)}
    ):
        codes = _codes_of(samples, log, name)
        if np.fmax.reduce(codes, axis=None) > 0:
            break
    else:
        if not paired:
            return samples
        if "run" not in log.dims or samples.regrouping.labels:
            raise ValueError("paired=True needs an 'instance' or a 'seed' for each run.")
        name, codes = "run", samples.like_values(xr.Variable("run", np.arange(log.sizes["run"])))
    if paired and not _are_shared(codes, samples.values):
        raise ValueError(f"paired=True needs groups that ran on the same {name}, and none did.")
    samples = replace(samples, strata=codes.astype(float), always_paired=bool(paired))
    return samples.recording(strata=name)


def _identities(log: xr.Dataset, samples: Samples) -> list[str]:
    labels = {*run_labels(log)} - {*samples.by, *samples.regrouping.labels}
    return [name for name in _IDENTITIES if name in labels]


def _codes_of(samples: Samples, log: xr.Dataset, name: str) -> Array:
    labels = log.variables[name]
    codes = label_codes(labels.values.ravel())[0].reshape(labels.shape)
    return samples.like_values(xr.Variable(labels.dims, np.where(codes < 0, np.nan, codes)))


def _are_shared(codes: Array, values: Array) -> bool:
    known = ~np.isnan(values) & ~np.isnan(codes)
    of_groups = [np.unique(codes[..., i, :][known[..., i, :]]) for i in range(codes.shape[-2])]
    every = np.concatenate(of_groups)
    return len(np.unique(every)) < len(every)


def require_matching_runs(samples: Samples, log: xr.Dataset) -> None:
    """Refuse to pair runs by their position where their labels say that they differ."""
    for name in _identities(log, samples)[:1]:
        codes = np.where(np.isnan(samples.values), np.nan, _codes_of(samples, log, name))
        if (np.fmin.reduce(codes, axis=-2) < np.fmax.reduce(codes, axis=-2)).any():
            remedy = f'Pass over="{name}" to pair them by that label.'
            if not _are_shared(codes, samples.values):
                remedy = f"The groups share no {name}, so compare them unpaired."
            raise ValueError(
                f'over="run" would pair runs whose {name} differs between the groups. {remedy}'
            )
