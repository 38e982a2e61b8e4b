"""What comments, title rows and files of settings say about the rows that they stand by."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from evostats.io.tables.containers import names_results
from evostats.io.tables.lines import Row, filled, is_comment, is_value
from evostats.io.tables.vocabulary import STATISTICS, is_setting, is_time, role_of, words

# Each name with its value. Text that names nothing is called note, note_2, ... from the rows up.
Fields: TypeAlias = dict[str, str]

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(19|20)\d\d([-/.]?)[01]\d\2[0-3]\d([T_-]\d\d[-:]?\d\d[-\d:.+]*Z?)?"
    r"|\b\d\d?[-/.]\d\d?[-/.](19|20)\d\d"
    r"|\b\d+:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m\b)?(( [a-z]{3,4})? (19|20)\d\d\b)?"
    r"|\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b"
    rf"|\b(\d\d?[ -]{_MONTH}|{_MONTH} +\d\d?\b)(,?[ -](19|20)\d\d)?",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"([^\W\d_]+)[ _#-]*\d+(\.\d+)?( ?(/|of) ?\d+)?")
_DURATION = re.compile(r"(?<![\w.])[\d.]+ ?(m?s|sec(ond)?s?|min(ute)?s?|h|hours?)\b")
_PAIR = re.compile(r"([^\W\d][\w.()-]*)\s*[:=]\s*(\[[^\]]*\]|[^\s,;|]*)")
_ONE_PAIR = re.compile(r"([^\W\d][\w .()-]*?)\s*[:=]\s*([^:=]+)")
_OF_ONE_RUN = re.compile(
    r"(.+_)?(seeds?|random_state|rng|date|datetime|created|started|finished|ended)(_(at|on))?"
    r"|start|end|host(name)?|pid|(.+_)?(job|run)_id"
)
# Any other file may be the problem's.
_PLACE = re.compile(
    r"path|out(put)?|(.+_)?((log|out|save|work)?dir|directory|folder)"
    r"|(.+_)?(out|output|log|save|results?|checkpoint|csv|model)_?(path|file(_?name)?)"
)
# With one of these words, a time or a path is part of the experiment.
_OF_THE_DESIGN = {"max", "limit", "budget", "step", "instance", "input", "data", "config"}


def text_of(row: Row, delimiter: str) -> str:
    """Write a row that holds no data as a line. Its cells may be names and values in turn."""
    cells = filled(row)
    if cells and delimiter != " " and not is_comment(cells[0]) and len(cells) % 2 == 0:
        pairs = list(zip(cells[::2], cells[1::2], strict=True))
        if not any(is_value(name) or _PAIR.match(name.rstrip(":= ")) for name, _ in pairs):
            return ", ".join(f"{name.rstrip(':= ')}={value}" for name, value in pairs)
    return (" " if delimiter == " " else ", ").join(cells)


def pairs_in(table: Iterable[Sequence[str]]) -> list[tuple[str, str]]:
    """List the names and values of a table of settings, which runs across or down."""
    rows = [cells for row in table if (cells := [cell.strip() for cell in row if cell.strip()])]
    has_header = len(rows) == 2 and not any(is_value(c) or words(c) == "value" for c in rows[0])
    if has_header and not (role_of(rows[1][0]) or is_setting(rows[1][0])):
        return list(zip(*rows, strict=False))
    return [(row[0], " ".join(row[1:])) if row[1:] else ("note", row[0]) for row in rows]


def is_incidental(name: str, value: str) -> bool:
    """Tell whether a field differs between any two runs: a seed, a time, a path or a result."""
    spelled, last = words(name), name.rpartition(".")[2]
    parts = spelled.split("_")
    is_result = names_results(name) or words(last).startswith(("best_", "final_"))
    if is_result and value.startswith("[") and not is_setting(last):
        return True
    if _OF_THE_DESIGN & {*parts} or "problem" in map(role_of, parts):
        return role_of(parts[-1]) == "run"
    if role_of(last) in ("fitness", "genome", *STATISTICS):
        return not value[:1].isalpha() or is_value(value)
    if _names_run(name) and is_value(value.partition("/")[0]):
        return True
    is_duration = is_time(name) and not value[:1].isalpha()
    return is_duration or bool(_OF_ONE_RUN.fullmatch(spelled) or _PLACE.fullmatch(spelled))


def _names_run(name: str) -> bool:
    last = words(name.rpartition(".")[2]).removesuffix("_name")
    return "run" in (role_of(last), role_of(last.rpartition("_")[2]))


def without_stamps(text: str) -> str:
    """Remove dates, and numbers such as ``seed 3`` or ``run_3``."""

    def kept(match: re.Match[str]) -> str:
        return "" if role_of(match[1]) == "run" or is_time(match[1]) else match[0]

    return " ".join(_COUNTED.sub(kept, _DATE.sub("", text)).split()).rstrip(" #%/=*_,;:|-")


def fields_of(lines: Iterable[str]) -> Fields:
    """Read the lines of one comment or title, apart from what is incidental."""
    fields, texts = Fields(), []
    for line in lines:
        line = _DATE.sub("", line).strip().strip(" #%/=*-")
        whole = _ONE_PAIR.fullmatch(line)
        if whole and not is_incidental(whole[1], whole[2]) and not _names_run(whole[1]):
            pairs, rest = [(whole[1], whole[2])], ""
        else:
            pairs, rest = _PAIR.findall(line), _PAIR.sub("", line)
        fields = merged(fields, pairs)
        if _OF_THE_DESIGN.isdisjoint(words(rest).split("_")):
            rest = _DURATION.sub("", rest)
        if words(rest := without_stamps(rest)):
            texts.append(rest.lstrip(" ,;:|-"))
    names = itertools.chain(["note"], (f"note_{k}" for k in itertools.count(2)))
    return dict(zip(names, reversed(texts), strict=False)) | fields


def merged(fields: Mapping[str, str], pairs: Iterable[tuple[str, str]]) -> Fields:
    """Add the pairs that are not incidental. A name that comes again keeps all of its values."""
    fields = dict(fields)
    for name, value in pairs:
        if is_incidental(name, value):
            continue
        # A run's name, such as DE_3, may hold more than its number.
        value = without_stamps(re.sub(r"\d", "", value) if _names_run(name) else value)
        if value:
            is_new = fields.get(name, value) == value
            fields[name] = value if is_new else f"{fields[name]} {value}"
    return fields


def blocks_of(notes: Sequence[tuple[int, str]], count: int) -> dict[int, Fields]:
    """Return the fields that hold from some rows on, given each note with the row below it."""
    by_row: dict[int, list[str]] = {0: []}
    for row, text in notes:
        by_row.setdefault(row, []).append(text)
    # A comment below the last row speaks of the whole file.
    below = fields_of(by_row.pop(count, []))
    current = {name.replace("note", "footer", 1): value for name, value in below.items()}
    blocks = {}
    for row in sorted(by_row):
        blocks[row] = current = current | fields_of(by_row[row])
    return blocks
