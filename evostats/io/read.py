"""One call for every file, folder and pattern."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from evostats.io.inspection import as_paths
from evostats.io.tables.options import DecimalMark, Options, Paths, Rows
from evostats.log.sense import Sense


def read(
    path: Paths,
    *,
    sense: Sense | None = None,
    format: str | None = None,
    variables: Sequence[str] = (),
    select: Mapping[str, Any] | None = None,
    chunks: str | Mapping[str, int] | None = None,
    skip_damaged: bool = False,
    columns: Mapping[str, Any] | None = None,
    rows: Rows | None = None,
    across: str | None = None,
    variable: str | None = None,
    dims: Sequence[str] = (),
    line: str | Sequence[str] = (),
    decimal: DecimalMark | None = None,
    missing: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> xr.Dataset:
    r"""Read a log from tables, arrays, printed logs, a tool's own files, or what `save` wrote.

    The options after `skip_damaged` settle what a file leaves open. An error shows the calls with
    those that are needed, and `inspect` shows what was decided.

    Parameters
    ----------
    path : str, path, or a sequence of them
        A file, a folder, an archive, a glob, or a pattern whose placeholders become factors, such
        as ``"results/{algorithm}/{problem}/run_{run}.csv"``.
    sense : {"min", "max"}, sequence or mapping, optional
        Whether lower or higher fitness is better: one per objective in a sequence, or one per
        metric in a mapping. It may not contradict a sense that the files state.
    format : str, optional
        ``"csv"`` (any delimited text), ``"xlsx"``, ``"parquet"``, ``"json"``, ``"jsonl"``,
        ``"npy"``, ``"npz"``, ``"mat"``, ``"netcdf"``, ``"zarr"``, or a tool's format such as
        ``"ioh"``. By default the files tell.
    variables : sequence of str, optional
        The log's variables to keep. By default all.
    select : mapping, optional
        Dimensions, each with the label or the list of labels to keep, as in ``log.sel``. Of a
        recorder's store, netCDF or Zarr, only the part that `variables` and `select` name
        is loaded.
    chunks : "auto" or mapping, optional
        Back the log by Dask. ``"auto"`` keeps populations whole. A recorder's store, netCDF or
        Zarr then stays on disk, as it does unasked if it exceeds a quarter of the free memory.
    skip_damaged : bool, default False
        Leave out the runs of a recorder's store whose files are damaged, and list them in
        ``attrs["damaged_runs"]``. Likewise for tables without rows, and a last line that is cut.
    columns : mapping, optional
        The log's names and the columns that hold them, as in `from_dataframe`. An integer is a
        position, for a file without a header.
    rows : {"run", "generation", "individual", "problem", "algorithm"}, optional
        What rows are that only their order tells apart.
    across : str, optional
        What the headers of a wide table label, such as ``"run"`` or ``"algorithm"``.
    variable : str, optional
        The array or list that holds the fitness, where a file has several.
    dims : sequence of str, optional
        What the axes of that array are, such as ``("run", "generation")``. For text without a
        header, they are its blocks if it has any, its rows and its columns.
    line : str or sequence of str, optional
        The pattern of the lines in a printed log, such as ``"Gen {generation}: {fitness}"``. Of
        several patterns, the last makes the rows, and the others label the rows below them.
    decimal : {".", ","}, optional
        The decimal mark, where no cell shows it.
    missing : str or sequence of str, optional
        Further cell texts that stand for no value, such as ``"failed"``.
    skip : str or sequence of str, optional
        Cell texts that mark a row as no data, such as ``"Average"``.
    encoding : str, default "utf-8"
        The encoding of text files.
    sheet : str or int, optional
        The sheet to read where a workbook has several, or a pattern such as ``"{algorithm}"``.

    Returns
    -------
    Dataset
        The log. For a table, ``attrs["reading"]`` says how it was read.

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
    from evostats.io.reader import Reader

    options = Options.checked(
        path=as_paths(path),
        sense=sense,
        format=format,
        variables=variables,
        select=select,
        chunks=chunks,
        skip_damaged=skip_damaged,
        columns=columns,
        rows=rows,
        across=across,
        variable=variable,
        dims=dims,
        line=line,
        decimal=decimal,
        missing=missing,
        skip=skip,
        encoding=encoding,
        sheet=sheet,
    )
    with Reader() as reader:
        return reader.log(options)
