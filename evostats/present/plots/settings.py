"""Matplotlib's settings: those that the user has changed win over ours for print."""

from typing import Any


def setting(name: Any, default: Any = None) -> Any:
    """Return one of Matplotlib's settings."""
    from matplotlib import rcParams

    return rcParams.get(name, default)


def is_unset(*names: Any) -> bool:
    """Tell whether the user, and their style sheet, have left these settings as they come."""
    from matplotlib import rcParamsDefault

    return all(setting(name) == rcParamsDefault[name] for name in names)


def setting_or(name: str, ours: Any) -> Any:
    """Return the user's setting, or else our own."""
    return ours if is_unset(name) else setting(name)
