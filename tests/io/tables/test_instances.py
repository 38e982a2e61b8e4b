"""A problem's numbered instances are strata of its runs."""

import pytest
from scipy import stats

from evostats import from_dataframe, to_dataframe
from tests.io.tables.designs import crossed

DESIGN = {"algorithm": ["DE", "PSO"], "function": ["f1", "f2"]}


def rows_of(log):
    frame = to_dataframe(log).rename(columns={"problem": "function", "fitness": "error"})
    return set(frame[[*DESIGN, "instance", "run_id", "error"]].itertuples(index=False))


@pytest.mark.parametrize("name", ["instance", "Instance ID", "iid"])
@pytest.mark.parametrize("more", [{}, {"gen": [0, 1]}, {"dim": [5, 10]}])
def test_each_run_keeps_its_instance_and_number(name, more):
    frame = crossed(**DESIGN, instance=[1, 2, 7], run=[1, 2], **more).iloc[:-1]
    log = from_dataframe(frame.rename(columns={"instance": name}), sense="min")
    assert log.sizes["run"] == 6
    assert "instance" not in log.dims
    assert rows_of(log) == set(frame[[*DESIGN, "instance", "run", "error"]].itertuples(index=False))
    assert from_dataframe(to_dataframe(log), sense="min").instance.equals(log.instance)


@pytest.mark.parametrize("has_seeds", [False, True])
def test_one_run_on_each_instance_gets_the_signed_rank_test(has_seeds):
    frame = crossed(algorithm=["DE", "PSO"], function=["f1"], instance=range(15))
    frame["error"] += 100 * frame.instance + 0.5 * (frame.algorithm == "PSO")
    if has_seeds:
        frame["seed"] = range(100, 130)
    result = from_dataframe(frame, sense="min").evo.mannwhitney()
    assert result.pvalue.squeeze()[0, 1].item() == pytest.approx(
        stats.wilcoxon(frame.error[:15].values, frame.error[15:].values).pvalue
    )


def test_named_or_stated_instances_stay_apart():
    named = crossed(**DESIGN, instance=["berlin52", "eil76"], run=[1, 2])
    assert from_dataframe(named, sense="min").sizes["instance"] == 2
    numbered = crossed(**DESIGN, instance=[1, 2, 3], run=[1, 2])
    assert from_dataframe(numbered, columns={"instance": "instance"}).sizes["instance"] == 3


def test_a_repeated_row_is_named_with_its_instance():
    frame = crossed(**DESIGN, instance=[4, 5, 6], run=[1, 2])
    with pytest.raises(ValueError, match="run 2 of instance 4"):
        from_dataframe(frame.iloc[[1, *range(len(frame))]], sense="min")


def test_selected_instances_stay_a_label(read_text):
    frame = crossed(**DESIGN, instance=[4, 5, 6], run=[1, 2]).round(3)
    log = read_text(frame.to_csv(index=False), select={"instance": [4, 6]})
    assert "instance" not in log.dims
    assert log.fitness.values.ravel().tolist() == frame.error[frame.instance != 5].tolist()
