import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from evostats import combine, from_arrays
from tests.refusals.cases import CURVES, FINALS, FRONT, LOG, SUITE, A, Refusal, each


def draw(data, name=None, *args, **options):
    """Draw on a figure of its own, and count what the first panel shows."""
    figure, plot = Figure(), data.evo.plot
    (getattr(plot, name) if name else plot)(*args, ax=figure, **options)
    first = figure.axes[0]
    return sum(map(len, (first.lines, first.collections, first.patches, first.images)))


def copies(result, count):
    return result.expand_dims(setting=np.arange(count))


def joined_over_problems():
    return HALVES.groupby("half").map(lambda part: part.evo.friedman())


HALVES = SUITE.isel(problem=[0, 1, 2, 0]).assign_coords(
    problem=range(4), half=("problem", [0, 0, 1, 1])
)
TWO_METRICS = xr.Dataset({name: ("run", [1.0, 2, 6]) for name in ("time", "size")})


@each(
    Refusal(lambda: FINALS.evo.table("rtf"), "format='rtf' is not known ... 'latex'"),
    Refusal(lambda: FINALS.evo.table(digits=0), "digits must be a whole number from 1 to 17"),
    Refusal(
        lambda: FINALS.evo.table("latex", label="my table"),
        "label='my table' may hold only letters, digits and _ : . / -",
        lambda: r"\label{tab:a_1./-}" in FINALS.evo.table("latex", label="tab:a_1./-"),
    ),
    Refusal(
        lambda: copies(FINALS.evo.summary(), 10_001).evo.table("markdown"),
        "has 20,002 rows, and text takes up to 20,000 ... leave out the format",
        lambda: len(copies(FINALS.evo.summary(), 10_001).evo.table()) == 20_002,
    ),
    Refusal(
        lambda: TWO_METRICS.evo.table(),
        "one number per run, and this log has 'time', 'size' ... log[[\"NAME\"]]",
        lambda: TWO_METRICS[["time"]].evo.table()["median"].item() == 2,
    ),
    Refusal(
        lambda: SUITE.rename(problem="median").evo.table(),
        'rename(median="median_value")',
        lambda: len(SUITE.rename(problem="median_value").evo.table()) == 6,
    ),
    Refusal(lambda: FINALS.evo.dunn().pvalue.evo.describe(), "whole result, not one of its"),
    Refusal(
        lambda: FINALS.evo.dunn().drop_vars("pvalue_adjusted").evo.describe(),
        "needs the whole dunn result ... 'pvalue_adjusted'",
    ),
    Refusal(
        lambda: FINALS.evo.dunn().sel(a=["A"], b=["A"]).evo.table(),
        "holds no pair of groups that was tested",
    ),
    Refusal(
        lambda: joined_over_problems().evo.describe(),
        "were joined along it ... one by one: for label, part in log.groupby(...)",
        lambda: all(
            "Friedman" in part.evo.friedman().evo.describe() for _, part in HALVES.groupby("half")
        ),
    ),
)
def test_tables_and_sentences(refusal):
    refusal.check()


def twice_on_one_figure():
    figure = Figure()
    figure.add_subplot()
    FINALS.evo.plot(ax=figure)


@each(
    Refusal(
        lambda: draw(FINALS, page=2),
        "page=2 is beyond this figure's last, which is 1",
        lambda: draw(FINALS, page=1),
    ),
    Refusal(
        twice_on_one_figure,
        "This Figure is not empty. Pass the Axes",
        lambda: FINALS.evo.plot(ax=Figure().add_subplot()).has_data(),
    ),
    Refusal(
        lambda: SUITE.evo.plot(ax=Figure().add_subplot()),
        "has 3 panels ... holds 1 Axes. Pass 3",
        lambda: all(ax.has_data() for ax in np.ravel(SUITE.evo.plot(ax=Figure().subplots(3)))),
    ),
    Refusal(
        lambda: draw(FINALS, palette=["A"]),
        "palette lacks 'B'. List every group",
        lambda: draw(FINALS, palette=["C", "B", "A"]),
    ),
    Refusal(lambda: draw(FINALS.evo.dunn().pvalue), "Draw the test's whole result"),
    Refusal(
        lambda: draw(FINALS.evo.dunn(), "box"),
        "needs the runs, which a dunn result no longer has ... .evo.plot() choose",
        lambda: draw(FINALS.evo.dunn()),
    ),
    Refusal(
        lambda: draw(FINALS.evo.kruskal(), alpha=0.1),
        "computed already ... Pass them to kruskal(), or draw from the log",
        lambda: draw(FINALS, "kruskal", alpha=0.1),
    ),
)
def test_any_figure(refusal):
    refusal.check()


TIMED = CURVES.assign(time=(CURVES.fitness.dims, CURVES.fitness.values)).evo.with_sense(
    {"time": "min"}
)
WORDS = from_arrays([[[1, 2]]], [[[["a", "b"], ["a", "c"]]]], sense="min")
APART = combine({"f1": CURVES, "f2": CURVES}, "problem")
APART = APART.where((APART.algorithm == "A") == (APART.problem == "f1"))
CENTRED = FINALS.assign(fitness=FINALS.fitness - 1.5).evo.with_sense("min")


@each(
    Refusal(lambda: draw(A, "alleles", run=9), "run=9 is not in the log. Choose from 0, 1"),
    Refusal(
        lambda: draw(WORDS, "alleles"),
        "genes that are numbers. For symbols, use plot.census()",
        lambda: draw(WORDS, "census"),
    ),
    Refusal(lambda: draw(A, "census", top=0), "top must be 1 or more, got 0"),
    Refusal(
        lambda: draw(FINALS, "convergence"),
        "no generations, so there is no curve. Use plot.box()",
        lambda: draw(FINALS, "box"),
    ),
    Refusal(
        lambda: draw(LOG, "convergence", anytime=LOG.evo.dunn()),
        "anytime= takes True, False or the result of anytime()",
        lambda: draw(LOG, "convergence", anytime=LOG.evo.anytime()),
    ),
    Refusal(
        lambda: draw(LOG, "convergence", anytime=LOG.evo.anytime(budget=[20, 40]), x="generation"),
        "goes by evaluations, so it cannot be drawn on x='generation'",
    ),
    Refusal(
        lambda: draw(TIMED, "convergence", anytime=TIMED.evo.anytime("time")),
        "is about 'time'. Pass var=",
        lambda: draw(TIMED, "convergence", var="time", anytime=TIMED.evo.anytime("time")),
    ),
    Refusal(
        lambda: draw(CURVES, "convergence", error=True),
        "error=True needs ... log.assign_coords(optimum=...)",
        lambda: draw(CURVES.assign_coords(optimum=0.0), "convergence", error=True),
    ),
    Refusal(lambda: draw(FRONT, "front", (0, 2)), "(0, 2) must be the positions of two objectives"),
    Refusal(lambda: draw(LOG, "ecdf", [2], by="F"), "'F' is no factor here ... 'algorithm'"),
    Refusal(
        lambda: draw(APART, "ecdf", [2], pooled=True),
        "No problem has runs of every group. Leave out pooled=True",
        lambda: draw(APART, "ecdf", [2]),
    ),
    Refusal(
        lambda: draw(LOG, "ert"),
        "needs targets, as in plot.ert([1, 1e-2, 1e-4])",
        lambda: draw(LOG, "ert", [1, 1e-2, 1e-4]),
    ),
    Refusal(
        lambda: draw(SUITE, "bayes"),
        "needs a rope, as in plot.bayes(0.06)",
        lambda: draw(SUITE, "bayes", 0.06, draws=200),
    ),
    Refusal(
        lambda: draw(CENTRED, "normal", transform=np.log),
        "not defined for all values, which range from -0.5 ... numpy.log1p",
        lambda: draw(CENTRED, "normal", transform=np.log1p),
    ),
    Refusal(lambda: draw(LOG, "tuning_progress"), "needs the result of evostats.simulators.tune"),
)
def test_figures_of_logs(refusal):
    refusal.check()


def tangled():
    """Eleven disjoint pairs differ, which leaves 2 ** 11 largest sets of groups that are alike."""
    errors = np.random.default_rng(0).random((22, 3))
    log = xr.DataArray(errors, dims=["algorithm", "problem"]).evo.with_sense("min")
    result, index = log.evo.wilcoxon(), np.arange(22)
    return result.assign(significant=(("a", "b"), (index ^ 1)[:, None] == index))


UNREGISTERED = xr.Dataset({"statistic": ("case", np.arange(41.0))}, {"test": "mine"})


@each(
    Refusal(
        lambda: draw(SUITE.evo.friedman(), "kruskal"),
        "no mean ranks of runs. Let .evo.plot() choose",
        lambda: draw(SUITE.evo.friedman()),
    ),
    Refusal(
        lambda: draw(SUITE.evo.wilcoxon(control="A"), "critical_difference"),
        "tests of all pairs at one moment. Leave out control=",
        lambda: draw(SUITE.evo.wilcoxon(), "critical_difference"),
    ),
    Refusal(
        lambda: draw(tangled()),
        "too tangled for bars. Draw them with plot.pairwise()",
        lambda: draw(tangled().isel(a=slice(4), b=slice(4)), "pairwise"),
    ),
    Refusal(
        lambda: draw(FINALS.evo.dunn(), "anytime"),
        "about one moment. Use plot.pairwise(), or draw the log",
        lambda: draw(FINALS.evo.dunn(), "pairwise") and draw(LOG, "anytime"),
    ),
    Refusal(
        lambda: draw(FINALS.evo.summary().drop_vars("q1")),
        "needs the whole summary, and this one lacks 'q1'",
    ),
    Refusal(
        lambda: draw(UNREGISTERED),
        "lists up to 40 numbers of a variable. Choose some",
        lambda: draw(UNREGISTERED.isel(case=slice(40))),
    ),
)
def test_figures_of_results(refusal):
    refusal.check()
