"""What the numbers in paths count, where no pattern says so."""

import itertools
import re
from collections.abc import Hashable, Sequence
from pathlib import Path

from evostats.io.tables.vocabulary import is_algorithm, is_setting, role_of, words

# Hydra's folders DATE/TIME are one time stamp.
_NUMBER = re.compile(r"(\d+(?:[-_.:T ]\d+|(?<=\d{4}-\d\d-\d\d)/\d\d-\d\d-\d\d)*)")
_DATE = re.compile(r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d")
# A number by one of these words counts a program's outputs. By any other, it may name a problem.
_NEUTRAL = re.compile(
    r"|(log|logbook|result|res|out|output|stat|statistic|metric|history|convergence|progress"
    r"|curve|trace|fitness|job|slurm)s?"
)


class UnexplainedPathsError(ValueError):
    """Files differ in their paths alone, and no pattern says what those mean."""


def numbering(paths: Sequence[Path], groups: Sequence[Hashable]) -> tuple[str, list[str]]:
    """Find the one number by which the paths of each group differ, and what it counts.

    Paths that differ in more, such as the algorithm's name, must not be pooled as runs.
    """
    pieces = [_NUMBER.split(path.as_posix()) for path in paths]
    first: dict[Hashable, int] = {}
    varying: set[int] = set()
    for i, group in enumerate(groups):
        j = first.setdefault(group, i)
        # Counted from the end, since the folders of different groups may hold other numbers.
        pairs = enumerate(zip(pieces[i][::-1], pieces[j][::-1], strict=False), 1)
        varying |= {-k for k, (a, b) in pairs if a != b}
        if len(varying) > 1 or any(k % 2 for k in varying) or len(pieces[i]) != len(pieces[j]):
            raise _unexplained(paths[j], paths[i])
        if i != j:
            pair = paths[j], paths[i]
    (place,) = varying
    if any(len(piece) <= -place for piece in pieces):
        raise _unexplained(*pair)
    labels = [piece[place] for piece in pieces]
    before = _NUMBER.split(pair[0].as_posix())[place - 1].rpartition("/")[2]
    word = words(before).rpartition("_")[2]
    role = "problem" if word in ("f", "zdt", "dtlz", "wfg", "uf") else role_of(word)
    # In f1_2 and f2_1, two things differ. Only a setting has decimals.
    parts = (re.split(r"[^\d.]" if not role else r"\D", label) for label in labels)
    differing = sum(len(set(column)) > 1 for column in itertools.zip_longest(*parts))
    if differing > 1 and not all(map(_DATE.match, labels)):
        raise _unexplained(*pair)
    if role in ("run", "generation", "problem", "algorithm"):
        return role, labels
    if re.match(r"[dD](?![a-z])", _NUMBER.split(pair[0].as_posix())[place + 1]):
        return "dim", labels
    if is_setting(word) and word not in ("pop", "population"):
        return word, labels
    after = re.split(r"[/.]", _NUMBER.split(pair[0].as_posix())[place + 1])[0]
    beside = word, words(after).partition("_")[0]
    is_neutral = all(_NEUTRAL.fullmatch(one) or role_of(one) == "run" for one in beside)
    # "ga_1" is a run of the GA, while "nsga2" is an algorithm of its own.
    follows_algorithm = before[-1:] in ("_", "-") and is_algorithm(word) and not beside[1]
    if not (is_neutral or follows_algorithm or all(map(_DATE.match, labels))):
        raise _unexplained(*pair)
    # In 10_1 and 30_1, or in 0.05 and 0.1, something other than the run differs.
    if not all(label.isdigit() or _DATE.match(label) for label in labels):
        raise _unexplained(*pair)
    # 10, 30 and 50 are more likely sizes than the numbers of runs.
    if all(label.isdigit() and int(label) % 5 == 0 for label in labels):
        raise _unexplained(*pair)
    # 51, 76 and 101 are too far apart to count runs. Longer numbers are seeds, jobs or times.
    numbers = {int(label) for label in labels if label.isdigit() and len(label) < 6}
    if min(numbers, default=0) > 10 and max(numbers) - min(numbers) >= 4 * len(numbers):
        raise _unexplained(*pair)
    return "run", labels


def _unexplained(one: Path, other: Path) -> UnexplainedPathsError:
    return UnexplainedPathsError(
        f"Only their paths tell {one} from {other}. Say what the parts of a path mean with a "
        "pattern."
    )
