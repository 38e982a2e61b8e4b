"""Files that no format can take at their word, and what the error says of them."""

import pytest

import evostats
from tests.io.formats.test_own_files import NEW, cec, coco, ioh, legacy

FALLING = list(range(14, 0, -1))
SUMMARY = "Algorithm,Problem,IndicatorName,ExecutionId,IndicatorValue\n"
NEVERGRAD = "loss,elapsed_budget,budget,optimizer_name\n"
OPTUNA = "number,value,params_x,state\n"
JSON = "IOHprofiler_f7_Own.json"


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def two_objectives():
    return ioh(False, 2, "") | {"d/f.dat": "evaluations raw_y F2\n9 2 3\n"}


@pytest.mark.parametrize(
    ("format", "files", "message"),
    [
        ("cec", {"a.txt": "1"}, "holds no file named like"),
        ("cec", {"DE_1_10.txt": "1 2\n3 4"}, "has 2 rows of 2 numbers"),
        ("cec", {"DE_1_10.txt": "1 2\n3 x"}, "line 2: 'x' is not a number"),
        ("cec", {"DE_1_10.txt": "1 2\n3"}, "line 2: 1 values where 2"),
        ("cec", {f"{d}/DE_1_10.txt": cec(FALLING, 3) for d in "ab"}, "same algorithm on the same"),
        ("cec", {"A_1_10.txt": cec(FALLING, 3), "B_1_10.txt": cec([1] * 16, 3)}, "mixes the lay"),
        ("cec", {"DE_1_10.txt": cec([1] * 16 + [900_000], 30)}, "does not fit the competition"),
        (None, dict.fromkeys(["DE_1_10.txt", "X1_10_pop.txt"], cec(FALLING, 51)), "results too"),
        (None, {"DE_1_10.txt": cec(FALLING, 51), "GA_1_10.mat": ""}, "GA_1_10.mat seem"),
        ("coco", {"a.txt": ""}, "no COCO .info or .dat"),
        ("coco", coco(NEW, ""), "no run with any evaluation"),
        ("coco", coco("", "1 0 5\n"), "should open with a header"),
        ("coco", coco(NEW, "1 0 5\n", "first"), "not of the form instance"),
        ("coco", coco(NEW, "1 0 5\n", "1:2|5, 2:2|5"), "holds 1 runs, but its index lists 2"),
        ("coco", {"f.info": "Precision = 1"}, "lists no .dat file"),
        (
            "coco",
            {"f.info": "Precision = 1\nf.dat, 1:1|5", "f.dat": NEW + "1 0 5\n"},
            "lacks funcId",
        ),
        ("ioh", {JSON: "{"}, "not IOHprofiler's JSON"),
        ("ioh", {JSON: "{}"}, "lacks 'algorithm'"),
        ("ioh", ioh(False, 2, "9 2 7\n"), "has 3 values a row"),
        ("ioh", legacy("maximization = 'up'"), "not true or false"),
        (
            "ioh",
            ioh(False, 2, "9 2\n") | within("b", ioh(True, 2, "9 2\n")),
            "One log has one sense",
        ),
        (
            "ioh",
            ioh(False, 2, "9 2\n") | within("b", two_objectives()),
            "differ in their objectives",
        ),
        ("ecj", {"a.stat": "Generation: 0"}, "only ECJ's long statistics"),
        ("ecj", {"a.stat": "0 1 2 2\n", "b.stat": ""}, "holds no generation"),
        ("ecj", {"a.stat": "0 1 2 2\n0 1 2 2\n"}, "generation 0 more than once"),
        ("ecj", {"a.stat": "0 1 2\n"}, "should hold a generation, then mean"),
        ("ecj", {"a.stat": "0 1 2 2\n1 1 9 3\n"}, "not the best so far"),
        ("pycma", {"fit.dat": "0 0 1 1 1 1 1 1\n"}, "holds no iteration"),
        ("jmetal_fronts", {"FUN0.csv": "1,2", "FUN1.csv": "1"}, "differ in their objectives"),
        ("jmetal_fronts", {"FUN0.csv": "1,2", "FUN1.csv": ""}, "holds no solution"),
        (None, {"FUN.csv": "0,5;1.500,5"}, "commas within numbers"),
        (None, {"DE_1_10.txt": cec(FALLING, 5).replace("14", "n/a", 1)}, "'n/a' is not a number"),
        (None, {"DE_1_10.txt": "Errors\n" + cec(FALLING, 51)}, "'Errors' is not a number"),
        ("jmetal_fronts", {"FUN.csv": "1,2", "VAR.csv": "3\n4"}, "has 2 solutions"),
    ],
)
def test_a_folder_is_refused(read, format, files, message):
    with pytest.raises(ValueError, match=message):
        read(files, format=format)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("cec", cec(FALLING, 3), "ALGORITHM_FUNCTION_DIMENSION"),
        ("deap", "nothing", "holds no logbook"),
        ("deap", "gen\tmin\nnothing\n", "No logbook has a row"),
        ("deap", "gen\tmin\tmax\n0\t1\t2\n1\t1\n2\t1\t2\n", "line 3: 2 values for 3 columns"),
        ("deap", "gen\tmin\n0\t1\n2\t1\n1\t1\n", "Generation 1 follows 2"),
        ("nevergrad", "loss,budget\n1,2\n", "needs one column named optimizer_name"),
        ("nevergrad", NEVERGRAD, "no rows"),
        ("nevergrad", NEVERGRAD + "1,9,9,CMA\n1,9,9,\n", "optimizer_name is empty in data row 2"),
        ("nevergrad", NEVERGRAD + "1,9,9,CMA\n" * 9 + "1,9,9,cma\n", "data row 10: 'cma'"),
        ("nevergrad", NEVERGRAD + "good,9,9,CMA\n", "loss must hold numbers"),
        ("optuna", OPTUNA + "0,1,1,COMPLETE\n" * 2, "Trial 0 occurs twice"),
        ("optuna", OPTUNA + "0,1,1,DONE\n", "has the state 'DONE'"),
        ("optuna", "number,params_x\n0,1\n", "no column 'value'"),
    ],
)
def test_a_file_is_refused(tmp_path, format, text, message):
    (tmp_path / "log.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        evostats.read(tmp_path / "log.txt", format=format)


def test_a_data_file_that_is_missing_is_named(read):
    with pytest.raises(FileNotFoundError, match=r"f\.dat, which is missing"):
        read({JSON: ioh(False, 2, "")[JSON]})


def test_one_sense_for_metrics_of_both_is_refused(read):
    with pytest.raises(ValueError, match="has its own sense"):
        read({"QualityIndicatorSummary.csv": SUMMARY + "A,P,HV,0,1\nA,P,EP,0,1\n"}, sense="min")


def test_logbook_objects_are_refused():
    from deap import tools

    with pytest.raises(TypeError, match="Expected a DEAP Logbook"):
        evostats.from_logbook([1])
    logbook = tools.Logbook()
    with pytest.raises(ValueError, match="is empty"):
        evostats.from_logbook(logbook)
    logbook.record(gen=0, fitness={"min": [1, 2]})
    with pytest.raises(ValueError, match="3 senses for statistics of 2"):
        evostats.from_logbook(logbook, sense=["min"] * 3)
    logbook.record(gen=1)
    with pytest.raises(ValueError, match="chapter 'fitness' lacks"):
        evostats.from_logbook(logbook)
