"""Every measure against its definition, on pedigrees of every shape."""

import collections
import functools
import itertools

import numpy as np
import pytest

from tests.lineage.pedigrees import first_line, history, log_of, tree_metrics

SEEDS = range(12)


@functools.cache
def everything():
    histories = [history(seed) for seed in SEEDS]
    return histories, log_of(*histories)


def close(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), expected, rtol=1e-10, atol=1e-12)


def origins(made, i, stop):
    """The chance that a gene of an individual was in each of the ancestors at which to stop."""
    if stop(i):
        return collections.Counter({i: 1.0})
    found = collections.Counter()
    for parent in made.parents[i]:
        for origin, chance in origins(made, parent, stop).items():
            found[origin] += chance / len(made.parents[i])
    return found


def test_price_terms():
    histories, log = everything()
    result = log.evo.selection()
    for run, made in enumerate(histories):
        for g, (before, after) in enumerate(itertools.pairwise(made.populations), 1):
            old, new = (np.array([made.fitness[i] for i in ids]) for ids in (before, after))
            sources = [origins(made, i, before.__contains__) for i in after]
            midparents = np.array([sum(c * made.fitness[i] for i, c in s.items()) for s in sources])
            left = np.array([sum(s[i] for s in sources) / before.count(i) for i in before])
            step = result.sel(run=run, generation=g)
            close(step.price_selection, np.cov(left / left.mean(), old, bias=True)[0, 1])
            close(step.price_transmission, np.mean(new - midparents))
            close(step.response, new.mean() - old.mean())
            close(step.differential, midparents.mean() - old.mean())
            if old.std() > 1e-9:
                close(step.intensity, step.differential / old.std())
            if abs(step.differential) > 1e-9:
                close(step.heritability * step.differential, step.response)
    assert result.isel(generation=0).to_dataarray().isnull().all()


def test_effective_size():
    histories, log = everything()
    result = log.evo.effective_size()
    sizes = result.values
    for run, made in enumerate(histories):
        order = list(made.parents)
        for g in range(1, len(made.populations)):

            @functools.cache
            def kinship(a, b, made=made, g=g, order=order):
                a, b = sorted((a, b), key=order.index)
                if made.born[b] < g:
                    return (a == b) / max(made.populations[g - 1].count(b), 1)
                if a == b:
                    return 1.0
                return np.mean([kinship(a, parent) for parent in made.parents[b]])

            pairs = itertools.combinations(made.populations[g], 2)
            close(1 / sizes[run, g], np.mean([kinship(*pair) for pair in pairs]))
    close(1 / log.evo.effective_size(over="generation"), (1 / result).mean("generation"))


def test_tree_metrics():
    histories, log = everything()
    result = log.evo.phylogeny().to_dataarray().transpose("run", "generation", ...)
    close(result, [[tree_metrics(made, g) for g in range(10)] for made in histories])


def test_tree_metrics_are_phylotrackpys():
    """Its values, from version 0.2.4 with every individual as a taxon."""
    expected = [
        *[(10, 2.63636363636, 16), (18, 5.93333333333, 17), (29, 9, 24), (26, 3.33333333333, 13)],
        *[(44, 13.4, 14), (22, 6.16666666667, 14), (19, 4.6, 9), (25, 8, 7)],
        *[(31, 19, 2), (20, 6.42857142857, 21)],
    ]
    for seed, values in zip(range(0, 60, 6), expected, strict=True):
        log = log_of(history(seed, generations=3 + seed % 25, most_parents=1))
        close(log.evo.phylogeny().isel(run=0, generation=-1).to_dataarray(), values)


def test_takeover_and_coalescence():
    histories = [history(seed, size=4, generations=14, most_parents=2) for seed in range(30)]
    log = log_of(*histories)
    takeover, coalescence = log.evo.takeover_time().values, log.evo.coalescence()
    assert 0 < np.isfinite(takeover).sum() < len(histories)
    for run, made in enumerate(histories):
        top = max(made.fitness[i] for i in made.populations[0])
        roots = [{first_line(made, i)[-1] for i in ids} for ids in made.populations]
        of_best = [g for g, own in enumerate(roots) if all(made.fitness[i] == top for i in own)]
        assert takeover[run] == min(of_best, default=np.inf)
        single = [g for g, own in enumerate(roots) if len(own) == 1]
        assert coalescence.time[run] == min(single, default=np.inf)
        for g, ids in enumerate(made.populations):
            lines, depth = [first_line(made, i) for i in ids], np.inf
            for earlier in range(g + 1):
                held = [[i for i in line if made.born[i] <= earlier] for line in lines]
                # Within a generation, the lines may meet in a parent that was just born.
                shared = set.intersection(*(set(own) for own in held))
                if len({own[0] for own in held}) == 1 or earlier in map(made.born.get, shared):
                    depth = g - earlier
            assert coalescence.depth[run, g] == depth


def test_founders():
    histories, log = everything()
    last, each = log.evo.founders(), log.evo.founders(generation="each")
    close(each.share.isel(generation=-1), last.share)
    for run, made in enumerate(histories):
        assert last.founder_id[run].values.tolist() == made.populations[0]
        for g in (0, 3, 6):
            sources = [
                origins(made, i, made.populations[0].__contains__) for i in made.populations[g]
            ]
            shares = np.array([np.mean([s[i] for s in sources]) for i in made.populations[0]])
            close(each.share[run, g], shares)
            close(each.effective_founders[run, g], 1 / (shares**2).sum())
            assert each.contributing[run, g] == np.count_nonzero(shares)


def gain(made, i):
    return made.fitness[i] - max(made.fitness[p] for p in made.parents[i])


def main_line(made, i):
    parents = made.parents[i]
    return [*main_line(made, max(parents, key=made.fitness.get)), i] if parents else [i]


def ancestors(made, ids):
    return {*ids} | ancestors(made, {p for i in ids for p in made.parents[i]}) if ids else set()


def test_ancestry_and_operators():
    histories, log = everything()
    result, credit = log.evo.ancestry(), log.evo.operators()
    pruned = log.evo.ancestry(of="population")
    for run, made in enumerate(histories):
        own = result.isel(run=run).dropna("ancestor", subset=["born"])
        ids = own.ancestor_id.values.astype(int).tolist()
        champion = ids[-1]
        assert made.fitness[champion] == max(made.fitness.values())
        assert sorted(ids) == sorted(ancestors(made, [champion]))
        assert {*pruned.ancestor_id[run].dropna("ancestor").values} == ancestors(
            made, made.populations[-1]
        )
        line = main_line(made, champion)
        assert [i for i, on in zip(ids, own.main_line, strict=True) if on] == line
        assert own.steps == len(line) - 1
        assert own.operator.values.tolist() == [made.operator[i] for i in ids]
        assert own.born.values.tolist() == [made.born[i] for i in ids]
        close(own.gain, [gain(made, i) if made.parents[i] else np.nan for i in ids])
        for i, places in zip(ids, own.parent_place.values, strict=True):
            assert [ids[int(k)] for k in places if k >= 0] == made.parents[i]
        close(own.share.where(own.born == 0).sum(), 1)
        for name in "ab":
            gains = np.array([gain(made, i) for i in made.parents if made.operator[i] == name])
            found = credit.sel(run=run, operator=name)
            close([found.uses, found.success_rate], [len(gains), np.mean(gains > 0)])
            close(found.gain, gains.clip(0).mean())
            steps = {i: max(gain(made, i), 0) for i in line[1:]}
            if sum(steps.values()):
                mine = sum(x for i, x in steps.items() if made.operator[i] == name)
                close(found.champion_share, mine / sum(steps.values()))
    each = log.evo.operators(generation="each")
    close(each.uses.sum("generation"), credit.uses)
    close(each.champion_share.sum("generation", min_count=1), credit.champion_share)


@pytest.mark.parametrize("name", [lambda i: f"id-{i}", lambda i: i * 10**11])
def test_ids_may_be_text_or_far_apart(name):
    histories, log = everything()
    other = log_of(*histories, name=name)
    for call in ("selection", "phylogeny", "founders", "operators"):
        found, expected = (getattr(x.evo, call)().reset_coords(drop=True) for x in (other, log))
        assert found.equals(expected)
