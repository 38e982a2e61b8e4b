"""``evostats report``: from a log's files to one HTML page."""

import argparse
import atexit
import gc
import sys
from pathlib import Path
from typing import Any

import xarray as xr

from evostats import datasets
from evostats.cli.inspect import add_reading_options, for_the_shell, reading_options
from evostats.io import read
from evostats.io.tables.questions import OpenQuestionError
from evostats.log.roles import default_variable, role_of
from evostats.reporting import report
from evostats.reporting.garbage import collecting_rarely

_EXAMPLE = "metaphors"
_OUTPUT = "report.html"


def add_parser(commands: Any) -> None:
    """Add the subcommand, with the options of `evostats.read` and `evostats.report`."""
    about = "write an HTML report on a log"
    parser = commands.add_parser("report", help=about, description=about)
    parser.set_defaults(handler=write)
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files, folders, or a quoted pattern such as "
        "'results/{algorithm}/run_{run}.csv'; without one, a bundled dataset",
    )
    add("-o", "--output", default=_OUTPUT, metavar="FILE", help=f"default: {_OUTPUT}")
    add("--export", metavar="DIR", help="also write figures, tables and a results.tex for LaTeX")
    add("--dataset", choices=datasets.names(), metavar="NAME", help=f"default: {_EXAMPLE}")
    add("--title", help="the page's heading")
    add = parser.add_argument_group("analysis").add_argument
    add("--var", help="what runs are judged by; default: every variable with a sense")
    add("--by", help="the factor that is compared; default: algorithm")
    add("--control", help="the group that the results table compares with; default: the first")
    add("--budget", type=float, help="compare at this number of evaluations")
    add("--clock", metavar="NAME", help="a cost, such as seconds, to count in place of evaluations")
    add("--precision", type=float, help="errors below this tie, such as 1e-8")
    add("--reference", type=_numbers, metavar="X,Y", help="the hypervolume's reference point")
    add("--published", metavar="FILE", help="a table of rivals' means, deviations and runs")
    add("--published-as", choices=["errors", "values"], help="what its means are")
    add_reading_options(parser)


@collecting_rarely()
def write(arguments: argparse.Namespace) -> int:
    """Read, and report."""
    atexit.register(gc.freeze)  # or Python would search every object for cycles as it exits
    options = reading_options(arguments)
    if arguments.paths and arguments.dataset:
        raise ValueError("Pass either PATH or --dataset.")
    if arguments.paths:
        try:
            log = read(arguments.paths, **options)
        except OpenQuestionError as error:
            print(
                f"evostats: {for_the_shell(error.question, _command(arguments))}", file=sys.stderr
            )
            return 1
        title = log.attrs.get("title") or f"Report on {Path(arguments.paths[0]).name}"
        title = "Report on evolutionary runs" if arguments.paths[1:] or "{" in title else title
    elif options:
        raise ValueError(f"--{next(iter(options))} is for reading, so it needs a PATH.")
    else:
        log, title = datasets.load(arguments.dataset or _EXAMPLE), None
    # A label on the command line is text, though the log's may be a number.
    labels = [x for name in log.coords if log[name].ndim == 1 for x in log[name].values.tolist()]
    control = next((x for x in labels if _spells(arguments.control, x)), arguments.control)
    chosen = {
        name: getattr(arguments, name)
        for name in ("var", "by", "budget", "clock", "precision", "reference", "export")
    }
    if arguments.published:
        chosen["published"] = _published(arguments, log)
    elif arguments.published_as:
        raise ValueError("--published-as needs --published.")
    page = report(log, arguments.output, control=control, title=arguments.title or title, **chosen)
    print(f"Wrote {page}.")
    return 0


def _published(arguments: argparse.Namespace, log: xr.Dataset) -> xr.Dataset:
    """Read the rivals' table, which is judged as the log is."""
    as_errors = arguments.published_as == "errors"
    sense = role_of(log, arguments.var or default_variable(log)).sense
    table = read(arguments.published, sense=sense)
    if arguments.published_as is None:
        return table
    if "optimum" not in log.coords:
        raise ValueError("--published-as needs a log that states its optimum.")
    if as_errors:
        return table.assign_coords(optimum=0.0)
    return table.assign_coords(optimum=log["optimum"].reset_coords(drop=True))


def _command(arguments: argparse.Namespace) -> list[str]:
    """Repeat the command, with the options that are not for reading."""
    command = ["report"]
    for name in (
        "output",
        "export",
        "title",
        "var",
        "by",
        "control",
        "budget",
        "clock",
        "precision",
        "reference",
        "published",
        "published-as",
    ):
        value = getattr(arguments, name.replace("-", "_"))
        if value is not None and value != _OUTPUT:
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            command.append(f"--{name}={text}")
    return command


def _spells(text: str | None, label: Any) -> bool:
    return text is not None and text in (str(label), str(label).removesuffix(".0"))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
