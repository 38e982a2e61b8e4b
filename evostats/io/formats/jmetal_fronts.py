"""The FUN and VAR files of jMetal and jMetalPy: a run's final solutions, one a line."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats import jmetal
from evostats.io.formats.text import in_any_case, matching, matrix_of, text_of, to_read
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense, with_sense
from evostats.tracking import track

# FUN.csv, FUN3.csv, FUN.3.tsv or FUN.NSGAII.ZDT1
_FUN = re.compile(r"FUN(\d*|[._].+?)(\.(?i:csv|tsv|txt))?")
# Observers also number the fronts of one run, as FUN.3 or FUN.300.csv.
_RUN = re.compile(r"FUN(?:(\d+)(?:\.\w+)?|\.(\d+)\.(?i:tsv))")
_DIMS = {
    "fitness": ("individual", "objective"),
    "genome": ("individual", "gene"),
    "alive": ("individual",),
}
_INTEGER_DIGITS = 10  # the most that Java's int has


def recognises(path: Path) -> bool:
    """Tell whether this is a FUN file, or a folder with some and no summary of them."""
    first = next(matching(path, _FUN), None)
    if first is None:
        return False
    has_numbers = re.match(r'\s*"?[-+]?(\d|inf|nan)', text_of(first, 100), re.I)
    if not has_numbers and not _variables(first):
        return False
    return not any(matching(path, re.compile(re.escape(jmetal.SUMMARY))))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each run's front. jMetal minimises every objective, and negates those to maximise."""
    files = to_read(path, _FUN, "FUN file of jMetal")
    runs = list(map(_run, track(files, "Reading jMetal"), _labels(files, path)))
    counts = [run.values["fitness"].shape[1] for run in runs]
    first_of: dict[Any, tuple[Path, int]] = {}
    for run, file, count in zip(runs, files, counts, strict=True):
        # Problems may differ in their objectives, unless some have only one.
        problem = None if 1 in counts else run.factors.get("problem")
        first, expected = first_of.setdefault(problem, (file, count))
        if count != expected:
            raise ValueError(f"{first} and {file} differ in their objectives. Read them apart.")
    log = from_runs(runs, _DIMS)
    return with_sense(log.squeeze("objective", drop=True) if 1 in counts else log, "min")


def _labels(files: list[Path], path: Path) -> Iterator[tuple[dict[str, str], dict[str, int]]]:
    """Yield each file's factors and run, from an experiment's ALGORITHM/PROBLEM/FUN3.csv."""
    seen: dict[Any, Path] = {}
    for file in files:
        folders = file.relative_to(path).parts[:-1]
        numbered = _RUN.fullmatch(file.name)
        run = int(numbered[1] or numbered[2]) if numbered else None
        other = seen.setdefault((folders[-2:], run), file)
        if other != file or (len(folders) == 1 and len(files) > 1):
            raise ValueError(
                f"The paths of {other} and its like do not show which algorithm, problem and run "
                f'each is. Name what varies in a pattern, such as "{_pattern(files, path)}".'
            )
        factors = (
            dict(zip(("algorithm", "problem"), folders[-2:], strict=True)) if folders[1:] else {}
        )
        yield factors, {} if run is None or len(files) == 1 else {"run_id": run}


def _pattern(files: list[Path], path: Path) -> str:
    """Suggest a pattern that matches the first of these files."""
    *folders, name = files[0].relative_to(path).parts
    levels = [*(f"level_{i + 1}" for i in range(len(folders) - 2)), "algorithm", "problem"]
    if len({file.name for file in files}) > 1:
        stem = re.sub(r"\.(?i:csv|tsv|txt)$", "", name)
        word = "{run}" if re.fullmatch(r"FUN[._]?\d+", stem) else "{label}"
        name = re.sub(r"^(FUN[._]?).*", rf"\1{word}", stem) + name.removeprefix(stem)
    return Path(path, *(f"{{{level}}}" for level in levels[: len(folders)]), name).as_posix()


def _run(file: Path, labels: tuple[dict[str, str], dict[str, int]]) -> Run:
    front = matrix_of(file)
    if not front.size:
        raise ValueError(f"{file} holds no solution. Remove it to read the other runs.")
    values: dict[str, NDArray[Any]] = {"fitness": front, "alive": np.ones(len(front), bool)}
    if (variables := _variables(file)) and (genome := _genome(variables)) is not None:
        if len(genome) != len(front):
            raise ValueError(
                f"{variables} has {len(genome)} solutions, and {file} has {len(front)}. "
                "Remove the first to read the objectives alone."
            )
        values["genome"] = genome
    return Run(labels[0], values, labels[1], finished=True)


def _variables(file: Path) -> Path | None:
    """Find the VAR file that belongs to a FUN file."""
    name = file.name.replace("FUN", "VAR", 1)
    return None if name == file.name else in_any_case(file.with_name(name))


def _genome(file: Path) -> NDArray[Any] | None:
    """Return the variables, if they are numbers or bits, and not objects of the user's own."""
    lines = [line for line in text_of(file).split("\n") if line.strip()]
    # jMetalPy prints lists of booleans, and jMetal strings of bits, which may look like integers.
    lines = [line.replace("True", "1").replace("False", "0") for line in lines]
    cells = [re.findall(r"[^][,;\s]+", line) for line in lines]
    bits = ["".join(row) for row in cells]
    if len(set(map(len, bits))) == 1 and not "".join(bits).strip("01"):
        every = [cell for row in cells for cell in row]
        if max(map(len, every)) == 1 or any(map(_is_no_integer, every)):
            return np.array([list(row) for row in bits], np.uint8)
    try:
        return matrix_of(file)
    except ValueError as error:
        warnings.warn(f"{error} The run gets no genome.", stacklevel=2)
        return None


def _is_no_integer(digits: str) -> bool:
    return len(digits) > _INTEGER_DIGITS or (len(digits) > 1 and digits.startswith("0"))
