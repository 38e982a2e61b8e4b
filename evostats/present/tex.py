"""The one way to ask for markup in a label or a caption."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tex:
    r"""Text that is TeX, for a caption or a value of ``labels=``. All other text stays text.

    Parameters
    ----------
    source : str
        The markup, with mathematics between dollar signs.

    Examples
    --------
    >>> import evostats
    >>> evostats.Tex(r"$\mu$-ADE").source
    '$\\mu$-ADE'
    """

    source: str
