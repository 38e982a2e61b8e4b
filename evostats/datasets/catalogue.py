"""The packaged logs: samples that reproduce the survey's tables, and simulated studies."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import xarray as xr

from evostats.io import read
from evostats.log.names import require_choice
from evostats.log.padding import finish
from evostats.log.sense import with_sense

_DATA = Path(__file__).parent / "data"
_SURVEY = (
    "Lahoz-Beltra and Perales-Gravan (2010), A survey of nonparametric tests for the statistical "
    "analysis of evolutionary computation experiments, appendix"
)
_CAVEATS = {
    "recovered": "The only sample that fits the printed summary; not the authors' own file.",
    "fitted": "Fitted to the printed summary, so no evidence about the algorithm; "
    "not the authors' own file.",
}


@dataclass(frozen=True)
class _Sample:
    title: str
    origin: str
    tables: str
    variable: str
    sense: str
    generation: int | None = None


_SAMPLES = {
    "sga": _Sample("Simple genetic algorithm", "fitted", "IV", "fitness", "max"),
    "ants": _Sample("Ant population evolution", "recovered", "V, VI, VII", "distance", "min"),
    "biomorphs": _Sample("Dawkins's biomorphs", "recovered", "VIII", "distance", "min"),
    "sga_operators": _Sample(
        "Simple GA with both operators (1), crossover only (2) and mutation only (3)",
        *("fitted", "IX, X, XI, XII", "fitness", "max", 20),
    ),
    "aco": _Sample(
        "Ant colony optimisation on three 10-city instances",
        *("fitted", "XIII, XIV, XV", "fitness", "min", 100),
    ),
    "symbolic_regression": _Sample(
        "Symbolic regression under six protocols", "fitted", "XVI, XVII, XVIII", "fitness", "min"
    ),
}
_SIMULATED = ("neutral_drift", "metaphors", "forgetting", "prisoners_dilemma")


def names() -> list[str]:
    """List the packaged datasets.

    Returns
    -------
    list of str
        The survey's six, then the simulated ones.

    Examples
    --------
    >>> import evostats
    >>> evostats.datasets.names()[:3]
    ['sga', 'ants', 'biomorphs']
    """
    return [*_SAMPLES, *_SIMULATED]


def load(name: str) -> xr.Dataset:
    """Load a packaged dataset as an ordinary log.

    Parameters
    ----------
    name : str
        One of :func:`names`.

    Returns
    -------
    Dataset
        The log. ``attrs["origin"]`` is ``"recovered"`` (the only sample that fits a printed
        table), ``"fitted"`` (one that fits, by construction) or ``"simulated"``. None is a paper's
        raw data. The survey's have one run per experiment.

    Examples
    --------
    >>> import evostats
    >>> evostats.datasets.load("ants").attrs["origin"]
    'recovered'
    """
    require_choice("name", name, names())
    if name in _SIMULATED:
        return read(_DATA / f"{name}.nc")
    sample = _SAMPLES[name]
    rows = pd.read_csv(_DATA / f"{name}.csv")
    rows = rows.rename(columns={"time": "generation", "value": sample.variable}).assign(run=0)
    if sample.generation is not None:
        rows["generation"] = sample.generation
    population = [dim for dim in ("experiment", "run", "generation") if dim in rows]
    rows["individual"] = rows.groupby(population).cumcount()
    log = rows.set_index([*population, "individual"])[[sample.variable]].astype(float).to_xarray()
    log["alive"] = log[sample.variable].notnull()
    log.attrs = {
        "title": sample.title,
        "origin": sample.origin,
        "comment": _CAVEATS[sample.origin],
        "source": _SURVEY,
        "tables": sample.tables,
    }
    return with_sense(finish(log), sample.sense)
