"""Suggesting patterns for files that only their paths tell apart."""

import itertools
import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evostats.io.tables.questions import Answer, answer
from evostats.io.tables.vocabulary import STATISTICS, dimension_of, is_setting, role_of, words

_TOKEN = re.compile(r"[^\W\d_]*\d+\.\d+(?!\d|\.\d)|(?:\d\.\d+(?!\d|\.\d)|\de-\d|[^_\s.=-])+|.")
_NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)([dD]?)")
_MOST_FAMILIES = 6
_MOST_ALONE = 4
# Files that differ in such a word are different studies, and no levels of a factor.
_KIND_OF_STUDY = {"all", "runs", "results", "raw", "main", "final", "tuning", "pilot", "summary"}
_POPULATION = ("pop", "population")


@dataclass(frozen=True)
class _Blank:
    """A stretch in which the paths differ: its text in each, and the word before it."""

    texts: tuple[str, ...]
    word: str = ""

    @property
    def is_number(self) -> bool:
        return all(text.replace(".", "", 1).isdigit() for text in self.texts)

    @property
    def stem(self) -> str:
        """The word that all texts have before a number, as in job137 and job4821."""
        stems = {text.rstrip("0123456789") for text in self.texts}
        return stems.pop() if len(stems) == 1 and stems.isdisjoint(self.texts) else ""


@dataclass(frozen=True)
class Glance:
    """A file's path, what it shares with alike files, and the first row of its table."""

    path: Path
    kind: Hashable
    first_row: Mapping[str, str] = field(default_factory=dict)


def suggestions(files: Sequence[Glance], matched: Callable[[str], set[Path]]) -> list[Answer]:
    """Offer patterns for each family of alike files, the largest first, and for no others."""
    paths = [file.path for file in files]
    base = Path(os.path.commonpath([path.parent for path in paths]) if _same_root(paths) else "")
    families: dict[Hashable, list[Glance]] = {}
    for path, file in zip(paths, files, strict=True):
        numbers = sum(bool(_number_role(token)) for token in _TOKEN.findall(path.stem))
        # A run's mean_3.npy and max_3.npy are two curves, and no levels of a factor.
        role = role_of(re.sub(r"\d", "", path.stem))
        curve = role if role in STATISTICS else None
        key = file.kind, len(path.parts), path.suffix, numbers, curve
        families.setdefault(key, []).append(file)
    ranked = sorted(families.values(), key=len, reverse=True)[:_MOST_FAMILIES]
    answers: list[tuple[int, Answer]] = []
    for family in ranked:
        if len(family) == 1:
            answers.append((len(files), _alone(family[0].path)))
            continue
        headers = family[0].first_row
        taken = {role_of(name) or name for name in headers}
        numbered = [name for name in headers if name[-1:].isdigit()]
        taken |= {dimension_of(numbered) or ""} & {"run", "generation"}
        parts = [set(words(file.path.stem).split("_")) for file in family]
        differing = set.union(*parts) - set.intersection(*parts)
        if len(family) <= _MOST_ALONE and differing & _KIND_OF_STUDY:
            answers += [(-1, _alone(file.path)) for file in family]
        columns = {tuple(file.first_row[name] for file in family) for name in headers}
        pieces = [
            "*" if isinstance(piece, _Blank) and piece.texts in columns else piece
            for piece in _pieces([file.path.relative_to(base).parts for file in family])
        ]
        for k, names in enumerate(_namings([p for p in pieces if isinstance(p, _Blank)], taken)):
            own = {file.path for file in family}
            for spelled in dict.fromkeys(_spellings(pieces, names)):
                if "}{" in spelled:  # nothing would tell where one label ends
                    break
                pattern = f"{base.as_posix()}/{spelled}".removeprefix("./")
                found = matched(pattern)
                if own <= found <= set(paths):
                    answers.append((k, _offer(pattern, len(found), len(files))))
                if found == own:
                    break
    # The likeliest pattern of each family comes before the next likeliest of any.
    return [one for _, one in sorted(answers, key=lambda pair: pair[0])]


def _alone(path: Path) -> Answer:
    return answer(f"only {path.name} is meant", path=str(path))


def _offer(pattern: str, count: int, total: int) -> Answer:
    labels = " and ".join(dict.fromkeys(re.findall(r"\{(\w+)", pattern)))
    # The total goes unsaid, since it may be that of an earlier offer, which this one narrows.
    share = f"only {count} of the" if count < total else count
    meaning = f"the paths of {share} files name the {labels}"
    meaning = meaning if labels else f"only {count} files are meant"
    return Answer(meaning, {"path": pattern}, explains_paths=True)


def _spellings(pieces: Sequence[str | _Blank], names: list[str]) -> Iterator[str]:
    """Spell a pattern with free placeholders, then with digits, then with just the labels found."""

    def digits(blank: _Blank, name: str) -> str:
        return name.replace("}", ":d}") if all(map(str.isdigit, blank.texts)) else name

    def listed(blank: _Blank, name: str) -> str:
        stem = name.partition("{")[0]
        labels = dict.fromkeys(re.escape(text.removeprefix(stem)) for text in blank.texts)
        return name.replace("}", f":{'|'.join(labels)}}}")

    for narrowed in (lambda _, name: name, digits, listed):
        spelled = iter(names)
        yield "".join(p if isinstance(p, str) else narrowed(p, next(spelled)) for p in pieces)


def _same_root(paths: Sequence[Path]) -> bool:
    return len({path.anchor for path in paths}) == 1


def _number_role(token: str) -> bool:
    """Tell a token such as 3, run3 or f3 from a name such as NSGA2."""
    match = _NUMBERED.fullmatch(token)
    return bool(match and (len(match[1]) < 2 or role_of(match[1]) or is_setting(match[1])))


def _pieces(paths: list[tuple[str, ...]]) -> list[str | _Blank]:
    """Split paths of one depth into the text that they share and the blanks between."""
    pieces: list[str | _Blank] = []
    for names in zip(*paths, strict=True):
        pieces += ["/", *_aligned([_TOKEN.findall(name) for name in names])]
    for k, piece in enumerate(pieces):
        if isinstance(piece, _Blank) and not piece.word:
            before = itertools.takewhile(
                lambda p: isinstance(p, str) and p != "/", pieces[k - 1 :: -1]
            )
            word = words("".join(map(str, list(before)[::-1])))
            pieces[k] = _Blank(piece.texts, word)
    return pieces[1:]


def _aligned(names: list[list[str]]) -> list[str | _Blank]:
    """Align tokens from both ends. What remains in the middle is one blank."""
    if not any(names):
        return []
    if all(names):
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
            tokens, others = [name[end] for name in names], [name[rest] for name in names]
            equally_long = len(set(map(len, names))) == 1
            if any(others) and not all(others):
                continue
            if len(set(tokens)) == 1 or all(map(_number_role, tokens)) or (equally_long and end):
                parts = _token(tokens), _aligned(others)
                return parts[0] + parts[1] if end == 0 else parts[1] + parts[0]
    return [_Blank(tuple("".join(name) for name in names))]


def _token(tokens: list[str]) -> list[str | _Blank]:
    if len(set(tokens)) == 1:
        return [tokens[0]]
    parts = [match.groups() for match in map(_NUMBERED.fullmatch, tokens) if match]
    if len(parts) == len(tokens) and len({(word, unit) for word, _, unit in parts}) == 1:
        word, _, unit = parts[0]
        if (
            unit
            or role_of(word) in ("run", "generation")
            or (is_setting(word) and word not in "fF")
        ):
            return [
                word,
                _Blank(tuple(number for _, number, _ in parts), "dim" if unit else ""),
                unit,
            ]
    return [_Blank(tuple(tokens))]


def _plain_name(blank: _Blank) -> str | None:
    if not blank.is_number:
        return dimension_of(list(set(blank.texts)))
    word = blank.word.rpartition("_")[2]
    if role_of(word) in ("run", "generation", "problem", "algorithm"):
        return role_of(word)
    if word in _POPULATION and min(map(float, blank.texts)) in (0, 1):
        return "generation"
    return {"d": "dim", "f": "problem"}.get(word, word) if is_setting(word) else None


def _namings(blanks: list[_Blank], taken: set[str]) -> list[list[str]]:
    """Name the blanks in the likeliest way, and in the next likeliest."""
    namings = []
    for factors, counter in (
        (["algorithm", "problem"], "run"),
        (["problem", "algorithm"], "setting"),
    ):
        plain = [_plain_name(blank) for blank in blanks]
        used, names = set[str | None](), list[str]()
        for k, blank in enumerate(blanks):
            earlier = [j for j in range(k) if blanks[j].texts == blank.texts]
            if earlier:
                names.append(names[earlier[0]])
                continue
            is_last_number = blank.is_number and not any(b.is_number for b in blanks[k + 1 :])
            usual = [counter] if is_last_number and _may_count(blank, counter) else factors
            if blank.is_number and usual == factors:
                usual = ["problem", "setting"]
            spare = (f"setting_{n}" for n in itertools.count(2))
            free = (
                n
                for n in itertools.chain(usual, ["setting"], spare)
                if n not in {*used, *plain, *taken}
            )
            name = plain[k] if plain[k] and plain[k] not in used else next(free)
            used.add(name)
            names.append("*" if name in taken else f"{{{name}}}")
        namings.append(names)
    last = blanks[-1] if blanks else _Blank(("",))
    is_open = not _plain_name(last) or last.word.rpartition("_")[2] in _POPULATION
    if is_open and (last.stem or (last.is_number and _may_count(last, "run"))):
        others = namings[0][:-1]
        for name in ("run", "setting" if last.stem or _plain_name(last) else "problem"):
            if name not in taken and f"{{{name}}}" not in others:
                namings.append([*others, f"{last.stem}{{{name}}}"])
    return [list(names) for names in dict.fromkeys(map(tuple, namings))]


def _may_count(blank: _Blank, counter: str) -> bool:
    return counter != "run" or all(text.isdigit() for text in blank.texts)
