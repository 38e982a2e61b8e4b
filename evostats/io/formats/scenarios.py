"""IOHprofiler's two kinds of index, each read into the same scenarios."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.io.formats.blocks import read_blocks
from evostats.io.formats.conventions import direction, one_sense
from evostats.io.formats.index import data_file, paired, read_index, setting
from evostats.io.formats.text import text_of

_LEGACY_COLUMNS = {
    "function evaluation": "evaluations",
    "current f(x)": "raw_y",
    "best-so-far f(x)": "raw_y_best",
    "current af(x)+b": "transformed_y",
    "best af(x)+b": "transformed_y_best",
}
ROUNDING = 1e-10  # of the .dat files
_MAXIMISED = dict.fromkeys(("t", "true", "1"), "max") | dict.fromkeys(("f", "false", "0"), "min")
_REPETITION = re.compile(r"(random_?)?seed|(run|rep|repetition|trial|job)(_?id)?", re.IGNORECASE)


@dataclass(frozen=True)
class Scenario:
    """The runs of one algorithm on one function in one dimension."""

    file: Path
    algorithm: str
    settings: dict[str, str]
    function: str
    dimension: int
    sense: str | None
    suite: str
    # What the index says of each run, and the run's rows.
    entries: list[dict[str, Any]]
    rows: list[NDArray[np.float64]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    @cached_property
    def beaten_senses(self) -> set[str]:
        """The senses under which some row beats its run's best in the index."""
        if "raw_y" not in self.columns:
            return set()
        column = self.columns.index("raw_y")
        runs = [
            (entry["best"]["y"], rows[:, column])
            for entry, rows in zip(self.entries, self.rows, strict=True)
            if "best" in entry and len(rows)
        ]
        if not runs:
            return set()
        bests, values = zip(*runs, strict=True)
        with np.errstate(invalid="ignore"):
            gaps = np.concatenate(values) - np.repeat(bests, list(map(len, values)))
        beaten = {"min": (gaps < -2 * ROUNDING).any(), "max": (gaps > 2 * ROUNDING).any()}
        return {sense for sense, found in beaten.items() if found}


def read_scenarios(indexes: Sequence[Path]) -> list[Scenario]:
    """Read the indexes, and the data that they list."""
    current = [s for index in indexes if index.suffix.lower() != ".info" for s in _current(index)]
    legacy = [s for index in indexes if index.suffix.lower() == ".info" for s in _legacy(index)]
    data = read_blocks([s.file for s in current], "evaluations")
    data |= read_blocks([s.file for s in legacy], '"function evaluation"')
    scenarios = current + legacy
    return [
        _filled(scenario, algorithm, *data[scenario.file])
        for scenario, algorithm in zip(scenarios, _algorithms(scenarios), strict=True)
    ]


def _filled(
    listed: Scenario, algorithm: str, header: str, rows: list[NDArray[np.float64]]
) -> Scenario:
    names = shlex.split(header) if header.startswith('"') else header.split()
    columns = [_LEGACY_COLUMNS.get(name, name) for name in names]
    widths = {run.shape[1] for run in rows if len(run)}
    if widths and (widths != {len(columns)} or not {"raw_y", "raw_y_best"} & set(columns)):
        raise ValueError(
            f"{listed.file} has {max(widths)} values a row under the columns {names}, "
            "where one for each is expected, and the objective's value among them."
        )
    entries = paired(listed.entries, rows, {}, listed.file, partial(_fits, columns=columns))
    sense = listed.sense
    if sense is None and "raw_y_best" in columns:
        moves = (direction(run[:, columns.index("raw_y_best")]) for run in rows if len(run))
        sense = one_sense((listed.file, move) for move in moves if move)
    return replace(
        listed, algorithm=algorithm, sense=sense, entries=entries, rows=rows, columns=columns
    )


def _fits(entry: Mapping[str, Any], rows: NDArray[np.float64], columns: list[str]) -> bool:
    """Tell whether a run's rows hold the best value that the index lists."""
    if entry.get("best_value") is not None:  # the legacy index has six digits of it
        return bool(np.isclose(rows[:, 1:], entry["best_value"], 1e-5, ROUNDING).any())
    return row_of_best(entry, rows, columns) is not None and rows[-1, 0] <= entry["evals"]


def row_of_best(
    entry: Mapping[str, Any], rows: NDArray[np.float64], columns: list[str]
) -> int | None:
    """Find the row that logs the index's best point, with the same value."""
    if "best" not in entry or "raw_y" not in columns or not len(rows):
        return None
    best = entry["best"]
    row = min(int(rows[:, 0].searchsorted(best["evals"])), len(rows) - 1)
    same_value = abs(rows.item(row, columns.index("raw_y")) - best["y"]) <= ROUNDING
    return row if same_value and rows.item(row, 0) == best["evals"] else None


def _sense(maximization: Any, index: Path) -> str:
    sense = _MAXIMISED.get(str(maximization).lower())
    if sense is None:
        raise ValueError(f"{index} has maximization = {maximization!r}, not true or false.")
    return sense


def _current(index: Path) -> Iterator[Scenario]:
    # The best points are most of the file and seldom needed, so they stay text.
    text = re.sub(r'"x": \[([^]]*)\]', _as_text, text_of(index))
    if "inf" in text.replace("info", "") or "nan" in text:  # C++ prints these bare
        text = re.sub(r"\": (-?)inf\b", r'": \1Infinity', re.sub(r"\": -?nan\b", '": NaN', text))
    try:
        meta = {key.lower(): value for key, value in dict(json.loads(text, strict=False)).items()}
        algorithm, maximization = meta["algorithm"]["name"], meta["maximization"]
        settings = {"info": meta["algorithm"].get("info", "")}
        for attribute in meta.get("experiment_attributes", []):
            settings |= attribute
        number = str(meta["function_id"]).removesuffix(".0")
        function = f"f{number}_{str(meta['function_name']).strip()}"
        listed = [
            (s["path"], int(s["dimension"]), list(map(_entry, s["runs"])))
            for s in meta["scenarios"]
        ]
    except KeyError as error:
        raise ValueError(f"{index} lacks {error}, which IOHprofiler's JSON has.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{index} is not IOHprofiler's JSON: {error}.") from error
    sense, suite = _sense(maximization, index), meta.get("suite", "")
    for name, dimension, runs in listed:
        yield Scenario(
            data_file(index, name), algorithm, settings, function, dimension, sense, suite, runs
        )


def _entry(run: dict[str, Any]) -> dict[str, Any]:
    """Leave out a best point without a value, as when a program saved infinity as null."""
    valued = isinstance(run.get("best", {}).get("y"), int | float)
    return run if valued else {name: value for name, value in run.items() if name != "best"}


def _as_text(point: re.Match[str]) -> str:
    return f'"x": "{point[1]}"'


def _legacy(index: Path) -> Iterator[Scenario]:
    for file, (stated, entries) in read_index(index).items():
        sense = _sense(stated["maximization"], index) if "maximization" in stated else None
        names = filter(None, [setting(stated, index, "funcId"), stated.get("funcname")])
        yield Scenario(
            file,
            setting(stated, index, "algId"),
            {"info": stated.get("alginfo", "")},
            "f" + "_".join(names),
            int(setting(stated, index, "DIM")),
            sense,
            stated.get("suite", ""),
            [
                {"instance": entry.instance, "evals": entry.evaluations, "best_value": entry.best}
                for entry in entries
            ],
        )


def _algorithms(scenarios: Sequence[Scenario]) -> list[str]:
    """Name the algorithms, so that one name with two settings on a problem is never pooled."""
    first: dict[tuple[str, str, int], dict[str, str]] = {}
    differing: dict[str, set[str]] = defaultdict(set)
    for s in scenarios:
        other = first.setdefault((s.algorithm, s.function, s.dimension), s.settings)
        keys = (key for key, _ in other.items() ^ s.settings.items())
        differing[s.algorithm].update(key for key in keys if not _REPETITION.fullmatch(key))
    names = []
    for s in scenarios:
        shown = [f"{key}={s.settings.get(key, '')}" for key in sorted(differing[s.algorithm])]
        names.append(f"{s.algorithm} ({', '.join(shown)})" if shown else s.algorithm)
    return names
