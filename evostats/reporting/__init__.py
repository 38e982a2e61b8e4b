"""Choosing and running analyses: the HTML report, and the survey's tables."""

import os
from pathlib import Path
from typing import Any

from evostats.log.names import Log
from evostats.reporting.garbage import collecting_rarely

__all__ = ["report"]


@collecting_rarely()
def report(
    log: Log,
    /,
    path: str | os.PathLike[str] = "report.html",
    *,
    var: str | None = None,
    by: str | None = None,
    control: Any = None,
    budget: float | None = None,
    clock: str | None = None,
    precision: float | None = None,
    reference: Any = None,
    published: Log | None = None,
    title: str | None = None,
    export: str | os.PathLike[str] | None = None,
) -> Path:
    """Write one offline HTML page: finding, comparison, convergence, populations, data, methods.

    The analyses fit what the log has. Where the groups had unequal budgets, they are compared
    both at equal cost and at the ends of their runs. A part that cannot be made says why.

    Parameters
    ----------
    log : Dataset or DataArray
        A log that states its sense, or a measure of it.
    path : path-like, default "report.html"
        The page. It is replaced only once the new one is whole.
    var : str, optional
        What runs are judged by: by default the fitness and every other variable with a sense,
        each at an equal share of the significance level.
    by : str, optional
        What is compared, as for :func:`kruskal`. Of a sweep's factors, by default the first.
    control : label, optional
        The group that the results table compares with; by default the first.
    budget : float, optional
        Compare at this number of evaluations, or at this much of the `clock`.
    clock : str, optional
        A cumulative cost, such as ``"seconds"``, that takes the place of evaluations throughout.
    precision : float, optional
        Errors of the fitness below this tie. By default the precision of the log's format.
    reference : sequence of float, or mapping, optional
        For several objectives, the reference of :func:`hypervolume`, which can change verdicts. By
        default a tenth of the range beyond the worst final fronts: the pair's for a verdict, and
        those of all groups elsewhere.
    published : Dataset, optional
        A summary table of further rivals, as for :func:`compare`.
    title : str, optional
        The page's heading.
    export : path-like, optional
        A folder that gets each figure as PDF, each table as .tex and .csv, and a results.tex that
        sets them with the finding and the methods.

    Returns
    -------
    Path
        The page.

    Examples
    --------
    >>> import evostats, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = evostats.datasets.load("aco").evo.report(folder + "/aco.html")
    ...     "these populations" in page.read_text(encoding="utf-8")
    True
    """
    from evostats.io.storage import replacing
    from evostats.reporting import export as exporting
    from evostats.reporting import page, schedule, study

    target = Path(path).expanduser()
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise ValueError(f"The report is a file whose name ends in .html, not {target.name!r}.")
    folder = None if export is None else Path(export).expanduser()
    for needed in (target.parent, folder or target.parent):
        needed.mkdir(parents=True, exist_ok=True)
    if precision is not None:
        log = study.with_precision(log, precision)
    found = study.study_of(log, var, by, control, budget, reference, published, clock)
    heading = title or str(log.attrs.get("title", "Report on evolutionary runs"))
    blocks = schedule.blocks_of(found, with_pdf=folder is not None)
    if folder is not None:
        exporting.export(blocks, folder)
    with replacing(target) as draft:
        draft.write_text(page.page(blocks, heading, found.groups), encoding="utf-8")
    return target
