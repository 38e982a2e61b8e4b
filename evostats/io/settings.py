"""What is said about a run outside its table: in files of settings, or above a logbook."""

import functools
import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evostats.io.tables.notes import Fields, fields_of, merged

_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt", "args")
_LARGEST = 2**16
_ENTRY = re.compile(r"""[\s-]*["']?([^\W\d][\w. -]*?)["']?\s*[:=]\s*(.*)""")
_SPACED_ENTRY = re.compile(r"([^\W\d][\w.-]*)\s+(\S+)\s*")
_ARGUMENT = re.compile(r"--([\w.-]+)[=\s]*((?:(?!--).)*)", re.S)


def beside(logs: Sequence[Path]) -> list[Fields]:
    """Return each log's settings: from the folders that not all share, or a file of its name."""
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
        paths = (os.path.join(folder, name) for name in names if name.lower().endswith(_ENDINGS))
        return {path: os.path.splitext(path)[0] for path in paths if path not in read}

    @functools.cache
    def of_folder(folder: str) -> Fields:
        if folder == os.path.dirname(folder) or all(
            log.startswith(folder + os.sep) for log in ends
        ):
            return {}
        files = [path for path, stem in files_in(folder).items() if stem not in namesakes]
        return of_folder(os.path.dirname(folder)) | _fields(files)

    folders, stems = list(map(os.path.dirname, own)), [os.path.splitext(log)[0] for log in own]
    ends = min(own), max(own)  # a folder that holds both holds all
    namesakes: dict[str, list[str]] = {stem: [] for stem in stems}
    for folder in dict.fromkeys(folders):
        for path, stem in files_in(folder).items():
            namesakes.get(stem, []).append(path)
    pairs = zip(folders, stems, strict=True)
    return [of_folder(folder) | _fields(namesakes[stem]) for folder, stem in pairs]


def logbook_titles(path: Path) -> list[Fields]:
    """Return what the line above each of DEAP's printed logbooks says, where that is a title."""
    lines = ["", *filter(str.strip, path.read_text("utf-8-sig", errors="replace").splitlines())]
    above = [a for a, b in itertools.pairwise(lines) if b.split()[0] == "gen"]
    return [fields_of([] if "\t" in line or line[:1].isdigit() else [line]) for line in above]


def _fields(files: Sequence[str]) -> Fields:
    small = (
        path for path in map(Path, files) if path.is_file() and path.stat().st_size <= _LARGEST
    )
    return merged({}, (pair for path in small for pair in _entries(path)))


def _entries(path: Path) -> list[tuple[str, str]]:
    """List a file's names and values. They are only compared, so its lines tell enough."""
    text = path.read_text("utf-8-sig", errors="replace")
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
