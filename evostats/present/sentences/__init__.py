"""Results in words."""

from evostats.log.names import Log
from evostats.present.wording import for_console

__all__ = ["describe"]


def describe(result: Log, /) -> str:
    """Put a result into sentences for a paper: the finding, any caveat, then the method.

    Parameters
    ----------
    result : Dataset or DataArray
        The result of a test or a measure. For a log, the text says what it holds and how its runs
        ended. Up to 30 slices, such as problems, get a line each; more are counted.

    Returns
    -------
    str

    Examples
    --------
    >>> import evostats
    >>> print(evostats.datasets.load("ants").evo.kruskal().evo.describe())
    These populations differ (H(5) = 11.75, p = 0.0384, ...
    """
    from evostats.present.sentences.compose import paragraph

    return for_console(paragraph(result))
