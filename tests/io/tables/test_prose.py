import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

BEST = (9.5, 4.5, 2.5)


@pytest.mark.parametrize(
    "line",
    [
        "Generation {k}: best = {best}",
        "Generation {k}: best = {best}, mean = 12.0",
        "2024-05-01 12:30:0{k},123 INFO Gen {k}/100 | Best Fitness: {best} | took 0.{k}s",
        "[iter {k:4}] loss={best:e} sigma=0.5",
        "Iteration {k} best cost {best}",
        "Iteration {k}: {best}",
        "\x1b[32mGeneration {k}\x1b[0m: best = \x1b[1m{best}\x1b[0m",
        "gen={k}, best_fitness={best}, best_solution=[0, 1, 1]",
    ],
)
@pytest.mark.parametrize("above", ["", "Starting the search\nPopulation: 20\n"])
def test_a_printed_log_gets_its_pattern(follow_text, line, above):
    text = above + "".join(line.format(k=k, best=best) + "\n" for k, best in enumerate(BEST, 1))
    (log,) = follow_text(text, "is a printed log", "log.txt").values()
    assert log.fitness.sel(generation=[1, 2, 3]).values.tolist() == [list(BEST)]


def test_earlier_lines_label_later_ones(follow_text, read_text):
    text = "== Run 1 ==\nGen 0: best=9,5\nGen 1: best=2,5\n== Run 2 ==\nGen 0: best=7,5\nDone\n"
    expected = [[9.5, 2.5], [7.5, np.nan]]
    log = read_text(text, line=["Run {run}", "Gen {generation}: best = {fitness}"])
    assert_array_equal(log.fitness, expected)
    offered = next(iter(follow_text(text, "is a printed log").values()))
    assert_array_equal(offered.fitness.sel(run=[1, 2]), expected)


def test_placeholders_take_whole_values(read_text):
    text = "L-SHADE on f1: -1.5e-3.\nDE on f1: np.float64(2.5), done\nPSO on f1: inf\n"
    log = read_text(text, line=r"{algorithm} on {problem:f\d+}: {fitness}")
    assert log.algorithm.values.tolist() == ["L-SHADE", "DE", "PSO"]
    assert log.fitness.values.ravel().tolist() == [-0.0015, 2.5, np.inf]


def test_patterns_that_do_not_fit(read_text, follow_text):
    text = "Gen 1: best = 9.5\nGen 2: best = 2.5\n"
    (log,) = follow_text(text, "No line of log.csv is like", line="Step {generation}").values()
    assert log.fitness.values.tolist() == [[9.5, 2.5]]
    with pytest.raises(ValueError, match="needs a placeholder"):
        read_text(text, line="Gen")
    with pytest.raises(ValueError, match="is not valid"):
        read_text(text, line="{fitness:(}")


def test_a_table_with_remarks_is_no_printed_log(read_text):
    log = read_text("run,fitness,note\n1,2.5,gen=5 best=3\n2,3.5,gen=6 best=4\n")
    assert log.fitness.values.tolist() == [2.5, 3.5]


LINE = "Gen {generation}: best = {fitness}"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("2.5D-02", 0.025),
        ("\N{MINUS SIGN}2.5e\N{MINUS SIGN}02", -0.025),
        ("2.e-3", 0.002),
        ("1,234.5", 1234.5),
        ("2,5", 2.5),
        ("2.5, mean = 3", 2.5),
        ("2.5 (3 s)", 2.5),
    ],
)
def test_spellings_of_a_number(read_text, written, value):
    assert read_text(f"Gen 0: best = {written}\n", line=LINE).fitness.item() == value


@pytest.mark.parametrize(
    ("written", "placeholder"),
    [
        *(
            (written, "{fitness}")
            for written in ("2.5\xd710^-2", "2.5 x 10^3", "2.5*10**3", "10^-2", "10\u207b\xb2")
        ),
        *((written, "{fitness}") for written in ("1.5%", "1/3", "1 234.5", "1'234", "1.5k")),
        ("2.5-100", "{fitness}"),
        ("1/3 ok", "{fitness}/* ok"),
        ("1,234.5", "{fitness},"),
        ("2.5", "{fitness}."),
        ("25", "{fitness} {time}"),
        ("2.5e-3", r"{fitness:[\d.]+}"),
        ("-2.5", r"*{fitness:[\d.]+}"),
    ],
)
def test_a_placeholder_never_takes_part_of_a_number(read_text, written, placeholder):
    with pytest.raises(ValueError, match=r"line 1: \{fitness\} would take only"):
        read_text(f"Gen 0: best = {written}\n", line=LINE.replace("{fitness}", placeholder))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Gen 3/100 best 1.5%", "Gen {generation}* best {fitness}%"),
        ("3,1.5", "{generation},{fitness}"),
        ("3 100 1.5", "{generation} {evaluations} {fitness}"),
        ("3:1.5", "{generation}: {fitness}"),
    ],
)
def test_a_pattern_may_spell_out_what_follows_a_number(read_text, text, line):
    assert read_text(text, line=line).fitness.sel(generation=3).item() == 1.5


def printed(heading, names, run="Run {run}\n", row="Gen {gen}: best = {best}\n"):
    """Print three generations of two runs under each heading."""
    text = ""
    for k, name in enumerate(names):
        text += heading.format(name=name)
        for number in (0, 1):
            text += run.format(run=number)
            for gen, best in enumerate(BEST):
                text += row.format(name=name, run=number, gen=gen, best=best + 10 * k + number)
    return text


@pytest.mark.parametrize(
    ("names", "heading", "lines"),
    [
        (["DE", "PSO"], "Algorithm: {name}\n", {}),
        (["Ant", "Bee"], "solver = {name}\nPopulation: 20\n", {}),
        (["Ant", "Random Search", "Random Walk"], "Algorithm: {name}\n", {}),
        (["DE", "PSO", "Ant"], "=== {name} ===\n", {}),
        (["Ant", "Bee"], "Selection method: rank\nMethod: fast\nAlgorithm: {name}\n", {}),
        (["DE", "CMA-ES"], "Running {name}\n", {}),
        (["DE", "PSO"], "", {"run": "", "row": "algo={name} seed={run} iter={gen} best={best}\n"}),
        (["DE", "PSO"], "", {"run": "", "row": "[{name}] run {run} gen {gen} best={best}\n"}),
        (["DE", "PSO", "Ant"], "", {"run": "", "row": "{name} run {run} gen {gen} best={best}\n"}),
    ],
)
def test_the_offered_pattern_keeps_algorithms_apart(follow_text, names, heading, lines):
    (log,) = follow_text(printed(heading, names, **lines), "is a printed log").values()
    expected = 10 * np.arange(len(names))[:, None, None] + [[0], [1]] + BEST
    assert_array_equal(log.fitness.sel(algorithm=names), expected)


EXPECTED = 10 * np.arange(2)[:, None, None] + [[0], [1]] + BEST


@pytest.mark.parametrize(
    "heading",
    ["{name}\n", "*** {name} ***\n", "Starting search\nRunning {name}\nRunning time: 3\n"],
)
@pytest.mark.parametrize("names", [["DE", "PSO"], ["ant", "bee"]])
@pytest.mark.parametrize("run", ["", "Run {run}\n"])
def test_no_offer_pools_the_rows_under_headings(follow_text, heading, names, run):
    logs = follow_text(printed(heading, names, run=run), "is a printed log").values()
    assert_array_equal(next(iter(logs)).fitness.sel(algorithm=names), EXPECTED)
    assert all(log.sizes["run"] == 2 for log in logs)


@pytest.mark.parametrize(
    ("names", "heading", "row"),
    [
        (["Tabu", "Simulated Annealing"], "{name}\n", "Gen {gen}: best = {best}\n"),
        (["20, 0.5", "50, 0.5"], "Parameters: {name}\n", "Gen {gen}: best = {best}\n"),
        (["ant", "bee"], "", "Gen {gen}: best = {best} {name}\n"),
    ],
)
@pytest.mark.parametrize("line", [(), LINE])
def test_a_heading_without_a_pattern_is_named(follow_text, names, heading, row, line):
    text = printed(heading, names, run="", row=row)
    assert not follow_text(text, f"pass over '.*({'|'.join(names)})'", line=line)


def test_a_pattern_of_ones_own_is_completed_by_the_heading(follow_text):
    text = printed("{name}\n", ["DE", "PSO"], run="")
    (log,) = follow_text(text, "passes over 'PSO'", line=LINE).values()
    assert_array_equal(log.fitness.sel(algorithm=["DE", "PSO"]), EXPECTED)


def test_a_setting_in_a_heading_parts_runs_with_distinct_seeds(follow_text):
    text = printed("dim = {name}\n", [10], run="Seed {run}\n")
    text += printed("dim = {name}\n", [30], run="Seed 1{run}\n")
    (log,) = follow_text(text, "is a printed log").values()
    assert dict(log.sizes) == {"dim": 2, "run": 2, "generation": 3}


@pytest.mark.parametrize(
    "block",
    [
        "=== {a} on {p}, seed {r} ===\nGen 0: best={y}\n",
        "10:00:0{r} INFO {a} {p} run={r} best={y}\n",
    ],
)
def test_every_word_that_varies_is_named(follow_text, block):
    algorithms, problems = ["DE", "CMA"], ["tank", "pipe", "beam"]
    cells = enumerate(itertools.product(algorithms, problems, (0, 1)))
    text = "".join(block.format(a=a, p=p, r=r, y=y) for y, (a, p, r) in cells)
    (log,) = follow_text(text, "is a printed log").values()
    fitness = log.fitness.sel(algorithm=algorithms, problem=problems)
    assert fitness.values.ravel().tolist() == list(range(12))


def test_headings_that_differ_between_files(write, follow):
    names = ["DE", "DE", "PSO", "PSO"]
    write({f"out/{k}.log": f"Running {a}\nGen 0: best = {k}\n" for k, a in enumerate(names)})
    (log,) = follow("out", "is a printed log").values()
    assert log.fitness.sel(algorithm="PSO").values.ravel().tolist() == [2, 3]


def test_what_pycma_prints_is_named(follow_text):
    text = "Iterat #Fevals   function value\n    1      7 1.5e+00\nfinal/bestever f-value = 1 1\n"
    assert not follow_text(text, "is what pycma prints.*outcmaes")


def test_other_numbers_do_not_spoil_the_pattern(follow_text):
    text = "".join(f"Gen {k}: best = {y} solved {k}/10 acc=95%\n" for k, y in enumerate(BEST))
    (log,) = follow_text(text, "is a printed log").values()
    assert log.fitness.values.tolist() == [list(BEST)]


def test_final_results_under_headings(follow_text):
    text = "Algorithm: DE\nRun 1: best = 1.5\nRun 2: best = 2.5\n"
    (log,) = follow_text(text + text.replace("DE", "PSO"), "is a printed log").values()
    assert log.fitness.sel(algorithm=["DE", "PSO"]).values.tolist() == [[1.5, 2.5]] * 2


def test_several_runs_that_scipy_printed(follow_text):
    text = printed("", ["DE"], run="", row="differential_evolution step {gen}: f(x)= {best}\n")
    (log,) = follow_text(text, "is a printed log").values()
    assert log.fitness.values.tolist() == [[9.5, 4.5, 2.5], [10.5, 5.5, 3.5]]


def test_fortran_exponents_are_no_header(follow_text, read_text):
    text = "".join(f"Gen {k}: best = 2.5D-0{k}\n" for k in range(3))
    (log,) = follow_text(text, "is a printed log").values()
    assert log.fitness.values.tolist() == [[2.5, 0.25, 0.025]]
    log = read_text("2.5D+00\n2.5D-01\n", rows="run")
    assert log.fitness.values.tolist() == [2.5, 0.25]


def test_a_heading_is_kept_where_the_next_is_far_below(follow_text):
    curve = "".join(f"Gen {k}: best = 2.5\n" for k in range(2100))
    (log,) = follow_text(f"Running DE\n{curve}Running PSO\n{curve}", "is a printed log").values()
    assert log.algorithm.values.tolist() == ["DE", "PSO"]


def test_no_offer_reads_a_part_of_the_lines(follow_text):
    row = "{name} run {run} gen {gen} best={best}\n"
    text = printed("", ["ant", "tabu search"], run="", row=row)
    assert not follow_text(text, "in lines like .* and like .* a pattern for both")


def test_statistics_on_a_line_each(follow_text):
    text = "".join(
        f"-- Generation {k} --\n Min {y}\n Max 20\n Avg 15\n" for k, y in enumerate(BEST)
    )
    (log,) = follow_text(text, "is a printed log").values()
    assert log.fitness.values.tolist() == [list(BEST)]
    assert log.mean_fitness.values.tolist() == [[15] * 3]


def test_the_best_is_the_fitness_beside_the_current(follow_text):
    text = "".join(f"iter {k}: current cost = 20, best cost = {y}\n" for k, y in enumerate(BEST))
    (log,) = follow_text(text, "is a printed log").values()
    assert log.fitness.values.tolist() == [list(BEST)]


def test_no_offer_reads_one_of_a_lines_algorithms(follow_text):
    text = "".join(f"Gen {k}: DE best = {y}, PSO best = 3\n" for k, y in enumerate(BEST))
    assert not follow_text(text, "hold several algorithms")


def test_no_offer_takes_a_part_of_a_name(follow_text):
    assert not follow_text(printed("{name}\n", ["GA elitist", "GA", "DE"], run=""), "GA elitist")


def test_no_wildcard_passes_over_a_setting(follow_text):
    text = printed("", [10, 30], run="", row="seed {name}{run} gen {gen} ({name}) best={best}\n")
    assert not follow_text(text, "pass over")


CURVE = "".join(f"Gen {k}: best = {y}\n" for k, y in enumerate(BEST))


@pytest.mark.parametrize(
    "last",
    [
        "Final best = 1.5",
        "Gen 3 (converged): best = 1.5",
        "Best value found: 1.5",
        "Done after 3 generations, result: 1.5",
        "Minimum = 1.5e0",
        "Optimum found: 1.5",
    ],
)
@pytest.mark.parametrize("end", ["", "\n", "\nBye\n"])
def test_a_result_that_ones_own_pattern_passes_over_is_asked_about(follow_text, last, end):
    logs = follow_text(CURVE + last + end, "line 4 holds a result", line=LINE)
    *alone, without = logs.values()
    assert without.fitness.values.tolist() == [list(BEST)]
    assert all(log.fitness.min() == 1.5 for log in alone)
    assert alone or not last.startswith("Final")


def test_a_final_result_is_compared_with_its_own_run(follow_text):
    text = f"Run 1\n{CURVE}Run 2\nGen 0: best = 7.5\nRun 2 ends, final best = 2.5\n"
    assert follow_text(text, "line 7 holds a result", line=["Run {run}", LINE])


def test_a_run_whose_line_differs_is_not_dropped(follow_text, read_text):
    text = "Run 1: best = 2.5\nRun 2 (restarted): best = 2.5\nRun 3: best = 1.5\n"
    follow_text(text, "line 2 holds a result", line="Run {run}: best = {fitness}")
    log = read_text(text, line="Run {run}*: best = {fitness}")
    assert log.fitness.values.tolist() == [2.5, 2.5, 1.5]


@pytest.mark.parametrize(
    "last",
    ["Final best = 0.12", "Best: 0.123456", "Test error = 3.5", "Best solution: [1, 2]", "Time: 3"],
)
def test_a_last_line_that_adds_no_result_is_passed_over(read_text, last):
    text = f"Initial best = 20\nGen 0: best = 9.5000\nGen 1: best = 0.1235\n{last}\n"
    assert read_text(text, line=LINE).fitness.values.tolist() == [[9.5, 0.1235]]


def test_improvements_that_the_next_row_holds_are_passed_over(read_text, follow_text):
    text = "Gen 0: best = 9.5\nNew best = 4.5\nNew best = 2.5\nGen 1: best = {}\n"
    assert read_text(text.format(2.5), line=LINE).fitness.values.tolist() == [[9.5, 2.5]]
    assert follow_text(text.format(3.5), "line 3 holds a result", line=LINE)


def test_final_lines_alone_need_no_word_on_their_curves(read_text):
    text = f"{CURVE}Final best = 1.5\n{CURVE}Final best = 2.0\n"
    log = read_text(text, line="Final best = {fitness}", rows="run")
    assert log.fitness.values.tolist() == [1.5, 2]
