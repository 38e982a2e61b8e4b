"""Columns that compete for the fitness, or that were set for each run."""

import json

import pytest

import evostats


def curve(header):
    return header + "\n" + "".join(f"{g},{0.5 + g / 10},{0.9 - g / 7:.3f}\n" for g in range(4))


def test_a_column_named_fitness_rivals_a_vague_one(follow_text):
    logs = follow_text(curve("Generation,Accuracy,ValidationFitness"), "Which column")
    assert logs["'ValidationFitness' is the fitness"].fitness.values.ravel()[0] == 0.9
    assert logs["'Accuracy' is the fitness"].fitness.values.ravel()[0] == 0.5


@pytest.mark.parametrize(("name", "sense"), [("accuracy", "min"), ("loss", "max")])
def test_a_fitness_whose_name_defies_the_sense_is_confirmed(follow_text, name, sense):
    logs = follow_text(f"generation,{name}\n0,0.5\n1,0.7\n", "name suggests", sense=sense)
    assert {log.fitness.attrs["sense"] for log in logs.values()} == {"min", "max"}


@pytest.mark.parametrize("name", ["num_particles", "knob"])
def test_runs_of_different_round_settings_are_not_pooled_unasked(follow_text, name):
    rows = "".join(f"{run},{size},{run / 7:.3f}\n" for run, size in enumerate([20, 50, 100, 20]))
    logs = follow_text(f"run,{name},fitness\n" + rows, "must not be pooled")
    assert any(log.sizes.get(name) == 3 for log in logs.values())


def test_a_list_of_results_beside_a_curve_makes_no_runs(write):
    for run in range(3):
        settings = {"seed": run, "best_position": [run + 0.25, 1.5]}
        write({f"run_{run}/history.csv": f"generation,best\n0,9\n1,{run}\n"})
        write({f"run_{run}/results.json": json.dumps(settings)})
    log = evostats.read("run_{run}/history.csv", sense="min")
    assert log.fitness.values.tolist() == [[9, 0], [9, 1], [9, 2]]


def test_a_value_that_follows_its_generation_is_offered(follow_text):
    text = "".join(f"Generation: {g} {45.5 - g}\n" for g in range(12))
    logs = follow_text(text, "line", "out.txt")
    assert [45.5 - g for g in range(12)] in [
        log.fitness.values.ravel().tolist() for log in logs.values()
    ]


def test_colour_codes_are_no_part_of_headers_or_labels(read_text):
    rows = "".join(f"\x1b[32m{a}\x1b[0m,{run},{run}.5\n" for a in ("DE", "GA") for run in (1, 2))
    log = read_text("\x1b[1malgorithm\x1b[0m,run,fitness\n" + rows)
    assert log.algorithm.values.tolist() == ["DE", "GA"]


def test_a_pattern_is_never_cut_inside_a_number(write):
    for rate in ("0.25", "0.5", "1.5"):
        write({f"logs/rate{rate}x.csv": "generation,best\n0,9\n1,2\n"})
    (answer, *_) = evostats.inspect("logs", sense="min").questions[0].answers
    assert evostats.read(**answer.arguments).fitness.size == 6
