from evostats import datasets
from tests.refusals.cases import Refusal, each


@each(
    Refusal(
        lambda: datasets.load("iris"),
        "name='iris' is not known. Choose from ... 'ants'",
        lambda: datasets.load("ants").sizes["generation"] > 1,
    ),
    Refusal(
        lambda: datasets.table("I"),
        "numeral='I' is not known. Choose from 'IV'",
        lambda: len(datasets.table("IV")) > 1,
    ),
)
def test_datasets(refusal):
    refusal.check()
