"""Questions that come before runs are pooled: what notes say, and which values are results."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evostats.io.tables.keys import Key, Keys, is_constant, key_with_gaps
from evostats.io.tables.notes import Fields, without_stamps
from evostats.io.tables.numbers import Notation, typed
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.roles import free_name
from evostats.io.tables.rows import group_of
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import (
    LABELS,
    VAGUE_FITNESS,
    dimension_of,
    is_bookkeeping,
    letters,
    may_be_cost,
    may_be_objective,
    may_count_evaluations,
    role_of,
    suggests_fitness,
    words,
)
from evostats.log.names import AXES, listing

_LONGEST_SHOWN = 40
_FAILURE = re.compile(r"fail|error|crash|abort|kill|cancel|exception|invalid|diverge|timed?_?out")


def with_notes(table: Table, blocks: Sequence[dict[int, Fields]], options: Options) -> Table:
    """Keep the notes of each file's blocks, and make a column of those that ``columns=`` names."""
    offsets = np.cumsum([0, *table.provenance.counts])
    rows = {at + k: one for at, own in zip(offsets, blocks, strict=False) for k, one in own.items()}
    if not any(rows.values()):
        return table
    taken = {role_of(name) or name for name in table.frame.columns} | {*AXES}
    notes = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    notes = notes.rename(columns=lambda n: f"{n}_note" if (role_of(n) or n) in taken else n)
    table = replace(table, notes=notes)
    for name in [name for name in notes.columns if name in _stated(options)]:
        text = pa.table({name: pa.array(notes[name], pa.string(), from_pandas=True)})
        labels = typed(text, (), Notation(stated="."))[0][name].to_numpy()
        table = replace(table, frame=table.frame.assign(**{name: labels[_block_of_rows(table)]}))
    return table


def _stated(options: Options) -> list[Any]:
    return [name for names in options.columns.values() for name in np.ravel(names).tolist()]


def _block_of_rows(table: Table) -> NDArray[np.intp]:
    return np.searchsorted(table.notes.index, table.frame.index, side="right") - 1


def ask_about_notes(table: Table, keys: Keys, options: Options) -> None:
    """Ask where comments, titles or settings differ between runs that would be pooled."""
    notes = table.notes
    names = [n for n in notes.columns if n not in options.columns and n not in _stated(options)]
    names = [name for name in names if notes[name].nunique(dropna=False) > 1]
    if not names:
        return
    starts: NDArray[Any] = np.arange(len(table.frame))
    if "generation" in keys:  # a remark in the course of a run does not say what it is a run of
        time = pd.Series(keys["generation"].codes)
        run = group_of(table, keys, "generation", "individual")
        starts = np.flatnonzero(time == time.groupby(run.codes).transform("min"))
    cell, block = group_of(table, keys, *AXES), _block_of_rows(table)[starts]
    cell = Key(cell.codes[starts], cell.labels)
    codes = {name: pd.factorize(notes[name])[0][block] for name in names}
    names = [name for name in names if not is_constant(codes[name], cell)]
    if not names:
        return
    shown = [
        f"{n} ({listing(map(_shortened, notes[n].fillna('').unique()), 3)})" for n in names[:6]
    ]
    ask(
        f"The comments, titles or settings that go with {table.name} differ in {', '.join(shown)}. "
        "Runs that differ in design must not be pooled. columns= takes these names like headers.",
        *_as_factors(table, names),
        answer("those differences mean nothing", columns=dict.fromkeys(names)),
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _as_factors(table: Table, names: list[str]) -> list[Answer]:
    """Offer what each note may label. One without a name may be the algorithm or the problem."""
    answers = []
    for spare in (["algorithm", "problem"], ["problem", "algorithm"], []):
        columns: dict[str, str] = {}
        for name in sorted(names, key=lambda name: role_of(name) not in LABELS):
            roles = [role_of(name)]
            if name.startswith(("note", "footer", "sheet")):
                likely = dimension_of(table.notes[name].dropna().unique().tolist())
                roles = [likely] if likely else [*spare]
            free = (r for r in roles if r in LABELS and r not in columns and not table.has(r))
            columns[next(free, None) or free_name(name, columns)] = name
        meanings = (f"{n!r} is {f'the {r}' if r in LABELS else 'set'}" for r, n in columns.items())
        answers.append(answer(", ".join(meanings), columns=columns))
    return answers


def _without_number(label: object) -> str:
    """Return the text of a run's label, such as DE for DE_seed1 and F1 for F1_3."""
    text = str(label)
    if not re.search(r"(run|seed|trial|rep)[ _#=-]*\d", text, re.IGNORECASE):
        text = re.sub(r"\d+(\.\d+)?(?=\D*$)", "", without_stamps(text))
    return without_stamps(re.sub(r"(?i)(run|seed|trial|rep)[ _#=-]*\d+", "", text)).strip(" _-/")


def with_label_texts(table: Table, options: Options) -> Table:
    """Add a column such as ``run_text``, the labels without their numbers, if it is named."""
    for name in map(str, _stated(options)):
        if name not in table.frame and (source := name.removesuffix("_text")) in table.frame:
            key = key_with_gaps(table.frame[source])
            texts = np.array(list(map(_without_number, key.labels)), object)[key.codes]
            table = replace(table, frame=table.frame.assign(**{name: texts}))
    return table


def ask_about_run_labels(table: Table, keys: Keys, options: Options) -> None:
    """Ask where labels such as DE_seed1 and PSO_seed1 split the runs of a group into sets."""
    if len(table.roles.get("run", ())) != 1 or table.origin("run") in ("path", "headers", "keys"):
        return
    (column,), run = table.roles["run"], keys["run"]
    name = f"{column}_text"
    if run.labels.dtype.kind != "O" or name in (*options.columns, *_stated(options)):
        return
    text = key_with_gaps(list(map(_without_number, run.labels)))
    likely = dimension_of(text.labels.tolist())
    # Random ids have nearly as many texts as there are runs.
    are_sets = 3 * len(text) <= 2 * len(run) or likely in LABELS
    if not are_sets or is_constant(text.codes[run.codes], group_of(table, keys, *AXES)):
        return
    roles = [likely] if likely in LABELS else ["algorithm", "problem"]
    ask(
        f"The labels in column {column!r} of {table.name} differ in more than a number: "
        f"{listing(text.labels, 4)}. Runs that differ in design must not be pooled.",
        *(answer(f"that text is the {r}", columns={r: name}) for r in roles if not table.has(r)),
        answer("that text is a setting", columns={"setting": name}),
        answer("that text means nothing", columns={name: None}),
    )


def ask_about_failures(table: Table, options: Options) -> None:
    """Ask about rows that are marked as failed and have a fitness, which may be a stand-in."""
    for name in table.unused() if table.has("fitness") else ():
        cells = table.frame[name]
        if name in options.columns:
            continue
        if re.fullmatch(r"(is_|has_)?(failed|failure|crashed|aborted)", words(name)):
            marks, failed = [], cells.isin([True, 1])
        elif cells.dtype.kind == "O" and (is_bookkeeping(name) or words(name) == "outcome"):
            texts = cells.dropna().astype(str).unique()
            marks = [text for text in texts if _FAILURE.match(words(text))]
            failed = cells.astype(str).isin(marks) if marks else pd.Series(False, cells.index)
        else:
            continue
        rows = np.flatnonzero(failed & table.frame[table.roles["fitness"][0]].notna())
        if len(rows):
            table.refuse(
                rows[0],
                name,
                "marks a failure, so that its fitness may be no result. If so, delete the row.",
                *([answer("such rows hold no results", skip=marks)] if marks else []),
                answer("their fitness counts", columns={name: None}),
            )


def ask_about_rivals(table: Table, keys: Keys, options: Options) -> None:
    """Ask where a column such as ``gbest`` reaches better values than the one taken."""
    names, sense = table.roles.get("fitness", []), options.sense
    if len(names) != 1 or sense not in ("min", "max") or "fitness" in options.columns:
        return
    rivals = [name for name in table.unused() if role_of(name) == "fitness"]
    if table.is_summary or table.origin("fitness") or not rivals:
        return
    numbers = table.frame[names + rivals].select_dtypes("number")
    best = numbers.groupby(group_of(table, keys, "generation", "individual").codes).agg(sense)
    for rival in best.columns[1:] if names[0] in best else ():
        own, other = best[names[0]], best[rival]
        is_better = other < own if sense == "min" else other > own
        if (is_better & ~np.isclose(own, other, rtol=1e-4, atol=0)).any():
            ask(
                f"Column {rival!r} of {table.name} reaches better values than {names[0]!r}.",
                *(answer(f"{n!r} is the fitness", columns={"fitness": n}) for n in (rival, *names)),
            )


def ask_about_constant_fitness(table: Table, keys: Keys, options: Options) -> None:
    """Ask where all runs on a problem have one fitness, as if it were the best value known."""
    role = "fitness" if table.has("fitness") else f"{options.sense}_fitness"
    names = table.roles.get(role, [])
    if len(names) != 1 or {role, "fitness"} & {*options.columns} or table.origin(role):
        return
    numeric = [name for name in table.unused() if table.frame[name].dtype.kind in "iuf"]
    own = table.frame[names[0]].to_numpy()
    if not numeric or own.dtype.kind not in "iuf":
        return
    problem = group_of(table, keys, "algorithm", *AXES)
    if not is_constant(own, problem) or len(problem) == len(group_of(table, keys, *AXES[1:])):
        return

    def may_be_result(name: str) -> bool:
        values = table.numbers(name)
        if name in options.columns or is_bookkeeping(name) or is_constant(values, problem):
            return False
        if letters(name) in VAGUE_FITNESS or suggests_fitness(name) or may_be_objective(name):
            return True
        is_better = values > own if options.sense == "max" else values < own
        return may_count_evaluations(name) and not may_be_cost(name) and not is_better.any()

    if results := list(filter(may_be_result, numeric)):
        ask(
            f"Column {names[0]!r} of {table.name} is the same in all runs on a problem, as the "
            f"best known value would be, and {results[0]!r} varies.",
            *(answer(f"{n!r} is the fitness", columns={"fitness": n}) for n in results + names),
        )
