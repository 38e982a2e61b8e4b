"""The text of figures: its size, its extent, its line breaks, and which of it is markup.

A figure's strings are plain text. Only `marked_up` brings markup into one, between two private
characters, so that a ``Tex`` label can be joined with labels that must stay as they are.
"""

import functools
import re
from typing import Any

from evostats.present.plots.settings import is_unset, setting
from evostats.present.tex import Tex

_OPEN, _CLOSE = "\ue000", "\ue001"
_MARKUP = re.compile(f"{_OPEN}(.*?){_CLOSE}", re.DOTALL)
# A line may end after a space or one of these signs, and never within markup.
_WORD = re.compile(f"(?:{_OPEN}.*?{_CLOSE}|[^ /_{_OPEN}-]|(?<![A-Za-z]{{2}})-)*[ /_-]?", re.DOTALL)
_LETTER = re.compile(f"{_OPEN}.*?{_CLOSE}|.", re.DOTALL)

_LEAST_POINTS = 7.0
_POINTS = {
    "axes.labelsize": 8.0,
    "axes.titlesize": 8.0,
    "legend.fontsize": 7.5,
    "xtick.labelsize": 7.0,
    "ytick.labelsize": 7.0,
}
# Hinting makes small text on a screen this much wider than it is in print.
_HINTED = 1.07


def marked_up(text: str | Tex) -> str:
    """Make a label into a string of a figure."""
    if not isinstance(text, Tex):
        return str(text)
    return "\n".join(f"{_OPEN}{line}{_CLOSE}" for line in text.source.split("\n"))


def words(text: str) -> list[str]:
    """Split a string of a figure wherever a line may end."""
    return list(filter(None, _WORD.findall(text)))


def pieces(text: str) -> list[str | Tex]:
    """Split a string of a figure into its plain text and its markup."""
    return [Tex(piece) if i % 2 else piece for i, piece in enumerate(_MARKUP.split(text))]


def for_matplotlib(*texts: str) -> tuple[list[str], dict[str, Any]]:
    """Return strings as Matplotlib takes them, and the keywords under which it must read them."""
    if not any(_OPEN in text for text in texts):
        return list(texts), {"parse_math": False, "usetex": False}
    usetex = setting("text.usetex")
    return [_escaped(text, usetex) for text in texts], {"parse_math": True, "usetex": usetex}


def _escaped(text: str, usetex: bool) -> str:
    if usetex:
        return "\n".join(map(as_latex, text.split("\n")))
    return "".join(x.source if isinstance(x, Tex) else x.replace("$", r"\$") for x in pieces(text))


def as_latex(text: str) -> str:
    """Write a string of a figure as LaTeX."""
    from evostats.present.tables.markup import latex_text

    return "".join(x.source if isinstance(x, Tex) else latex_text(x) for x in pieces(text))


def put(artist: Any, text: str, size: float) -> None:
    """Give a Text its string and size."""
    (string,), reading = for_matplotlib(text)
    artist.set_text(string)
    artist.set_fontsize(size)
    artist.set_parse_math(reading["parse_math"])
    artist.set_usetex(reading["usetex"])


def points(kind: str = "xtick.labelsize") -> float:
    """Return the size of a kind of text: the user's if Matplotlib has one, else that for print."""
    from matplotlib.font_manager import FontProperties

    if is_unset(kind, "font.size"):
        return _POINTS[kind]
    size = FontProperties(size=setting(kind)).get_size_in_points()
    if isinstance(setting(kind), str):  # such as "small", which must stay legible
        return float(max(size, min(_LEAST_POINTS, setting("font.size"))))
    return float(size)


def line_height(size: float) -> float:
    """Return the inches from one line of text to the next."""
    return 1.25 * size / 72


def extent(text: str, size: float) -> tuple[float, float]:
    """Return the width and height of a string, in inches."""
    if not text:
        return 0.0, 0.0
    font, lines = _font(), text.split("\n")
    return size * max(_width(line, font) for line in lines), len(lines) * line_height(size)


def _font() -> tuple[Any, ...]:
    """Return the settings on which the width of a line depends."""
    families = setting("font.family")
    names = (name for family in families for name in setting(f"font.{family}", [family]))
    return tuple(names), setting("font.weight"), setting("text.usetex")


@functools.lru_cache(maxsize=8192)
def _width(line: str, font: tuple[Any, ...]) -> float:
    """Return the inches that a line takes for each point of its size."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    (string,), reading = for_matplotlib(line)
    ismath: Any = "TeX" if reading["usetex"] else reading["parse_math"] and "$" in string
    width = text_to_path.get_text_width_height_descent(string, FontProperties(size=10), ismath)[0]
    return _HINTED * float(width) / 10 / 72


def fitted(text: str, width: float, size: float, most_lines: int = 99) -> str:
    """Break text into lines of at most so many inches. What is still too long loses its middle."""
    font = _font()

    def fits(line: str) -> bool:
        return size * _width(line.rstrip(), font) <= width

    lines: list[str] = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in [paragraph] if fits(paragraph) else words(paragraph):
            for piece in [word] if fits(word) else _LETTER.findall(word):
                if lines[-1] and not fits(lines[-1] + piece):
                    lines.append("")
                lines[-1] += piece
        lines[-1] += " "
    if len(lines) > most_lines:
        rest = _LETTER.findall("".join(lines[most_lines - 1 :]).rstrip())
        # Names often differ only at their end.
        halves = range(min(len(rest), 120) // 2, 0, -1)
        cuts = ("".join([*rest[:half], "…", *rest[-half:]]) for half in halves)
        whole = "".join(rest)
        lines[most_lines - 1 :] = [whole if fits(whole) else next(filter(fits, cuts), "…")]
    return "\n".join(line.rstrip() for line in lines)
