"""From the arguments of `read` to a plan and its log."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from types import TracebackType
from typing import Self

import xarray as xr

from evostats.io import describing, gathering, patterns, settings, storage
from evostats.io.archives import Unpacker
from evostats.io.inspection import Plan
from evostats.io.offers import glance, offer_patterns
from evostats.io.paths import copies
from evostats.io.printed import line_patterns, unread_lines
from evostats.io.printed.prose import NoSuchLineError
from evostats.io.selection import part_of
from evostats.io.sources import Source, find, named_by
from evostats.io.tables import files, parsing
from evostats.io.tables.build import build
from evostats.io.tables.cut_off import NoRowsError
from evostats.io.tables.options import Options
from evostats.io.tables.plan import Layout, layout_of, prepared, with_named_roles
from evostats.io.tables.questions import OpenQuestionError, Question, answer, ask, tried
from evostats.io.tables.table import Table
from evostats.io.whole_logs import whole_logs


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
        except ValueError as error:  # a fault that no argument mends
            question = Question(self._unpacker.in_user_terms(str(error)))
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
            return plan, whole_logs(sources, options)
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
    kinds = (s.format or options.format or parsing.kind_of(s.path) or "csv" for s in sources)
    return ", ".join(dict.fromkeys(kinds))


def _ask_about_copies(sources: Sequence[Source], options: Options) -> None:
    """Ask about a file such as ``run_1 (1).csv``, unless the caller listed it."""
    strays = copies([source.shown for source in sources])
    if strays and isinstance(options.path, str | os.PathLike):
        others = [glance(source, options) for source in sources if source.shown not in strays]
        offers = patterns.suggestions(others, named_by)
        ask(f"{strays[0]} is named as a copy. Delete it, or give it a name of its own.", *offers)


def _undamaged(sources: Sequence[Source], options: Options) -> tuple[Table, list[str]]:
    """Parse the files, and list what ``skip_damaged`` left out."""
    try:
        table = _parsed(sources, options)
    except NoRowsError as error:
        empty = [source for source in sources if parsing.is_empty(source.file, options)]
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
        offer_patterns(error, sources, options, only_parts=True)
    table = prepared(table, options)
    try:
        return gathering.labelled_table(table, sources, options)
    except ValueError as error:
        offer_patterns(error, sources, options)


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
