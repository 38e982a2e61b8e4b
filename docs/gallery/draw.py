"""Draw the gallery's pictures from its own code: python docs/gallery/draw.py."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[1] / "gallery.md"
# A block of code, and the text up to the next one, which shows its figures in their order.
SECTION = re.compile(r"^```python\n(.*?)^```(.*?)(?=^```python|\Z)", re.MULTILINE | re.DOTALL)
PICTURE = re.compile(r"!\[.*?\]\((.*?)\)")
DPI = 120


def main() -> None:
    """Run each block, and save its figures under the names that the page gives them."""
    plt.switch_backend("agg")
    names: dict[str, object] = {}
    for code, text in SECTION.findall(PAGE.read_text("utf-8")):
        exec(code, names)
        for number, path in zip(plt.get_fignums(), PICTURE.findall(text), strict=True):
            plt.figure(number).savefig(PAGE.parent / path, dpi=DPI, pil_kwargs={"optimize": True})
        plt.close("all")


if __name__ == "__main__":
    main()
