"""What is wrong with a figure's layout, by Matplotlib's own measure of what it draws."""

import itertools

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

_SLACK = 0.012  # inches; the box of a line of text has blank room above and below


def drawn_texts(figure):
    """Draw the figure, and return each text that it drew with its box in inches."""
    FigureCanvasAgg(figure)
    found, draw = {}, Text.draw

    def noting(text, renderer):
        if text.get_visible() and text.get_text().strip():
            box = text.get_window_extent(renderer)
            found[text] = box.transformed(figure.dpi_scale_trans.inverted())
        draw(text, renderer)

    Text.draw = noting
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = draw
    return found


def faults(figure):
    texts = {text: box.padded(-_SLACK) for text, box in drawn_texts(figure).items()}
    width, height = figure.get_size_inches()
    found = [f"{text} is too small" for text in texts if text.get_fontsize() < 7]
    found += [
        f"{text} leaves the figure"
        for text, box in texts.items()
        if box.x0 < 0 or box.y0 < 0 or box.x1 > width or box.y1 > height
    ]
    found += [
        f"{one} overlaps {other}"
        for (one, box), (other, rival) in itertools.combinations(texts.items(), 2)
        if box.x0 < rival.x1 and rival.x0 < box.x1 and box.y0 < rival.y1 and rival.y0 < box.y1
    ]
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    found += [
        f"a legend covers {ax}"
        for legend, ax in itertools.product(legends, figure.axes)
        if legend.get_window_extent().overlaps(ax.get_window_extent())
    ]
    found += [f"{ax} has no room" for ax in figure.axes if ax.bbox.height < 0.25 * figure.dpi]
    return found
