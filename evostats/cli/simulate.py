"""``evostats simulate``: run a simulator, with its parameters as options, and save the log."""

import argparse
import ast
import contextlib
import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from evostats.simulators import SIMULATORS, sweep

_WORDS = {"true": True, "false": False, "none": None}
_NEGATIVE = r"-\.?\d"
_VALUES = (
    "Write a sequence with commas (add,mul), and a table as the name of a .csv file. "
    "Several values after one option (0 0.05) sweep it, as a factor of the log."
)


class _Parser(argparse.ArgumentParser):
    """A parser for which ``-5,5`` and ``-1e-3`` are values, where argparse sees unknown options."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Put a space before each such value, which `_unshielded` takes off again."""
        shielded = [re.sub(rf"^(?={_NEGATIVE})", " ", argument) for argument in args]
        return super().parse_known_args(shielded, namespace)


def _unshielded(argument: str) -> str:
    return re.sub(rf"^ (?={_NEGATIVE})", "", argument)


def add_parser(commands: Any) -> None:
    """Add the subcommand, and below it one parser per simulator."""
    parser = commands.add_parser("simulate", help="run a simulator and save its log")
    names = parser.add_subparsers(metavar="NAME", dest="name", required=True, parser_class=_Parser)
    for name, simulator in SIMULATORS.items():
        text = (inspect.getdoc(simulator) or "").replace("%", "%%")
        summary = text.partition("\n")[0]
        subparser = names.add_parser(name, help=summary, description=summary, epilog=_VALUES)
        subparser.add_argument(
            "-o", "--output", required=True, type=_unshielded, help="a .nc or .zarr path"
        )
        for parameter in inspect.signature(simulator).parameters.values():
            subparser.add_argument(
                "--" + parameter.name.replace("_", "-"),
                action="store" if parameter.name in ("runs", "seed") else "extend",
                nargs=None if parameter.name in ("runs", "seed") else "+",
                type=_unshielded,
                metavar="VALUE",
                help=_help(text, parameter),
            )
        subparser.set_defaults(handler=simulate)


def simulate(arguments: argparse.Namespace) -> None:
    """Run once, or sweep the options that have several values."""
    from evostats.io import save

    output = Path(arguments.output)
    if output.suffix.lower() not in (".nc", ".zarr"):  # better now than after the runs
        raise ValueError(f"End the output's name in .nc or .zarr, not {output.name!r}.")
    simulator = SIMULATORS[arguments.name]
    fixed: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    for name, parameter in inspect.signature(simulator).parameters.items():
        given = getattr(arguments, name)
        texts = [given] if isinstance(given, str) else given or []
        values = [_value(text, parameter) for text in texts]
        if len(values) == 1:
            fixed[name] = values[0]
        elif values:
            numeric = all(isinstance(value, int | float) for value in values)
            grid[name] = values if numeric else dict(zip(texts, values, strict=True))
    log = sweep(simulator, grid, **fixed) if grid else simulator(**fixed)
    save(log, output)
    shape = ", ".join(f"{dim}: {size}" for dim, size in log.sizes.items())
    print(f"Wrote {output} ({shape}) with seed {log.attrs['seed']}.")


def _help(docstring: str, parameter: inspect.Parameter) -> str:
    """Take an option's help from the simulator's docstring."""
    entry = re.search(rf"^(?:\w+, )*{parameter.name}(?:, \w+)* :.*\n((?: .*\n)+)", docstring, re.M)
    sentences = [entry[1].replace("`", "")] if entry else []
    if choices := _choices(parameter.annotation):
        sentences.append(f"Choices: {', '.join(choices)}.")
    if (default := parameter.default) is not None:
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        sentences.append(f"Default: {shown}.")
    return " ".join(sentences)


def _choices(annotation: Any) -> list[str]:
    """List the values of a ``Literal``, also where it is one member of a union."""
    members = (annotation, *get_args(annotation))
    return [choice for m in members if get_origin(m) is Literal for choice in get_args(m)]


def _value(text: str, parameter: inspect.Parameter) -> Any:
    if text in _choices(parameter.annotation):  # before the words, since "none" may be a choice
        return text
    if text.lower().endswith(".csv"):
        return _table(Path(text))
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    # Where a parameter takes text, 1011 is a string of bits and no number.
    takes_text = isinstance(parameter.default, str) or Sequence[str] in get_args(
        parameter.annotation
    )
    if not (takes_text and re.fullmatch("[01,]+", text)):
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    return text.split(",") if "," in text else text


def _table(path: Path) -> Any:
    """Read a table of numbers, with or without a row of names."""
    import pandas as pd

    table = pd.read_csv(path, header=None, dtype=str)
    if pd.isna(table.iloc[0, 0]):
        raise ValueError(f"{path} starts with a column of row labels. Save it with index=False.")
    named = pd.to_numeric(table.iloc[0], errors="coerce").isna().all()
    try:
        return table.iloc[int(named) :].to_numpy().astype(float)
    except ValueError as error:
        raise ValueError(f"{path} must hold only numbers, separated by commas: {error}") from None
