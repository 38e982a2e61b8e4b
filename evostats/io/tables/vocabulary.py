"""What people call their columns."""

import functools
import re
import unicodedata
from collections.abc import Collection

from evostats.io.tables.limits import MOST_COLUMNS


def _of_fitness(*words: str) -> str:
    forms = ["{}", "{}_fitness", "fitness_{}", "{}_fit", "fit_{}", "{}_f", "f_{}", "{}_score"]
    forms += ["{}_cost", "{}_error", "{}_value", "{}_objective", "{}_loss", "{}_aptitud"]
    return " ".join(form.format(word) for form in forms for word in words)


# Where a table has several names of one role, the earliest has it and the others are extras.
_NAMES = {
    "algorithm": "algorithm algorithm_name algo alg alg_name algorithm_id method optimizer "
    "optimiser optimizer_name solver approach heuristic algoritmo algorithme algorithmus metodo",
    "problem": "problem problem_name problem_id function function_name function_id func func_id "
    "fid test_function objective_function benchmark dataset task env environment problema "
    "probleme funcion funcao fonction funktion",
    "experiment": "experiment experimento",
    "metric": "metric indicator metric_name indicator_name",
    "run": "run run_id run_no run_number run_index n_run replicate replication repetition repeat "
    "rep execution execution_id ejecucion corrida execucao lauf seed random_seed semilla trial",
    "generation": "update generation gen n_gen generation_id generation_number iteration iter "
    "n_iter generacion geracao iteracion iteracao epoch step milestone checkpoint",
    "individual": "individual individual_id individual_index ind ind_id indiv individuo individu "
    "particle particle_id member agent",
    "fitness": f"fitness fit fitness_value aptitud aptidao {_of_fitness('best', 'mejor')} "
    "final_fitness gbest global_best best_so_far best_fitness_so_far best_ever",
    "min_fitness": _of_fitness("min", "minimum", "minimo"),
    "max_fitness": _of_fitness("max", "maximum", "maximo"),
    "mean_fitness": _of_fitness("mean", "avg", "average", "media", "promedio"),
    "median_fitness": _of_fitness("median"),
    "worst_fitness": _of_fitness("worst", "peor"),
    "std_fitness": _of_fitness("std", "sd", "stdev", "stddev"),
    "diversity": "diversity diversidad",
    "distance": "distance",
    "evaluations": "evaluations total_evaluations total_evals evaluation n_evaluations n_eval "
    "num_evaluations num_evals function_evaluations fitness_evaluations eval_count nfev nfe nfes "
    "fes fevals evaluaciones evals eval",
    "nevals": "nevals",
    "max_evaluations": "max_evaluations budget max_evals max_fes max_nfe max_nfev",
    "optimum": "optimum known_optimum optimal_value global_optimum global_minimum f_star "
    "best_known best_known_value best_known_solution bks",
    "genome": "genome genotype chromosome genes genoma cromosoma best_genome solution "
    "best_solution best_individual position bits bitstring best_x x",
    "target_genome": "target_genome",
    "violation": "violation least_violation constraint_violation cv",
    "finished": "finished",
    # Only a table of births has these, and `births` finds them.
    **dict.fromkeys(("birth_id", "parent_id", "birth_operator", "death"), ""),
}
ROLES = {role: [n.replace("_", "") for n in names.split()] for role, names in _NAMES.items()}
_ROLE_OF = {name: role for role, names in ROLES.items() for name in names}
# These may be any quantity, so they are the fitness only where nothing else is.
VAGUE_FITNESS = {"objective", "objectivevalue", "obj", "score", "cost", "loss", "error", "value"}
VAGUE_FITNESS |= {"finalerror", "result", "accuracy", "reward", "f", "fx", "fval", "fopt", "y"}
STATISTICS = tuple(role for role in ROLES if role.endswith("_fitness"))

LABELS = ("algorithm", "problem", "experiment", "metric")
# In a table of means, these count the runs behind each.
RUN_COUNTS = {"runs", "nruns", "numruns", "numberofruns", "count", "trials", "ntrials", "seeds"}
RUN_COUNTS |= {"nseeds", "numseeds", "repetitions", "repeats", "reps", "replicates"}

GENE = re.compile(r"(x|gene|genome|gen[eo]type|var|bit|locus|pos|position)_?(\d+)")
OBJECTIVE = re.compile(r"(f|y|obj|objective|fit|fitness)_?(\d+)")
INDEX = re.compile(r"|unnamed_\d+|index|level_0|index_level_0|row")
SUMMARY = re.compile(
    r"(mean|average|avg|median|total|sum|std|stdev|sd|overall|best|worst|min|max|rank|wins"
    r"|w_t_l|promedio|media|all|geo_?mean)(_(rank|ranks|ranking|dev|total))?|grand_total"
    r"|(friedman|wilcoxon)(_(test|score))?|(friedman|final)_(.+_)?rank(s|ing)?|(.+_)?p_?values?"
)
_COMPARISON = re.compile(
    r"(.+_)?(diff|difference|delta|ratio|improvement|gain|speed_?up)(_(pct|percent))?"
    r"|.+_(vs|minus)_.+"
)


def _with_word(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(.+_)?({alternatives})(_.+)?")


_PROBLEM_SIZE = re.compile(r"d|n_?vars?|(.+_)?(n?dims?|dimensions?|dimensionality|problem_size)")
_COMPONENTS = ("mutation", "mut", "crossover", "selection", "tournament", "elitism", "elite")
_SETTING = re.compile(
    r"n|k|f|cr|w|c1|c2|np|mu|lambda|p_?[mcx]|(mut|cx|ind)_?pb|.*pop(ulation)?_?size|pop"
    r"|sigma0?|alpha|beta|gamma|rho|lr|(learning|cooling)_rate|temperature|mode"
    r"|(step|batch|swarm|archive)_?size|max_(depth|gen\w*|iter\w*)"
    r"|(n|num|nb|no|number)_?(of_)?(particles|ants|bees|wolves|whales|fireflies|agents|islands"
    r"|individuals|elites)|(colony|pack)_?size"
    r"|.+_(prob|probability|limit|type|kind|mode|scheme)"
    rf"|(.+_)?({'|'.join(_COMPONENTS)}|tournsize|inertia|topology"
    r"|dims?|dimensions?|dimensionality|config|configuration|variant|strategy|setting|scenario"
    r"|treatment|condition|group|instance|operator|encoding|noise|param|params|population)(_.+)?"
)
_PARAMETER = re.compile(r".*(size|rate|prob|probability|pb|limit)|(max|n|num|nb)_.+")
_TIME = _with_word("time|runtime|walltime|timestamp|elapsed|duration|seconds|secs?|ms|cpu|tiempo")
_BOOKKEEPING = _with_word(
    r"date|memory|success|successful|solved|converged|found|hit|status|state|reason|termination"
    r"|message|notes?|comments?|valid|rank|age|parents?|host|hostname|node"
    r"|(in)?feasible|(in)?feasibility|violated|violations?|(max)?cv"
    r"|machine|worker|pid|job|seed|optimal"
)
_IDENTIFIER = re.compile(r"(.+_)?(file|file_?name|path|id|index)")
_QUANTITY = _with_word(
    "nodes|edges|vertices|cities|jobs|machines|items|capacity|lb|ub|bound|opt|size|length|makespan"
    "|distance|profit|weight|iterations|nit|generations|iqr|sem|var|ci|p_?value"
)
_QUALITY = _with_word(
    r"hv|hypervolume|igd|gd|spread|spacing|recall|auc|rmse|mse|mae|gap|entropy|variance|accuracy"
    r"|acc|error|loss|score|cost|fitness"
)
_FITNESS = _with_word("best|fitness|error|cost|loss|score|objective")
_OPTIMISED = _with_word("err|result|value|length|distance|makespan|profit|coverage|reward|energy")
_BETTER_END = {
    "max": _with_word("accuracy|acc|auc|reward|profit|hv|hypervolume"),
    "min": _with_word("error|err|loss|regret|rmse|mse|mae|igd"),
}
_NEGATED = _with_word("neg|negative|negated|minus|inv|inverse")
_NO_RESULT = _with_word("initial|start|first|baseline|target|optimal|known|gen|generation|iter")
_EVALUATIONS = _with_word(
    r"[nf]?evals?|evaluations?|n?fes|nfev?|ffes?|(function|func|fitness|objective|obj|f)_calls"
)
_NO_TOTAL = _with_word(
    "to|at|per|until|hit|best|first|target|max|budget|limit|rate|std|min|error|score|loss|acc|accuracy"
)
_STEPS = _with_word(r"gen\w*|iter\w*|epochs?")
_OTHER_COUNT = _with_word(r"size|length|depth|nodes|\w*\d")
_COST = _with_word(r"\w*eval\w*|n?calls|queries|samples|simulations|effort|work|spent|used")
_CURVE = re.compile(
    r"(?:^|_)(?:history|histories|hist|curves?|convergence|trace|trajectory|progress"
    r"|(?:per|by|over)_(?:gen|generations?|iter|iterations?))(?=_|$)"
)
_ALGORITHM = re.compile(
    r"(.+_)?(s?ga|ea|de|[a-z]*pso|es|cma|cmaes|aco|abc|sa|gwo|woa|l?shade|jade|nsga\w*|moead?|spea2"
    r"|random_search|hill_climb\w*|baseline|proposed|ours|alg(o|orithm)?_?[a-z\d])(_.+|\d+)?"
)
_PROBLEM = re.compile(
    r"(f|p|func|function|problem|zdt|dtlz|wfg|uf)_?\d+(_.+)?|step"
    r"|(sphere|rast|rosen|ackley|griewank|schwefel|one_?max).*"
)
# In "best_mean", the earlier of the two is the statistic and the other is its subject.
_STATISTIC_WORDS = {
    "mean": "mean|avg|average|ave|m[eé]dia|promedio|moyenne|mittelwert",
    "std": r"st(?:andar)?d?[\W_]*dev(?:iation)?|std|sd|desvio[\W_]*padr[aã]o|desviaci[oó]n"
    r"|[eé]cart[\W_]*type",
    "median": "median|mediana",
    "min": "min|minimum",
    "max": "max|maximum",
    "worst": "worst|peor|pior|pire",
    "best": "best|mejor|melhor|meilleur",
}
_STATISTIC = {
    statistic: re.compile(rf"(?:(?<![^\W_])|(?<=[a-z])(?=[A-Z]))(?i:{spellings})(?![a-z\d])")
    for statistic, spellings in _STATISTIC_WORDS.items()
}


@functools.lru_cache(maxsize=2 * MOST_COLUMNS)
def words(name: str) -> str:
    """Spell a name in lower case, without accents and with "_" between its words."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare).casefold()))


def letters(name: str) -> str:
    """Spell a name as `ROLES` does."""
    return words(name).replace("_", "")


@functools.lru_cache(maxsize=2 * MOST_COLUMNS)
def role_of(name: str) -> str | None:
    """Return the role that a name usually has."""
    return _ROLE_OF.get(letters(name))


def statistic_of(name: str) -> tuple[str, str] | None:
    """Split a name such as ``DE_mean`` or ``Std (error)`` into its statistic and its subject."""
    for statistic, pattern in _STATISTIC.items():
        # In "MAXSAT", only the whole is a word.
        match = pattern.search(name)
        if match and not (match[0].isupper() and name[match.end() :][:1].isalpha()):
            parts = (
                part.strip(" _.:()[]") for part in (name[: match.start()], name[match.end() :])
            )
            return statistic, "_".join(filter(None, parts))
    return None


def without_curve(name: str) -> str | None:
    """Return what is left of a name such as ``avg_history``, or None if it names no curve."""
    rest, count = _CURVE.subn("", words(name))
    return rest.strip("_") if count else None


def is_problem_size(name: str) -> bool:
    """Tell whether a name is that of a problem's size, which no run changes."""
    return bool(_PROBLEM_SIZE.fullmatch(words(name)))


def is_setting(name: str) -> bool:
    """Tell whether a name is that of something an experimenter sets."""
    known = is_problem_size(name) or bool(_SETTING.fullmatch(words(name)))
    return known and not words(name).endswith(("time", "count"))


def is_parameter(name: str) -> bool:
    """Tell a setting such as ``mutation_rate`` or ``dim``, which can name no algorithm."""
    is_size = any(map(is_problem_size, (name, *words(name).split("_"))))
    return is_size or bool(_PARAMETER.fullmatch(words(name)))


def may_name_variant(name: str) -> bool:
    """Tell a name such as ``no_mutation``, ``Tournament`` or ``DE_variant``."""
    parts = words(name).split("_")
    return any(part in _COMPONENTS or is_algorithm(part) for part in parts)


def is_time(name: str) -> bool:
    """Tell whether a name is that of a time or a duration."""
    return bool(_TIME.fullmatch(words(name)))


def is_bookkeeping(name: str) -> bool:
    """Tell whether a name is that of a time, a status or an id."""
    spelled = words(name)
    known = any(pattern.fullmatch(spelled) for pattern in (_TIME, _BOOKKEEPING, _IDENTIFIER))
    return known and not is_setting(name)


def may_identify_problem(name: str) -> bool:
    """Tell a name such as ``file`` or ``graph_id`` from ``worker_id`` or ``run_id``."""
    spelled = words(name)
    other = role_of(name) or _TIME.fullmatch(spelled) or _BOOKKEEPING.fullmatch(spelled)
    return bool(_IDENTIFIER.fullmatch(spelled)) and not other and not is_setting(name)


def is_quantity(name: str) -> bool:
    """Tell whether a header has a word for something measured, unlike an algorithm's name."""
    measured = is_bookkeeping(name) or (is_outcome(name) and not is_algorithm(name))
    return measured or bool(statistic_of(name) or _QUANTITY.fullmatch(words(name)))


def is_derived(name: str) -> bool:
    """Tell whether a header such as ``All`` or ``diff`` names something computed from others."""
    return bool(SUMMARY.fullmatch(words(name)) or _COMPARISON.fullmatch(words(name)))


def is_outcome(name: str) -> bool:
    """Tell whether a name is that of something measured, or of bookkeeping."""
    if role_of(name) in (*STATISTICS, "fitness", "evaluations", "nevals", "run", "genome"):
        return True
    return is_bookkeeping(name) or (bool(_QUALITY.fullmatch(words(name))) and not is_setting(name))


def suggests_fitness(name: str) -> bool:
    """Tell whether a name such as ``error_val`` or ``best_makespan`` has a word for a result."""
    spelled = words(name)
    other = is_bookkeeping(name) or is_setting(name) or may_be_cost(name)
    return bool(_FITNESS.fullmatch(spelled)) and not other and not _NO_RESULT.fullmatch(spelled)


def usual_sense(name: str) -> str | None:
    """Return the sense that a name such as ``test_accuracy`` or ``loss`` implies, if any."""
    senses = [sense for sense, pattern in _BETTER_END.items() if pattern.fullmatch(words(name))]
    return senses[0] if len(senses) == 1 and not _NEGATED.fullmatch(words(name)) else None


def may_be_objective(name: str) -> bool:
    """Tell whether a name has a word for something that is commonly optimised."""
    return bool(_OPTIMISED.fullmatch(words(name)))


def is_evaluations(name: str) -> bool:
    """Tell whether a name such as ``function_evals`` is that of the evaluations spent."""
    spelled = words(name)
    other = is_bookkeeping(name) or is_setting(name) or _NO_TOTAL.fullmatch(spelled)
    # "eval_fitness" is a fitness, and "fitness_evals" a count.
    return bool(_EVALUATIONS.fullmatch(spelled)) and not other and not spelled.endswith("fitness")


def may_be_cost(name: str) -> bool:
    """Tell whether a name is that of something which runs spend."""
    return bool(_COST.fullmatch(words(name)) or _EVALUATIONS.fullmatch(words(name)))


def counts_steps(name: str) -> bool:
    """Tell whether a name is that of a number of generations or iterations."""
    return bool(_STEPS.fullmatch(words(name)))


def may_count_evaluations(name: str) -> bool:
    """Tell whether a name leaves open that its column holds the evaluations spent."""
    other = is_outcome(name) or is_setting(name) or role_of(name) or counts_steps(name)
    return not (other or _NO_TOTAL.fullmatch(words(name)) or _OTHER_COUNT.fullmatch(words(name)))


def is_algorithm(name: str) -> bool:
    """Tell whether a name is that of a well-known algorithm."""
    return bool(_ALGORITHM.fullmatch(words(name)))


def is_problem(name: str) -> bool:
    """Tell whether a name is that of a benchmark problem."""
    return bool(_PROBLEM.fullmatch(words(name)))


def labels_in(text: str, role: str) -> frozenset[str]:
    """Find the algorithms or the problems that a title names, as in "# DE" or "Problem: tank"."""
    stated = re.findall(r"(\w+) *[:=] *([\w-]+)", text)
    is_known = is_algorithm if role == "algorithm" else is_problem
    # In small letters, these are ordinary words.
    free = {word for word in re.findall(r"[\w-]+", text) if not role_of(word)} - {"de", "es", "sa"}
    return frozenset([*filter(is_known, free), *(b for a, b in stated if role_of(a) == role)])


def dimension_of(labels: Collection[str]) -> str | None:
    """Tell what labels such as F1 and F2, DE and PSO, or run_1 and run_2 are labels of."""
    stems = {words(label).rstrip("0123456789_") for label in labels}
    if len(stems) == 1 and all(label[-1:].isdigit() for label in labels):
        (stem,) = stems
        if role_of(stem) in (*LABELS, "run", "generation", "individual"):
            return role_of(stem)
    problems, algorithms = sum(map(is_problem, labels)), sum(map(is_algorithm, labels))
    if 2 * problems > len(labels) or problems > max(2, 2 * algorithms):
        return "problem"
    return "algorithm" if algorithms > problems and 8 * algorithms >= len(labels) else None
