"""Logs that a program printed as sentences, such as ``Generation 3: best = 2.5``."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from evostats.io.tables.delimited import Cells, open_text
from evostats.io.tables.header import is_value
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.vocabulary import (
    LABELS,
    STATISTICS,
    VAGUE_FITNESS,
    is_algorithm,
    is_problem,
    is_setting,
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
_STATED_LABEL = re.compile(r"(\w+)(\s*[:=]\s*)([^\W\d][^\s,;|\]]*)((?: [^\W\d][\w()-]*)+\s*$)?")
_BARE_WORD = re.compile(r"(?<![\w{-])[^\W\d][\w-]*+(?!\s*[:=]\s*[-+.\d])")
# What narrows a placeholder to the rest of its line.
_WORDS = r":.*\S"
_MARK = re.compile(rf"\{{(algorithm|problem)(?:{re.escape(_WORDS)})?\}}")
# A number, a list, a time of day or a marked label, with the words before it.
_FIELD = re.compile(
    r"((?:[^\W\d][\w.]*(?:\(x\))?[ ]?){0,3})([\s:=#]*)"
    rf"(?<![\w.])(\d+:\d\d[\d:.]*|{_NUMBER}|\[[-+\d][^\[\]]*\]|{_MARK.pattern})"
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
            f"No line of {path} is like {options.line[-1]!r}.",
            *(_answers(_beginning(path, options)) or ()),
        )
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return Cells(pa.table(columns, names=list(current)), lines)


def ask_if_prose(path: Path, options: Options) -> None:
    """Offer patterns for a file whose lines name their values."""
    answers = _answers(_beginning(path, options))
    if answers:
        ask(f"{path} is a printed log, and no table. Which lines hold the results?", *answers)
    if answers is not None:
        ask(
            f"{path} is a printed log with algorithms or problems named between its results. Give "
            "line= a list of patterns, with that of the heading first."
        )


def _beginning(path: Path, options: Options) -> list[str]:
    with open_text(path, options.encoding) as file:
        return [
            _COLOUR.sub("", line[:_LONGEST_LINE])
            for line in itertools.islice(file, _LINES_LOOKED_AT)
        ]


def _answers(lines: Sequence[str]) -> list[Answer] | None:
    """Offer the commonest patterns that hold a result, each under the lines that label it.

    Returns None where no line holds a result.
    """
    marked = _with_labels_marked(lines)
    common = [p for p, _ in Counter(filter(None, map(_pattern, marked))).most_common(20)]
    regexes = {pattern: _regex(pattern) for pattern in common}
    names = {pattern: set(regex.groupindex) for pattern, regex in regexes.items()}
    found = {p: [k for k, line in enumerate(lines) if regexes[p].search(line)] for p in common}
    results = [pattern for pattern in common if names[pattern] & {"fitness", *STATISTICS}]
    results += [
        p for p in common if p not in results and len(names[p]) > 1 and "generation" in names[p]
    ]
    variety = {p: _variety(regexes[p], [lines[k] for k in found[p]]) for p in common}
    headings = [pattern for pattern in common if pattern not in results and variety[pattern]]
    # Of two headings for one label, take the one that tells more apart, or takes all its words.
    headings.sort(key=lambda pattern: (-variety[pattern], _WORDS not in pattern))
    answers = []
    for pattern in results[:3]:
        rows, above, known = found[pattern], list[str](), set(names[pattern])
        if not rows or any({*rows} < {*found[p]} and known < names[p] for p in results):
            continue
        for other in headings:
            if names[other] & {*LABELS}:
                is_heading = found[other][0] < rows[0] and {*rows}.isdisjoint(found[other])
            else:
                is_heading = bool(names[other] & {"run", "generation"}) and len(found[other]) > 1
            if is_heading and not names[other] & known:
                above.append(other)
                known |= names[other]
        above.sort(key=found.__getitem__)
        # Labels between the rows part them into groups, which no call may pool.
        between = {name for line in marked[rows[0] : rows[-1]] for name in _MARK.findall(line)}
        meaning = f"they are the {len(rows)} lines like {pattern!r}"
        alike = (p for p in results if names[p] == names[pattern] and not {*found[p]} <= {*rows})
        if left_out := next(alike, None):
            meaning += f", without those like {left_out!r}"
        if between <= known:
            answers.append(answer(meaning, line=(*above, pattern)))
        texts = [lines[k] for other in above for k in found[other]]
        if above and not between and len(set(texts)) == len(texts) and not known & {*LABELS}:
            answers.append(answer(f"{meaning} alone", line=(pattern,)))
    return answers if results else None


def _variety(regex: re.Pattern[str], lines: list[str]) -> int:
    """Count the distinct labels that a heading takes, or return 0 if it takes a ruled line."""
    labels = {match.groups() for match in map(regex.search, lines) if match}
    return len(labels) if all(map(words, itertools.chain.from_iterable(labels))) else 0


def _with_labels_marked(lines: Sequence[str]) -> list[str]:
    """Put placeholders for labels: those after ``algorithm=``, and well-known names that vary."""

    def stated(match: re.Match[str]) -> str:
        role = role_of(match[1])
        before = match.string[: match.start()].removesuffix(" ").rpartition(" ")[2]
        is_operator = before.isalpha() and is_setting(before)  # as in "Selection method: rank"
        if role not in ("algorithm", "problem") or is_value(match[3]) or is_operator:
            return match[0]
        return f"{match[1]}{match[2]}{{{role}{_WORDS if match[4] else ''}}}"

    marked = [_STATED_LABEL.sub(stated, line) for line in lines]
    for role, is_known in (("algorithm", is_algorithm), ("problem", is_problem)):
        free = [line for line in marked if role not in _MARK.findall(line)]
        names = {word for line in free for word in _BARE_WORD.findall(line) if is_known(word)}
        # In small letters, "de" and "step" are ordinary words.
        names -= {"de", "es", "sa", "step", "Step"}
        # In a longer file, a second name may still follow.
        if len(set(map(words, names))) > (0 if len(lines) == _LINES_LOOKED_AT else 1):
            regex = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])")
            marked = [
                line if role in _MARK.findall(line) else regex.sub(f"{{{role}}}", line, count=1)
                for line in marked
            ]
    return marked


def _pattern(line: str) -> str | None:
    """Put placeholders for a line's named numbers, or return None where it has none."""
    parts, names, position, signs = list[str](), list[str](), 0, 0
    for field in _FIELD.finditer(line):
        if label := field[4]:
            # Without the bracket before it, a label would take that too.
            start = position if parts else line.rfind(" ", 0, field.start() + 1) + 1
            parts += [
                line[min(start, field.start()) : field.start(3)],
                "*" if label in names else field[3],
            ]
            names, position = [*names, label], field.end()
            continue
        name = _name(field[1], names) if ":" not in field[3] else None
        counters = [one for one in names if one not in LABELS]
        is_counted = counters in (["run"], ["generation"]) and field.start() == position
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
    if names and set(names) <= {*LABELS} and "*" not in parts:
        # A heading is told from other lines by all of its text.
        literal = _MARK.sub("", line)
        is_usable = literal.strip("* \t\r\n") and not set(literal) & {"{", "}"}
        return " ".join(line.split()) if is_usable else None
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
    is_vague = letters(endings[-1]) in VAGUE_FITNESS or "f_x" in endings
    if not roles and (is_vague or suggests_fitness(endings[0])):
        roles = ["fitness"]
    if roles == ["experiment"]:
        roles = ["run"]
    return next((n for n in (*roles[:1], endings[0]) if n.isidentifier() and n not in taken), None)
