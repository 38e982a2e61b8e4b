"""What is said about a run outside its table: in files of settings, or above a logbook."""

import csv
import functools
import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evostats.io.formats.text import text_of
from evostats.io.run_index import indexed
from evostats.io.tables.lines import NUMBER
from evostats.io.tables.notes import Fields, fields_of, merged, pairs_in
from evostats.io.tables.vocabulary import labels_in

_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt", "args")
_OUTPUT_ENDINGS = (".log", ".out", ".csv", ".tsv")
_OF_SETTINGS = re.compile(r"param|config|setting|option|args|meta(?:data)?(?![a-z])", re.I)
_SETTINGS_FOLDERS = ("config", "configs", "params", "parameters", "settings")
_STAMP = re.compile(r"\d+(?:[-_.:T ]\d+)*")
_LARGEST = 2**16
_BEGINNING = 2**13
_ENTRY = re.compile(r"""[\s-]*["']?([^\W\d][\w. -]*?)["']?\s*[:=]\s*(.*)""")
_SPACED_ENTRY = re.compile(r"([^\W\d][\w.-]*)\s+(\S+)\s*")
_ARGUMENT = re.compile(r"--([\w.-]+)[=\s]*((?:(?!--).)*)", re.S)


def beside(logs: Sequence[Path]) -> list[Fields]:
    """Return each log's settings: from its own folders, files of its number, and an index."""
    # Paths stay text here, since there may be many thousands.
    own = list(map(os.path.abspath, logs))
    read = set(own)
    if len(read) < 2:
        return [{} for _ in logs]

    @functools.cache
    def files_in(folder: str) -> dict[str, str]:
        """Map the files that may hold settings to their paths without the ending."""
        names = sorted(os.listdir(folder))
        names = [".hydra/config.yaml" if name == ".hydra" else name for name in names]
        endings = _ENDINGS + _OUTPUT_ENDINGS
        paths = (os.path.join(folder, name) for name in names if name.lower().endswith(endings))
        return {path: os.path.splitext(path)[0] for path in paths if path not in read}

    @functools.cache
    def of_folder(folder: str) -> Fields:
        if folder == os.path.dirname(folder) or all(
            log.startswith(folder + os.sep) for log in ends
        ):
            return {}
        files = [path for path in files_in(folder) if path not in claimed]
        return of_folder(os.path.dirname(folder)) | _fields(files)

    @functools.cache
    def settings_folders(parent: str) -> list[str]:
        """List the subfolders with a name such as ``configs``."""
        folders = (os.path.join(parent, name) for name in _SETTINGS_FOLDERS)
        return list(filter(os.path.isdir, folders))

    @functools.cache
    def by_mark(folder: str) -> dict[str | tuple[int, ...], list[str]]:
        """Index the files by their names, and by the numbers in those."""
        marked = defaultdict[str | tuple[int, ...], list[str]](list)
        places = [folder, *settings_folders(folder), *settings_folders(os.path.dirname(folder))]
        for path, stem in (item for place in places for item in files_in(place).items()):
            marked[stem].append(path)
            # A table of the same number, such as PSO_3.csv beside DE_3.csv, is another run.
            name = os.path.basename(stem)
            is_run = not _OF_SETTINGS.search(name) and labels_in(name, "algorithm")
            if _numbers(name) and not is_run:
                marked[_numbers(name)].append(path)
        return marked

    def companions(log: str) -> list[str]:
        marked, stem = by_mark(os.path.dirname(log)), os.path.splitext(log)[0]
        if not marked:
            return []
        name = os.path.basename(stem)
        marks: list[str | tuple[int, ...]] = [
            stem,
            _numbers(name),
            *map(_numbers, _STAMP.findall(name)),
        ]
        return sorted({path for mark in marks for path in marked.get(mark, ())})

    ends = min(own), max(own)  # a folder that holds both holds all
    found = list(map(companions, own))
    claimed = set(itertools.chain(*found))
    return [
        of_folder(os.path.dirname(log)) | _fields(files) | row
        for log, files, row in zip(own, found, indexed(own), strict=True)
    ]


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", name)))


def logbook_titles(path: Path) -> list[Fields]:
    """Return what the line above each of DEAP's printed logbooks says, where that is a title."""
    lines = ["", *filter(str.strip, path.read_text("utf-8-sig", errors="replace").splitlines())]
    above = [a for a, b in itertools.pairwise(lines) if b.split()[0] == "gen"]
    return [fields_of([] if "\t" in line or line[:1].isdigit() else [line]) for line in above]


def _fields(files: Sequence[str]) -> Fields:
    paths = filter(Path.is_file, map(Path, files))
    return merged({}, (pair for path in paths for pair in _entries(path) or _algorithms(path)))


def _algorithms(path: Path) -> list[tuple[str, str]]:
    """Name the algorithms that a program's output mentions at its beginning."""
    text = re.sub(r"[-_]\d+\b", "", text_of(path, _BEGINNING))  # ga_3 is a run of the GA
    return [("algorithm", name) for name in sorted(labels_in(text, "algorithm"))]


def _entries(path: Path) -> list[tuple[str, str]]:
    """List a file's names and values. They are only compared, so its lines tell enough."""
    is_output = path.suffix.lower() in _OUTPUT_ENDINGS
    if path.stat().st_size > _LARGEST or (is_output and not _OF_SETTINGS.search(path.stem)):
        return []
    text = text_of(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        pairs = pairs_in(csv.reader(re.sub(r"[;\t]", ",", text).splitlines()))
        return [(name, value) for name, value in pairs if not NUMBER.fullmatch(name)]
    if path.suffix.lower() == ".json":
        try:
            return list(_flattened(json.loads(text), ""))
        except (ValueError, RecursionError):
            pass  # its lines may still tell
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] not in "#;["]
    if call := re.fullmatch(r"\s*(?:\w+\(|\{)(.*)[)}]\s*", text):  # as argparse prints itself
        lines = re.split(r""",\s*(?=["']?\w+["']?[:=])""", call[1])
    pairs = _ARGUMENT.findall(text) if len(lines) == 1 or text.startswith("--") else []
    for line in [] if pairs else lines:
        if entry := _ENTRY.fullmatch(line) or _SPACED_ENTRY.fullmatch(line):
            pairs.append((entry[1], entry[2]))
        elif pairs:  # as a list's items follow its name
            pairs.append((pairs[-1][0], line.strip()))
    # A printed log has the same few names on line after line.
    names = {re.sub(r"\d", "", name) for name, _ in pairs}
    if path.suffix.lower() == ".txt" and 2 * len(names) < len(lines):
        return []
    return [(name, value.strip().strip("\"',")) for name, value in pairs]


def _flattened(content: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(content, dict):
        for key, value in content.items():
            yield from _flattened(value, f"{name}.{key}" if name else key)
    elif name:
        yield name, str(content)
