"""Recording ids, parents and operators, by hand and through DEAP's toolbox."""

import functools
import operator
import pickle
import random

import numpy as np
import pytest
import xarray as xr

import evostats
from tests.lineage.pedigrees import history, log_of
from tests.simulators.test_lineage import births


@pytest.mark.parametrize("name", [int, "id {}".format])
@pytest.mark.parametrize("on_disk", [False, True])
def test_a_recorded_lineage_is_the_one_given(name, on_disk, tmp_path):
    made, rec = history(1), evostats.Recorder("max", tmp_path if on_disk else None)
    run = rec.run(seed=1)
    for g, ids in enumerate(made.populations):
        # Survivors name no parents, and get those of their birth.
        parents = [[name(p) for p in made.parents[i] if made.born[i] == g] for i in ids]
        lineage = {"ids": list(map(name, ids)), "operator": [made.operator[i] for i in ids]}
        run.record([made.fitness[i] for i in ids], parents=parents, **lineage)
    log = evostats.read(tmp_path) if on_disk else rec.to_dataset()
    for kept in (slice(None), slice(3, None)):
        for call in (evostats.selection, evostats.operators, evostats.coalescence):
            found, expected = (call(x.isel(generation=kept)) for x in (log, log_of(made)))
            xr.testing.assert_allclose(*(x.reset_coords(drop=True) for x in (found, expected)))


def test_one_birth_at_a_time(tmp_path):
    run = evostats.Recorder("min", tmp_path).run(seed=1)
    run.record(5.0, ids="a", errors=[4, 6])
    run.record(7.0, ids="b", parents="a", operator="diff", errors=[7, 7])
    run.record(2.0, ids="c", parents=["a", "b"], operator="cross", errors=[1, 3])
    log = evostats.read(tmp_path)
    assert log.errors.dims == ("run", "generation", "errors_axis")
    assert log.evo.operators().gain.values.tolist() == [[3, 0]]
    assert log.evo.ancestry().ancestor_id.values.tolist() == [["a", "b", "c"]]


def test_missing_parents_are_unknown_after_the_first_record():
    rec = evostats.Recorder("min")
    run = rec.run()
    run.record([1, 2], ids=[0, 1])
    run.record([1, 3], ids=[0, 2])
    assert rec.to_dataset().evo.founders().unknown == 0.5


@pytest.mark.parametrize(
    ("lineage", "message"),
    [
        ({"ids": [0, 1], "parents": [[1], [1]]}, "id 0 was recorded before with other parents"),
        ({"ids": [2]}, "one id for each"),
        ({"ids": [2, 3], "parents": [0]}, "a list of ids for each"),
        ({"ids": ["c", "d"], "parents": [0, 1]}, "all numbers, or all text"),
        ({"parents": [0, 1]}, "need ids="),
        ({"ids": [2, 3], "parents": [0, 1], "operator": ["a"]}, "one name, or one for each"),
    ],
)
def test_a_bad_lineage_is_refused_and_loses_nothing(lineage, message):
    rec = evostats.Recorder("min")
    run = rec.run()
    run.record([1, 2], ids=[0, 1])
    with pytest.raises(ValueError, match=message):
        run.record([1, 2], **lineage)
    run.record([1, 2], ids=[2, 3], parents=[0, 0])
    assert rec.to_dataset().evo.effective_size().values.tolist()[0][1:] == [1]


@pytest.fixture
def deap():
    pytest.importorskip("deap")
    import deap.algorithms
    import deap.base
    import deap.gp
    import deap.tools

    state = random.getstate()
    random.seed(1)
    yield deap
    random.setstate(state)


def one_max(deap):
    class Fitness(deap.base.Fitness):
        weights = (1,)

    class Bits(list):
        def __init__(self, bits):
            super().__init__(bits)
            self.fitness = Fitness()

    toolbox = deap.base.Toolbox()
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", deap.tools.cxTwoPoint)
    toolbox.register("mutate", deap.tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", deap.tools.selTournament, tournsize=2)
    return toolbox, [Bits(random.choices([0, 1], k=30)) for _ in range(20)]


@pytest.mark.parametrize("algorithm", ["eaSimple", "eaMuPlusLambda", "eaMuCommaLambda"])
def test_deaps_children_have_their_parents_genes(deap, algorithm):
    toolbox, population = one_max(deap)
    rec, sizes = evostats.Recorder("max"), () if algorithm == "eaSimple" else (20, 40)
    for seed in range(2):  # the second run begins with individuals that the first has tagged
        stats = rec.run(seed=seed).deap(toolbox=toolbox, lineage=True)
        evolve = getattr(deap.algorithms, algorithm)
        evolve(population, toolbox, *sizes, 0.6, 0.3, 8, stats=stats, verbose=False)
    log = rec.to_dataset()
    assert log.fitness.max() >= max(member.fitness.values[0] for member in population)
    for genome, parents, name in births(log):
        assert len(parents) == 1 or name in ("crossover", "both")
        assert name in ("mutation", "both") or (genome == parents).any(axis=0).all()
    assert log.evo.selection().differential.isel(generation=slice(1, None)).notnull().all()
    assert log.evo.neutrality().significant[0]
    assert log.evo.operators().success_rate.sel(operator="mutation").notnull().all()
    assert (log.evo.founders().unknown == 0).all()
    assert (log.dropped == 1).any() == (algorithm != "eaSimple")
    members = log.where(log.dropped == 0).drop_vars("dropped")
    assert (members.fitness.count("individual") == len(population)).all()
    for call in ("summary", "diversity", "takeover_time", "coalescence", "effective_size"):
        whole, own = (
            xr.Dataset({"x": x}) if isinstance(x, xr.DataArray) else x
            for x in (getattr(each.evo, call)() for each in (log, members))
        )
        for name in whole:
            np.testing.assert_allclose(whole[name], own[name])


def test_recording_the_lineage_leaves_deaps_run_alone(deap):
    def final(lineage):
        random.seed(2)
        toolbox, population = one_max(deap)
        stats = evostats.Recorder("max").run().deap(toolbox=toolbox, lineage=lineage)
        assert pickle.loads(pickle.dumps(toolbox.mate)).__name__ == "mate"
        return deap.algorithms.eaSimple(population, toolbox, 0.6, 0.3, 5, stats, verbose=False)[0]

    assert final(True) == final(False)


def test_deaps_gp_under_lexicase_selection(deap):
    gp, points = deap.gp, np.linspace(-1, 1, 6)
    primitives = gp.PrimitiveSet("main", 1)
    for function in (operator.add, operator.mul, operator.sub):
        primitives.addPrimitive(function, 2)

    class Errors(deap.base.Fitness):
        weights = (-1,) * len(points)

    class Tree(gp.PrimitiveTree):
        def __init__(self, content):
            super().__init__(content)
            self.fitness = Errors()

    def errors(tree):
        return tuple(abs(gp.compile(tree, primitives)(points) - points**3 - 1))

    toolbox, grow = deap.base.Toolbox(), functools.partial(gp.genFull, min_=1, max_=2)
    toolbox.register("evaluate", errors)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=grow, pset=primitives)
    toolbox.register("select", deap.tools.selLexicase)
    toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 3))
    population, rec = [Tree(grow(primitives)) for _ in range(30)], evostats.Recorder("min")
    with pytest.raises(ValueError, match="cases=True"):
        rec.run(seed=0).deap().compile(population)
    extras = {"height": operator.attrgetter("height")}
    stats = rec.run(seed=1).deap(toolbox=toolbox, lineage=True, cases=True, extras=extras)
    deap.algorithms.eaSimple(population, toolbox, 0.7, 0.2, 6, stats, verbose=False)
    log = rec.to_dataset()
    last = log.isel(run=0, generation=-1)
    np.testing.assert_allclose(last.errors, list(map(errors, population)))
    np.testing.assert_allclose(last.fitness, last.errors.mean("errors_axis"))
    assert last.height.values.tolist() == [tree.height for tree in population]
    credit = log.evo.operators()
    assert credit.operator.values.tolist() == ["both", "copy", "crossover", "mutation"]
    assert credit.uses.sum() == len(np.unique(log.individual_id)) - 30
    assert credit.gain.sel(operator="copy") == 0
    assert log.evo.selection("size").response.count() == 6
    assert "errors_axis" not in log.evo.describe()
