"""What one row of a table stands for."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NoReturn, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.containers import holds_lists
from evostats.io.tables.keys import (
    Key,
    Keys,
    counted,
    first_rows,
    groups,
    is_constant,
    is_contiguous,
    key_of,
    key_with_gaps,
    positions,
    steps,
    trend,
)
from evostats.io.tables.labels import label_key
from evostats.io.tables.matrices import refuse_transposed
from evostats.io.tables.options import Options, Rows
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.roles import has_statistics
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    LABELS,
    STATISTICS,
    is_bookkeeping,
    is_outcome,
    is_time,
    letters,
)
from evostats.log.names import AXES, listing

_CLEAR_TREND = 0.7
_FEW_ROWS = 10
_INSTANCE = ("instance", "instanceid", "iid")
_LENGTH = re.compile(r"(n|num|max|total)?(gens?|generations?|epochs)")
_REPEATED = "If one repeats the other, delete it."
_UNDER_HEADINGS = (
    "Give line= a placeholder for what tells them apart. If that is a heading, put its pattern "
    "first in a list of patterns."
)


def group_of(table: Table, keys: Keys, *without: str) -> Key:
    """Group the rows that have the same labels, apart from those of some dimensions."""
    return groups((key for dim, key in keys.items() if dim not in without), len(table.frame))


def progress(table: Table) -> NDArray[Any]:
    """Return the numbers by which progress shows, or NaN where there are none."""
    roles = ("fitness", "distance", "min_fitness", "max_fitness", "mean_fitness")
    names = next((table.roles[role] for role in roles if table.has(role)), [])
    if len(names) != 1 or table.frame[names[0]].dtype.kind not in "iuf":
        return np.full(len(table.frame), np.nan)
    return table.numbers(names[0])


def improves(table: Table, group: Key, options: Options) -> bool:
    """Tell whether the values get better from row to row within each group, as on a curve."""
    values = progress(table)
    signs = steps(values, group)
    directions = {"min": [-1], "max": [1]}.get(str(options.sense), [-1, 1])
    if any((signs == way).any() and not (signs == -way).any() for way in directions):
        return True
    correlation = trend(values, group)
    return len(signs) >= 8 and any(way * correlation > _CLEAR_TREND for way in directions)


def evaluation_clock(table: Table, keys: Keys, options: Options) -> Key | None:
    """Index the rows by their evaluations, where those are the table's only clock."""
    if "generation" in keys or not table.has("evaluations") or options.rows == "generation":
        return None
    run = group_of(table, keys, "individual")
    spent = key_of(table.numbers(table.roles["evaluations"][0]))
    if is_constant(spent.codes, run):
        return None
    if "run" not in keys:  # each row may be a run, with what it cost
        signs = steps(spent.codes, run)
        if (signs >= 0).mean() < 0.8 or (signs > 0).sum() <= 2 * (signs < 0).sum():
            return None
        if options.rows == "run" and not (signs < 0).any():
            return None
        if (signs > 0).sum() < 6 * len(run) and not improves(table, run, options):
            return None
    if spent.codes.min() < 0:
        return label_key(table, "evaluations", table.roles["evaluations"])
    return spent


def without_final_generation(table: Table, options: Options, factors: Iterable[str] = ()) -> Table:
    """Take a generation for a result, where each run has one row that says when it ended."""
    names = [name for role in {*LABELS, *factors, "run"} for name in table.roles.get(role, ())]
    if not names or not table.has("generation") or "generation" in options.columns:
        return table
    if table.has("individual") or table.origin("generation"):
        return table
    # The first rows settle it for a log of curves, however large.
    for frame in (table.frame.iloc[:1000], table.frame):
        if frame.duplicated(names).any():
            return table
    if table.frame[table.roles["generation"][0]].nunique() < 3:
        return table
    return table.with_roles({"generation": []})


def instance_column(table: Table) -> str | None:
    """Find the column that numbers a problem's instances, unless the caller gave it a role."""
    columns = [*table.unused(), *table.roles.get("run", ())]
    name = next((name for name in columns if letters(name) in _INSTANCE), None)
    if name is None or {name, "instance"} & {*table.roles}:
        return None
    is_whole = table.frame[name].dtype.kind in "iuf" and not (table.numbers(name) % 1).any()
    return name if is_whole and table.has("problem") and table.has("run") else None


def with_instances(
    table: Table, keys: dict[str, Key]
) -> tuple[Table, dict[str, Key], dict[str, Key]]:
    """Make a problem's numbered instances a label of its runs, which tests take for strata.

    Also returns the labels that the runs get.
    """
    if (name := instance_column(table)) is None:
        return table, keys, {}
    labels = {"instance": key_of(table.numbers(name).astype(np.int64))}
    if not is_constant(labels["instance"].codes, group_of(table, keys, *AXES[1:])):
        if "generation" in keys and is_constant(labels["instance"].codes, group_of(table, keys)):
            return table, keys, {}  # it changes in the course of a run
        labels["run_id"] = keys["run"]
        runs = groups(labels.values(), len(table.frame))
        instances, numbers = (key.labels[key.codes[first_rows(runs)]] for key in labels.values())
        # Until the runs are placed, their labels serve messages.
        texts = np.array(list(map("{} of instance {}".format, numbers, instances)), object)
        keys = keys | {"run": Key(runs.codes, texts)}
    if name in table.unused():
        table = table.with_roles({"instance": [name]})
    return table, keys, labels


def with_dims(table: Table, options: Options) -> tuple[Table, Options]:
    """Apply ``dims=`` to a flat table: it names the blocks, the rows, and the headers."""
    if not options.dims or table.is_unfolded:
        return table, options
    dims, names = list(options.dims), table.unused()
    count = 2 if len(names) > 1 and not table.has("fitness") else 1
    blocks = table.provenance.blocks()
    if len(dims) not in (count, count + (blocks is not None)) or options.rows or options.across:
        parts = ["blocks"] * (blocks is not None) + ["rows", "columns"][:count]
        raise ValueError(
            f"dims={options.dims} does not fit {table.name}. Give one name for each of its "
            f"{listing(parts)}, and neither rows= nor across=."
        )
    if blocks is not None and len(dims) > count:
        table = table.with_column(dims.pop(0), blocks[table.frame.index], "blank lines")
    if count == 2:
        files = table.frame[names].notna().groupby(table.files())
        shapes = pd.DataFrame({"rows": files.size(), "columns": files.any().sum(axis=1)})
        refuse_transposed(table, shapes, dims)
    if dims == ["generation", "run"]:
        _refuse_a_counter_among_runs(table, names)
    if dims[1:] == ["objective"]:
        table, dims = table.with_roles({"fitness": names}), dims[:1]
    return table, replace(options, rows=cast(Rows, dims[0]), across=(*dims, None)[1])


def _refuse_a_counter_among_runs(table: Table, names: list[str]) -> None:
    """Refuse a file whose first column counts upwards, while its second holds falling values."""
    if not all(map(table.is_numeric, names[:2])):
        return
    first, second = (table.numbers(name).astype(float) for name in names[:2])
    files = table.provenance.files(table.frame.index.to_numpy())
    for rows in np.split(np.arange(len(files)), np.flatnonzero(np.diff(files)) + 1):
        counts, values = first[rows], second[rows]
        is_counter = len(rows) > 3 and (np.diff(counts) > 0).all() and not (counts % 1).any()
        if is_counter and values[-1] < values[0]:
            raise ValueError(
                f"{table.provenance.where(table.frame.index[rows[0]])}: the first column counts "
                "upwards, as generations or evaluations do, so it is no run. Read such files "
                "apart, with columns=."
            )


def with_fronts(table: Table, options: Options) -> tuple[Table, Options]:
    """Take lines of objectives for the points of fronts, with blank lines between the runs."""
    if len(table.roles.get("fitness", ())) < 2 or options.across or options.dims:
        return table, options
    if not table.has_header and not table.has("generation", "individual") and not options.rows:
        options = replace(options, rows="individual")
    are_fronts = options.rows == "individual" and not table.has("run", "generation")
    if are_fronts and (blocks := table.provenance.blocks()) is not None:
        table = table.with_column("run", blocks[table.frame.index], "blank lines")
    return table, options


def with_numbered_rows(table: Table, keys: Keys, options: Options) -> Keys:
    """Add the dimension that tells apart rows with the same labels, or ask what they are."""
    rows: str | None = options.rows
    if rows == "run" and (runs := _appended_runs(table, keys)):
        return with_numbered_rows(table, {**keys, "run": runs}, replace(options, rows=None))
    if rows and rows in keys and table.origin(rows) != "order":
        raise ValueError(f"rows={rows!r} numbers the rows, but {table.name} names each {rows}.")
    place = group_of(table, keys)
    if len(place) == len(table.frame):
        return keys
    dim = rows if rows not in keys else None
    dim = dim or _plain_meaning(table, keys, place, options)
    if dim is None:
        ask_about_repeats(table, keys, options)
    _ask_about_blocks(table, place, dim, options)
    if dim == "run" and "generation" in keys and not is_contiguous(place):
        # A run begins wherever the generations start again.
        cell = group_of(table, keys, *AXES)
        generations = pd.Series(keys["generation"].codes)
        change = generations.groupby(cell.codes).diff()
        restarts = change < 0
        if (change == 0).mean() < 0.1:  # no populations, but runs that ended as they began
            restarts |= (change == 0) & (generations == 0)
        runs = counted(restarts.astype(int).groupby(cell.codes).cumsum().to_numpy())
        return with_numbered_rows(table, {**keys, "run": runs}, replace(options, rows=None))
    return {**keys, dim: counted(positions(place))}


def _appended_runs(table: Table, keys: Keys) -> Key | None:
    """Part each named run where its generations start again, if some do."""
    if "run" not in keys or "generation" not in keys or "individual" in keys:
        return None
    run = group_of(table, keys, "generation")
    generations = pd.Series(keys["generation"].codes).groupby(run.codes)
    change, is_first = generations.diff(), keys["generation"].codes == generations.transform("min")
    restarts = change <= 0
    if not (change < 0).any() or not is_first[restarts].all():
        return None
    part = counted(restarts.astype(int).groupby(run.codes).cumsum().to_numpy())
    runs = groups((keys["run"], part), len(table.frame))
    if len(groups((run, part, keys["generation"]), len(table.frame))) < len(table.frame):
        return None
    names, parts = (key.labels[key.codes[first_rows(runs)]] for key in (keys["run"], part))
    return Key(runs.codes, np.array(list(map("{}, part {}".format, names, parts + 1)), object))


def _plain_meaning(table: Table, keys: Keys, place: Key, options: Options) -> str | None:
    """Tell what repeated rows are, where that is plain. They are never runs unasked."""
    if "individual" in keys or table.is_summary:
        return None
    sizes = np.bincount(place.codes)
    if "generation" in keys:
        crowded = (sizes > 1).mean() > 0.5 and is_contiguous(place)
        if not crowded or has_statistics(table) or table.origin("fitness") == "cells":
            return None
        if options.line:  # lines that the pattern passed over may have parted them
            return None
        doubled = len(sizes) > 1 and sizes.max() == 2 and _are_copies(table, place)
        return None if doubled else "individual"
    if "run" not in keys:
        return None
    is_curve = improves(table, place, options)
    if table.origin("run") == "headers":
        return "generation" if is_curve else None
    # Few rows fall in order by chance.
    is_log = is_curve and (has_statistics(table) or sum(sizes - 1) >= 6)
    is_log = is_log or table.has("nevals", *STATISTICS)
    return "generation" if is_log and np.median(sizes) > 2 and is_contiguous(place) else None


def _are_copies(table: Table, place: Key) -> bool:
    values = progress(table)
    return not np.isnan(values).all() and is_constant(values, place)


def _ask_about_blocks(table: Table, place: Key, dim: str, options: Options) -> None:
    """Ask before rows are numbered on past blank lines, in a file of nothing but numbers."""
    if table.has_header or options.dims or table.has("generation"):
        return
    blocks = table.provenance.blocks()
    if blocks is None or is_constant(blocks[table.frame.index], place):
        return
    inner = (dim, options.across) if options.across else (dim,)
    unset = {"rows": None, "across": None}
    ask(
        f"Blank lines or comments part the rows of {table.name} into blocks.",
        *(
            answer(f"each block is one {block}", dims=(block, *inner), **unset)
            for block in ("run", "generation", "problem")
            if block not in inner and not table.has(block)
        ),
        answer("the blocks mean nothing", dims=inner, **unset),
    )


def ask_about_repeats(table: Table, keys: Keys, options: Options) -> NoReturn:
    """Name two rows that claim the same place, and offer what would tell them apart."""
    place = group_of(table, keys)
    repeated = pd.Series(place.codes).duplicated().to_numpy()
    second = int(np.argmax(repeated))
    first = int(np.argmax(place.codes == place.codes[second]))
    labels = ", ".join(f"{dim} {key.labels[key.codes[first]]}" for dim, key in keys.items())
    rows = f"duplicate rows for {labels}" if keys else "rows without any label"
    doubt = f"{table.where(first)} and {table.where(second)} are {rows}."
    answers = _by_columns(table, keys, place)
    if _appended_runs(table, keys) and not _are_copies(table, place):
        ask(
            f"{doubt} The generations start again, as when a program appends to its file. Delete "
            "the runs that do not count.",
            *answers,
            answer("each start is a further run of the same kind", rows="run"),
        )
    # A few repeats are a slip, and so are runs that were saved twice.
    if repeated.mean() > 0.2 and not ("run" in keys and _are_copies(table, place)):
        by_order = _by_order(table, keys, place, options)
        answers = answers + by_order
        if by_order:
            ask(f"{doubt} Say what tells them apart, with columns= or rows=.", *answers)
    ask(f"{doubt} {_UNDER_HEADINGS if options.line else _REPEATED}", *answers)


def _by_columns(table: Table, keys: Keys, place: Key) -> list[Answer]:
    """Offer the roles that a column may have which tells all rows apart."""
    answers: list[Answer] = []
    for name in table.unused():
        cells = table.frame[name]
        measured = is_outcome(name) and not is_bookkeeping(name)
        if holds_lists(table, name) or table.origins.get(name) == "cells" or answers:
            continue
        if cells.dtype.kind == "f" and (not table.has_header or cells.round(3).ne(cells).any()):
            continue
        key = key_with_gaps(cells)
        if len(groups((place, key), len(cells))) < len(cells) or (
            measured and 4 * len(key) > len(cells)
        ):
            continue
        is_text = not table.is_numeric(name)
        if is_text:
            roles = ["run"] if is_bookkeeping(name) else ["algorithm", "problem", "run"]
        else:
            rising = (steps(key.codes, place) > 0).all()
            roles = ["generation", "run"] if rising else ["run"] if cells.dtype.kind != "f" else []
        if is_time(name) and cells.dtype.kind == "f" and "generation" in keys:
            continue  # a duration is neither set nor the number of a run
        roles = [role for role in roles if role not in keys]
        answers += [answer(f"{name!r} is the {role}", columns={role: name}) for role in roles]
        if is_text or len(key) <= len(cells) / 2 or len(key) <= 12:
            answers.append(answer(f"{name!r} is a setting", columns={name: name}))
    return answers


def _by_order(table: Table, keys: Keys, place: Key, options: Options) -> list[Answer]:
    """Offer what the rows may be if only their order tells them apart, the likeliest first."""
    if options.rows:
        return []
    if "generation" in keys:
        dims = ["run", "individual"] if is_contiguous(place) else ["run"]
    elif len(table.roles.get("fitness", ())) > 1:
        dims = ["individual", "run", "generation"]
    elif improves(table, place, replace(options, sense=None)):
        # Runs form a trend only where they are few, or were sorted with the best first.
        signs = steps(progress(table), place)
        is_sorted = (signs >= 0).all() or (signs <= 0).all()
        best_first = is_sorted and not improves(table, place, options) and not has_statistics(table)
        is_few = np.bincount(place.codes).max() < _FEW_ROWS
        dims = ["generation", "run"] if best_first or is_few else ["generation"]
    else:
        dims = ["run", "generation", "individual"]
    if has_statistics(table) and "individual" in dims:
        dims.remove("individual")
    if "generation" not in keys and table.origin("fitness") == "cells":
        dims = [dim for dim in dims if dim != "individual"] + ["problem"]
    return [answer(f"the rows are {dim}s", rows=dim) for dim in dims if dim not in keys]


def _has_other_length(table: Table, name: str, counter: Key) -> bool:
    """Tell whether a column such as ``generations`` gives a length that the iterations lack."""
    if not letters(name).startswith("iter") or len(counter) < 2:
        return False
    others = [other for other in table.unused() if _LENGTH.fullmatch(letters(other))]
    lengths = table.frame[others].select_dtypes("number").max()
    return bool((abs(lengths - counter.labels[-1]) > 1).any())


def ask_about_iterations(table: Table, keys: Keys, options: Options) -> None:
    """Ask about a counter that may number repetitions, where nothing else names the runs."""
    if "run" in keys or "individual" in keys or options.rows:
        return
    role = "generation" if table.has("generation") else "experiment"
    if not table.has(role) or role in options.columns or table.origin(role):
        return
    (name,), values = table.roles[role], progress(table)
    if keys[role].labels.dtype.kind not in "iu":
        return
    # A few rows with irregular counts, out of order, are more likely where some runs ended.
    may_be_final = role == "generation" and len(np.unique(np.diff(keys[role].labels))) > 1
    may_be_final &= len(keys[role]) == len(values) and keys[role].labels[0] > 1
    if may_be_final:
        signs = steps(keys[role].codes, group_of(table, keys, role))
        may_be_final = bool((signs < 0).any() and (signs > 0).any())
    is_doubtful = may_be_final or _has_other_length(table, name, keys[role])
    if len(keys[role]) < 8 and not is_doubtful:
        return
    if role == "generation" and not is_doubtful:
        others = group_of(table, keys, role)
        signs = steps(values, others)
        wanders = min((signs > 0).mean(), (signs < 0).mean()) > 0.2
        is_shuffled = (steps(keys[role].codes, others) < 0).mean() > 0.2
        is_scattered = is_shuffled and len(keys[role]) > 0.8 * len(values) and len(others) > 1
        may_repeat = letters(name).startswith("iter") or is_scattered
        if not may_repeat or not wanders or abs(trend(values, others)) > 0.5:
            return
    is_regular = len(np.unique(np.diff(keys[role].labels))) < 2
    if len(group_of(table, keys)) == len(table.frame):
        ask(
            f"Column {name!r} of {table.name} may number independent runs.",
            answer(f"{name!r} numbers runs", columns={"run": name}),
            *(
                []
                if is_regular
                else [answer(f"{name!r} is where each run ended", columns={role: None})]
            ),
            answer(f"{name!r} is the {role}", columns={role: name}),
        )
