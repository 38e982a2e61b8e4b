"""The ``evostats`` command. Each module here is one subcommand, with ``add_parser``."""

import argparse
import importlib
import pkgutil
import re
import sys
from collections.abc import Sequence

_SENSE = "Pass --sense min or --sense max; for one of several metrics, --sense NAME=min."


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A fault in the input is one line on standard error, and exit code 1."""
    parser = argparse.ArgumentParser(
        prog="evostats", description="Statistics for evolutionary-computation runs."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").add_parser(commands)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.handler(arguments) or 0)
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print("evostats: " + _for_the_shell(str(error), arguments), file=sys.stderr)
        return 1


def _for_the_shell(message: str, arguments: argparse.Namespace) -> str:
    """Put a message on one line, and name the options that stand for its keywords."""
    message = " ".join(message.split())
    if "sense" in arguments:
        message = re.sub(
            r"State (it|which end is best) with log\.evo\.with_sense.*", _SENSE, message
        )
    keywords = dict.fromkeys(re.findall(r"(?<![\w.])(\w+)=", message))
    options = ["--" + name.replace("_", "-") for name in keywords if name in arguments]
    return f"{message} (On the command line: {', '.join(options)}.)" if options else message
