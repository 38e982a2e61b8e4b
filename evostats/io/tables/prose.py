"""Logs that a program printed as sentences, such as ``Generation 3: best = 2.5``."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from evostats.io.tables.delimited import Cells, open_text
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.vocabulary import (
    LABELS,
    STATISTICS,
    VAGUE_FITNESS,
    letters,
    role_of,
    suggests_fitness,
    words,
)
from evostats.log.names import AXES

_PART = re.compile(r"\{(\w+)(?::([^{}]+))?\}|\s+|.", re.S)
_SIGN = r"[-+\N{MINUS SIGN}\N{EN DASH}]"
_NUMBER = rf"{_SIGN}?(?:\d+(?:[.,]\d+)*|\.\d+)(?:\.?[eEdD]{_SIGN}?\d+)?"
# All that a person would read as one number, whether or not it can be parsed.
_WRITTEN_NUMBER = re.compile(
    rf"""{_SIGN}? (?: \d{{1,3}} (?:[^\S\t]\d{{3}})+ (?!\d) | \.?\d )
    (?: \d | [.,'_/:\u2019]\d                          # groups of digits, fractions and times
      | \.?[eEdDqQ]?{_SIGN}\d | \.?[eEdDqQ]\d          # exponents
      | (?: \s?[x*\xd7\xb7\u22c5]\s?10 | \^ | \*\* )\S*  # powers
      | [\xb2\xb3\xb9\u2070-\u207b] | \s?% | [kKM]\b
    )*""",
    re.VERBOSE,
)
_NUMBER_BEFORE = re.compile(rf"(?<=[\d.])|(?<={_SIGN})")
_VALUE = rf"{_NUMBER}(?![\d_])|[\w.]*\([^()]*\)|\[[^\[\]]*\]|[^\s,;|]+"
_LABEL = r"[^\s,;|]+"
# A number, a list or a time of day, with the words before it.
_FIELD = re.compile(
    r"((?:[^\W\d][\w.]*[ ]?){0,3})([\s:=#]*)"
    rf"(?<![\w.])(\d+:\d\d[\d:.]*|{_NUMBER}|\[[-+\d][^\[\]]*\])"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LINES_LOOKED_AT = 2000
_LONGEST_LINE = 400


def _regex(pattern: str) -> re.Pattern[str]:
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
        if not (written := _WRITTEN_NUMBER.match(text, start)):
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


def line_cells(path: Path, options: Options) -> Cells:
    """Make a row of each line that has the last pattern. The others label the rows below them."""
    regexes = [_regex(pattern) for pattern in options.line]
    current = dict.fromkeys(name for regex in regexes for name in regex.groupindex)
    rows, lines = [], []
    with open_text(path, options.encoding) as file:
        for number, text in enumerate(file, 1):
            for pattern, regex in zip(options.line, regexes, strict=True):
                if match := regex.search(_COLOUR.sub("", text)):
                    _require_whole_numbers(match, pattern, f"{path}, line {number}")
                    current |= match.groupdict()
            if match:
                rows.append(list(current.values()))
                lines.append(number)
    if not rows:
        ask(
            f"No line of {path} is like {options.line[-1]!r}.", *_answers(_beginning(path, options))
        )
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return Cells(pa.table(columns, names=list(current)), lines)


def ask_if_prose(path: Path, options: Options) -> None:
    """Offer patterns for a file whose lines name their values."""
    if answers := _answers(_beginning(path, options)):
        ask(f"{path} is a printed log, and no table. Which lines hold the results?", *answers)


def _beginning(path: Path, options: Options) -> list[str]:
    with open_text(path, options.encoding) as file:
        return [
            _COLOUR.sub("", line[:_LONGEST_LINE])
            for line in itertools.islice(file, _LINES_LOOKED_AT)
        ]


def _answers(lines: Sequence[str]) -> list[Answer]:
    """Offer the commonest patterns that hold a result, each under the lines that label it."""
    counts = Counter(filter(None, map(_pattern, lines)))
    names = {pattern: set(_regex(pattern).groupindex) for pattern, _ in counts.most_common(20)}
    results = [pattern for pattern in names if names[pattern] & {"fitness", *STATISTICS}]
    results += [
        p for p in names if p not in results and len(names[p]) > 1 and "generation" in names[p]
    ]
    answers = []
    for pattern in results[:3]:
        above: list[str] = []
        for other in names:
            known = names[pattern].union(*(names[one] for one in above))
            labels = names[other] & {*LABELS, "run", "generation"}
            if labels and other not in results and not names[other] & known and counts[other] > 1:
                above.append(other)
        meaning = f"they are the {counts[pattern]} lines like {pattern!r}"
        answers.append(answer(meaning, line=(*above, pattern)))
        if above:
            answers.append(answer(f"{meaning} alone", line=(pattern,)))
    return answers


def _pattern(line: str) -> str | None:
    """Put placeholders for a line's named numbers, or return None where it has none."""
    parts, names, position, signs = list[str](), list[str](), 0, 0
    for field in _FIELD.finditer(line):
        name = _name(field[1], names) if ":" not in field[3] else None
        is_counted = names in (["run"], ["generation"]) and field.start() == position
        if (
            name is None
            and is_counted
            and not field[1]
            and field[2].strip()
            and ":" not in field[3]
        ):
            name = "fitness"  # as in "Run 3: 2.5"
        if name is None and not parts:
            continue
        start = position if parts else field.start()
        parts += [line[start : field.start(3)], "*" if name is None else f"{{{name}}}"]
        names += [name] if name else []
        signs += bool(name and set(field[2]) & {":", "="})
        position = field.end()
    while parts and parts[-1] == "*":
        del parts[-2:]
    if not (signs or len(names) > 1 or (names and not words(line[position:]))):
        return None
    literal = "".join(parts[::2])
    return None if set(literal) & {"{", "}"} else " ".join("".join(parts).split())


def _name(before: str, taken: list[str]) -> str | None:
    """Name a number after the words before it: by the log's name where they have one."""
    spelled = words(before).split("_")
    endings = ["_".join(spelled[k:]) for k in range(len(spelled))]
    roles = [role for role in map(role_of, endings) if role and role != "genome"]
    if not roles and (letters(endings[-1]) in VAGUE_FITNESS or suggests_fitness(endings[0])):
        roles = ["fitness"]
    if roles == ["experiment"]:
        roles = ["run"]
    return next((n for n in (*roles[:1], endings[0]) if n.isidentifier() and n not in taken), None)
