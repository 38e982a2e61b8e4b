"""Finding the files that a pattern or folder stands for, and their placeholders' values."""

import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from evostats.io.archives import Unpacker, is_archive
from evostats.io.tables.vocabulary import role_of
from evostats.log.labels import natural_key

Fields = dict[str, str]

_TOKEN = re.compile(r"\{(\w+)(?::([^{}]+))?\}|\*\*/|\*+|\?|\[[^\]/]+\]|.", re.S)
_ASIDE = re.compile(r"\.|~\$|__|(readme|licen[cs]e|notes?|requirements)(\.\w+)?$", re.I)
_COPY = re.compile(r"( ?\(\d+\)|[ _-]+copy( ?\(?\d+\)?)?)$", re.I)


class AmbiguousPatternError(ValueError):
    """A name can be split among a pattern's placeholders in several ways."""


def in_order(paths: Iterator[Path]) -> list[Path]:
    """Sort paths naturally, and leave out hidden files and notes."""
    kept = (path for path in paths if not _ASIDE.match(path.name))
    return sorted(kept, key=lambda path: ([natural_key(part) for part in path.parts], path))


def matches(pattern: str | os.PathLike[str], unpacker: Unpacker) -> list[tuple[Path, Fields]]:
    """List the paths that a pattern names, each with the values of its placeholders."""
    text = os.path.expanduser(pattern)
    if os.path.exists(text):
        return [(Path(text), {})]
    base, parts = Path(), components(text)
    while parts and os.path.exists(base / (parts[0] or "/")):
        base = base / (parts.pop(0) or "/")
        base = unpacker.opened(base) if parts and is_archive(base) else base
    rest = "/".join(filter(None, parts))
    if not rest:
        return [(base, {})]
    if not re.search(r"[{*?\[]", rest):
        raise FileNotFoundError(f"{text} does not exist.")
    wildcards = _TOKEN.sub(lambda token: "*" if token[1] else token[0], rest)
    wildcards = "/".join(p if p == "**" else re.sub(r"\*+", "*", p) for p in wildcards.split("/"))
    found = []
    for one in in_order(base.glob(wildcards)):
        name = one.relative_to(base).as_posix()
        is_hidden = re.search(r"(^|/)(\.[^./]|__MACOSX)", name)
        if not is_hidden and (fields := fields_of(name, rest, one)) is not None:
            found.append((one, fields))
    if not found:
        near = next((p for p in base.glob("*/" * rest.count("/") + "*")), None)
        example = f" One path there is {near}." if near else ""
        raise FileNotFoundError(f"Nothing in {base.absolute()} matches {rest!r}.{example}")
    return found


def components(pattern: str, separator: str = os.sep) -> list[str]:
    """Split a pattern into folders. A backslash within a placeholder is no separator."""
    parts = _TOKEN.sub(lambda token: "/" if token[0] == separator else token[0], pattern).split("/")
    # A drive needs its root, as in "C:/".
    return [parts[0] + "/", *parts[1:]] if separator != "/" and parts[0].endswith(":") else parts


def fields_of(name: str, pattern: str, shown: object) -> Fields | None:
    """Return the values of a pattern's placeholders in a name, or None if it does not match."""
    for digits in (True, False):
        lazy, greedy = (_regex(pattern, repeat, digits).fullmatch(name) for repeat in ("+?", "+"))
        if lazy and greedy:
            if lazy.groupdict() != greedy.groupdict():
                raise AmbiguousPatternError(
                    f"{shown} fits the pattern as {lazy.groupdict()} and as {greedy.groupdict()}. "
                    "Narrow a placeholder with a regular expression after a colon."
                )
            return lazy.groupdict()
    return None


def narrowings(pattern: str) -> dict[str, str]:
    """For each placeholder, return the pattern in which it alone may hold the separators."""
    separators = re.escape("".join(dict.fromkeys(re.findall(r"\}([_. -])(?=[^/]*\{)", pattern))))
    names = [name for name in re.findall(r"\{(\w+)\}", pattern) if role_of(name) != "run"]

    def narrowed(free: str) -> str:
        others = "|".join(name for name in names if name != free)
        return re.sub(rf"\{{({others})\}}", lambda one: f"{{{one[1]}:[^{separators}]+}}", pattern)

    return {name: narrowed(name) for name in names} if separators else {}


@functools.lru_cache(maxsize=16)
def _regex(pattern: str, repeat: str, digits: bool) -> re.Pattern[str]:
    seen = set()

    def translate(token: re.Match[str]) -> str:
        text, name, narrowed = token[0], token[1], token[2]
        if name in seen:
            return f"(?P={name})"
        if name:
            seen.add(name)
            if narrowed == "d" or (not narrowed and digits and role_of(name) == "run"):
                narrowed = r"(?<!\d)\d+(?!\d)"
            return f"(?P<{name}>{narrowed or '[^/]' + repeat})"
        if text[0] == "[" and len(text) > 1:
            return text.replace("[!", "[^")
        if text == "**/":
            return "(?:.*/)?"
        return (
            "[^/]*" + repeat[1:] if text[0] == "*" else "[^/]" if text == "?" else re.escape(text)
        )

    try:
        return re.compile(_TOKEN.sub(translate, pattern))
    except re.error as error:
        raise ValueError(f"The pattern {pattern!r} is not valid: {error.msg}.") from error


def within(path: Path, readable: Callable[[Path], bool]) -> list[Path]:
    """Return the path if it can be read, else everything below it that can."""
    if readable(path):
        return [path]
    children = in_order(path.iterdir()) if path.is_dir() else []
    return [found for child in children for found in within(child, readable)]


def partitions(path: Path, base: Path) -> Fields:
    """Return the labels of folders named as Parquet's writers name them: ``algorithm=DE``."""
    parts = (re.fullmatch(r"(\w+)=([^=,]+)", part) for part in path.relative_to(base).parts[:-1])
    return {part[1]: part[2] for part in parts if part}


def copies(paths: Sequence[Path]) -> list[Path]:
    """List the files that are named as a copy of another, as ``run_1 (1).csv`` is."""
    originals = {path: _COPY.sub("", path.stem) for path in paths if _COPY.search(path.stem)}
    names = set(paths) if originals else set()
    return [path for path, stem in originals.items() if stem and path.with_stem(stem) in names]
