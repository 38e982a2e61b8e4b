"""What the patterns of a printed log pass over that matters: headings, and results."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from evostats.io.printed.prose import NUMBER, printed_lines, regex_of, rows_of
from evostats.io.printed.sentences import STAMP, VALUES, names_in, pattern_of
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


@dataclass(frozen=True)
class _Result:
    """A line that states a result: its number, its own pattern, and the placeholder for that."""

    number: int
    pattern: str
    match: re.Match[str]
    name: str

    @property
    def caption(self) -> str:
        """The words between the result and the number before it."""
        line = self.match.string
        return re.split(r"\d", line[: self.match.start(self.name)])[-1].strip() or line.strip()

    def is_like(self, pattern: str) -> bool:
        """Tell whether the line counts all that a pattern counts, such as the generation."""
        return bool(_counters(pattern)) and _counters(pattern) <= _counters(self.pattern)


def ask_about_results(paths: Sequence[Path], options: Options) -> None:
    """Ask where ``line=`` passes over a line such as ``Final best = 1.5``, which its run lacks."""
    found = [(path, one) for path in paths for one in _lacking_results(path, options)]
    if not found:
        return
    (path, first), (*headings, row) = found[0], options.line
    captions = sorted({one.caption for _, one in found})
    answers = [answer(f"lines like {first.pattern!r} do not count", skip=captions)]
    if first.name == "fitness" and not first.is_like(row):
        instead = f"those like {first.pattern!r} count instead"
        answers.insert(0, answer(instead, line=(*headings, first.pattern)))
    ask(
        f"{path}, line {first.number} holds a result that line= passes over: "
        f"{first.match.string.strip()[:80]!r}. If it is a row like the others, give line= a "
        "pattern for both, with * for a remark.",
        *answers,
    )


def _stated_results(lines: list[str], options: Options) -> Iterator[_Result]:
    """Yield the results in the lines that are no rows, unless a pattern takes them."""
    *headings, row = map(regex_of, options.line)
    shapes: dict[str, tuple[str, list[str]]] = {}
    for number, line in enumerate(lines, 1):
        if row.search(line) or any(text in line for text in options.skip):
            continue
        line = line[:_LONGEST_LINE]
        if (shape := re.sub(r"\d+", "0", line)) not in shapes:
            pattern = pattern_of(line)
            names = [name for name in sorted(names_in(pattern)) if _is_result(name, options)]
            shapes[shape] = pattern, names
        pattern, names = shapes[shape]
        if not names or not (match := regex_of(pattern).search(line)):
            continue
        result = _Result(number, pattern, match, "fitness" if "fitness" in names else names[0])
        others = filter(None, (heading.search(line) for heading in headings))
        is_taken = any(match.span(result.name) in other.regs[1:] for other in others)
        is_other = any(map(_NO_RESULT.fullmatch, words(result.caption).split("_")))
        if re.fullmatch(NUMBER, match[result.name]) and not is_taken and not is_other:
            yield result


def _lacking_results(path: Path, options: Options) -> Iterator[_Result]:
    """Yield the stated results that the rows around them do not hold."""
    lines = list(printed_lines(path, options.encoding))
    stated = {result.number: result for result in _stated_results(lines, options)}
    if not stated:
        return
    rows = dict(rows_of(lines, options.line, path))
    numbers, counters = list(rows), _counters(" ".join(options.line))
    has_curves = bool(counters & {"generation", "evaluations"})
    run, above = set[Decimal](), None
    for number in sorted({*rows, *stated}):
        if row := rows.get(number):
            if above and has_curves and _begins_run(above, row):
                run.clear()
            run.update(_results(row))
            above = row
            continue
        result, is_last = stated[number], number > numbers[-1]
        below = rows[numbers[-1 if is_last else bisect.bisect(numbers, number)]]
        value = _decimal(result.match[result.name])
        if result.is_like(options.line[-1]):
            is_held = any(_repeats(result, row) for row in (above or below, below))
        elif above is None:  # it states the setting
            is_held = True
        elif not is_last and "generation" in _counters(result.pattern) - counters:
            is_held = True  # it is part of a curve that leads up to a row
        else:
            goes_on = has_curves and not is_last and not _begins_run(above, below)
            is_held = value in run or _holds(above, value)
            is_held |= goes_on and (_holds(below, value) or _beats(below, value, options))
        if not is_held:
            yield result


def _counters(pattern: str) -> set[str]:
    return {role_of(name) or name for name in names_in(pattern)} & {*_COUNTERS}


def _repeats(result: _Result, row: Row) -> bool:
    """Tell whether a line has the same counters and the same result as a row."""
    cells = {role_of(name): cell for name, cell in row.items()}
    own = result.match.groupdict()
    same = (cells.get(name) in (None, own[name]) for name in own if name in _COUNTERS)
    return all(same) and _holds(row, _decimal(result.match[result.name]))


def _holds(row: Row, value: Decimal | None) -> bool:
    return value is not None and any(_are_alike(value, other) for other in _results(row))


def _beats(row: Row, value: Decimal | None, options: Options) -> bool:
    own = [_decimal(cell) for name, cell in row.items() if role_of(name) == "fitness"]
    if value is None or not own or own[0] is None or options.sense not in ("min", "max"):
        return False
    return own[0] < value if options.sense == "min" else own[0] > value


def _is_result(name: str, options: Options) -> bool:
    """Tell whether a line's placeholder, such as ``best_found``, may take a fitness."""
    if role_of(name):
        return name in ("fitness", "optimum", f"{options.sense}_fitness")
    spelled = set(words(name).split("_"))
    is_other = known.is_time(name) or known.is_setting(name) or known.may_be_cost(name)
    return bool(spelled & {"best", "final", "optimum", "fun"}) and not is_other


def _decimal(text: str | None) -> Decimal | None:
    """Read a number with the digits that it was printed with."""
    text = (text or "").lower().replace("d", "e").replace("\N{MINUS SIGN}", "-")
    text = text.replace(",", "" if "." in text else ".")
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else None


def _results(row: Row) -> set[Decimal]:
    cells = (cell for name, cell in row.items() if role_of(name) not in (*_COUNTERS, *LABELS))
    return {number for number in map(_decimal, cells) if number is not None}


def _are_alike(first: Decimal, second: Decimal) -> bool:
    """Tell whether one number is the other, perhaps rounded to two decimals or more."""
    exponent = max(int(number.as_tuple().exponent) for number in (first, second))
    return first == second or (
        exponent <= -2 and 2 * abs(first - second) <= Decimal(10) ** exponent
    )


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
