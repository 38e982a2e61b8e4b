import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, read
from evostats.io.tables import delimited
from tests.logs import bare

CLEAN = (
    "algorithm,run,generation,fitness\n"
    "DE,1,0,1234.5\nDE,1,1,0.25\nNA,1,0,-3.125\nNA,1,1,inf\nNone,1,0,\nNone,1,1,1e-08\n"
)
EXPECTED = xr.DataArray(
    [[[1234.5, 0.25]], [[-3.125, np.inf]], [[np.nan, 1e-8]]],
    {"algorithm": ["DE", "NA", "None"], "run": [1], "generation": [0, 1]},
    name="fitness",
    attrs={"sense": "min"},
)
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "bom crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",\n", ",nan\n").replace(",", "  \t "),
    "savetxt": "# made today\n# " + CLEAN.replace(",\n", ",nan\n").replace(",", " "),
    "european": EUROPEAN,
    "european thousands": EUROPEAN.replace("1234", "1.234"),
    "spaced thousands": EUROPEAN.replace("1234", "1\u202f234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "spanish": "\ufeffAlgoritmo;Ejecución;Generación;Aptitud\n" + EUROPEAN.split("\n", 1)[1],
    "aliases": "METHOD,Seed,Iter,Score\n" + BODY,
    "sep line": "sep=;\n" + EUROPEAN,
    "titles": "Results of 3 May, second try\n\nPopulation,50\n" + CLEAN,
    "padded titles": "Algorithm,GA,,\n,,,\n" + CLEAN + ",,,\n",
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header again": CLEAN.replace("NA,1,0", HEADER + "\n# resumed\nNA,1,0"),
    "index": f",{HEADER}\n" + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.split())),
    "r names": f"{HEADER}\n" + "".join(f'"{i}",{r}\n' for i, r in enumerate(BODY.split(), 1)),
    "spellings": CLEAN.replace("inf", "+Infinity")
    .replace("-3", "\u22123")
    .replace(",\n", ",N/A\n"),
    "wrapped": CLEAN.replace("0.25", "np.float64(0.25)").replace("1234.5", '"(1234.5,)"'),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---,---,---", *BODY.split()]
    ),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(read_text, form, large, monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE", 0 if large else 2**20)
    log = read_text(SAVED[form])
    xr.testing.assert_identical(bare(log.fitness), EXPECTED)
    assert set(log.data_vars) == {"fitness"}


def test_every_kind_of_file(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    frame.set_index(["algorithm", "run", "generation"]).to_excel(tmp_path / "merged.xlsx")
    frame.set_index(["algorithm", "run"]).to_parquet(tmp_path / "a.parquet")
    lines = frame.to_json(orient="records", lines=True).replace("null", "Infinity", 1)
    (tmp_path / "a.jsonl").write_text(lines)
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(lines.replace("0.25", '"0.25"').encode()))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for path in tmp_path.iterdir():
        xr.testing.assert_identical(bare(read(path, sense="min").fitness), EXPECTED)
    xr.testing.assert_identical(bare(from_dataframe(frame, sense="min").fitness), EXPECTED)


def test_floats_are_read_to_the_last_bit(read_text):
    values = np.random.default_rng(0).lognormal(0, 30, 300)
    text = "run;fitness\n" + "".join(f"{i};{v}\n" for i, v in enumerate(values))
    assert_array_equal(read_text(text).fitness, values)
    assert_array_equal(read_text(text.replace(".", ",")).fitness, values)


def test_labels_keep_their_spelling(read_text):
    log = read_text("problem,run,fitness\n1.1,010,1\n1.10,010,2\n1.1,001,3\n1.10,001,4\n")
    assert log.problem.values.tolist() == ["1.1", "1.10"]
    assert log.run.values.tolist() == ["001", "010"]
    assert log.fitness.values.tolist() == [[3, 1], [4, 2]]
    seeds = [str(2**100), str(2**100 + 1)]
    assert read_text(f"seed,fitness\n{seeds[0]},1\n{seeds[1]},2\n").run.values.tolist() == seeds
    assert read_text("algorithm,fitness\n#1,1\n=A1,2\n").algorithm.values.tolist() == ["#1", "=A1"]


@pytest.mark.parametrize("cells", [("1.234", "5.678"), ("1,234", "5,678")])
def test_thousands_or_decimals(read_text, cells):
    text, mark = "run;fitness\n1;{}\n2;{}\n".format(*cells), cells[0][1]
    with pytest.raises(ValueError, match=r"line 2, column 'fitness'.*decimal="):
        read_text(text)
    assert read_text(text, decimal=mark).fitness.values.tolist() == [1.234, 5.678]
    other = ",."[mark == ","]
    assert read_text(text, decimal=other).fitness.values.tolist() == [1234, 5678]
    settled = f"run;fitness;time\n1;{cells[0]};0{other}5\n2;{cells[1]};2\n"
    assert read_text(settled).fitness.values.tolist() == [1234, 5678]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Title\nrun,fitness\n\n1,2\n2,failed\n",
            r"(?s)line 5, column 'fitness'.*missing=\['failed'\]",
        ),
        ("run,gen,fitness\n1,0,2\n1,1", "line 3 has 2 cell"),
        ("run,fitness\n1,2\n2,3\n3,0,5\n", "line 4 has 3 cell"),
        ("run,fitness\n1,2\n,3\n", "line 3, column 'run': an empty cell"),
        ("run,fitness\n1,2\n2,4\nMean,3\n", "line 4.*summary"),
        ("run,fitness,fitness\n1,2,3\n", "several columns named 'fitness'"),
        ("run,fitness\n1,__import__('os')\n", "is not a number"),
        ('run,fitness,note\n1,2,"a\n2,3,b\n', "line 2 opens a quote"),
        ("run,fitness\n", "no rows"),
        ("", "no rows"),
        ("algorithm,fitness\né,1\n".encode("cp1252"), "encoding="),
    ],
)
def test_errors_name_the_place(read_text, text, message):
    with pytest.raises(ValueError, match=message) as error:
        read_text(text)
    assert "log.csv" in str(error.value)


def test_arguments_settle_what_the_errors_name(read_text):
    log = read_text("run,fitness\n1,2.5\n2,Failed\n3,-999\n", missing=["failed", "-999"])
    assert_array_equal(log.fitness, [2.5, np.nan, np.nan])
    xr.testing.assert_identical(
        bare(read_text(CLEAN.encode("utf-16"), encoding="utf-16").fitness), EXPECTED
    )
    log = read_text("0 9.5\n1 2.5\n", columns={"generation": 0, "fitness": 1})
    assert log.fitness.values.tolist() == [[9.5, 2.5]]


def test_a_late_surprise_in_a_large_file(read_text, monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE", 0)
    text = "run,fitness\n" + "".join(f"{i},{i}.5\n" for i in range(300))
    assert read_text(text + "# seed 300\n300,NA\n").sizes == {"run": 301}
    with pytest.raises(ValueError, match="line 302"):
        read_text(text + "300,oops\n")
    with pytest.raises(ValueError, match="encoding="):
        read_text((text * 9).encode() + b"\xe9,1\n")


def test_pickles_are_not_loaded(read_text):
    with pytest.raises(ValueError, match="pickle"):
        read_text(b"anything", "log.pkl")


def test_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (["run", "fitness", "time"], [1, 1.234, "0,5"], [2, 5.678, "1,5"]):
        book.active.append(row)
    book.create_sheet("notes").append(["text"])
    book.save(tmp_path / "a.xlsx")
    for sheet in (None, 0, "Sheet"):
        assert read(tmp_path / "a.xlsx", sheet=sheet).fitness.values.tolist() == [1.234, 5.678]
