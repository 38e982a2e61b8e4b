"""Each kind of result is declared once. Tables, sentences and figures read the declaration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import xarray as xr

from evostats.log.names import Log, require_choice
from evostats.results.records import has_record, record

Family: TypeAlias = Literal[
    "plain",
    "omnibus",
    "pairwise",
    "curve",
    "control",
    "posterior",
    "angle",
    "correlation",
    "terms",
    "distribution",
    "medians",
    "tuning",
    "summary",
    "running time",
    "ecdf",
    "alleles",
    "lineage",
    "rates",
    "equivalence",
    "estimates",
    "profile",
    "scores",
    "robustness",
    "front",
    "surfaces",
    "regions",
]

# The families whose variables are square over ``a`` and ``b``.
SQUARE: tuple[Family, ...] = ("pairwise", "curve", "posterior", "angle", "equivalence", "regions")


@dataclass(frozen=True)
class Kind:
    """A kind of result, such as that of one test.

    Attributes
    ----------
    name : str
        What its results record as ``test``, or as ``measure``.
    title : str
        Its name in a caption, such as ``"Kruskal-Wallis test"``.
    family : str, default "plain"
        The variables that it has, which decide its table, sentence and figure. ``"omnibus"`` has
        ``statistic`` and ``pvalue`` for all groups together. ``"pairwise"`` has ``difference``,
        ``pvalue_adjusted`` and ``significant`` over ``a`` and ``b``. ``"plain"`` lists any others.
    symbol : str, default "statistic"
        What its ``statistic`` is called, such as ``"H"``.
    citation : str, optional
        The work that defines it, as in a list of references.
    dims : tuple of str, optional
        Its own dimensions. Along any other, a result holds separate tests.
    procedures : mapping, optional
        The title and symbol of each of its variants, by what results record as ``procedure``.
    over_problems : bool, default False
        Whether it compares groups over blocks, such as problems.

    Examples
    --------
    >>> import evostats
    >>> evostats.Kind("mood", "Mood's median test", "omnibus", symbol="M").title
    "Mood's median test"
    """

    name: str
    title: str
    family: Family = "plain"
    symbol: str = "statistic"
    citation: str = ""
    dims: tuple[str, ...] = ()
    procedures: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    over_problems: bool = False


_KINDS: dict[str, Kind] = {}
_BUILT_IN: set[str] = set()


def register_kind(kind: Kind) -> Kind:
    """Make a kind of result known, so that it gets its family's table, sentence and figure.

    Parameters
    ----------
    kind : Kind
        It replaces an earlier one of its name, unless that is one of evostats' own.

    Returns
    -------
    Kind
        The same.

    Examples
    --------
    >>> import evostats, xarray as xr
    >>> _ = evostats.register_kind(evostats.Kind("mood", "Mood's median test", "omnibus", "M"))
    >>> records = {"test": "mood", "significance_level": 0.05}
    >>> print(xr.Dataset({"statistic": 7.2, "pvalue": 0.007}, records).evo.describe())
    The groups differ (M = 7.2, p = 0.007). Mood's median test; ...
    """
    require_choice("family", kind.family, get_args(Family))
    if kind.name in _BUILT_IN:
        raise ValueError(f"{kind.name!r} is a kind of evostats' own. Choose another name.")
    _KINDS[kind.name] = kind
    return kind


def built_in(kind: Kind) -> Kind:
    """Register one of evostats' own kinds."""
    _KINDS[kind.name] = kind
    _BUILT_IN.add(kind.name)
    return kind


# Declared here, since a saved result is presented without loading the simulators.
TUNING = built_in(Kind("tune", "Sequential parameter optimisation", "tuning", dims=("trial",)))


def kind_of(data: Log) -> Kind | None:
    """Find the kind of a result; None for a log, and for a single variable."""
    if isinstance(data, xr.DataArray):
        return None
    name = "test" if is_test(data) else "measure"
    if name == "measure" and not has_record(data, name):
        return None
    recorded = record(data, name)
    if recorded is None:
        raise ValueError(f"This holds results of several kinds. Select one {name}.")
    return _KINDS.get(recorded, Kind(str(recorded), str(recorded)))


def family_of(data: Log) -> Family | None:
    """Return the family of a result; None for a log."""
    kind = kind_of(data)
    return kind.family if kind else None


def is_test(data: Log) -> bool:
    """Tell a test's result, or one of its variables, from a log with a label named ``test``."""
    if "test" not in data.coords:
        return False
    if "record" in data.coords["test"].attrs:
        return True
    # One that was built by hand, or by tune, is known by its variables.
    return isinstance(data, xr.Dataset) and bool({"pvalue", "statistic", "incumbent"} & {*data})


def calls_for(family: Family, *, over_problems: bool) -> str:
    """Name the calls of a family, for an error's remedy."""
    kinds = (_KINDS[name] for name in sorted(_BUILT_IN))
    fitting = [k.name for k in kinds if (k.family, k.over_problems) == (family, over_problems)]
    return " or ".join(f"{name}()" for name in fitting)
