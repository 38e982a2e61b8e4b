"""Tables with a row for each birth."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from tests.lineage.pedigrees import history, log_of

TREE = [(0, "[none]", 0, 1), (1, "[0]", 1, 2), (2, "[0]", 1, 2)]
TREE += [(3, "[1]", 2, "inf"), (4, "[1]", 2, "inf"), (5, "[2]", 2, "inf")]


def read(tmp_path, text, name="births.csv", **options):
    (tmp_path / name).write_text(text)
    return evostats.read(tmp_path / name, **options)


def last_shape(log):
    return log.evo.phylogeny().isel(generation=-1).to_dataarray().values.ravel().round(4).tolist()


@pytest.mark.parametrize("width", [2, 3, 4])
def test_the_alife_standard(tmp_path, width):
    header = ("id", "ancestor_list", "origin_time", "destruction_time")
    text = "\n".join(",".join(map(str, row[:width])) for row in [header, *TREE])
    log = read(tmp_path, text)
    assert last_shape(log) == [5, 3.3333, 5]
    assert len(log.evo.to_dataframe()) == 6
    assert evostats.inspect(tmp_path / "births.csv").columns["ancestor_list"] == "parent_id"


def test_times_of_death_give_the_populations(tmp_path):
    text = "run,id,ancestor_id,origin_time,destruction_time,fitness\n"
    text += "a,0,0,0,,1\na,1,1,0,5,2\na,2,1,2,7,4\na,3,2,7,,8\nb,0,0,0,,1\nb,1,0,3,,1\n"
    log = read(tmp_path, text, sense="max")
    members = log.evo.to_dataframe().groupby(["run", "generation"]).individual_id.agg(list)
    assert members["a"].to_dict() == {0: [0, 1], 2: [0, 1, 2], 5: [0, 2], 7: [0, 3]}
    assert members["b"].to_dict() == {0: [0], 3: [0, 1]}
    assert log.evo.founders().share.sel(run="a").values.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        'id,parents,fitness,op\n0,,1,\n1,,2,\n2,"[0, 1]",5,x\n3,[2],4,m\n',
        "id,parents,fitness,op\na,None,1,\nb,None,2,\nc,a;b,5,x\nd,c,4,m\n",
        "id,parents,fitness,op\na,[],1,\nb,[],2,\nc,\"('a', 'b')\",5,x\nd,\"('c',)\",4,m\n",
        "ID;Mother;Father;Fitness;Operator\n10;-1;-1;1;\n11;-1;-1;2;\n12;10;11;5;x\n13;12;;4;m\n",
        "gen,individual,parent1,parent2,score,op\n0,0,,,1,\n0,1,,,2,\n1,2,0,1,5,x\n2,3,2,,4,m\n",
    ],
)
def test_parents_as_people_write_them(tmp_path, text):
    credit = read(tmp_path, text, sense="max").evo.operators()
    assert credit.gain.to_series().droplevel("run").to_dict() == {"m": 0, "x": 3}


@pytest.mark.parametrize("name", ["births.json", "births.jsonl"])
def test_lists_in_json(tmp_path, name):
    rows = [{"id": i, "parents": own, "fitness": i} for i, own in enumerate([[], [0], [0, 1]])]
    text = json.dumps(rows) if name == "births.json" else "\n".join(map(json.dumps, rows))
    assert read(tmp_path, text, name, sense="max").evo.ancestry().ancestors == 3


def test_columns_may_be_named_or_kept_from_it():
    frame = pd.DataFrame({"me": [0, 1, 2], "from": [None, 0, 0], "fitness": [3, 2, 1]})
    for columns in ({"id": "me", "parents": "from"}, {"individual_id": "me", "parent_id": "from"}):
        assert (
            evostats.from_dataframe(frame, sense="min", columns=columns).evo.operators().uses == 2
        )
    plain = frame.rename(columns={"me": "id", "from": "parent"}).assign(run=[0, 1, 2])
    log = evostats.from_dataframe(plain, sense="min", columns={"parent_id": None})
    assert "parent_id" not in log.variables


def test_a_number_of_parents_is_no_lineage():
    frame = pd.DataFrame({"id": range(6), "run": range(6), "parents": 2, "fitness": np.arange(6.0)})
    assert "parent_id" not in evostats.from_dataframe(frame, sense="min").variables


def test_runs_and_settings_are_never_pooled(tmp_path):
    rows = [
        f"{i + 3 * k},{p if p == '' else p + 3 * k},{i},{k}"
        for k in (1, 2)
        for i, p in enumerate(["", 0, 1])
    ]
    body = "\n".join(rows)
    log = read(tmp_path, f"id,parent,fitness,mutation_rate\n{body}", sense="max")
    assert log.evo.ancestry().steps.values.tolist() == [[2], [2]]
    with pytest.raises(ValueError, match="changes only where a new pedigree begins"):
        read(tmp_path, f"id,parent,fitness,batch\n{body}", sense="max")
    for k in (1, 2):
        (tmp_path / f"run_{k}.tsv").write_text("id\tparent\tfitness\n0\t\t1\n1\t0\t2\n")
    assert evostats.read(tmp_path / "run_*.tsv", sense="max").evo.operators().uses.shape == (2, 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,,1\n1,0,2\n1,0,3", "line 4, column 'id'.* is born twice"),
        ("0,,1\n1,2,2\n2,1,3", "births.csv: .*individual 1 of generation 1 precedes its parent"),
        ("0,,1\n1,1,2\n2,0,3", "is its own ancestor"),
        ("0,,1\n,0,2", "line 3, column 'id'.* is no id"),
    ],
)
def test_impossible_births_are_refused(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, f"id,parent_id,fitness\n{rows}\n", sense="max")


@pytest.mark.parametrize("name", [int, "n{}".format])
def test_a_log_comes_back_from_its_table(tmp_path, name):
    log = evostats.combine(
        {"A": log_of(history(1), history(2), name=name), "B": log_of(history(3), name=name)}
    )
    again = read(tmp_path, log.evo.to_dataframe().to_csv(index=False), sense="max")
    for call in (evostats.selection, evostats.operators, evostats.phylogeny):
        xr.testing.assert_allclose(*(call(x).reset_coords(drop=True) for x in (again, log)))
