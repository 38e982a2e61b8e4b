"""What ``.evo`` shows in a notebook and at the prompt. It never computes a large or lazy log."""

import math
from dataclasses import dataclass, field
from html import escape

import numpy as np
import xarray as xr

from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset, factors, named_dataset
from evostats.log.roles import outcome_variables, role_of
from evostats.present.lone_measures import as_measured
from evostats.present.offers import fitting_calls
from evostats.present.sentences.compose import paragraph, statement
from evostats.present.sentences.measures import contents
from evostats.present.slices import outer_dims
from evostats.present.tables import table
from evostats.present.tables.frames import group_dim
from evostats.present.tables.markup import NO_MATH
from evostats.present.wording import count, for_console, sense_words, series
from evostats.results.kinds import is_test, kind_of

_MOST_VALUES_OF_LOG, _MOST_VALUES_OF_RESULT = 1_000_000, 50_000
_MOST_ROWS = 120


@dataclass(frozen=True)
class _Overview:
    """Lines of text, a result whose table follows them, and calls by their purpose."""

    lines: list[str]
    tabled: Log | None = None
    calls: dict[str, list[str]] = field(default_factory=dict)


def as_html(data: Log) -> str:
    """Show a result's finding, table and method, or a log's contents and the calls that fit."""
    overview = _overview(data)
    parts = [f"<p>{'<br>'.join(map(escape, overview.lines))}</p>\n"]
    if overview.tabled is not None:
        parts.append(f'<div style="overflow-x:auto">\n{table(overview.tabled, "html")}</div>\n')
    items = [
        f"<li>{purpose}: {', '.join(f'<code>.evo.{escape(call)}</code>' for call in calls)}</li>\n"
        for purpose, calls in overview.calls.items()
    ]
    parts += ["<ul>\n", *items, "</ul>\n"] if items else []
    return f'<div class="evostats {NO_MATH}">\n{"".join(parts)}</div>\n'


def as_text(data: Log) -> str:
    """Show the same in plain text."""
    overview = _overview(data)
    lines = [for_console(line) for line in overview.lines]
    if overview.tabled is not None:
        lines += ["", table(overview.tabled, "markdown").rstrip()]
    for purpose, calls in overview.calls.items():
        lines.append(f"  {purpose}: {', '.join(f'.evo.{call}' for call in calls)}")
    return "\n".join(lines)


def _overview(data: Log) -> _Overview:
    try:
        if is_test(data) or kind_of(data):
            return _of_result(data)
        data = as_measured(data)
        return _of_measure(data) if MEASURED in data.attrs else _of_log(data)
    except ValueError as refusal:  # looking at an object must not end in a traceback
        return _Overview([str(refusal)])


def _is_at_hand(data: xr.Dataset, most: int) -> bool:
    """Tell whether the values are few and in memory, without asking for any."""
    variables = [x for name, x in data.variables.items() if name not in data.xindexes]
    in_memory = all(isinstance(x._data, np.ndarray) or not x.ndim for x in variables)
    return in_memory and max((x.size for x in variables), default=0) <= most


def _of_result(result: Log) -> _Overview:
    data, kind = named_dataset(result), kind_of(result)
    if not _is_at_hand(data, _MOST_VALUES_OF_RESULT):
        sizes = series(count(data.sizes[dim], str(dim)) for dim in outer_dims(data, ()))
        line = f"{kind.title if kind else 'A result'}, over {sizes}: too large to show, or lazy."
        return _Overview([line], calls={"after .sel or .compute": ["describe()", "table()"]})
    if kind is None:
        text = "This is one variable of a test's result."
    elif not is_test(data) and math.prod(data.sizes.values()) > _MOST_ROWS:
        text = f"{kind.title}."
    else:
        text = statement(data) if is_test(data) else paragraph(data)
    if (rows := len(table(result))) > _MOST_ROWS * _groups_across(data):
        lines = (paragraph(data) if kind and is_test(data) else text).split("\n")
        return _Overview(lines, calls={f"all {rows:,} rows": ['table("html")', "table()"]})
    return _Overview(text.split("\n"), result)


def _groups_across(result: xr.Dataset) -> int:
    """Count the rows of a result's DataFrame that its printed table sets on one line."""
    kind = kind_of(result)
    across = kind is not None and kind.family in ("control", "running time", "robustness")
    return result.sizes.get(group_dim(result), 1) if across else 1


def _of_measure(values: Log) -> _Overview:
    """Word a measure that has one number for each run, or a curve."""
    overview, data = _of_log(values), named_dataset(values)
    is_plain = set(data.dims) <= {"run", "generation", *factors(data)}
    if not (is_plain and _is_at_hand(data, _MOST_VALUES_OF_RESULT)):
        return overview
    calls = overview.calls | {"overview": ["table()", "plot()"]}
    if "first" in calls:
        calls["to call one end better"] = calls.pop("first")
    return _Overview(paragraph(values).split("\n"), calls=calls)


def _of_log(data: Log) -> _Overview:
    log = named_dataset(data)
    if not log.dims or not log.data_vars:
        return _Overview(["This holds no runs."])
    lines, calls = [contents(log)], fitting_calls(log)
    # A stated sense is checked against the numbers, so it is given only where those are at hand.
    if _is_at_hand(log, _MOST_VALUES_OF_LOG):
        log = as_dataset(log)
        for name in outcome_variables(log)[:12]:
            words = sense_words(role_of(log, name).sense)
            lines.append(f"For {name}, {words or 'it is not stated which end is better'}.")
            calls = calls if words else {"first": ["with_sense(SENSE)"]} | calls
    return _Overview(lines, calls=calls)
