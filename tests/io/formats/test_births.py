"""The logs of Nevergrad's logger and of language-model-driven evolution, as their tools lay out."""

import contextlib
import json
import sqlite3

import numpy as np
import pytest
import xarray as xr

import evostats

CODE = "raise SystemExit('a program is only text')"


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def program(name, parent, iteration, score, **metadata):
    metrics = {"error": 0.0} if score is None else {"combined_score": score, "speed": 2 * score}
    about = {"iteration_found": iteration, "timestamp": 100.0 + iteration, "metadata": metadata}
    return {
        "id": name,
        "parent_id": parent,
        "code": f"{CODE} # {name}",
        "metrics": metrics,
        **about,
    }


PROGRAMS = {
    own["id"]: own
    for own in (
        program("a", None, 0, 0.1),
        program("b", "a", 1, 0.5, changes="Change 1: ..."),
        program("c", "a", 2, None, changes="Change 1: ..."),
        program("m", "b", 0, 0.5, changes="Change 1: ...", migrant=True),
        program("d", "m", 3, 0.7, changes="Full rewrite"),
    )
}


def openevolve(folder, **checkpoints):
    for checkpoint, names in checkpoints.items():
        for name in names:
            file = folder / "checkpoints" / checkpoint / "programs" / f"{name}.json"
            write_lines(file, [PROGRAMS[name]])
    return folder


def test_openevolve_joins_its_checkpoints(tmp_path):
    log = evostats.read(openevolve(tmp_path, checkpoint_2="abc", checkpoint_10="amd"))
    assert log.fitness.values.tolist() == [[0.1, 0.5, -np.inf, 0.7]]
    assert log.evaluations.values.tolist() == [[1, 2, 3, 4]]
    assert log.seconds.values.tolist() == [[0, 1, 2, 3]]
    assert log.program.values[0, 3] == f"{CODE} # d"
    assert log.evo.ancestry().ancestor_id.values.tolist() == [["a", "b", "d"]]
    credit = log.evo.operators().isel(run=0)
    assert credit.success_rate.to_series().to_dict() == {"diff": 0.5, "rewrite": 1}
    np.testing.assert_allclose(credit.champion_share, [2 / 3, 1 / 3])
    log.evo.save(tmp_path / "log.nc")
    xr.testing.assert_equal(evostats.read(tmp_path / "log.nc"), log)


def test_a_parent_that_a_checkpoint_dropped_is_unknown(tmp_path):
    log = evostats.read(openevolve(tmp_path, checkpoint_10="acmd") / "checkpoints/checkpoint_10")
    assert log.evo.ancestry().unknown == 1
    assert log.evo.founders().founder_id.values.tolist() == [["a"]]
    assert log.evo.operators().success_rate.isnull().all()


def test_openevolves_trace(tmp_path):
    entries = [
        {"iteration": i, "parent_id": parent, "child_id": child, "generation": depth}
        | {"parent_metrics": {"x": old, "y": old}, "child_metrics": {"x": new, "y": new + 2}}
        for i, parent, child, depth, old, new in [
            (1, "a", "b", 1, 0, 1),
            (2, "copy of a", "c", 1, 0, 0),
            (3, "b", "d", 2, 1, 4),
        ]
    ]
    write_lines(tmp_path / "evolution_trace.jsonl", entries)
    log = evostats.read(tmp_path)
    assert log.fitness.values.tolist() == [[0, 2, 1, 5]]
    assert log.evo.founders().share.values.tolist() == [[1]]


def shinka(folder, best):
    folder.mkdir()
    rows = [
        ("a", None, 0, 1.0, 1, {"patch_type": "init", "embed_cost": 0.25}),
        ("a2", None, 0, 1.0, 1, {"embed_cost": 0.25, "_original_program_id": "a"}),
        ("b", "a2", 1, 9.0, 0, {"patch_type": "full", "api_costs": 1.0}),
        ("c", "a2", 2, best, 1, {"patch_type": "diff", "api_costs": 0.5, "meta_cost": 0.25}),
    ]
    database = sqlite3.connect(folder / "programs.sqlite")
    database.execute("PRAGMA journal_mode = WAL")
    columns = "id, parent_id, generation, combined_score, correct, metadata, timestamp, code"
    database.execute(f"CREATE TABLE programs ({columns}, public_metrics, embedding)")
    values = [(*row[:5], json.dumps(row[5]), row[2], CODE) for row in rows]
    database.executemany(f"INSERT INTO programs ({columns}) VALUES (?,?,?,?,?,?,?,?)", values)
    database.commit()
    return contextlib.closing(database)


def test_shinkaevolve_while_it_runs(tmp_path):
    with shinka(tmp_path / "run_1", 3.0), shinka(tmp_path / "run_2", 5.0):
        before = sorted(tmp_path.rglob("*"))
        log = evostats.read(tmp_path)
        assert sorted(tmp_path.rglob("*")) == before
    assert log.fitness.values.tolist() == [[1, -np.inf, 3], [1, -np.inf, 5]]
    assert log.spending.values.tolist() == [[0.25, 1.25, 2]] * 2
    assert log.evo.operators().gain.sel(operator="diff").values.tolist() == [2, 4]
    by_cost = log.assign_coords(evaluations=log.spending).evo.fixed_budget([1.5, 2])
    assert by_cost.values.tolist() == [[1, 3], [1, 5]]


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "programs.sqlite").write_text("no database " * 20)
    with pytest.raises(ValueError, match="is no database of ShinkaEvolve's"):
        evostats.read(tmp_path)


def test_llamea(tmp_path):
    rows = [("a", [], 0, 0.2), ("b", [], 0, -np.inf), ("c", ["a"], 1, 0.6), ("d", ["a"], 1, 0.1)]
    keys, others = (
        ("id", "parent_ids", "generation", "fitness"),
        {"feedback": "", "configspace": ""},
    )
    records = [
        dict(zip(keys, row, strict=True), code=CODE, operator="Refine", **others) for row in rows
    ]
    write_lines(tmp_path / "log.jsonl", records)
    write_lines(tmp_path / "conversationlog.jsonl", [{"role": "user", "content": "..."}])
    with (tmp_path / "log.jsonl").open("a") as file:
        file.write('{"id": "e", "fit')
    with pytest.warns(UserWarning, match="unfinished line"):
        log = evostats.read(tmp_path, sense="max")
    assert log.fitness.values.tolist() == [[[0.2, -np.inf], [0.6, 0.1]]]
    assert log.evaluations.values.tolist() == [[2, 4]]
    assert log.evo.operators().success_rate.values.tolist() == [[0.5]]


@pytest.mark.filterwarnings("ignore")
def test_nevergrads_own_logger(tmp_path):
    nevergrad = pytest.importorskip("nevergrad")
    told = {}
    for name in ("OnePlusOne", "TwoPointsDE", "OnePlusOne"):
        optimizer = nevergrad.optimizers.registry[name](parametrization=2, budget=70)
        optimizer.parametrization.random_state.seed(len(told))
        optimizer.register_callback(
            "tell", nevergrad.callbacks.ParametersLogger(tmp_path / "log.json")
        )
        for _ in range(70):
            candidate = optimizer.ask()
            optimizer.tell(candidate, float(((candidate.value - 1) ** 2).sum()))
            told[candidate.uid] = candidate
    log = evostats.read(tmp_path / "log.json")
    assert log.fitness.count("generation").values.tolist() == [[70, 70], [70, 0]]
    np.testing.assert_allclose(log.fitness, ((log.genome - 1) ** 2).sum("gene").where(log.alive))
    run = log.sel(algorithm="TwoPointsDE", run=0)
    for uid, parents in zip(run.individual_id.values, run.parent_id.values, strict=True):
        true, parents = told[uid].parents_uids, [*filter(None, parents)]
        is_founder = not set(true) & set(told)
        assert parents in ([[]] if is_founder else [true, [true[0], "unknown"]])
    assert (log.evo.ancestry().sel(algorithm="OnePlusOne").steps > 2).all()
