"""The example of every public function: each measure, test, figure and simulator."""

import doctest
import inspect

import pytest
from extras import needs_more

import evostats
from evostats.present.plots import Plots

MODULES = [evostats, evostats.simulators, evostats.datasets]
FUNCTIONS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}
FUNCTIONS["evostats.theory.dominance_time"] = evostats.theory.dominance_time
FUNCTIONS |= {f"plot.{name}": getattr(Plots, name) for name in vars(Plots) if name[0] != "_"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_example_gives_what_it_shows(name):
    function = FUNCTIONS[name]
    names = dict(inspect.unwrap(function).__globals__)
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(function), names, name, None, 0)
    if needs_more("".join(example.source for example in test.examples)):
        pytest.skip(f"{name} needs an extra or an optimiser")
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    outcome = runner.run(test)
    assert outcome.attempted
    assert not outcome.failed
