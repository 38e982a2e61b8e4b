"""Suggesting patterns for a printed log. A pattern must leave nothing unread that parts runs."""

import bisect
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from evostats.io.printed.prose import (
    printed_lines,
    regex_of,
)
from evostats.io.printed.sentences import (
    MARK,
    VALUES,
    examples_of,
    holds_result,
    names_in,
    pattern_of,
    shape_of,
)
from evostats.io.printed.unread_lines import is_field, unread_heading
from evostats.io.tables import vocabulary as known
from evostats.io.tables.lines import is_value
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.vocabulary import LABELS, role_of, words
from evostats.log.names import listing

_FACTORS = ("algorithm", "problem")
_STATED_LABEL = re.compile(r"(\w+)(\s*[:=]\s*)([^\W\d][^\s,;|\]]*)((?: [^\W\d][\w()-]*)+\s*$)?")
_WORD = re.compile(r"(?<![\w{.+-])[^\W\d][\w+/-]*+(?!\s*=[^=])")
_MOST_PATTERNS = 30


def refuse_pooling(paths: Sequence[Path], options: Options) -> None:
    """Stop where a line that ``line=`` passes over may name the rows below it."""
    for path in paths:
        if heading := unread_heading(list(printed_lines(path, options.encoding)), options.line):
            doubt = f"line= passes over {heading!r} in {path}. If that is no heading, add rows=."
            ask_for_patterns(doubt, paths, options)


def ask_for_patterns(doubt: str, paths: Sequence[Path], options: Options) -> NoReturn:
    """Offer patterns for the commonest lines of results, or say what stands in the way."""
    files = [list(printed_lines(path, options.encoding)) for path in paths]
    lines = [line for file in files for line in file]
    examples = examples_of(lines)
    marked, labels = _with_labels_marked(list(examples))
    counts = Counter[str]()
    for line, count in zip(marked, examples.values(), strict=True):
        counts[pattern_of(line)] += count
    common = [pattern for pattern, _ in counts.most_common(_MOST_PATTERNS) if pattern]
    common = [_narrowed(pattern, examples, labels) for pattern in common]
    found = {p: {line for line in examples if regex_of(p).search(line)} for p in common}
    results = [pattern for pattern in common if holds_result(pattern) and found[pattern]]
    if not results:
        ask(f'{doubt} Describe its lines, as in line="Gen {{generation}}: best = {{fitness}}".')
    sizes = {pattern: sum(examples[line] for line in found[pattern]) for pattern in results}
    row = max(results, key=lambda p: ("fitness" in names_in(p), sizes[p], len(p)))
    if len(known.labels_in(MARK.sub("*", row), "algorithm")) > 1:
        ask(
            f"{doubt} Lines like {row!r} hold several algorithms. Read each with its own line=, "
            "and join the logs with evostats.combine."
        )
    for other in results:
        if _quantities(other) == _quantities(row) and not found[other] <= found[row]:
            ask(
                f"{doubt} Its results stand in lines like {row!r} and like {other!r}. Give line= "
                "a pattern for both, with * for a remark, or {algorithm:.+?} for several words."
            )
    others = [pattern for pattern in common if found[pattern].isdisjoint(found[row])]
    # A generation's statistics may stand on a line each, of which the last makes the row.
    block = [p for p in others if sizes.get(p) == sizes[row] and not names_in(p) & names_in(row)]
    order = {line: k for k, line in enumerate(examples)}
    block = sorted([*block, row], key=lambda pattern: min(map(order.__getitem__, found[pattern])))
    patterns = (*_headings(others, row, lines, labels), *block)
    for file in files:
        if heading := unread_heading(file, patterns):
            ask(
                f"{doubt} The patterns {list(patterns)} pass over {heading!r}. If that names an "
                "algorithm, a problem or a setting, put a pattern for it first in that list. "
                'Then pass the list as line=, with rows="run" if runs have no numbers.'
            )
    ask(f"{doubt} Which lines hold the results?", *_namings(patterns, labels))


def _quantities(pattern: str) -> set[str]:
    return {name for name in names_in(pattern) if role_of(name) and name not in LABELS}


def _free_words(line: str) -> list[re.Match[str]]:
    """List the words of a line that may be labels."""
    found = list(_WORD.finditer(line))
    # A sentence begins with a verb, and a remark may follow a line's results.
    is_sentence = len(found) > 1 and not VALUES.search(line) and not found[0][0].isupper()
    start = found[0].end() if is_sentence and found[0].start() == 0 else 0
    last = re.search(r"(?<=\d )\(|[^\d=]*$", line) if holds_result(pattern_of(line)) else None
    end = last.start() if last else len(line)
    return [
        word
        for word in found
        if (known.dimension_of([word[0]]) in _FACTORS and not role_of(word[0]))
        or (start <= word.start() <= end and not is_field(word[0]))
    ]


def _stated(match: re.Match[str]) -> str:
    """Put a placeholder for the name in ``Algorithm: DE``, which may have several words."""
    role = "problem" if words(match[1]) == "instance" else role_of(match[1])
    before = match.string[: match.start()].removesuffix(" ").rpartition(" ")[2]
    is_operator = before.isalpha() and known.is_setting(before)  # as in "Selection method: rank"
    if role not in _FACTORS or is_value(match[3]) or is_operator:
        return match[0]
    return f"{match[1]}{match[2]}{{{role}" + (r":.*\S}" if match[4] else "}")


def _with_labels_marked(lines: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """Put placeholders for the words in which otherwise equal lines differ, and list those words.

    Words that nothing explains get a name such as ``label_0``.
    """
    lines = [_STATED_LABEL.sub(_stated, line) for line in lines]
    families = defaultdict(list)
    for k, line in enumerate(lines):
        free = _free_words(line)
        families[shape_of(_replaced(line, dict.fromkeys(free, "_"))), len(free)].append((k, free))
    marks: list[dict[re.Match[str], str]] = [{} for _ in lines]
    labels: dict[str, list[str]] = {}
    for family in families.values():
        numbers, found = zip(*family, strict=True)
        for column in zip(*found, strict=True):
            texts = list(dict.fromkeys(word[0] for word in column))
            if len(texts) == 1:
                continue
            key = re.search(r"([^\W\d]\w*)\s*=\s*$", column[0].string[: column[0].start()])
            name = key[1] if key else known.dimension_of(texts) or f"label_{len(labels)}"
            labels[name] = list(dict.fromkeys([*labels.get(name, ()), *texts]))
            for k, word in zip(numbers, column, strict=True):
                marks[k][word] = f"{{{name}}}"
    return list(map(_replaced, lines, marks)), labels


def _replaced(line: str, texts: dict[re.Match[str], str]) -> str:
    for word, text in reversed(texts.items()):
        line = line[: word.start()] + text + line[word.end() :]
    return line


def _narrowed(pattern: str, lines: Iterable[str], labels: dict[str, list[str]]) -> str:
    """Spell out the labels, where a pattern would also take other words for them."""
    matches = list(filter(None, map(regex_of(pattern).search, lines)))
    for name in names_in(pattern) & set(labels):
        if any(match[name] not in labels[name] for match in matches):
            choices = sorted(map(re.escape, labels[name]), key=len, reverse=True)
            pattern = pattern.replace(f"{{{name}}}", f"{{{name}:{'|'.join(choices)}}}")
    return pattern


def _headings(
    patterns: list[str], row: str, lines: list[str], labels: dict[str, list[str]]
) -> list[str]:
    """Choose the patterns whose lines label every row. Of rivals, take the one that tells most."""
    rows = [k for k, line in enumerate(lines) if regex_of(row).search(line)]
    candidates = []
    for pattern in patterns:
        names = names_in(pattern)
        matches = map(regex_of(pattern).search, lines[: rows[-1]])
        found = {k: match.groups() for k, match in enumerate(matches) if match}
        if min(found, default=len(lines)) > rows[0] or holds_result(pattern):
            continue
        places = list(found)
        variety = len({found[places[bisect.bisect(places, k) - 1]] for k in rows})
        is_label = names & {*LABELS, *labels, "run", "generation"}
        is_set = any(map(known.is_setting, names)) and 2 * len(found) <= len(rows)
        if (variety > 1 and (is_label or is_set)) or names & {*_FACTORS}:
            candidates.append((-variety, r"\S" not in pattern, min(found), pattern))
    chosen, taken = {}, names_in(row)
    for *_, first, pattern in sorted(candidates):
        if taken.isdisjoint(names_in(pattern)):
            chosen[first] = pattern
            taken |= names_in(pattern)
    return [chosen[first] for first in sorted(chosen)]


def _namings(patterns: tuple[str, ...], labels: dict[str, list[str]]) -> Iterator[Answer]:
    """Offer each way to take the unexplained words for the algorithm and the problem."""
    names = [name for pattern in patterns for name in MARK.findall(pattern)]
    unknown = [name for name in names if name.startswith("label_")]
    free = [role for role in _FACTORS if role not in names]
    for roles in itertools.permutations(
        free + ["setting"] * (len(unknown) > len(free)), len(unknown)
    ):
        named, meanings = patterns, []
        for name, role in zip(unknown, roles, strict=True):
            named = tuple(re.sub(rf"\{{{name}\b", f"{{{role}", pattern) for pattern in named)
            meanings.append(f"{listing(labels[name], 3)} are {role}s")
        yield answer(", and ".join([f"they are like {named[-1]!r}", *meanings]), line=named)
