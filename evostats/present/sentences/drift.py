"""How far and how fast populations moved, in words."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import as_dataset, counts_records
from evostats.measures.distance import SHIFT
from evostats.memory import require_memory
from evostats.present.outcomes import samples_of
from evostats.present.wording import count, format_label, format_number, series, slice_name

_MOST_IN_FULL = 6
_ALPHA = 0.05
# The curves, and the copies that sorting them into groups and carrying them on make.
_BYTES_PER_GENERATION = 80
_METRICS = {
    "hamming": "distances are in genes (Hamming)",
    "euclidean": "distances are Euclidean",
    "edges": "distances are in edges of a tour",
}


@dataclass(frozen=True)
class _Course:
    """One group's runs as ``(run, generation)``, each held at its last value once it has ended."""

    name: str
    curves: Array
    generations: Array
    ended_early: int

    @property
    def median(self) -> Array:
        return np.asarray(np.median(self.curves, axis=0))

    @property
    def change(self) -> float:
        return float(self.median[-1] - self.median[0])

    @property
    def is_consistent(self) -> bool:
        """Whether the runs go the median's way: all that moved, or enough for the sign test."""
        from scipy.special import bdtr

        signs = np.sign(self.curves[:, -1] - self.curves[:, 0]) * np.sign(self.change)
        along, against = int((signs > 0).sum()), int((signs < 0).sum())
        return along > 0 and (not against or 2 * bdtr(against, along + against, 0.5) <= _ALPHA)

    @property
    def is_steady(self) -> bool:
        """Whether the median's whole change is larger than any setback on the way."""
        progress = self.median * np.sign(self.change)
        return bool((np.maximum.accumulate(progress) - progress).max() < abs(self.change))

    @property
    def has_trend(self) -> bool:
        return self.is_consistent and self.is_steady

    def reaching(self, share: float) -> int:
        """Find the first record at which the median has made this share of its whole change."""
        return int(np.argmax((self.median - self.median[0]) / self.change >= share))


def movement(values: xr.DataArray) -> str:
    """Say how far the populations moved and how fast, in at most five sentences."""
    require_memory(
        values.sizes,
        _BYTES_PER_GENERATION,
        "The sentences on drift hold each run at the length of the longest. Select fewer runs, or "
        "thin the generations, as with drift.isel(generation=slice(None, None, 10)).",
    )
    courses, empty = _courses(values.sortby("generation"))
    if not courses:
        return "No run has two generations with a drift."
    step = "record" if counts_records(as_dataset(values)) else "generation"
    if values.name == SHIFT:
        subject = "distance of the population's mean genome from where it began"
    else:
        subject = "population's mean distance to the target"
    word = _one if len(courses) == 1 else _several if len(courses) <= _MOST_IN_FULL else _many
    return " ".join([*word(courses, subject, step), _method(courses, empty, values)])


def _courses(values: xr.DataArray) -> tuple[list[_Course], list[str]]:
    """Return the course of each group, and name the groups that have none."""
    samples = samples_of(values, None, None, unit="run", generation="each", budget=math.inf)
    samples = samples.with_last_slice("generation")
    dims = [*samples.slices[:-1], samples.group]
    runs = np.moveaxis(samples.values, -3, -1)
    cells = itertools.product(*(samples.labels(dim).tolist() for dim in dims))
    courses, empty = [], []
    for labels, curves in zip(cells, runs.reshape(-1, *runs.shape[-2:]), strict=True):
        at = {dim: x for dim, x in zip(dims, labels, strict=True) if samples.sizes[dim] > 1}
        name = f"({slice_name(at)})" if len(at) > 1 else slice_name(at)
        frame = pd.DataFrame(curves, columns=samples.labels("generation"))
        frame = frame.dropna(how="all").dropna(axis=1, how="all")
        # Until every run has begun, a median would be that of the early starters.
        held = frame.ffill(axis=1).dropna(axis=1)
        if held.shape[1] > 1:
            early = int(frame.iloc[:, -1].isna().sum())
            courses.append(_Course(name, held.to_numpy(), held.columns.to_numpy(), early))
        else:
            empty.append(name)
    return courses, empty


def _number(value: float) -> str:
    return format_number(value, 3)


def _one(courses: list[_Course], subject: str, step: str) -> list[str]:
    (course,) = courses
    first, last = (f"{step} {format_label(x)}" for x in course.generations[[0, -1]])
    verb = "went" if not course.has_trend else "rose" if course.change > 0 else "fell"
    far = f"The {subject} {verb} from {_number(course.median[0])} at {first} to "
    far += f"{_number(course.median[-1])} at {last}"
    changes, runs = course.curves[:, -1] - course.curves[:, 0], len(course.curves)
    if runs > 1:
        quartiles = np.quantile(course.curves[:, -1], [0.25, 0.75], method="averaged_inverted_cdf")
        far += f" (quartiles {' to '.join(map(_number, quartiles))})"
    if not course.has_trend:
        if not np.ptp(course.curves, axis=1).any():
            return [f"{far}.", "It never changed."]
        reason = (
            f"It wandered between {' and '.join(map(_number, np.sort(course.median)[[0, -1]]))}"
        )
        if runs > 1 and not course.is_consistent:
            reason = (
                f"It fell in {(changes < 0).sum()} of {runs} runs and rose in {(changes > 0).sum()}"
            )
        return [f"{far}.", f"{reason}, which shows no trend."]
    if runs > 1:
        far += f", and did so in {(changes * course.change > 0).sum()} of {runs} runs"
    nearly = format_label(course.generations[course.reaching(0.9)])
    fast = f"Half of that change was made {_pace(course, step)}"
    return [f"{far}.", f"{fast}, and nine tenths by {step} {nearly}."]


def _pace(course: _Course, step: str) -> str:
    half = course.reaching(0.5)
    rate = abs(course.median[half] - course.median[0]) / np.ptp(course.generations[[0, half]])
    return f"by {step} {format_label(course.generations[half])} ({_number(rate)} per {step})"


def _span(course: _Course, step: str, *, dated: bool) -> str:
    until = f" by {step} {format_label(course.generations[-1])}" if dated else ""
    start, end = map(_number, course.median[[0, -1]])
    return f"from {start} to {end}{until} for {course.name}"


def _opening(courses: list[_Course], subject: str, step: str) -> tuple[str, bool]:
    """Begin a sentence on several groups, and tell whether each needs its own last generation."""
    ends = {format_label(course.generations[-1]) for course in courses}
    if len(ends) > 1:
        return f"The {subject}", True
    return f"By {step} {ends.pop()}, the {subject}", False


def _several(courses: list[_Course], subject: str, step: str) -> list[str]:
    opening, dated = _opening(courses, subject, step)
    sentences = [f"{opening} went {series(_span(x, step, dated=dated) for x in courses)}."]
    if paces := [f"{_pace(x, step)} for {x.name}" for x in courses if x.has_trend]:
        sentences.append(f"Half of that change was made {series(paces)}.")
    return sentences + _without_trend(courses)


def _many(courses: list[_Course], subject: str, step: str) -> list[str]:
    opening, dated = _opening(courses, subject, step)
    ordered = sorted(courses, key=lambda course: abs(course.change))
    least, most = (_span(ordered[i], step, dated=dated) for i in (0, -1))
    trends = [course for course in courses if course.has_trend]
    fell = sum(course.change < 0 for course in trends)
    ways = [f"{verb} in {n}" for verb, n in (("fell", fell), ("rose", len(trends) - fell)) if n]
    sentences = [
        f"{opening} {series(ways) or 'had a trend in none'} of {len(courses)} cases, changing "
        f"most {most} and least {least}."
    ]
    if trends:
        trends.sort(key=lambda course: course.generations[course.reaching(0.5)])
        soonest, latest = (f"{_pace(trends[i], step)} for {trends[i].name}" for i in (0, -1))
        sentences.append(f"Half of the change was made soonest {soonest}, and latest {latest}.")
    return sentences + _without_trend(courses)


def _without_trend(courses: list[_Course]) -> list[str]:
    names = [course.name for course in courses if not course.has_trend]
    return [f"The runs show no trend for {series(names, 4)}."] if names else []


def _method(courses: list[_Course], empty: list[str], values: xr.DataArray) -> str:
    runs = [len(course.curves) for course in courses]
    each = " each" if len(courses) > 1 else f" for {courses[0].name}" if courses[0].name else ""
    words = f"Values are {'medians of' if max(runs) > 1 else 'of'} {count(runs, 'run')}{each}"
    if early := sum(course.ended_early for course in courses):
        words += f", with the last value of the {early} that ended early"
    lacking = f"there are none for {series(empty, 4)}" if empty else ""
    metric = _METRICS.get(values.attrs.get("metric", ""))
    return "; ".join(filter(None, [words, lacking, metric])) + "."
