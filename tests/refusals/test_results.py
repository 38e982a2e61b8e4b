import xarray as xr

from evostats import Kind, register_kind
from tests.refusals.cases import FINALS, SUITE, Refusal, a_wins, each


def joined():
    results = [FINALS.evo.mannwhitney(), FINALS.evo.dunn()]
    return xr.concat(
        [result[["pvalue"]] for result in results], "test", coords="minimal", compat="override"
    )


@each(
    Refusal(lambda: register_kind(Kind("dunn", "Mine")), "'dunn' is a kind of evostats' own"),
    Refusal(
        lambda: register_kind(Kind("mine", "Mine", "square")),
        "family='square' is not known ... 'omnibus'",
    ),
    Refusal(
        lambda: joined().evo.table(),
        "results of several kinds. Select one test",
        lambda: "Dunn" in joined().sel(test="dunn").evo.table("markdown"),
    ),
    Refusal(
        lambda: SUITE.rename(problem="pvalue").evo.mannwhitney(),
        "'pvalue' has a name that this call's result needs ... rename(pvalue=\"pvalue_value\")",
        lambda: a_wins(SUITE.rename(problem="pvalue").rename(pvalue="pvalue_value")),
    ),
    Refusal(lambda: SUITE.rename(problem="unit").evo.kruskal(), 'rename(unit="unit_value")'),
)
def test_results(refusal):
    refusal.check()
