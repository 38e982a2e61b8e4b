"""Keeping a figure of many panels within a page."""

import math

from evostats.present.plots.canvas import Target

# In inches, within the margins of both A4 and Letter.
_WIDTH, _HEIGHT = 7.5, 10.0
# Fewer panels fit as they are, and more would be unreadable.
_SHRUNK = range(3, 31)


def on_a_page(ax: Target, panels: int) -> Target:
    """Return where to draw so many panels: the user's choice, or a figure as wide as a page."""
    if ax is not None or panels not in _SHRUNK:
        return ax
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(_WIDTH, min(1.1 + 2.5 * math.ceil(panels / 3), _HEIGHT)))
