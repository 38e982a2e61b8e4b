"""``evostats reproduce``: the survey's tables, computed beside their printed cells."""

import argparse
import textwrap
from typing import Any

import pandas as pd

from evostats import datasets
from evostats.log.names import require_choice
from evostats.reporting import survey


def add_parser(commands: Any) -> None:
    """Add the subcommand."""
    about = "compute Tables IV to XVIII of Lahoz-Beltra and Perales-Gravan (2010)"
    parser = commands.add_parser("reproduce", help=about, description=about)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="such as VI; default: all")
    parser.set_defaults(handler=reproduce)


def reproduce(arguments: argparse.Namespace) -> int:
    """Print the tables. The exit code is 1 if a cell differs that no erratum explains."""
    numerals = [numeral.upper() for numeral in arguments.tables] or list(survey.TABLES)
    for numeral in numerals:
        require_choice("TABLE", numeral, survey.TABLES)
    print("Values are rounded to 6 digits and then cut, as the survey's are.")
    total = differing = unexplained = 0
    for numeral in numerals:
        name, call, _ = survey.TABLES[numeral]
        cells, origin = survey.cells(numeral), datasets.load(name).attrs["origin"]
        wrong = sum(not cell.matches for cell in cells)
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for cell in cells:
            rows.setdefault((cell.row, "printed"), {})[cell.column] = cell.printed
            mark = "" if cell.matches else "*"
            rows.setdefault((cell.row, "computed"), {})[cell.column] = mark + cell.computed
        print(f'\nTable {numeral}: load("{name}").evo.{call}, on a {origin} sample')
        print(
            pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows)).to_string(na_rep="")
        )
        if wrong:
            print(
                textwrap.fill("* " + survey.ERRATA.get(numeral, "No erratum explains this."), 100)
            )
        total, differing = total + len(cells), differing + wrong
        if numeral not in survey.ERRATA:
            unexplained += wrong
    print("\nA fitted sample matches by construction. None is the authors' own data.")
    print(
        f"{total - differing} of {total} printed cells match; {differing - unexplained} are errata."
    )
    return int(unexplained > 0)
