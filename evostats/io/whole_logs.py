"""Reading the files that hold a whole log: a tool's own, or what `save` wrote."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from evostats.io import (
    gathering,
    settings,
    storage,
)
from evostats.io.formats import FORMATS
from evostats.io.numbering import UnexplainedPathsError
from evostats.io.offers import offer_patterns
from evostats.io.recording.reading import read_store
from evostats.io.selection import part_of
from evostats.io.sources import Source
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import role_of
from evostats.log.loading import loaded
from evostats.log.names import listing
from evostats.log.padding import finish
from evostats.log.sense import Sense, sense_of, with_sense
from evostats.memory import free_memory
from evostats.tracking import track


def whole_logs(sources: Sequence[Source], options: Options) -> xr.Dataset:
    """Read and join the logs that tools wrote, or that `save` did."""
    tool = next(source for source in sources if source.format)
    if plain := next((source for source in sources if not source.format), None):
        mixed = (
            f"{tool.shown} is in the format {tool.format!r}, but {plain.shown} is a plain table."
        )
        offer_patterns(ValueError(f"{mixed} Choose one kind."), sources, options)
    if surplus := options.only_for_tables():
        ask(
            f"{tool.shown} is in the format {tool.format!r}, which takes no {surplus[0]}=.",
            answer("it is in that format", **dict.fromkeys(surplus)),
            answer("it is a plain table", format="csv"),
        )
    logs = [_whole_log(source, options) for source in track(sources, "Reading files")]
    try:
        _require_same_settings(logs, sources)
        log = gathering.joined(logs, sources) if logs[1:] or sources[0].fields else logs[0]
    except UnexplainedPathsError as error:
        offer_patterns(error, sources, options)
    log = part_of(log, options.variables, options.select)
    if any(source.path != source.shown for source in sources):  # its unpacked files will be gone
        if (in_memory := loaded(log.load())) is None:
            raise MemoryError(f"{tool.shown} does not fit in memory. Unpack it, and read that.")
        return in_memory
    if options.chunks is not None or not (options.select or options.variables):
        return log
    part = loaded(log, free_memory() // 4)
    return log if part is None else part


def _require_same_settings(logs: Sequence[xr.Dataset], sources: Sequence[Source]) -> None:
    """Stop before logs with different settings become runs, unless a pattern says that they are."""
    if "run" in map(role_of, sources[0].fields) or all("algorithm" in log.coords for log in logs):
        return
    first: dict[str, dict[str, str]] = {}
    for source, own in zip(sources, settings.beside([s.path for s in sources]), strict=True):
        titles = settings.logbook_titles(source.path) if source.format == "deap" else []
        # Above later logbooks, the results of the one before may stand instead.
        if len({repr(one) for one in titles}) > 1 and all(map(_is_name, titles)):
            raise ValueError(
                f"The logbooks of {source.shown} have different titles. Give each kind its file."
            )
        own = own | (titles[0] if titles else {})
        other = first.setdefault(repr(source.fields), own)
        if names := sorted({name for name, _ in own.items() ^ other.items()}):
            raise UnexplainedPathsError(
                f"The titles or settings of {source.shown} differ from the others' in "
                f"{listing(names)}. Read each kind apart and join them with evostats.combine, "
                "or give a pattern."
            )


def _is_name(title: Mapping[str, str]) -> bool:
    return 0 < len(" ".join(title.values()).split()) <= 2


def _whole_log(source: Source, options: Options) -> xr.Dataset:
    # Of a log that stays on disk, only the part that is asked for will be loaded.
    on_disk = bool(options.select or options.variables) or options.chunks is not None
    if source.format == "store":
        log = read_store(
            source.path,
            on_disk=options.chunks is not None,
            for_part=on_disk,
            skip_damaged=options.skip_damaged,
        )
    elif source.format in FORMATS:
        log = FORMATS[source.format].read(source.path, sense=options.sense)
    else:
        log = storage.open_stored(source.path, options.chunks, on_disk=on_disk)
    return _with_stated_sense(log, options.sense, source.shown)


def _with_stated_sense(log: xr.Dataset, sense: Sense | None, path: Path) -> xr.Dataset:
    """Add the senses that the caller stated and the file did not."""
    if sense is None:
        return log
    before, after = _senses(log), _senses(with_sense(log, sense))
    for name, own in before.items():
        if after.get(name, own) != own:
            raise ValueError(
                f"{path} states that the sense of {name} is {own!r}, not {after[name]!r}. Leave "
                "out sense= or, if the file is wrong, call with_sense on the log."
            )
    if after == before:
        return log
    if isinstance(sense, Mapping):
        sense = {name: value for name, value in sense.items() if name not in before}
    return finish(log, sense)


def _senses(log: xr.Dataset) -> dict[str, Any]:
    senses: dict[str, Any] = {str(name): sense_of(values) for name, values in log.data_vars.items()}
    if "objective_sense" in log.coords:
        senses["each objective"] = log["objective_sense"].values.tolist()
    return {name: sense for name, sense in senses.items() if sense is not None}
