"""Sequential parameter optimisation, the method of Bartz-Beielstein's SPOT."""

import math
from collections.abc import Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr

from evostats.log.names import listing, require_choice
from evostats.log.roles import SENSES
from evostats.parameters import require_count, require_positive
from evostats.simulators.logs import as_attributes, resolve_seed
from evostats.simulators.tuning.space import Parameter, Reals, read_space
from evostats.simulators.tuning.trials import Runner
from evostats.tracking import track

if TYPE_CHECKING:
    from evostats.simulators.tuning.surrogate import Surrogate

# Fitting the model takes time in the cube of the number of trials.
_MOST_TRIALS = 2000
_OWN_NAMES = ("trial", "seed", "score", "setting", "incumbent", "best", "test", "initial")


def tune(
    algorithm: Callable[..., Any],
    space: Mapping[str, Any],
    *,
    budget: int,
    seed: int | None = None,
    sense: Literal["min", "max"] | None = None,
    evaluations: float | None = None,
    repeats: int | None = None,
    **fixed: Any,
) -> xr.Dataset:
    """Search for the parameters with which a stochastic algorithm does best.

    A Latin hypercube takes the first quarter of the budget. Then a Kriging model of the trials
    proposes the setting of greatest expected improvement. It is repeated for as long as its mean
    rank beats the incumbent's, and takes over once both have had as many trials. The incumbent
    earns further trials as the search goes on.

    Parameters
    ----------
    algorithm : callable
        A simulator, or any function of keywords that returns a number or a log. If it takes
        ``seed``, each trial gets its own. A log scores as in a test, by default its best so far;
        of several runs, the median.
    space : mapping
        Per parameter, a tuple ``(low, high)`` or ``(low, high, "log")`` for a real number, a
        ``range`` for a whole number, or a list of choices.
    budget : int
        Calls of the algorithm, from 4 to 2,000.
    seed : int, optional
        By default a fresh one, which the result records.
    sense : {"min", "max"}, optional
        Which end of the score is best. A log states its own.
    evaluations : float, optional
        Score logs at this cost, or with ``math.inf`` at their ends. Needed where the tuned
        parameters change the cost of a run.
    repeats : int, optional
        Trials that the incumbent has earned by the end; by default the square root of the
        budget. Use 1 for a deterministic function.
    **fixed
        Passed to every call.

    Returns
    -------
    Dataset
        Per ``trial``: each parameter, ``score``, ``seed``, ``setting`` (the first trial with the
        same parameters), ``incumbent`` (the setting then thought best) and ``initial`` (part of the
        hypercube). ``best`` is the last incumbent. ``effect_NAME`` is the model's score along one
        parameter, with the others at their best. A NaN score counts as the worst.

    Examples
    --------
    >>> from evostats.simulators import es, tune
    >>> space = {"tau": (0.01, 1.0, "log"), "selection": ["comma", "plus"]}
    >>> trials = tune(es, space, budget=12, seed=1, dimensions=5, generations=30)
    >>> best = trials.sel(trial=trials.best)
    >>> log = es(**{name: best[name].item() for name in space}, dimensions=5, generations=30)
    """
    from evostats.simulators.tuning import surrogate

    parameters = read_space(space)
    if taken := [name for name in space if name in _OWN_NAMES or name in fixed]:
        raise ValueError(f"{listing(taken)} cannot be tuned: it is fixed, or a name in the result.")
    if not callable(algorithm):
        raise ValueError(f"algorithm={algorithm!r} must be a function, such as simulators.es.")
    require_count("budget", budget, 4, _MOST_TRIALS)
    repeats = math.isqrt(budget) if repeats is None else repeats
    require_count("repeats", repeats)
    require_choice("sense", sense, (*SENSES, None))
    if evaluations not in (None, math.inf):
        require_positive("evaluations", evaluations)
    seed = resolve_seed(seed)

    rng, runner = np.random.default_rng(seed), Runner(algorithm, fixed, sense, evaluations)
    seeds = rng.choice(2**31, budget, replace=False)
    design = surrogate.latin_hypercube(rng, parameters, max(2, budget // 4))
    history = _History(budget, len(parameters))
    scores, incumbents = np.empty(budget), np.empty(budget, int)
    search = _search(rng, parameters, design, history, repeats)
    point = next(search)
    for trial in track(range(budget), "Tuning"):
        setting = {p.name: p.value(unit) for p, unit in zip(parameters, point, strict=True)}
        scores[trial] = score = runner.score(setting, int(seeds[trial]))
        history.add(point, math.inf if math.isnan(score) else _loss(score, runner.sense))
        point = next(search)
        incumbents[trial] = history.incumbent
    if (history.losses == math.inf).all():
        raise ValueError(f"No trial had a finite score. The last gave {score} with {setting}.")

    model = surrogate.fit(parameters, history.points, history.losses)
    tried = zip(parameters, history.points.T, strict=True)
    variables: dict[str, Any] = {
        **{p.name: ("trial", p.labels(units), {"scale": p.scale}) for p, units in tried},
        "score": ("trial", scores),
        "seed": ("trial", seeds),
        "setting": ("trial", history.settings),
        "incumbent": ("trial", incumbents),
        "initial": ("trial", np.arange(budget) < len(design)),
        "best": history.incumbent,
        **_effects(model, history.points[history.incumbent], runner.sense),
    }
    settings = {"algorithm": algorithm, "seed": seed, "evaluations": evaluations}
    settings |= {"repeats": repeats, **fixed}
    trials = xr.Dataset(
        variables, {"trial": np.arange(budget), "test": "tune"}, as_attributes(settings)
    )
    trials["score"].attrs["sense"] = runner.sense
    return trials


class _History:
    """The trials so far. A setting is known by its first trial."""

    def __init__(self, budget: int, parameters: int) -> None:
        self.budget, self.incumbent = budget, 0
        self.points, self.losses = np.empty((0, parameters)), np.empty(0)
        self.settings = np.empty(0, int)

    def add(self, point: Reals, loss: float) -> None:
        self.points, self.losses = np.vstack([self.points, point]), np.append(self.losses, loss)
        self.settings = np.append(self.settings, (self.points == point).all(1).argmax())

    def count(self, setting: int) -> int:
        return int((self.settings == setting).sum())

    def leads(self, challenger: int) -> bool:
        from scipy.stats import rankdata

        ranks = rankdata(self.losses)
        new, old = (ranks[self.settings == s].mean() for s in (challenger, self.incumbent))
        return bool(new < old)


def _search(
    rng: np.random.Generator, space: list[Parameter], design: Reals, history: _History, repeats: int
) -> Generator[Reals, None, None]:
    """Yield the point to run next, once the last has been added to the history."""
    from evostats.simulators.tuning import surrogate

    for point in design:
        yield point
        if history.leads(history.settings[-1]):
            history.incumbent = history.settings[-1]
    model, fitted_at = None, 0
    while True:
        trials = len(history.losses)
        if history.count(history.incumbent) < math.ceil(repeats * trials / history.budget):
            yield history.points[history.incumbent]
            continue
        if trials > 1.2 * fitted_at:  # length scales are dear to fit, and change slowly
            model, fitted_at = None, trials
        model = surrogate.fit(space, history.points, history.losses, model)
        exhausted = np.flatnonzero(np.bincount(history.settings) >= repeats)
        yield model.propose(rng, history.points, history.points[exhausted])
        challenger = history.settings[-1]
        while history.leads(challenger):
            if history.count(challenger) >= min(repeats, history.count(history.incumbent)):
                history.incumbent = challenger
            else:
                yield history.points[challenger]


def _loss(score: Any, sense: str | None) -> Any:
    return -score if sense == "max" else score


def _effects(model: "Surrogate", best: Reals, sense: str | None) -> dict[str, xr.DataArray]:
    """Slice the model through the best setting."""
    effects = {}
    for column, parameter in enumerate(model.space):
        levels = parameter.levels()
        points = np.tile(best, (len(levels), 1))
        points[:, column] = levels
        coords = {f"{parameter.name}_level": parameter.labels(levels)}
        effects[f"effect_{parameter.name}"] = xr.DataArray(_loss(model.loss(points), sense), coords)
    return effects
