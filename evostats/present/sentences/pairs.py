"""The findings of pairwise tests, for one slice each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import clock_of
from evostats.present.captions import (
    about_populations,
    comparatives,
    is_adjusted,
    opening,
)
from evostats.present.course import Course, course_of
from evostats.present.slices import (
    tested_pairs,
)
from evostats.present.wording import (
    format_chance,
    format_label,
    format_number,
    level_name,
    p_equals,
    series,
)
from evostats.results.findings import lead, stretches, unconfirmed, untested_between, verdict_pvalue
from evostats.results.records import record

_MOST_IN_FULL, _MOST_STRETCHES = 10, 4
_CHANGES = {"better": "gain", "worse": "loss", "higher": "rise", "lower": "fall"}
_CHANGES |= {"more often true": "rise", "less often true": "fall"}


def _pairs(part: xr.Dataset) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each pair's names and values."""
    by = record(part, "by")
    square = {
        str(name): values.transpose("a", "b", ...).values
        for name, values in part.items()
        if {"a", "b"} <= {*values.dims}
    }
    if "significant" in part.data_vars:
        own = {"lead": lead(part), "unconfirmed": unconfirmed(part), "p": verdict_pvalue(part)}
        square |= {name: values.transpose("a", "b", ...).values for name, values in own.items()}
    rows, columns = (part[side].values.tolist() for side in "ab")
    for row, column in tested_pairs(part):
        cell = {name: values[row, column] for name, values in square.items()}
        yield level_name(by, rows[row]), level_name(by, columns[column]), cell


def _is_ahead(part: xr.Dataset, winner: str, loser: str) -> str:
    word = comparatives(part)[0]
    if record(part, "truth") and word != "better":
        return f"It is {word} in {winner} than in {loser}"
    return f"{winner} is {word} than {loser}"


def _joined(sentences: list[str], part: xr.Dataset) -> str:
    text = " ".join(opening(sentence, part) for sentence in sentences)
    return f"In these populations: {text}" if about_populations(part) else text


def differences(part: xr.Dataset) -> str:
    """Word which pairs differ, with the evidence where the pairs are few."""
    if (course := course_of(part)) is not None:
        return _joined(_gains(part, course), part)
    pairs = list(_pairs(part))
    alpha, full = record(part, "significance_level"), len(pairs) <= _MOST_IN_FULL
    adjusted = "adjusted " if is_adjusted(part) else ""
    beaten: dict[str, list[str]] = {}
    alike, doubtful, untested = [], [], []
    for a, b, cell in pairs:
        pvalue = cell["pvalue_adjusted" if cell["unconfirmed"] else "p"]
        evidence = [adjusted + p_equals(pvalue, alpha)]
        if "a12" in cell:
            b_first = cell["lead"] < 0 or cell["unconfirmed"] < 0
            evidence.append(f"A12 = {1 - cell['a12'] if b_first else cell['a12']:.2f}")
        shown = f" ({', '.join(evidence)})" if full else ""
        if np.isnan(cell["lead"]):
            untested.append(f"{a} against {b}")
        elif cell["lead"]:
            winner, loser = (a, b) if cell["lead"] > 0 else (b, a)
            beaten.setdefault(winner, []).append(loser + shown)
        elif cell["unconfirmed"]:
            winner, loser = (a, b) if cell["unconfirmed"] > 0 else (b, a)
            doubtful.append(f"{winner} ahead of {loser}{shown}")
        else:
            alike.append(f"between {a} and {b}{shown}")
    sentences = [
        f"{_is_ahead(part, winner, series(losers, 20))}."
        for winner, losers in sorted(beaten.items(), key=lambda item: -len(item[1]))
    ]
    if doubtful:
        sentences.append(
            f"Only the textbook test puts {series(doubtful)}: C² does not confirm that, as happens "
            "where spreads differ or a few runs are stuck."
        )
    if alike:
        rest = f"in {'the other' if beaten or doubtful else 'any of the'} {len(alike)} pairs"
        rest = "in the other pair" if len(alike) == 1 else rest
        sentences.append(f"No difference was detected {series(alike, 20) if full else rest}.")
    if untested:
        sentences.append(f"Untested, for lack of runs that can be compared: {series(untested)}.")
    return _joined(sentences, part)


def _gains(part: xr.Dataset, course: Course) -> list[str]:
    """Word from when generations are ahead of the first, and when that stops growing."""
    labels, start = course.generations, f"generation {format_label(course.generations[0])}"
    subject, claims = record(part, "subject").removeprefix("the "), []
    for word, marks in zip(comparatives(part), (course.lead > 0, course.lead < 0), strict=True):
        if marks.any():
            spans = stretches(labels, marks)
            lasting = len(spans) == 1 and marks[-1] and marks.sum() > 1
            when = f"from generation {format_label(spans[0, 0])} on"
            when = when if lasting else _marked(labels, marks, "generation")
            claims.append(f"{word} than in {start} {when}")
    first = f"No generation was found to differ from {start}."
    sentences = [f"The {subject} is {', and '.join(claims)}." if claims else first]
    if course.last_change is not None:
        change = _CHANGES[comparatives(part)[course.direction < 0]]
        earlier, later, end = (format_label(labels[i]) for i in (*course.last_change, -1))
        text = f"A {change} was detected up to generation {later} (since generation {earlier})"
        if later == end:
            text = f"A {change} was still detected from generation {earlier} to the last, {end}"
        elif course.may_go_on:
            text += (
                f", and may go on: from {later} to {end} it is significant before the correction"
            )
        else:
            text += f", and none from {later} to {end}"
        sentences.append(f"{text}.")
    return sentences


def leads(part: xr.Dataset) -> str:
    """Word where along the run each of a pair is ahead."""
    along = record(part, "along")
    if along not in part.dims:
        return differences(part)
    moments, sentences = part[along].values, []
    for a, b, cell in _pairs(part):
        is_tested, claims = ~np.isnan(cell["lead"]), []
        tested = moments[is_tested]
        for winner, loser, marks in ((a, b, cell["lead"] > 0), (b, a, cell["lead"] < 0)):
            if marks.any():
                spans = stretches(moments, marks)
                whole = record(part, "moments", len(moments)) == len(moments)
                lasts = (
                    ", where the comparison ends" if whole and spans[-1, 1] == tested[-1] else ""
                )
                where = _marked(moments, marks, along, clock_of(part))
                claim = f"{_is_ahead(part, winner, loser)} {where}{lasts}."
                claims.append((spans[0, 0], claim))
        nothing = f"{a} could not be tested against {b}."
        if len(tested):
            where = _marked(moments, is_tested, along, clock_of(part))
            nothing = f"No difference was detected between {a} and {b} {where}."
        sentences += [claim for _, claim in sorted(claims)] or [nothing]
        if (gaps := untested_between(is_tested)).any():
            where = _marked(moments, gaps, along, clock_of(part))
            sentences.append(f"{a} could not be tested against {b} {where}.")
    return _joined(sentences, part)


def _marked(moments: Array, marks: Array, along: str, clock: str = "") -> str:
    """List the stretches of marked moments, or count the moments where the stretches are many."""
    spans = stretches(moments, marks)
    if len(spans) <= _MOST_STRETCHES:
        return _spans(spans, along, clock)
    first, last = np.flatnonzero(marks)[[0, -1]]
    spell = format_number if along == "budget" else format_label
    share = f"{marks.sum():,} of the {last - first + 1:,}"
    ends = f"from {spell(moments[first])} to {spell(moments[last])}"
    if along == "budget":
        return f"at {share} budgets compared {ends} {clock}"
    return f"in {share} generations compared {ends}"


def _spans(spans: Any, along: str, clock: str = "") -> str:
    spell = format_number if along == "budget" else format_label
    words = [" to ".join(dict.fromkeys(map(spell, span))) for span in spans.tolist()]
    if along == "budget":
        return f"at {series(words)} {clock}"
    noun = "generation" if spans[0, 0] == spans[-1, 1] else "generations"
    return f"in {noun} {series(words)}"


def probabilities(part: xr.Dataset) -> str:
    """Word a Bayesian comparison."""

    def chance(value: float) -> str:
        text = format_chance(value)
        return text if text[0] in "<>" else f"= {text}"

    sentences = [
        f"{a} could not be compared with {b}."
        if np.isnan(cell["p_better"])
        else f"P({a} better than {b}) {chance(cell['p_better'])}, P(practically equivalent) "
        f"{chance(cell['p_equivalent'])} and P(worse) {chance(cell['p_worse'])}."
        for a, b, cell in _pairs(part)
    ]
    return _joined(sentences, part)
