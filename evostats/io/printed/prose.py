"""Reading the lines that the patterns of ``line=`` describe."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from evostats.io.tables.binary import encoding_of, refuse_undecodable
from evostats.io.tables.delimited import Cells, open_text
from evostats.io.tables.keys import INVISIBLE
from evostats.io.tables.options import Options
from evostats.io.tables.vocabulary import LABELS, role_of
from evostats.log.names import AXES

_PART = re.compile(r"\{(\w+)(?::([^{}]+))?\}|\s+|.", re.S)
_SIGN = r"[-+\N{MINUS SIGN}\N{EN DASH}]"
NUMBER = rf"{_SIGN}?(?:\d+(?:[.,]\d+)*|\.\d+)(?:\.?[eEdD]{_SIGN}?\d+)?"
# All that a person would read as one number, whether or not it can be parsed.
WRITTEN_NUMBER = re.compile(
    rf"""{_SIGN}? (?: \d{{1,3}} (?:[^\S\t]\d{{3}})+ (?!\d) | \.?\d )
    (?: \d | [.,'_/:\u2019]\d                          # groups of digits, fractions and times
      | \.?[eEdDqQ]?{_SIGN}\d | \.?[eEdDqQ]\d          # exponents
      | (?: \s?[x*\xd7\xb7\u22c5]\s?10 | \^ | \*\* )\S*  # powers
      | [\xb2\xb3\xb9\u2070-\u207b] | \s?% | [kKM]\b
    )*""",
    re.VERBOSE,
)
_NUMBER_BEFORE = re.compile(rf"(?<=[\d.])|(?<={_SIGN})")
_VALUE = rf"{NUMBER}(?![\d_])|[\w.]*\([^()]*\)|\[[^\[\]]*\]|[^\s,;|]+"
_LABEL = r"[^\s,;|]+"


class NoSuchLineError(ValueError):
    """A printed log has no pattern for its rows, or none that a line matches."""

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path


@functools.lru_cache
def regex_of(pattern: str) -> re.Pattern[str]:
    """Translate a pattern for lines."""

    def translate(part: re.Match[str]) -> str:
        text, name, narrowed = part[0], part[1], part[2]
        if name:
            usual = _LABEL if role_of(name) in LABELS else _VALUE
            return rf"\s*(?P<{name}>{narrowed or usual})"
        return r"\s*" if text.isspace() else ".*?" if text == "*" else re.escape(text)

    try:
        regex = re.compile(r"(?<![\w.])" + _PART.sub(translate, pattern.strip()))
    except re.error as error:
        raise ValueError(f"line={pattern!r} is not valid: {error.msg}.") from error
    if not regex.groupindex:
        raise ValueError(f"line={pattern!r} needs a placeholder, such as {{fitness}}.")
    return regex


@functools.lru_cache
def _surroundings(pattern: str) -> list[tuple[str, bool, str]]:
    """List the placeholders for values: the name, whether text precedes it, and what follows."""
    return [
        (
            part[1],
            pattern[: part.start()].rstrip()[-1:] not in ("", "*", "}"),
            pattern[part.end() :],
        )
        for part in _PART.finditer(pattern)
        if part[1] and role_of(part[1]) not in LABELS
    ]


def _require_whole_numbers(match: re.Match[str], pattern: str, where: str) -> None:
    """Refuse a placeholder that took part of a number, unless the pattern spells out the rest."""
    text = match.string
    for name, follows_text, after in _surroundings(pattern):
        start, end = match.span(name)
        if not (written := WRITTEN_NUMBER.match(text, start)):
            continue
        rest = text[end : written.end()]
        if rest:
            is_total = rest[0] in "/:" and role_of(name) in (*AXES, "evaluations")  # Gen 3/100
            is_percent = rest.strip() == "%" and after.lstrip().startswith("%")
            following = after[1:] if rest[0] in ".," else after[1:].lstrip()
            if is_total or is_percent or (after[:1] == rest[0] and following.startswith("{")):
                rest = ""
        if rest or (not follows_text and _NUMBER_BEFORE.match(text, start)):
            raise ValueError(
                f"{where}: {{{name}}} would take only {match[name]!r} of a longer number in "
                f"{text.strip()[:80]!r}. Write it as a plain number such as 2.5e-2. If it is a "
                "percentage or two numbers, put the % or a second placeholder in the pattern."
            )


def printed_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a file's lines without a terminal's colours."""
    try:
        with open_text(path, encoding_of(path, encoding)) as file:
            yield from (INVISIBLE.sub("", line) for line in file)
    except UnicodeError:
        refuse_undecodable(path, encoding)


def rows_of(
    lines: Iterable[str], patterns: Sequence[str], name: object
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Yield the number and the values of each line that has the last pattern.

    The other patterns label the rows below them.
    """
    regexes = list(map(regex_of, patterns))
    current = dict.fromkeys(field for regex in regexes for field in regex.groupindex)
    for number, text in enumerate(lines, 1):
        for pattern, regex in zip(patterns, regexes, strict=True):
            if match := regex.search(text):
                _require_whole_numbers(match, pattern, f"{name}, line {number}")
                current = current | match.groupdict()
        if match:
            yield number, current


def line_cells(path: Path, options: Options) -> Cells:
    """Make a table of the lines that ``line=`` describes."""
    rows = dict(rows_of(printed_lines(path, options.encoding), options.line, path))
    if not rows:
        raise NoSuchLineError(f"No line of {path} is like {options.line[-1]!r}.", path)
    schema = pa.schema((name, pa.string()) for name in rows[min(rows)])
    return Cells(pa.Table.from_pylist(list(rows.values()), schema), list(rows))
