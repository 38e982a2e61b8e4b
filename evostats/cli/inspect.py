"""``evostats inspect``: what the reader takes some files for, and the options for reading."""

import argparse
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evostats.io import inspect
from evostats.io.tables.questions import Question

_AS_TYPED = (
    "format",
    "chunks",
    "skip_damaged",
    "rows",
    "across",
    "variable",
    "line",
    "decimal",
    "missing",
    "skip",
    "encoding",
    "sheet",
)


def add_parser(commands: Any) -> None:
    """Add the subcommand, with the options of `evostats.read`."""
    about = "show how some files would be read"
    parser = commands.add_parser("inspect", help=about, description=about)
    parser.set_defaults(handler=show)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="files, folders, or a quoted pattern"
    )
    add_reading_options(parser)


def show(arguments: argparse.Namespace) -> int:
    """Print the plan. The exit code is 1 while a question is open."""
    plan = inspect(arguments.paths, **reading_options(arguments))
    questions = tuple(for_the_shell(question, ["inspect"]) for question in plan.questions)
    print(replace(plan, questions=questions))
    return 1 if questions else 0


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add an option for each keyword of `evostats.read`."""
    add = parser.add_argument_group("reading").add_argument
    add(
        "--sense", action="append", help="min or max; min,max for objectives; NAME=min for a metric"
    )
    add("--format", help="such as csv or ioh; by default the files tell")
    add("--variables", metavar="A,B", help="the log's variables to keep")
    add("--select", action="append", metavar="NAME=LABEL", help="such as algorithm=DE; repeat it")
    add("--chunks", nargs="?", const="auto", choices=["auto"], help="keep a saved log on disk")
    add("--skip-damaged", action="store_true", help="leave out a store's damaged runs")
    add(
        "--columns",
        action="append",
        metavar="NAME=COLUMN",
        help="such as fitness=Score, or genome=None; repeat it",
    )
    add("--rows", help="what rows are: run, generation, individual, problem or algorithm")
    add("--across", help="what the headers of a wide table label, such as run")
    add("--variable", help="the array or list that holds the fitness")
    add("--dims", metavar="A,B", help="what an array's axes are, such as run,generation")
    add("--line", action="append", help="such as 'Generation {generation}: best = {fitness}'")
    add("--decimal", help="the decimal mark")
    add("--missing", action="append", metavar="TEXT", help="a further text for no value")
    add("--skip", action="append", metavar="TEXT", help="a text that marks a row as no data")
    add("--encoding", help="default: utf-8")
    add("--sheet", help="the name of a workbook's sheet, or a pattern such as '{algorithm}'")


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `evostats.read` that the options stand for."""
    options = {name: value for name in _AS_TYPED if (value := getattr(arguments, name))}
    for name in ("dims", "variables"):
        if text := getattr(arguments, name):
            options[name] = [word.strip() for word in text.split(",")]
    if arguments.sense:
        options["sense"] = _sense(arguments.sense)
    if arguments.select:
        options["select"] = _pairs(arguments.select, "--select takes NAME=LABEL")
    if arguments.columns:
        pairs = _pairs(arguments.columns, "--columns takes NAME=COLUMN")
        options["columns"] = {name: _columns(texts) for name, texts in pairs.items()}
    return options


def _sense(texts: list[str]) -> Any:
    words = [word.strip() for text in texts for word in text.split(",")]
    if all("=" in word for word in words):
        return dict(word.rsplit("=", 1) for word in words)
    return words if words[1:] else words[0]


def _pairs(texts: list[str], usage: str) -> dict[str, list[str]]:
    """Read NAME=VALUE pairs. A name may be given again, as a genome needs."""
    pairs: dict[str, list[str]] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not value:
            raise ValueError(f"{usage}; got {text!r}.")
        pairs.setdefault(name, []).append(value)
    return pairs


def _columns(texts: list[str]) -> Any:
    columns = [int(text) if text.isdigit() else text for text in texts]
    return None if texts == ["None"] else columns if columns[1:] else columns[0]


def for_the_shell(question: Question, command: list[str]) -> Question:
    """Put a command in place of each call that a question offers."""
    answers = (
        replace(one, call=shlex.join(["evostats", *command, *_options(one.arguments)]))
        for one in question.answers
    )
    return replace(question, answers=tuple(answers))


def _options(arguments: Mapping[str, Any]) -> list[str]:
    options = []
    for name, value in arguments.items():
        if value is True:
            options.append("--" + name.replace("_", "-"))
            continue
        if isinstance(value, Mapping):
            texts = [f"{key}={one}" for key, some in value.items() for one in _listed(some)]
        elif name in ("sense", "dims", "variables"):
            texts = [",".join(_listed(value))]
        else:
            texts = _listed(value)
        options += texts if name == "path" else [f"--{name}={text}" for text in texts]
    return options


def _listed(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list | tuple) else [value]))
