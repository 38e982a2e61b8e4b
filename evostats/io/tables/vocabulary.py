"""What people call their columns."""

import functools
import re
import unicodedata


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
    "run": "run run_id run_no run_number run_index replicate replication repetition repeat rep "
    "execution execution_id ejecucion corrida execucao lauf seed random_seed semilla trial",
    "generation": "generation gen n_gen generation_id generation_number iteration iter n_iter "
    "generacion geracao iteracion iteracao epoch step",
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
    "max_evaluations": "max_evaluations budget max_evals max_fes",
    "optimum": "optimum known_optimum optimal_value global_optimum global_minimum f_star "
    "best_known best_known_value best_known_solution bks",
    "genome": "genome genotype chromosome genes genoma cromosoma best_genome solution "
    "best_solution best_individual position bits bitstring best_x x",
    "target_genome": "target_genome",
    "violation": "violation constraint_violation cv",
    "finished": "finished",
}
ROLES = {role: [n.replace("_", "") for n in names.split()] for role, names in _NAMES.items()}
_ROLE_OF = {name: role for role, names in ROLES.items() for name in names}
# These may be any quantity, so they are the fitness only where nothing else is.
VAGUE_FITNESS = {"objective", "objectivevalue", "obj", "score", "cost", "loss", "error", "value"}
VAGUE_FITNESS |= {"finalerror", "result", "accuracy", "reward", "f", "fx", "fval", "fopt", "y"}
STATISTICS = tuple(role for role in ROLES if role.endswith("_fitness"))

GENE = re.compile(r"(x|gene|genome|gen[eo]type|var|bit|locus|pos|position)_?(\d+)")
OBJECTIVE = re.compile(r"(f|y|obj|objective|fit|fitness)_?(\d+)")
INDEX = re.compile(r"|unnamed_\d+|index|level_0|index_level_0|row")
_SETTING = re.compile(
    r"d|n|k|f|cr|w|c1|c2|np|mu|lambda|p_?[mcx]|(mut|cx|ind)_?pb|n_?var|.*pop(ulation)?_?size|pop"
    r"|(.+_)?(mutation|mut|crossover|selection|tournament|tournsize|elitism|elite|inertia|topology"
    r"|dims?|dimensions?|dimensionality|config|configuration|variant|strategy|setting|scenario"
    r"|treatment|condition|group|instance|operator|encoding|noise|param|params|population)(_.+)?"
)
_OUTCOME = re.compile(
    r"(.+_)?(time|runtime|walltime|timestamp|elapsed|duration|seconds|secs?|ms|cpu|date|memory"
    r"|success|successful|solved|converged|found|hit|status|state|reason|termination|message"
    r"|notes?|comments?|feasible|valid|violation|cv|rank|age|parents?|host|hostname|node|machine"
    r"|worker|pid|job|file|path|id|index|size|length|depth|generations|iterations|hv|hypervolume"
    r"|igd|gd|epsilon|spread|spacing|precision|recall|auc|rmse|mse|mae|gap|entropy|variance"
    r"|accuracy|error|loss|score|cost|fitness|seed|count|total)(_.+)?"
)
_ALGORITHM = re.compile(
    r"(.+_)?(s?ga|de|[a-z]*pso|es|cma|cmaes|aco|abc|sa|gwo|woa|l?shade|jade|nsga\w*|moead?|spea2"
    r"|random_search|hill_climb\w*|baseline|proposed|ours|alg(o|orithm)?_?[a-z\d])(_.+|\d+)?"
)
_PROBLEM = re.compile(
    r"(f|p|func|function|problem|zdt|dtlz|wfg|uf)_?\d+(_.+)?"
    r"|(sphere|rastrigin|rosenbrock|ackley|griewank|schwefel|one_?max).*"
)
SUMMARY = re.compile(
    r"(mean|average|avg|median|total|sum|std|stdev|sd|overall|best|worst|min|max|rank|wins"
    r"|w_t_l|promedio|media)(_(rank|ranks|ranking|dev|total))?|grand_total"
)


@functools.lru_cache(maxsize=4096)
def words(name: str) -> str:
    """Spell a name in lower case, without accents and with "_" between its words."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare).casefold()))


def letters(name: str) -> str:
    """Spell a name as `ROLES` does."""
    return words(name).replace("_", "")


def role_of(name: str) -> str | None:
    """Return the role that a name usually has."""
    return _ROLE_OF.get(letters(name))


def is_setting(name: str) -> bool:
    """Tell whether a name is that of something an experimenter sets."""
    return bool(_SETTING.fullmatch(words(name))) and not words(name).endswith(("time", "count"))


def is_outcome(name: str) -> bool:
    """Tell whether a name is that of something measured, or of bookkeeping."""
    known = role_of(name) in (*STATISTICS, "fitness", "evaluations", "nevals", "run", "genome")
    return known or (bool(_OUTCOME.fullmatch(words(name))) and not is_setting(name))


def is_algorithm(name: str) -> bool:
    """Tell whether a name is that of a well-known algorithm."""
    return bool(_ALGORITHM.fullmatch(words(name)))


def is_problem(name: str) -> bool:
    """Tell whether a name is that of a benchmark problem."""
    return bool(_PROBLEM.fullmatch(words(name)))
