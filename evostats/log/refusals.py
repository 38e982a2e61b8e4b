"""The errors by which a verdict is refused."""

import xarray as xr


class UnsafeVerdictError(ValueError):
    """The log leaves a doubt that could overturn a finding.

    Attributes
    ----------
    finding : str
        The message without its remedies.
    """

    def __init__(self, finding: str, remedy: str = "") -> None:
        super().__init__(f"{finding} {remedy}".strip())
        self.finding = finding


class UnequalCostError(UnsafeVerdictError):
    """A finding rests on runs that had unequal budgets, or that were cut short.

    Attributes
    ----------
    budget : DataArray or None
        The largest number of evaluations that all groups had, per problem; fit for ``budget=``.
        None where the log cannot be read at a budget.
    finding : str
        The message without its remedies.
    """

    def __init__(self, finding: str, remedy: str = "", budget: xr.DataArray | None = None) -> None:
        super().__init__(finding, remedy)
        self.budget = budget
