"""The keywords that every test takes, declared and documented once."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar

from evostats.log.roles import Score
from evostats.measures.clocks import timed_by

_P = ParamSpec("_P")
_R = TypeVar("_R")

Unit: TypeAlias = Literal["run", "individual"]

DEFAULT_ALPHA = 0.05


class SampleOptions(TypedDict, total=False):
    """What decides the samples of a test.

    Attributes
    ----------
    by : str, optional
        What is compared: a factor, a label along ``run``, or ``"generation"``. By default
        ``algorithm``, else ``experiment``, else the only factor other than ``problem``, else
        ``generation``. Every other dimension gets a test of its own.
    unit : {"run", "individual"}, optional
        What a sample consists of: runs, unless each group has only one.
    score : {"best_so_far", "best", "mean", "median", "champion"}, optional
        The number that stands for a run. By default the best so far of the fitness, the champion's
        value of another variable with a sense, and else the population's mean, as it
        is wherever generations are compared.
    generation : label or "each", optional
        Test at this generation, in place of each run's end.
    budget : float, sequence of float, or DataArray, optional
        Test at this number of evaluations. ``math.inf`` takes the runs whatever they cost.
    clock : str, optional
        A variable that holds each run's cost so far, such as ``"seconds"``. Budgets are then
        counted in it, in place of evaluations.
    precision : float, optional
        Errors below this tie. By default the precision of the log's format, if it has one.
    alpha : float, default 0.05
        The significance level.
    """

    by: str | Sequence[str] | None
    unit: Unit | None
    score: Score | None
    generation: Any
    budget: Any
    clock: str | None
    precision: float | None
    alpha: float


def takes_sample_options(test: Callable[_P, _R]) -> Callable[_P, _R]:
    """Spell out a test's ``**options`` in its signature, and refuse any other keyword."""

    @functools.wraps(test)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if unknown := kwargs.keys() - spelled.parameters.keys():
            raise TypeError(
                f"{test.__name__}() got an unexpected keyword argument {min(unknown)!r}"
            )
        if kwargs.get("clock") is None:
            return test(*args, **kwargs)
        # A test may read the log beyond its samples, so all of it goes by that clock.
        call = spelled.bind(*args, **kwargs)
        log = next(iter(call.arguments))
        call.arguments[log] = timed_by(call.arguments[log], call.arguments["clock"])
        return test(*call.args, **call.kwargs)

    signature = inspect.signature(test)
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=DEFAULT_ALPHA if name == "alpha" else None,
            annotation=annotation,
        )
        for name, annotation in SampleOptions.__annotations__.items()
    ]
    spelled = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *shared])
    checked.__signature__ = spelled  # type: ignore[attr-defined]
    return checked
