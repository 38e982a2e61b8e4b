"""One call for every file, folder and pattern."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from evostats.io import paths, storage
from evostats.log.names import listing, require_choice
from evostats.log.padding import finish
from evostats.log.sense import Sense, sense_of, with_sense
from evostats.tracking import track

_STORED = ("netcdf", "zarr")


def read(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    sense: Sense | None = None,
    format: str | None = None,
    columns: Mapping[str, Any] | None = None,
    chunks: str | Mapping[str, int] | None = None,
    rows: str | None = None,
    across: str | None = None,
    decimal: str | None = None,
    missing: str | Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> xr.Dataset:
    r"""Read a log from tables, from a tool's own files, or from what `save` wrote.

    The options after `chunks` are for tables, and an error names the one that is needed.

    Parameters
    ----------
    path : str, path, or a sequence of them
        A file, a folder, a glob, or a pattern whose placeholders become factors, such as
        ``"results/{algorithm}/{problem}/run_{run}.csv"``.
    sense : {"min", "max"}, sequence or mapping, optional
        Whether lower or higher fitness is better: one per objective in a sequence, or one per
        metric in a mapping. It may not contradict a sense that the files state.
    format : str, optional
        ``"csv"`` (any delimited text), ``"xlsx"``, ``"parquet"``, ``"jsonl"``, ``"netcdf"``,
        ``"zarr"``, or a tool's format such as ``"ioh"``. By default the files tell.
    columns : mapping, optional
        The log's names and the columns that hold them, as in `from_dataframe`. An integer is a
        position, for a file without a header.
    chunks : "auto" or mapping, optional
        Back the log by Dask. A netCDF or Zarr log then stays on disk, and may exceed memory.
        ``"auto"`` keeps populations whole.
    rows : {"run", "generation", "individual", "problem"}, optional
        What rows are that only their order tells apart.
    across : str, optional
        What the headers of a wide table label, such as ``"run"`` or ``"algorithm"``.
    decimal : {".", ","}, optional
        The decimal mark, where no cell shows it.
    missing : str or sequence of str, optional
        Further cell texts that stand for no value, such as ``"failed"``.
    encoding : str, default "utf-8"
        The encoding of text files.
    sheet : str or int, optional
        The sheet to read, where a workbook has several.

    Returns
    -------
    Dataset
        The log.

    Examples
    --------
    >>> import evostats, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("DE_1", "DE_2", "PSO_1", "PSO_2"):
    ...         _ = pathlib.Path(folder, f"{name}.csv").write_text("gen,best\n0,9.5\n1,2.5\n")
    ...     log = evostats.io.read(folder + "/{algorithm}_{run}.csv", sense="min")
    >>> dict(log.fitness.sizes)
    {'algorithm': 2, 'run': 2, 'generation': 2}
    """
    from evostats.io import gathering
    from evostats.io.formats import FORMATS
    from evostats.io.tables import build, files, numbers

    require_choice("format", format, (*files.KINDS, *_STORED, *FORMATS, None))
    require_choice("decimal", decimal, (".", ",", None))
    options = {"columns": columns, "rows": rows, "across": across, "decimal": decimal}
    options |= {"missing": missing, "sheet": sheet, "encoding": encoding != "utf-8"}  # type: ignore[dict-item]
    for_tables = [name for name, value in options.items() if value]

    @functools.cache
    def reader(one: Path) -> str | None:
        if format in files.KINDS:
            return None
        if storage.recognises(one) or (format in _STORED and one.is_file()):
            return _STORED[0]
        names = [format] if format in FORMATS else FORMATS
        return next((name for name in names if FORMATS[name].recognises(one)), None)

    def readable(one: Path) -> bool:
        table = format in (*files.KINDS, None) and files.kind_of(one) in files.KINDS
        return bool(reader(one)) or (table and one.is_file())

    found, fields = _find(path, readable, format in FORMATS)
    kinds = [reader(one) or (format if format in FORMATS else None) for one in found]
    if not any(kinds):
        markers = (missing,) if isinstance(missing, str) else tuple(map(str, missing))
        notation = numbers.Notation(decimal, markers)
        source = files.Source(format, files.codec(encoding), sheet, notation, columns or {})
        table, counts = files.read_tables(found, source)
        table, columns = gathering.labelled_table(table, counts, found, fields, columns)
        log = build.build(table, sense, columns, rows, across)
    elif not all(kinds):
        tool = next(i for i, kind in enumerate(kinds) if kind)
        raise ValueError(
            f"{found[tool]} is in the format {kinds[tool]!r}, but {found[kinds.index(None)]} is a "
            "plain table. Choose one kind with format= or a narrower pattern."
        )
    elif for_tables:
        raise ValueError(
            f"{found[0]} is in the format {kinds[0]!r}, which takes no {for_tables[0]}=. Leave "
            'that out, or pass format="csv" to read a file as a plain table.'
        )
    else:
        logs = [
            _with_stated_sense(
                FORMATS[kind].read(one, sense=sense)
                if kind in FORMATS
                else storage.open_stored(one, chunks),
                sense,
                one,
            )
            for one, kind in track(list(zip(found, kinds, strict=True)), "Reading files")
        ]
        log = gathering.joined(logs, found, fields) if logs[1:] or fields[0] else logs[0]
    if chunks is None or any(variable.chunks for variable in log.variables.values()):
        return log
    return log.chunk(storage.chunk_lengths(log, chunks))


def _find(
    path: Any, readable: Callable[[Path], bool], forced: bool
) -> tuple[list[Path], list[paths.Fields]]:
    """List what is to be read, with the labels in each path."""
    if hasattr(path, "columns") or hasattr(path, "read"):
        raise TypeError("read takes a path. For a table in memory, use evostats.from_dataframe.")
    found: dict[Path, paths.Fields] = {}
    for pattern in [path] if isinstance(path, str | os.PathLike) else path:
        # A pattern that does not spell out its ending also meets figures and scripts.
        open_ended = not Path(pattern).exists() and str(pattern).endswith(("*", "}"))
        matched = paths.matches(pattern)
        for one, fields in matched:
            if one.is_file() and not open_ended:
                found[one] = fields
                continue
            inner = paths.within(one, readable) or ([one] if forced and not matched[1:] else [])
            found |= {file: paths.partitions(file, one) | fields for file in inner}
    if not found:
        names = [path] if isinstance(path, str | os.PathLike) else path
        raise FileNotFoundError(
            f"No table or log of a known format is in {listing(map(str, names))}. "
            'If the files have an unusual ending, spell it out, as in "results/*.res".'
        )
    return list(found), list(found.values())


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
