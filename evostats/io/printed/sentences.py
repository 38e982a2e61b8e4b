"""Knowing a printed log by its lines, which name their numbers."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from evostats.io.printed.prose import NUMBER, WRITTEN_NUMBER, NoSuchLineError, printed_lines
from evostats.io.tables import vocabulary as known
from evostats.io.tables.options import Options
from evostats.io.tables.vocabulary import LABELS, STATISTICS, role_of, words
from evostats.log.names import listing

VALUES = re.compile(rf"\[[-+\d][-+\d\s.,e]*\]|(?<![\w.])(?<!\w-){NUMBER}")
STAMP = re.compile(r"\d{4}-\d\d-\d\d|\d+:\d\d[\d:.,]*|[\d.]+ ?m?s\b")
MARK = re.compile(r"\{(\w+)(?::[^{}]+)?\}")
# A number, a list, a time of day or a marked label, with the words before it.
_FIELD = re.compile(
    r"((?:[^\W\d][\w.]*(?:\(x\))?[ ]?){0,3})([\s:=#]*)"
    rf"(?<![\w.])(\d+:\d\d[\d:.]*|{NUMBER}|\[[-+\d][^\[\]]*\]|{MARK.pattern})"
)
_LINES_LOOKED_AT = 2000
_LONGEST_LINE = 400


def refuse_printed_log(path: Path, options: Options) -> None:
    """Stop at a file whose first lines name their values, unless its format was stated."""
    lines = itertools.islice(printed_lines(path, options.encoding), _LINES_LOOKED_AT)
    examples = examples_of([] if options.format else list(lines))
    if any(line.startswith("Iterat #Fevals") for line in examples):
        raise ValueError(
            f"{path} is what pycma prints, which lacks most iterations and the best so far. Read "
            "the folder outcmaes that it wrote, or record the runs with evostats.Recorder."
        )
    if any(map(holds_result, map(pattern_of, examples))):
        raise NoSuchLineError(f"{path} is a printed log, and no table.", path)


def refuse_titles(path: Path, lines: Iterable[str], roles: Iterable[str]) -> None:
    """Stop where the lines around a table's rows name several algorithms, or several problems."""
    titles = list(dict.fromkeys(line.strip() for line in lines))
    for role in roles:
        named = {names: title for title in titles if (names := known.labels_in(title, role))}
        if len(named) > 1:
            raise ValueError(
                f"{path} has rows under {listing(named.values(), 2)}, which name different "
                f"{role}s. Put the {role} in a column, or give each its own file."
            )


def examples_of(lines: Sequence[str]) -> dict[str, int]:
    """Return one of each set of lines that differ only in their numbers, with their count."""
    alike = defaultdict(list)
    for line in lines:
        alike[shape_of(line[:_LONGEST_LINE])].append(line[:_LONGEST_LINE])
    return {own[0]: len(own) for own in alike.values()}


def shape_of(line: str) -> str:
    """Return a line with 0 for each number, list and time."""
    return " ".join(VALUES.sub("0", STAMP.sub("0", line)).split())


def names_in(pattern: str) -> set[str]:
    """Return the names of a pattern's placeholders."""
    return set(MARK.findall(pattern))


def holds_result(pattern: str) -> bool:
    """Tell whether a pattern takes a fitness, or anything beside a generation."""
    names = names_in(pattern)
    return bool(names & {"fitness", *STATISTICS}) or ("generation" in names and len(names) > 1)


def pattern_of(line: str) -> str:
    """Put placeholders for a line's named numbers, or return "" where it has none."""
    parts, names, position, signs = list[str](), list[str](), 0, 0
    for field in _FIELD.finditer(line):
        if label := field[4]:
            # Without the bracket before it, a label would take that too.
            start = position if parts else line.rfind(" ", 0, field.start() + 1) + 1
            before = line[min(start, field.start()) : field.start(3)]
            parts += [before, "*" if label in names else field[3]]
            names, position = [*names, label], field.end()
            continue
        name = _name(field, names, follows_field=field.start() == position)
        if name is None and not parts:
            continue
        start = position if parts else field.start()
        percent = "%" if name and line.startswith("%", field.end()) else ""
        parts += [line[start : field.start(3)], f"{{{name}}}{percent}" if name else "*"]
        names += [name] if name else []
        signs += bool(name and set(field[2]) & {":", "="})
        position = field.end() + len(percent)
    if names and names == MARK.findall(line) and "*" not in parts:
        # A heading is told from other lines by all of its text.
        parts = [line] if not set(MARK.sub("", line)) & {"{", "}"} else []
        return " ".join("".join(parts).split())
    while parts and parts[-1] == "*":
        del parts[-2:]
    if not (signs or len(names) > 1 or (names and not words(line[position:]))):
        return ""
    closing = re.match(r"[\])]?", line[position:] if names[-1] in MARK.findall(line) else "")
    parts.append(closing[0] if closing else "")
    return "" if set("".join(parts[::2])) & {"{", "}"} else " ".join("".join(parts).split())


def _name(field: re.Match[str], taken: list[str], follows_field: bool) -> str | None:
    """Name a number after the words before it: by the log's name where they have one."""
    if ":" in field[3]:
        return None
    if not field[1]:  # as in "Run 3: 2.5"
        counters = [name for name in taken if role_of(name) and name not in LABELS]
        # In "Generation: 3 25" or "Gen 3 2.5", only a space parts them.
        is_bare = counters == ["generation"] and re.search(r"[:=.]", field.string[: field.end()])
        is_counted = counters in (["run"], ["generation"]) and follows_field
        return "fitness" if is_counted and (field[2].strip() or is_bare) else None
    spelled = words(field[1]).split("_")
    endings = ["_".join(spelled[k:]) for k in range(len(spelled))]
    roles = [role for role in map(role_of, endings) if role and role != "genome"]
    is_vague = known.letters(endings[-1]) in known.VAGUE_FITNESS or "f_x" in endings
    if known.is_setting(endings[-1]) and not set(taken) & {"run", "generation"}:
        # In "CR = 0.9, F = 0.5", F is one more setting.
        others = (name for name in re.findall(r"(\w+) *[:=]", field.string) if name != field[1])
        is_vague &= not any(known.is_setting(name) and words(name) != "f" for name in others)
    has_best = "best" in words(field.string[field.end() :]).split("_")
    if not roles and not has_best and (is_vague or known.suggests_fitness(endings[0])):
        roles = ["fitness"]
    if has_best and "current" in spelled and roles == ["fitness"]:
        roles = []
    if roles == ["experiment"]:
        roles = ["run"]
    written = WRITTEN_NUMBER.match(field.string, field.start(3))
    if not roles and written and written[0].removesuffix("%") != field[3]:  # as in "solved 3/10"
        return None
    return next((n for n in (*roles[:1], endings[0]) if n.isidentifier() and n not in taken), None)
