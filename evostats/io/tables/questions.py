"""What the reader cannot tell, and the calls that settle it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from evostats.io.tables.options import Options

_MOST_TRIALS = 64
_MOST_CALLS = 10
_MOST_FOLLOW_UPS = 4


@dataclass(frozen=True)
class Answer:
    """One thing that a file may mean, the arguments that say so, and the call with them."""

    meaning: str
    arguments: Mapping[str, Any]
    call: str = ""
    # Whether it says all that the paths mean, so that earlier patterns no longer count.
    explains_paths: bool = False

    def __str__(self) -> str:
        return f"  If {self.meaning}:\n    {self.call or _keywords(self.arguments)}"


@dataclass(frozen=True)
class Question:
    """A doubt about a file, with its possible answers."""

    doubt: str
    answers: tuple[Answer, ...] = ()

    def __str__(self) -> str:
        return "\n".join([self.doubt, *map(str, self.answers)])


class OpenQuestionError(ValueError):
    """A file cannot be read until a question about it is answered."""

    @property
    def question(self) -> Question:
        """The question, with its answers."""
        question: Question = self.args[0]
        return question


def answer(meaning: str, **arguments: Any) -> Answer:
    """Pair a meaning with the arguments of `read` that state it."""
    return Answer(meaning, arguments)


def ask(doubt: str, *answers: Answer) -> NoReturn:
    """Stop reading, and offer answers with the likeliest first."""
    raise OpenQuestionError(Question(doubt, answers))


def tried(
    question: Question,
    options: Options,
    attempt: Callable[[Options], object],
    function: str = "read",
) -> Question:
    """Keep the answers with which ``attempt`` succeeds, and spell out their calls.

    An answer that leads to a further question is extended by that one's answers, so that
    one call settles everything. Where none works, the doubt goes on to say what stops the first.
    """
    seen, faults = [options], list[str]()

    def working(
        question: Question, before: Options, earlier: list[Answer], trials: int
    ) -> Iterator[Answer]:
        limit = len(seen) + trials
        share = max(2, _MOST_CALLS // max(len(question.answers), 1))
        for k, one in enumerate(question.answers):
            after, path = before.extended(one.arguments), [*earlier, one]
            is_known = repr(after) in map(repr, seen)
            if len(seen) >= limit or is_known or _takes_back(options, before, after):
                continue
            seen.append(after)
            try:
                attempt(after)
            except OpenQuestionError as error:
                faults.append(f"If {path[0].meaning}: {error.question.doubt}")
                if len(path) <= _MOST_FOLLOW_UPS:
                    # An unlikely answer must leave trials for those after it.
                    left = limit - len(seen)
                    own = max(left // (len(question.answers) - k), min(left, _MOST_FOLLOW_UPS))
                    further = working(error.question, after, path, own)
                    yield from (found for _, found in zip(range(share), further, strict=False))
            except (ValueError, OSError, MemoryError) as error:
                faults.append(f"If {path[0].meaning}: {error}")
            else:
                yield Answer(_meaning(path), after.given(), _call(function, after))

    found = zip(range(_MOST_CALLS), working(question, options, [], _MOST_TRIALS), strict=False)
    answers = tuple(one for _, one in found)
    if answers or not faults or question.doubt in faults[0]:
        return Question(question.doubt, answers)
    return Question(f"{question.doubt} No likely answer works. {faults[0]}")


def _meaning(answers: list[Answer]) -> str:
    """Join what several answers mean. A pattern replaces those before it."""
    replaced = [one for one in answers if one.explains_paths][:-1]
    return ", and ".join(dict.fromkeys(one.meaning for one in answers if one not in replaced))


def _takes_back(given: Options, before: Options, after: Options) -> bool:
    """Tell whether an answer contradicts an earlier one, so that the call would belie its text."""
    if after.rows and before.rows not in (given.rows, after.rows):
        return True
    answered = (role for role in before.columns if role not in given.columns)
    if any(after.columns.get(role) != before.columns[role] for role in answered):
        return True
    # A pattern may still be narrowed.
    old, new = (re.sub(r":[^{}]+\}", "}", str(one.path)) for one in (before, after))
    return before.path != given.path and old != new


def _call(function: str, options: Options) -> str:
    arguments = options.given()
    first = _spelled(arguments.pop("path")) if "path" in arguments else "frame"
    return f"evostats.{function}({', '.join(filter(None, [first, _keywords(arguments)]))})"


def _keywords(arguments: Mapping[str, Any]) -> str:
    spelled = []
    for name, value in arguments.items():
        if isinstance(value, tuple) and name != "dims":
            value = value[0] if name == "line" and len(value) == 1 else list(value)
        spelled.append(f"{name}={_spelled(value)}")
    return ", ".join(spelled)


def _spelled(value: Any) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple) and any(isinstance(part, os.PathLike) for part in value):
        value = list(map(os.fspath, value))
    plain = isinstance(value, str) and '"' not in value and repr(value)[1:-1] == value
    return f'"{value}"' if plain else repr(value)
