"""A setting that merely follows another factor is a label."""

import numpy as np
import pandas as pd
import pytest

import evostats


def recorded(cells, path=None):
    recorder, rng = evostats.Recorder("min", path), np.random.default_rng(0)
    for shift, labels in enumerate(cells):
        for seed in range(5):
            recorder.run(seed=seed, **labels).record(rng.random() + shift)
    return recorder.to_dataset()


OWN = [{"algorithm": "DE", "F": 0.5, "CR": 0.9}, {"algorithm": "PSO", "topology": "ring"}]


def test_each_algorithm_has_its_own_parameters():
    log = recorded(OWN)
    assert log.fitness.dims == ("algorithm", "run", "generation")
    assert log.F.dims == log.topology.dims == ("algorithm",)
    np.testing.assert_array_equal(log.F, [0.5, np.nan])
    assert log.topology.values.tolist() == ["", "ring"]
    assert log.evo.compare().verdict.sel(algorithm="PSO") == "-"


@pytest.mark.parametrize(
    ("cells", "dims", "labels"),
    [
        ([{"F": 1, "CR": 1}, {"F": 1, "CR": 2}, {"F": 2, "CR": 1}], ["F", "CR"], {}),
        ([{"algorithm": a, "F": 1} for a in "AB"], ["algorithm", "F"], {}),
        ([{"mu": 1, "lam": 7}, {"mu": 2, "lam": 14}], ["mu"], {"lam": ("mu",)}),
        (
            [{"F": k, "algorithm": a} for k, a in enumerate("AB")],
            ["algorithm"],
            {"F": ("algorithm",)},
        ),
        (
            [{"algorithm": a, "problem": p, "size": a * p} for a in (1, 3) for p in (2, 6)],
            ["algorithm", "problem"],
            {"size": ("algorithm", "problem")},
        ),
    ],
)
def test_only_what_adds_no_cell_is_a_label(cells, dims, labels):
    log = recorded(cells)
    assert list(log.fitness.dims[:-2]) == dims
    assert {name: log[name].dims for name in labels} == labels
    assert log.fitness.count() == 5 * len(cells)


def test_a_label_selects(tmp_path):
    recorded([{"algorithm": a, "size": n} for a, n in zip("ABC", (5, 5, 9), strict=True)], tmp_path)
    evostats.read(tmp_path).evo.save(tmp_path / "log.nc")
    for path in (tmp_path, tmp_path / "log.nc"):
        assert evostats.read(path, select={"size": 5}).algorithm.values.tolist() == ["A", "B"]


@pytest.mark.parametrize("ending", ["csv", "nc"])
def test_a_placeholder_that_follows_another(tmp_path, ending):
    for name, first in (("DE_50", 0), ("PSO_20", 10)):
        frame = pd.DataFrame({"run": range(5), "fitness": np.arange(5.0) + first})
        if ending == "csv":
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        else:
            evostats.from_dataframe(frame).evo.save(tmp_path / f"{name}.nc")
    log = evostats.read(f"{tmp_path}/{{algorithm}}_{{members}}.{ending}", sense="min")
    assert log.fitness.dims == ("algorithm", "run")
    assert log.members.values.tolist() == [50, 20]
