"""Studies whose winner is known, put through what xarray users do. No outcome is the reverse."""

import pickle
import re

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.text import Text

import evostats

pytestmark = pytest.mark.slow

PROBLEMS, RUNS = 7, 10


def curves(rng, pace, generations, size):
    """Errors that fall with the evaluations, at a pace that no noise hides."""
    spent = size * np.arange(1, generations + 1)
    decades = -pace * spent[:, None] / 200 + rng.normal(0, 0.05, (RUNS, 1, 1))
    return 10 ** (decades + rng.random((RUNS, generations, size)) / 10), spent


def part(rng, kind, winner):
    """One algorithm on one problem. The winner always has the faster pace."""
    # The winner's generations are the cheaper, so that it lags if they are taken for the clock.
    size = 2 if winner and kind == "populations" else 8
    errors, spent = curves(rng, 3 if winner else 1.5, 200 // size, size)
    optimum = rng.normal(0, 50, RUNS) if kind == "instances" else np.full(RUNS, 5.0)
    if kind == "killed" and winner:
        errors[3:, 6:] = np.nan
    if kind == "solved" and winner:  # most reach the optimum and stop; the others are stuck
        errors[:8, 10], errors[:8, 11:], errors[8:] = 0, np.nan, errors[8:] + 1
    sign = -1 if kind == "maximised" else 1
    fitness = optimum[:, None, None] + sign * errors
    ragged = [run[~np.isnan(run[:, 0])] for run in fitness]
    log = evostats.from_arrays(ragged, sense="min" if sign > 0 else "max", evaluations=spent)
    return log.assign_coords(optimum=("run", optimum) if kind == "instances" else 5.0)


def study(kind, seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(["Winner", "Loser"]).tolist()
    return evostats.combine(
        {
            name: evostats.combine(
                {f"f{p}": part(rng, kind, name == "Winner") for p in range(PROBLEMS)}, "problem"
            )
            for name in names
        }
    )


def on_fitness(function):
    def apply(log, folder):
        (name,) = set(log) - {"alive"}
        return log.assign({name: function(log[name], log.coords.get("optimum", 0))})

    return apply


def saved(ending):
    def apply(log, folder):
        path = folder / f"{len(list(folder.iterdir()))}.{ending}"
        log.evo.save(path)
        return evostats.read(path)

    return apply


def rejoined(log, folder):
    parts = [log.isel(algorithm=[i]) for i in (1, 0)]
    return xr.concat(parts, "algorithm", data_vars="all", coords="different", compat="equals")


def by_plain_xarray(log, folder):
    path = folder / f"{len(list(folder.iterdir()))}.nc"
    log.to_netcdf(path, engine="h5netcdf")
    return xr.load_dataset(path, engine="h5netcdf")


KEEPING = {
    "sel": lambda log, _: log.sel(run=log.run[1:]),
    "sortby": lambda log, _: log.sortby(-log.run),
    "transpose": lambda log, _: log.transpose(),
    "where": lambda log, _: log.where(log.run != 9),
    "where, dropping": lambda log, _: log.where(log.problem != "f0", drop=True),
    "concat": rejoined,
    "groupby": lambda log, _: log.groupby("problem").map(lambda own: own),
    "astype": on_fitness(lambda f, _: f.astype("float32")),
    "rename": lambda log, _: log.rename(fitness="cost") if "fitness" in log else log,
    "relabel": lambda log, _: log.assign_coords(run=log.run + 100),
    "one variable": lambda log, _: log[list(set(log) - {"alive"})],
    "copy": lambda log, _: log.copy(deep=True),
    "pickle": lambda log, _: pickle.loads(pickle.dumps(log)),
    "netCDF": saved("nc"),
    "Zarr": saved("zarr"),
    "plain netCDF": by_plain_xarray,
    "Dask": lambda log, _: log.chunk({"problem": 4}),
    "hostile factor": lambda log, _: log.expand_dims(
        {next(name for name in ("precision", "control", "scale") if name not in log.dims): [3]}
    ),
}
CHANGING = {
    "-f": on_fitness(lambda f, _: -f),
    "c - f": on_fitness(lambda f, _: 100 - f),
    "f - optimum": on_fitness(lambda f, optimum: f - optimum),
    "optimum - f": on_fitness(lambda f, optimum: optimum - f),
    "-log10": on_fitness(lambda f, optimum: -np.log10(abs(f - optimum) + 1e-9)),
    "1 / (1 + f)": on_fitness(lambda f, optimum: 1 / (1 + abs(f - optimum))),
    "2 f": on_fitness(lambda f, _: 2 * f),
    "f <= t": on_fitness(lambda f, optimum: abs(f - optimum) <= 0.01),
    "std": lambda log, _: log.drop_vars("alive", errors="ignore").reduce(
        np.std, {"individual"} & {*log.dims} or [], keep_attrs=True
    ),
    "min": lambda log, _: log.min("individual") if "individual" in log.dims else log,
    "slice": lambda log, _: log.isel(generation=slice(20), missing_dims="ignore"),
    "late slice": lambda log, _: log.isel(generation=slice(-8, None), missing_dims="ignore"),
    "last": lambda log, _: log.isel(generation=-1, missing_dims="ignore"),
}
OPERATIONS = KEEPING | CHANGING
TESTS = {
    "compare": lambda log, **options: log.evo.compare(**options),
    "mannwhitney": lambda log, **options: log.evo.mannwhitney(**options),
    "dunn": lambda log, **options: log.evo.dunn(**options),
    "kruskal": lambda log, **options: log.evo.kruskal(**options),
    "posthoc": lambda log, **options: log.isel(problem=-1).evo.posthoc("conover", **options),
    "friedman": lambda log, **options: log.evo.friedman(**options),
    "wilcoxon": lambda log, **options: log.evo.wilcoxon(**options),
    "bayes": lambda log, **options: log.evo.bayes(0.05, draws=500, **options),
    "effects": lambda log, **options: log.evo.effects(**options),
    "anytime": lambda log, **options: log.evo.anytime(permutations=99, **options),
}
KINDS = ("plain", "maximised", "populations", "instances", "killed", "solved")
REVERSE = re.compile(
    r"Loser is better than Winner(?! on 0 )|Winner is worse|Loser ranks first|first: Loser"
    r"|best mean rank is that of Loser"
    r"|Winner is better than Loser on \d of \d+ \w+ and worse on [1-9]"
    r"|Loser is better than Winner on [1-9]|P\(Loser better than Winner\) (> 0.9|= 0.9[5-9])"
)
TRUE = re.compile(
    r"Winner is better|Loser is better than Winner on 0 of \d+ \w+ and worse on [1-9]|first: Winner"
    r"|that of Winner|P\(Winner better than Loser\) [>=] 0.9|P\(worse\) [>=] 0.9|an effect of"
)


def following_remedies(call, log):
    """Do as each error says. None stands for a remedy that a script cannot follow."""
    options = {}
    for _ in range(4):
        try:
            return call(log, **options)
        except ValueError as error:
            message = str(error)
        budget = re.search(r"[Pp]ass budget=(\d+)", message)
        if budget and options.get("budget") != int(budget[1]):
            options["budget"] = int(budget[1])
        else:
            assert re.search(r"with_sense|whole log|no generations|at a budget", message), message
            return None
    raise AssertionError(f"The remedy did not work: {message}")


def words_of(result, name):
    """All that is claimed. An early lead along the run is no claim about the end."""
    text = result.evo.describe()
    assert len(result.evo.table()) > 0
    assert r"\begin{table" in result.evo.table("latex")
    if name == "anytime":
        return " ".join(s for s in re.split(r"(?<=\.)\s", text) if "where the comparison ends" in s)
    return text


def chain(seed, operations, folder):
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    log = study(kind, seed)
    for name in operations(rng):
        log = OPERATIONS[name](log, folder)
    return kind, log


@pytest.mark.parametrize("seed", range(len(KEEPING)))
def test_what_keeps_the_numbers_gives_the_true_verdict_without_the_sense_again(seed, tmp_path):
    def operations(rng):
        return rng.permutation([list(KEEPING)[seed], *rng.choice(list(KEEPING), 2)])

    kind, log = chain(seed, operations, tmp_path)
    for name, test in TESTS.items():
        result = following_remedies(test, log) if kind == "killed" else test(log)
        text = words_of(result, name)
        assert not REVERSE.search(text), (name, text)
        # Runs that were killed or got stuck may leave no difference to detect.
        assert TRUE.search(text) or kind in ("killed", "solved"), name
        assert kind != "killed" or "Stopped short" in result.evo.describe() or result.when != "end"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(3 * len(CHANGING)))
def test_no_chain_of_operations_reverses_a_verdict(seed, tmp_path):
    def operations(rng):
        own = list(CHANGING)[seed % len(CHANGING)]
        return rng.permutation([own, rng.choice(list(OPERATIONS)), rng.choice(list(KEEPING))])

    _, log = chain(seed, operations, tmp_path)
    for name, test in TESTS.items():
        if (result := following_remedies(test, log)) is not None:
            text = words_of(result, name)
            assert not REVERSE.search(text), (name, text)


@pytest.mark.parametrize("kind", ["plain", "maximised", "populations", "instances"])
@pytest.mark.parametrize("change", ["-f", "optimum - f"])
def test_stating_the_sense_again_gives_the_true_verdict(kind, change):
    log = study(kind, 0).isel(problem=0)
    changed, sense = CHANGING[change](log, None), "min" if kind == "maximised" else "max"
    with pytest.raises(ValueError, match=r"numbers have changed.*with_sense"):
        changed.evo.mannwhitney()
    if (kind, change) == ("instances", "-f"):
        with pytest.raises(ValueError, match=r'drop_vars\("optimum"\) first'):
            changed.evo.with_sense(sense)
        restated = changed.drop_vars("optimum").evo.with_sense(sense)
        restated = restated.assign_coords(optimum=-log.optimum.variable)
    else:
        restated = changed.evo.with_sense(sense)
    assert "Winner is better" in restated.evo.mannwhitney().evo.describe()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(len(CHANGING) + 1))
def test_figures_and_the_report_never_show_the_reverse(seed, tmp_path):
    def operations(rng):
        return [[*CHANGING, "where"][seed], rng.choice(list(KEEPING))]

    log = chain(seed, operations, tmp_path)[1].isel(problem=[-1])

    def marks(log, **options):
        ax = log.evo.mannwhitney(**options).evo.plot(ax=Figure())
        log.evo.plot(ax=Figure())
        legend = " ".join(text.get_text() for text in ax.figure.findobj(Text))
        rows = [label.get_text() for label in ax.get_yticklabels()]
        ahead = [rows[round(t.get_position()[1])] for t in ax.texts if "▲" in t.get_text()]
        return ahead if "row better" in legend else []

    def page(log, **options):
        return log.evo.report(tmp_path / "report.html", **options).read_text("utf-8")

    assert "Loser" not in (following_remedies(marks, log) or [])
    finding = (following_remedies(page, log) or "").partition("whatever it cost")[0]
    assert not REVERSE.search(finding)
