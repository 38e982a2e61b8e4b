"""What each variable of a log is, and what is compared by default. Nothing else reads names."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import xarray as xr

from evostats.log.lineage import lineage_names
from evostats.log.marks import DERIVED, MEASURED, MIXTURE
from evostats.log.names import COORDINATES, factors, listing, require, require_choice

Direction: TypeAlias = Literal["min", "max"]
Score: TypeAlias = Literal["best_so_far", "best", "mean", "median", "champion"]

SENSES: tuple[str, ...] = get_args(Direction)
SCORES: tuple[str, ...] = get_args(Score)
# Stands for the sense of a variable whose senses are in the coordinate ``objective_sense``.
EACH_OBJECTIVE = "objective_sense"
# A run that has ended keeps these scores.
CARRIED_SCORES = ("best_so_far", "champion")
# What a log without individuals may hold beside each generation's best, in the same units.
FITNESS_STATISTICS = ("mean_fitness", "median_fitness", "worst_fitness")
# The factors that are compared unasked, and whose runs are never pooled.
USUAL_GROUPS = ("algorithm", "experiment")
# The dimension that stands in where there is no factor, and its one label.
NO_FACTOR, ALL_RUNS = "group", "all"


@dataclass(frozen=True)
class _Quantity:
    words: str
    score: str = "mean"
    # What the log's ``optimum`` is the best value of.
    in_fitness_units: bool = False


_QUANTITIES = {
    "fitness": _Quantity("fitness", "best_so_far", True),
    "best": _Quantity("best fitness", "mean", True),
    "best_so_far": _Quantity("best-so-far fitness", "best_so_far", True),
    "fixed_budget": _Quantity("best-so-far fitness", "mean", True),
    "online": _Quantity("online performance", "mean", True),
    "offline": _Quantity("offline performance", "mean", True),
    **{name: _Quantity(name.replace("_", " "), "mean", True) for name in FITNESS_STATISTICS},
    "distance": _Quantity("distance to the target"),
    "drift": _Quantity("mean distance to the target"),
    "hamming_ball": _Quantity("individuals near the target"),
    "dominance_time": _Quantity("generation of dominance"),
    "lost": _Quantity("lost alleles"),
    "converged": _Quantity("converged genes"),
    "progress": _Quantity("progress"),
    "hypervolume": _Quantity("hypervolume"),
    "igd": _Quantity("IGD"),
    "qd_score": _Quantity("QD score"),
    "igd_plus": _Quantity("IGD+"),
    "fixed_target": _Quantity("evaluations to reach the target"),
    "ert": _Quantity("expected running time"),
    "ecdf": _Quantity("share of targets reached"),
    "area": _Quantity("area under the ECDF"),
}
_SCORE_WORDS = {
    "best_so_far": "best-so-far {}",
    "champion": "the champion's {}",
    "mean_of_runs": "the mean {} of the runs",
}


@dataclass(frozen=True)
class Role:
    """What a variable is.

    ``quantity`` is what it measures, whatever it is called, and ``score`` what stands for a run
    by default. ``optimum`` is its best possible value, where that is known. ``confirmed`` tells
    that a simulator, a format, an adapter or ``with_sense`` gave the sense.
    """

    name: str
    quantity: str
    sense: str | None
    confirmed: bool
    score: str
    optimum: xr.Variable | None
    precision: float | None
    dims: tuple[Hashable, ...]
    attrs: Mapping[str, Any]

    @property
    def is_fitness(self) -> bool:
        """Whether it is the objective's value, which without individuals is a generation's best."""
        return self.quantity == "fitness"

    @property
    def is_runtime(self) -> bool:
        """Whether its values are evaluations, infinite where a run never got there."""
        return self.quantity == "fixed_target" and "optimum" not in self.attrs

    @property
    def is_truth(self) -> bool:
        """Whether its values stand for true and false."""
        return self.quantity == "truth"

    @property
    def is_performance(self) -> bool:
        """Whether it judges runs, so that more evaluations are an advantage."""
        return self.sense is not None or self.is_fitness or self.is_truth

    @property
    def may_favour_short_runs(self) -> bool:
        """Whether a cheaper run can have the advantage, as in a lineage's mean gain."""
        return "lineage" in self.attrs

    @property
    def is_derived(self) -> bool:
        """Whether arithmetic or a reduction has changed a measure, so that its name is untrue."""
        return DERIVED in self.attrs or self.lost_optimum

    @property
    def lost_optimum(self) -> bool:
        """Whether arithmetic has parted its numbers from the log's ``optimum``."""
        return bool(self.attrs.get("optimum") == "unknown")

    def sign(self, purpose: str) -> float:
        """Return the factor that turns its values into losses, or say how to state the sense."""
        if self.sense is None:
            raise unstated_sense(self.name, purpose, changed="optimum" in self.attrs)
        return 1.0 if self.sense == "min" else -1.0

    def inherited(self) -> dict[str, Any]:
        """Return the attributes of a measure that is in the same units."""
        names = ("sense", "confirmed", "precision", "optimum", "costs_vary", "most_evaluations")
        return {name: self.attrs[name] for name in names if name in self.attrs}

    def scored(self, score: str) -> dict[str, Any]:
        """Return the attributes of its curve of this score, which has no individuals."""
        attrs = {**self.attrs, "quantity": self.quantity}
        attrs.pop("constrained", None)  # a score has ranked infeasible points last
        if self._needs_naming(score):
            attrs["score"] = score
        return attrs

    def words(self, score: str | None = None, *, error: bool = False) -> str:
        """Name it for a caption, with the score that stands for a run; "" for single values."""
        renamed = self.name != self.quantity and self.name not in _QUANTITIES
        words = words_for(self.name if renamed else self.quantity)
        if self.quantity == "distance" and not renamed and MEASURED not in self.attrs:
            words = "distance"  # a logged one may be a tour's length
        if "counts" in self.attrs:  # a running time by another clock
            words = words.replace("evaluations", self.attrs["counts"])
        if self.quantity == "derived":
            words = f"a value derived from {words_for(self.name)}"
        elif self.is_truth:
            is_own = renamed and self.name not in (self.attrs.get(MEASURED), MIXTURE)
            words = words_for(self.name) if is_own else f"a condition on {words_for(self.name)}"
        elif "radius" in self.attrs:
            words = f"individuals within {self.attrs['radius']:g} of the target"
        if error or self.attrs.get("optimum") == "zero":
            words = words.replace("fitness", "error").replace("performance", "error")
            words = words if "error" in words else f"error of {words}"
        score = self.attrs.get("score") if score is None else score
        if score and self._needs_naming(score) and (score != self.quantity or renamed):
            shares = self.is_truth and score == "mean"
            form = "the population's share of {}" if shares else _SCORE_WORDS.get(score)
            form = f"the {score} of {{}}" if self.quantity == "derived" and not form else form
            words = (form or f"{score} {{}}").format(words)
        details = ["averaged", "among"] if self.is_derived else ["measure", "averaged", "among"]
        if found := [self.attrs[name] for name in details if name in self.attrs]:
            words += f" ({', '.join(found)})"
        if self.quantity in ("derived", "truth") or self.name == MIXTURE:
            return words
        if self.lost_optimum:
            return f"{words}, transformed"
        in_fitness_units = _QUANTITIES.get(self.quantity, _Quantity("")).in_fitness_units
        is_misnamed = self.is_derived and self.name == self.attrs.get(MEASURED)
        return f"a value derived from {words}" if is_misnamed and not in_fitness_units else words

    def _needs_naming(self, score: str) -> bool:
        """Tell whether a score is something else than the variable's plain value."""
        if "individual" in self.dims or score == self.attrs.get("score"):
            return True
        return "generation" in self.dims and (self.is_fitness or score in CARRIED_SCORES)


def role_of(log: xr.Dataset, name: str, purpose: str = "This call") -> Role:
    """Say what a variable is. ``"fitness"`` finds the fitness under any name."""
    name = (fitness_name(log) or name) if name == "fitness" else name
    variable = require(log, name, purpose)
    attrs = variable.attrs
    if name in FITNESS_STATISTICS and attrs.get("quantity") == "derived":
        attrs = {}  # its name says what was derived
    quantity = "truth" if variable.dtype == bool else str(attrs.get("quantity", name))
    # These are what the fitness of a log without individuals consists of.
    summed_up = quantity == "derived" and any(other in log for other in FITNESS_STATISTICS)
    if name == "fitness" and (quantity in ("best", "best_so_far") or summed_up):
        quantity = "fitness"
    known = _QUANTITIES.get(quantity)
    sense = attrs.get("sense")
    if sense == EACH_OBJECTIVE:
        sense = None
    if sense is not None:
        require_choice("sense", sense, SENSES)
    score = known.score if known else "mean"
    if sense and not known and _has_champions(log, name):
        score = "champion"
    optimum = None
    if attrs.get("optimum") == "zero":
        optimum = xr.Variable((), 0.0)
    elif "optimum" not in attrs and (known.in_fitness_units if known else quantity == "derived"):
        optimum = log.variables.get("optimum")
    return Role(
        name=name,
        quantity=quantity,
        sense=sense,
        confirmed=bool(attrs.get("confirmed")),
        score=str(attrs.get("score", score)),
        optimum=optimum,
        precision=attrs.get("precision"),
        dims=variable.dims,
        attrs=attrs,
    )


def _has_champions(log: xr.Dataset, name: str) -> bool:
    """Tell whether each of a variable's values belongs to one of the fitness."""
    own = fitness_name(log)
    # A fitness that arithmetic has changed is asked for its sense again.
    if own is None or own == name or not {"sense", "optimum"} & {*log.variables[own].attrs}:
        return False
    dims = set(log.variables[name].dims)
    return dims == set(log.variables[own].dims) and bool(dims & {"generation", "individual"})


def optimum_when_asked(log: xr.Dataset, role: Role) -> xr.Variable | None:
    """Return the optimum for a call that asks for errors.

    That includes a variable of the user's own, where the log has no fitness to claim the optimum.
    """
    own = role.quantity not in _QUANTITIES and "optimum" not in role.attrs
    return log.variables.get("optimum") if own and fitness_name(log) is None else role.optimum


def unstated_optimum(problem: str) -> ValueError:
    """Word the error for an optimum that is needed and not stated."""
    return ValueError(
        f"{problem} State it with log.assign_coords(optimum=0.0), "
        'or optimum=("problem", [...]) for one value per problem.'
    )


def is_known_quantity(name: Hashable) -> bool:
    """Tell whether a name says what a variable measures."""
    return name in _QUANTITIES


def words_for(quantity: Any) -> str:
    """Put the name of a variable into words."""
    known = _QUANTITIES.get(quantity)
    return known.words if known else str(quantity).replace("_", " ")


def unstated_sense(name: str, purpose: str, *, changed: bool = False) -> ValueError:
    """Word the error for a sense that is needed and not stated."""
    low, high = (f'"{s}"' if name == "fitness" else f'{{"{name}": "{s}"}}' for s in SENSES)
    why = " Its numbers have changed since their sense was stated." if changed else ""
    return ValueError(
        f"{purpose} needs to know whether lower or higher {name} is better.{why} State it with "
        f"log.evo.with_sense({low}) or with_sense({high})."
    )


def _name_of(log: xr.Dataset, quantity: str) -> str | None:
    if quantity in log.data_vars:
        return quantity
    renamed = (n for n in log.data_vars if log.variables[n].attrs.get("quantity") == quantity)
    return next(map(str, renamed), None)


def fitness_name(log: xr.Dataset) -> str | None:
    """Find the fitness, also where it was renamed."""
    return _name_of(log, "fitness")


def _main_variable(log: xr.Dataset) -> str | None:
    measurable = "genome" in log.data_vars and "target_genome" in log.variables
    return fitness_name(log) or _name_of(log, "distance") or ("distance" if measurable else None)


def _other_variables(log: xr.Dataset) -> list[str]:
    bookkeeping = ("alive", "genome", "target_genome", *COORDINATES, *lineage_names(log))
    return [str(name) for name in log.data_vars if name not in bookkeeping]


def default_variable(log: xr.Dataset) -> str:
    """Choose the variable to analyse: ``fitness``, else ``distance``, else the only one."""
    if "min_fitness" in log.data_vars:
        require(log, fitness_name(log) or "fitness", "This call")
    main = _main_variable(log)
    names = [main] if main else _other_variables(log)
    if not names and "genome" in log.data_vars:
        raise ValueError(
            "The log has only genomes and no fitness: take a measure first, such as "
            'log.evo.drift() or log.evo.diversity(), or name the raw genes with var="genome".'
        )
    if len(names) != 1:
        raise ValueError(
            "The log has no 'fitness' or 'distance', so say which variable to use with var=. "
            f"Its variables are {listing(names)}."
        )
    return names[0]


def outcome_variables(log: xr.Dataset) -> list[str]:
    """List what a log's runs are judged by: fitness, else distance, else each of its metrics."""
    main = _main_variable(log)
    if main is not None and main not in log:
        return [main]
    return [
        name
        for name in ([main] if main else _other_variables(log))
        if log.variables[name].dtype.kind in "biuf"
        and not {"gene", "objective"} & {*log.variables[name].dims}
    ]


def run_labels(log: xr.Dataset) -> list[str]:
    """List the variables that label whole runs."""
    outer = {"run", *factors(log)}
    return [
        str(name)
        for name, variable in log.variables.items()
        if "run" in variable.dims and name != "run" and outer.issuperset(variable.dims)
    ]


def group_candidates(
    log: xr.Dataset, sizes: Mapping[Hashable, int], over: str | None = None
) -> list[str]:
    """List what a variable of these sizes could be compared by. Problems are never compared."""
    dims = [name for name in factors(log) if sizes.get(name, 0) > 1]
    labels = [name for name in run_labels(log) if name in USUAL_GROUPS]
    return [name for name in (*dims, *labels) if name not in ("problem", over)]


def default_by(
    log: xr.Dataset,
    sizes: Mapping[Hashable, int],
    over: str | None = None,
    *,
    must_be_clear: bool = True,
) -> str | None:
    """Choose the factor whose levels are the groups; None where all runs are one group.

    It is ``algorithm``, else ``experiment``, else the only factor besides ``problem``. Of several
    others, a call that draws or lists them all anyway takes the first.
    """
    found = group_candidates(log, sizes, over)
    found = [name for name in USUAL_GROUPS if name in found][:1] or found
    if len(found) > 1 and must_be_clear:
        raise ValueError(f"Say what to compare with by=. The factors are {listing(found)}.")
    return found[0] if found else None


def name_of_all_runs(log: xr.Dataset, sizes: Mapping[Hashable, int]) -> str:
    """Name the dimension of a single group: a factor with one level, else a new one."""
    single = [name for name in factors(log) if sizes.get(name) == 1]
    single.sort(key=lambda name: (name not in USUAL_GROUPS, name == "problem"))
    return single[0] if single else unused_name(NO_FACTOR, [*log.variables, *log.dims])


def unused_name(name: str, taken: Iterable[Hashable]) -> str:
    """Add underscores to a name until the user's names do not hold it."""
    names = set(taken)
    while name in names:
        name += "_"
    return name
