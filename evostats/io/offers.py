"""Adding to an error about several files the patterns that would settle it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from evostats.io import (
    patterns,
)
from evostats.io.sources import Source, named_by
from evostats.io.tables import parsing
from evostats.io.tables.cut_off import NoRowsError
from evostats.io.tables.options import Options
from evostats.io.tables.questions import OpenQuestionError, Question, ask
from evostats.tracking import track


def offer_patterns(
    error: ValueError, sources: Sequence[Source], options: Options, only_parts: bool = False
) -> NoReturn:
    """Add to an error about several files the patterns that would label them, or a part of them."""
    question = error.question if isinstance(error, OpenQuestionError) else Question(str(error))
    is_cut = any("skip_damaged" in one.arguments for one in question.answers)
    if is_cut or isinstance(error, NoRowsError) or len({source.path for source in sources}) == 1:
        raise error
    glances = [glance(source, options) for source in track(sources, "Comparing files")]
    if only_parts and len({glance.kind for glance in glances}) == 1:
        raise error
    shown = {source.shown for source in sources}

    def matched(pattern: str) -> set[Path]:
        """Return the files that a call with this pattern would read."""
        found = named_by(pattern)
        others = found - shown if options.skip_damaged else ()
        return found - {one for one in others if parsing.is_empty(parsing.File(one, ""), options)}

    answers = patterns.suggestions(glances, matched)
    ask(question.doubt, *question.answers, *answers)


def glance(source: Source, options: Options) -> patterns.Glance:
    """Look at a file's format or its first row, which alike files share."""
    if source.format:
        return patterns.Glance(source.shown, source.format)
    try:
        first = parsing.first_row(source.file, options)
    except ValueError:
        return patterns.Glance(source.shown, None)
    return patterns.Glance(source.shown, tuple(first), first)
