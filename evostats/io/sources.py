"""The files and folders that a call of `read` stands for, each with its format."""

import contextlib
import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from evostats.io import paths, storage
from evostats.io.archives import Unpacker, inner_name, is_archive
from evostats.io.formats import FORMATS
from evostats.io.tables import parsing
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.workbooks import data_sheets
from evostats.log.names import listing, require_choice

STORED = ("netcdf", "zarr")
# Beside tables, these mostly hold settings, weights or problems.
_SECONDARY = ("json", "npy", "npz", "mat")


@dataclass(frozen=True)
class Source:
    """A file or folder to read. ``shown`` is its path before unpacking."""

    path: Path
    shown: Path
    fields: paths.Fields
    # None for a table.
    format: str | None
    sheet: str | int | None = None

    @property
    def file(self) -> parsing.File:
        """The source as the parser of tables takes it."""
        sheet = "" if self.sheet is None else f", sheet {self.sheet!r}"
        return parsing.File(self.path, f"{self.shown}{sheet}", self.sheet)


def find(options: Options, unpacker: Unpacker) -> list[Source]:
    """List what is to be read, with the labels in each path."""
    require_choice("format", options.format, (*parsing.KINDS, *STORED, *FORMATS, None))
    format_of = functools.cache(functools.partial(_format_of, options=options))
    patterns = [options.path] if isinstance(options.path, str | os.PathLike) else options.path
    found: dict[Path, paths.Fields] = {}
    for pattern in patterns:
        # A pattern that does not spell out its ending also meets figures and scripts.
        is_open_ended = not os.path.exists(pattern) and str(pattern).endswith(("*", "}"))
        matched = _matches(pattern, list(patterns), unpacker)
        if not is_open_ended:
            matched = [(unpacker.opened(one), fields) for one, fields in matched]
        named = {one: fields for one, fields in matched if one.is_file() and not is_open_ended}
        others = [(one, fields) for one, fields in matched if one not in named]
        inner = _readable(others, format_of, options, unpacker)
        is_forced = options.format in FORMATS and len(matched) == 1
        found |= named | (inner or dict(others if is_forced else []))
    if not found:
        raise FileNotFoundError(
            f"No table or log of a known format is in {listing(map(str, patterns))}. "
            'If the files have an unusual ending, spell it out, as in "results/*.res".'
        )
    forced = options.format if options.format in FORMATS else None
    sources = [
        Source(one, unpacker.shown(one), fields, format_of(one) or forced, options.sheet)
        for one, fields in found.items()
    ]
    return [sheet for source in sources for sheet in _sheets(source)]


def named_by(pattern: str) -> set[Path]:
    """Return the paths that a pattern matches, as they are shown."""
    unpacker = Unpacker()
    with contextlib.closing(unpacker):
        try:
            found = paths.matches(pattern, unpacker)
        except paths.AmbiguousPatternError:  # a question of its own
            found = paths.matches(re.sub(r"\{\w+(:[^{}]+)?\}", "*", pattern), unpacker)
        except (FileNotFoundError, ValueError):
            return set()
        return {unpacker.shown(path) for path, _ in found}


def _matches(
    pattern: str | os.PathLike[str], patterns: list[str | os.PathLike[str]], unpacker: Unpacker
) -> list[tuple[Path, paths.Fields]]:
    try:
        return paths.matches(pattern, unpacker)
    except paths.AmbiguousPatternError as error:
        answers = []
        for name, narrow in paths.narrowings(os.fspath(pattern)).items():
            path = [narrow if one == pattern else one for one in patterns]
            meaning = f"only the {name} has several parts"
            answers.append(answer(meaning, path=path if path[1:] else narrow))
        ask(str(error), *answers)


def _format_of(path: Path, options: Options) -> str | None:
    if options.format in parsing.KINDS or options.line:
        return None
    if storage.recognises(path) or (options.format in STORED and path.is_file()):
        return "zarr" if path.is_dir() else "netcdf"
    names = [options.format] if options.format in FORMATS else FORMATS
    return next((name for name in names if FORMATS[name].recognises(path)), None)


def _readable(
    places: list[tuple[Path, paths.Fields]],
    format_of: Callable[[Path], str | None],
    options: Options,
    unpacker: Unpacker,
) -> dict[Path, paths.Fields]:
    """Find the tables and logs in some folders; else their arrays; else those in their archives."""
    takes_tables = options.format in (*parsing.KINDS, None)

    def is_primary(path: Path) -> bool:
        kind = parsing.kind_of(inner_name(path))
        is_table = kind is not None and (kind not in _SECONDARY or kind == options.format)
        return bool(format_of(path)) or (takes_tables and is_table and path.is_file())

    def is_secondary(path: Path) -> bool:
        return takes_tables and parsing.kind_of(inner_name(path)) is not None and path.is_file()

    def is_packed(path: Path) -> bool:
        return is_archive(path) or (inner_name(path) != path and path.is_file())

    for is_wanted in (is_primary, is_secondary, is_packed):
        found = {
            unpacker.opened(one): paths.partitions(one, place) | fields
            for place, fields in places
            for one in paths.within(place, is_wanted)
        }
        if found and is_wanted is is_packed:
            return _readable(list(found.items()), format_of, options, unpacker)
        if found:
            return found
    return {}


def _sheets(source: Source) -> list[Source]:
    """Make a source of each sheet, where ``sheet=`` is a pattern such as ``"{algorithm}"``."""
    if not isinstance(source.sheet, str) or not re.search(r"\{\w+.*\}", source.sheet):
        return [source]
    names = data_sheets(source.path)
    labelled = {name: paths.fields_of(name, source.sheet, name) for name in names}
    found = [
        replace(source, sheet=name, fields=source.fields | fields)
        for name, fields in labelled.items()
        if fields is not None
    ]
    if not found:
        raise ValueError(f"No sheet of {source.shown} matches {source.sheet!r}: {listing(names)}.")
    return found
