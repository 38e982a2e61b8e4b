"""What the patterns of a printed log pass over that matters: headings, and results."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from evostats.io.printed.prose import printed_lines, regex_of, rows_of
from evostats.io.printed.sentences import STAMP, VALUES, names_in, pattern_of, shape_of
from evostats.io.tables import vocabulary as known
from evostats.io.tables.lines import is_value
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import LABELS, role_of, words
from evostats.log.names import AXES

_NO_LABELS = re.compile(
    "info|debug|warning|new|old|initial|current|final|overall|total|train|test|val|validation"
)
_NO_RESULT = re.compile("initial|target|known|optimal|test|val|validation|mean|average|avg")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d{1,3})?")
_COUNTERS = (*AXES, "evaluations")
_LONGEST_LINE = 400

Row = dict[str, str | None]


def ask_about_results(paths: Sequence[Path], options: Options) -> None:
    """Ask where ``line=`` passes over a line such as ``Final best = 1.5``, which its run lacks."""
    found = [(path, *one) for path in paths for one in _unread_results(path, options)]
    if not found:
        return
    path, number, line, pattern, _ = found[0]
    ask(
        f"{path}, line {number} holds a result that line= passes over: {line.strip()[:80]!r}. "
        "If it is a row like the others, give line= a pattern for both, with * for a remark.",
        answer(f"those like {pattern!r} count instead", line=(*options.line[:-1], pattern)),
        answer(f"lines like {pattern!r} do not count", skip=sorted({one[-1] for one in found})),
    )


def _unread_results(path: Path, options: Options) -> Iterator[tuple[int, str, str, str]]:
    """Yield each such line's number, text and pattern, and the words before its result."""
    lines = list(printed_lines(path, options.encoding))
    rows = dict(rows_of(lines, options.line, path))
    roles = {role_of(name) or name for one in options.line for name in names_in(one)}
    own = {role_of(name) for name in names_in(options.line[-1])} & {*_COUNTERS}
    numbers, patterns = list(rows), dict[str, str]()
    run, last = set[Decimal](), None
    for number, line in enumerate(lines, 1):
        if row := rows.get(number):
            if last and roles & {"generation", "evaluations"} and _begins_run(last, row):
                run = set()
            run |= _results(row)
            last = row
            continue
        line = line[:_LONGEST_LINE]
        if (shape := shape_of(line)) not in patterns:
            patterns[shape] = pattern_of(line)
        pattern = patterns[shape]
        names = [name for name in sorted(names_in(pattern)) if _is_result(name, options)]
        match = regex_of(pattern).search(line) if names else None
        if not match or any(text in line for text in options.skip):
            continue
        name = "fitness" if "fitness" in names else names[0]
        before = re.split(r"\d", line[: match.start(name)])[-1].strip()
        counters = names_in(pattern) & {*_COUNTERS}
        taken = (regex_of(one).search(line) for one in options.line)
        if any(match.span(name) in other.regs[1:] for other in taken if other):
            continue
        if not VALUES.fullmatch(match[name]) or match[name].startswith("["):
            continue
        if any(map(_NO_RESULT.fullmatch, words(before).split("_"))):
            continue
        is_like_a_row = bool(own) and own <= counters
        # Lines above the first row state the setting, and those of a curve lead up to a final row.
        is_on_the_way = "generation" in counters - roles and number < numbers[-1]
        if not is_like_a_row and (last is None or is_on_the_way):
            continue
        below = rows[numbers[min(bisect.bisect(numbers, number), len(numbers) - 1)]]
        value = _decimal(match[name])
        is_counted = is_like_a_row and not any(
            all(row[key] == match[role_of(key) or key] for key in row if role_of(key) in own)
            for row in (last or below, below)
        )
        is_known = value is not None and (
            value in run
            or (is_like_a_row and value in _results(below))
            or any(_are_alike(value, other) for other in _results(last or below))
        )
        if is_counted or not is_known:
            yield number, line, pattern, before or line.strip()


def _is_result(name: str, options: Options) -> bool:
    """Tell whether a line's placeholder, such as ``best_found``, may take a fitness."""
    if role_of(name):
        return name in ("fitness", f"{options.sense}_fitness")
    spelled = set(words(name).split("_"))
    is_other = known.is_time(name) or known.is_setting(name) or known.may_be_cost(name)
    return bool(spelled & {"best", "final"}) and not is_other


def _decimal(text: str | None) -> Decimal | None:
    """Read a number with the digits that it was printed with."""
    text = (text or "").lower().replace("d", "e").replace("\N{MINUS SIGN}", "-")
    text = text.replace(",", "" if "." in text else ".")
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else None


def _results(row: Row) -> set[Decimal]:
    cells = (cell for name, cell in row.items() if role_of(name) not in (*_COUNTERS, *LABELS))
    return {number for number in map(_decimal, cells) if number is not None}


def _are_alike(first: Decimal, second: Decimal) -> bool:
    """Tell whether one number is the other, rounded to two decimals or more."""
    exponent = max(int(number.as_tuple().exponent) for number in (first, second))
    return exponent <= -2 and 2 * abs(first - second) <= Decimal(10) ** exponent


def _begins_run(above: Row, row: Row) -> bool:
    """Tell whether a label has changed from one row to the next, or their clock has fallen."""
    for name, cell in row.items():
        if role_of(name) in ("generation", "evaluations"):
            if (_decimal(cell) or 0) < (_decimal(above[name]) or 0):
                return True
        elif cell != above[name] and (role_of(name) == "run" or _labels_of({name})):
            return True
    return False


def is_field(word: str) -> bool:
    """Tell whether a word names a value or is one, and so is no label."""
    is_name = role_of(word) or known.is_quantity(word) or known.is_setting(word)
    return bool(is_name or is_value(word) or _NO_LABELS.fullmatch(words(word)))


def unread_heading(lines: list[str], patterns: Sequence[str]) -> str | None:
    """Find text that the patterns leave unread between runs that they pool, but not at all runs."""
    for pattern in patterns[:-1]:  # as "GA elitist" beside "GA"
        headings = filter(regex_of(pattern).search, lines if _labels_of(names_in(pattern)) else ())
        rests = {_unread(line, patterns): line for line in headings}
        if len(rests) > 1:
            return rests[max(rests, key=len)].strip()
    rows = list(rows_of(lines, patterns, "The log"))
    gaps, ends = list[int](), []
    for (above, old), (below, new) in itertools.pairwise(rows):
        changed = {name for name in new if new[name] != old[name]}
        if "generation" in new:
            counts = [int(re.sub(r"\D", "", row["generation"] or "") or 0) for row in (old, new)]
            is_next_run = counts[1] < counts[0] + (below > above + 1)
        else:
            is_next_run = "run" not in new
        if is_next_run or changed & {"run"}:
            ends.append(above)
            if not _labels_of(changed):
                gaps += range(above, below)
    unread = [_unread(line, patterns) for line in lines] if gaps else []
    # What follows a run's last row counts towards the next.
    ends += [rows[-1][0]] if rows else []
    runs = Counter(text for text, _ in {(t, bisect.bisect(ends, k)) for k, t in enumerate(unread)})
    return next((lines[k].strip() for k in gaps if unread[k] and runs[unread[k]] < len(ends)), None)


def _labels_of(names: set[str]) -> set[str]:
    return {n for n in names if n in LABELS or n.startswith("label_") or known.is_setting(n)}


def _unread(line: str, patterns: Sequence[str]) -> str:
    """Return the words that no pattern takes, and the numbers unless they were measured."""
    for pattern in reversed(patterns):
        # What a wildcard passes over is unread too.
        pattern = re.sub(r"(?<=[\s(\[])\*(?=[\s)\]]+\w)", "{unread:.*?}", pattern, count=1)
        line = regex_of(pattern).sub(lambda match: f" {match.groupdict().get('unread', '')} ", line)
    if role_of(line.partition(":")[0]) == "genome":
        return ""
    line = STAMP.sub("", line)
    spelled = words(line).split("_")
    is_measured = any(known.is_quantity(word) or role_of(word) == "generation" for word in spelled)
    if not is_measured or any(
        known.is_setting(word) or role_of(word) in LABELS for word in spelled
    ):
        return words(line)
    rest = (word for word in words(VALUES.sub("", line)).split("_") if not is_field(word))
    return "_".join(rest)
