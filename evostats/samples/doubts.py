"""A verdict stands only if it would also stand had the doubtful runs gone otherwise."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.refusals import UnsafeVerdictError
from evostats.results.findings import standings
from evostats.samples.layout import Samples

Claims: TypeAlias = Callable[[xr.Dataset], xr.Variable]


@dataclass(frozen=True)
class Doubt:
    """Runs whose scores may be unfair, marked in an array that is laid out as the samples are.

    Runs that are ``"cheaper"`` put in doubt whatever their group does not win against the groups
    that ``dearer`` marks, ``"cut"`` ones a verdict against their group, and ``"lost"`` ones any
    verdict on it. ``best`` is the score that each would have had at best, where that is not the
    best seen. Runs that ``"skipped"`` records put in doubt any verdict on their group, and
    ``best`` then holds what all runs would show had they skipped the same. Runs that
    were ``"outspent"``, by rivals that passed the stated budget or recorded hits sooner, put in
    doubt whatever their group does not win, and ``best`` holds what all show on equal terms.
    ``refusal`` words the error for a group.
    """

    cause: Literal["cheaper", "cut", "lost", "skipped", "outspent"]
    runs: Array
    refusal: Callable[[int], UnsafeVerdictError]
    dearer: Callable[[int], xr.Variable] | None = None
    best: Array | None = None

    def groups(self) -> list[int]:
        """List the groups that have such runs."""
        in_slices = self.runs.any(axis=-1)
        return list(np.flatnonzero(in_slices.reshape(-1, in_slices.shape[-1]).any(axis=0)))


def judged(
    samples: Samples, test: Callable[[Samples], xr.Dataset], claims_of: Claims = standings
) -> xr.Dataset:
    """Run a test, and refuse its result if a doubt could overturn it."""
    result = test(samples)
    for doubt, group, _ in overturned(samples, test, result, claims_of):
        raise doubt.refusal(group)
    return result


def overturned(
    samples: Samples,
    test: Callable[[Samples], xr.Dataset],
    result: xr.Dataset,
    claims_of: Claims = standings,
) -> Iterator[tuple[Doubt, int, xr.Variable]]:
    """Yield each doubt and group that could change a result, and the slices in which it could."""
    if not samples.doubts:
        return
    before = claims_of(result)
    for doubt in samples.doubts:
        for group in doubt.groups():
            for extreme, side in _suppositions(doubt, samples, "a" in before.dims):
                claims = _of_group(before, side, group)
                at_stake = claims < 1 if doubt.cause in ("cheaper", "outspent") else claims < 0
                if doubt.dearer is not None and "b" in claims.dims:
                    dearer = doubt.dearer(group)
                    at_stake = at_stake & dearer.any(
                        [d for d in dearer.dims if d not in claims.dims]
                    )
                if not at_stake.any():
                    continue
                after = claims_of(test(_supposing(samples, doubt, group, extreme)))
                after = _of_group(after, side, group)
                changed = at_stake & (after > claims if "a" in before.dims else after != claims)
                if changed.any():
                    others = [dim for dim in changed.dims if dim not in samples.slices]
                    yield doubt, int(group), changed.any(others)


def _suppositions(doubt: Doubt, samples: Samples, has_direction: bool) -> list[tuple[str, str]]:
    """List how the runs may have gone, and on which side of the claims their group then stands."""
    # Lost runs may have been the worst, and without a sense either end may be the good one.
    if doubt.cause in ("lost", "skipped") or samples.sign is None:
        return [("best", "a"), ("worst", "b")]
    # That groups merely differ would still be found with the runs at the other extreme.
    return [("best", "a")] if has_direction else [("best", "a"), ("absent", "a")]


def _of_group(claims: xr.Variable, side: str, group: int) -> xr.Variable:
    return claims.isel({side: group}, missing_dims="ignore")


def _supposing(samples: Samples, doubt: Doubt, group: int, extreme: str) -> Samples:
    """Give one group's doubtful runs the best or the worst score that any run has, or none."""
    if doubt.cause in ("skipped", "outspent") and doubt.best is not None:
        return replace(samples, values=doubt.best, doubts=())
    sign = (samples.sign or -1.0) * (1 if extreme == "best" else -1)
    score = sign * np.fmin.reduce(sign * samples.values, axis=(-2, -1), keepdims=True)
    chosen = np.zeros_like(doubt.runs)
    chosen[..., group, :] = doubt.runs[..., group, :]
    score = score if doubt.best is None else doubt.best
    values = np.where(chosen, np.nan if extreme == "absent" else score, samples.values)
    violations = samples.violations
    if violations is not None:
        violations = np.where(chosen, 0 if extreme == "best" else np.inf, violations)
    return replace(samples, values=values, violations=violations, doubts=())
