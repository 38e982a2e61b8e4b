"""From the arguments of `read` to a plan and its log."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn, Self

import xarray as xr

from evostats.io import (
    describing,
    gathering,
    line_patterns,
    patterns,
    settings,
    storage,
    unread_lines,
)
from evostats.io.archives import Unpacker
from evostats.io.formats import FORMATS
from evostats.io.inspection import Plan
from evostats.io.paths import UnexplainedPathsError, copies
from evostats.io.recording.reading import read_store
from evostats.io.selection import part_of
from evostats.io.sources import Source, find, named_by
from evostats.io.tables import files
from evostats.io.tables.build import build
from evostats.io.tables.cut_off import NoRowsError
from evostats.io.tables.options import Options
from evostats.io.tables.plan import Layout, layout_of, prepared, with_named_roles
from evostats.io.tables.prose import NoSuchLineError
from evostats.io.tables.questions import OpenQuestionError, Question, answer, ask, tried
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import role_of
from evostats.log.loading import loaded
from evostats.log.names import listing
from evostats.log.padding import finish
from evostats.log.sense import Sense, sense_of, with_sense
from evostats.memory import free_memory
from evostats.tracking import track


class Reader:
    """Reads files, and keeps what it unpacked until it is closed."""

    def __init__(self) -> None:
        self._unpacker = Unpacker()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is not None and [type(part) for part in error.args] == [str]:
            error.args = (self._unpacker.in_user_terms(error.args[0]),)
        self._unpacker.close()

    def log(self, options: Options) -> xr.Dataset:
        """Read the log, or raise a question with the calls that settle it."""
        try:
            log = self._attempt(options)[1]
        except OpenQuestionError as error:
            raise OpenQuestionError(self._with_calls(error.question, options)) from None
        if options.chunks is None or any(variable.chunks for variable in log.variables.values()):
            return log
        return log.chunk(storage.chunk_lengths(log, options.chunks))

    def plan(self, options: Options) -> Plan:
        """Return the plan; or as much of it as names tell, with the question that is open."""
        try:
            plan, log = self._attempt(options)
            return plan if plan.row else describing.with_design_of(plan, log)
        except OpenQuestionError as error:
            question = self._with_calls(error.question, options)
        sources = self._sources(options)
        plan = Plan(_name(sources), _format(sources, options), questions=(question,))
        with contextlib.suppress(ValueError):  # the question may be about parsing
            if not any(source.format for source in sources):
                table = _parsed(sources, options)
                plan = describing.with_roles(plan, table, with_named_roles(table, options))
        return plan

    def _with_calls(self, question: Question, options: Options) -> Question:
        question = tried(question, options, self._attempt)
        return replace(question, doubt=self._unpacker.in_user_terms(question.doubt))

    def _sources(self, options: Options) -> list[Source]:
        return gathering.selected(find(options, self._unpacker), options.select)

    def _attempt(self, options: Options) -> tuple[Plan, xr.Dataset]:
        sources = self._sources(options)
        plan = Plan(_name(sources), _format(sources, options))
        _ask_about_copies(sources, options)
        if any(source.format for source in sources):
            return plan, _whole_logs(sources, options)
        table, left_out = _undamaged(sources, options)
        if options.line:
            unread_lines.ask_about_results([source.path for source in sources], options)
        layout = _layout(table, sources, options)
        plan = describing.with_layout(describing.with_roles(plan, table, layout.table), layout)
        log = part_of(build(layout), options.variables, options.select)
        if not left_out:
            return plan, log.assign_attrs(reading=plan.summary)
        reading = f"{plan.summary} Left out as damaged: {'; '.join(left_out)}."
        return plan, log.assign_attrs(reading=reading, damaged_runs=left_out)


def _name(sources: Sequence[Source]) -> str:
    return sources[0].file.name + (f" (and {len(sources) - 1} more)" if sources[1:] else "")


def _format(sources: Sequence[Source], options: Options) -> str:
    if options.line:
        return "printed log"
    kinds = (s.format or options.format or files.kind_of(s.path) or "csv" for s in sources)
    return ", ".join(dict.fromkeys(kinds))


def _ask_about_copies(sources: Sequence[Source], options: Options) -> None:
    """Ask about a file such as ``run_1 (1).csv``, unless the caller listed it."""
    strays = copies([source.shown for source in sources])
    if strays and isinstance(options.path, str | os.PathLike):
        others = [_glance(source, options) for source in sources if source.shown not in strays]
        offers = patterns.suggestions(others, named_by)
        ask(f"{strays[0]} is named as a copy. Delete it, or give it a name of its own.", *offers)


def _undamaged(sources: Sequence[Source], options: Options) -> tuple[Table, list[str]]:
    """Parse the files, and list what ``skip_damaged`` left out."""
    try:
        table = _parsed(sources, options)
    except NoRowsError as error:
        empty = [source for source in sources if files.is_empty(source.file, options)]
        if len(empty) == len(sources):
            raise
        if not options.skip_damaged:
            meaning = f"the {len(empty)} file(s) without rows are to be left out"
            ask(str(error), answer(meaning, skip_damaged=True))
        table = _parsed([source for source in sources if source not in empty], options)
        return table, [*(f"{one.file.name} (no rows)" for one in empty), *table.provenance.left_out]
    return table, list(table.provenance.left_out)


def _parsed(sources: Sequence[Source], options: Options) -> Table:
    """Parse the files into one table, with the labels of their paths."""
    try:
        table = _stacked(sources, options)
    except ValueError as error:
        _offer_patterns(error, sources, options, only_parts=True)
    table = prepared(table, options)
    try:
        return gathering.labelled_table(table, sources, options)
    except ValueError as error:
        _offer_patterns(error, sources, options)


def _stacked(sources: Sequence[Source], options: Options) -> Table:
    try:
        beside = settings.beside([source.path for source in sources])
        return files.read_tables([source.file for source in sources], options, beside)
    except NoSuchLineError as error:
        logs = [source.path for source in sources if source.path.suffix == error.path.suffix]
        line_patterns.ask_for_patterns(str(error), logs, options)


def _layout(table: Table, sources: Sequence[Source], options: Options) -> Layout:
    """Decide what the rows are. Those of a printed log are not offered as runs across headings."""
    try:
        return layout_of(table, options)
    except OpenQuestionError as error:
        if options.line and any("rows" in one.arguments for one in error.question.answers):
            line_patterns.refuse_pooling([source.path for source in sources], options)
        raise


def _offer_patterns(
    error: ValueError, sources: Sequence[Source], options: Options, only_parts: bool = False
) -> NoReturn:
    """Add to an error about several files the patterns that would label them, or a part of them."""
    question = error.question if isinstance(error, OpenQuestionError) else Question(str(error))
    is_cut = any("skip_damaged" in one.arguments for one in question.answers)
    if is_cut or isinstance(error, NoRowsError) or len({source.path for source in sources}) == 1:
        raise error
    glances = [_glance(source, options) for source in track(sources, "Comparing files")]
    if only_parts and len({glance.kind for glance in glances}) == 1:
        raise error
    shown = {source.shown for source in sources}

    def matched(pattern: str) -> set[Path]:
        """Return the files that a call with this pattern would read."""
        found = named_by(pattern)
        others = found - shown if options.skip_damaged else ()
        return found - {one for one in others if files.is_empty(files.File(one, ""), options)}

    answers = patterns.suggestions(glances, matched)
    ask(question.doubt, *question.answers, *answers)


def _glance(source: Source, options: Options) -> patterns.Glance:
    if source.format:
        return patterns.Glance(source.shown, source.format)
    try:
        first = files.first_row(source.file, options)
    except ValueError:
        return patterns.Glance(source.shown, None)
    return patterns.Glance(source.shown, tuple(first), first)


def _whole_logs(sources: Sequence[Source], options: Options) -> xr.Dataset:
    """Read and join the logs that tools wrote, or that `save` did."""
    tool = next(source for source in sources if source.format)
    if plain := next((source for source in sources if not source.format), None):
        mixed = (
            f"{tool.shown} is in the format {tool.format!r}, but {plain.shown} is a plain table."
        )
        _offer_patterns(ValueError(f"{mixed} Choose one kind."), sources, options)
    if surplus := options.only_for_tables():
        ask(
            f"{tool.shown} is in the format {tool.format!r}, which takes no {surplus[0]}=.",
            answer("it is in that format", **dict.fromkeys(surplus)),
            answer("it is a plain table", format="csv"),
        )
    logs = [_whole_log(source, options) for source in track(sources, "Reading files")]
    try:
        _require_same_settings(logs, sources)
        log = gathering.joined(logs, sources) if logs[1:] or sources[0].fields else logs[0]
    except UnexplainedPathsError as error:
        _offer_patterns(error, sources, options)
    log = part_of(log, options.variables, options.select)
    if any(source.path != source.shown for source in sources):  # its unpacked files will be gone
        if (in_memory := loaded(log.load())) is None:
            raise MemoryError(f"{tool.shown} does not fit in memory. Unpack it, and read that.")
        return in_memory
    if options.chunks is not None or not (options.select or options.variables):
        return log
    part = loaded(log, free_memory() // 4)
    return log if part is None else part


def _require_same_settings(logs: Sequence[xr.Dataset], sources: Sequence[Source]) -> None:
    """Stop before logs with different settings become runs, unless a pattern says that they are."""
    if "run" in map(role_of, sources[0].fields) or all("algorithm" in log.coords for log in logs):
        return
    first: dict[str, dict[str, str]] = {}
    for source, own in zip(sources, settings.beside([s.path for s in sources]), strict=True):
        titles = settings.logbook_titles(source.path) if source.format == "deap" else []
        # Above later logbooks, the results of the one before may stand instead.
        if len({repr(one) for one in titles}) > 1 and all(map(_is_name, titles)):
            raise ValueError(
                f"The logbooks of {source.shown} have different titles. Give each kind its file."
            )
        own = own | (titles[0] if titles else {})
        other = first.setdefault(repr(source.fields), own)
        if names := sorted({name for name, _ in own.items() ^ other.items()}):
            raise UnexplainedPathsError(
                f"The titles or settings of {source.shown} differ from the others' in "
                f"{listing(names)}. Read each kind apart and join them with evostats.combine, "
                "or give a pattern."
            )


def _is_name(title: Mapping[str, str]) -> bool:
    return 0 < len(" ".join(title.values()).split()) <= 2


def _whole_log(source: Source, options: Options) -> xr.Dataset:
    # Of a log that stays on disk, only the part that is asked for will be loaded.
    on_disk = bool(options.select or options.variables) or options.chunks is not None
    if source.format == "store":
        log = read_store(
            source.path,
            on_disk=options.chunks is not None,
            for_part=on_disk,
            skip_damaged=options.skip_damaged,
        )
    elif source.format in FORMATS:
        log = FORMATS[source.format].read(source.path, sense=options.sense)
    else:
        log = storage.open_stored(source.path, options.chunks, on_disk=on_disk)
    return _with_stated_sense(log, options.sense, source.shown)


def _with_stated_sense(log: xr.Dataset, sense: Sense | None, path: Path) -> xr.Dataset:
    """Add the senses that the caller stated and the file did not."""
    if sense is None:
        return log
    before, after = _senses(log), _senses(with_sense(log, sense))
    for name, own in before.items():
        if after.get(name, own) != own:
            raise ValueError(
                f"{path} states that the sense of {name} is {own!r}, not {after[name]!r}. Leave "
                "out sense= or, if the file is wrong, call with_sense on the log."
            )
    if after == before:
        return log
    if isinstance(sense, Mapping):
        sense = {name: value for name, value in sense.items() if name not in before}
    return finish(log, sense)


def _senses(log: xr.Dataset) -> dict[str, Any]:
    senses: dict[str, Any] = {str(name): sense_of(values) for name, values in log.data_vars.items()}
    if "objective_sense" in log.coords:
        senses["each objective"] = log["objective_sense"].values.tolist()
    return {name: sense for name, sense in senses.items() if sense is not None}
