"""The formats that `read` tries, and how users add their own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import xarray as xr

from evostats.io.formats import (
    cec,
    coco,
    deap,
    ecj,
    ioh,
    jmetal,
    jmetal_fronts,
    llamea,
    nevergrad,
    nevergrad_logger,
    openevolve,
    optuna,
    pycma,
    shinka,
    store,
)
from evostats.io.tables.parsing import KINDS
from evostats.log.padding import finish
from evostats.log.sense import Sense


class Format(Protocol):
    """What the module of a format provides."""

    def recognises(self, path: Path) -> bool:
        """Tell, cheaply, whether a file or folder is of this format."""

    def read(self, path: Path, *, sense: Sense | None) -> xr.Dataset:
        """Read it as a log. `read` states ``sense`` afterwards, so few formats need it."""


FORMATS: dict[str, Format] = {
    "store": store,
    "openevolve": openevolve,
    "shinka": shinka,
    "llamea": llamea,
    "nevergrad_logger": nevergrad_logger,
    "ioh": ioh,
    "coco": coco,
    "pycma": pycma,
    "ecj": ecj,
    "cec": cec,
    "jmetal": jmetal,
    "jmetal_fronts": jmetal_fronts,
    "nevergrad": nevergrad,
    "optuna": optuna,
    "deap": deap,
}

_BUILT_IN = {*FORMATS, *KINDS, "netcdf", "zarr"}


@dataclass(frozen=True)
class _UserFormat:
    name: str
    test: Callable[[Path], bool]
    reader: Callable[[Path], xr.Dataset]

    def recognises(self, path: Path) -> bool:
        return bool(self.test(path))

    def read(self, path: Path, *, sense: Sense | None = None) -> xr.Dataset:
        log = self.reader(path)
        if not isinstance(log, xr.Dataset):
            raise TypeError(
                f"The format {self.name!r} read {path} as a {type(log).__name__}. Return a log, "
                "as evostats.from_arrays and from_dataframe build it."
            )
        return finish(log)


def register_format(
    name: str, *, recognises: Callable[[Path], bool], read: Callable[[Path], xr.Dataset]
) -> None:
    """Add a format that `evostats.read` recognises. It is tried before the other tools' formats.

    Parameters
    ----------
    name : str
        What ``format=`` calls it. Registering a name again replaces the earlier format.
    recognises : callable
        Tells whether a ``pathlib.Path`` is of this format. It is asked about every file and
        folder that `evostats.read` meets, so it should be cheap.
    read : callable
        Builds the log of one such path. It states the sense only if the files prove it.

    Examples
    --------
    >>> import evostats, numpy as np, pathlib, tempfile
    >>> evostats.register_format(
    ...     "losses",
    ...     recognises=lambda path: path.suffix == ".losses",
    ...     read=lambda path: evostats.from_arrays([np.loadtxt(path)], sense="min"),
    ... )
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "first.losses").write_text("9 4 1")
    ...     evostats.read(folder).fitness.values
    array([[9., 4., 1.]])
    """
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a format of evostats itself. Choose another name.")
    others = {other: each for other, each in FORMATS.items() if other != name}
    FORMATS.clear()
    FORMATS.update({name: _UserFormat(name, recognises, read), **others})
